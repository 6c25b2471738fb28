//! Compares the configuration with the state and the workspace, node by node. It writes nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;

use super::desired::Desired;
use super::diff::{Change, changes};
use super::files::FileChanges;
use super::plan::{is_chosen, waves};
use super::renames::Renames;
use super::state::{Entry, kind, of_type, resource};
use super::{Action, Deployment, Plan, Step};
use crate::workspace::{CASCADE, DEPLOYABLE, natural_id};

/// The fields that cannot be changed in place.
const FIXED_FIELDS: [(&str, &[&str]); 3] = [
    (
        "pipelines",
        &[
            "storage",
            "ingestion_definition.connection_name",
            "ingestion_definition.ingestion_gateway_id",
            "gateway_definition.connection",
        ],
    ),
    ("schemas", &["name", "catalog_name", "storage_root"]),
    ("volumes", &["catalog_name", "schema_name", "volume_type", "storage_location"]),
];

impl Deployment<'_> {
    /// What is not ours to deploy is not ours to delete either.
    fn manages(&self, node: &str) -> bool {
        self.workspace.is_embedded() || DEPLOYABLE.contains(&kind(resource(node)))
    }

    /// With `adopt`, an object that looks like one of the bundle's is taken over without asking.
    pub fn plan(&self, select: &[String], adopt: bool) -> Result<Plan> {
        let libraries = self.libraries()?;
        let (state, rest) = rayon::join(
            || self.read_state(),
            || {
                Ok::<_, anyhow::Error>((
                    self.desired(&libraries, &|node| is_chosen(select, node))?,
                    self.file_changes(&libraries, select.is_empty())?,
                ))
            },
        );
        let (state, (mut desired, files)) = (state?, rest?);
        select.iter().try_for_each(|key| self.node_named(key, &state).map(drop))?;
        let mut plan = Plan { steps: BTreeMap::new(), files, select: select.into(), state };
        let dropped = plan.state.entries.keys().filter(|node| {
            !desired.contains_key(*node)
                && (is_chosen(select, node) || self.tree.at(resource(node)).is_none())
                && self.manages(node)
        });
        let mut renames = Renames::new(&plan.state, dropped.cloned().collect(), &desired);
        let claimed: BTreeSet<(&str, &str)> = plan
            .state
            .entries
            .iter()
            .map(|(node, entry)| (kind(node), entry.id.as_str()))
            .collect();
        let mut ids: BTreeMap<String, String> = plan
            .state
            .entries
            .iter()
            .map(|(node, entry)| (node.clone(), entry.id.clone()))
            .collect();
        let (mut adopted, mut strays) = (BTreeSet::new(), Vec::new());

        let order: Vec<Vec<String>> =
            waves(desired.iter().map(|(node, it)| (node, &it.depends_on[..])))?
                .into_iter()
                .map(|it| it.into_iter().cloned().collect())
                .collect();
        for wave in order {
            let id_of = |node: &str| ids.get(node).cloned();
            let mut nodes = Vec::new();
            for (node, wanted) in wave.into_iter().filter_map(|node| desired.remove_entry(&node)) {
                self.check_links(&node, &wanted, &plan.steps, &ids)?;
                let is_new = !plan.state.entries.contains_key(&node) && !renames.dropped.is_empty();
                let is_named = matches!(kind(&node), "schemas" | "volumes");
                let links = if is_new || is_named { &wanted.depends_on[..] } else { &[] };
                let settings = self.with_ids(kind(&node), &wanted.settings, links, &id_of);
                let renamed_from = is_new
                    .then(|| renames.claim(&node, &wanted, &self.for_the_state(&settings)))
                    .flatten();
                renames.refuse_a_taken_name(
                    &node,
                    &settings,
                    renamed_from.as_ref().unwrap_or(&node),
                )?;
                nodes.push((node, wanted, renamed_from));
            }
            let examined = self.in_parallel(&nodes, |(node, wanted, renamed_from)| {
                let entry = plan.state.entries.get(renamed_from.as_ref().unwrap_or(node));
                self.examine(node, wanted, entry, &id_of, &|id| claimed.contains(&(kind(node), id)))
                    .with_context(|| format!("cannot read `{node}`"))
            });
            for ((node, wanted, renamed_from), examined) in nodes.into_iter().zip(examined) {
                let (mut step, orphans) = examined?;
                if let Some((id, live, changes)) = orphans
                    .into_iter()
                    .find(|(id, ..)| adopted.insert((kind(&node).to_string(), id.clone())))
                {
                    strays.extend(
                        (!adopt && !plan.state.creating.contains(&node))
                            .then(|| format!("\n  {node} looks like {id}")),
                    );
                    step = Step {
                        action: Action::Update,
                        id: Some(id),
                        remote: live,
                        changes,
                        ..step
                    };
                }
                if kind(&node) == "volumes"
                    && step.id.as_ref().is_some_and(|id| falls_with(&plan.steps, id).is_some())
                {
                    step.action = Action::Recreate;
                }
                ensure!(
                    step.action != Action::Recreate || !wanted.prevent_destroy,
                    "`{node}` has `prevent_destroy`, and this change would recreate it"
                );
                match step.id.clone().filter(|_| step.action != Action::Recreate) {
                    Some(id) => ids.insert(node.clone(), step.new_id.clone().unwrap_or(id)),
                    None => ids.remove(&node),
                };
                let action = if renamed_from.is_some() && step.action == Action::Skip {
                    Action::Update
                } else {
                    step.action
                };
                plan.steps.insert(
                    node,
                    Step {
                        action,
                        renamed_from,
                        settings: wanted.settings,
                        depends_on: wanted.depends_on,
                        prevent_destroy: wanted.prevent_destroy,
                        ..step
                    },
                );
            }
        }
        if !strays.is_empty() {
            bail!(
                "these exist in the workspace but not in the deployment's state, so a deploy would duplicate them:{}\n`--adopt` takes them all over, and `bundle deployment bind KEY ID` one. Make sure that no other target owns them, since `destroy` would then delete them with their data",
                strays.concat()
            );
        }
        plan.steps.extend(
            renames
                .dropped
                .into_iter()
                .filter(|node| is_chosen(select, node))
                .map(|node| (node.clone(), Step::delete(&plan.state.entries[&node]))),
        );
        for (node, entry) in plan.state.entries.iter().filter(|(node, _)| kind(node) == "volumes") {
            let mut steps = plan
                .steps
                .iter()
                .filter(|(it, step)| *it == node || step.renamed_from.as_ref() == Some(node));
            if let Some(schema) = falls_with(&plan.steps, &entry.id)
                && !steps.any(|(_, step)| matches!(step.action, Action::Delete | Action::Recreate))
            {
                bail!(
                    "deleting `{schema}` would also delete `{node}`, which is in it and which this deploy keeps"
                );
            }
        }
        plan.spare_what_is_protected()?;
        Ok(plan)
    }

    /// Deletes everything in the state that is ours.
    pub fn plan_destroy(&self) -> Result<Plan> {
        let state = self.read_state()?;
        for group in self.tree.entries_at("resources") {
            for protected in group
                .value
                .entries()
                .iter()
                .filter(|it| it.value.is_true_at("lifecycle.prevent_destroy"))
            {
                let node = format!("resources.{}.{}", group.key, protected.key);
                // It may be deployed under a key that it has since lost.
                let may_be_it = |other: &String| {
                    *other == node || (kind(other) == kind(&node) && self.tree.at(other).is_none())
                };
                ensure!(
                    !state.entries.keys().any(may_be_it),
                    "`{node}` has `prevent_destroy`; if you mean to destroy it, first deploy it with `prevent_destroy: false`"
                );
            }
        }
        let delete = |(node, entry): (&String, &Entry)| {
            let mut step = Step::delete(entry);
            if let Some(flag) = self
                .tree
                .at(&format!("{node}.lifecycle.{CASCADE}"))
                .or(self.tree.at(&format!("{node}.{CASCADE}")))
            {
                step.settings[CASCADE] = flag.to_json();
            }
            (node.clone(), step)
        };
        let steps =
            state.entries.iter().filter(|(node, _)| self.manages(node)).map(delete).collect();
        let plan = Plan { steps, files: FileChanges::default(), select: Vec::new(), state };
        plan.spare_what_is_protected()?;
        Ok(plan)
    }

    /// Every reference must have a value by the time that the node is applied.
    fn check_links(
        &self,
        node: &str,
        wanted: &Desired,
        planned: &BTreeMap<String, Step>,
        ids: &BTreeMap<String, String>,
    ) -> Result<()> {
        match self.unresolved(&wanted.depends_on, &|other| {
            (planned.contains_key(other) || ids.contains_key(other)).then(|| "0".into())
        }) {
            Some(link) if planned.contains_key(&link.node) || ids.contains_key(&link.node) => {
                bail!("`{node}` uses `{}`, which is not a field that `bundle` can read", link.label)
            }
            Some(link) => {
                bail!("`{node}` uses `{}`, which is neither selected nor deployed", link.label)
            }
            None => Ok(()),
        }
    }

    /// Also returns the objects that a node which has none might adopt.
    fn examine(
        &self,
        node: &str,
        wanted: &Desired,
        entry: Option<&Entry>,
        id_of: &dyn Fn(&str) -> Option<String>,
        is_claimed: &dyn Fn(&str) -> bool,
    ) -> Result<(Step, Vec<Orphan>)> {
        let settings = &*self.with_ids(kind(node), &wanted.settings, &wanted.depends_on, id_of);
        let step = Step {
            action: Action::Create,
            id: None,
            is_unrecorded: true,
            ..Step::delete(&Entry::default())
        };
        let Some((entry, live)) = entry
            .map(|entry| {
                self.workspace.get(kind(node), &entry.id).map(|live| Some(entry).zip(live))
            })
            .transpose()?
            .flatten()
        else {
            let orphans = if DEPLOYABLE.contains(&kind(node)) {
                self.orphans(node, settings, is_claimed)?
            } else {
                Vec::new()
            };
            return Ok((
                step,
                orphans
                    .into_iter()
                    .map(|(id, live)| {
                        (id, live.clone(), changes(kind(node), &Json::Null, settings, &live))
                    })
                    .collect(),
            ));
        };
        let sent = self.as_sent(&entry.settings, [settings, &live]);
        let mut changes = changes(kind(node), &sent, settings, &live);
        changes.retain(|(path, change)| !is_no_change(kind(node), path, change, settings));
        if entry.is_protected != wanted.prevent_destroy {
            let (old, new) = (Json::from(entry.is_protected), wanted.prevent_destroy.into());
            let change = Change { old: old.clone(), new, remote: old, is_drift: false };
            changes.push(("lifecycle.prevent_destroy".into(), change));
        }
        let fixed =
            FIXED_FIELDS.iter().filter(|(it, _)| *it == kind(node)).flat_map(|(_, fields)| *fields);
        let needs_new = |(path, change): &(String, Change)| {
            !means_the_same(path, &change.old, &change.new)
                && fixed.clone().any(|it| path == it || (it.contains('.') && path.starts_with(it)))
        };
        let action = match &changes[..] {
            [] => Action::Skip,
            changes if changes.iter().any(needs_new) => Action::Recreate,
            _ => Action::Update,
        };
        let is_unrecorded =
            entry.settings != self.for_the_state(settings) || entry.depends_on != wanted.depends_on;
        Ok((
            Step {
                action,
                changes,
                id: Some(entry.id.clone()),
                new_id: natural_id(kind(node), settings)
                    .filter(|new| !new.eq_ignore_ascii_case(&entry.id)),
                remote: if action == Action::Skip { Json::Null } else { live },
                is_unrecorded,
                ..step
            },
            Vec::new(),
        ))
    }
}

