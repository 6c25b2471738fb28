//! Carries out a plan: files first, then resources in reference order, then deletions.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail, ensure};
use serde_json::{Value as Json, json};

use super::plan::waves;
use super::state::{Entry, State, kind, resource};
use super::{Action, Deployment, Plan, Step};
use crate::lock;
use crate::workspace::{Deletion, Uncertain, natural_id};

const CREATE_TRIES: usize = 3;

/// Hears of each node once it is done.
pub type Progress<'a> = &'a (dyn Fn(&str, Action) + Sync);

impl Deployment<'_> {
    pub fn refuse_active_runs(&self, plan: &Plan) -> Result<()> {
        for (node, entry) in
            plan.state.entries.iter().filter(|(node, _)| plan.steps.contains_key(*node))
        {
            ensure!(
                !self.workspace.is_running(kind(node), &entry.id)?,
                "`{node}` is running, and the deploy is set to fail on active runs"
            );
        }
        Ok(())
    }

    /// A failure skips what depends on it and nothing else, and the state of all the rest is kept.
    pub fn apply(&self, plan: &Plan, progress: Progress) -> Result<()> {
        let has_news = plan.state.is_ahead
            || !plan.state.creating.is_empty()
            || plan.steps.values().any(|step| step.action != Action::Skip || step.is_unrecorded);
        let _runs_wait = self.workspace.hold_runs()?;
        if !plan.files.is_empty() {
            self.upload(&plan.files)?;
        }
        let applied = if has_news {
            self.apply_steps(plan, progress).and_then(|state| self.write_metadata(&state))
        } else {
            Ok(())
        };
        let listed = if plan.files.is_empty() {
            Ok(())
        } else {
            self.finish_upload(&plan.files, applied.is_ok())
        };
        applied.and(listed)?;
        if has_news || !plan.files.is_empty() { self.share_folders() } else { Ok(()) }
    }

    /// Returns whether the files went too. They stay while the state holds what only the official CLI can delete.
    pub fn destroy(&self, plan: &Plan, progress: Progress) -> Result<bool> {
        let is_empty =
            plan.state.entries.is_empty() || self.apply_steps(plan, progress)?.entries.is_empty();
        if is_empty {
            let root = self.path("root_path")?;
            self.workspace.collect_task_files()?;
            self.workspace.delete(&self.state_file("deployment.json")?, Deletion::Tree)?;
            // The root may be a folder that holds other things too.
            for key in ["file_path", "artifact_path", "resource_path", "state_path"] {
                let folder = self.path(key)?;
                if folder.starts_with(&format!("{root}/"))
                    && (key == "state_path" || !plan.state.lineage.is_empty())
                {
                    self.workspace.delete(&folder, Deletion::Tree)?;
                }
            }
            self.workspace.delete(&root, Deletion::FolderIfEmpty)?;
        }
        Ok(is_empty)
    }

    fn apply_steps(&self, plan: &Plan, progress: Progress) -> Result<State> {
        let mut state = plan.state.clone();
        state.owner = self.owner();
        // A create has no idempotency token, so any machine must be able to see that one may have happened.
        let creating = plan
            .changed()
            .filter(|(_, step)| matches!(step.action, Action::Create | Action::Recreate));
        state.creating = creating
            .map(|(node, _)| node.clone())
            .chain(state.creating.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        if !state.creating.is_empty() {
            self.push_state(&mut state)?;
        }

        let order = |is_delete: bool| {
            waves(
                plan.steps
                    .iter()
                    .filter(|(_, it)| (it.action == Action::Delete) == is_delete)
                    .map(|(node, it)| (node, &it.depends_on[..])),
            )
        };
        let (state, mut failed, mut report) =
            (Mutex::new(state), BTreeSet::<&String>::new(), String::new());
        for wave in order(false)?.into_iter().chain(order(true)?.into_iter().rev()) {
            let apply = |node: &&String| {
                let step = &plan.steps[*node];
                // What failed may still need what would be deleted.
                let needs = |other: &&&String| {
                    if step.action == Action::Delete {
                        plan.steps[**other].action != Action::Delete
                            || plan.steps[**other].depends_on.iter().any(|it| it.node == **node)
                    } else {
                        step.depends_on.iter().any(|it| it.node == ***other)
                    }
                };
                if let Some(cause) =
                    failed.iter().find(needs).filter(|_| step.action != Action::Skip)
                {
                    bail!("left as it is, because `{cause}` failed");
                }
                self.apply_step(node, step, &state).inspect(|()| progress(node, step.action))
            };
            for (node, error) in wave
                .iter()
                .zip(self.in_parallel(&wave, apply))
                .filter_map(|(node, outcome)| Some((*node, outcome.err()?)))
                .collect::<Vec<_>>()
            {
                report += &format!("\n  {node}: {error:#}");
                failed.insert(node);
            }
        }
        let mut state = state.into_inner().unwrap_or_else(PoisonError::into_inner);
        state.creating.retain(|node| {
            failed.contains(node) || (!plan.select.is_empty() && !plan.steps.contains_key(node))
        });
        let pushed = self.push_state(&mut state);
        ensure!(
            failed.is_empty(),
            "{} of {} changes were not made; deploy again to make them:{report}",
            failed.len(),
            plan.changed().count()
        );
        pushed.map(|()| state)
    }

    fn apply_step(&self, node: &str, step: &Step, state: &Mutex<State>) -> Result<()> {
        let earlier = lock(state)
            .entries
            .get(step.renamed_from.as_deref().unwrap_or(node))
            .cloned()
            .unwrap_or_default();
        if let (Action::Delete | Action::Recreate, Some(id)) = (step.action, &step.id) {
            self.workspace.remove(kind(node), id, &step.settings)?;
            self.note_change(&mut lock(state), node, None)?;
        }
        if step.action == Action::Delete || (step.action == Action::Skip && !step.is_unrecorded) {
            return Ok(());
        }
        let settings = self.with_ids(kind(node), &step.settings, &step.depends_on, &|other| {
            lock(state).entries.get(other).map(|entry| entry.id.clone())
        });
        let record = |id: String| {
            let (mut state, settings) = (lock(state), self.for_the_state(&settings));
            self.note_change(
                &mut state,
                node,
                Some(Entry {
                    id,
                    settings,
                    depends_on: step.depends_on.clone(),
                    is_protected: step.prevent_destroy,
                    ..earlier
                }),
            )?;
            step.renamed_from.iter().try_for_each(|old| self.note_change(&mut state, old, None))
        };
        // Access follows its object to a new id.
        match step.id.clone().filter(|_| step.action != Action::Recreate) {
            Some(id) if step.action == Action::Skip => record(id),
            Some(id) if resource(node) == node => self
                .workspace
                .update(kind(node), &id, &settings)
                .and_then(|()| record(natural_id(kind(node), &settings).unwrap_or(id))),
            _ => self.create(node, &settings, state, record),
        }
    }

    /// When the answer to a create is lost, looks for the object before asking for another. It looks only while no
    /// other create is unrecorded, since names may repeat.
    fn create(
        &self,
        node: &str,
        settings: &Json,
        state: &Mutex<State>,
        record: impl FnOnce(String) -> Result<()>,
    ) -> Result<()> {
        let among_others = self.creates.read().unwrap_or_else(PoisonError::into_inner);
        let mut outcome = self.workspace.create(kind(node), settings);
        let is_uncertain =
            |outcome: &Result<String>| outcome.as_ref().is_err_and(|error| error.is::<Uncertain>());
        if !is_uncertain(&outcome) {
            return record(outcome?);
        }
        drop(among_others);
        for _ in 0..CREATE_TRIES {
            std::thread::sleep(std::time::Duration::from_millis(200));
            let _alone = self.creates.write().unwrap_or_else(PoisonError::into_inner);
            let is_claimed = |id: &str| {
                lock(state)
                    .entries
                    .iter()
                    .any(|(other, entry)| entry.id == id && kind(other) == kind(node))
            };
            outcome = match self.orphans(node, settings, &is_claimed)?.pop() {
                // It may be the lost create of a namesake, which will then make another.
                Some((id, _)) => self.workspace.update(kind(node), &id, settings).map(|()| id),
                None => self.workspace.create(kind(node), settings),
            };
            if !is_uncertain(&outcome) {
                return record(outcome?);
            }
        }
        outcome.map(drop)
    }

    /// `metadata.json`, from which the workspace's UI links a job to its source.
    fn write_metadata(&self, state: &State) -> Result<()> {
        let (compilation, mut resources) = (self.bundle.compilation(), json!({}));
        for group in self
            .tree
            .entries_at("resources")
            .iter()
            .filter(|it| matches!(it.key.as_str(), "jobs" | "pipelines"))
        {
            for (it, entry) in group.value.entries().iter().filter_map(|it| {
                Some((it, state.entries.get(&format!("resources.{}.{}", group.key, it.key))?))
            }) {
                let file = compilation
                    .sources
                    .get(it.key_span.file)
                    .map(|file| crate::config::files::relative(&file.path, &compilation.root));
                resources[group.key.as_str()][it.key.as_str()] =
                    json!({ "id": entry.id, "relative_path": file });
            }
        }
        let bundle = ["name", "target", "mode", "git"]
            .into_iter()
            .filter_map(|key| Some((key, self.tree.get("bundle")?.get(key)?.to_json())))
            .collect::<Json>();
        let config = json!({ "bundle": bundle, "workspace": { "file_path": self.path("file_path")? }, "resources": resources, "presets": { "source_linked_deployment": false } });
        self.workspace
            .write(
                &self.state_file("metadata.json")?,
                json!({ "version": 1, "config": config, "extra": {} }).to_string().as_bytes(),
                true,
            )
            .map(drop)
    }

    fn share_folders(&self) -> Result<()> {
        let (root, mut permissions) = (
            self.path("root_path")?,
            self.tree.items_at("permissions").iter().map(|it| it.to_json()).collect::<Vec<_>>(),
        );
        permissions
            .iter_mut()
            .filter(|it| it["level"] == "CAN_VIEW")
            .for_each(|it| it["level"] = "CAN_READ".into());
        let is_wanted = !permissions.is_empty()
            && !root.starts_with("/Workspace/Shared/")
            && self.path("state_path")?.starts_with(&root);
        if is_wanted { self.workspace.share_folder(&root, &permissions) } else { Ok(()) }
    }
}
