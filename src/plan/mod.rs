//! A checked job and the inputs of a run, as an execution plan: plain data that the engine can run with no YAML.
//! Nothing here starts anything.

mod action;
mod actions;
mod environment;
mod file;
mod foresight;
mod notifications;
mod pipeline;
mod planner;
mod select;
mod shown;
mod stand_ins;
mod template;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use action::{Action, ChildRun, Environment, Parameters, Pipeline, Probe, Sensor};
pub use actions::LEGACY_OVERRIDES;
pub use notifications::Notifications;
pub use planner::{PlanError, plan};
pub use shown::ShownPlan;
pub use stand_ins::{USER_NAME, local_id};
pub use template::Template;

use crate::language::cron::Cron;
use crate::language::sensitive::Secret;
use crate::language::time_zone;
use crate::model::RunIf;
use crate::model::graph::TaskGraph;

pub const VERSION: u32 = 1;
/// The start of a path that is in the plan's `repository` and not under the bundle root.
pub const IN_REPOSITORY: &str = "git_source:";

/// Task values, by task and then by key.
pub type Values = BTreeMap<String, BTreeMap<String, Json>>;

/// What the user chose for one run. A repair plans again from these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    pub logical_time: Timestamp,
    /// Whether that was given as a date with no time, which is the same date in any zone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_bare_date: bool,
    pub parameters: IndexMap<String, String>,
    /// Legacy overrides, by name such as `notebook_params`. Each is a map or a list of text.
    pub overrides: BTreeMap<String, Json>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub task_values: Values,
    /// The variables that `--var` or the environment set. One whose name says that it is secret is kept with no value.
    pub variables: IndexMap<String, Option<String>>,
    /// Whether a parent run gave the parameters. It pushes down all of its own, so an undeclared one is no slip.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_from_parent: bool,
    /// Whether the job is the deployed one, and not that of the working tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_deployed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub plan_version: u32,
    /// Whether secrets were taken out for printing, so that this plan cannot be run.
    pub masked: bool,
    pub bundle: String,
    pub target: String,
    /// The folder that holds the bundle's files, relative to its root.
    pub sync_root: String,
    /// For a deployed job: its bundle's root, relative to the state folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// The job's `git_source`, unless that is the bundle's own repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<Repository>,
    pub job: JobSettings,
    pub inputs: Inputs,
    pub parameters: Vec<Parameter>,
    /// The keys of the tasks, in groups that can run together.
    pub stages: Vec<Vec<String>>,
    /// Parents come before their children.
    pub tasks: Vec<Task>,
    /// The tasks that `--only` leaves out. Their values come from `--task-value` or an earlier run.
    pub omitted: Vec<String>,
    pub schedules: Vec<Schedule>,
    /// The values of variables whose names say that they are secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<Secret>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobSettings {
    pub key: String,
    pub id: i64,
    pub name: String,
    pub max_concurrent_runs: usize,
    pub queue: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_arrival_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notifications: Option<Box<Notifications>>,
    pub limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Repository {
    pub url: String,
    /// A branch, a tag or a commit.
    pub reference: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout_seconds: Option<i64>,
    pub warn_after_seconds: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub is_declared: bool,
    pub default: Option<String>,
    pub value: Template,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub cron: String,
    pub time_zone: String,
    pub paused: bool,
    /// The first fire times after the logical time.
    pub next: Vec<Timestamp>,
}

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
    pub definition: BTreeMap<String, Json>,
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

impl Plan {
    pub fn inherit_secrets(&mut self, parent: &Plan) {
        for secret in &parent.sensitive {
            if !self.sensitive.contains(secret) {
                self.sensitive.push(secret.clone());
            }
        }
    }

    pub fn positions(&self) -> foldhash::HashMap<String, usize> {
        self.tasks.iter().enumerate().map(|(position, task)| (task.key.clone(), position)).collect()
    }

    /// Each task, and the one inside each for-each.
    pub fn all_tasks(&self) -> impl Iterator<Item = &Task> + Clone {
        self.tasks.iter().flat_map(|task| std::iter::once(task).chain(task.inner()))
    }

    pub fn graph(&self) -> TaskGraph {
        let positions = self.positions();
        let edges = self
            .tasks
            .iter()
            .enumerate()
            .flat_map(|(child, task)| task.depends_on.iter().map(move |edge| (edge, child)));
        TaskGraph::new(
            self.tasks.len(),
            edges.filter_map(|(edge, child)| Some((*positions.get(&edge.task_key)?, child))),
        )
    }
}

impl Schedule {
    pub fn timetable(&self) -> Option<(Cron, TimeZone)> {
        Some((self.cron.parse().ok()?, time_zone::parse(&self.time_zone)?))
    }
}

impl Task {
    /// The task that a for-each repeats.
    pub fn inner(&self) -> Option<&Task> {
        if let Action::ForEach { task, .. } = &self.action { Some(task) } else { None }
    }
}
