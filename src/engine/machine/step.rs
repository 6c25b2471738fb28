//! The life of one step: attempts, retries and time limits.

use serde_json::Value as Json;

use super::for_each::Loop;
use super::run::ActiveRun;
use super::{Command, Shared, Work, after_seconds, sensor};
use crate::engine::notifications::Occasion;
use crate::plan::{Action, Sensor};
use crate::store::{Attempt, Millis, Outcome};
use crate::tasks::{Fault, Report, Status, condition};

/// The longest value of a parameter that is kept in the history.
const LONGEST_ARGUMENT: usize = 2_000;

pub(super) enum State {
    /// Waits for its parents.
    Blocked,
    /// Waits for a slot.
    Ready,
    /// Its work is under way. `stopping` is how it will end, once told to stop.
    Running {
        since: Millis,
        stopping: Option<(Outcome, String)>,
    },
    /// Waits for its next check or its retry.
    Sleeping {
        until: Millis,
    },
    Looping(Box<Loop>),
    Done,
}

pub(super) struct Step {
    /// The place of its task, or of its for-each, in the plan.
    pub position: usize,
    /// The index and the input of an item.
    pub item: Option<(usize, Json)>,
    pub state: State,
    pub open_parents: usize,
    /// The current attempt. Its id is 0 until the first is opened.
    pub attempt: Attempt,
    pub retries: i64,
    pub checks: u32,
    has_warned: bool,
    alarm: Option<Millis>,
}

impl Step {
    pub fn new(position: usize, open_parents: usize) -> Step {
        let attempt = Attempt::default();
        Step {
            position,
            item: None,
            state: State::Blocked,
            open_parents,
            attempt,
            retries: 0,
            checks: 0,
            has_warned: false,
            alarm: None,
        }
    }
}

impl ActiveRun {
    pub fn sensor(&self, index: usize) -> Option<&Sensor> {
        if let Action::Sensor(sensor) = &self.task(index).action { Some(sensor) } else { None }
    }

    /// Makes sure that the step has an attempt that has not ended.
    pub fn open_attempt(&mut self, index: usize) {
        let step = &self.steps[index];
        if step.attempt.id != 0 && step.attempt.outcome.is_none() {
            return;
        }
        let earlier = Some(&step.attempt)
            .filter(|it| it.id != 0)
            .or(self.past.last(step.position, step.item.as_ref().map(|item| item.0)));
        self.last_attempt_id += 1;
        self.steps[index].attempt = Attempt {
            id: self.last_attempt_id,
            task: self.task(index).key.clone(),
            item: step
                .item
                .clone()
                .map(|(at, input)| (self.steps[step.position].attempt.id, at, input)),
            number: earlier.map_or(0, |it| it.number + 1),
            executions: earlier.map_or(0, |it| it.executions),
            repair: self.record.repairs.len(),
            // A sensor's deadline holds across retries and restarts. Only a repair of one that ended renews it.
            deadline: earlier
                .filter(|it| step.retries > 0 || it.is_interrupted)
                .and_then(|it| it.deadline),
            ..Attempt::default()
        };
    }

    pub fn record(&self, index: usize, shared: &mut Shared) {
        shared.commands.push(Command::Record(self.steps[index].attempt.clone().into()));
    }

    fn notify(&self, index: usize, occasion: Occasion, shared: &mut Shared) {
        if self.task(index).notifications.is_some() {
            shared
                .commands
                .push(Command::Notify(self.steps[index].attempt.clone().into(), occasion));
        }
    }

    /// Starts the step, or carries on from where an engine that stopped left it. What only waited goes on waiting, and
    /// what had a process follows its retry policy.
    pub fn launch(&mut self, index: usize, shared: &mut Shared) {
        let step = &mut self.steps[index];
        let Some(open) = self.past.open(step.position, step.item.as_ref().map(|item| item.0))
        else {
            return self.request(index, shared);
        };
        (step.attempt, step.retries) = open;
        match (step.attempt.next_time, &self.task(index).action) {
            (Some(until), _) => self.enter(index, State::Sleeping { until }, shared),
            (None, Action::Sensor(_) | Action::ForEach { .. } | Action::RunJob(_)) => {
                self.request(index, shared)
            }
            (None, _) => {
                self.steps[index].attempt.is_interrupted = true;
                self.fail(index, Fault::Execution, super::INTERRUPTED.into(), shared);
            }
        }
    }

    /// Starts the step now, or once it has a slot. Only work that uses this machine needs one.
    pub fn request(&mut self, index: usize, shared: &mut Shared) {
        let action = &self.task(index).action;
        let is_free = matches!(
            action,
            Action::Condition { .. }
                | Action::ForEach { .. }
                | Action::RunJob(_)
                | Action::Unsupported { .. }
        );
        let is_poker = self.sensor(index).is_some_and(|sensor| !sensor.reschedule);
        if is_free || shared.slots.request(self.id(index), is_poker) {
            self.begin(index, shared);
        } else {
            self.enter(index, State::Ready, shared);
        }
    }

