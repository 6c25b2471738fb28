//! Objects that exist in the workspace but not in the state: found before a duplicate is made, and bound to a key.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;

use super::Deployment;
use super::state::{Entry, State, kind};

impl Deployment<'_> {
    /// The objects that look like this one, and that no node of the state has. A job or a pipeline must also carry the
    /// mark of this bundle and target, though perhaps from another user's folder.
    pub(super) fn orphans(
        &self,
        node: &str,
        settings: &Json,
        is_claimed: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<(String, Json)>> {
        let mark = |settings: &Json| {
            settings["deployment"]["metadata_file_path"]
                .as_str()
                .map(|path| path.rsplit('/').take(4).map(String::from).collect::<Vec<_>>())
        };
        let mut found = Vec::new();
        for id in
            self.workspace.find(kind(node), settings)?.into_iter().filter(|id| !is_claimed(id))
        {
            found.extend(
                self.workspace
                    .get(kind(node), &id)?
                    .filter(|live| mark(live) == mark(settings))
                    .map(|live| (id, live)),
            );
        }
        Ok(found)
    }

    /// `resources.TYPE.KEY` for a key of the bundle or of its state.
    pub fn node_named(&self, key: &str, state: &State) -> Result<String> {
        let configured = self.tree.entries_at("resources").iter().flat_map(|kind| {
            kind.value.keys().map(move |it| format!("resources.{}.{it}", kind.key))
        });
        let nodes: indexmap::IndexSet<String> = configured
            .chain(state.entries.keys().map(|node| super::state::resource(node).into()))
            .collect();
        let found = nodes.iter().find(|node| super::plan::is_chosen(&[key.into()], node)).cloned();
        let help =
            crate::syntax::choices(key, nodes.iter().filter_map(|node| node.rsplit('.').next()))
                .unwrap_or_default();
        found.with_context(|| format!("the bundle has no resource `{key}`; {help}"))
    }

    /// Records an existing object under a key. The next deploy overwrites its settings.
    pub fn bind(&self, key: &str, id: &str) -> Result<String> {
        let mut state = self.read_state()?;
        let node = self.node_named(key, &state)?;
        ensure!(
            crate::workspace::DEPLOYABLE.contains(&kind(&node)),
            "`{node}` is of a type that `bundle` does not deploy"
        );
        if let Some((other, entry)) = state.entries.iter().find(|(other, entry)| {
            **other == node || (entry.id == id && kind(other) == kind(&node))
        }) {
            bail!("`{other}` is already bound to {}; unbind it first", entry.id);
        }
        let live = self.workspace.get(kind(&node), id)?.with_context(|| {
            format!(
                "{} has no {} with the id {id}",
                self.workspace.name(),
                kind(&node).trim_end_matches('s')
            )
        })?;
        // What the workspace computes is left out, or the next plan would take it for a setting that was removed.
        let configured = self.tree.at(&node).cloned().unwrap_or_default();
        let settings = live
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| configured.has(name))
            .map(|(name, value)| (name.clone(), value.clone()));
        state.entries.insert(
            node.clone(),
            Entry {
                id: id.into(),
                settings: self.for_the_state(&settings.collect()),
                ..Entry::default()
            },
        );
        self.push_state(&mut state).map(|()| node)
    }

    /// Forgets an object, and leaves it in the workspace.
    pub fn unbind(&self, key: &str) -> Result<String> {
        let mut state = self.read_state()?;
        let node = self.node_named(key, &state)?;
        ensure!(state.entries.contains_key(&node), "`{node}` is not deployed");
        state.entries.retain(|other, _| super::state::resource(other) != node);
        self.push_state(&mut state).map(|()| node)
    }
}
