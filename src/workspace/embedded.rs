//! The embedded side: resources in the state database, and files in a folder beside it.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};

use super::{Workspace, natural_id};
use crate::plan::{USER_NAME, local_id};
use crate::store::{Store, target_folder};

pub struct Embedded {
    state: PathBuf,
    target: String,
    /// Opened on first use, so that a plan with nothing deployed writes nothing.
    store: Mutex<Option<Store>>,
}

impl Embedded {
    pub fn new(state: &Path, target: &str) -> Embedded {
        Embedded { state: state.into(), target: target.into(), store: Mutex::default() }
    }

    /// The folder that stands for `/`.
    pub fn top(&self) -> PathBuf {
        target_folder(&self.state, "deployed", &self.target)
    }

    fn place(&self, path: &str) -> PathBuf {
        self.top().join(path_clean::clean(format!("/{path}")).strip_prefix("/").unwrap_or(Path::new("")))
    }

    fn with_store<T>(&self, act: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        match &*store {
            Some(store) => act(store),
            None => act(store.insert(Store::open(&self.state)?)),
        }
    }

    /// The folder that holds a schema's tables or a volume's files.
    fn data_folder(&self, kind: &str, id: &str) -> Option<PathBuf> {
        let (area, name) = match kind {
            "schemas" => ("tables", id.to_lowercase()),
            "volumes" => ("Volumes", id.into()),
            _ => return None,
        };
        let top = target_folder(&self.state, "data", &self.target).join(area);
        name.split('.')
            .try_fold(top, |folder, part| (!part.is_empty() && !part.contains('/')).then(|| folder.join(part)))
    }
}

impl Workspace for Embedded {
    fn name(&self) -> String {
        "the embedded engine".into()
    }

    fn is_embedded(&self) -> bool {
        true
    }

    fn current_user(&self) -> Result<Json> {
        Ok(json!({ "userName": USER_NAME, "displayName": "local", "id": local_id(USER_NAME).to_string() }))
    }

    fn look_up(&self, _: &str, name: &str) -> Result<String> {
        Ok(local_id(name).to_string())
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match std::fs::read(self.place(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => Ok(Some(other?)),
        }
    }

    /// A file is replaced, never written over, so that the links in a run's snapshot keep the old content.
    fn write(&self, path: &str, content: &[u8], overwrite: bool) -> Result<bool> {
        self.with_store(|_| Ok(()))?;
        let place = self.place(path);
        std::fs::create_dir_all(place.parent().context("a file needs a name")?)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.state)?;
        draft.write_all(content)?;
        // A script may be the program of a `command_task`.
        draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        match if overwrite { draft.persist(place) } else { draft.persist_noclobber(place) } {
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => Ok(other.map(|_| true)?),
        }
    }

    fn delete(&self, path: &str, _: bool) -> Result<()> {
        let place = self.place(path);
        match if place.is_dir() { std::fs::remove_dir_all(place) } else { std::fs::remove_file(place) } {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => Ok(other?),
        }
    }

    /// Only the user can read the state folder, whatever `permissions` say.
    fn share_folder(&self, _: &str, _: &[Json]) -> Result<()> {
        Ok(())
    }

    fn get(&self, kind: &str, id: &str) -> Result<Option<Json>> {
        let text = if Store::exists(&self.state) {
            self.with_store(|store| store.resource(&self.target, kind, id))?
        } else {
            None
        };
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    fn find(&self, kind: &str, settings: &Json) -> Result<Vec<String>> {
        let name = settings["name"].as_str().filter(|_| Store::exists(&self.state));
        let ids = name
            .map_or(Ok(Vec::new()), |name| self.with_store(|store| store.resources_named(&self.target, kind, name)))?;
        Ok(ids.into_iter().filter(|id| natural_id(kind, settings).is_none_or(|own| own == *id)).collect())
    }

    fn create(&self, kind: &str, settings: &Json) -> Result<String> {
        let id = natural_id(kind, settings).unwrap_or_else(|| local_id(&uuid::Uuid::new_v4().to_string()).to_string());
        self.update(kind, &id, settings).map(|()| id)
    }

    fn update(&self, kind: &str, id: &str, settings: &Json) -> Result<()> {
        self.with_store(|store| {
            store.put_resource(&self.target, kind, id, settings["name"].as_str(), &settings.to_string())
        })?;
        Ok(self.data_folder(kind, id).map_or(Ok(()), std::fs::create_dir_all)?)
    }

    fn remove(&self, kind: &str, id: &str, _: &Json) -> Result<()> {
        self.data_folder(kind, id).filter(|folder| folder.exists()).map_or(Ok(()), std::fs::remove_dir_all)?;
        self.with_store(|store| store.remove_resource(&self.target, kind, id))
    }

    fn is_running(&self, kind: &str, id: &str) -> Result<bool> {
        self.with_store(|store| {
            let runs = store
                .active_owners()?
                .iter()
                .map(|owner| store.runs_owned_by(owner))
                .collect::<Result<Vec<_>>>()?
                .concat();
            Ok(kind == "jobs" && runs.iter().any(|run| run.job_id.to_string() == id))
        })
    }

    fn url(&self, _: &str, _: &str) -> Option<String> {
        None
    }
}
