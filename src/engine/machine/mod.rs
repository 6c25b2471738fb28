//! The scheduler as a pure state machine: events and the time go in, commands come out. It does no I/O.
//!
//! A *step* is a task of a run, or one item of a for-each. Each step is in exactly one [`step::State`].

mod for_each;
mod references;
mod repair;
mod run;
mod run_if;
mod sensor;
mod slots;
mod step;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use repair::reused_attempts;
use run::ActiveRun;
use slots::Slots;

use super::notifications::Occasion;
use crate::plan::{Action, Plan, Values};
use crate::store::{Attempt, Millis, Outcome, Run};
use crate::tasks::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId {
    pub run: i64,
    index: usize,
}

pub const INTERRUPTED: &str = "interrupted: the process that ran it ended";

/// The step index under which a run's own alarm is kept.
const WHOLE_RUN: usize = usize::MAX;

/// A run that has been admitted.
pub struct Start {
    pub run: Run,
    pub plan: Arc<Plan>,
    /// The attempts so far, if the run is repaired or resumed.
    pub history: Vec<Attempt>,
}

pub enum Event {
    Start(Box<Start>),
    /// The work that a `Command::Begin` asked for has ended.
    Report(StepId, Box<Report>),
    Cancel(i64),
    CancelAttempt(i64),
    /// Only time has passed.
    Tick,
}

/// One try of a task, or one check of a sensor.
pub struct Work {
    pub step: StepId,
    pub attempt: Attempt,
    /// The attempt, this or the one before it, that was under way when an engine stopped.
    pub interrupted: Option<i64>,
    /// With every reference filled in.
    pub action: Action,
    pub run: Arc<Run>,
    pub plan: Arc<Plan>,
    pub values: Arc<Values>,
}

pub enum Command {
    /// Store this before acting on any command after it.
    Record(Box<Attempt>),
    /// What has happened to the attempt of a task that has notifications.
    Notify(Box<Attempt>, Occasion),
    Begin(Box<Work>),
    /// End the step's work. A `Report` must still follow.
    Stop(StepId),
    Warn {
        run: i64,
        attempt: Option<Box<Attempt>>,
        message: String,
    },
    End {
        run: i64,
        outcome: Outcome,
        message: String,
    },
}

/// What all runs share.
struct Shared {
    now: Millis,
    slots: Slots,
    alarms: BTreeSet<(Millis, StepId)>,
    commands: Vec<Command>,
}

pub struct Machine {
    runs: BTreeMap<i64, ActiveRun>,
    shared: Shared,
}

impl Machine {
    pub fn new(workers: usize) -> Machine {
        let shared = Shared {
            now: 0,
            slots: Slots::new(workers),
            alarms: BTreeSet::new(),
            commands: Vec::new(),
        };
        Machine { runs: BTreeMap::new(), shared }
    }

    pub fn handle(&mut self, event: Event, now: Millis) -> Vec<Command> {
        self.shared.now = now;
        match event {
            Event::Start(start) => {
                let id = start.run.id;
                self.runs.insert(id, ActiveRun::new(*start, now));
                self.with_run(id, ActiveRun::start);
            }
            Event::Report(step, report) => {
                self.with_run(step.run, |run, shared| run.on_report(step.index, *report, shared))
            }
            Event::Cancel(id) => {
                self.with_run(id, |run, shared| run.wind_down(Outcome::Canceled, shared))
            }
            Event::CancelAttempt(id) => {
                self.with_run(id / crate::store::ATTEMPTS_PER_RUN, |run, shared| {
                    let index = run.steps.iter().position(|step| step.attempt.id == id);
                    index.into_iter().for_each(|index| {
                        run.interrupt(
                            index,
                            Outcome::Canceled,
                            "the task was cancelled".into(),
                            shared,
                        )
                    });
                })
            }
            Event::Tick => {}
        }
        loop {
            if let Some(&(time, step)) = self.shared.alarms.first().filter(|(time, _)| *time <= now)
            {
                self.shared.alarms.remove(&(time, step));
                self.with_run(step.run, |run, shared| run.on_alarm(step.index, shared));
            } else if let Some(step) = self.shared.slots.next() {
                self.with_run(step.run, |run, shared| run.begin(step.index, shared));
            } else {
                return std::mem::take(&mut self.shared.commands);
            }
        }
    }

    /// When a `Tick` is next needed.
    pub fn next_alarm(&self) -> Option<Millis> {
        self.shared.alarms.first().map(|(time, _)| *time)
    }

    pub fn run_ids(&self) -> Vec<i64> {
        self.runs.keys().copied().collect()
    }

    fn with_run(&mut self, id: i64, act: impl FnOnce(&mut ActiveRun, &mut Shared)) {
        let Some(run) = self.runs.get_mut(&id) else { return };
        act(run, &mut self.shared);
        if run.advance(&mut self.shared) {
            self.runs.remove(&id);
        }
    }
}

impl Shared {
    /// Moves a step's one alarm.
    fn set_alarm(&mut self, step: StepId, current: &mut Option<Millis>, next: Option<Millis>) {
        if let Some(time) = std::mem::replace(current, next) {
            self.alarms.remove(&(time, step));
        }
        self.alarms.extend(next.map(|time| (time, step)));
    }
}

fn after_seconds(start: Millis, seconds: i64) -> Millis {
    start.saturating_add(seconds.saturating_mul(1000))
}
