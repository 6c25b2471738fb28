//! Uploads only the files whose content has changed. `deployment.json`, which the official CLI keeps too, lists what is
//! there; the hashes in it are ours.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::artifacts::Libraries;
use super::{Deployment, sha256};
use crate::config::files::relative;
use crate::language::notebook;

/// In a plan, a library's name starts with this, and any other file's is its path under the sync root.
const LIBRARY: &str = "artifacts:";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    version: u64,
    seq: u64,
    timestamp: String,
    files: Vec<Listed>,
    #[serde(rename = "bundlec_libraries")]
    libraries: Vec<Listed>,
    /// `file_path` and `artifact_path` at the time. The hashes say nothing about any other place.
    #[serde(rename = "bundlec_folders")]
    folders: Vec<String>,
    #[serde(flatten)]
    other: Map<String, Json>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Listed {
    local_path: String,
    is_notebook: bool,
    #[serde(rename = "bundlec_sha256")]
    hash: String,
}

#[derive(Default, Serialize)]
pub struct FileChanges {
    pub upload: Vec<String>,
    pub delete: Vec<String>,
    #[serde(skip)]
    local: BTreeMap<String, (Listed, PathBuf)>,
    #[serde(skip)]
    deployed: BTreeMap<String, Listed>,
    #[serde(skip)]
    manifest: Manifest,
}

impl FileChanges {
    pub fn is_empty(&self) -> bool {
        self.upload.is_empty() && self.delete.is_empty()
    }

    pub(super) fn fingerprint(&self) -> String {
        self.local.values().flat_map(|(file, _)| [file.local_path.as_str(), &file.hash]).collect()
    }
}

impl Deployment<'_> {
    fn remote_place(&self, name: &str) -> Result<String> {
        ensure!(
            name.split('/').all(|part| part != ".."),
            "`deployment.json` lists `{name}`, which is outside the deployment"
        );
        Ok(match name.strip_prefix(LIBRARY) {
            Some(library) => format!("{}/.internal/{library}", self.path("artifact_path")?),
            None => format!("{}/{name}", self.path("file_path")?),
        })
    }

    pub(super) fn file_changes(&self, libraries: &Libraries) -> Result<FileChanges> {
        let synced =
            self.synced_files()?.into_iter().map(|file| (relative(&file, &self.bundle.resolved().sync_root), file));
        let files: Vec<(String, PathBuf)> = synced
            .chain(libraries.files.iter().map(|(name, file)| (format!("{LIBRARY}{name}"), file.clone())))
            .collect();
        let describe = |(name, file): (String, PathBuf)| {
            let bytes = std::fs::read(&file).with_context(|| format!("cannot read `{}`", file.display()))?;
            let is_notebook = str::from_utf8(&bytes).is_ok_and(|text| notebook::recognise(&file, text, false).is_ok());
            Ok((name.clone(), (Listed { local_path: name, is_notebook, hash: sha256(&bytes) }, file)))
        };
        let local: BTreeMap<_, _> = files.into_par_iter().map(describe).collect::<Result<_>>()?;

        let stored = self
            .workspace
            .read(&self.state_file("deployment.json")?)?
            .map(|bytes| serde_json::from_slice(&bytes))
            .transpose();
        let mut manifest: Manifest = stored.context("`deployment.json` is damaged")?.unwrap_or_default();
        ensure!(
            manifest.version <= 1,
            "`deployment.json` has version {}, which this `bundle` does not know",
            manifest.version
        );
        let folders = vec![self.path("file_path")?, self.path("artifact_path")?];
        let has_moved = std::mem::replace(&mut manifest.folders, folders.clone()) != folders;
        let deployed: BTreeMap<String, Listed> = manifest
            .files
            .drain(..)
            .chain(manifest.libraries.drain(..))
            .map(|it| (it.local_path.clone(), it))
            .collect();
        let keeps =
            |name: &str| name.starts_with(LIBRARY) && self.tree.is_true_at("experimental.skip_artifact_cleanup");
        Ok(FileChanges {
            upload: local
                .iter()
                .filter(|(name, (file, _))| has_moved || deployed.get(*name) != Some(file))
                .map(|(name, _)| name.clone())
                .collect(),
            delete: deployed.keys().filter(|name| !local.contains_key(*name) && !keeps(name)).cloned().collect(),
            local,
            deployed,
            manifest,
        })
    }

    fn push_manifest(&self, changes: &FileChanges, step: u64, listed: impl Iterator<Item = Listed>) -> Result<()> {
        let (libraries, files) = listed.partition(|it| it.local_path.starts_with(LIBRARY));
        let (seq, timestamp) = (changes.manifest.seq + step, jiff::Timestamp::now().to_string());
        let manifest = Manifest { version: 1, seq, timestamp, files, libraries, ..changes.manifest.clone() };
        self.workspace.write(&self.state_file("deployment.json")?, &serde_json::to_vec(&manifest)?, true).map(drop)
    }

    /// What is about to change is first listed with no hash, so that a deploy which is cut short leaves none wrong.
    pub(super) fn upload(&self, changes: &FileChanges) -> Result<()> {
        // A notebook has no extension there, so it may stand where a new file or folder is to go.
        let changes_kind = |name: &&String| {
            changes.deployed.get(*name).is_some_and(|it| it.is_notebook != changes.local[*name].0.is_notebook)
        };
        let in_the_way: Vec<&String> = changes
            .delete
            .iter()
            .filter(|it| !it.starts_with(LIBRARY))
            .chain(changes.upload.iter().filter(changes_kind))
            .collect();
        let mut unsure = changes.deployed.clone();
        for name in changes.upload.iter().chain(&changes.delete) {
            unsure.entry(name.clone()).or_insert_with(|| changes.local[name].0.clone()).hash.clear();
        }
        self.push_manifest(changes, 1, unsure.into_values())?;
        let delete = |name: &&String| {
            self.workspace
                .delete(&self.remote_place(name)?, changes.deployed[*name].is_notebook)
                .with_context(|| format!("cannot delete `{name}`"))
        };
        self.in_parallel(&in_the_way, delete).into_iter().collect::<Result<()>>()?;
        let upload = |name: &String| {
            let (listed, file) = &changes.local[name];
            let bytes = std::fs::read(file)?;
            ensure!(sha256(&bytes) == listed.hash, "it has changed since the plan was made");
            self.workspace.write(&self.remote_place(name)?, &bytes, true).map(drop)
        };
        self.in_parallel(&changes.upload, |name| upload(name).with_context(|| format!("cannot upload `{name}`")))
            .into_iter()
            .collect()
    }

    /// Old libraries go only once no job names them any more.
    pub(super) fn finish_upload(&self, changes: &FileChanges, may_clean: bool) -> Result<()> {
        let stale: Vec<&String> = changes.delete.iter().filter(|name| name.starts_with(LIBRARY)).collect();
        stale
            .iter()
            .filter(|_| may_clean)
            .try_for_each(|name| self.workspace.delete(&self.remote_place(name)?, false))?;
        let left = stale.iter().filter(|_| !may_clean).map(|name| changes.deployed[*name].clone());
        self.push_manifest(changes, 2, changes.local.values().map(|(listed, _)| listed.clone()).chain(left))
    }
}