    pub fn begin(&mut self, index: usize, shared: &mut Shared) {
        self.open_attempt(index);
        let (now, timeout) =
            (shared.now, self.sensor(index).map(|sensor| sensor::millis(sensor.timeout)));
        let step = &mut self.steps[index];
        let is_first = step.attempt.start_time.is_none();
        step.attempt.start_time.get_or_insert(now);
        step.attempt.executions += u32::from(is_first);
        step.attempt.deadline =
            step.attempt.deadline.or(timeout.map(|timeout| now.saturating_add(timeout)));
        (step.attempt.next_time, step.checks) = (None, step.checks + 1);
        self.enter(index, State::Running { since: now, stopping: None }, shared);
        if is_first {
            self.notify(
                index,
                Occasion::Started { is_retry: self.steps[index].retries > 0 },
                shared,
            );
        }

        let mut action = match self.filled_action(index) {
            Ok(action) => action,
            Err(message) => {
                return self.on_report(
                    index,
                    Report::failed(Fault::Configuration, message),
                    shared,
                );
            }
        };
        if is_first {
            let shown = |text: String| {
                if text.len() > LONGEST_ARGUMENT { format!("({} bytes)", text.len()) } else { text }
            };
            self.steps[index].attempt.arguments = action
                .arguments()
                .into_iter()
                .map(|(name, value)| (name.into(), shown(value.to_string())))
                .collect();
            self.steps[index].attempt.message.clear();
        }
        match action {
            Action::Condition { op, left, right } => {
                self.on_report(index, condition(&op, &left.to_string(), &right.to_string()), shared)
            }
            Action::Unsupported { reason } if self.plan.inputs.is_deployed => {
                self.on_report(index, Report::failed(Fault::Configuration, reason), shared)
            }
            Action::Unsupported { reason } => {
                let message = format!(
                    "{reason}; `--skip {}` runs the rest of the job",
                    self.plan.tasks[self.steps[index].position].key
                );
                self.on_report(index, Report::failed(Fault::Configuration, message), shared);
            }
            Action::ForEach { inputs, concurrency, .. } => {
                self.begin_loop(index, &inputs.to_string(), concurrency, shared)
            }
            action => {
                if is_first {
                    self.record(index, shared);
                }
                let step = &self.steps[index];
                let earlier = self.past.last(step.position, step.item.as_ref().map(|item| item.0));
                let interrupted = earlier
                    .filter(|it| {
                        it.id == step.attempt.id || (it.is_interrupted && step.retries == 0)
                    })
                    .map(|it| it.id);
                let (run, plan, values) =
                    (self.record.clone(), self.plan.clone(), self.values.clone());
                let work = Work {
                    step: self.id(index),
                    attempt: step.attempt.clone(),
                    interrupted,
                    action,
                    run,
                    plan,
                    values,
                };
                shared.commands.push(Command::Begin(work.into()));
            }
        }
    }

    pub fn on_report(
        &mut self,
        index: usize,
        Report { status, message, output }: Report,
        shared: &mut Shared,
    ) {
        let Some(State::Running { stopping, .. }) =
            self.steps.get_mut(index).map(|step| &mut step.state)
        else {
            return;
        };
        let stopping = stopping.take();
        self.steps[index].attempt.output = output;
        match (status, stopping) {
            // Work that ended well just as it was told to stop is not thrown away.
            (Status::Succeeded, _) => self.finish(index, Outcome::Success, message, shared),
            (_, Some((outcome, message))) => self.end_early(index, outcome, message, shared),
            (status, None) if self.sensor(index).is_some() => {
                self.on_check(index, status, message, shared)
            }
            (Status::Failed(fault), None) => self.fail(index, fault, message, shared),
            (Status::NotYet { .. }, None) => self.fail(index, Fault::Execution, message, shared),
        }
    }

    pub fn fail(&mut self, index: usize, fault: Fault, message: String, shared: &mut Shared) {
        self.steps[index].attempt.error_code = fault.code().into();
        if fault == Fault::Configuration {
            self.finish(index, Outcome::Failed, message, shared)
        } else {
            self.retry(index, Outcome::Failed, message, shared)
        }
    }

    fn end_early(&mut self, index: usize, outcome: Outcome, message: String, shared: &mut Shared) {
        let is_past_deadline =
            self.steps[index].attempt.deadline.is_some_and(|deadline| deadline <= shared.now);
        let is_lenient = self
            .sensor(index)
            .is_some_and(|sensor| sensor.soft_fail || (sensor.never_fail && !is_past_deadline));
        match outcome {
            Outcome::Timedout if is_lenient => {
                self.finish(index, Outcome::Excluded, message, shared)
            }
            Outcome::Timedout if self.task(index).retry.on_timeout && !is_past_deadline => {
                self.retry(index, outcome, message, shared)
            }
            _ => self.finish(index, outcome, message, shared),
        }
    }

