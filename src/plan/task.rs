//! A planned task and what it does. Paths are relative to the bundle root.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Environment, Notifications, Parameters, Query, Sensor, Template};
use crate::model::RunIf;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub key: String,
    pub depends_on: Vec<Edge>,
    pub run_if: RunIf,
    pub disabled: bool,
    pub retry: Retry,
    pub limits: Limits,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notifications: Option<Box<Notifications>>,
    /// What the task would run on in a workspace.
    pub compute: String,
    pub action: Action,
    /// Something in the task's code that will fail locally, if it is reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// The task's type and its settings as Databricks would hold them, for display.
    pub definition: IndexMap<String, Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub task_key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    /// -1 is no limit.
    pub max_retries: i64,
    pub min_interval_millis: i64,
    pub on_timeout: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout_seconds: Option<i64>,
    pub warn_after_seconds: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Action {
    Notebook {
        path: String,
        parameters: Parameters,
        environment: Environment,
    },
    Script {
        path: String,
        arguments: Vec<Template>,
        environment: Environment,
    },
    Wheel {
        package: String,
        entry_point: String,
        arguments: Vec<Template>,
        environment: Environment,
    },
    Sql {
        path: String,
        parameters: Parameters,
        environment: Environment,
    },
    Dbt {
        folder: String,
        commands: Vec<Template>,
        catalog: Option<String>,
        schema: String,
        environment: Environment,
    },
    /// `owner` is such as `dashboard sales`.
    Queries {
        owner: String,
        queries: Vec<Query>,
    },
    Pipeline(Pipeline),
    /// With `main_class` it runs a JAR task's class; without, `arguments` are all of those for `spark-submit`.
    SparkSubmit {
        main_class: Option<String>,
        arguments: Vec<Template>,
        environment: Environment,
    },
    Command {
        command: Vec<Template>,
        env: Parameters,
    },
    Condition {
        op: String,
        left: Template,
        right: Template,
    },
    /// `items` are the inputs, if they are known before the run.
    ForEach {
        inputs: Template,
        items: Option<Vec<Json>>,
        concurrency: usize,
        task: Box<Task>,
    },
    RunJob(ChildRun),
    Sensor(Sensor),
    /// The task cannot run locally, and fails with this reason.
    Unsupported {
        reason: String,
    },
    Stub(Stub),
    /// `--skip`: the task does not run, and what depends on it does.
    #[default]
    Skip,
}

/// What a test puts in the place of a task's work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stub {
    pub result: StubResult,
    pub values: BTreeMap<String, Json>,
    /// For a condition.
    pub outcome: Option<bool>,
    pub rows: Option<Vec<Json>>,
    /// The task's own, so that a reference with no value still fails it.
    pub arguments: Vec<Template>,
    /// A sensor that is skipped holds back more than another task does.
    pub is_of_a_sensor: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum StubResult {
    #[default]
    Success,
    Failed,
    Timedout,
    Excluded,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChildRun {
    pub job: String,
    pub parameters: Parameters,
    /// Legacy overrides such as `notebook_params`, each as JSON text.
    pub overrides: BTreeMap<String, Template>,
    /// A JSON object of further parameters, given as text.
    pub conf: Option<Template>,
    pub run_name: Option<Template>,
    pub logical_time: Option<Template>,
    pub reset: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_when_already_exists: bool,
    pub wait: bool,
    pub allowed_states: Vec<String>,
    pub failed_states: Vec<String>,
}

/// One update of a pipeline. Its `configuration` is in the environment's `spark_conf`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub key: String,
    pub files: Vec<String>,
    pub catalog: Option<String>,
    pub schema: Option<String>,
    /// Whether the schema was given as `target`, under which a table's name has one part.
    #[serde(default)]
    pub uses_target: bool,
    #[serde(default)]
    pub event_log: Option<EventLog>,
    /// Whether each table that is refreshed is reset first.
    pub full_refresh: bool,
    /// The tables to refresh; all, if there are none.
    pub selection: Vec<String>,
    /// Those of `selection` that are reset first in any case.
    #[serde(default)]
    pub full_refresh_selection: Vec<String>,
    pub environment: Environment,
}

/// The table that a pipeline publishes its events to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventLog {
    pub name: String,
    pub catalog: Option<String>,
    pub schema: Option<String>,
}

impl Task {
    /// A stubbed one counts.
    pub fn is_sensor(&self) -> bool {
        matches!(self.action, Action::Sensor(_) | Action::Stub(Stub { is_of_a_sensor: true, .. }))
    }

    /// The notebook, script or SQL file that it runs, or the files of its pipeline.
    pub fn files(&self) -> &[String] {
        match &self.inner().unwrap_or(self).action {
            Action::Notebook { path, .. }
            | Action::Script { path, .. }
            | Action::Sql { path, .. } => std::slice::from_ref(path),
            Action::Pipeline(pipeline) => &pipeline.files,
            _ => &[],
        }
    }

    /// The task that a for-each repeats.
    pub fn inner(&self) -> Option<&Task> {
        if let Action::ForEach { task, .. } = &self.action { Some(task) } else { None }
    }
}
