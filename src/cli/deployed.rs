//! Deployed jobs: `bundle jobs` on the embedded engine, and `run --remote` in a workspace.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::global::Global;
use super::inputs::{InputFlags, instant};
use super::project::Project;
use super::run::{self, EngineFlags};
use super::site::Site;
use super::style::{self, inert, paint};
use super::{Verdict, history, print_json, usage};
use crate::deploy::state::kind;
use crate::engine::JobSource;
use crate::plan::Inputs;
use crate::store::{Listing, Store};
use crate::workspace::Catalog;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the jobs that are deployed to the embedded engine
    List,
    /// Run a deployed job, from the files as they were deployed
    RunNow {
        /// The job's id, as `jobs list` shows it
        #[arg(long)]
        job_id: i64,
        /// The run's logical time; a date means 00:00 UTC [default: now]
        #[arg(long, value_parser = instant)]
        date: Option<jiff::Timestamp>,
        #[command(flatten)]
        inputs: InputFlags,
        #[command(flatten)]
        engine: EngineFlags,
    },
    /// Run the failed tasks of a deployed job's run again
    RepairRun {
        /// The run's id
        #[arg(long)]
        run_id: i64,
        /// Run these again, even if they succeeded, in place of those that failed
        #[arg(long, value_delimiter = ',', value_name = "TASK,...")]
        rerun_tasks: Vec<String>,
        #[command(flatten)]
        engine: EngineFlags,
    },
}

pub fn run(global: &Global, command: &Command) -> Verdict {
    match command {
        Command::List => list(global),
        Command::RunNow { job_id, date, inputs, engine } => {
            let (store, settings) = (Store::open(&global.state_folder()?)?, global.settings()?);
            let job = store
                .runnable(&job_id.to_string())?
                .ok_or_else(|| usage(format!("no deployed job has the id {job_id}; `bundle jobs list` shows them")))?;
            let catalog = Catalog::new(&store, &settings);
            let plan = catalog.plan(&job.target, &job.key, inputs.at(*date)?)?;
            run::start(global, engine, run::Source { jobs: &catalog, settings: &settings, target: &job.target }, plan)
        }
        Command::RepairRun { run_id, rerun_tasks, engine } => run::repair_run(
            global,
            engine,
            history::find(&history::open(global)?, *run_id)?,
            rerun_tasks,
            &InputFlags::default(),
        ),
    }
}

/// Of every target, unless one is named.
fn list(global: &Global) -> Verdict {
    let (folder, all) = (global.state_folder()?, Listing { kind: "jobs", by_name: true, ..Listing::default() });
    let mut jobs = if Store::exists(&folder) { Store::open(&folder)?.resources(all)? } else { Vec::new() };
    jobs.retain(|job| global.target.as_ref().is_none_or(|target| *target == job.target));
    if global.wants_json()? {
        let described = jobs.iter().map(|it| json!({ "job_id": it.number(), "job_key": it.key, "target": it.target, "settings": { "name": it.name() } }));
        print_json(&described.collect::<Json>())?;
    } else {
        let rows = jobs.iter().map(|it| [&it.id, &it.target, &it.key, it.name()].map(inert).into());
        let header = ["Id", "Target", "Key", "Name"].map(|title| paint(style::STRONG, title)).into();
        write!(anstream::stdout(), "{}", style::table(&std::iter::once(header).chain(rows).collect::<Vec<_>>()))?;
    }
    Ok(true)
}

pub fn run_remote(global: &Global, key: &str, inputs: &Inputs) -> Verdict {
    global.wants_json()?;
    let project = Project::load_despite_errors(global, None)?;
    let site = Site::Remote(Site::remote(global, &project)?);
    let (Site::Remote(rest), deployment) = (&site, site.open(global, &project)?) else { return Ok(false) };
    let state = deployment.read_state()?;
    let node = deployment.node_named(key, &state).map_err(|error| usage(error.to_string()))?;
    let id = &state
        .entries
        .get(&node)
        .ok_or_else(|| usage(format!("`{key}` is not deployed; `bundle deploy` does that")))?
        .id;
    global.say(format_args!("Running {} on {}", inert(key), paint(style::STRONG, deployment.workspace.name())));
    let on_state = |state: &str| global.say(inert(state.trim()));
    let (run, result) = match kind(&node) {
        "jobs" => (rest.run_job(id, inputs, &on_state)?, "/state/result_state"),
        "pipelines" => (rest.run_pipeline(id, inputs, &on_state)?, "/state"),
        other => return Err(usage(format!("`{other}` cannot be run"))),
    };
    let result = run.pointer(result).and_then(Json::as_str).unwrap_or("FAILED");
    if global.wants_json()? {
        print_json(&run)?
    } else {
        describe(&run, result)?
    }
    Ok(matches!(result, "SUCCESS" | "SUCCESS_WITH_FAILURES" | "COMPLETED"))
}

fn describe(run: &Json, result: &str) -> Result<()> {
    let text = |value: &Json, places: &[&str]| {
        places
            .iter()
            .find_map(|at| value.pointer(at)?.as_str())
            .map(|it| inert(&format!("{it:.300}")))
            .unwrap_or_default()
    };
    let row = |task: &Json| {
        vec![
            text(task, &["/task_key"]),
            text(task, &["/state/result_state"]),
            text(task, &["/error", "/notebook_output/result"]),
        ]
    };
    let rows: Vec<_> = run["tasks"].as_array().into_iter().flatten().map(row).collect();
    Ok(writeln!(
        anstream::stdout(),
        "{}\n{} {}",
        style::table(&rows),
        inert(result),
        text(run, &["/state/state_message", "/error"])
    )?)
}
