//! The order of a deploy: new files, then resources, then the files that no resource names any more.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value as Json;

use super::steps::{Progress, Stage};
use crate::config::workspace::PATHS;
use crate::deploy::node::in_group;
use crate::deploy::{DeployAction, DeployPlan, DeployStep, Deployment, FileChanges, NodeId, State};
use crate::resources::volume;
use crate::syntax::Node;
use crate::workspace::Deletion;

impl Deployment<'_> {
    /// A failure skips what depends on it and nothing else, and the state of all the rest is kept.
    pub fn apply(&self, plan: &DeployPlan, progress: Progress) -> Result<()> {
        let has_files = !plan.files.is_empty();
        let has_resources = self.is_anothers(&plan.state) || changes_the_state(plan);
        let _runs_wait = self.workspace.hold_runs()?;
        let first =
            Stage { deployment: self, plan, nodes: self.needed_for_uploads(plan), progress };
        let mut state = plan.state.clone();
        if !first.nodes.is_empty() {
            state = first.apply(state)?;
        }
        if has_files {
            self.upload(&plan.files)?;
        }
        let nodes = plan.steps.keys().filter(|node| !first.nodes.contains(node)).collect();
        if has_resources && let Err(error) = self.apply_resources(&Stage { nodes, ..first }, state)
        {
            // The old files stay, since a resource may still name them.
            if has_files {
                self.record_upload(&plan.files, &[]).ok();
            }
            return Err(error);
        }
        if has_files {
            let deleted = self.delete_stale_files(&plan.files)?;
            self.record_upload(&plan.files, &deleted)?;
        }
        if has_files || has_resources {
            self.share_folders()?;
        }
        Ok(())
    }

    pub fn sync(&self, changes: &FileChanges) -> Result<()> {
        let _runs_wait = self.workspace.hold_runs()?;
        self.upload(changes)?;
        self.record_upload(changes, &self.delete_stale_files(changes)?)
    }

    fn apply_resources(&self, stage: &Stage, state: State) -> Result<()> {
        self.write_metadata(&stage.apply(state)?)
    }

    /// The bundle's own volume that `artifact_path` is in.
    pub(in crate::deploy) fn artifact_volume(
        &self,
        steps: &BTreeMap<NodeId, DeployStep>,
    ) -> Option<NodeId> {
        let folder = format!("{}/", self.path("artifact_path").ok()?.to_lowercase());
        for (node, step) in in_group(steps, volume::KIND.name()) {
            let mut settings = step.settings.clone();
            self.fill_references(node.group(), &mut settings, &|_| None);
            let Some(name) = volume::KIND.natural_id(&settings) else { continue };
            let place = format!("/volumes/{}/", name.to_lowercase().replace('.', "/"));
            if step.action != DeployAction::Delete && folder.starts_with(&place) {
                return Some(node.clone());
            }
        }
        None
    }

    /// That volume and all that it needs, if it is yet to be made or renamed.
    fn needed_for_uploads<'p>(&self, plan: &'p DeployPlan) -> BTreeSet<&'p NodeId> {
        let mut needed = BTreeSet::new();
        let is_due = |node: &NodeId| plan.steps[node].action != DeployAction::Skip;
        let mut pending = Vec::from_iter(self.artifact_volume(&plan.steps).filter(is_due));
        while let Some(name) = pending.pop() {
            if let Some((node, step)) = plan.steps.get_key_value(&name)
                && needed.insert(node)
            {
                pending.extend(step.depends_on.iter().map(|link| link.node.clone()));
            }
        }
        needed
    }

    /// Returns whether the files went too. They stay while the state holds what only the official CLI can delete.
    pub fn destroy(&self, plan: &DeployPlan, progress: Progress) -> Result<bool> {
        if !plan.state.entries.is_empty() {
            let all =
                Stage { deployment: self, plan, nodes: plan.steps.keys().collect(), progress };
            let state = all.apply(plan.state.clone())?;
            if !state.entries.is_empty() {
                return Ok(false);
            }
        }
        self.delete_folders(plan)?;
        self.retire_official_copy(&plan.state)?;
        Ok(true)
    }

    /// The root may be a folder that holds other things too.
    fn delete_folders(&self, plan: &DeployPlan) -> Result<()> {
        let root = self.path("root_path")?;
        let was_deployed = !plan.state.lineage.is_empty();
        self.workspace.collect_task_files()?;
        self.workspace.delete(&self.state_file("deployment.json")?, Deletion::Tree)?;
        for key in ["file_path", "artifact_path", "resource_path", "state_path"] {
            let folder = self.path(key)?;
            // The lock is in `state_path`, so that is ours in any case.
            let is_ours = was_deployed || key == "state_path";
            if is_ours && folder.starts_with(&format!("{root}/")) {
                self.workspace.delete(&folder, Deletion::Tree)?;
            }
        }
        self.workspace.delete(&root, Deletion::FolderIfEmpty)
    }

    /// Gives the bundle's own `permissions` to its root, and to each of its folders outside that.
    fn share_folders(&self) -> Result<()> {
        let permissions: Vec<Json> =
            self.tree.items_at("permissions").iter().map(for_a_folder).collect();
        if permissions.is_empty() {
            return Ok(());
        }
        let inside_root = format!("{}/", self.path("root_path")?);
        for key in PATHS {
            let folder = self.path(key)?;
            let others = [&inside_root, "/Workspace/Shared/", "/Volumes/"];
            if !others.iter().any(|start| folder.starts_with(start)) {
                self.workspace.share_folder(&folder, &permissions)?;
            }
        }
        Ok(())
    }
}

fn changes_the_state(plan: &DeployPlan) -> bool {
    let has_step =
        plan.steps.values().any(|step| step.action != DeployAction::Skip || step.is_unrecorded);
    has_step || plan.state.is_ahead || !plan.state.creating.is_empty()
}

fn for_a_folder(permission: &Node) -> Json {
    let mut permission = permission.to_json();
    if permission["level"] == "CAN_VIEW" {
        permission["level"] = "CAN_READ".into();
    }
    permission
}
