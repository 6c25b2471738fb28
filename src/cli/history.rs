//! `bundle runs`.

use std::io::{Seek, SeekFrom, Write};
use std::time::Duration;

use anyhow::Result;
use foldhash::HashMap;
use jiff::Timestamp;

use super::global::Global;
use super::style::{self, inert};
use super::{Verdict, diagnostics, note, print_json, results, stdout, usage};
use crate::compile::{chosen_targets, compile};
use crate::config::files::Disk;
use crate::engine::{recover, view};
use crate::store::{Attempt, Filter, Run, Store, owner};
use crate::syntax::choices;

const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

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
    /// Cancel a run, whichever process runs it, and wait for it to end
    Cancel {
        /// The run's id
        run: i64,
    },
}

pub fn open(global: &Global) -> Result<Store> {
    let folder = global.state_folder()?;
    if !Store::exists(&folder) {
        return Err(usage("nothing has run yet; `bundle run JOB` starts a run"));
    }
    let store = Store::open(&folder)?;
    recover(&store)?;
    Ok(store)
}

/// A state folder that is named may be a server's, with runs of any target and no bundle.
pub fn listed_target(global: &Global) -> Result<Option<String>> {
    if global.state_dir.is_some() { Ok(global.target.clone()) } else { target(global).map(Some) }
}

/// The history can be read while the bundle has errors.
pub fn target(global: &Global) -> Result<String> {
    if let Some(target) = &global.target {
        return Ok(target.clone());
    }
    if let Ok([only]) =
        <[String; 1]>::try_from(chosen_targets(&Disk, &global.root_file()?, &global.options()?))
    {
        return Ok(only);
    }
    let compilation = compile(&Disk, &global.root_file()?, &global.options()?);
    Ok(diagnostics::only_target(&compilation, &global.working_directory()?)?.target.clone())
}

/// The id of a task's run stands for the run that holds it.
pub fn find(store: &Store, id: i64) -> Result<Run> {
    store
        .run_holding(id)?
        .ok_or_else(|| usage(format!("there is no run {id}; `bundle runs list` shows them")))
}

fn chosen(global: &Global, store: &Store, id: Option<i64>) -> Result<Run> {
    match id {
        Some(id) => find(store, id),
        None => {
            let recent = store.runs(
                listed_target(global)?.as_deref(),
                Filter { limit: 1000, ..Filter::default() },
            )?;
            recent
                .iter()
                .find(|run| run.parent_attempt.is_none())
                .or(recent.first())
                .cloned()
                .ok_or_else(|| usage("this target has no runs"))
        }
    }
}

pub fn run(global: &Global, command: &Command) -> Verdict {
    match command {
        Command::List { job, limit } => {
            let filter =
                Filter { job: job.as_deref(), limit: *limit as usize, ..Filter::default() };
            let store = Store::exists(&global.state_folder()?).then(|| open(global)).transpose()?;
            let runs = store
                .map_or(Ok(Vec::new()), |it| it.runs(listed_target(global)?.as_deref(), filter))?;
            if let Some(job) =
                job.as_ref().filter(|_| runs.is_empty() && global.state_dir.is_none())
            {
                refuse_unknown(global, job)?;
            }
            print_list(global, &runs)?;
        }
        Command::Show { run } => {
            let store = open(global)?;
            show(global, &store, &chosen(global, &store, *run)?)?;
        }
        Command::Logs { run, task, follow } => {
            let store = open(global)?;
            logs(global, &store, chosen(global, &store, *run)?.id, task.as_deref(), *follow)?;
        }
        Command::Cancel { run } => cancel(global, &open(global)?, *run)?,
    }
    Ok(true)
}

