//! `bundle plan JOB`.

use std::fmt::Write as _;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use serde_json::Value as Json;

use super::global::Global;
use super::inputs::{InputFlags, When, when};
use super::project::Project;
use super::style::{self, count, inert, paint};
use super::{Verdict, deploy, note, print_json, stdout, usage};
use crate::language::reference::as_text;
use crate::language::time_zone;
use crate::model::RunIf;
use crate::plan::{Action, Plan, Probe, Task};

const ITEMS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The key of a job or a pipeline; with none, the plan is that of a deploy
    job: Option<String>,
    /// Exit with 3 if a deploy would change anything
    #[arg(long, conflicts_with = "job")]
    exit_code: bool,
    #[command(flatten)]
    scope: deploy::Scope,
    #[command(flatten)]
    place: deploy::Where,
    /// The run's logical time; a date means 00:00 UTC [default: now]
    #[arg(long, value_parser = when)]
    date: Option<When>,
    #[command(flatten)]
    inputs: InputFlags,
    /// Save the plan, for `run --plan` or `deploy --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Accepted so that `plan` takes the flags of `run`; it does not change the plan
    #[arg(long, hide = true)]
    workers: Option<usize>,
}

pub fn run(global: &Global, args: &Args) -> Verdict {
    let job = match &args.job {
        Some(_) if args.scope != Default::default() => {
            return Err(usage("`--select`, `--adopt` and `--force` are for the plan of a deploy"));
        }
        Some(job) => job,
        None if args.date.is_some() || args.inputs != Default::default() => {
            return Err(usage("name the job that these flags are for"));
        }
        None => {
            return deploy::plan(
                global,
                &args.place,
                &args.scope,
                args.out.as_ref(),
                args.exit_code,
            );
        }
    };
    let wants_json = global.wants_json()?;
    let plan = Project::load(global, None)?.plan_job(job, args.inputs.at(args.date)?)?;
    args.inputs.must_have_an_effect(&plan)?;
    warn_of_undeclared(&plan);
    if let Some(out) = &args.out {
        let path = global.working_directory()?.join(out);
        // A temporary file is private to the user, as the plan's real values need.
        let save = || -> anyhow::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            writeln!(draft, "{}", serde_json::to_string_pretty(&plan)?)?;
            Ok(draft.persist(&path).map(drop)?)
        };
        save().with_context(|| format!("cannot save the plan to `{}`", out.display()))?;
    }
    let shown = plan.shown(&global.masker()?);
    if wants_json {
        print_json(&shown)?;
    } else {
        let mut out = stdout();
        out.write_all(describe(&shown)?.as_bytes())?;
        out.flush()?;
    }
    Ok(true)
}

pub fn warn_of_undeclared(plan: &Plan) {
    for parameter in plan.parameters.iter().filter(|it| !it.is_declared) {
        note(format_args!(
            "{}: job `{}` does not declare `{}`; it is passed on anyway",
            paint(style::CAUTION, "warning"),
            plan.job.key,
            inert(&parameter.name)
        ));
    }
}

fn describe(plan: &Plan) -> Result<String, std::fmt::Error> {
    let mut out = String::new();
    writeln!(
        out,
        "Job {} in target {}, on the embedded engine",
        paint(style::STRONG, inert(&plan.job.key)),
        inert(&plan.target)
    )?;
    writeln!(out, "  logical time: {:.0}", plan.inputs.logical_time)?;
    for parameter in &plan.parameters {
        writeln!(
            out,
            "  parameter {} = {}",
            inert(&parameter.name),
            inert(&parameter.value.to_string())
        )?;
    }
    for schedule in &plan.schedules {
        writeln!(
            out,
            "  schedule: {} in {}{}",
            schedule.cron,
            schedule.time_zone,
            if schedule.paused { " (paused)" } else { "" }
        )?;
        for (time, zone) in schedule
            .next
            .iter()
            .filter_map(|time| Some((time, time_zone::parse(&schedule.time_zone)?)))
        {
            writeln!(
                out,
                "    next: {} ({time})",
                zone.to_datetime(*time).strftime("%a %Y-%m-%d %H:%M:%S")
            )?;
        }
    }
    if !plan.omitted.is_empty() {
        writeln!(out, "  left out: {}", plan.omitted.join(", "))?;
    }
    let positions = plan.positions();
    for (number, stage) in (1..).zip(&plan.stages) {
        let together = if stage.len() > 1 {
            format!(": {} that can run together", count(stage.len(), "task"))
        } else {
            String::new()
        };
        writeln!(out, "\n{}{together}", paint(style::STRONG, format_args!("Stage {number}")))?;
        for task in stage.iter().map(|key| &plan.tasks[positions[key]]) {
            writeln!(out, "  {}  {}", paint(style::STRONG, &task.key), inert(&headline(task)))?;
            details(task).iter().try_for_each(|line| writeln!(out, "      {}", inert(line)))?;
        }
    }
    Ok(out)
}

