//! `resources.json`, which the official CLI reads and writes too. What is not understood here is carried over.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::Deployment;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    state_version: u64,
    pub lineage: String,
    pub serial: u64,
    /// By node, such as `resources.jobs.etl` or `resources.jobs.etl.permissions`.
    #[serde(rename = "state")]
    pub entries: BTreeMap<String, Entry>,
    /// Ours: the nodes that an unfinished deploy was about to create. What it finds of them is its own to adopt.
    #[serde(rename = "bundlec_creating", skip_serializing_if = "Vec::is_empty")]
    pub creating: Vec<String>,
    /// Ours: the bundle and the target that last deployed here.
    #[serde(rename = "bundlec_owner", skip_serializing_if = "String::is_empty")]
    pub owner: String,
    /// Ours: the hash of each deployed text that held a secret (`true`) or a value that was passed in (`false`).
    #[serde(rename = "bundlec_masked", skip_serializing_if = "BTreeMap::is_empty")]
    pub masked: BTreeMap<String, bool>,
    /// Whether the local journal has added to what the workspace holds.
    #[serde(skip)]
    pub is_ahead: bool,
    #[serde(flatten)]
    other: Map<String, Json>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde(rename = "__id__")]
    pub id: String,
    /// The settings as they were last sent.
    #[serde(rename = "state")]
    pub settings: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Link>,
    /// Ours: it was last deployed with `prevent_destroy`.
    #[serde(rename = "bundlec_prevent_destroy", skip_serializing_if = "std::ops::Not::not")]
    pub is_protected: bool,
    #[serde(flatten)]
    pub other: Map<String, Json>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    pub node: String,
    pub label: String,
}

/// A node's kind: its resource type, or `permissions` or `grants`.
pub fn kind(node: &str) -> &str {
    let part = |index| node.split('.').nth(index);
    part(3).or_else(|| part(1)).unwrap_or_default()
}

/// The resource that a node is, or is about.
pub fn resource(node: &str) -> &str {
    node.match_indices('.').nth(2).map_or(node, |(at, _)| &node[..at])
}

impl Deployment<'_> {
    pub fn read_state(&self) -> Result<State> {
        let path = self.state_file("resources.json")?;
        let stored = self
            .workspace
            .read(&path)?
            .map(|bytes| serde_json::from_slice::<State>(&bytes))
            .transpose();
        let stored = stored.with_context(|| format!("`{path}` is damaged"))?;
        if let Some(terraform) = self.workspace.read(&self.state_file("terraform.tfstate")?)? {
            let serial = serde_json::from_slice::<Json>(&terraform)
                .ok()
                .and_then(|it| it["serial"].as_u64())
                .unwrap_or(u64::MAX);
            if stored.as_ref().is_none_or(|state| state.serial <= serial) {
                bail!(
                    "this deployment has Terraform state; convert it first with the official CLI's `databricks bundle deployment migrate`"
                );
            }
        }
        let mut state = stored.unwrap_or(State { state_version: 2, ..State::default() });
        let has_features =
            state.other.get("features").is_some_and(|it| !it.is_null() && it.to_string().len() > 2);
        ensure!(
            (2..=3).contains(&state.state_version) && !has_features,
            "`{path}` has version {} or features that this `bundle` does not know; upgrade, or deploy with the official CLI",
            state.state_version
        );
        self.replay_journal(&mut state);
        Ok(state)
    }

    /// Stores the state under the next serial, which makes the journal stale.
    pub(super) fn push_state(&self, state: &mut State) -> Result<()> {
        if state.lineage.is_empty() {
            state.lineage = uuid::Uuid::new_v4().to_string();
        }
        state.serial += 1;
        self.workspace
            .write(&self.state_file("resources.json")?, &serde_json::to_vec(state)?, true)
            .context("cannot store the deployment's state")?;
        self.clear_journal()
    }
}

/// The nodes of one type of resource, with their permissions and grants.
pub fn of_type<'a, T>(
    nodes: &'a BTreeMap<String, T>,
    name: &str,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    nodes.range(format!("resources.{name}.")..format!("resources.{name}/"))
}
