//! Reads the state from the workspace, and stores it there.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::State;
use super::terraform::TerraformState;
use crate::deploy::Deployment;
use crate::workspace::{Deletion, IfExists, Workspace};

const FILE: &str = "resources.json";
const TERRAFORM_FILE: &str = "terraform.tfstate";
const BACKUP: &str = "backup";
/// The version of a new state.
const VERSION: u64 = 2;
const NEWEST_VERSION: u64 = 3;

/// What a deploy last recorded of a job, which its live settings lead to. `None` if no bundle made it.
pub fn last_deployed_job(workspace: &dyn Workspace, id: &str, live: &Json) -> Result<Option<Json>> {
    let metadata = live["deployment"]["metadata_file_path"].as_str().unwrap_or_default();
    let Some((folder, _)) = metadata.rsplit_once('/') else { return Ok(None) };
    let Some(state) = read_json::<State>(workspace, &format!("{folder}/{FILE}"))? else {
        return Ok(None);
    };
    Ok(state.entries.into_values().find(|entry| entry.id == id).map(|entry| entry.settings))
}

fn read_json<T: DeserializeOwned>(workspace: &dyn Workspace, path: &str) -> Result<Option<T>> {
    let Some(bytes) = workspace.read(path)? else { return Ok(None) };
    Ok(Some(serde_json::from_slice(&bytes).with_context(|| format!("`{path}` is damaged"))?))
}

impl Deployment<'_> {
    /// Of ours and Terraform's, the one with the higher serial counts.
    pub fn read_state(&self) -> Result<State> {
        let (own, terraform) =
            rayon::join(|| self.read_own_state(), || self.read_stored(TERRAFORM_FILE));
        let blank = State { state_version: VERSION, ..State::default() };
        let mut state = match (own?, terraform?) {
            (Some(own), Some(terraform)) if is_later(&own, &terraform)? => own,
            (_, Some(terraform)) => TerraformState::converted(&terraform, blank)
                .context("cannot take over Terraform's state")?,
            (own, None) => own.unwrap_or(blank),
        };
        self.replay_journal(&mut state);
        Ok(state)
    }

    fn read_stored<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        read_json(self.workspace, &self.state_file(name)?)
    }

    fn read_own_state(&self) -> Result<Option<State>> {
        let Some(mut state) = self.read_stored::<State>(FILE)? else { return Ok(None) };
        if let Some(local) = self
            .official_copy()
            .filter(|it| it.lineage == state.lineage && it.serial > state.serial)
        {
            state = State { is_ahead: true, ..local };
        }
        ensure!(
            is_understood(&state),
            "`{}` has version {} or features that this `bundle` does not know; upgrade, or deploy with the official CLI",
            self.state_file(FILE)?,
            state.state_version
        );
        if state.state_version < VERSION {
            upgrade(&mut state);
        }
        Ok(Some(state))
    }

    /// Where the official CLI keeps its own copies. One that it could not push is ahead of the workspace's.
    fn official_folder(&self) -> Option<PathBuf> {
        let folder = self.bundle.compilation().root.join(".databricks/bundle");
        (!self.workspace.is_embedded()).then(|| folder.join(&self.bundle.resolved().target))
    }

    fn official_copy(&self) -> Option<State> {
        serde_json::from_slice(&std::fs::read(self.official_folder()?.join(FILE)).ok()?).ok()
    }

    /// After a destroy. That tool would refuse the next state, which has another lineage.
    pub(in crate::deploy) fn retire_official_copy(&self, destroyed: &State) -> Result<()> {
        if let Some(folder) = self.official_folder()
            && self.official_copy().is_some_and(|copy| copy.lineage == destroyed.lineage)
        {
            std::fs::rename(folder.join(FILE), folder.join(FILE).with_added_extension(BACKUP))?;
        }
        Ok(())
    }

    /// Stores the state under the next serial, which makes the journal stale.
    pub(in crate::deploy) fn push_state(&self, state: &mut State) -> Result<()> {
        if state.lineage.is_empty() {
            state.lineage = uuid::Uuid::new_v4().to_string();
        }
        if std::mem::take(&mut state.is_upgraded) {
            self.back_up(FILE).context("cannot keep a copy of the older state")?;
        }
        state.serial += 1;
        self.workspace
            .write(&self.state_file(FILE)?, &serde_json::to_vec(state)?, IfExists::Replace)
            .context("cannot store the deployment's state")?;
        if std::mem::take(&mut state.is_from_terraform) {
            self.put_terraform_aside().context("cannot put Terraform's state aside")?;
        }
        self.clear_journal()
    }

    fn back_up(&self, name: &str) -> Result<()> {
        let path = self.state_file(name)?;
        if let Some(bytes) = self.workspace.read(&path)? {
            self.workspace.write(&format!("{path}.{BACKUP}"), &bytes, IfExists::Replace)?;
        }
        Ok(())
    }

    fn put_terraform_aside(&self) -> Result<()> {
        self.back_up(TERRAFORM_FILE)?;
        self.workspace.delete(&self.state_file(TERRAFORM_FILE)?, Deletion::Tree)?;
        let local =
            self.official_folder().map(|folder| folder.join("terraform").join(TERRAFORM_FILE));
        if let Some(local) = local.filter(|file| file.exists()) {
            std::fs::rename(&local, local.with_added_extension(BACKUP))?;
        }
        Ok(())
    }
}

fn is_later(own: &State, terraform: &TerraformState) -> Result<bool> {
    ensure!(
        own.lineage == terraform.lineage && own.serial != terraform.serial,
        "`{FILE}` and `{TERRAFORM_FILE}` are both in the deployment's `state_path`, and neither follows from the other; delete the one that is stale"
    );
    Ok(own.serial > terraform.serial)
}

/// Versions 0 and 1 spelt permissions and grants otherwise. Their settings are taken from the configuration.
fn upgrade(state: &mut State) {
    for (node, entry) in &mut state.entries {
        if !node.is_resource() {
            entry.settings = json!({});
        }
    }
    state.state_version = VERSION;
    state.is_ahead = true;
    state.is_upgraded = true;
}

fn is_understood(state: &State) -> bool {
    let has_features = match state.other.get("features") {
        None | Some(Json::Null) => false,
        Some(Json::Array(features)) => !features.is_empty(),
        Some(Json::Object(features)) => !features.is_empty(),
        Some(other) => *other != "",
    };
    state.state_version <= NEWEST_VERSION && !has_features
}
