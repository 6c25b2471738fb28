//! The embedded side: resources in the state database, and files in a folder beside it.

use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};

use super::{Deletion, EXTENSIONS_FIELD, SOURCE_FIELD, Stamps, Workspace, natural_id, snapshots};
use crate::plan::{USER_NAME, local_id};
use crate::store::{ONE_OFF, Resource, Store, owner, target_folder};

pub struct Embedded {
    state: PathBuf,
    target: String,
    /// Opened on first use, so that a plan with nothing deployed writes nothing.
    store: Mutex<Option<Store>>,
}

/// The path in full: `/Users/x` is `/Workspace/Users/x`.
pub fn in_workspace(path: &str) -> String {
    let clean = path_clean::clean(format!("/{path}"));
    let is_whole = ["/Workspace", "/Volumes", "/dbfs"].iter().any(|top| clean.starts_with(top));
    format!("{}{}", if is_whole { "" } else { "/Workspace" }, clean.display())
        .trim_end_matches('/')
        .into()
}

impl Embedded {
    pub fn new(state: &Path, target: &str) -> Embedded {
        Embedded { state: state.into(), target: target.into(), store: Mutex::default() }
    }

    /// The folder that stands for `/`.
    pub fn top(&self) -> PathBuf {
        target_folder(&self.state, "deployed", &self.target)
    }

    /// No `..` leads out of the folder. A volume's files are with the rest of the target's data.
    pub fn place(&self, path: &str) -> PathBuf {
        let path = in_workspace(path);
        let top = if path.starts_with("/Volumes") {
            target_folder(&self.state, "data", &self.target)
        } else {
            self.top()
        };
        top.join(&path[1..])
    }

    pub fn make_folder(&self, path: &str) -> std::io::Result<()> {
        std::fs::create_dir_all(self.place(path))
            .map(|()| snapshots::outdate(&self.state, &self.target))
    }

    /// A file is replaced, never written over, so that the links in a run's snapshot keep the old content.
    pub fn write_from(&self, path: &str, mut content: impl Read, overwrite: bool) -> Result<bool> {
        self.with_store(|_| Ok(()))?;
        let place = self.place(path);
        std::fs::create_dir_all(place.parent().context("a file needs a name")?)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.state)?;
        std::io::copy(&mut content, draft.as_file_mut())?;
        // A script may be the program of a `command_task`.
        draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let placed = if overwrite { draft.persist(place) } else { draft.persist_noclobber(place) };
        match placed {
            Ok(_) => snapshots::outdate(&self.state, &self.target),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            Err(failure) => return Err(failure.into()),
        }
        Ok(true)
    }

    /// A key that is taken gets the id as a suffix.
    fn key_for(&self, store: &Store, kind: &str, id: &str, settings: &Json) -> Result<String> {
        let Some(wanted) = settings[SOURCE_FIELD]["key"].as_str() else {
            return Ok(format!("{}_{id}", kind.trim_end_matches('s')));
        };
        let rivals = store.resources_keyed(&self.target, wanted)?;
        let own = rivals.iter().find(|it| it.id == id).map(|it| it.key.clone());
        Ok(own.unwrap_or_else(|| {
            if rivals.iter().any(|it| it.key == wanted) {
                format!("{wanted}_{id}")
            } else {
                wanted.into()
            }
        }))
    }

    /// A running `bundle serve` hears of each change.
    fn change(&self, act: impl FnOnce(&Store) -> Result<()>) -> Result<()> {
        self.with_store(|store| store.atomically(|| act(store)))
            .map(|()| owner::wake_others(&self.state, ""))
    }

    fn with_store<T>(&self, act: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let mut store = crate::lock(&self.store);
        match &*store {
            Some(store) => act(store),
            None => act(store.insert(Store::open(&self.state)?)),
        }
    }

    /// The folder that holds a schema's tables or a volume's files.
    pub fn data_folder(&self, kind: &str, id: &str) -> Option<PathBuf> {
        let (area, name) = match kind {
            "schemas" => ("tables", id.to_lowercase()),
            "volumes" => ("Volumes", id.into()),
            _ => return None,
        };
        let top = target_folder(&self.state, "data", &self.target).join(area);
        name.split('.').try_fold(top, |folder, part| {
            (!part.is_empty() && !part.contains('/')).then(|| folder.join(part))
        })
    }
}

impl Workspace for Embedded {
    fn name(&self) -> String {
        "the embedded engine".into()
    }

    fn is_embedded(&self) -> bool {
        true
    }

    fn has_extensions(&self) -> bool {
        true
    }

    fn current_user(&self) -> Result<Json> {
        Ok(
            json!({ "userName": USER_NAME, "displayName": "local", "id": local_id(USER_NAME).to_string(), "active": true, EXTENSIONS_FIELD: true }),
        )
    }

