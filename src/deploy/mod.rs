//! A three-way diff of the configuration, the last applied state and the live state, and how it is applied. It is
//! written once over `Workspace`.

mod adopt;
mod apply;
mod artifacts;
mod desired;
pub mod diff;
mod files;
mod identity;
mod journal;
mod lock;
mod plan;
mod planning;
mod refusals;
mod renames;
mod secrets;
mod stand_ins;
pub mod state;
mod sync;

use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

pub use apply::Progress;
pub use plan::{Action, Plan, Step};

use crate::compile::Checked;
use crate::language::sensitive::{Masker, Secret, secrets_of};
use crate::syntax::Node;
use crate::workspace::Workspace;

/// How many calls are in flight at once. The workspace's rate limits slow them further if need be.
const CALLS_AT_ONCE: usize = 16;

/// One target of a bundle, in one workspace.
pub struct Deployment<'a> {
    bundle: Checked<'a>,
    pub workspace: &'a dyn Workspace,
    /// The configuration, with the current user and the lookups filled in.
    pub tree: Node,
    user: String,
    /// The values of the variables whose names say that they are secret.
    sensitive: Vec<Secret>,
    /// For those and the secrets of scopes.
    masker: Masker,
    /// Where the journal is kept.
    local_folder: PathBuf,
    /// Our own files that are never uploaded, such as a saved plan, which would otherwise outdate itself.
    pub left_out: Vec<PathBuf>,
    opened: std::time::SystemTime,
    callers: rayon::ThreadPool,
    creates: std::sync::RwLock<()>,
}

impl<'a> Deployment<'a> {
    pub fn open(
        bundle: Checked<'a>,
        workspace: &'a dyn Workspace,
        local_folder: PathBuf,
        masker: &Masker,
    ) -> Result<Deployment<'a>> {
        let (tree, user) = identity::complete(&bundle.resolved().tree, workspace)?;
        let callers = rayon::ThreadPoolBuilder::new()
            .num_threads(if workspace.is_embedded() { 0 } else { CALLS_AT_ONCE })
            .build()?;
        let sensitive = secrets_of(&tree);
        Ok(Deployment {
            bundle,
            workspace,
            masker: masker.with(&sensitive),
            sensitive,
            tree,
            user,
            local_folder,
            left_out: Vec::new(),
            opened: std::time::SystemTime::now(),
            creates: Default::default(),
            callers,
        })
    }

    /// One of the five workspace paths.
    pub fn path(&self, key: &str) -> Result<String> {
        let path = self
            .tree
            .get("workspace")
            .and_then(|it| it.get(key))
            .context("the workspace paths are missing")?;
        let text = path.known_str().with_context(|| {
            format!(
                "`workspace.{key}` uses a variable that has no value: {}",
                path.as_str().unwrap_or_default()
            )
        })?;
        Ok(text.trim_end_matches('/').into())
    }

    fn state_file(&self, name: &str) -> Result<String> {
        Ok(format!("{}/{name}", self.path("state_path")?))
    }

    fn in_parallel<'i, T: Sync, R: Send>(
        &self,
        items: &'i [T],
        call: impl Fn(&'i T) -> R + Send + Sync,
    ) -> Vec<R> {
        self.callers.install(|| items.par_iter().with_max_len(1).map(call).collect())
    }
}

fn sha256(bytes: &[u8]) -> String {
    use sha2::Digest;
    crate::hex(&sha2::Sha256::digest(bytes))
}
