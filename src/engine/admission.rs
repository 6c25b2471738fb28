//! Creates runs, and lets them start within their job's `max_concurrent_runs`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;

use super::machine::{Event, Start};
use super::{Engine, now, restoring};
use crate::language::sensitive::{Masker, Original};
use crate::plan::{Plan, ShownPlan, Values};
use crate::store::{
    Attempt, Filter, Given, Outcome, Phase, Repair, Rerun, Run, TOKEN, Trigger, latest_attempts,
};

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

/// A run that this process has taken on.
pub(super) struct Enlisted {
    /// As it is stored, and so masked. The others are exact.
    pub run: Run,
    pub given: Given,
    pub plan: Arc<Plan>,
    pub history: Vec<Attempt>,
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
            reason,
            details,
            mark,
        } = cause;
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
            original: Original::AsShown,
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
        mut plan: Plan,
        rerun: Rerun,
        parent_attempt: Option<i64>,
    ) -> Result<i64> {
        let store = self.store;
        plan.sensitive.extend(self.jobs.secrets(&plan.target)?);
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
        ensure!(!plan.masked, "a plan whose secrets are masked cannot be run");
        let store = self.store;
        let masker = self.runtime.secrets.masker.with(&plan.sensitive);
        let (shown, original) = ShownPlan::with_original(&plan, &masker);
        if !plan.job.queue {
            super::recover(store)?;
        }
        let mut notes = Vec::new();
        let plan = Arc::new(plan);
        let enlisted = store.atomically(|| {
            let mut run = Run {
                owner: Some(self.owner.id.clone()),
                job_id: plan.job.id,
                job_name: shown.job.name.clone(),
                ..claim()?
            };
            let mut given =
                Given { inputs: plan.inputs.clone(), ..restoring::given(&run, &masker)? };
            if run.repairs.is_empty() {
                given.inherited_values = self.earlier_values(&plan, &masker, &mut notes)?;
            }
            for (task, values) in &plan.inputs.task_values {
                given.inherited_values.entry(task.clone()).or_default().extend(values.clone());
            }
            run.record_given(&given, &masker);
            masker.mask(&mut run.reason);
            run.parameters =
                shown.parameters.iter().map(|it| (it.name.clone(), it.value.to_string())).collect();
            store.put_run(&mut run)?;
            store.put_plan(run.id, &shown, &original)?;
            let history = restoring::history(store.attempts(run.id)?, &run, &plan, &masker)?;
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
            Ok(Enlisted { run, given, plan: plan.clone(), history })
        })?;

        let id = enlisted.run.id;
        if enlisted.run.phase == Phase::Queued {
            self.observer.run_changed(&enlisted.run, &plan);
        }
        self.take_on(enlisted, masker);
        notes.iter().for_each(|note| self.observer.warn(id, note));
        Ok(id)
    }

    pub(super) fn take_on(&mut self, enlisted: Enlisted, masker: Masker) {
        let id = enlisted.run.id;
        self.plans.insert(id, enlisted.plan.clone());
        if !enlisted.plan.sensitive.is_empty() {
            self.maskers.insert(id, masker);
        }
        match enlisted.run.phase {
            Phase::Ended(_) => self.on_run_end(enlisted.run),
            Phase::Running => self.start(enlisted),
            Phase::Queued => drop(self.queued.insert(id, enlisted)),
        }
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

    fn start(&mut self, Enlisted { mut run, given, plan, history }: Enlisted) {
        self.observer.run_changed(&run, &plan);
        run.put_given(given);
        if let Ok(runtime) = self.runtime_for(&plan, run.id) {
            crate::tasks::start_spark_early(runtime, plan.clone());
        }
        self.events.push_back(Event::Start(Start { run, plan, history }.into()));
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
            if let Some(enlisted) = self.queued.remove(&id) {
                self.start(Enlisted { run, ..enlisted });
            }
        }
        Ok(())
    }

    /// Cancels a run, whichever process owns it.
    pub fn cancel(&mut self, id: i64) -> Result<()> {
        if let Some(Enlisted { mut run, plan, .. }) = self.queued.remove(&id) {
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
    fn earlier_values(
        &self,
        plan: &Plan,
        masker: &Masker,
        notes: &mut Vec<String>,
    ) -> Result<Values> {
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
            for key in std::mem::take(&mut missing) {
                let mut attempt = match latest.get(key.as_str()) {
                    Some(&attempt) if attempt.outcome == Some(Outcome::Success) => attempt.clone(),
                    _ => {
                        missing.push(key);
                        continue;
                    }
                };
                let given = plan.inputs.task_values.get(key);
                let is_given = |name| given.is_some_and(|it| it.contains_key(name));
                if !attempt.output.values.keys().all(is_given) {
                    restoring::output(&mut attempt, masker, "pass `--task-value` for each value")?;
                    notes.push(format!("the values of task `{key}` come from run {}", earlier.id));
                    values.insert(key.clone(), attempt.output.values);
                }
            }
            if missing.is_empty() {
                break;
            }
        }
        Ok(values)
    }
}
