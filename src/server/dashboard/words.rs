//! Runs, attempts and times in the words and colours that every page uses.

use anyhow::Result;
use serde::Serialize;

use crate::drawing::{Awaited, Dependent, Picture, Shape};
use crate::engine::now;
use crate::engine::triggers::Status;
use crate::language::reference::as_text;
use crate::language::task_kind::in_words;
use crate::plan::{Plan, Task};
use crate::store::{Attempt, Millis, Outcome, Phase, Run, Store};

const LONGEST_INPUT: usize = 80;
/// What a job with no `name` is deployed as.
const NO_NAME: &str = "Untitled";

/// Each in seconds, longest first.
const UNITS: [(i64, &str); 4] = [(86_400, "d"), (3_600, "h"), (60, "min"), (1, "s")];

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) struct State {
    pub name: &'static str,
    /// The CSS class of its colour.
    pub class: &'static str,
}

impl State {
    const RUNNING: State = State { name: "Running", class: "busy" };

    pub const DUE: State = State { name: "Due to run again", class: "idle" };
    pub const MENDED: State = State { name: "Succeeded after a failure", class: "good mended" };

    fn of_outcome(outcome: Outcome) -> State {
        let (name, class) = match outcome {
            Outcome::Success => ("Succeeded", "good"),
            Outcome::SuccessWithFailures => ("Succeeded with failures", "mixed"),
            Outcome::Failed => ("Failed", "bad"),
            Outcome::Timedout => ("Timed out", "bad"),
            Outcome::Canceled => ("Cancelled", "mixed"),
            Outcome::UpstreamFailed => ("Upstream failed", "mixed"),
            Outcome::UpstreamCanceled => ("Upstream cancelled", "mixed"),
            Outcome::Excluded => ("Excluded", "off"),
            Outcome::Disabled => ("Disabled", "off"),
            Outcome::MaximumConcurrentRunsReached => ("Skipped", "off"),
        };
        State { name, class }
    }

    pub fn of_attempt(attempt: Option<&Attempt>) -> State {
        match attempt {
            None => State { name: "Not started", class: "idle" },
            Some(Attempt { outcome: Some(outcome), .. }) => State::of_outcome(*outcome),
            Some(Attempt { next_time: Some(_), .. }) => State { name: "Waiting", class: "waiting" },
            Some(_) => State::RUNNING,
        }
    }

    fn of_run(run: &Run) -> State {
        match run.phase {
            Phase::Queued => State { name: "Queued", class: "waiting" },
            Phase::Running => State::RUNNING,
            Phase::Ended(_) if run.has_overcome_failures => State::MENDED,
            Phase::Ended(outcome) => State::of_outcome(outcome),
        }
    }

    pub fn is_bad(self) -> bool {
        self.class == "bad"
    }
}

/// A run as a row of a table.
#[derive(Serialize)]
pub(super) struct RunRow {
    id: i64,
    name: String,
    target: String,
    state: State,
    time: Millis,
    duration: Option<Millis>,
    cause: String,
    /// Set if it was not a whole run of the deployed job.
    scope: Option<&'static str>,
}

impl RunRow {
    pub fn new(run: &Run) -> RunRow {
        let cause =
            if run.reason.is_empty() { "started from the command line" } else { &run.reason };
        RunRow {
            id: run.id,
            name: job_name(&run.job_name, &run.job).into(),
            target: run.target.clone(),
            state: State::of_run(run),
            time: run.queue_time,
            duration: run.time_worked(run.end_time.unwrap_or_else(now)),
            cause: cause.into(),
            scope: match (run.inputs.is_deployed, run.inputs.only.is_empty()) {
                (true, true) => None,
                (true, false) => Some("some tasks"),
                (false, true) => Some("working tree"),
                (false, false) => Some("some tasks, working tree"),
            },
        }
    }
}

#[derive(Serialize)]
pub(super) struct AttemptRow {
    id: i64,
    label: String,
    state: State,
    duration: Option<Millis>,
    input: Option<String>,
}

impl AttemptRow {
    pub fn new(attempt: &Attempt) -> AttemptRow {
        let input = attempt.item.as_ref().map(|item| as_text(&item.input));
        AttemptRow {
            id: attempt.id,
            label: attempt.label(),
            state: State::of_attempt(Some(attempt)),
            duration: duration(attempt.start_time, attempt.end_time),
            input: input.map(|text| format!("{text:.LONGEST_INPUT$}")),
        }
    }

    pub fn in_state(self, state: State) -> AttemptRow {
        AttemptRow { state, ..self }
    }
}

#[derive(Serialize)]
pub(super) struct TriggerRow {
    #[serde(flatten)]
    status: Status,
    awaited: Vec<AwaitedJob>,
}

#[derive(Serialize)]
struct AwaitedJob {
    id: i64,
    /// `None` if it is not deployed.
    name: Option<String>,
}

impl TriggerRow {
    pub fn all(store: &Store, statuses: Vec<Status>) -> Result<Vec<TriggerRow>> {
        let mut rows = Vec::new();
        for status in statuses {
            let mut awaited = Vec::new();
            for &id in &status.awaited_jobs {
                let job = store.runnable(&id.to_string())?;
                awaited.push(AwaitedJob {
                    id,
                    name: job.map(|it| job_name(it.name(), &it.key).into()),
                });
            }
            rows.push(TriggerRow { status, awaited });
        }
        Ok(rows)
    }
}

pub(super) fn job_name<'a>(name: &'a str, key: &'a str) -> &'a str {
    if name == NO_NAME { key } else { name }
}

pub(super) fn has_failed(attempt: &Attempt) -> bool {
    attempt.outcome.is_some_and(Outcome::is_failure) && attempt.start_time.is_some()
}

pub(super) fn duration(start: Option<Millis>, end: Option<Millis>) -> Option<Millis> {
    Some(end.unwrap_or_else(now) - start?)
}

pub(super) fn from_now(time: Millis) -> String {
    let seconds = (time - now()) / 1000;
    match UNITS.iter().find(|(size, _)| seconds.abs() >= *size) {
        None => "now".into(),
        Some((size, unit)) if seconds > 0 => format!("in {} {unit}", (seconds + size / 2) / size),
        Some((size, unit)) => format!("{} {unit} ago", -seconds / size),
    }
}

pub(super) fn utc(time: Millis) -> String {
    let instant = jiff::Timestamp::from_millisecond(time).unwrap_or_default();
    instant.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

pub(super) fn kind(task: &Task) -> String {
    task.definition.keys().next().map(|key| in_words(key)).unwrap_or_default()
}

/// As SVG.
pub(super) fn picture(plan: &Plan, shape: impl Fn(&Task) -> Shape) -> String {
    let mut dependents = Vec::new();
    for task in &plan.tasks {
        let mut waits_for = Vec::new();
        for edge in &task.depends_on {
            waits_for.push(Awaited {
                name: &edge.task_key,
                label: edge.outcome.as_deref().unwrap_or_default(),
            });
        }
        dependents.push(Dependent { shape: shape(task), waits_for });
    }
    Picture::of_dependents("The tasks", dependents).svg()
}
