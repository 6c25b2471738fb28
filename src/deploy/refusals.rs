//! What stops a deploy before its first write.

use anyhow::{Result, ensure};
use serde_json::Value as Json;

use super::deployment::{Configured, Deployment};
use super::diff::{Answers, Sides, changes};
use super::identity::is_service_principal;
use super::portable::{Obstacle, obstacles_in};
use super::state::{Entry, State};
use super::{DeployError, DeployPlan, NodeId, Selection};
use crate::config::files::relative;
use crate::language::reference::as_text;
use crate::resources::job;
use crate::syntax::{Node, Span};

/// Settings that would change what is deployed, and that `bundle` does not carry out.
const NOT_CARRIED_OUT: [&str; 2] =
    ["experimental.python_wheel_wrapper", "experimental.immutable_folder"];

impl Deployment<'_> {
    /// Names everything that a Databricks workspace would not get.
    pub fn refuse_what_cannot_be_deployed(&self, select: &Selection) -> Result<()> {
        if select.is_everything() {
            self.refuse_unknown_types()?;
        }
        if self.workspace.is_embedded() {
            return Ok(());
        }
        let mut omissions = self.omitted_settings(select);
        for resource in self.resources() {
            if select.includes(&resource.node) {
                self.find_omissions_in(&resource, &mut omissions);
            }
        }
        let mut lines = String::new();
        for Obstacle { span, message } in omissions {
            lines += &format!("\n  {}{message}", self.place(span));
        }
        ensure!(
            lines.is_empty(),
            "nothing was changed, because Databricks would not get these:{lines}\n`--select` deploys the rest"
        );
        Ok(())
    }

    fn refuse_unknown_types(&self) -> Result<()> {
        let own_target = &self.bundle.resolved().target;
        for unknown in &self.bundle.compilation().unknown_types {
            ensure!(
                unknown.target.as_ref().is_some_and(|target| target != own_target),
                "{}`{}` is not a type of resource that `bundle` knows, so nothing was changed; `--select` deploys the rest",
                self.place(unknown.span),
                unknown.name
            );
        }
        Ok(())
    }

    fn omitted_settings(&self, select: &Selection) -> Vec<Obstacle> {
        let mut omissions = Vec::new();
        let mut note_if_on = |name: &str, setting: &Node| {
            if setting.as_bool() != Some(false) {
                omissions.push(Obstacle {
                    span: setting.span,
                    message: format!("`{name}` is not carried out"),
                });
            }
        };
        if select.is_everything() {
            for path in NOT_CARRIED_OUT {
                self.tree.each(path, &mut |setting| note_if_on(path, setting));
            }
        }

        omissions
    }

    fn find_omissions_in(
        &self,
        Configured { node, entry }: &Configured,
        omissions: &mut Vec<Obstacle>,
    ) {
        if !node.is_resource() {
            let message = format!("the key `{}` has a dot in it; rename it", entry.key);
            omissions.push(Obstacle { span: entry.key_span, message });
        } else if node.kind() == job::KIND && !self.workspace.has_extensions() {
            let jobs = self.tree.at("resources.jobs").unwrap_or(&entry.value);
            omissions.extend(obstacles_in(&entry.value, jobs));
            omissions.extend(entry.value.get("git_source").and_then(missing_revision));
        }
    }

    /// Such as `databricks.yml:7: `.
    fn place(&self, span: Span) -> String {
        let compilation = self.bundle.compilation();
        let Some(file) = compilation.sources.get(span.file) else { return String::new() };
        format!("{}:{}: ", relative(&file.path, &compilation.root), file.position(span.start).line)
    }

    /// The checks that need the caller, or the branch, and that `--force` overrides.
    pub fn refuse_a_wrong_setting(&self) -> Result<(), DeployError> {
        let wanted = self.tree.str_at("bundle.git.branch");
        if let Some(actual) = self.tree.str_at("bundle.git.actual_branch")
            && wanted != Some(actual)
        {
            return Err(DeployError::WrongBranch {
                wanted: wanted.unwrap_or_default().into(),
                actual: actual.into(),
            });
        }
        let is_production =
            self.tree.str_at("bundle.mode") == Some("production") && !self.workspace.is_embedded();
        let is_personal =
            !self.bundle.resolved().has_own_root_path && !is_service_principal(&self.user);
        let has_run_as =
            self.tree.entries_at("resources.jobs").iter().all(|job| job.value.has("run_as"));
        if is_production && is_personal && !has_run_as {
            return Err(DeployError::ProductionInPersonalFolder);
        }
        Ok(())
    }

    pub(super) fn owner(&self) -> String {
        let bundle = self.tree.str_at("bundle.name").unwrap_or_default();
        format!("target `{}` of bundle `{bundle}`", self.bundle.resolved().target)
    }

    pub(super) fn is_anothers(&self, state: &State) -> bool {
        !state.owner.is_empty() && state.owner != self.owner() && !state.entries.is_empty()
    }

    /// Two targets with one `root_path` would overwrite and delete each other's resources.
    pub fn refuse_another_owner(&self, state: &State) -> Result<()> {
        if !self.is_anothers(state) {
            return Ok(());
        }
        let owner = &state.owner;
        Err(DeployError::AnotherOwner { root_path: self.path("root_path")?, owner: owner.clone() }
            .into())
    }

    /// The state, unless it is another target's.
    pub fn read_own_target_state(&self) -> Result<State> {
        let state = self.read_state()?;
        self.refuse_another_owner(&state)?;
        Ok(state)
    }

    pub fn refuse_active_runs(&self, plan: &DeployPlan) -> Result<()> {
        for (node, entry) in &plan.state.entries {
            if plan.steps.contains_key(node) && self.workspace.is_running(node.kind(), &entry.id)? {
                return Err(DeployError::ActiveRun(node.clone()).into());
            }
        }
        Ok(())
    }

    /// As they were sent. A text that holds a secret is known only if the configuration still has it.
    pub fn deployed_settings(&self, node: &NodeId, entry: &Entry) -> Json {
        let configured = self.configured(node).map(Node::to_json).unwrap_or_default();
        self.as_sent(&entry.settings, &[&configured])
    }

    /// Whether some setting would have this text in it now, and was deployed otherwise.
    pub fn lacks_value(&self, node: &NodeId, entry: &Entry, value: &str) -> bool {
        let wanted = self.configured(node).map(Node::to_json).unwrap_or_default();
        let sent = self.deployed_settings(node, entry);
        let sides = Sides { old: &sent, new: &wanted, remote: &sent };
        changes(node.kind(), sides, &Answers::new()).iter().any(|change| {
            let text = as_text(&change.new);
            !is_sent_otherwise(&change.path)
                && !change.new.is_null()
                && text.contains(value)
                && !text.contains("${")
        })
    }
}

/// `validate` lets a variable whose default is empty stand for it, since whoever deploys is meant to set that.
fn missing_revision(source: &Node) -> Option<Obstacle> {
    if ["git_branch", "git_tag", "git_commit"].iter().any(|key| source.has(key)) {
        return None;
    }
    let message =
        "the branch, tag or commit of `git_source` is empty; set its variable with `--var`";
    Some(Obstacle { span: source.span, message: message.into() })
}

/// Whether a deploy sends this field apart from the others, or rewrites it.
fn is_sent_otherwise(path: &str) -> bool {
    ["permissions", "grants", "lifecycle"].iter().any(|start| path.starts_with(start))
        || path.contains("libraries")
        || path.contains("dependencies")
}
