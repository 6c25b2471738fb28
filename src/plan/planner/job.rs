//! Plans a job: finds it, reads its settings, and puts its tasks in running order.

use std::borrow::Cow;

use super::context::Planner;
use super::monitoring::{limits, notifications};
use super::pipeline::as_job;
use super::reader::Reader;
use super::selection::{TaskSelection, find_task};
use super::{schemas, single_file};
use crate::compile::Checked;
use crate::config::files::{Files, relative};
use crate::language::cron::Cron;
use crate::language::sensitive::secrets_of;
use crate::language::time_zone;
use crate::model::{self, Job};
use crate::plan::{
    Inputs, JobSettings, Plan, PlanError, Repository, Schedule, Task, VERSION, local_id,
};
use crate::resources::{job, pipeline};
use crate::syntax::{Entry, Node, choices};

const FIRE_TIMES_SHOWN: usize = 3;

/// `key` is that of a job or a pipeline, and may be written as in `resources.jobs.KEY` or `jobs.KEY`. It may
/// also be the path of a file, from the bundle's root.
pub fn plan(
    files: &dyn Files,
    bundle: Checked,
    key: &str,
    inputs: Inputs,
) -> Result<Plan, PlanError> {
    let resolved = bundle.resolved();
    let read = Reader { tree: &resolved.tree };
    let of_a_file = single_file::as_job(files, bundle, key);
    let entry = match &of_a_file {
        Some(entry) => Cow::Borrowed(entry),
        None => find_job(read, bare_key(key), &resolved.target)?,
    };
    let job = Job::new(&entry);
    let plan = Plan {
        plan_version: VERSION,
        bundle: read.required(read.tree, "bundle.name")?,
        target: resolved.target.clone(),
        sync_root: relative(&resolved.sync_root, &bundle.compilation().root),
        repository: other_repository(bundle, read, job.node)?,
        job: job_settings(bundle, read, &job)?,
        inputs,
        schemas: schemas::declared(read),
        sensitive: secrets_of(read.tree),
        ..Plan::default()
    };
    let mut plan = Planner::new(files, bundle, &job, plan).finish()?;
    if of_a_file.is_some() {
        single_file::add_task(files, bundle, &mut plan)?;
    }
    Ok(plan)
}

/// A job as the Jobs API lists it.
pub struct ListedJob {
    pub id: i64,
    pub key: String,
    pub settings: serde_json::Value,
}

pub fn jobs(bundle: Checked) -> Vec<ListedJob> {
    let read = Reader { tree: &bundle.resolved().tree };
    let mut jobs = Vec::new();
    for Entry { key, value, .. } in read.resources(job::KIND).map_or(&[][..], Node::entries) {
        let settings = read.data_for_display(value);
        jobs.push(ListedJob { id: job_id(bundle, key), key: key.to_string(), settings });
    }
    jobs
}

fn bare_key(key: &str) -> &str {
    let key = key.strip_prefix("resources.").unwrap_or(key);
    match key.split_once('.') {
        Some((group, bare)) if group == job::KIND.name() || group == pipeline::KIND.name() => bare,
        _ => key,
    }
}

/// The job with this key, or else the one that stands for the pipeline with it.
fn find_job<'a>(read: Reader<'a>, key: &str, target: &str) -> Result<Cow<'a, Entry>, PlanError> {
    let jobs = read.resources(job::KIND);
    if let Some(entry) = jobs.and_then(|jobs| jobs.entry(key)) {
        return Ok(Cow::Borrowed(entry));
    }
    let pipelines = read.resources(pipeline::KIND);
    if let Some(entry) = pipelines.and_then(|pipelines| pipelines.entry(key)) {
        return Ok(Cow::Owned(as_job(entry)));
    }
    let runnable = [jobs, pipelines].into_iter().flatten().flat_map(Node::entries);
    let keys: Vec<&str> = runnable.map(|entry| entry.key.as_str()).collect();
    let help = choices(key, keys).unwrap_or("it has no jobs".into());
    Err(PlanError(format!("target `{target}` has no job or pipeline `{key}`; {help}")))
}

fn job_settings(bundle: Checked, read: Reader, job: &Job) -> Result<JobSettings, PlanError> {
    let most_runs = read.whole_number(job.node, "max_concurrent_runs")?.unwrap_or(1);
    Ok(JobSettings {
        key: job.key.into(),
        id: job_id(bundle, job.key),
        name: read.text_if_known(job.node, "name").unwrap_or_else(|| job.key.into()),
        max_concurrent_runs: most_runs as usize,
        queue: read.flag(job.node, "queue.enabled")?.unwrap_or(true),
        file_arrival_url: read.text_if_known(job.node, "trigger.file_arrival.url"),
        limits: limits(read, job.node)?,
        notifications: notifications(read, job.node),
    })
}

