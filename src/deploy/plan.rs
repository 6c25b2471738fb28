//! What a deploy would do.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value as Json;

use super::diff::FieldChange;
use super::error::DeployError;
use super::files::FileChanges;
use super::node::{NodeId, Selection};
use super::state::{Entry, Link, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeployAction {
    #[default]
    Skip,
    Create,
    Update,
    Recreate,
    Delete,
}

impl DeployAction {
    /// Whether the object that is there now goes.
    pub fn removes(self) -> bool {
        matches!(self, DeployAction::Delete | DeployAction::Recreate)
    }

    pub fn creates(self) -> bool {
        matches!(self, DeployAction::Create | DeployAction::Recreate)
    }
}

#[derive(Default)]
pub struct DeployStep {
    pub action: DeployAction,
    pub changes: Vec<FieldChange>,
    /// The paths of the fields that differ, and that no update can change.
    pub(super) unapplied: Vec<String>,
    /// Why there is a step, where no field shows it.
    pub reason: Option<&'static str>,
    /// Whether the step would overwrite what somebody has edited in the workspace.
    pub overwrites_an_edit: bool,
    /// The node whose object this one takes over.
    pub renamed_from: Option<NodeId>,
    /// The object to change or delete.
    pub id: Option<String>,
    /// For a volume, whose id changes with its name.
    pub(super) renamed_id: Option<String>,
    pub(super) depends_on: Vec<Link>,
    /// With references to other resources still in it.
    pub(super) settings: Json,
    pub(super) remote: Json,
    /// Whether the state must be brought up to date even if the object is.
    pub(super) is_unrecorded: bool,
    pub(super) prevent_destroy: bool,
}

impl DeployStep {
    pub(super) fn delete(entry: &Entry) -> DeployStep {
        DeployStep {
            action: DeployAction::Delete,
            id: Some(entry.id.clone()),
            depends_on: entry.depends_on.clone(),
            settings: entry.settings.clone(),
            is_unrecorded: true,
            ..DeployStep::default()
        }
    }

    /// The object that is there both before and after the step.
    pub(super) fn lasting_id(&self) -> Option<&String> {
        if self.action.removes() { None } else { self.id.as_ref() }
    }

    /// `None` until a create has answered.
    pub(super) fn id_after_deploy(&self) -> Option<&String> {
        let current = self.lasting_id()?;
        Some(self.renamed_id.as_ref().unwrap_or(current))
    }

    /// The node under which the state has this one's object.
    pub(super) fn deployed_as<'a>(&'a self, node: &'a NodeId) -> &'a NodeId {
        self.renamed_from.as_ref().unwrap_or(node)
    }

    pub fn loses_data(&self, node: &NodeId) -> bool {
        let resource_type = node.kind().resource_type();
        self.action.removes() && resource_type.is_some_and(|known| known.holds_data(&self.settings))
    }
}

pub struct DeployPlan {
    pub steps: BTreeMap<NodeId, DeployStep>,
    pub files: FileChanges,
    pub select: Selection,
    /// What was compiled to plain tasks, for people.
    pub notes: Vec<String>,
    pub state: State,
}

impl DeployPlan {
    pub fn changed(&self) -> impl Iterator<Item = (&NodeId, &DeployStep)> {
        self.steps.iter().filter(|(_, step)| step.action != DeployAction::Skip)
    }

    pub fn is_empty(&self) -> bool {
        self.changed().next().is_none() && self.files.is_empty()
    }

    /// A sentence for each difference that will outlast the deploy.
    pub fn differences_that_stay(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for (node, step) in self.steps.iter().filter(|(_, step)| !step.action.removes()) {
            for path in &step.unapplied {
                sentences.push(format!(
                    "{}: `{path}` differs in the workspace, and a deploy cannot change it; edit it there",
                    node.short()
                ));
            }
        }
        sentences
    }

    fn deletes(&self, node: &NodeId) -> bool {
        self.steps.get(node).is_some_and(|step| step.action == DeployAction::Delete)
    }

    /// Whether the node is a `permissions` or `grants` block that has gone, which leaves access as it is.
    pub fn lets_go_of(&self, node: &NodeId) -> bool {
        self.deletes(node) && !self.deletes(&node.resource())
    }

    /// Whether it would delete, recreate or rename a resource, or drop an edit of one.
    pub fn needs_consent(&self) -> bool {
        self.changed().any(|(node, step)| {
            let is_disposable = node.kind().facts().is_some_and(|facts| facts.is_disposable);
            node.is_resource()
                && !is_disposable
                && (step.action.removes() || step.renamed_from.is_some() || step.overwrites_an_edit)
        })
    }

    pub fn refuse_to_overwrite_edits(&self) -> Result<(), DeployError> {
        match self.steps.iter().find(|(_, step)| step.overwrites_an_edit) {
            Some((node, _)) => Err(DeployError::EditedInWorkspace(node.clone())),
            None => Ok(()),
        }
    }

    /// The state remembers `prevent_destroy`, so that no one change both lifts it and destroys.
    pub(super) fn refuse_to_destroy_what_is_protected(&self) -> Result<()> {
        for (node, step) in &self.steps {
            let verb = match step.action {
                DeployAction::Delete => "delete",
                DeployAction::Recreate => "recreate",
                DeployAction::Skip | DeployAction::Create | DeployAction::Update => continue,
            };
            let deployed_as = step.deployed_as(node);
            if self.state.entries.get(deployed_as).is_some_and(|entry| entry.is_protected) {
                bail!(
                    "`{deployed_as}` was deployed with `prevent_destroy`, and this would {verb} it; if you mean that, first deploy it unchanged but for `prevent_destroy: false`"
                );
            }
        }
        Ok(())
    }
}
