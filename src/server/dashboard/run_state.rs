//! A run as it stands: its tasks, and which of their attempts still count.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::items::with_a_failed_item;
use super::words::State;
use crate::engine::machine::reused_attempts;
use crate::plan::{Plan, Task};
use crate::store::{Attempt, Outcome, Phase, Run};

pub(super) struct RunState<'a> {
    pub run: &'a Run,
    pub plan: &'a Plan,
    pub attempts: &'a [Attempt],
    /// Those that ran before a repair took them out of the plan, or renamed them.
    gone: Vec<Task>,
    by_task: HashMap<&'a str, Vec<&'a Attempt>>,
    with_a_failed_item: HashSet<i64>,
    /// The attempts that the repair under way keeps. `None` if there is no such repair.
    kept: Option<HashSet<i64>>,
}

impl<'a> RunState<'a> {
    pub fn new(run: &'a Run, plan: &'a Plan, attempts: &'a [Attempt]) -> RunState<'a> {
        let mut by_task: HashMap<&str, Vec<&Attempt>> = HashMap::default();
        let mut gone = IndexSet::new();
        let planned = plan.positions();
        for attempt in attempts.iter().filter(|attempt| attempt.item.is_none()) {
            by_task.entry(&attempt.task).or_default().push(attempt);
            if !planned.contains_key(&attempt.task) {
                gone.insert(attempt.task.clone());
            }
        }
        let gone = gone.into_iter().map(|key| Task { key, ..Task::default() }).collect();
        let is_in_repair = run.outcome().is_none() && !run.repairs.is_empty();
        let kept = is_in_repair.then(|| reused_attempts(plan, run, attempts.to_vec()));
        let with_a_failed_item = with_a_failed_item(attempts);
        RunState { run, plan, attempts, gone, by_task, with_a_failed_item, kept }
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.plan.tasks.iter().chain(&self.gone)
    }

    pub fn is_gone(&self, key: &str) -> bool {
        self.gone.iter().any(|gone| gone.key == key)
    }

    pub fn attempts_of(&self, key: &str) -> &[&'a Attempt] {
        self.by_task.get(key).map_or(&[], Vec::as_slice)
    }

    /// One from before the repair under way does not count, unless that keeps it.
    pub fn counts(&self, attempt: &Attempt) -> bool {
        let is_of_this_round = attempt.repair == self.run.repairs.len();
        is_of_this_round || self.kept.as_ref().is_none_or(|kept| kept.contains(&attempt.id))
    }

    pub fn current(&self, key: &str) -> Option<&'a Attempt> {
        let last = *self.attempts_of(key).last()?;
        // No repair runs a task that has gone.
        if self.counts(last) || self.is_gone(key) { Some(last) } else { None }
    }

    pub fn state_of(&self, key: &str) -> State {
        let earlier = self.attempts_of(key);
        let has_failed = earlier.iter().any(|attempt| {
            State::of_attempt(Some(attempt)).is_bad()
                || self.with_a_failed_item.contains(&attempt.id)
        });
        match self.current(key) {
            None if !earlier.is_empty() => State::DUE,
            Some(last) if last.outcome == Some(Outcome::Success) && has_failed => State::MENDED,
            last => State::of_attempt(last),
        }
    }

    /// Why a task has not begun.
    pub fn wait_of(&self, task: &Task) -> Option<String> {
        if self.run.phase != Phase::Running
            || self.current(&task.key).is_some()
            || self.is_gone(&task.key)
        {
            return None;
        }
        let parents = task.depends_on.iter().map(|edge| edge.task_key.as_str());
        let is_open =
            |key: &&str| self.current(key).is_none_or(|attempt| attempt.outcome.is_none());
        let open: Vec<&str> = parents.filter(is_open).collect();
        if open.is_empty() {
            return Some(
                "It waits for a free worker; `bundle serve --workers` sets their number.".into(),
            );
        }
        Some(format!("It waits for {}.", open.join(", ")))
    }
}
