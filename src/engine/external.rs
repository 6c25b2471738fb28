//! The `external_task` probe, which reads the history of runs.

use anyhow::{Result, bail};
use jiff::Timestamp;

use crate::plan::Probe;
use crate::store::{Millis, Outcome, Run, Store, latest_attempts};
use crate::tasks::{Fault, Report};

const DAY: Millis = 86_400_000;

/// A deploy may have renamed the other job since this run was planned.
pub(super) fn key_today(store: &Store, own: &Run, key: &str) -> Result<String> {
    if own.inputs.is_deployed { store.current_key(&own.target, key) } else { Ok(key.into()) }
}

pub(super) fn check(store: &Store, own: &Run, probe: &Probe) -> Result<Report> {
    let Probe::ExternalTask { job, task_key, delta_seconds, allowed_states, failed_states } = probe
    else {
        bail!("this is not an `external_task`")
    };
    let job = &key_today(store, own, job)?;
    let time =
        own.inputs.logical_time.as_millisecond().saturating_sub(delta_seconds.saturating_mul(1000));
    let midnight = time.saturating_sub(time.rem_euclid(DAY));
    // Nobody starts two runs by hand in the same millisecond, so then the date is enough.
    let is_match = |run: &Run| {
        run.outcome() != Some(Outcome::MaximumConcurrentRunsReached)
            && (own.is_by_hand
                || run.is_by_hand
                || run.inputs.logical_time.as_millisecond() == time)
    };
    let mut watched = None;
    for run in store
        .runs_between(&own.target, job, midnight..midnight.saturating_add(DAY))?
        .into_iter()
        .filter(is_match)
    {
        // A run of only some tasks says nothing about the job, or about the tasks that it left out.
        if (run.inputs.only.is_empty() && run.inputs.skip.is_empty())
            || (task_key.as_ref().is_some_and(|key| !run.inputs.skip.contains(key))
                && store
                    .plan(run.id)?
                    .tasks
                    .iter()
                    .any(|task| Some(&task.key) == task_key.as_ref()))
        {
            watched = Some(run);
            break;
        }
    }
    let Some(run) = watched else {
        let format = if own.is_by_hand { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M:%S UTC" };
        return Ok(Report::not_yet(format!(
            "waiting for a run of job `{job}` for {}",
            Timestamp::from_millisecond(time).unwrap_or_default().strftime(format)
        )));
    };
    let state = task_key
        .as_ref()
        .map_or(Ok(run.airflow_state()), |key| task_state(store, &run, key))?
        .to_string();
    let subject = format!(
        "{}run {} of job `{job}`",
        task_key.as_ref().map(|key| format!("task `{key}` in ")).unwrap_or_default(),
        run.id
    );
    Ok(if failed_states.contains(&state) {
        Report::failed(Fault::Watched, format!("{subject} has the state `{state}`"))
    } else if allowed_states.contains(&state) {
        Report::succeeded(format!("{subject} has the state `{state}`"))
    } else {
        Report::not_yet(format!("waiting for {subject}, which has the state `{state}`"))
    })
}

fn task_state(store: &Store, run: &Run, key: &str) -> Result<&'static str> {
    let attempts = store.attempts(run.id)?;
    let is_being_repaired = |repair: usize| run.outcome().is_none() && repair < run.repairs.len();
    Ok(match latest_attempts(&attempts).get(key).map(|attempt| (attempt.outcome, attempt.repair)) {
        Some((Some(outcome), repair)) if !(outcome.is_failure() && is_being_repaired(repair)) => {
            outcome.airflow_state()
        }
        Some((None, _)) => "running",
        _ if run.outcome().is_some() => "failed",
        _ => "queued",
    })
}