    fn look_up(&self, kind: &str, name: &str) -> Result<String> {
        Ok(self
            .find(&format!("{kind}s"), &json!({ "name": name }))?
            .pop()
            .unwrap_or(local_id(name).to_string()))
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match std::fs::read(self.place(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => Ok(Some(other?)),
        }
    }

    fn list(&self, folder: &str) -> Result<Stamps> {
        let mut stamps = Stamps::default();
        for entry in std::fs::read_dir(self.place(folder)).into_iter().flatten().flatten() {
            let Ok(facts) = entry.metadata() else { continue };
            let stamp = format!("{} {}.{}", facts.len(), facts.mtime(), facts.mtime_nsec());
            stamps.insert(entry.file_name().to_string_lossy().into(), stamp);
        }
        Ok(stamps)
    }

    fn collect_task_files(&self) -> Result<()> {
        snapshots::collect_task_files(&self.state, &self.target)
    }

    fn hold_runs(&self) -> Result<Option<std::fs::File>> {
        self.with_store(|_| Ok(()))?;
        let gate = snapshots::gate(&self.state, &self.target)?;
        gate.lock()?;
        Ok(Some(gate))
    }

    fn write(&self, path: &str, content: &[u8], overwrite: bool) -> Result<bool> {
        self.write_from(path, content, overwrite)
    }

    fn delete(&self, path: &str, deletion: Deletion) -> Result<()> {
        let place = self.place(path);
        if deletion == Deletion::FolderIfEmpty
            && place.read_dir().is_ok_and(|mut inside| inside.next().is_some())
        {
            return Ok(());
        }
        match if place.is_dir() {
            std::fs::remove_dir_all(place)
        } else {
            std::fs::remove_file(place)
        } {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => Ok(other.map(|()| snapshots::outdate(&self.state, &self.target))?),
        }
    }

    /// Only the user can read the state folder, whatever `permissions` say.
    fn share_folder(&self, _: &str, _: &[Json]) -> Result<()> {
        Ok(())
    }

    fn get(&self, kind: &str, id: &str) -> Result<Option<Json>> {
        let found = Store::exists(&self.state)
            .then(|| self.with_store(|store| store.resource(&self.target, kind, id)));
        Ok(found.transpose()?.flatten().map(|it| it.settings))
    }

    fn find(&self, kind: &str, settings: &Json) -> Result<Vec<String>> {
        let name = settings["name"].as_str().filter(|_| Store::exists(&self.state));
        let ids = name.map_or(Ok(Vec::new()), |name| {
            self.with_store(|store| store.resources_named(&self.target, kind, name))
        })?;
        Ok(ids
            .into_iter()
            .filter(|id| natural_id(kind, settings).is_none_or(|own| own == *id))
            .collect())
    }

    fn create(&self, kind: &str, settings: &Json) -> Result<String> {
        let id = natural_id(kind, settings)
            .unwrap_or_else(|| local_id(&uuid::Uuid::new_v4().to_string()).to_string());
        self.update(kind, &id, settings).map(|()| id)
    }

    fn update(&self, kind: &str, id: &str, settings: &Json) -> Result<()> {
        if let Some(new) = natural_id(kind, settings).filter(|new| kind == "volumes" && new != id) {
            let folders = self
                .data_folder(kind, id)
                .filter(|it| it.exists())
                .zip(self.data_folder(kind, &new));
            folders.map(|(from, to)| std::fs::rename(from, to)).transpose()?;
            return self
                .update(kind, &new, settings)
                .and_then(|()| self.change(|store| store.remove_resource(&self.target, kind, id)));
        }
        self.change(|store| {
            let key = if ["jobs", "pipelines", ONE_OFF].contains(&kind) {
                self.key_for(store, kind, id, settings)?
            } else {
                String::new()
            };
            let (target, created) = (self.target.clone(), crate::engine::now());
            let resource = Resource {
                target,
                kind: kind.into(),
                id: id.into(),
                key,
                created,
                settings: settings.clone(),
            };
            store.put_resource(&resource)?;
            if kind == "jobs" {
                crate::engine::triggers::forget_paused(store, &resource)
            } else {
                Ok(())
            }
        })?;
        Ok(self.data_folder(kind, id).map_or(Ok(()), std::fs::create_dir_all)?)
    }

    fn remove(&self, kind: &str, id: &str, _: &Json) -> Result<()> {
        self.data_folder(kind, id)
            .filter(|folder| folder.exists())
            .map_or(Ok(()), std::fs::remove_dir_all)?;
        self.change(|store| store.remove_resource(&self.target, kind, id))
    }

    fn is_running(&self, kind: &str, id: &str) -> Result<bool> {
        self.with_store(|store| {
            let runs = store.runs(
                &*self.target,
                crate::store::Filter {
                    is_active: Some(true),
                    limit: usize::MAX >> 1,
                    ..Default::default()
                },
            )?;
            Ok(matches!(kind, "jobs" | "pipelines")
                && runs.iter().any(|run| run.job_id.to_string() == id))
        })
    }

    fn url(&self, _: &str, _: &str) -> Option<String> {
        None
    }
}