/// So that a slip does not read as a job that never ran.
fn refuse_unknown(global: &Global, job: &str) -> Result<()> {
    let compilation = compile(&Disk, &global.root_file()?, &global.options()?);
    let trees = compilation.targets.iter().map(|target| &target.tree);
    let resources = trees
        .flat_map(|tree| ["resources.jobs", "resources.pipelines"].map(|it| tree.entries_at(it)));
    let keys = resources.flatten().map(|it| it.key.as_str());
    if keys.clone().any(|key| key == job) {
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
    let row = |run: &Run| {
        let started = Timestamp::from_millisecond(run.start_time.unwrap_or(run.queue_time))
            .unwrap_or_default();
        let time = results::duration(
            run.repairs.last().map(|it| it.start_time).or(run.start_time),
            run.end_time,
        );
        vec![
            run.id.to_string(),
            inert(&run.job),
            results::state(run),
            format!("{:.0}", run.inputs.logical_time),
            format!("{started:.0}"),
            time,
        ]
    };
    let titles = ["Run", "Job", "Result", "Logical time", "Started", "Time"];
    let mut out = stdout();
    out.write_all(style::titled_table(&titles, runs.iter().map(row)).as_bytes())?;
    Ok(out.flush()?)
}

fn show(global: &Global, store: &Store, run: &Run) -> Result<()> {
    if global.wants_json()? {
        return print_json(&view::whole(store, run)?);
    }
    let mut out = stdout();
    writeln!(
        out,
        "Job {} in target {}, for {:.0}",
        inert(&run.job),
        inert(&run.target),
        run.inputs.logical_time
    )?;
    run.parameters.iter().try_for_each(|(name, value)| {
        writeln!(out, "  parameter {} = {}", inert(name), inert(value))
    })?;
    out.write_all(results::describe(store, run, true)?.as_bytes())?;
    Ok(out.flush()?)
}

fn logs(global: &Global, store: &Store, id: i64, task: Option<&str>, follow: bool) -> Result<()> {
    let plan = store.plan(id)?;
    let keys = || plan.all_tasks().map(|task| task.key.as_str());
    if let Some(task) = task.filter(|task| !keys().any(|key| key == *task)) {
        return Err(usage(format!(
            "run {id} has no task `{task}`; {}",
            choices(task, keys()).unwrap_or_default()
        )));
    }
    let inner = plan
        .tasks
        .iter()
        .find(|it| Some(it.key.as_str()) == task)
        .and_then(|it| it.inner())
        .map(|it| it.key.as_str());
    let is_wanted =
        |attempt: &Attempt| task.is_none() || [task, inner].contains(&Some(&attempt.task));
    let (mut out, mut printed, mut last) =
        (std::io::stdout().lock(), HashMap::<i64, u64>::default(), 0);
    let wants_json = global.wants_json()?;
    loop {
        recover(store)?;
        let is_last = !follow || find(store, id)?.outcome().is_some();
        let mut attempts: Vec<Attempt> =
            store.attempts(id)?.into_iter().filter(is_wanted).collect();
        // The output of a `run_job_task` is that of its child.
        let (mut at, mut seen) = (0, foldhash::HashSet::default());
        while let Some(attempt) = attempts.get(at) {
            attempts.extend(
                attempt
                    .output
                    .child_run
                    .filter(|run| seen.insert(*run))
                    .map(|run| store.attempts(run))
                    .transpose()?
                    .unwrap_or_default(),
            );
            at += 1;
        }
        if wants_json && is_last {
            let text = |attempt: &Attempt| {
                String::from_utf8_lossy(&std::fs::read(store.log_path(attempt)).unwrap_or_default())
                    .into_owned()
            };
            return print_json(
                &attempts
                    .iter()
                    .map(|it| serde_json::json!({ "task_key": it.task, "run_id": it.id, "logs": text(it) }))
                    .collect::<Vec<_>>(),
            );
        }
        for (attempt, mut file) in attempts
            .iter()
            .filter(|_| !wants_json)
            .filter_map(|it| Some((it, std::fs::File::open(store.log_path(it)).ok()?)))
        {
            let done = printed.entry(attempt.id).or_default();
            if file.metadata()?.len() > *done
                && std::mem::replace(&mut last, attempt.id) != attempt.id
            {
                let child = if attempt.run_id() == id {
                    String::new()
                } else {
                    format!(" of run {}", attempt.run_id())
                };
                writeln!(out, "== {}{child} (attempt {}) ==", attempt.label(), attempt.executions)?;
            }
            file.seek(SeekFrom::Start(*done))?;
            *done += std::io::copy(&mut file, &mut out)?;
        }
        out.flush()?;
        if is_last {
            return Ok(());
        }
        std::thread::sleep(FOLLOW_INTERVAL);
    }
}

fn cancel(global: &Global, store: &Store, id: i64) -> Result<()> {
    let mut run = find(store, id)?;
    if run.outcome().is_some() {
        note(format_args!("run {} had already ended", run.id));
    }
    store.request_cancel(run.id)?;
    owner::wake_others(store.folder(), "");
    let repairs = run.repairs.len();
    while run.outcome().is_none() && run.repairs.len() == repairs {
        std::thread::sleep(FOLLOW_INTERVAL / 10);
        recover(store)?;
        run = find(store, id)?;
    }
    print_list(global, &[run])
}
