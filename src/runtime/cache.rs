//! The cache: environments, Spark and the embedded package. It can be deleted at any time between runs.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use super::{Runtime, Session};

pub(super) fn folder(
    environment: &BTreeMap<String, String>,
    bundle_folder: &Path,
) -> Result<PathBuf> {
    if let Some(named) = environment.get("BUNDLE_CACHE_DIR") {
        return Ok(bundle_folder.join(named));
    }
    let usual = etcetera::choose_base_strategy().ok();
    Ok(usual.context("there is no home folder; set BUNDLE_CACHE_DIR")?.cache_dir().join("bundle"))
}

pub(super) fn is_built(folder: &Path) -> bool {
    folder.with_extension("complete").exists() && folder.exists()
}

impl Runtime {
    pub(super) fn cache(&self) -> Result<PathBuf> {
        let folder = folder(&self.inherited, &self.settings.folder)?;
        std::fs::create_dir_all(&folder).with_context(|| {
            format!("cannot write to `{}`; BUNDLE_CACHE_DIR names another folder", folder.display())
        })?;
        Ok(folder)
    }
}

impl Session {
    /// Builds a folder in the cache, unless some process has. One that was left half built is built again.
    pub(super) fn build_once(
        &self,
        name: &str,
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.runtime.cache()?.join(name);
        let turn = File::create(folder.with_extension("lock"))?;
        if turn.try_lock().is_err() {
            if !is_built(&folder) {
                self.say("Waiting for an install that another task has begun");
            }
            self.wait_until(|| turn.try_lock().ok())?;
        }
        if !is_built(&folder) {
            let complete = folder.with_extension("complete");
            std::fs::remove_file(&complete).ok();
            std::fs::remove_dir_all(&folder).ok();
            build(&folder)?;
            File::create(complete)?;
        }
        Ok(folder)
    }
}
