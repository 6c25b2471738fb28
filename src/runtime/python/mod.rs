//! Python for tasks: an environment for each set of libraries, and in each a warm interpreter that forks once a task.

mod environments;
mod fork_server;
mod package;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use foldhash::HashMap;

pub(super) use environments::fingerprint;
pub use environments::{InstallError, Libraries, site_packages};
pub use fork_server::{Channel, Preload};
pub(super) use package::embedded_files;

use super::{Runtime, Session, lock};
use fork_server::ForkServer;

/// A lock for each set of libraries, so that one slow install holds up only the tasks that need it.
type Slot = Arc<Mutex<Option<Arc<ForkServer>>>>;

#[derive(Default)]
pub(super) struct Interpreters {
    servers: Mutex<HashMap<(Libraries, Option<PathBuf>), Slot>>,
    base: Mutex<Option<Arc<environments::Base>>>,
}

impl Runtime {
    pub(super) fn python_package(&self) -> Result<PathBuf> {
        package::unpack(&self.cache()?)
    }

    /// The interpreter that `bundle.toml` names, else the active virtual environment's, the bundle's `.venv` or `python3`.
    pub(super) fn base_python(&self) -> PathBuf {
        let environments = self
            .inherited
            .get("VIRTUAL_ENV")
            .map(PathBuf::from)
            .into_iter()
            .chain([self.settings.folder.join(".venv")]);
        let found =
            || environments.map(|folder| folder.join("bin/python")).find(|python| python.exists());
        let named = |name: &String| {
            if name.contains('/') { self.settings.folder.join(name) } else { name.into() }
        };
        self.settings.run.python.as_ref().map(named).or_else(found).unwrap_or("python3".into())
    }
}

impl Session {
    /// A new Python process that has these libraries and waits for its request.
    pub fn python(&self, libraries: &Libraries, preload: Preload) -> Result<Channel<'_>> {
        let spark =
            if preload == Preload::Nothing { None } else { self.installed_spark_packages() };
        let slot = lock(&self.runtime.python.servers)
            .entry((libraries.clone(), spark.clone()))
            .or_default()
            .clone();
        let server = {
            let mut slot = self.wait_for(&slot)?;
            match slot.as_ref().filter(|server| server.is_alive()) {
                Some(server) => server.clone(),
                None => slot
                    .insert(ForkServer::start(self, &self.interpreter(libraries)?, spark)?.into())
                    .clone(),
            }
        };
        server.fork(self, preload)
    }

    /// Takes a lock that another task may hold through a long install, unless this one is stopped first.
    pub(super) fn wait_for<'a, T>(
        &self,
        mutex: &'a Mutex<T>,
    ) -> Result<std::sync::MutexGuard<'a, T>> {
        self.wait_until(|| mutex.try_lock().ok())
    }

    pub(super) fn wait_until<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
        for pause in (1..).map(|tries: u64| std::time::Duration::from_millis(tries.min(50))) {
            if let Some(value) = attempt() {
                return Ok(value);
            }
            anyhow::ensure!(!self.stopper.is_stopped(), "stopped while it waited to start");
            std::thread::sleep(pause);
        }
        anyhow::bail!("gave up waiting")
    }
}
