//! Apache Spark with Delta Lake: how it is installed, kept warm, and reached by a task.

mod attachment;
mod clusters;
mod install;
mod launch;
mod sample_csv;
mod samples;
pub mod servers;
mod settings;
mod submit;

pub use attachment::Attachment;
pub use clusters::Holder;
pub(super) use clusters::Leases;
pub use install::Kit;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Runtime, Session};
use crate::plan::{Environment, Parameters};
use attachment::Gateway;
use launch::ServerSpec;

/// What a task needs of Spark.
#[derive(Clone)]
pub struct SparkTask {
    pub run: i64,
    pub attempt: i64,
    pub environment: Environment,
    /// The bundle's own files, which keep their paths.
    pub own_folders: Vec<PathBuf>,
    /// Whether its code may change the JVM itself, as a Scala cell can.
    pub changes_jvm: bool,
}

/// How the task's Python reaches Spark.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Gateway(Gateway),
    /// A Spark Connect server of the user's own, and the settings to give the session.
    Connect {
        url: String,
        settings: BTreeMap<String, String>,
    },
}

impl Runtime {
    fn with_secrets(&self, settings: &Parameters) -> Result<BTreeMap<String, String>> {
        let mut expanded = BTreeMap::new();
        for (name, value) in settings {
            expanded.insert(name.clone(), self.secrets.expand(&value.to_string())?);
        }
        Ok(expanded)
    }

    /// Starts the server that this task will use, if that takes no install. It does not wait for it.
    pub fn start_spark_early(&self, task: &SparkTask) -> Result<()> {
        if self.settings.spark.url.is_some() || self.needs_jars(&task.environment) {
            return Ok(());
        }
        let spec = ServerSpec::new(self, task, Vec::new())?;
        if let Some(kit) = Kit::installed(self).filter(|_| spec.is_shared()) {
            servers::find_or_launch(self, &kit, &spec)?;
        }
        Ok(())
    }
}

impl Session {
    /// Installs and starts what the task needs, unless that has been done. `attached` keeps its session open.
    pub fn spark_access(
        &self,
        task: &SparkTask,
        attached: &mut Option<Attachment>,
    ) -> Result<Access> {
        if let Some(url) = &self.runtime.settings.spark.url {
            let url = self.runtime.secrets.expand(url)?;
            return Ok(Access::Connect { url, settings: self.session_settings(task)? });
        }
        let attachment = match attached {
            Some(attachment) => attachment,
            None => attached.insert(self.attach(task)?),
        };
        Ok(Access::Gateway(attachment.gateway.clone()))
    }

    /// For `bundle spark start`: returns once the server that most tasks use takes them.
    pub fn start_spark(&self) -> Result<Kit> {
        let kit = self.install_spark()?;
        let jars = self.jars(&kit, &Environment::default())?;
        let spec = ServerSpec { jars, ..ServerSpec::plain(&self.runtime) };
        self.await_address(&servers::find_or_launch(&self.runtime, &kit, &spec)?)?;
        Ok(kit)
    }
}
