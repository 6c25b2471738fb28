//! One run for each scheduled time, or each day, in a range.

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::{Cause, Engine};
use crate::plan::{Inputs, Plan, Schedule};
use crate::store::{Run, Trigger};

const MOST_RUNS: usize = 10_000;

/// The logical times from `first` to `last`, both included.
pub fn times(plan: &Plan, first: Timestamp, last: Timestamp) -> Result<Vec<Timestamp>> {
    let within = |times: &mut dyn Iterator<Item = Timestamp>| {
        times.take_while(|time| *time <= last).take(MOST_RUNS + 1).collect::<Vec<_>>()
    };
    let just_before = first.checked_sub(SignedDuration::from_nanos(1))?;
    let scheduled = plan.schedules.iter().filter_map(Schedule::timetable);
    let mut times: Vec<Timestamp> = scheduled
        .flat_map(|(cron, zone)| within(&mut cron.times_after(just_before, &zone)))
        .collect();
    if plan.schedules.is_empty() {
        times = within(&mut std::iter::successors(Some(first), |day| {
            day.checked_add(SignedDuration::from_hours(24)).ok()
        }));
    }
    times.sort_unstable();
    times.dedup();
    ensure!(
        times.len() <= MOST_RUNS,
        "the range holds more than {MOST_RUNS} runs; backfill it in parts"
    );
    Ok(times)
}

impl Engine<'_> {
    /// Keeps as many runs going as the job allows, and returns them in order. A failed run does not stop the rest.
    pub fn backfill(&mut self, first: &Plan, times: &[Timestamp]) -> Result<Vec<Run>> {
        let is_by_hand = first.schedules.is_empty();
        let cause = Cause {
            trigger: if is_by_hand { Trigger::OneTime } else { Trigger::Periodic },
            is_by_hand,
            must_queue: true,
            ..Cause::default()
        };
        let (mut waiting, mut active, mut runs) = (times.iter(), Vec::new(), Vec::new());
        loop {
            let room = if self.is_cancelled {
                0
            } else {
                first.job.max_concurrent_runs.max(1) - active.len()
            };
            for &logical_time in waiting.by_ref().take(room) {
                let plan = self.jobs.plan(
                    &first.target,
                    &first.job.key,
                    Inputs {
                        logical_time,
                        is_bare_date: first.inputs.is_bare_date && is_by_hand,
                        ..first.inputs.clone()
                    },
                )?;
                active.push(self.submit(plan, cause.clone())?);
            }
            let Some(run) = self.next_ended()? else { break };
            if let Some(at) = active.iter().position(|id| *id == run.id) {
                active.swap_remove(at);
                runs.push(run);
            }
        }
        runs.sort_by_key(|run| run.id);
        Ok(runs)
    }
}
