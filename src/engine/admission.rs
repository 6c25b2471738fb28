//! Creates runs, and lets them start within their job's `max_concurrent_runs`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;

use super::machine::{Event, Start};
use super::{Engine, now};
use crate::language::sensitive::edit_strings;
use crate::plan::{Plan, Values};
use crate::store::{Filter, Outcome, Phase, Repair, Rerun, Run, TOKEN, Trigger, latest_attempts};

/// How many earlier runs are searched for the values of tasks that `--only` leaves out.
const RUNS_SEARCHED: usize = 100;
/// For one job.
const MOST_QUEUED: usize = 10_000;

/// Why a run is started.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub trigger: Trigger,
    pub is_by_hand: bool,
    pub name: Option<String>,
    pub parent_attempt: Option<i64>,
    /// Queue the run even if its job would skip it.
    pub must_queue: bool,
    pub is_one_off: bool,
    pub reason: String,
    pub details: serde_json::Value,
    /// A key and a value to store in the same transaction as the run.
    pub mark: Option<(String, String)>,
}

impl Engine<'_> {
    pub fn submit(&mut self, plan: Plan, cause: Cause) -> Result<i64> {
        let Cause {
            trigger,
            is_by_hand,
            name,
            parent_attempt,
            must_queue,
            is_one_off,
            mut reason,
            mut details,
            mark,
        } = cause;
        self.runtime.secrets.seal(&mut reason);
        edit_strings(&mut details, &|text| self.runtime.secrets.seal(text));
        let (target, job) = (plan.target.clone(), plan.job.key.clone());
        let run = Run {
            target,
            job,
            name,
            trigger,
            reason,
            details,
            is_one_off,
            is_by_hand,
            parent_attempt,
            queue_time: now(),
            ..Run::default()
        };
        self.enlist(plan, must_queue, mark, || Ok(run))
    }

    /// Starts a run, with the mark that `start` is given, unless this token has already started one.
    pub fn once(
        &mut self,
        token: &str,
        start: impl FnOnce(&mut Engine, Option<(String, String)>) -> Result<i64>,
    ) -> Result<i64> {
        let key = format!("{TOKEN}{token}");
        match self.store.mark(&key)?.and_then(|(_, run)| run) {
            Some(run) => Ok(run),
            None => start(self, Some((key, String::new()))),
        }
    }

    /// Runs tasks of an ended run again, from a new plan. With `parent_attempt`, the run becomes that attempt's child.
    pub fn repair(
        &mut self,
        id: i64,
        plan: Plan,
        rerun: Rerun,
        parent_attempt: Option<i64>,
    ) -> Result<i64> {
        let store = self.store;
        self.enlist(plan, true, None, || {
            let mut run = store.run(id)?.with_context(|| format!("there is no run {id}"))?;
            ensure!(run.outcome().is_some(), "run {id} is still under way");
            run.repairs.push(Repair {
                start_time: now(),
                earlier_outcome: run.outcome(),
                earlier_end_time: run.end_time.take(),
                rerun,
            });
            let parent_attempt = parent_attempt.or(run.parent_attempt);
            Ok(Run {
                phase: Phase::Queued,
                message: String::new(),
                is_interrupted: false,
                parent_attempt,
                ..run
            })
        })
    }

    /// Claims the run and decides whether it starts, in one transaction.
    fn enlist(
        &mut self,
        plan: Plan,
        must_queue: bool,
        mark: Option<(String, String)>,
        claim: impl FnOnce() -> Result<Run>,
    ) -> Result<i64> {
        let (store, secrets) = (self.store, &self.runtime.secrets);
        let mut shown = plan.clone();
        shown.edit_text(&|text| secrets.seal(text));
        let shown = if plan.sensitive.is_empty() { shown } else { shown.masked(&[]) };
        if !plan.job.queue {
            super::recover(store)?;
        }
        let mut notes = Vec::new();
        let (run, history) = store.atomically(|| {
            let mut run = Run {
                owner: Some(self.owner.id.clone()),
                job_id: plan.job.id,
                job_name: plan.job.name.clone(),
                ..claim()?
            };
            run.inputs = plan.inputs.clone();
            run.inputs.edit_text(&|text| secrets.seal(text));
            run.parameters =
                shown.parameters.iter().map(|it| (it.name.clone(), it.value.to_string())).collect();
            if run.repairs.is_empty() {
                run.inherited_values = self.earlier_values(&plan, &mut notes)?;
            }
            for (task, values) in &run.inputs.task_values {
                run.inherited_values.entry(task.clone()).or_default().extend(values.clone());
            }
            store.put_run(&mut run)?;
            store.put_plan(run.id, &shown)?;
            mark.iter().try_for_each(|(key, value)| store.put_mark(key, value, Some(run.id)))?;
            let limit = plan.job.max_concurrent_runs;
            let may_queue = limit > 0 && (plan.job.queue || must_queue || !self.is_admitting);
            let is_queue_full = || {
                Ok::<_, anyhow::Error>(
                    self.queued.len() >= MOST_QUEUED
                        && store.has_runs_ahead(&run, limit + MOST_QUEUED)?,
                )
            };
            let cause = if !may_queue {
                Some("does not queue")
            } else {
                is_queue_full()?.then_some("its queue is full")
            };
            if !self.try_admit(&mut run, &plan)?
                && let Some(cause) = cause
            {
                let message =
                    format!("the job is at its `max_concurrent_runs` of {limit}, and {cause}");
                run.end(Outcome::MaximumConcurrentRunsReached, message, now());
                self.put_changed_run(&mut run, &plan)?;
            }
            Ok((run.clone(), store.attempts(run.id)?))
        })?;

        let (id, plan) = (run.id, Arc::new(plan));
        self.plans.insert(id, plan.clone());
        match run.phase {
            Phase::Ended(_) => self.on_run_end(run),
            Phase::Running => self.start(Start { run, plan, history }),
            Phase::Queued => {
                self.observer.run_changed(&run, &plan);
                self.queued.insert(id, Start { run, plan, history });
            }
        }
        notes.iter().for_each(|note| self.observer.warn(id, note));
        Ok(id)
    }

    fn try_admit(&self, run: &mut Run, plan: &Plan) -> Result<bool> {
        let has_room =
            self.is_admitting && !self.store.has_runs_ahead(run, plan.job.max_concurrent_runs)?;
        if has_room {
            run.phase = Phase::Running;
            run.start_time.get_or_insert(now());
            self.put_changed_run(run, plan)?;
        }
        Ok(has_room)
    }

    pub(super) fn start(&mut self, mut start: Start) {
        start
            .history
            .iter_mut()
            .for_each(|attempt| attempt.edit_text(&|text| self.runtime.secrets.unseal(text)));
        self.observer.run_changed(&start.run, &start.plan);
        let values = start.run.inherited_values.values_mut().flat_map(|values| values.values_mut());
        values.for_each(|value| edit_strings(value, &|text| self.runtime.secrets.unseal(text)));
        if let Ok(runtime) = self.runtime_for(&start.plan, start.run.id) {
            crate::tasks::start_spark_early(runtime, start.plan.clone());
        }
        self.events.push_back(Event::Start(start.into()));
    }

    pub(super) fn admit_queued(&mut self) -> Result<()> {
        let (mut full_jobs, mut admitted) = (HashSet::default(), Vec::new());
        for (id, start) in &self.queued {
            if !full_jobs.contains(&(&start.run.target, &start.run.job)) {
                let mut run = start.run.clone();
                match self.store.atomically(|| self.try_admit(&mut run, &start.plan))? {
                    true => admitted.push((*id, run)),
                    false => drop(full_jobs.insert((&start.run.target, &start.run.job))),
                }
            }
        }
        for (id, run) in admitted {
            self.queued
                .remove(&id)
                .into_iter()
                .for_each(|start| self.start(Start { run: run.clone(), ..start }));
        }
        Ok(())
    }

    /// Cancels a run, whichever process owns it.
    pub fn cancel(&mut self, id: i64) -> Result<()> {
        if let Some(Start { mut run, plan, .. }) = self.queued.remove(&id) {
            run.end(Outcome::Canceled, "the run was cancelled".into(), now());
            self.store.atomically(|| self.put_changed_run(&mut run, &plan))?;
            self.on_run_end(run);
        } else if self.plans.contains_key(&id) {
            self.store.request_cancel(id)?;
            self.events.push_back(Event::Cancel(id));
        } else {
            self.store.request_cancel(id)?;
            crate::store::owner::wake_others(self.store.folder(), &self.owner.id);
        }
        Ok(())
    }

    pub fn cancel_attempt(&mut self, id: i64) {
        self.events.push_back(Event::CancelAttempt(id));
    }

    /// The values of the tasks that the plan leaves out, each from the latest run in which it succeeded.
    fn earlier_values(&self, plan: &Plan, notes: &mut Vec<String>) -> Result<Values> {
        let mut values: Values =
            plan.omitted.iter().map(|key| (key.clone(), Default::default())).collect();
        let mut missing: Vec<&String> = plan.omitted.iter().collect();
        let filter = Filter {
            job: Some(&plan.job.key),
            limit: if missing.is_empty() { 0 } else { RUNS_SEARCHED },
            ..Filter::default()
        };
        for earlier in self.store.runs(&*plan.target, filter)? {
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
                let Some(attempt) =
                    latest.get(key.as_str()).filter(|it| it.outcome == Some(Outcome::Success))
                else {
                    return true;
                };
                let given = plan.inputs.task_values.get(*key);
                if attempt
                    .output
                    .values
                    .keys()
                    .any(|name| !given.is_some_and(|it| it.contains_key(name)))
                {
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