fn headline(task: &Task) -> String {
    match &task.action {
        Action::Notebook { path, .. } => format!("notebook {path}"),
        Action::Script { path, .. } => format!("script {path}"),
        Action::Wheel { package, entry_point, .. } => format!("wheel {package}:{entry_point}"),
        Action::Sql { path, .. } => format!("SQL {path}"),
        Action::Dbt { folder, .. } => format!("dbt in {folder}"),
        Action::Pipeline(pipeline) => {
            format!("pipeline {}, from {}", pipeline.key, count(pipeline.files.len(), "file"))
        }
        Action::SparkSubmit { main_class, .. } => {
            format!("spark-submit {}", main_class.as_deref().unwrap_or_default())
        }
        Action::Command { .. } => "command".into(),
        Action::Condition { op, .. } => format!("condition {op}"),
        Action::ForEach { concurrency, task, .. } => {
            format!("for each item, {concurrency} at a time: {}", headline(task))
        }
        Action::RunJob(child) => {
            format!("runs job {}{}", child.job, if child.wait { "" } else { ", without waiting" })
        }
        Action::Sensor(sensor) => {
            let awaited = match &sensor.probe {
                Probe::File { .. } => "a file".into(),
                Probe::Python { path, function, .. } => format!("{path}:{function}"),
                Probe::Sql { query, .. } => format!("`{}`", query.trim()),
                Probe::ExternalTask { job, task_key, .. } => {
                    format!(
                        "job {job}{}",
                        task_key.as_ref().map(|key| format!(", task {key}")).unwrap_or_default()
                    )
                }
                Probe::FolderPartition { .. } | Probe::TablePartition { .. } => {
                    "a partition".into()
                }
                Probe::Time { until } => format!("{until:.0}"),
            };
            format!(
                "waits for {awaited}, every {} s for up to {} s",
                sensor.poke_interval, sensor.timeout
            )
        }
        Action::Unsupported { reason } => format!("will fail: {reason}"),
        Action::Skip => "skipped with --skip".into(),
    }
}

fn details(task: &Task) -> Vec<String> {
    let edge = |edge: &crate::plan::Edge| {
        edge.outcome
            .as_ref()
            .map_or(edge.task_key.clone(), |outcome| format!("{} is {outcome}", edge.task_key))
    };
    let rule = if task.run_if == RunIf::AllSuccess {
        String::new()
    } else {
        format!(" (if {})", as_text(&serde_json::json!(task.run_if)))
    };
    let worker = task.inner().unwrap_or(task);
    let retries = if worker.retry.max_retries < 0 {
        "no limit".into()
    } else {
        worker.retry.max_retries.to_string()
    };
    let mut action = worker.action.clone();
    let libraries = action.environment().map(|it| {
        [&it.projects[..], &it.wheels, &it.requirement_files, &it.requirements].concat().join(", ")
    });
    let facts = [
        worker.caveat.as_ref().map(|caveat| {
            format!("will fail if it gets there: {caveat}; `--skip {}` runs the rest", task.key)
        }),
        task.disabled.then(|| "disabled".into()),
        (!task.depends_on.is_empty()).then(|| {
            format!(
                "after: {}{rule}",
                task.depends_on.iter().map(edge).collect::<Vec<_>>().join(", ")
            )
        }),
        (worker.compute != "none").then(|| format!("compute: {}", worker.compute)),
        libraries.filter(|it| !it.is_empty()).map(|it| format!("installs: {it}")),
        (worker.retry.max_retries != 0).then(|| format!("retries: {retries}")),
        worker.limits.timeout_seconds.map(|seconds| format!("timeout: {seconds} s")),
    ];
    let mut lines: Vec<String> = facts.into_iter().flatten().collect();
    match &task.action {
        Action::ForEach { items: Some(items), .. } => {
            lines.push(format!("{}:", count(items.len(), "item")));
            for item in items.iter().take(ITEMS_SHOWN) {
                lines.push(format!(
                    "  {}: {}",
                    as_text(item),
                    arguments(&worker.action, Some(item)).join(", ")
                ));
            }
            lines.extend(
                (items.len() > ITEMS_SHOWN)
                    .then(|| format!("  and {} more", items.len() - ITEMS_SHOWN)),
            );
        }
        Action::ForEach { .. } => lines.extend(
            arguments(&task.action, None).into_iter().chain(arguments(&worker.action, None)),
        ),
        action => lines.extend(arguments(action, None)),
    }
    lines
}

fn arguments(action: &Action, item: Option<&Json>) -> Vec<String> {
    let (mut action, mut listed, mut lines) = (action.clone(), Vec::new(), Vec::new());
    let later = |is_late: bool| if is_late { "  (decided at run time)" } else { "" };
    let mut is_list_late = false;
    for (name, template) in action.arguments() {
        let Ok(()) = template.fill(&mut |reference| {
            Ok::<_, std::convert::Infallible>(item.and_then(|it| reference.of_item(it).ok()?))
        });
        let is_late = template.references().next().is_some();
        if name.is_empty() {
            listed.push(template.to_string());
            is_list_late |= is_late;
        } else {
            lines.push(format!("{name} = {template}{}", later(is_late)));
        }
    }
    (!listed.is_empty())
        .then(|| format!("arguments: {}{}", Json::from(listed), later(is_list_late)))
        .into_iter()
        .chain(lines)
        .collect()
}
