//! A run's page.

use anyhow::Result;
use axum::response::Response;
use indexmap::IndexMap;
use serde::Serialize;

use super::pages::page;
use super::run_state::RunState;
use super::task_panel::TaskPanel;
use super::timeline::{self, TimelineRow};
use super::words::{self, RunRow, has_failed};
use crate::drawing::Shape;
use crate::engine::view::span;
use crate::plan::Task;
use crate::server::call::Call;
use crate::store::{ATTEMPTS_PER_RUN, Attempt, Millis, Notice, Outcome, Phase, Run};

#[derive(Serialize)]
struct RunPage<'a> {
    run: RunRow,
    /// The id of its job, if that is deployed.
    job: Option<String>,
    job_is_gone: bool,
    message: &'a str,
    /// How many runs the job allows at a time, if this one waits for that.
    queued_behind: Option<usize>,
    warnings: &'a [String],
    repairs: usize,
    logical_time: Millis,
    parameters: &'a IndexMap<String, String>,
    notices: Vec<Notice>,
    /// The run that started it.
    parent: Option<i64>,
    is_active: bool,
    is_deployed: bool,
    can_repair: bool,
    picture: String,
    timeline: Vec<TimelineRow<'a>>,
    task: Option<TaskPanel<'a>>,
}

/// What the panel shows.
struct Chosen<'a> {
    task: Option<&'a Task>,
    attempt: Option<&'a Attempt>,
}

pub(super) fn show(call: &Call, run: &Run) -> Result<Response> {
    let plan = call.store.plan(run.id)?;
    let attempts = call.store.attempts(run.id)?;
    let state = RunState::new(run, &plan, &attempts);
    let chosen = choose(call, &state)?;
    let job =
        if run.is_one_off { None } else { call.store.resource_keyed(&run.target, &run.job)? };
    let panel = match chosen.task {
        Some(task) => Some(TaskPanel::new(call, &state, task, chosen.attempt)?),
        None => None,
    };
    let values = RunPage {
        run: RunRow::new(run),
        job_is_gone: job.is_none() && run.inputs.is_deployed && !run.is_one_off,
        job: job.map(|job| job.id),
        message: &run.message,
        queued_behind: (run.phase == Phase::Queued).then_some(plan.job.max_concurrent_runs),
        warnings: &run.warnings,
        repairs: run.repairs.len(),
        logical_time: run.inputs.logical_time.as_millisecond(),
        parameters: &run.parameters,
        notices: call.store.notices(run.id)?,
        parent: run.parent_attempt.map(|attempt| attempt / ATTEMPTS_PER_RUN),
        is_active: run.outcome().is_none(),
        is_deployed: run.inputs.is_deployed,
        can_repair: run.outcome().is_some_and(|outcome| outcome != Outcome::Success),
        picture: words::picture(&plan, |task| shape(&state, task, &chosen)),
        timeline: timeline::rows(&state),
        task: panel,
    };
    page(200, "run.html", values)
}

/// The attempt or the task that is asked for, or else the one that most needs a look.
fn choose<'a>(call: &Call, state: &'a RunState) -> Result<Chosen<'a>> {
    let with_id = |id: i64| state.attempts.iter().find(|attempt| attempt.id == id);
    let asked_task = call.request.text("task");
    let attempt = match (call.request.number("attempt")?.and_then(with_id), &asked_task) {
        (Some(asked), _) => Some(asked),
        (None, Some(key)) => state.current(key),
        (None, None) => most_urgent(state),
    };
    // An item is shown within its for-each.
    let key = match attempt {
        Some(own @ Attempt { item: Some(item), .. }) => {
            Some(&with_id(item.outer).unwrap_or(own).task)
        }
        Some(own) => Some(&own.task),
        None => asked_task.as_ref(),
    };
    let task = state.tasks().find(|task| Some(&task.key) == key).or(state.plan.tasks.first());
    Ok(Chosen { task, attempt })
}

/// The greatest is shown. Its fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    has_failed: bool,
    is_under_way: bool,
    has_started: bool,
    /// Of successes the last one comes first, and of the others the earliest.
    rank: i64,
}

fn most_urgent<'a>(state: &RunState<'a>) -> Option<&'a Attempt> {
    let attempts = state.plan.tasks.iter().filter_map(|task| state.current(&task.key));
    attempts.max_by_key(|attempt| Urgency {
        has_failed: has_failed(attempt),
        is_under_way: attempt.outcome.is_none(),
        has_started: attempt.start_time.is_some(),
        rank: if attempt.outcome == Some(Outcome::Success) { attempt.id } else { -attempt.id },
    })
}

fn shape(run: &RunState, task: &Task, chosen: &Chosen) -> Shape {
    let attempt = run.current(&task.key);
    let state = run.state_of(&task.key);
    let mut detail = state.name.to_string();
    if let Some(length) = attempt.and_then(|own| words::duration(own.start_time, own.end_time)) {
        detail += &format!(" · {}", span(length));
    }
    let mut class = state.class.to_string();
    if chosen.task.is_some_and(|chosen| chosen.key == task.key) {
        class += " chosen";
    }
    let key: String = form_urlencoded::byte_serialize(task.key.as_bytes()).collect();
    Shape {
        label: task.key.clone(),
        detail,
        class,
        link: Some(format!("/runs/{}?task={key}", run.run.id)),
    }
}
