//! How each task of a job has fared over its recent runs.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::items::with_a_failed_item;
use super::words::{self, State, has_failed};
use crate::plan::Plan;
use crate::store::{Attempt, Millis, Outcome, Run, Store};

const ROWS_IN_VIEW: usize = 22;

#[derive(Default, Serialize)]
pub(super) struct TaskHistory {
    key: String,
    /// The job no longer has a task of this key.
    is_gone: bool,
    /// One for each run, oldest first.
    cells: Vec<Cell>,
    attempts: usize,
    failures: usize,
    /// Of its successes.
    usual: Option<Millis>,
    latest: Option<Millis>,
    longest: Option<Millis>,
}

#[derive(Clone, Copy, Serialize)]
struct Cell {
    state: State,
    duration: Option<Millis>,
}

/// `runs` has the latest first.
pub(super) fn of_tasks(store: &Store, plan: &Plan, runs: &[Run]) -> Result<Vec<TaskHistory>> {
    let blank = |key: &str, is_gone| TaskHistory {
        key: key.into(),
        is_gone,
        cells: vec![Cell { state: State::of_attempt(None), duration: None }; runs.len()],
        ..TaskHistory::default()
    };
    let mut rows: IndexMap<String, TaskHistory> =
        plan.tasks.iter().map(|task| (task.key.clone(), blank(&task.key, false))).collect();
    for (column, run) in runs.iter().rev().enumerate() {
        let attempts = store.attempts(run.id)?;
        let troubled = with_a_failed_item(&attempts);
        for attempt in attempts.iter().filter(|attempt| attempt.item.is_none()) {
            let row =
                rows.entry(attempt.task.clone()).or_insert_with(|| blank(&attempt.task, true));
            row.add(column, attempt, troubled.contains(&attempt.id));
        }
    }
    let mut rows: Vec<TaskHistory> = rows.into_values().collect();
    rows.iter_mut().for_each(TaskHistory::sum_up);
    // Not all rows of a large job are in view, so those that have failed come first.
    if rows.len() > ROWS_IN_VIEW {
        rows.sort_by_key(|row| row.failures == 0);
    }
    Ok(rows)
}

impl TaskHistory {
    /// The attempts of a run come in their order.
    fn add(&mut self, column: usize, attempt: &Attempt, has_a_failed_item: bool) {
        let cell = &mut self.cells[column];
        let succeeded = attempt.outcome == Some(Outcome::Success);
        let follows_a_failure = cell.state.is_bad() || cell.state == State::MENDED;
        let is_mended = succeeded && (follows_a_failure || has_a_failed_item);
        cell.state = if is_mended { State::MENDED } else { State::of_attempt(Some(attempt)) };
        cell.duration = words::duration(attempt.start_time, attempt.end_time).filter(|_| succeeded);
        self.attempts += usize::from(attempt.start_time.is_some());
        let is_a_failure = has_failed(attempt) && attempt.outcome != Some(Outcome::Canceled);
        self.failures += usize::from(is_a_failure || has_a_failed_item);
    }

    fn sum_up(&mut self) {
        let mut durations: Vec<Millis> =
            self.cells.iter().filter_map(|cell| cell.duration).collect();
        self.latest = durations.last().copied();
        durations.sort_unstable();
        self.usual = durations.get(durations.len().saturating_sub(1) / 2).copied();
        self.longest = durations.last().copied();
    }
}
