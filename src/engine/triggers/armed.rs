//! One trigger of a deployed job: its state, and how it starts a run.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::progress::Progress;
use super::rule::{Kind, Rule};
use super::watch::Pending;
use crate::engine::cause::{Cause, Mark};
use crate::engine::clock::now;
use crate::engine::driver::Engine;
use crate::plan::Inputs;
use crate::store::{Millis, Resource, Store, Trigger};

const AFTER_A_PROBLEM: Millis = 30_000;
/// What each task gets with `task_retry_mode: ON_FAILURE`.
const CONTINUOUS_RETRIES: i64 = 3;
/// The run id of a warning that concerns no run.
const NO_RUN: i64 = 0;
const NEVER_FIRES: &str = "this trigger does not work on the embedded engine, and never fires";

pub(super) struct Armed {
    /// Of its mark.
    pub key: String,
    pub job: Resource,
    pub rule: Rule,
    pub progress: Progress,
    /// When it next needs attention.
    pub due: Option<Millis>,
    pub pending: Pending,
    /// Whether this process has seen a listing.
    pub has_listed: bool,
    pub problem: Option<String>,
}

/// A trigger for people.
#[derive(Serialize)]
pub struct Status {
    pub text: String,
    pub is_paused: bool,
    pub next: Option<Millis>,
    /// `next`, by the clock of the schedule's own zone.
    pub next_in_zone: Option<String>,
    /// The ids of the jobs whose ends it waits for.
    pub awaited_jobs: Vec<i64>,
    /// Those of them that have ended as it wants, since it last fired.
    pub ended_jobs: Vec<i64>,
    pub problem: Option<String>,
}

impl Armed {
    pub fn new(store: &Store, key: &str, job: Resource, rule: Rule, now: Millis) -> Result<Armed> {
        let progress = Progress::load_or_start(store, key, now)?;
        let due = if rule.is_paused { None } else { Some(now) };
        let problem = match rule.kind {
            Kind::Unsupported(_) => Some(NEVER_FIRES.to_string()),
            _ => None,
        };
        Ok(Armed {
            key: key.into(),
            job,
            rule,
            progress,
            due,
            pending: Pending::default(),
            has_listed: false,
            problem,
        })
    }

    pub fn status(&self) -> Status {
        // For the other kinds, `due` is only the next look.
        let fires_when_due = matches!(self.rule.kind, Kind::Timed(_) | Kind::Continuous { .. });
        let awaited_jobs = match &self.rule.kind {
            Kind::Completion(completion) => completion.jobs.to_vec(),
            _ => Vec::new(),
        };
        Status {
            next_in_zone: self.next_in_zone(),
            awaited_jobs,
            ended_jobs: self.progress.completed.iter().copied().collect(),
            text: self.rule.kind.to_string(),
            is_paused: self.rule.is_paused,
            next: if fires_when_due { self.due } else { None },
            problem: self.problem.clone(),
        }
    }

    fn next_in_zone(&self) -> Option<String> {
        let Kind::Timed(super::rule::Timetable::Cron { zone, .. }) = &self.rule.kind else {
            return None;
        };
        let next =
            jiff::Timestamp::from_millisecond(self.due?).ok()?.to_zoned_datetime(zone.clone());
        Some(next.strftime("%Y-%m-%d %H:%M:%S %Q").to_string())
    }

    pub fn waits_for_push_to(&self, pushed: &str) -> bool {
        let Kind::Push { branch } = &self.rule.kind else { return false };
        !self.rule.is_paused && branch.as_ref().is_none_or(|branch| branch == pushed)
    }

    /// Takes in when it is next due, or what went wrong. A firing that fails keeps its place, and is tried again.
    pub fn conclude(&mut self, engine: &mut Engine, next: Result<Option<Millis>>) {
        match next {
            Ok(due) => {
                self.due = due;
                // A watch that has only begun its listing has shown nothing yet.
                if due.is_some() || self.rule.kind.follows_runs() {
                    self.problem = None;
                }
            }
            Err(error) => self.note_problem(engine, format!("{error:#}")),
        }
    }

    fn note_problem(&mut self, engine: &mut Engine, problem: String) {
        self.due = Some(now() + AFTER_A_PROBLEM);
        if self.problem.as_ref() != Some(&problem) {
            let message = format!("the trigger of job `{}` failed: {problem}", self.job.key);
            engine.observer.warn(NO_RUN, &message);
        }
        self.problem = Some(problem);
    }

    pub fn warn_of_unsupported(&self, engine: &mut Engine, name: &str) {
        let job = &self.job.key;
        let message =
            format!("the `{name}` trigger of job `{job}` does not work on the embedded engine");
        engine.observer.warn(NO_RUN, &message);
    }

    /// Starts a run, and stores the new progress with it.
    pub fn fire(&mut self, engine: &mut Engine, progress: Progress, cause: Cause) -> Result<()> {
        let mark = Mark { key: self.key.clone(), value: serde_json::to_string(&progress)? };
        self.start_run(engine, progress.last, Cause { mark: Some(mark), ..cause })?;
        self.progress = progress;
        Ok(())
    }

    pub fn start_run(&self, engine: &mut Engine, time: Millis, cause: Cause) -> Result<i64> {
        let inputs = Inputs {
            logical_time: Timestamp::from_millisecond(time)?,
            parameters: self.rule.parameters.clone(),
            ..Inputs::default()
        };
        let mut plan = engine.jobs.plan(&self.job.target, &self.job.key, inputs)?;
        if matches!(self.rule.kind, Kind::Continuous { retries_tasks: true }) {
            for task in &mut plan.tasks {
                task.retry.max_retries = CONTINUOUS_RETRIES;
            }
        }
        // A time comes again, but a file or a push that is skipped never would.
        let must_queue = !matches!(self.rule.kind, Kind::Timed(_));
        let trigger = cause.trigger;
        let run = engine.submit(plan, Cause { must_queue, ..cause })?;
        log_firing(&self.job.key, trigger, run);
        Ok(run)
    }
}

fn log_firing(job: &str, trigger: Trigger, run: i64) {
    tracing::debug!(job, kind = trigger.name(), run, "a trigger fired");
}
