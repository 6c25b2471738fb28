//! What tasks run on: processes, their environment and logs, Python, and local storage. Nothing here knows of runs.

mod cache;
mod checkout;
mod clouds;
mod log;
pub mod open_files;
pub mod python;
mod secrets;
mod session;
pub mod spark;
mod stopper;
mod storage;
mod variables;
pub mod watchdog;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};

pub use log::Echo;
pub use secrets::Secrets;
pub use session::Session;
pub use stopper::Stopper;
pub use storage::Storage;

use crate::config::settings::Settings;
use crate::lock;
use watchdog::Watchdog;

/// The start of the variables that hold a server's own secrets. No task or build gets them, whatever `pass_env` says.
const SERVER_VARIABLES: &str = "BUNDLE_SERVER_";

/// What a runtime is made from.
pub struct Setup {
    pub root: PathBuf,
    /// The folder for one target's volumes and tables.
    pub data: PathBuf,
    pub settings: Settings,
    /// This process's environment variables.
    pub environment: BTreeMap<String, String>,
    /// Where the output of tasks is shown as it comes, if anywhere.
    pub echo: Option<Echo>,
}

pub struct Runtime {
    pub root: PathBuf,
    pub settings: Settings,
    pub secrets: Secrets,
    pub storage: Storage,
    /// The environment of every task.
    pub variables: BTreeMap<String, OsString>,
    /// The whole environment, for the tools that install packages.
    inherited: BTreeMap<String, String>,
    echo: Option<Echo>,
    watchdog: Arc<Watchdog>,
    python: python::Interpreters,
    spark_leases: Arc<spark::Leases>,
    checkouts: Mutex<foldhash::HashMap<crate::plan::Repository, PathBuf>>,
}

impl Runtime {
    /// `id` marks every process that this runtime starts. `tasks_lock` stays open until they are all gone.
    pub fn start(
        Setup { root, data, settings, mut environment, echo }: Setup,
        id: &str,
        tasks_lock: File,
    ) -> Result<Runtime> {
        environment.retain(|name, _| !name.starts_with(SERVER_VARIABLES));
        let storage = Storage::open(&data, &settings.folder, &settings.samples)?;
        let mut variables =
            variables::for_tasks(&environment, &settings.run.pass_env, &storage.empty_folder());
        variables.insert(watchdog::ENGINE_MARK.into(), id.into());
        let watchdog = Watchdog::start(id, tasks_lock)
            .context("cannot start the process that cleans up after tasks")?
            .into();
        let secrets = Secrets::from_environment(&environment);
        Ok(Runtime {
            root,
            settings,
            secrets,
            storage,
            variables,
            inherited: environment,
            echo,
            watchdog,
            python: Default::default(),
            spark_leases: Default::default(),
            checkouts: Default::default(),
        })
    }

    /// A runtime with other files and data, which shares this one's watchdog and Spark clusters.
    pub fn moved(&self, root: PathBuf, data: &std::path::Path) -> Result<Runtime> {
        Ok(Runtime {
            root,
            storage: Storage::open(data, &self.settings.folder, &self.settings.samples)?,
            settings: self.settings.clone(),
            secrets: self.secrets.clone(),
            variables: self.variables.clone(),
            inherited: self.inherited.clone(),
            echo: self.echo.clone(),
            watchdog: self.watchdog.clone(),
            spark_leases: self.spark_leases.clone(),
            python: Default::default(),
            checkouts: Default::default(),
        })
    }

    pub fn stopper(&self, attempt: i64) -> Stopper {
        Stopper::new(self.watchdog.clone(), attempt)
    }

    /// Ends every process that is still there, and waits for that.
    pub fn shut_down(&self) {
        self.watchdog.finish();
    }
}
