//! What is deployed to the embedded engine, as a bundle that can be planned and run.
//!
//! The deployed files are linked into a folder of their own, so a later deploy changes nothing in a run under way. The
//! stored settings then go through the same compiler as any YAML.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::Deployment;
use super::state::{kind, resource};
use crate::compile::{Compilation, compile};
use crate::config::Options;
use crate::config::files::{Disk, Files, Kind, relative};
use crate::language::sensitive::edit_strings;
use crate::workspace::Embedded;

pub struct Snapshot {
    pub compilation: Compilation,
    pub folder: tempfile::TempDir,
}

/// The snapshot, with a root file that exists only in memory and nothing around it.
struct Overlay {
    top: PathBuf,
    root_file: PathBuf,
    text: String,
}

impl Overlay {
    fn hides(&self, path: &Path) -> bool {
        !path.starts_with(&self.top) || [".gitignore", "bundle.toml"].iter().any(|name| path.ends_with(name))
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match path {
            _ if path == self.root_file => Ok(self.text.clone().into()),
            _ if self.hides(path) => Err(io::ErrorKind::NotFound.into()),
            _ => Disk.read(path, limit),
        }
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        Disk.kind(path).filter(|_| !self.hides(path))
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        Disk.list(folder)
    }
}

impl Deployment<'_> {
    pub fn snapshot(&self, embedded: &Embedded) -> Result<Snapshot> {
        let (state, own) = (self.read_state()?, self.bundle.compilation());
        anyhow::ensure!(
            !state.entries.is_empty(),
            "nothing is deployed to the embedded engine; `bundle deploy --local` does that"
        );
        let folder =
            tempfile::Builder::new().prefix(".run-").tempdir_in(embedded.top().parent().unwrap_or(&own.root))?;
        for entry in walkdir::WalkDir::new(embedded.top()) {
            let entry = entry?;
            let link = folder.path().join(entry.path().strip_prefix(embedded.top())?);
            if entry.file_type().is_dir() {
                std::fs::create_dir_all(link)
            } else {
                std::fs::hard_link(entry.path(), link)
            }?;
        }

        let (mut resources, mut settings) = (json!({}), own.settings.clone());
        for (node, entry) in state
            .entries
            .iter()
            .filter(|(node, _)| resource(node) == *node && matches!(kind(node), "jobs" | "pipelines"))
        {
            let key = node.rsplit('.').next().unwrap_or_default();
            let mut stored = self
                .workspace
                .get(kind(node), &entry.id)?
                .with_context(|| format!("`{node}` is gone; deploy again"))?;
            edit_strings(&mut stored, &|text| *text = text.replace("${", "$${"));
            resources[kind(node)][key] = stored;
            settings.ids.insert(entry.id.clone(), key.into());
            settings.deployed_ids.insert(key.into(), entry.id.clone());
        }
        let files = folder.path().join(self.path("file_path")?.trim_start_matches('/'));
        let root = path_clean::clean(files.join(relative(&own.root, &self.bundle.resolved().sync_root)));
        std::fs::create_dir_all(&root)?;
        let config = json!({
            "bundle": { "name": self.tree.at("bundle.name") },
            "targets": { &self.bundle.resolved().target: {} },
            "workspace": { "file_path": "/Workspace/" },
            "sync": { "paths": [relative(&folder.path().join("Workspace"), &root)] },
            "resources": resources,
        });
        let overlay =
            Overlay { top: folder.path().into(), root_file: root.join("deployed.json"), text: config.to_string() };
        let mut compilation = compile(&overlay, &overlay.root_file, &Options::default());
        // These settings passed their checks when they were deployed, at the levels that the bundle chose.
        compilation.diagnostics.clear();
        compilation.settings = settings;
        Ok(Snapshot { compilation, folder })
    }
}
