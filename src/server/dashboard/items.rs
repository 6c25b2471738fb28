//! The items of one attempt of a for-each.

use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::Serialize;

use super::words::{AttemptRow, State, has_failed};
use crate::store::{Attempt, Outcome};

const ITEMS_PER_PAGE: usize = 200;

#[derive(Serialize)]
pub(super) struct Items {
    /// The for-each's attempt.
    outer: i64,
    counts: Vec<Count>,
    rows: Vec<AttemptRow>,
    /// Where this page and those on either side start.
    from: usize,
    next: Option<usize>,
    previous: Option<usize>,
}

#[derive(Serialize)]
struct Count {
    state: State,
    count: usize,
}

/// The last attempt of each, up to the end of `outer`. An item that a repair kept belongs to an earlier attempt.
pub(super) fn latest_items<'a>(outer: &Attempt, attempts: &'a [Attempt]) -> Vec<&'a Attempt> {
    let is_own = |it: &&Attempt| it.item.is_none() && it.task == outer.task && it.id <= outer.id;
    let own: HashSet<i64> = attempts.iter().filter(is_own).map(|attempt| attempt.id).collect();
    let mut by_index = BTreeMap::new();
    for attempt in attempts {
        if let Some(item) = attempt.item.as_ref().filter(|item| own.contains(&item.outer)) {
            by_index.insert(item.index, attempt);
        }
    }
    by_index.into_values().collect()
}

/// The ids of the attempts of for-each tasks in which some item failed, even if only once.
pub(super) fn with_a_failed_item(attempts: &[Attempt]) -> HashSet<i64> {
    let failed = attempts.iter().filter(|attempt| State::of_attempt(Some(attempt)).is_bad());
    failed.filter_map(|attempt| attempt.item.as_ref()).map(|item| item.outer).collect()
}

impl Items {
    /// Those that failed come first, then those under way, then those that failed before.
    pub fn new(outer: &Attempt, mut items: Vec<&Attempt>, all: &[Attempt], from: usize) -> Items {
        let failed = all.iter().filter(|attempt| attempt.item.is_some() && has_failed(attempt));
        let failed_labels: HashSet<String> = failed.map(Attempt::label).collect();
        let is_mended = |item: &Attempt| {
            item.outcome == Some(Outcome::Success) && failed_labels.contains(&item.label())
        };
        let state_of = |item: &Attempt| {
            if is_mended(item) { State::MENDED } else { State::of_attempt(Some(item)) }
        };
        items.sort_by_cached_key(|item| {
            (!has_failed(item), item.outcome.is_some(), !is_mended(item))
        });
        let mut counts: IndexMap<&str, Count> = IndexMap::new();
        for state in items.iter().map(|item| state_of(item)) {
            counts.entry(state.name).or_insert(Count { state, count: 0 }).count += 1;
        }
        let shown = items.iter().skip(from).take(ITEMS_PER_PAGE);
        Items {
            outer: outer.id,
            counts: counts.into_values().collect(),
            rows: shown.map(|item| AttemptRow::new(item).in_state(state_of(item))).collect(),
            from,
            next: (items.len() > from + ITEMS_PER_PAGE).then_some(from + ITEMS_PER_PAGE),
            previous: from.checked_sub(ITEMS_PER_PAGE),
        }
    }
}
