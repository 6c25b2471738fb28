//! The worker slots, and the steps that wait for one.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;

use super::StepId;

pub(super) struct Slots {
    workers: usize,
    /// Each holder, and whether it is a sensor in `poke` mode.
    held: HashMap<StepId, bool>,
    pokers: usize,
    /// The pokers that hold a slot between two checks.
    resting: BTreeSet<StepId>,
    queue: VecDeque<StepId>,
    /// The steps in `queue` that still want a slot, and whether each is a poker.
    wanted: HashMap<StepId, bool>,
}

impl Slots {
    pub fn new(workers: usize) -> Slots {
        Slots {
            workers: workers.max(1),
            held: HashMap::default(),
            pokers: 0,
            resting: BTreeSet::new(),
            queue: VecDeque::new(),
            wanted: HashMap::default(),
        }
    }

    /// Returns whether the step already has a slot. If not, `next` will give it one.
    pub fn request(&mut self, step: StepId, is_poker: bool) -> bool {
        let has_slot = self.resting.remove(&step);
        if !has_slot {
            self.wanted.insert(step, is_poker);
            self.queue.push_back(step);
        }
        has_slot
    }

    /// Between two checks, a poker keeps its slot and any other sensor gives it back.
    pub fn rest(&mut self, step: StepId) {
        if self.held.get(&step) == Some(&true) {
            self.resting.insert(step);
        } else {
            self.release(step);
        }
    }

    pub fn release(&mut self, step: StepId) {
        self.wanted.remove(&step);
        self.resting.remove(&step);
        self.pokers -= usize::from(self.held.remove(&step) == Some(true));
    }

    /// The next step to get a slot. When pokers hold every slot, one gives way, so that no job can deadlock.
    pub fn next(&mut self) -> Option<StepId> {
        if self.wanted.is_empty() {
            self.queue.clear();
            return None;
        }
        if self.held.len() >= self.workers {
            let poker = self.resting.first().copied().filter(|_| self.pokers == self.held.len())?;
            self.release(poker);
        }
        let (step, is_poker) = std::iter::from_fn(|| self.queue.pop_front())
            .find_map(|step| self.wanted.remove_entry(&step))?;
        self.held.insert(step, is_poker);
        self.pokers += usize::from(is_poker);
        Some(step)
    }
}
