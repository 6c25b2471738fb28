//! The plan of one run of a job.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{Action, Inputs, Limits, Notifications, Task, Template};
use crate::language::cron::Cron;
use crate::language::reference::{Clock, Fact, Reference, expression};
use crate::language::sensitive::Secret;
use crate::language::time_zone;
use crate::model::graph::TaskGraph;

pub const VERSION: u32 = 1;
/// The start of a path that is in the plan's `repository` and not under the bundle root.
pub const IN_REPOSITORY: &str = "git_source:";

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
    /// The job's `git_source`, unless the working tree stands in for it.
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
    /// Those that the bundle declares or uses for its volumes and pipelines, as `catalog.schema` in lower case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub schemas: Vec<String>,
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

impl Plan {
    pub fn inherit_secrets(&mut self, parent: &Plan) {
        for secret in &parent.sensitive {
            if !self.sensitive.contains(secret) {
                self.sensitive.push(secret.clone());
            }
        }
    }

    /// For a debugger, which holds a task for as long as the user likes, and one item of a for-each at a time.
    pub fn lift_limits(&mut self) {
        self.job.limits = Limits::default();
        for task in &mut self.tasks {
            task.limits = Limits::default();
            if let Action::ForEach { task: inner, concurrency, .. } = &mut task.action {
                inner.limits = Limits::default();
                *concurrency = 1;
            }
        }
    }

    /// The place of each task in `tasks`, by its key.
    pub fn positions(&self) -> foldhash::HashMap<String, usize> {
        self.tasks.iter().enumerate().map(|(position, task)| (task.key.clone(), position)).collect()
    }

    /// Each task, and the one inside each for-each.
    pub fn all_tasks(&self) -> impl Iterator<Item = &Task> + Clone {
        self.tasks.iter().flat_map(|task| std::iter::once(task).chain(task.inner()))
    }

    pub fn graph(&self) -> TaskGraph {
        let positions = &self.positions();
        let edges = self.tasks.iter().enumerate().flat_map(|(child, task)| {
            let parents =
                task.depends_on.iter().filter_map(move |edge| positions.get(&edge.task_key));
            parents.map(move |parent| (*parent, child))
        });
        TaskGraph::new(self.tasks.len(), edges)
    }

    /// The references that a plan can answer before any run.
    pub fn value_of(&self, reference: &Reference) -> Result<Option<String>, String> {
        let time = self.inputs.logical_time;
        Ok(Some(match reference {
            Reference::Fact(Fact::JobId) => self.job.id.to_string(),
            Reference::Fact(Fact::JobName) => self.job.name.clone(),
            Reference::Fact(Fact::WorkspaceId) => "0".into(),
            Reference::Fact(Fact::WorkspaceUrl) => "http://localhost".into(),
            Reference::Time { clock: Clock::Trigger | Clock::Backfill, days, part } => {
                part.of(time, *days)?
            }
            Reference::Expression(source) => expression::evaluate(source, time)?,
            _ => return Ok(None),
        }))
    }
}

impl Schedule {
    pub fn timetable(&self) -> Option<(Cron, TimeZone)> {
        Some((self.cron.parse().ok()?, time_zone::parse(&self.time_zone)?))
    }
}
