//! A for-each: its items start as steps of their own, a few at a time.

use serde_json::Value as Json;

use super::Shared;
use super::run::ActiveRun;
use super::step::{State, Step};
use crate::store::{Attempt, Outcome, Output, Tally};
use crate::tasks::{Fault, Report};

pub(super) struct Loop {
    waiting: std::iter::Enumerate<std::vec::IntoIter<Json>>,
    concurrency: usize,
    active: std::collections::BTreeSet<usize>,
    tally: Tally,
    output: Output,
    first_failure: Option<String>,
    stopping: Option<(Outcome, String)>,
}

impl Loop {
    /// A value that items set becomes a list in item order, with null for an item that set none.
    fn count(&mut self, at: usize, attempt: &Attempt) {
        if attempt.outcome.is_some_and(Outcome::is_failure) {
            self.tally.failed += 1;
            self.first_failure
                .get_or_insert_with(|| format!("{}: {}", attempt.label(), attempt.message));
        } else {
            self.tally.succeeded += 1;
        }
        for (key, value) in &attempt.output.values {
            self.output
                .values
                .entry(key.clone())
                .or_insert_with(|| vec![Json::Null; self.tally.total].into())[at] = value.clone();
        }
    }
}

impl ActiveRun {
    fn looping(&mut self, position: usize) -> Option<&mut Loop> {
        if let State::Looping(state) = &mut self.steps[position].state { Some(state) } else { None }
    }

    /// Whether the step's run or for-each is ending, so that it gets no retry.
    pub fn is_winding_down(&self, index: usize) -> bool {
        self.ending.is_some()
            || matches!(&self.steps[self.steps[index].position].state, State::Looping(state) if state.stopping.is_some())
    }

    pub fn begin_loop(
        &mut self,
        position: usize,
        inputs: &str,
        concurrency: usize,
        shared: &mut Shared,
    ) {
        let Ok(items) = serde_json::from_str::<Vec<Json>>(inputs) else {
            let message = format!("the inputs must be a JSON array, and they are `{inputs:.200}`");
            return self.on_report(position, Report::failed(Fault::Configuration, message), shared);
        };
        let tally = Tally { total: items.len(), ..Tally::default() };
        self.steps[position].attempt.output.items = Some(tally);
        self.record(position, shared);
        let (waiting, concurrency) = (items.into_iter().enumerate(), concurrency.max(1));
        let state = Loop {
            waiting,
            concurrency,
            active: Default::default(),
            tally,
            output: Output::default(),
            first_failure: None,
            stopping: None,
        };
        self.enter(position, State::Looping(state.into()), shared);
        self.continue_loop(position, shared);
    }

    pub fn on_item_end(&mut self, index: usize, shared: &mut Shared) {
        let step = &mut self.steps[index];
        let (position, attempt) = (step.position, std::mem::take(&mut step.attempt));
        if let (Some(state), Some((_, at, _))) = (self.looping(position), &attempt.item) {
            state.active.remove(&index);
            state.count(*at, &attempt);
            self.continue_loop(position, shared);
        }
    }

    pub fn stop_loop(
        &mut self,
        position: usize,
        outcome: Outcome,
        message: String,
        shared: &mut Shared,
    ) {
        let Some(state) = self.looping(position).filter(|state| state.stopping.is_none()) else {
            return;
        };
        state.stopping = Some((outcome, message.clone()));
        for index in state.active.clone() {
            self.interrupt(index, Outcome::Canceled, message.clone(), shared);
        }
        self.set_step_alarm(position, None, shared);
    }

    fn continue_loop(&mut self, position: usize, shared: &mut Shared) {
        loop {
            let index = self.steps.len();
            let State::Looping(state) = &mut self.steps[position].state else { return };
            let has_room = state.active.len() < state.concurrency && state.stopping.is_none();
            let Some((at, input)) = has_room.then(|| state.waiting.next()).flatten() else { break };
            if let Some(done) = self.past.kept_item(position, at, &input) {
                state.count(at, done);
                continue;
            }
            state.active.insert(index);
            self.steps.push(Step::new(position, 0));
            self.steps[index].item = Some((at, input));
            if self.task(index).disabled {
                self.finish(index, Outcome::Disabled, String::new(), shared)
            } else {
                self.launch(index, shared)
            }
        }
        let Some(state) = self.looping(position).filter(|state| state.active.is_empty()) else {
            return;
        };
        let Tally { total, failed, succeeded } = state.tally;
        let failure = state.first_failure.take().map(|first| {
            (Outcome::Failed, format!("{failed} of {total} items failed, first {first}"))
        });
        let stopped = state.stopping.take().filter(|_| succeeded < total);
        let (outcome, message) = stopped.or(failure).unwrap_or((Outcome::Success, String::new()));
        self.steps[position].attempt.output =
            Output { items: Some(state.tally), ..std::mem::take(&mut state.output) };
        if outcome == Outcome::Failed {
            self.steps[position].attempt.error_code = Fault::Execution.code().into();
        }
        self.finish(position, outcome, message, shared);
    }
}
