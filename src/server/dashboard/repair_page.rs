//! Says what a repair would run, before it does.

use anyhow::{Result, ensure};
use axum::response::Response;
use foldhash::HashSet;
use serde::Serialize;

use super::items::latest_items;
use super::pages::page;
use super::words::{RunRow, State};
use crate::engine::machine::reused_attempts;
use crate::operations::runs::Repair;
use crate::plan::{Action, ChildRun, Task};
use crate::server::call::Call;
use crate::server::errors::invalid_state;
use crate::store::{self, Attempt, Outcome, Rerun, Run, latest_attempts};

#[derive(Serialize)]
pub(super) struct RepairPage {
    run: RunRow,
    repairs: usize,
    /// The task to start from, if it is not those that failed.
    task: Option<String>,
    due: Vec<Due>,
    kept: usize,
    /// Stands for `due`, so that a click can be checked against what was shown.
    digest: String,
    /// Whether a click has come back here, since a deploy had changed what would run.
    pub has_changed: bool,
}

#[derive(Serialize)]
struct Due {
    key: String,
    /// As it stands now.
    state: State,
    /// How much of a for-each or a child job runs.
    extent: Option<String>,
}

/// One that was held back would be held back again.
pub(super) fn can_run_again(attempt: &Attempt) -> bool {
    let is_held_back = matches!(
        attempt.outcome,
        Some(
            Outcome::UpstreamFailed
                | Outcome::UpstreamCanceled
                | Outcome::Excluded
                | Outcome::Disabled
        )
    );
    attempt.start_time.is_some() || !is_held_back
}

fn must_be_able_to_run(tasks: &[String], attempts: &[Attempt]) -> Result<()> {
    let latest = latest_attempts(attempts);
    for key in tasks {
        ensure!(
            latest.get(key.as_str()).is_none_or(|attempt| can_run_again(attempt)),
            invalid_state(format!("`{key}` is held back by the tasks before it, or is disabled."))
        );
    }
    Ok(())
}

pub(super) fn show(call: &Call, run: Run) -> Result<Response> {
    RepairPage::new(call, &run)?.render()
}

impl RepairPage {
    pub fn new(call: &Call, run: &Run) -> Result<RepairPage> {
        let task = call.request.text("task");
        let tasks = Vec::from_iter(task.clone());
        let attempts = call.store.attempts(run.id)?;
        must_be_able_to_run(&tasks, &attempts)?;
        let plan = call.repair_plan(Repair::new(run.clone(), tasks.clone())?)?;
        let reused = reused_attempts(&plan, &as_if_repaired(run, tasks), attempts.clone());
        let latest = latest_attempts(&attempts);
        let mut due = Vec::new();
        for task in &plan.tasks {
            let last = latest.get(task.key.as_str()).copied();
            if last.is_none_or(|attempt| !reused.contains(&attempt.id)) {
                let extent = extent(task, last, &attempts, &reused);
                due.push(Due { key: task.key.clone(), state: State::of_attempt(last), extent });
            }
        }
        let digest = crate::sha256(&serde_json::to_vec(&due)?);
        Ok(RepairPage {
            run: RunRow::new(run),
            repairs: run.repairs.len(),
            task,
            kept: plan.tasks.len() - due.len(),
            due,
            has_changed: call.request.text("digest").is_some_and(|shown| shown != digest),
            digest,
        })
    }

    pub fn render(&self) -> Result<Response> {
        page(200, "repair.html", self)
    }
}

fn as_if_repaired(run: &Run, tasks: Vec<String>) -> Run {
    let rerun = if tasks.is_empty() { Rerun::Failed } else { Rerun::Named(tasks) };
    let mut repaired = run.clone();
    repaired.repairs.push(store::Repair {
        start_time: 0,
        earlier_end_time: None,
        earlier_outcome: None,
        rerun,
    });
    repaired
}

fn extent(
    task: &Task,
    last: Option<&Attempt>,
    attempts: &[Attempt],
    reused: &HashSet<i64>,
) -> Option<String> {
    match &task.action {
        Action::ForEach { .. } => {
            let items = latest_items(last?, attempts);
            let again = items.iter().filter(|item| !reused.contains(&item.id)).count();
            (!items.is_empty()).then(|| format!("{again} of its {} items", items.len()))
        }
        Action::RunJob(child) => Some(extent_of_child(child, last)),
        _ => None,
    }
}

fn extent_of_child(child: &ChildRun, last: Option<&Attempt>) -> String {
    let job = &child.job;
    let has_a_child = last.is_some_and(|attempt| attempt.output.child_run.is_some());
    if child.run_name.is_some() && !child.reset && has_a_child {
        return format!("only what failed in its run of {job}");
    }
    format!("every task of {job}, even those that have succeeded")
}
