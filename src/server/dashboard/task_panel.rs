//! The part of a run's page that shows one task.

use anyhow::Result;
use serde::Serialize;

use super::items::{Items, latest_items};
use super::logs;
use super::repair_page::can_run_again;
use super::run_state::RunState;
use super::words::{self, AttemptRow, State, has_failed};
use crate::language::task_kind::TaskKind;
use crate::plan::Task;
use crate::server::call::Call;
use crate::store::{Attempt, Excerpt};

const LONGEST_VALUE: usize = 2000;

#[derive(Serialize)]
pub(super) struct TaskPanel<'a> {
    key: &'a str,
    label: String,
    kind: String,
    state: State,
    /// Why it has not begun.
    wait: Option<String>,
    can_run_again: bool,
    /// A plain repair runs it without the items that succeeded.
    is_a_failed_item: bool,
    /// All attempts of this task or item.
    tries: Vec<AttemptRow>,
    #[serde(flatten)]
    started: Option<AttemptDetails<'a>>,
}

#[derive(Serialize)]
struct AttemptDetails<'a> {
    attempt: &'a Attempt,
    /// Each task value's name and JSON.
    values: Vec<(&'a str, String)>,
    /// How many plots it has shown.
    pictures: usize,
    has_log: bool,
    log: Excerpt,
    each: Option<Items>,
}

impl<'a> TaskPanel<'a> {
    pub fn new(
        call: &Call,
        run: &RunState,
        task: &'a Task,
        chosen: Option<&'a Attempt>,
    ) -> Result<TaskPanel<'a>> {
        let key = chosen.map_or(&task.key, |attempt| &attempt.task);
        let index = chosen.and_then(index_of);
        let tries =
            run.attempts.iter().filter(|other| other.task == *key && index_of(other) == index);
        Ok(TaskPanel {
            key: &task.key,
            label: chosen.map_or(task.key.clone(), Attempt::label),
            kind: if run.is_gone(&task.key) {
                "no longer in the job".into()
            } else {
                words::kind(task)
            },
            state: chosen.map_or(run.state_of(key), |attempt| State::of_attempt(Some(attempt))),
            wait: run.wait_of(task),
            can_run_again: !run.is_gone(&task.key)
                && run.current(&task.key).is_none_or(can_run_again),
            is_a_failed_item: index.is_some() && tries.clone().next_back().is_some_and(has_failed),
            tries: tries.map(AttemptRow::new).collect(),
            started: chosen
                .map(|attempt| AttemptDetails::new(call, run, task, attempt))
                .transpose()?,
        })
    }
}

impl<'a> AttemptDetails<'a> {
    fn new(
        call: &Call,
        run: &RunState,
        task: &Task,
        attempt: &'a Attempt,
    ) -> Result<AttemptDetails<'a>> {
        let mut values = Vec::new();
        for (name, value) in &attempt.output.values {
            values.push((name.as_str(), format!("{:.LONGEST_VALUE$}", value.to_string())));
        }
        let prints_nothing = [TaskKind::ForEach, TaskKind::Condition, TaskKind::RunJob]
            .iter()
            .any(|kind| task.definition.contains_key(kind.key()));
        let from = call.request.number("from")?.unwrap_or(0).clamp(0, i32::MAX.into()) as usize;
        Ok(AttemptDetails {
            attempt,
            values,
            pictures: call.store.pictures(attempt).len(),
            has_log: attempt.item.is_some() || !prints_nothing,
            log: logs::end_of(call, run.plan, attempt.id)?,
            each: items_of(run, attempt, from),
        })
    }
}

/// For an item, those of its for-each.
fn items_of(run: &RunState, attempt: &Attempt, from: usize) -> Option<Items> {
    let outer_id = attempt.item.as_ref().map_or(attempt.id, |item| item.outer);
    let outer = run.attempts.iter().find(|other| other.id == outer_id)?;
    let mut items = latest_items(outer, run.attempts);
    if outer.outcome.is_none() {
        items.retain(|item| run.counts(item) || item.outcome.is_some_and(|it| !it.is_failure()));
    }
    (!items.is_empty()).then(|| Items::new(outer, items, run.attempts, from))
}

fn index_of(attempt: &Attempt) -> Option<usize> {
    attempt.item.as_ref().map(|item| item.index)
}
