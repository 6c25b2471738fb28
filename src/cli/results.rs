//! A run as a table for people.

use anyhow::Result;

use super::style::{self, count, inert, paint};
use crate::engine::now;
use crate::engine::view::span;
use crate::store::{Attempt, Millis, Outcome, Phase, Run, Store, latest_attempts};

const LONGEST_REMARK: usize = 300;

pub fn painted(outcome: Outcome) -> String {
    let colour = match outcome {
        Outcome::Success => style::GOOD,
        Outcome::Excluded | Outcome::Disabled => style::FAINT,
        Outcome::Failed | Outcome::Timedout => style::BAD,
        _ => style::CAUTION,
    };
    paint(colour, outcome.name())
}

pub fn state(run: &Run) -> String {
    match run.phase {
        Phase::Queued => "QUEUED".into(),
        Phase::Running => "RUNNING".into(),
        Phase::Ended(outcome) if run.is_interrupted => painted(outcome) + " (interrupted)",
        Phase::Ended(outcome) => {
            painted(outcome)
                + if run.inputs.only.is_empty() && run.inputs.skip.is_empty() {
                    ""
                } else {
                    " (some tasks)"
                }
        }
    }
}

pub fn duration(start: Option<Millis>, end: Option<Millis>) -> String {
    start.map(|start| span(end.unwrap_or_else(now) - start)).unwrap_or_default()
}

pub fn attempt_state(attempt: &Attempt) -> String {
    match attempt.outcome {
        _ if attempt.is_passed_over => paint(style::CAUTION, "SKIPPED"),
        Some(outcome) => painted(outcome),
        None if attempt.next_time.is_some() => "WAITING".into(),
        None => "RUNNING".into(),
    }
}

/// When a waiting attempt goes on, as the end of a sentence.
pub fn next_try(attempt: &Attempt) -> String {
    let seconds =
        attempt.next_time.map(|time| (time - now() + 999) / 1000).filter(|seconds| *seconds > 0);
    let wait = seconds
        .map(|seconds| if seconds < 120 { format!("{seconds}s") } else { span(seconds * 1000) });
    wait.map(|wait| {
        format!("{} {wait}", if attempt.start_time.is_some() { "; next check in" } else { " in" })
    })
    .unwrap_or_default()
}

/// The one thing worth saying about an attempt: its error, what it waits for, or what it gave.
pub fn remark(attempt: &Attempt) -> String {
    let output = &attempt.output;
    let text = match (&output.result, output.items) {
        _ if !attempt.message.is_empty() => {
            attempt.message.trim().lines().next().unwrap_or_default().into()
        }
        (Some(result), _) => format!("→ {result:.LONGEST_REMARK$}"),
        (_, Some(tally)) => count(tally.total, "item"),
        _ => String::new(),
    };
    inert(&format!("{text:.LONGEST_REMARK$}"))
}

/// `with_traces` is for when the tasks' output, which holds them, was not shown.
pub fn describe(store: &Store, run: &Run, with_traces: bool) -> Result<String> {
    let (plan, attempts) = (store.plan(run.id)?, store.attempts(run.id)?);
    let latest = latest_attempts(&attempts);
    let row = |task: &crate::plan::Task| match latest.get(task.key.as_str()) {
        None => vec![
            task.key.clone(),
            if run.outcome().is_some() { "not started" } else { "BLOCKED" }.into(),
        ],
        Some(attempt) => {
            let tries = if attempt.executions > 1 && attempt.start_time.is_some() {
                format!(" (attempt {})", attempt.executions)
            } else {
                String::new()
            };
            vec![
                task.key.clone(),
                attempt_state(attempt) + &tries,
                duration(attempt.start_time, attempt.end_time),
                remark(attempt) + &next_try(attempt),
            ]
        }
    };
    let mut text = format!(
        "\n{}",
        style::titled_table(&["Task", "Result", "Time"], plan.tasks.iter().map(row))
    );

    let is_current = |attempt: &&Attempt| {
        latest.values().any(|it| {
            it.id == attempt.item.as_ref().map_or(attempt.id, |item| item.0)
                && it.outcome.is_some_and(Outcome::is_failure)
        })
    };
    let traced = attempts
        .iter()
        .filter(|it| with_traces && it.output.error_trace.is_some())
        .filter(is_current);
    for attempt in traced
        .map(|it| (it.label(), it))
        .collect::<indexmap::IndexMap<_, _>>()
        .into_values()
        .take(10)
    {
        let lines = attempt
            .output
            .error_trace
            .iter()
            .flat_map(|trace| trace.lines())
            .map(|line| format!("  {}\n", inert(line)));
        text +=
            &format!("\n{}\n{}", paint(style::STRONG, attempt.label()), lines.collect::<String>());
    }
    text.extend(
        run.warnings
            .iter()
            .map(|warning| format!("\n{}: {warning}", paint(style::CAUTION, "warning"))),
    );
    let time =
        Some(duration(run.repairs.last().map(|it| it.start_time).or(run.start_time), run.end_time))
            .filter(|it| !it.is_empty());
    text += &format!(
        "\nRun {} of job {}: {}{}\n",
        run.id,
        inert(&run.job),
        state(run),
        time.map(|it| format!(" in {it}")).unwrap_or_default()
    );
    text += &match run.outcome() {
        Some(Outcome::MaximumConcurrentRunsReached) => {
            format!("It was skipped: {}.\n", run.message)
        }
        Some(Outcome::Success) | None => String::new(),
        Some(_) => format!(
            "`bundle runs logs {0}` shows the output; `bundle repair {0}` runs what is left.\n",
            run.id
        ),
    };
    Ok(text)
}
