//! `deploy.lock`, in the official CLI's form.

use anyhow::{Result, bail};
use serde_json::{Value as Json, json};

use super::Deployment;

impl Deployment<'_> {
    /// Runs `work` while holding the lock, unless the target turns locking off.
    pub fn locked<T>(&self, force: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.tree.at("bundle.deployment.lock.enabled").and_then(|it| it.as_bool()) == Some(false)
        {
            return work();
        }
        let (path, id) = (self.state_file("deploy.lock")?, uuid::Uuid::new_v4().to_string());
        let force = force || self.tree.is_true_at("bundle.deployment.lock.force");
        let holder = || -> Result<Json> {
            Ok(self
                .workspace
                .read(&path)?
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .unwrap_or_default())
        };
        let claim = json!({ "ID": id, "AcquisitionTime": jiff::Timestamp::now(), "IsForced": force, "User": self.user });
        // Reading it back also settles a write that was repeated after its answer was lost.
        self.workspace.write(&path, claim.to_string().as_bytes(), force)?;
        let held = holder()?;
        if held["ID"] != id {
            let [user, time] =
                ["User", "AcquisitionTime"].map(|field| held[field].as_str().unwrap_or("unknown"));
            bail!(
                "{user} has held the deploy lock since {time}; if that deploy is no longer running, use `--force-lock`"
            );
        }
        let outcome = work();
        let released = holder().and_then(|held| {
            if held["ID"] == id {
                self.workspace.delete(&path, crate::workspace::Deletion::Tree)
            } else {
                Ok(())
            }
        });
        outcome.and_then(|value| released.map(|()| value))
    }
}
