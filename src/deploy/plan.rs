//! What a deploy would do.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::diff::Change;
use super::files::FileChanges;
use super::sha256;
use super::state::{Entry, Link, State, resource};
use crate::model::graph::TaskGraph;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Skip,
    Create,
    Update,
    Recreate,
    Delete,
}

pub struct Step {
    pub action: Action,
    pub changes: Vec<(String, Change)>,
    /// The node whose object this one takes over.
    pub renamed_from: Option<String>,
    /// The object to change or delete.
    pub id: Option<String>,
    /// For a volume, whose id changes with its name.
    pub(super) new_id: Option<String>,
    pub(super) depends_on: Vec<Link>,
    /// With references to other resources still in it.
    pub(super) settings: Json,
    pub(super) remote: Json,
    /// Whether the state must be brought up to date even if the object is.
    pub(super) is_unrecorded: bool,
    pub(super) prevent_destroy: bool,
}

pub struct Plan {
    pub steps: BTreeMap<String, Step>,
    pub files: FileChanges,
    pub select: Vec<String>,
    pub(super) state: State,
}

/// `select` holds keys, with or without their type. With none, everything is chosen.
pub(super) fn is_chosen(select: &[String], node: &str) -> bool {
    select.is_empty()
        || select.iter().any(|key| format!(".{}", resource(node)).ends_with(&format!(".{key}")))
}

/// The nodes in groups, each of which needs only the groups before it.
pub(super) fn waves<'a>(
    nodes: impl Iterator<Item = (&'a String, &'a [Link])>,
) -> Result<Vec<Vec<&'a String>>> {
    let nodes: indexmap::IndexMap<&String, &[Link]> = nodes.collect();
    let edges =
        nodes.values().enumerate().flat_map(|(at, links)| links.iter().map(move |link| (link, at)));
    let edges = edges.filter_map(|(link, at)| Some((nodes.get_index_of(&link.node)?, at)));
    let depths = TaskGraph::new(nodes.len(), edges)
        .depths()
        .context("the resources refer to each other in a cycle")?;
    let mut waves = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
    nodes.keys().zip(depths).for_each(|(node, depth)| waves[depth].push(*node));
    Ok(waves)
}

impl Step {
    pub fn keeps_data(&self) -> bool {
        self.settings[crate::workspace::CASCADE] == false
    }

    pub(super) fn delete(entry: &Entry) -> Step {
        let (id, depends_on, settings) =
            (Some(entry.id.clone()), entry.depends_on.clone(), entry.settings.clone());
        Step {
            action: Action::Delete,
            changes: Vec::new(),
            renamed_from: None,
            new_id: None,
            id,
            depends_on,
            settings,
            remote: Json::Null,
            is_unrecorded: true,
            prevent_destroy: false,
        }
    }
}

impl Plan {
    pub fn changed(&self) -> impl Iterator<Item = (&String, &Step)> {
        self.steps.iter().filter(|(_, step)| step.action != Action::Skip)
    }

    /// Whether the node is a `permissions` or `grants` block that has gone, which leaves access as it is.
    pub fn lets_go_of(&self, node: &str) -> bool {
        let is_deleted = |node| self.steps.get(node).is_some_and(|it| it.action == Action::Delete);
        is_deleted(node) && !is_deleted(resource(node))
    }

    pub fn is_empty(&self) -> bool {
        self.changed().next().is_none() && self.files.is_empty()
    }

    /// The state remembers `prevent_destroy`, so that no one change both lifts it and destroys.
    pub(super) fn spare_what_is_protected(&self) -> Result<()> {
        for (node, step) in self.changed() {
            let verb = match step.action {
                Action::Delete => "delete",
                Action::Recreate => "recreate",
                _ => continue,
            };
            let deployed_as = step.renamed_from.as_ref().unwrap_or(node);
            ensure!(
                !self.state.entries.get(deployed_as).is_some_and(|entry| entry.is_protected),
                "`{deployed_as}` was deployed with `prevent_destroy`, and this would {verb} it; if you mean that, first deploy it unchanged but for `prevent_destroy: false`"
            );
        }
        Ok(())
    }

    /// Whether it would delete, recreate or rename a resource.
    pub fn needs_consent(&self) -> bool {
        self.changed().any(|(node, step)| {
            resource(node) == node
                && (matches!(step.action, Action::Delete | Action::Recreate)
                    || step.renamed_from.is_some())
        })
    }

    /// In the official CLI's shape. `fingerprint` covers all that it would send, with no secret showing.
    pub fn to_json(&self) -> Json {
        let step = |(node, step): (&String, &Step)| {
            let change = |(path, it): &(String, Change)| {
                let reason = if it.is_drift { "drift" } else { "config" };
                (
                    path.clone(),
                    json!({ "action": step.action, "reason": reason, "old": it.old, "new": it.new, "remote": it.remote }),
                )
            };
            let mut entry = json!({ "action": step.action, "depends_on": step.depends_on, "changes": step.changes.iter().map(change).collect::<serde_json::Map<_, _>>() });
            let is_sent = !matches!(step.action, Action::Skip | Action::Delete);
            let optional = [
                ("new_state", json!(is_sent.then(|| json!({ "value": step.settings })))),
                ("remote_state", step.remote.clone()),
                ("renamed_from", json!(step.renamed_from)),
            ];
            optional
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .for_each(|(name, value)| entry[name] = value);
            (node.clone(), entry)
        };
        let steps: serde_json::Map<String, Json> = self.steps.iter().map(step).collect();
        let sent: Vec<_> = self
            .changed()
            .map(|(node, step)| (node, step.action, &step.id, &step.settings, &step.changes))
            .collect();
        let fingerprint = sha256(format!("{}{}", json!(sent), self.files.fingerprint()).as_bytes());
        json!({
            "plan_version": 2, "cli_version": env!("CARGO_PKG_VERSION"), "lineage": self.state.lineage, "serial": self.state.serial,
            "plan": steps, "files": self.files, "select": self.select, "fingerprint": fingerprint,
        })
    }

    /// Refuses unless this is the very plan that was saved.
    pub fn must_match(&self, saved: &Json) -> Result<()> {
        let own = self.to_json();
        ensure!(
            ["lineage", "serial"].iter().all(|field| own[field] == saved[field]),
            "the deployment has changed since the plan was saved, or the plan is for another target; plan again"
        );
        ensure!(
            own["fingerprint"] == saved["fingerprint"],
            "the files, the configuration or the workspace have changed since the plan was saved; plan again"
        );
        Ok(())
    }
}
