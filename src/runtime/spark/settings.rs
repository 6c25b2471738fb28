//! Which of a cluster's `spark_conf` belongs to a session, and which to a whole JVM.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::SparkTask;
use super::samples::TableSample;
use crate::runtime::Session;

/// The extension reads a task's folders and samples from this setting.
pub(super) const STORAGE: &str = "spark.bundle.storage";

/// These describe a cluster's machines, or name what only Databricks' machines have.
const FOR_MACHINES: [&str; 17] = [
    "spark.master",
    "spark.driver.memory",
    "spark.driver.cores",
    "spark.driver.extra",
    "spark.executor.",
    "spark.dynamicAllocation.",
    "spark.memory.",
    "spark.local.dir",
    "spark.task.cpus",
    "spark.task.resource.",
    "spark.scheduler.",
    "spark.shuffle.service.",
    "spark.eventLog.",
    "spark.ui.",
    "spark.sql.catalog.spark_catalog",
    "spark.sql.catalogImplementation",
    "spark.sql.hive.",
];

/// Spark reads these once, as it starts.
const FOR_JVM: [&str; 20] = [
    "spark.broadcast.",
    "spark.checkpoint.",
    "spark.cleaner.",
    "spark.default.parallelism",
    "spark.driver.maxResultSize",
    "spark.executorEnv.",
    "spark.extraListeners",
    "spark.io.",
    "spark.kryo",
    "spark.plugins",
    "spark.rdd.",
    "spark.rpc.",
    "spark.serializer",
    "spark.shuffle.",
    "spark.sql.extensions",
    "spark.sql.globalTempDatabase",
    "spark.sql.queryExecutionListeners",
    "spark.sql.streaming.streamingQueryListeners",
    "spark.storage.",
    "spark.task.",
];

#[derive(PartialEq, Eq)]
pub(super) enum Reach {
    Nothing,
    Jvm,
    Session,
}

pub(super) fn reach(name: &str, value: &str) -> Reach {
    // Databricks' `auto` is what Spark's adaptive execution does anyway.
    let is_automatic = name == "spark.sql.shuffle.partitions" && value == "auto";
    if is_automatic || FOR_MACHINES.iter().any(|start| name.starts_with(start)) {
        Reach::Nothing
    } else if FOR_JVM.iter().any(|start| name.starts_with(start)) {
        Reach::Jvm
    } else {
        Reach::Session
    }
}

/// `Storage.scala` reads this.
#[derive(Serialize)]
struct StorageSetting<'a> {
    data: &'a Path,
    own_folders: &'a [PathBuf],
    sampled_urls: Vec<&'a String>,
    reachable_schemes: Vec<&'static str>,
    table_samples: Vec<TableSample>,
}

impl Session {
    pub(super) fn session_settings(&self, task: &SparkTask) -> Result<BTreeMap<String, String>> {
        let runtime = &self.runtime;
        let mut settings = runtime.with_secrets(&task.environment.spark_conf)?;
        settings.retain(|name, value| reach(name, value) == Reach::Session);

        let in_settings = runtime.settings.spark.catalog.as_ref().map(toml::Spanned::get_ref);
        let named = settings.get("spark.databricks.sql.initial.catalog.name").or(in_settings);
        let catalog = named.map_or("main".into(), |name| name.to_lowercase());
        settings.entry("spark.sql.defaultCatalog".into()).or_insert(catalog);

        let storage = StorageSetting {
            data: &runtime.storage.folder,
            own_folders: &task.own_folders,
            sampled_urls: runtime.storage.samples.keys().filter(|it| it.contains("://")).collect(),
            reachable_schemes: runtime.open_clouds().flat_map(|it| it.schemes).copied().collect(),
            table_samples: self.table_samples()?,
        };
        settings.insert(STORAGE.into(), serde_json::to_string(&storage)?);
        Ok(settings)
    }
}
