//! `run_job_task`: starts a child run, and reports to the parent's task when the child has ended.

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;

use super::machine::{StepId, Work};
use super::{Cause, Engine};
use crate::language::reference::as_text;
use crate::language::time_zone::parse_instant;
use crate::plan::{Action, ChildRun, Inputs, Template};
use crate::store::{Outcome, Phase, Rerun, Run, Trigger};
use crate::tasks::{Fault, Report};

/// A task that waits on another run.
pub(super) struct Child {
    pub run: i64,
    work: Work,
    /// Whether the run is being cancelled so that `reset_dag_run` can start it afresh.
    is_awaiting_reset: bool,
}

fn settings(work: &Work) -> Option<&ChildRun> {
    if let Action::RunJob(settings) = &work.action { Some(settings) } else { None }
}

impl Engine<'_> {
    pub(super) fn begin_child(&mut self, mut work: Work) -> Result<()> {
        let (run, is_awaiting_reset) = match self.start_child(&work) {
            Ok(started) => started,
            Err(error) => {
                self.report(work.step, Report::failed(Fault::Configuration, format!("{error:#}")));
                return Ok(());
            }
        };
        work.attempt.output.child_run = Some(run);
        work.attempt.message = format!("waiting for run {run}");
        let mut record = super::machine::Command::Record(work.attempt.clone().into());
        self.store.atomically(|| self.persist(&mut record, 0, &mut Vec::new()))?;
        self.children.insert(work.step, Child { run, work, is_awaiting_reset });
        self.must_look = true;
        Ok(())
    }

    fn start_child(&mut self, work: &Work) -> Result<(i64, bool)> {
        let settings = settings(work).context("this is not a `run_job_task`")?;
        let name = settings
            .run_name
            .as_ref()
            .map(|it| self.masker_of(work.run.id).masked(&it.to_string()));
        let (parent_attempt, job) = (
            Some(work.attempt.id),
            super::external::key_today(self.store, &work.run, &settings.job)?,
        );
        // After a crash the child carries on from where it was, so that none of its finished tasks runs again.
        let resumed = self.interrupted_child(work)?;
        let duplicate = name
            .as_ref()
            .map(|name| self.store.run_named(&work.run.target, &job, name))
            .transpose()?
            .flatten();
        let starter = duplicate
            .as_ref()
            .filter(|it| work.run.is_parent_of(it))
            .and_then(|it| it.parent_attempt);
        let starter = starter.map(|id| self.store.attempt(id)).transpose()?.flatten();
        let is_own = starter.is_some_and(|it| it.label() == work.attempt.label());
        let (earlier, rerun) = match (resumed, duplicate) {
            (Some(run), _) if !run.is_interrupted => return Ok((run.id, false)),
            (Some(run), _) => (run, Rerun::Failed),
            // A retry or a repair finds the child that its own task started, and carries that on.
            (None, Some(run)) if !settings.reset && is_own => match run.outcome() {
                Some(outcome) if outcome.is_failure() => (run, Rerun::Failed),
                _ => return Ok((run.id, false)),
            },
            (None, Some(run)) if !settings.reset => {
                bail!(
                    "job `{}` already has a run `{}` (run {}); `reset_dag_run: true` runs it again",
                    run.job,
                    name.unwrap_or_default(),
                    run.id
                )
            }
            (None, Some(run)) if run.outcome().is_none() => {
                return self.cancel(run.id).map(|()| (run.id, true));
            }
            (None, Some(run)) => (run, Rerun::Everything),
            (None, None) => {
                let mut plan =
                    self.jobs.plan(&work.run.target, &job, inputs(settings, &work.run)?)?;
                // Its parameters may hold the parent's.
                plan.inherit_secrets(&work.plan);
                let cause = Cause {
                    trigger: Trigger::RunJobTask,
                    is_by_hand: work.run.is_by_hand,
                    name,
                    parent_attempt,
                    reason: format!(
                        "task `{}` of run {} started it",
                        work.attempt.label(),
                        work.run.id
                    ),
                    ..Cause::default()
                };
                return Ok((self.submit(plan, cause)?, false));
            }
        };
        let mut plan = self.jobs.plan(&earlier.target, &earlier.job, self.inputs_of(&earlier)?)?;
        plan.inherit_secrets(&work.plan);
        Ok((self.repair(earlier.id, plan, rerun, parent_attempt)?, false))
    }

    /// An attempt may itself have been cut off before it took the child over, so this looks further back.
    fn interrupted_child(&self, work: &Work) -> Result<Option<Run>> {
        let Some(last) = work.interrupted else { return Ok(None) };
        if let Some(child) = self.store.run_started_by(last)? {
            return Ok(Some(child));
        }
        let (label, attempts) = (work.attempt.label(), self.store.attempts(work.run.id)?);
        let earlier = attempts.iter().rev().filter(|it| it.id < last && it.label() == label);
        for attempt in earlier.take_while(|it| it.is_interrupted) {
            if let Some(child) = self.store.run_started_by(attempt.id)? {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// Cancels the child. Its end then ends the task.
    pub(super) fn stop_child(&mut self, step: StepId) -> Result<()> {
        let Some(child) = self.children.get_mut(&step) else { return Ok(()) };
        let run = child.run;
        child.is_awaiting_reset = false;
        self.cancel(run)
    }

    pub(super) fn look_at_children(&mut self) -> Result<()> {
        for (step, child) in std::mem::take(&mut self.children) {
            let run = self
                .store
                .run(child.run)?
                .with_context(|| format!("run {} is gone from the database", child.run))?;
            match settings(&child.work).and_then(|settings| verdict(settings, &run)) {
                _ if child.is_awaiting_reset && run.outcome().is_some() => {
                    self.begin_child(child.work)?
                }
                Some(mut report) if !child.is_awaiting_reset => {
                    report.output.child_run = Some(run.id);
                    self.report(step, report);
                }
                _ => drop(self.children.insert(step, child)),
            }
        }
        Ok(())
    }
}

fn inputs(settings: &ChildRun, parent: &Run) -> Result<Inputs> {
    let mut inputs = Inputs {
        logical_time: parent.inputs.logical_time,
        is_bare_date: parent.inputs.is_bare_date,
        variables: parent.inputs.variables.clone(),
        ..Inputs::default()
    };
    inputs.is_from_parent = true;
    if let Some(text) = settings.logical_time.as_ref().map(Template::to_string) {
        inputs.is_bare_date = !text.contains(':');
        inputs.logical_time = parse_instant(&text).with_context(|| {
            format!("`execution_date` is `{text}`, which is not a date or a time")
        })?;
    }
    inputs.parameters =
        settings.parameters.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
    if let Some(conf) = &settings.conf {
        let conf: serde_json::Map<String, Json> =
            serde_json::from_str(&conf.to_string()).context("`conf` must be a JSON object")?;
        inputs.parameters.extend(conf.into_iter().map(|(name, value)| (name, as_text(&value))));
    }
    for (name, json) in &settings.overrides {
        inputs.overrides.insert(name.clone(), serde_json::from_str(&json.to_string())?);
    }
    Ok(inputs)
}

/// `None` while the task must go on waiting. A final state in neither list fails it, where Airflow would wait for ever.
fn verdict(settings: &ChildRun, run: &Run) -> Option<Report> {
    let state = run.airflow_state().to_string();
    let said = run
        .outcome()
        .filter(|it| settings.wait || it.is_failure())
        .map_or("was started".into(), |outcome| format!("ended as {}", outcome.name()));
    let message = format!("run {} of job `{}` {said}", run.id, run.job);
    let was_refused = run.phase == Phase::Ended(Outcome::MaximumConcurrentRunsReached);
    if !was_refused
        && (!settings.wait
            || (settings.allowed_states.contains(&state)
                && !settings.failed_states.contains(&state)))
    {
        return Some(Report::succeeded(message));
    }
    let cause = if run.message.is_empty() { String::new() } else { format!(": {}", run.message) };
    (run.outcome().is_some() || settings.failed_states.contains(&state))
        .then(|| Report::failed(Fault::Execution, message + &cause))
}
