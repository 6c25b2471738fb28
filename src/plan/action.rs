//! What a planned task does. Paths are relative to the bundle root.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Task, Template};

pub type Parameters = IndexMap<String, Template>;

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
        items: Option<Vec<serde_json::Value>>,
        concurrency: usize,
        task: Box<Task>,
    },
    RunJob(ChildRun),
    Sensor(Sensor),
    /// The task cannot run locally, and fails with this reason.
    Unsupported {
        reason: String,
    },
    /// `--skip`: the task does not run, and what depends on it does.
    #[default]
    Skip,
}

/// What a Python task needs around it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// Arguments for `pip install`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirement_files: Vec<String>,
    /// Project folders, which are installed from their source. These and wheels may end in `[extras]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub projects: Vec<String>,
    /// Wheel files, or wildcards for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wheels: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jars: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub maven: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub maven_repositories: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub maven_exclusions: Vec<String>,
    /// The key or id of the cluster that it shares with other tasks of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// Folders that Python imports from, besides that of the task's own file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub import_roots: Vec<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub variables: Parameters,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub spark_conf: Parameters,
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
    pub full_refresh: bool,
    /// The tables to refresh; all, if there are none.
    pub selection: Vec<String>,
    pub environment: Environment,
}

/// Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensor {
    pub probe: Probe,
    pub reschedule: bool,
    pub poke_interval: f64,
    pub timeout: f64,
    pub exponential_backoff: bool,
    pub max_wait: Option<f64>,
    pub soft_fail: bool,
    pub silent_fail: bool,
    pub never_fail: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Probe {
    /// A relative `path` starts from `folder`.
    File {
        path: Template,
        folder: String,
        recursive: bool,
    },
    /// `parameters` is a JSON object.
    Python {
        path: String,
        function: String,
        parameters: Template,
        environment: Box<Environment>,
    },
    Sql {
        query: String,
        parameters: Parameters,
        connection: Option<String>,
        fail_on_empty: bool,
    },
    ExternalTask {
        job: String,
        task_key: Option<String>,
        delta_seconds: i64,
        allowed_states: Vec<String>,
        failed_states: Vec<String>,
    },
    FolderPartition {
        path: Template,
        folder: String,
        values: Parameters,
    },
    TablePartition {
        table: Template,
        values: Parameters,
    },
    Time {
        until: Timestamp,
    },
}

/// A template, and its name if it has one.
type Slot<'a> = (&'a str, &'a mut Template);

fn named(parameters: &mut Parameters) -> Vec<Slot<'_>> {
    parameters.iter_mut().map(|(name, value)| (name.as_str(), value)).collect()
}

fn listed(templates: &mut [Template]) -> Vec<Slot<'_>> {
    templates.iter_mut().map(|template| ("", template)).collect()
}

fn joined<'a, const N: usize>(groups: [Vec<Slot<'a>>; N]) -> Vec<Slot<'a>> {
    groups.into_iter().flatten().collect()
}

impl Environment {
    fn templates(&mut self) -> Vec<Slot<'_>> {
        joined([named(&mut self.variables), named(&mut self.spark_conf)])
    }
}

impl Action {
    /// The parameters and arguments, but not those of the task inside a for-each.
    pub fn arguments(&mut self) -> Vec<Slot<'_>> {
        match self {
            Action::Notebook { parameters, .. } | Action::Sql { parameters, .. } => {
                named(parameters)
            }
            Action::Script { arguments, .. }
            | Action::Wheel { arguments, .. }
            | Action::SparkSubmit { arguments, .. }
            | Action::Dbt { commands: arguments, .. } => listed(arguments),
            Action::Command { command, env } => joined([listed(command), named(env)]),
            Action::Condition { left, right, .. } => vec![("left", left), ("right", right)],
            Action::ForEach { inputs, .. } => vec![("inputs", inputs)],
            Action::RunJob(ChildRun {
                parameters,
                overrides,
                conf,
                run_name,
                logical_time,
                ..
            }) => {
                let optional = [
                    ("conf", conf),
                    ("trigger_run_id", run_name),
                    ("execution_date", logical_time),
                ];
                let optional =
                    optional.into_iter().filter_map(|(name, it)| Some((name, it.as_mut()?)));
                joined([
                    named(parameters),
                    overrides
                        .iter_mut()
                        .map(|(name, it)| (name.as_str(), it))
                        .chain(optional)
                        .collect(),
                ])
            }
            Action::Sensor(sensor) => match &mut sensor.probe {
                Probe::File { path, .. } => vec![("path", path)],
                Probe::Python { parameters, .. } => vec![("parameters", parameters)],
                Probe::Sql { parameters, .. } => named(parameters),
                Probe::FolderPartition { path, values, .. } => {
                    joined([vec![("path", path)], named(values)])
                }
                Probe::TablePartition { table, values } => {
                    joined([vec![("table", table)], named(values)])
                }
                Probe::ExternalTask { .. } | Probe::Time { .. } => Vec::new(),
            },
            Action::Pipeline(_) | Action::Unsupported { .. } | Action::Skip => Vec::new(),
        }
    }

    pub fn environment(&mut self) -> Option<&mut Environment> {
        match self {
            Action::Notebook { environment, .. }
            | Action::Script { environment, .. }
            | Action::Wheel { environment, .. }
            | Action::Sql { environment, .. }
            | Action::Dbt { environment, .. }
            | Action::SparkSubmit { environment, .. }
            | Action::Pipeline(Pipeline { environment, .. }) => Some(environment),
            Action::Sensor(Sensor { probe: Probe::Python { environment, .. }, .. }) => {
                Some(environment)
            }
            _ => None,
        }
    }

    pub fn edit_templates(&mut self, edit: impl Fn(&mut Template)) {
        let Ok(()) = self.each_template(|template| {
            edit(template);
            Ok::<_, std::convert::Infallible>(())
        });
    }

    /// Visits the arguments and the environment's settings.
    pub fn each_template<E>(
        &mut self,
        mut visit: impl FnMut(&mut Template) -> Result<(), E>,
    ) -> Result<(), E> {
        self.arguments().into_iter().try_for_each(|(_, template)| visit(template))?;
        self.environment()
            .into_iter()
            .flat_map(Environment::templates)
            .try_for_each(|(_, template)| visit(template))
    }
}