/// The id that the job was deployed with, or else the stand-in for `${resources.jobs.KEY.id}`.
fn job_id(bundle: Checked, key: &str) -> i64 {
    if let Some(deployed) = bundle.compilation().settings.deployed_ids.get(key)
        && let Ok(id) = deployed.parse::<i64>()
    {
        return id;
    }
    local_id(&format!("{}.{key}", job::KIND.name()))
}

/// The job's `git_source`, unless the working tree stands in for it.
fn other_repository(
    bundle: Checked,
    read: Reader,
    job: &Node,
) -> Result<Option<Repository>, PlanError> {
    let Some(url) = read.text_at(job, "git_source.git_url")? else { return Ok(None) };
    if let Some(own) = &bundle.resolved().repository
        && job.get("git_source").is_some_and(|source| own.stands_in_for(source))
    {
        return Ok(None);
    }
    let commit = read.text_at(job, "git_source.git_commit")?;
    let tag = read.text_at(job, "git_source.git_tag")?;
    let branch = read.text_at(job, "git_source.git_branch")?;
    let reference = commit.or(tag).or(branch).unwrap_or("HEAD".into());
    Ok(Some(Repository { url, reference }))
}

impl<'a> Planner<'a> {
    fn finish(mut self) -> Result<Plan, PlanError> {
        let job = self.job;
        self.plan.parameters = self.job_parameters()?;
        self.plan.schedules =
            job.schedules().filter_map(|schedule| self.schedule(&schedule)).collect();

        // Fails if the list is a variable with no value.
        self.read.group(job.node, "tasks")?;
        let selection = TaskSelection::new(job, &self.plan.inputs.only)?;
        self.check_named_tasks()?;
        self.check_dependencies()?;

        self.plan.tasks = self.tasks_in_order(&selection)?;
        let omitted = job.all_tasks().filter(|task| !selection.has(task));
        self.plan.omitted = omitted.map(|task| task.key.into()).collect();
        self.plan.stages = stages(&self.plan);
        Ok(self.plan)
    }

    /// `None` if its times cannot be known, which does not keep the job from running.
    fn schedule(&self, schedule: &model::Schedule) -> Option<Schedule> {
        let cron = self.read.text(schedule.cron?).ok()?;
        let zone_id = self.read.text(schedule.zone?).ok()?;
        let timetable: Cron = cron.parse().ok()?;
        let zone = time_zone::parse(&zone_id)?;
        let times = timetable.times_after(self.plan.inputs.logical_time, &zone);
        let next = times.take(FIRE_TIMES_SHOWN).collect();
        Some(Schedule { cron, time_zone: zone_id, paused: schedule.is_paused, next })
    }

    /// The tasks that `--skip` and `--task-value` name must exist.
    fn check_named_tasks(&self) -> Result<(), PlanError> {
        for key in &self.plan.inputs.skip {
            find_task(self.job, key, "--skip")?;
        }
        for key in self.plan.inputs.task_values.keys() {
            if self.job.referenced_task(key).is_none() {
                find_task(self.job, key, "--task-value")?;
            }
        }
        Ok(())
    }

    fn check_dependencies(&self) -> Result<(), PlanError> {
        for dependency in self.job.all_tasks().flat_map(|task| &task.depends_on) {
            if self.job.task(dependency.key).is_none() {
                let key = self.read.text(dependency.key_node)?;
                return Err(PlanError(format!("there is no task `{key}` to depend on")));
            }
        }
        Ok(())
    }

    /// Parents come before their children.
    fn tasks_in_order(&self, selection: &TaskSelection<'a>) -> Result<Vec<Task>, PlanError> {
        let job = self.job;
        let Some(depths) = job.graph.depths() else {
            return Err(PlanError("the tasks depend on each other in a cycle".into()));
        };
        let mut order: Vec<&model::Task> =
            job.tasks.iter().filter(|task| selection.has(task)).collect();
        order.sort_by_key(|task| depths[task.position]);

        let mut tasks = Vec::with_capacity(order.len());
        for task in order {
            let in_task = |PlanError(cause)| PlanError(format!("task `{}`: {cause}", task.key));
            let mut planned = self.task(task).map_err(in_task)?;
            planned.depends_on = selection.edges(task);
            tasks.push(planned);
        }
        Ok(tasks)
    }
}

/// The keys of the tasks, by their depth among those that run.
fn stages(plan: &Plan) -> Vec<Vec<String>> {
    let depths = plan.graph().depths().unwrap_or_default();
    let mut stages: Vec<Vec<String>> = Vec::new();
    for (task, depth) in plan.tasks.iter().zip(depths) {
        if stages.len() <= depth {
            stages.resize(depth + 1, Vec::new());
        }
        stages[depth].push(task.key.clone());
    }
    stages
}
