//! Runs, attempts and times in the words and colours that every page uses.

use serde_json::{Value as Json, json};

use crate::drawing::{Arrow, Picture, Shape};
use crate::engine::now;
use crate::plan::{Plan, Task};
use crate::store::{Attempt, Millis, Outcome, Phase, Run};

/// A state's name, and the CSS class of its colour.
pub(super) type State = (&'static str, &'static str);

fn of_outcome(outcome: Outcome) -> State {
    match outcome {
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
    }
}

pub(super) fn attempt_state(attempt: Option<&Attempt>) -> State {
    match attempt {
        None => ("Not started", "idle"),
        Some(Attempt { outcome: Some(outcome), .. }) => of_outcome(*outcome),
        Some(Attempt { next_time: Some(_), .. }) => ("Waiting", "waiting"),
        Some(_) => ("Running", "busy"),
    }
}

pub(super) fn duration(start: Option<Millis>, end: Option<Millis>) -> Option<Millis> {
    start.map(|start| end.unwrap_or_else(now) - start)
}

pub(super) fn run(run: &Run) -> Json {
    let state = match run.phase {
        Phase::Queued => ("Queued", "waiting"),
        Phase::Running => ("Running", "busy"),
        Phase::Ended(outcome) => of_outcome(outcome),
    };
    let start = run.repairs.last().map(|it| it.start_time).or(run.start_time);
    json!({
        "id": run.id, "name": run.job_name, "target": run.target, "state": state, "time": run.queue_time, "duration": duration(start, run.end_time),
        "cause": if run.reason.is_empty() { "started from the command line" } else { &run.reason },
    })
}

pub(super) fn from_now(time: Millis) -> String {
    let (seconds, units) =
        ((time - now()) / 1000, [(86_400, "d"), (3_600, "h"), (60, "min"), (1, "s")]);
    match units.iter().find(|(size, _)| seconds.abs() >= *size) {
        None => "now".into(),
        Some((size, unit)) if seconds > 0 => format!("in {} {unit}", (seconds + size / 2) / size),
        Some((size, unit)) => format!("{} {unit} ago", -seconds / size),
    }
}

pub(super) fn utc(time: Millis) -> String {
    jiff::Timestamp::from_millisecond(time)
        .unwrap_or_default()
        .strftime("%Y-%m-%d %H:%M:%S UTC")
        .to_string()
}

pub(super) fn kind(task: &Task) -> String {
    task.definition
        .keys()
        .next()
        .map(|it| it.trim_end_matches("_task").replace('_', " "))
        .unwrap_or_default()
}

pub(super) fn picture(plan: &Plan, shape: impl Fn(&Task) -> Shape) -> String {
    let positions = plan.positions();
    let edges = plan
        .tasks
        .iter()
        .enumerate()
        .flat_map(|(to, task)| task.depends_on.iter().map(move |edge| (edge, to)));
    let arrows = edges.filter_map(|(edge, to)| {
        Some(Arrow {
            from: *positions.get(&edge.task_key)?,
            to,
            label: edge.outcome.clone().unwrap_or_default(),
        })
    });
    Picture {
        title: "The tasks".into(),
        shapes: plan.tasks.iter().map(shape).collect(),
        arrows: arrows.collect(),
    }
    .svg()
}
