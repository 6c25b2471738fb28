//! Ties an existing object to a key of the bundle, or lets go of one.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use serde_json::Value as Json;

use super::Deployment;
use super::node::NodeId;
use super::state::{Entry, State};
use crate::syntax::choices;

impl Deployment<'_> {
    /// The resource of the bundle, or of its state, that a user means.
    pub fn node_named(&self, name: &str, state: &State) -> Result<NodeId> {
        let mut nodes: IndexSet<NodeId> =
            self.resources().into_iter().map(|resource| resource.node).collect();
        nodes.extend(state.entries.keys().map(NodeId::resource));
        if let Some(node) = nodes.iter().find(|node| node.is_called(name)) {
            return Ok(node.clone());
        }
        let help = choices(name, nodes.iter().map(NodeId::key)).unwrap_or_default();
        bail!("the bundle has no resource `{name}`; {help}")
    }

    /// Records an existing object under a key. The next deploy overwrites its settings.
    pub fn bind(&self, key: &str, id: &str) -> Result<NodeId> {
        let mut state = self.read_own_target_state()?;
        let node = self.node_named(key, &state)?;
        let kind = node.kind();
        ensure!(kind.is_deployable(), "`{node}` is of a type that `bundle` does not deploy");
        for (other, entry) in &state.entries {
            if *other == node || (entry.id == id && other.kind() == kind) {
                bail!("`{other}` is already bound to {}; unbind it first", entry.id);
            }
        }
        let Some(live) = self.workspace.get(kind, id)? else {
            bail!("{} has no {} with the id {id}", self.workspace.name(), kind.singular());
        };
        let settings = self.for_the_state(kind, &self.only_configured_fields(&node, &live));
        state.entries.insert(node.clone(), Entry { id: id.into(), settings, ..Entry::default() });
        self.push_state(&mut state)?;
        Ok(node)
    }

    /// What the workspace computes is left out, or the next plan would take it for a setting that was removed.
    fn only_configured_fields(&self, node: &NodeId, live: &Json) -> Json {
        let mut fields = live.as_object().cloned().unwrap_or_default();
        let configured = self.configured(node);
        fields.retain(|name, _| configured.is_some_and(|settings| settings.has(name)));
        fields.into()
    }

    /// Stores a state that was read from an older one, and changes no object. Returns whether there was one.
    pub fn migrate(&self) -> Result<bool> {
        let mut state = self.read_own_target_state()?;
        if !state.is_ahead {
            return Ok(false);
        }
        self.push_state(&mut state)?;
        Ok(true)
    }

    /// Forgets an object, and leaves it in the workspace.
    pub fn unbind(&self, key: &str) -> Result<NodeId> {
        let mut state = self.read_own_target_state()?;
        let node = self.node_named(key, &state)?;
        ensure!(state.entries.contains_key(&node), "`{node}` is not deployed");
        state.entries.retain(|other, _| other.resource() != node);
        self.push_state(&mut state)?;
        Ok(node)
    }
}
