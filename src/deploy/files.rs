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
use crate::workspace::{Deletion, Stamps};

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
    /// As the workspace listed it after its upload.
    #[serde(rename = "bundlec_stamp", skip_serializing_if = "String::is_empty")]
    stamp: String,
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

impl Listed {
    fn stamp_in(&self, folder: &Stamps) -> Option<String> {
        let find =
            |path: &str| folder.get(path.strip_prefix(LIBRARY).unwrap_or(path).rsplit('/').next()?);
        find(&self.local_path).or_else(|| find(self.stored_name())).cloned()
    }

    /// A notebook has no extension in the workspace.
    fn stored_name(&self) -> &str {
        self.local_path
            .rsplit_once('.')
            .filter(|_| self.is_notebook)
            .map_or(&self.local_path, |(stem, _)| stem)
    }
}

/// A run's holds secrets. It is known by its content, since it may have any name.
fn is_a_saved_plan(bytes: &[u8]) -> bool {
    if memchr::memmem::find(bytes, b"\"plan_version\"").is_none() {
        return false;
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let Ok(fields) = serde_json::from_str::<Map<String, Json>>(&text) else { return false };
    fields.contains_key("plan_version")
        && (fields.contains_key("tasks") || fields.contains_key("plan"))
}

impl FileChanges {
    /// Whether a deployed file stands where a new file or folder is to go.
    fn is_in_the_way(&self, name: &str) -> bool {
        let Some(old) = self.deployed.get(name) else { return false };
        let (stored, folder) = (old.stored_name(), format!("{}/", old.stored_name()));
        let from = |start: &str| {
            self.local.range(start.to_string()..).map(|(_, (file, _))| file).take_while({
                let start = start.to_string();
                move |it| it.local_path.starts_with(&start)
            })
        };
        match self.local.get(name) {
            Some((new, _)) => new.is_notebook != old.is_notebook,
            None => {
                let mut places = std::iter::once(stored)
                    .chain(stored.match_indices('/').map(|(at, _)| &stored[..at]));
                from(&folder).next().is_some()
                    || places.any(|place| {
                        from(&format!("{place}."))
                            .chain(from(place).take(1))
                            .any(|it| it.stored_name() == place)
                    })
            }
        }
    }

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

    /// Unless it `is_whole`, resources that are left as they are may still use the files that have gone.
    pub(super) fn file_changes(
        &self,
        libraries: &Libraries,
        is_whole: bool,
    ) -> Result<FileChanges> {
        let synced = self
            .synced_files()?
            .into_iter()
            .map(|file| (relative(&file, &self.bundle.resolved().sync_root), file));
        let files: Vec<(String, PathBuf)> = synced
            .chain(
                libraries
                    .files
                    .iter()
                    .map(|(name, file)| (format!("{LIBRARY}{name}"), file.clone())),
            )
            .collect();
        let describe = |(name, file): (String, PathBuf)| {
            let bytes = std::fs::read(&file)
                .with_context(|| format!("cannot read `{}`", file.display()))?;
            if is_a_saved_plan(&bytes) {
                return Ok(None);
            }
            let is_notebook = str::from_utf8(&bytes)
                .is_ok_and(|text| notebook::recognise(&file, text, false).is_ok());
            let listed = Listed {
                local_path: name.clone(),
                is_notebook,
                hash: sha256(&bytes),
                ..Listed::default()
            };
            Ok(Some((name, (listed, file))))
        };
        let described: Vec<_> = files.into_par_iter().map(describe).collect::<Result<_>>()?;
        let local: BTreeMap<_, _> = described.into_iter().flatten().collect();

        let mut names = foldhash::HashMap::default();
        let used: foldhash::HashSet<&PathBuf> =
            self.bundle.resolved().local_paths.values().flatten().map(|it| &it.path).collect();
        for (listed, file) in local.values() {
            if let Some((other, other_file)) =
                names.insert(listed.stored_name(), (&listed.local_path, file))
            {
                let is_harmless = self.workspace.has_extensions()
                    && !used.contains(file)
                    && !used.contains(other_file);
                ensure!(
                    is_harmless,
                    "`{other}` and `{}` would overwrite each other, since a notebook loses its extension; rename or exclude one",
                    listed.local_path
                );
            }
        }

        let stored = self
            .workspace
            .read(&self.state_file("deployment.json")?)?
            .map(|bytes| serde_json::from_slice(&bytes))
            .transpose();
        let mut manifest: Manifest =
            stored.context("`deployment.json` is damaged")?.unwrap_or_default();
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
        let mut unchanged = Vec::new();
        for (name, (file, _)) in local.iter().filter(|_| !has_moved) {
            let is_same =
                |old: &&Listed| old.hash == file.hash && old.is_notebook == file.is_notebook;
            unchanged.extend(deployed.get(name).filter(is_same));
        }
        let intact = self.intact_files(&unchanged)?;
        let keeps = |name: &str| {
            name.starts_with(LIBRARY) && self.tree.is_true_at("experimental.skip_artifact_cleanup")
        };
        let mut changes = FileChanges {
            upload: local.keys().filter(|name| !intact.contains(*name)).cloned().collect(),
            delete: deployed
                .keys()
                .filter(|name| !local.contains_key(*name) && !keeps(name))
                .cloned()
                .collect(),
            local,
            deployed,
            manifest,
        };
        changes.delete = std::mem::take(&mut changes.delete)
            .into_iter()
            .filter(|name| is_whole || changes.is_in_the_way(name))
            .collect();
        Ok(changes)
    }

    /// The names of those that nobody has deleted or edited in the workspace.
    fn intact_files(&self, files: &[&Listed]) -> Result<foldhash::HashSet<String>> {
        self.workspace.collect_task_files()?;
        let stamps = self.stamps(files)?;
        let is_intact = |file: &&&Listed| {
            stamps
                .get(&file.local_path)
                .is_some_and(|it| file.stamp.is_empty() || *it == file.stamp)
        };
        Ok(files.iter().filter(is_intact).map(|it| it.local_path.clone()).collect())
    }

    /// By name, for the files that are in the workspace. It takes one call for each folder.
    fn stamps(&self, files: &[&Listed]) -> Result<Stamps> {
        let mut by_folder: BTreeMap<String, Vec<&Listed>> = BTreeMap::new();
        for file in files {
            let place = self.remote_place(&file.local_path)?;
            by_folder
                .entry(place.rsplit_once('/').unwrap_or_default().0.into())
                .or_default()
                .push(file);
        }
        let folders: Vec<_> = by_folder.into_iter().collect();
        let listings = self.in_parallel(&folders, |(folder, _)| {
            // The call that lists folders does not reach into volumes.
            (!folder.starts_with("/Volumes/")).then(|| self.workspace.list(folder)).transpose()
        });
        let mut stamps = Stamps::default();
        for ((_, files), listing) in folders.iter().zip(listings) {
            let listing = listing?;
            for file in files {
                let stamp = listing.as_ref().map_or(Some(String::new()), |it| file.stamp_in(it));
                stamps.extend(stamp.map(|stamp| (file.local_path.clone(), stamp)));
            }
        }
        Ok(stamps)
    }

    fn push_manifest(
        &self,
        changes: &FileChanges,
        step: u64,
        listed: impl Iterator<Item = Listed>,
    ) -> Result<()> {
        let (libraries, files) = listed.partition(|it| it.local_path.starts_with(LIBRARY));
        let (seq, timestamp) = (changes.manifest.seq + step, jiff::Timestamp::now().to_string());
        let manifest =
            Manifest { version: 1, seq, timestamp, files, libraries, ..changes.manifest.clone() };
        self.workspace
            .write(&self.state_file("deployment.json")?, &serde_json::to_vec(&manifest)?, true)
            .map(drop)
    }

    /// What is about to change is first listed with no hash, so that a deploy which is cut short leaves none wrong.
    pub(super) fn upload(&self, changes: &FileChanges) -> Result<()> {
        let in_the_way: Vec<&String> = changes
            .delete
            .iter()
            .chain(&changes.upload)
            .filter(|name| changes.is_in_the_way(name))
            .collect();
        let mut unsure = changes.deployed.clone();
        for name in changes.upload.iter().chain(&changes.delete) {
            unsure
                .entry(name.clone())
                .or_insert_with(|| changes.local[name].0.clone())
                .hash
                .clear();
        }
        self.push_manifest(changes, 1, unsure.into_values())?;
        self.delete_files(changes, &in_the_way)?;
        let upload = |name: &String| {
            let (listed, file) = &changes.local[name];
            let bytes = std::fs::read(file)?;
            ensure!(sha256(&bytes) == listed.hash, "it has changed since the plan was made");
            self.workspace.write(&self.remote_place(name)?, &bytes, true).map(drop)
        };
        self.in_parallel(&changes.upload, |name| {
            upload(name).with_context(|| format!("cannot upload `{name}`"))
        })
        .into_iter()
        .collect()
    }

    fn delete_files(&self, changes: &FileChanges, names: &[&String]) -> Result<()> {
        let delete = |name: &&String| {
            let deletion = if changes.deployed[*name].is_notebook {
                Deletion::Notebook
            } else {
                Deletion::Tree
            };
            self.workspace
                .delete(&self.remote_place(name)?, deletion)
                .with_context(|| format!("cannot delete `{name}`"))
        };
        self.in_parallel(names, delete).into_iter().collect()
    }

    /// Old files go only once no resource names them any more.
    pub(super) fn finish_upload(&self, changes: &FileChanges, may_clean: bool) -> Result<()> {
        let (gone, stale): (Vec<&String>, _) =
            changes.delete.iter().partition(|name| changes.is_in_the_way(name));
        let stale = if may_clean { stale } else { Vec::new() };
        self.delete_files(changes, &stale)?;
        let mut listed = changes.deployed.clone();
        gone.into_iter().chain(stale).for_each(|name| drop(listed.remove(name)));
        let mut unstamped: BTreeMap<&String, &Listed> = BTreeMap::new();
        unstamped.extend(changes.upload.iter().map(|name| (name, &changes.local[name].0)));
        for (name, (file, _)) in &changes.local {
            if listed.get(name).is_none_or(|it| it.stamp.is_empty()) {
                unstamped.insert(name, file);
            }
        }
        let mut stamps = self.stamps(&unstamped.values().copied().collect::<Vec<_>>())?;
        for (name, file) in unstamped {
            let stamp = stamps.remove(name).unwrap_or_default();
            listed.insert(name.clone(), Listed { stamp, ..file.clone() });
        }
        self.push_manifest(changes, 2, listed.into_values())
    }
}
