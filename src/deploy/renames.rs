//! Recognises a resource whose key has changed, so that it keeps its object.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::Value as Json;

use super::desired::Desired;
use super::state::{State, kind, of_type, resource};
use crate::workspace::natural_id;

pub(super) struct Renames<'a> {
    state: &'a State,
    /// The nodes of the state that the configuration no longer has, and that no new node has taken over.
    pub dropped: BTreeSet<String>,
    /// The name and the tasks of each node that is not in the state.
    new: Vec<(Json, Json)>,
}

impl<'a> Renames<'a> {
    pub fn new(
        state: &'a State,
        dropped: BTreeSet<String>,
        desired: &BTreeMap<String, Desired>,
    ) -> Renames<'a> {
        let new = desired
            .iter()
            .filter(|(node, _)| !dropped.is_empty() && !state.entries.contains_key(*node));
        let new = new
            .map(|(_, it)| (it.settings["name"].clone(), it.settings["tasks"].clone()))
            .collect();
        Renames { state, dropped, new }
    }

    /// The dropped node that this one is. A wrong guess would give one job another's history and access, so a doubt
    /// makes it no rename. `settings` has the ids filled in that `wanted` lacks.
    pub fn claim(&mut self, node: &str, wanted: &Desired, settings: &Json) -> Option<String> {
        let entries = self
            .dropped
            .iter()
            .filter(|old| kind(old) == kind(node))
            .map(|old| (old, &self.state.entries[old]));
        let same =
            |old: &Json, field: &str| settings.get(field).is_some_and(|value| *value == old[field]);
        let mut alike: Vec<_> = match natural_id(kind(node), settings) {
            Some(id) => {
                entries.clone().filter(|(_, old)| old.id.eq_ignore_ascii_case(&id)).collect()
            }
            None => entries.clone().filter(|(_, old)| same(&old.settings, "name")).collect(),
        };
        if alike.len() > 1 {
            alike.retain(|(_, old)| same(&old.settings, "tasks"));
        } else if alike.is_empty()
            && self.new.iter().filter(|(_, it)| *it == wanted.settings["tasks"]).count() == 1
        {
            alike.extend(entries.filter(|(_, old)| same(&old.settings, "tasks")));
            alike.retain(|(_, old)| self.new.iter().all(|(name, _)| *name != old.settings["name"]));
        }
        let [(old, _)] = alike[..] else { return None };
        self.dropped.take(&old.clone())
    }

    /// Otherwise the object would be created under one key, and deleted or moved under the other.
    pub fn refuse_a_taken_name(&self, node: &str, settings: &Json, own: &str) -> Result<()> {
        let Some(id) = natural_id(kind(node), settings).filter(|_| resource(node) == node) else {
            return Ok(());
        };
        let mut of_kind = of_type(&self.state.entries, kind(node));
        if let Some((other, _)) =
            of_kind.find(|(other, it)| *other != own && it.id.eq_ignore_ascii_case(&id))
        {
            bail!(
                "`{node}` is `{id}`, which is deployed as `{other}`; first deploy the change of key alone"
            );
        }
        Ok(())
    }
}
