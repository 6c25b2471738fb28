//! The runtime of each run. A deployed job's has its own files and its own target's data.

use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use crate::plan::Plan;
use crate::runtime::Runtime;
use crate::store::target_folder;

/// Past this many, those that no task is using are dropped, with their warm interpreters.
const MOST_KEPT: usize = 8;

/// The target, the snapshot, and the run if it must fetch its `git_source` afresh.
pub(super) type Key = (String, Option<String>, Option<i64>);

impl Engine<'_> {
    pub(super) fn runtime_for(&mut self, plan: &Plan, run: i64) -> Result<Arc<Runtime>> {
        match &plan.snapshot {
            Some(_) => self.runtime_at((
                plan.target.clone(),
                plan.snapshot.clone(),
                plan.repository.as_ref().map(|_| run),
            )),
            None => Ok(self.runtime.clone()),
        }
    }

    /// One that sees a target's data, and no deployed files.
    pub(super) fn runtime_of(&mut self, target: &str) -> Result<Arc<Runtime>> {
        self.runtime_at((target.into(), None, None))
    }

    fn runtime_at(&mut self, key: Key) -> Result<Arc<Runtime>> {
        if let Some(known) = self.runtimes.get(&key) {
            return Ok(known.clone());
        }
        if self.runtimes.len() >= MOST_KEPT {
            self.runtimes.retain(|(.., run), runtime| {
                Arc::strong_count(runtime) > 1
                    || run.is_some_and(|run| self.plans.contains_key(&run))
            });
        }
        let root = key
            .1
            .as_ref()
            .map_or(self.runtime.root.clone(), |snapshot| self.store.folder().join(snapshot));
        let runtime = Arc::new(
            self.runtime.moved(root, &target_folder(self.store.folder(), "data", &key.0))?,
        );
        Ok(self.runtimes.entry(key).or_insert(runtime).clone())
    }
}