    /// Ends the attempt, and the step too if it has no retry left. The interval runs from the attempt's start.
    fn retry(&mut self, index: usize, outcome: Outcome, message: String, shared: &mut Shared) {
        let (policy, step) = (self.task(index).retry, &self.steps[index]);
        let until = shared
            .now
            .max(step.attempt.start_time.unwrap_or(0).saturating_add(policy.min_interval_millis));
        let is_too_late = step.attempt.deadline.is_some_and(|deadline| deadline <= until);
        if (0..=step.retries).contains(&policy.max_retries)
            || policy.max_retries < -1
            || is_too_late
            || self.is_winding_down(index)
        {
            return self.finish(index, outcome, message, shared);
        }
        self.close_attempt(index, outcome, message, shared);
        self.notify(index, Occasion::Ended { outcome, will_retry: true }, shared);
        (self.steps[index].retries, self.steps[index].has_warned) =
            (self.steps[index].retries + 1, false);
        self.open_attempt(index);
        self.steps[index].attempt.message = "waiting to retry".into();
        // At least a moment later, so that a failure which needs no work cannot spin here.
        self.sleep(index, until.max(shared.now + 1), shared);
    }

    pub fn sleep(&mut self, index: usize, until: Millis, shared: &mut Shared) {
        self.steps[index].attempt.next_time = Some(until);
        self.record(index, shared);
        self.enter(index, State::Sleeping { until }, shared);
    }

    fn close_attempt(
        &mut self,
        index: usize,
        outcome: Outcome,
        message: String,
        shared: &mut Shared,
    ) {
        self.open_attempt(index);
        let attempt = &mut self.steps[index].attempt;
        (attempt.outcome, attempt.message, attempt.end_time, attempt.next_time) =
            (Some(outcome), message, Some(shared.now), None);
        shared.slots.release(self.id(index));
        self.record(index, shared);
    }

    pub fn finish(&mut self, index: usize, outcome: Outcome, message: String, shared: &mut Shared) {
        self.close_attempt(index, outcome, message, shared);
        self.notify(index, Occasion::Ended { outcome, will_retry: false }, shared);
        self.enter(index, State::Done, shared);
        self.ended.push_back(index);
    }

    /// Ends the step from outside, in whatever state it is.
    pub fn interrupt(
        &mut self,
        index: usize,
        outcome: Outcome,
        message: String,
        shared: &mut Shared,
    ) {
        match &mut self.steps[index].state {
            State::Blocked | State::Ready | State::Sleeping { .. } => {
                self.end_early(index, outcome, message, shared)
            }
            State::Running { stopping: stopping @ None, .. } => {
                *stopping = Some((outcome, message));
                shared.commands.push(Command::Stop(self.id(index)));
                self.set_step_alarm(index, None, shared);
            }
            State::Looping(_) => self.stop_loop(index, outcome, message, shared),
            State::Running { .. } | State::Done => {}
        }
    }

    pub fn enter(&mut self, index: usize, state: State, shared: &mut Shared) {
        self.steps[index].state = state;
        self.rearm_step(index, shared);
    }

    fn rearm_step(&mut self, index: usize, shared: &mut Shared) {
        let next = self.due_times(index).into_iter().flatten().min();
        self.set_step_alarm(index, next, shared);
    }

    pub fn set_step_alarm(&mut self, index: usize, time: Option<Millis>, shared: &mut Shared) {
        shared.set_alarm(self.id(index), &mut self.steps[index].alarm, time);
    }

    /// When the step's duration warning, its timeout, the end of a hung check and its waking are due.
    fn due_times(&self, index: usize) -> [Option<Millis>; 4] {
        let (step, limits) = (&self.steps[index], self.task(index).limits);
        let start = step.attempt.start_time.filter(|_| step.attempt.outcome.is_none());
        let after = |seconds: Option<i64>| Some(after_seconds(start?, seconds?));
        let (cut_off, waking) = match step.state {
            State::Running { since, .. } => (
                self.sensor(index)
                    .zip(step.attempt.deadline)
                    .map(|(it, end)| sensor::cut_off(it, since, end)),
                None,
            ),
            State::Sleeping { until } => (None, Some(until)),
            _ => (None, None),
        };
        [
            after(limits.warn_after_seconds.filter(|_| !step.has_warned)),
            after(limits.timeout_seconds),
            cut_off,
            waking,
        ]
    }

    pub fn on_step_alarm(&mut self, index: usize, shared: &mut Shared) {
        let [warn, time_out, cut_off, wake] =
            self.due_times(index).map(|time| time.is_some_and(|time| time <= shared.now));
        let limits = self.task(index).limits;
        if warn {
            self.steps[index].has_warned = true;
            let message = format!(
                "task `{}` has run for more than {} s",
                self.steps[index].attempt.label(),
                limits.warn_after_seconds.unwrap_or(0)
            );
            shared.commands.push(Command::Warn {
                run: self.record.id,
                attempt: Some(self.steps[index].attempt.clone().into()),
                message,
            });
        }
        if time_out {
            self.interrupt(
                index,
                Outcome::Timedout,
                format!("timed out after {} s", limits.timeout_seconds.unwrap_or(0)),
                shared,
            );
        } else if cut_off {
            self.interrupt(
                index,
                Outcome::Timedout,
                "timed out: the check had not ended by the sensor's deadline".into(),
                shared,
            );
        } else if wake {
            self.request(index, shared);
        } else {
            self.rearm_step(index, shared);
        }
    }
}
