//! Creates runs, and lets them start within their job's `max_concurrent_runs`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;

use super::machine::{Event, Rerun, Start};
use super::{Engine, now};
use crate::language::sensitive::edit_strings;
use crate::plan::{Plan, Values};
use crate::store::{Filter, Outcome, Phase, Repair, Run, Trigger, latest_attempts};

/// How many earlier runs are searched for the values of tasks that `--only` leaves out.
const RUNS_SEARCHED: usize = 100;

/// Why a run is started.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub trigger: Trigger,
    pub is_by_hand: bool,
    pub name: Option<String>,
    pub parent_attempt: Option<i64>,
    /// Queue the run even if its job would skip it.
    pub must_queue: bool,
}

impl Engine<'_> {
    pub fn submit(&mut self, plan: Plan, cause: Cause) -> Result<i64> {
        let Cause { trigger, is_by_hand, name, parent_attempt, must_queue } = cause;
        let (target, job) = (plan.target.clone(), plan.job.key.clone());
        let run = Run { target, job, name, trigger, is_by_hand, parent_attempt, queue_time: now(), ..Run::default() };
        self.enlist(plan, Rerun::Failed, must_queue, || Ok(run))
    }

    /// Runs tasks of an ended run again, from a new plan. With `parent_attempt`, the run becomes that attempt's child.
    pub fn repair(&mut self, id: i64, plan: Plan, rerun: Rerun, parent_attempt: Option<i64>) -> Result<i64> {
        let store = self.store;
        self.enlist(plan, rerun, true, || {
            let mut run = store.run(id)?.with_context(|| format!("there is no run {id}"))?;
            ensure!(run.outcome().is_some(), "run {id} is still under way");
            run.repairs.push(Repair {
                start_time: now(),
                earlier_outcome: run.outcome(),
                earlier_end_time: run.end_time.take(),
            });
            let parent_attempt = parent_attempt.or(run.parent_attempt);
            Ok(Run { phase: Phase::Queued, message: String::new(), is_interrupted: false, parent_attempt, ..run })
        })
    }

    /// Claims the run and decides whether it starts, in one transaction.
    fn enlist(
        &mut self,
        plan: Plan,
        rerun: Rerun,
        must_queue: bool,
        claim: impl FnOnce() -> Result<Run>,
    ) -> Result<i64> {
        let (store, secrets) = (self.store, &self.runtime.secrets);
        let shown = plan.masked(&secrets.values());
        let mut notes = Vec::new();
        let (run, mut history) = store.atomically(|| {
            let mut run = Run {
                owner: Some(self.owner.id.clone()),
                job_id: plan.job.id,
                job_name: plan.job.name.clone(),
                ..claim()?
            };
            run.inputs = plan.inputs.clone();
            run.inputs.edit_text(&|text| secrets.seal(text));
            run.parameters = shown.parameters.iter().map(|it| (it.name.clone(), it.value.to_string())).collect();
            if run.repairs.is_empty() {
                run.inherited_values = self.earlier_values(&plan, &mut notes)?;
            }
            for (task, values) in &run.inputs.task_values {
                run.inherited_values.entry(task.clone()).or_default().extend(values.clone());
            }
            store.put_run(&mut run)?;
            store.put_plan(run.id, &shown)?;
            let limit = plan.job.max_concurrent_runs;
            if !self.try_admit(&mut run, limit)? && (limit == 0 || !(plan.job.queue || must_queue)) {
                let message = format!("the job is at its `max_concurrent_runs` of {limit}, and does not queue");
                run.end(Outcome::MaximumConcurrentRunsReached, message, now());
                store.put_run(&mut run)?;
            }
            Ok((run.clone(), store.attempts(run.id)?))
        })?;
        history.iter_mut().for_each(|attempt| attempt.edit_text(&|text| secrets.unseal(text)));

        let (id, plan) = (run.id, Arc::new(plan));
        self.plans.insert(id, plan.clone());
        match run.phase {
            Phase::Ended(_) => self.on_run_end(run),
            Phase::Running => self.start(Start { run, plan, history, rerun }),
            Phase::Queued => {
                self.observer.run_changed(&run, &plan);
                self.queued.insert(id, Start { run, plan, history, rerun });
            }
        }
        notes.iter().for_each(|note| self.observer.warn(id, note));
        Ok(id)
    }

    fn try_admit(&self, run: &mut Run, limit: usize) -> Result<bool> {
        let has_room = self.store.runs_ahead_of(run)? < limit;
        if has_room {
            run.phase = Phase::Running;
            run.start_time.get_or_insert(now());
            self.store.put_run(run)?;
        }
        Ok(has_room)
    }

    fn start(&mut self, mut start: Start) {
        self.observer.run_changed(&start.run, &start.plan);
        let values = start.run.inherited_values.values_mut().flat_map(|values| values.values_mut());
        values.for_each(|value| edit_strings(value, &|text| self.runtime.secrets.unseal(text)));
        self.events.push_back(Event::Start(start.into()));
    }

    pub(super) fn admit_queued(&mut self) -> Result<()> {
        let mut full_jobs = HashSet::default();
        for (id, mut start) in std::mem::take(&mut self.queued) {
            let limit = start.plan.job.max_concurrent_runs;
            if !full_jobs.contains(&start.run.job) && self.store.atomically(|| self.try_admit(&mut start.run, limit))? {
                self.start(start);
            } else {
                full_jobs.insert(start.run.job.clone());
                self.queued.insert(id, start);
            }
        }
        Ok(())
    }

    /// Cancels a run, whichever process owns it.
    pub(super) fn cancel(&mut self, id: i64) -> Result<()> {
        if let Some(Start { mut run, .. }) = self.queued.remove(&id) {
            run.end(Outcome::Canceled, "the run was cancelled".into(), now());
            self.store.atomically(|| self.store.put_run(&mut run))?;
            self.on_run_end(run);
        } else if self.plans.contains_key(&id) {
            self.events.push_back(Event::Cancel(id));
        } else {
            self.store.request_cancel(id)?;
            crate::store::owner::wake_others(self.store.folder(), &self.owner.id);
        }
        Ok(())
    }

    /// The values of the tasks that the plan leaves out, each from the latest run in which it succeeded.
    fn earlier_values(&self, plan: &Plan, notes: &mut Vec<String>) -> Result<Values> {
        let mut values: Values = plan.omitted.iter().map(|key| (key.clone(), Default::default())).collect();
        let mut missing: Vec<&String> = plan.omitted.iter().collect();
        let filter = Filter {
            job: Some(&plan.job.key),
            limit: if missing.is_empty() { 0 } else { RUNS_SEARCHED },
            ..Filter::default()
        };
        for earlier in self.store.runs(&plan.target, filter)? {
            let attempts = self.store.attempts(earlier.id)?;
            let mut latest = latest_attempts(&attempts);
            // A for-each holds the values of the task inside it.
            for (inner, outer) in attempts.iter().filter_map(|it| Some((it, it.item.as_ref()?.0))) {
                latest.extend(
                    attempts
                        .binary_search_by_key(&outer, |it| it.id)
                        .ok()
                        .map(|at| (inner.task.as_str(), &attempts[at])),
                );
            }
            missing.retain(|key| {
                let Some(attempt) = latest.get(key.as_str()).filter(|it| it.outcome == Some(Outcome::Success)) else {
                    return true;
                };
                let given = plan.inputs.task_values.get(*key);
                if attempt.output.values.keys().any(|name| !given.is_some_and(|it| it.contains_key(name))) {
                    notes.push(format!("the values of task `{key}` come from run {}", earlier.id));
                }
                values.insert(key.to_string(), attempt.output.values.clone());
                false
            });
            if missing.is_empty() {
                break;
            }
        }
        Ok(values)
    }
}
