//! `bundle runs`.

use anyhow::Result;

use super::logs::{self, Wanted};
use super::runs_diff;
use crate::cli::context::{Column, Either, Global, Remote, history};
use crate::cli::exit::{Verdict, usage};
use crate::cli::output::results::{self, Traces};
use crate::cli::output::style::inert;
use crate::cli::output::{note, print_json, print_text};
use crate::compile::compile;
use crate::config::Options;
use crate::config::files::Disk;
use crate::engine::view;
use crate::operations::runs::cancel_and_wait;
use crate::store::{Filter, Run, Store};
use crate::syntax::choices;

const REMOTE_COLUMNS: [Column; 5] = [
    Column { title: "Run", at: "/run_id" },
    Column { title: "Job", at: "/run_name" },
    Column { title: "State", at: "/state/life_cycle_state" },
    Column { title: "Result", at: "/state/result_state" },
    Column { title: "Page", at: "/run_page_url" },
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the target's runs, latest first
    List {
        /// Only this job's runs
        job: Option<String>,
        /// How many to list
        #[arg(long, default_value_t = 20)]
        limit: u32,
    },
    /// Show a run and its tasks
    Show {
        /// The run's id [default: the latest]
        run: Option<i64>,
    },
    /// Print the output of a run's tasks
    Logs {
        /// The run's id [default: the latest]
        run: Option<i64>,
        /// Only this task's output
        task: Option<String>,
        /// Keep printing until the run ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Show how each table that two runs wrote differs between them
    Diff(runs_diff::Args),
    /// Cancel a run, whichever process runs it, and wait for it to end
    Cancel {
        /// The run's id
        run: i64,
    },
}

/// How a run ended makes no difference to the exit code.
pub fn run(global: &Global, args: &Either<Command>) -> Result<Verdict> {
    if args.remote {
        in_the_workspace(&Remote::connect(global)?, &args.command)?;
        return Ok(Verdict::Success);
    }
    global.refuse_a_profile()?;
    on_the_embedded_engine(global, &args.command)
}

fn on_the_embedded_engine(global: &Global, command: &Command) -> Result<Verdict> {
    match command {
        Command::Diff(args) => return runs_diff::run(global, args),
        Command::List { job, limit } => list(global, job.as_deref(), *limit as usize),
        Command::Show { run } => {
            let store = history::open(global)?;
            show(global, &store, &history::named_or_latest(global, &store, *run)?)
        }
        Command::Logs { run, task, follow } => {
            let store = history::open(global)?;
            let run = history::named_or_latest(global, &store, *run)?.id;
            logs::print(global, &store, &Wanted { run, task: task.as_deref(), follow: *follow })
        }
        Command::Cancel { run } => cancel(global, &history::open(global)?, *run),
    }?;
    Ok(Verdict::Success)
}

fn in_the_workspace(remote: &Remote, command: &Command) -> Result<()> {
    match command {
        Command::List { job, limit } => {
            let id = match job {
                Some(key) if key.parse::<i64>().is_err() => Some(remote.deployed(key)?.id),
                id => id.clone(),
            };
            remote.print_list(
                &remote.runs().list(id.as_deref(), *limit as usize)?,
                &REMOTE_COLUMNS,
            )?;
        }
        Command::Show { run } => {
            remote.conclude(&remote.runs().with_output(&named(*run)?)?)?;
        }
        Command::Logs { run, task, follow } => {
            let run = named(*run)?;
            if *follow {
                remote.runs().wait_for(&run, &|state| remote.say_state(state))?;
            }
            remote.print_logs(&run, task.as_deref())?;
        }
        Command::Diff(_) => return Err(usage("`runs diff` compares only local runs")),
        Command::Cancel { run } => {
            remote.runs().cancel(*run)?;
            remote.follow(&run.to_string())?;
        }
    }
    Ok(())
}

fn named(run: Option<i64>) -> Result<String> {
    match run {
        Some(id) => Ok(id.to_string()),
        None => Err(usage("name the run; `bundle runs list --remote` shows them")),
    }
}

fn list(global: &Global, job: Option<&str>, limit: usize) -> Result<()> {
    let mut runs = Vec::new();
    if Store::exists(&global.state_folder()?) {
        let store = history::open(global)?;
        runs = store.runs(
            history::listed_target(global)?.as_deref(),
            Filter { job, limit, ..Filter::default() },
        )?;
    }
    if let Some(job) = job
        && runs.is_empty()
        && global.state_dir.is_none()
    {
        refuse_unknown(global, job)?;
    }
    print_list(global, &runs)
}

/// So that a slip does not read as a job that never ran.
fn refuse_unknown(global: &Global, job: &str) -> Result<()> {
    let options = Options { skips_rules: true, ..global.options()? };
    let compilation = compile(&Disk, &global.root_file()?, &options);
    let mut keys = Vec::new();
    for target in &compilation.targets {
        for group in ["resources.jobs", "resources.pipelines"] {
            keys.extend(target.tree.entries_at(group).iter().map(|entry| entry.key.as_str()));
        }
    }
    if keys.contains(&job) {
        return Ok(());
    }
    Err(usage(format!(
        "there is no job `{job}`, and no run of one; {}",
        choices(job, keys).unwrap_or_default()
    )))
}

pub fn print_list(global: &Global, runs: &[Run]) -> Result<()> {
    if global.wants_json()? {
        return print_json(&runs.iter().map(view::summary).collect::<Vec<_>>());
    }
    print_text(&results::list(runs))
}

fn show(global: &Global, store: &Store, run: &Run) -> Result<()> {
    if global.wants_json()? {
        return print_json(&view::whole(store, run)?);
    }
    let mut text = format!(
        "Job {} in target {}, for {:.0}\n",
        inert(&run.job),
        inert(&run.target),
        run.inputs.logical_time
    );
    for (name, value) in &run.parameters {
        text += &format!("  parameter {} = {}\n", inert(name), inert(value));
    }
    text += &results::describe(store, run, Traces::Shown)?;
    print_text(&text)
}

fn cancel(global: &Global, store: &Store, id: i64) -> Result<()> {
    let run = history::find(store, id)?;
    if run.outcome().is_some() {
        note(format_args!("run {} had already ended", run.id));
    }
    print_list(global, &[cancel_and_wait(store, run)?])
}
