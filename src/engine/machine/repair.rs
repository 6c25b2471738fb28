//! What a repair keeps of a run's earlier attempts. A run that is resumed also keeps all that ended since its last repair.

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::model::graph::TaskGraph;
use crate::plan::Plan;
use crate::store::{Attempt, Outcome, Rerun, Run};

/// Tasks are numbered by their place in the plan.
pub(super) struct Past {
    /// The last attempt of each task, and of each item.
    last: HashMap<(usize, Option<usize>), Attempt>,
    is_kept: Vec<bool>,
    /// The number of the repair under way, and how many retries each step has had in it.
    round: usize,
    retries: HashMap<(usize, Option<usize>), i64>,
    /// For each for-each, the items of its attempts with a higher id than this may be kept.
    items_valid_after: Vec<i64>,
}

/// The ids of the attempts whose results a run that goes on will use.
pub fn reused_attempts(plan: &Plan, run: &Run, history: Vec<Attempt>) -> foldhash::HashSet<i64> {
    let past = Past::new(plan, &plan.graph(), run, history);
    let mut reused = foldhash::HashSet::default();
    for ((position, _), attempt) in &past.last {
        let is_reused = match &attempt.item {
            None => past.is_kept[*position],
            Some((_, at, input)) => {
                !past.is_kept[*position] && past.kept_item(*position, *at, input).is_some()
            }
        };
        if is_reused {
            reused.insert(attempt.id);
        }
    }
    reused
}

impl Past {
    pub fn new(plan: &Plan, graph: &TaskGraph, run: &Run, history: Vec<Attempt>) -> Past {
        let (round, rerun) =
            (run.repairs.len(), run.repairs.last().map_or(&Rerun::Failed, |it| &it.rerun));
        let mut retries = HashMap::default();
        let positions = plan.positions();
        let (mut last, mut outer_positions) = (HashMap::default(), HashMap::default());
        let mut items_valid_after = vec![0; plan.tasks.len()];
        for attempt in history {
            let place = match &attempt.item {
                Some((outer, at, _)) => {
                    outer_positions.get(outer).map(|&position| (position, Some(*at)))
                }
                None => positions.get(&attempt.task).map(|&position| (position, None)),
            };
            if let Some((position, None)) = place {
                outer_positions.insert(attempt.id, position);
                if attempt.outcome == Some(Outcome::Success) {
                    items_valid_after[position] = attempt.id;
                }
            }
            if let Some(place) = place.filter(|_| attempt.repair == round) {
                *retries.entry(place).or_insert(-1) += 1;
            }
            last.extend(place.map(|place| (place, attempt)));
        }

        let mut is_kept = vec![false; plan.tasks.len()];
        for (position, task) in plan.tasks.iter().enumerate() {
            // A parent that ran later than its child, as when a repair is cut short, makes the child stale.
            let id_of = |parent: usize| {
                last.get(&(parent, None))
                    .filter(|_| is_kept[parent])
                    .map_or(i64::MAX, |it: &Attempt| it.id)
            };
            let inputs_from = if *rerun == Rerun::Everything {
                i64::MAX
            } else {
                graph.parents(position).map(id_of).max().unwrap_or(0)
            };
            let is_named = matches!(rerun, Rerun::Named(keys) if keys.contains(&task.key));
            items_valid_after[position] =
                if is_named { i64::MAX } else { items_valid_after[position].max(inputs_from) };
            is_kept[position] = last.get(&(position, None)).is_some_and(|attempt| {
                let is_asked_for = match rerun {
                    Rerun::Named(_) => is_named || attempt.is_interrupted,
                    _ => attempt.outcome.is_some_and(Outcome::is_failure),
                };
                attempt.outcome.is_some()
                    && (attempt.repair == round || (!is_asked_for && attempt.id > inputs_from))
            });
        }
        Past { last, is_kept, round, retries, items_valid_after }
    }

    /// The attempt that was under way when the engine stopped, and the retries before it.
    pub fn open(&self, position: usize, item: Option<usize>) -> Option<(Attempt, i64)> {
        let attempt = self.last(position, item).filter(|it| it.outcome.is_none())?;
        Some((attempt.clone(), *self.retries.get(&(position, item))?))
    }

    pub fn is_resumed(&self) -> bool {
        !self.retries.is_empty()
    }

    pub fn last(&self, position: usize, item: Option<usize>) -> Option<&Attempt> {
        self.last.get(&(position, item))
    }

    pub fn kept(&self, position: usize) -> Option<&Attempt> {
        self.last(position, None).filter(|_| self.is_kept[position])
    }

    pub fn kept_item(&self, position: usize, at: usize, input: &Json) -> Option<&Attempt> {
        let is_same = |(outer, _, earlier): &(i64, usize, Json)| {
            *outer > self.items_valid_after[position] && earlier == input
        };
        self.last(position, Some(at)).filter(|it| {
            it.outcome.is_some_and(|outcome| {
                it.repair == self.round
                    || (!outcome.is_failure() && it.item.as_ref().is_some_and(is_same))
            })
        })
    }
}
