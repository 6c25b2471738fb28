//! `deploy.lock`, in the official CLI's form.

use anyhow::{Result, bail};
use serde_json::{Value as Json, json};

use super::Deployment;
use crate::workspace::{Deletion, Workspace};

pub struct Lock<'a> {
    workspace: &'a dyn Workspace,
    path: String,
    id: String,
}

impl<'a> Deployment<'a> {
    /// `None` if the target turns locking off.
    pub fn lock(&self, force: bool) -> Result<Option<Lock<'a>>> {
        if self.tree.at("bundle.deployment.lock.enabled").and_then(|it| it.as_bool()) == Some(false)
        {
            return Ok(None);
        }
        let (path, id) = (self.state_file("deploy.lock")?, uuid::Uuid::new_v4().to_string());
        let lock = Lock { workspace: self.workspace, path, id };
        let force = force || self.tree.is_true_at("bundle.deployment.lock.force");
        let claim = json!({ "ID": lock.id, "AcquisitionTime": jiff::Timestamp::now(), "IsForced": force, "User": self.user });
        // Reading it back also settles a write that was repeated after its answer was lost.
        self.workspace.write(&lock.path, claim.to_string().as_bytes(), force)?;
        let held = lock.holder()?;
        if held["ID"] != lock.id {
            let [user, time] =
                ["User", "AcquisitionTime"].map(|field| held[field].as_str().unwrap_or("unknown"));
            bail!(
                "{user} has held the deploy lock since {time}; if that deploy is no longer running, use `--force-lock`"
            );
        }
        Ok(Some(lock))
    }
}

impl Lock<'_> {
    fn holder(&self) -> Result<Json> {
        let bytes = self.workspace.read(&self.path)?.unwrap_or_default();
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    /// Unless another deploy has taken it by force.
    pub fn release(&self) -> Result<()> {
        if self.holder()?["ID"] == self.id {
            self.workspace.delete(&self.path, Deletion::Tree)?;
        }
        Ok(())
    }
}
