//! `bundle jobs`: what is deployed to the embedded engine.

use std::io::Write;

use serde_json::{Value as Json, json};

use super::global::Global;
use super::inputs::{InputFlags, When, when};
use super::run::{self, EngineFlags};
use super::style::{self, inert};
use super::{Verdict, history, print_json, usage};
use crate::engine::JobSource;
use crate::store::{Listing, Store};
use crate::workspace::Catalog;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the deployed jobs
    List,
    /// Run a deployed job, from the files as they were deployed
    RunNow {
        /// The job's id, as `jobs list` shows it
        #[arg(long)]
        job_id: i64,
        /// The run's logical time; a date means 00:00 UTC [default: now]
        #[arg(long, value_parser = when)]
        date: Option<When>,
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
            global.refuse_variables()?;
            let (store, settings) = (Store::open(&global.state_folder()?)?, global.settings()?);
            let job = store.runnable(&job_id.to_string())?.ok_or_else(|| {
                usage(format!("no deployed job has the id {job_id}; `bundle jobs list` shows them"))
            })?;
            let catalog = Catalog::new(&store, &settings);
            let plan = catalog.plan(&job.target, &job.key, inputs.at(*date)?)?;
            inputs.must_have_an_effect(&plan)?;
            run::start(
                global,
                engine,
                run::Source { jobs: &catalog, settings: &settings, target: &job.target },
                plan,
            )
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
    let (folder, all) =
        (global.state_folder()?, Listing { kind: "jobs", by_name: true, ..Listing::default() });
    let mut jobs =
        if Store::exists(&folder) { Store::open(&folder)?.resources(all)? } else { Vec::new() };
    jobs.retain(|job| global.target.as_ref().is_none_or(|target| *target == job.target));
    if global.wants_json()? {
        let described = jobs.iter().map(|it| json!({ "job_id": it.number(), "job_key": it.key, "target": it.target, "settings": { "name": it.name() } }));
        print_json(&described.collect::<Json>())?;
    } else {
        let rows = jobs.iter().map(|it| [&it.id, &it.target, &it.key, it.name()].map(inert).into());
        write!(
            anstream::stdout(),
            "{}",
            style::titled_table(&["Id", "Target", "Key", "Name"], rows)
        )?;
    }
    Ok(true)
}