/// The schema that is to be deleted with this volume in it.
fn falls_with<'s>(steps: &'s BTreeMap<String, Step>, volume: &str) -> Option<&'s String> {
    let schema = volume.rsplit_once('.')?.0;
    let mut schemas = of_type(steps, "schemas");
    let holds_it = |step: &Step| step.id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(schema));
    schemas
        .find(|(_, it)| matches!(it.action, Action::Delete | Action::Recreate) && holds_it(it))
        .map(|(node, _)| node)
}

/// Whether the service takes two values of a field for one.
fn means_the_same(path: &str, left: &Json, right: &Json) -> bool {
    let meaning = |value: &Json| match (path, value.as_str()) {
        ("storage" | "storage_root" | "storage_location", Some(url)) => {
            url.trim_end_matches('/').into()
        }
        ("name" | "schema_name" | "catalog_name", Some(name)) => name.to_lowercase().into(),
        ("volume_type", None) => "MANAGED".into(),
        _ => value.clone(),
    };
    meaning(left) == meaning(right)
}

/// What no call can change, or what the workspace does not keep as it was sent.
fn is_no_change(kind: &str, path: &str, change: &Change, settings: &Json) -> bool {
    match (kind, path) {
        ("schemas", _) if path.starts_with("properties") => settings.get("properties").is_none(),
        ("schemas" | "volumes", _) | ("pipelines", "storage") => {
            means_the_same(path, &change.new, &change.remote)
        }
        _ => path == CASCADE,
    }
}

/// An object's id, its settings, and what a deploy would change in them.
type Orphan = (String, Json, Vec<(String, Change)>);
