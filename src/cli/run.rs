//! `bundle run`, `repair` and `backfill`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::global::Global;
use super::inputs::{InputFlags, When, instant, when};
use super::progress::Progress;
use super::project::Project;
use super::style::count;
use super::{Verdict, history, note, plan, print_json, remote, results, stdout, usage};
use crate::config::files::{Disk, Files};
use crate::config::settings::Settings;
use crate::engine::{Cause, Engine, JobSource, backfill, restoring, view};
use crate::language::sensitive::{Masker, Original};
use crate::plan::Plan;
use crate::runtime::{Echo, Setup};
use crate::store::{Filter, Outcome, Rerun, Run, Store, target_folder};
use crate::syntax::choices;
use crate::workspace::Catalog;

#[derive(clap::Args)]
pub struct EngineFlags {
    /// How many tasks may run at once [default: the number of cores, and at least 4]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1000))]
    workers: Option<u16>,
    /// Say that a local run is meant; needed when CI is set and the target names a workspace
    #[arg(long)]
    local: bool,
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// The key of a job or a pipeline
    #[arg(required_unless_present = "plan")]
    job: Option<String>,
    /// The run's logical time; a date means 00:00 UTC [default: now]
    #[arg(long, value_parser = when)]
    date: Option<When>,
    #[command(flatten)]
    inputs: InputFlags,
    /// Run exactly the plan that `bundle plan --out` saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["date", "InputFlags"])]
    plan: Option<PathBuf>,
    /// Run the deployed job in the target's workspace
    #[arg(long, conflicts_with_all = ["date", "plan", "skip", "task_value", "EngineFlags"])]
    remote: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Args)]
pub struct RepairArgs {
    /// The run's id [default: the latest that failed]
    run: Option<i64>,
    /// Run these again, even if they succeeded, in place of those that failed
    #[arg(long, value_delimiter = ',', value_name = "TASK,...")]
    rerun_tasks: Vec<String>,
    /// Repair a run in the target's workspace; this needs its id
    #[arg(long, requires = "run", conflicts_with = "EngineFlags")]
    remote: bool,
    #[command(flatten)]
    inputs: InputFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Args)]
pub struct BackfillArgs {
    /// The job's key
    job: String,
    /// The first date or time, in UTC
    #[arg(long, value_parser = when)]
    from: When,
    /// The last date or time, in UTC; all of a date is included
    #[arg(long, value_parser = end_of_range)]
    to: Timestamp,
    #[command(flatten)]
    inputs: InputFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

fn end_of_range(text: &str) -> Result<Timestamp, String> {
    if text.contains(':') { instant(text) } else { instant(&format!("{text}T23:59:59.999")) }
}

pub fn run(global: &Global, args: &RunArgs) -> Verdict {
    if args.remote {
        return remote::run(global, args.job.as_deref().unwrap_or_default(), &args.inputs);
    }
    let (project, plan) = match &args.plan {
        Some(file) => saved_plan(global, file, args.job.as_deref())?,
        None => {
            let project = Project::load(global, None)?;
            let plan = project
                .plan_job(args.job.as_deref().unwrap_or_default(), args.inputs.at(args.date)?)?;
            args.inputs.must_have_an_effect(&plan)?;
            (project, plan)
        }
    };
    start(global, &args.engine, Source::of(global, &args.engine, &project)?, plan)
}

/// Where an engine's jobs come from: the working tree, or what is deployed.
pub struct Source<'a> {
    pub jobs: &'a dyn JobSource,
    pub settings: &'a Settings,
    pub target: &'a str,
}

impl<'a> Source<'a> {
    fn of(global: &Global, flags: &EngineFlags, project: &'a Project) -> Result<Source<'a>> {
        let target = &project.checked()?.resolved().target;
        if global.profile.is_some() && !flags.local {
            return Err(usage(
                "`--profile` names a workspace, and this would run on the embedded engine; add `--remote`, or `--local` to say that you mean it",
            ));
        }
        if global.is_in_ci() && global.names_workspace(project)? && !flags.local {
            return Err(usage(format!(
                "target `{target}` names a workspace, and this would run on the embedded engine; in CI, add `--local` to say that you mean it"
            )));
        }
        Ok(Source { jobs: project, settings: &project.compilation.settings, target })
    }

    pub fn setup(&self, global: &Global, store: &Store, echo: Option<Echo>) -> Result<Setup> {
        let (root, data) =
            (self.settings.folder.clone(), target_folder(store.folder(), "data", self.target));
        Ok(Setup {
            root,
            data,
            settings: self.settings.clone(),
            environment: global.options()?.environment,
            echo,
        })
    }
}

pub fn workers(asked: Option<u16>) -> usize {
    asked.map_or_else(
        || std::thread::available_parallelism().map_or(4, |it| it.get().max(4)),
        usize::from,
    )
}

pub fn start(global: &Global, flags: &EngineFlags, source: Source, plan: Plan) -> Verdict {
    plan::warn_of_undeclared(&plan);
    let cause = Cause { is_by_hand: true, ..Cause::default() };
    let (store, id) =
        with_engine(global, flags, source, false, |engine| engine.submit(plan, cause))?;
    conclude(global, &store, id)
}

fn saved_plan(
    global: &Global,
    file: &std::path::Path,
    job: Option<&str>,
) -> Result<(Project, Plan)> {
    let refuse = |cause: String| usage(format!("cannot run `{}`: {cause}", file.display()));
    let text = Disk
        .text(&global.working_directory()?.join(file))
        .ok_or_else(|| refuse("it cannot be read".into()))?;
    let plan = Plan::from_json(&text).map_err(refuse)?;
    // The plan already holds the real values of the variables that were not stored.
    let mut inputs = plan.inputs.clone();
    inputs.variables.retain(|_, value| value.is_some());
    let project = Project::load(global, Some((&plan.target, &inputs)))?;
    if project
        .checked()?
        .resolved()
        .tree
        .known_at("bundle.name")
        .is_some_and(|name| name != plan.bundle)
    {
        return Err(refuse(format!("it is for the bundle `{}`", plan.bundle)));
    }
    if job.is_some_and(|job| job != plan.job.key) {
        return Err(refuse(format!("it is for the job `{}`", plan.job.key)));
    }
    Ok((project, plan))
}

pub fn repair(global: &Global, args: &RepairArgs) -> Verdict {
    let run = match args.run {
        Some(id) if args.remote => {
            return remote::repair(global, id, &args.rerun_tasks, &args.inputs);
        }
        Some(id) => history::find(&history::open(global)?, id)?,
        None => {
            // A failed child is repaired through its parent.
            let failed = history::open(global)?.runs(
                &*history::target(global)?,
                Filter { only_failed: true, limit: 1000, ..Filter::default() },
            )?;
            let latest = failed.iter().find(|run| {
                run.parent_attempt.is_none()
                    || run.is_interrupted && failed.iter().all(|it| !it.is_parent_of(run))
            });
            latest.or(failed.first()).cloned().ok_or_else(|| usage("no run has failed"))?
        }
    };
    repair_run(global, &args.engine, run, &args.rerun_tasks, &args.inputs)
}

/// A deployed job's run is repaired from what is deployed, and any other from the working tree.
pub fn repair_run(
    global: &Global,
    flags: &EngineFlags,
    mut run: Run,
    rerun_tasks: &[String],
    inputs: &InputFlags,
) -> Verdict {
    if inputs.selects_tasks() {
        return Err(usage(
            "a repair keeps the run's tasks; `--rerun-tasks` says which to run again",
        ));
    }
    if run.outcome() == Some(Outcome::Success) && rerun_tasks.is_empty() {
        return Err(usage(format!(
            "run {} succeeded; `--rerun-tasks` names tasks to run again",
            run.id
        )));
    }
    let (store, settings) = (history::open(global)?, global.settings()?);
    let catalog = Catalog::new(&store, &settings);
    let mut project = None;
    if run.inputs.is_deployed {
        global.refuse_variables()?;
        let masker = global.masker()?.with(&catalog.secrets(&run.target)?);
        run.inputs = restoring::given(&run, &masker)?.inputs;
    } else {
        let mut masker = Masker::default();
        if matches!(run.original, Original::Template { .. }) {
            // The secret variables come from the bundle, which in turn takes the other variables.
            let with_masks =
                Project::load_despite_errors(global, Some((&run.target, &run.inputs)))?;
            masker = with_masks.masker(global, false)?;
        }
        run.inputs = restoring::given(&run, &masker)?.inputs;
        project = Some(Project::load(global, Some((&run.target, &run.inputs)))?);
    }
    let source = project
        .as_ref()
        .map_or(Ok(Source { jobs: &catalog, settings: &settings, target: &run.target }), |it| {
            Source::of(global, flags, it)
        })?;
    let plan = source.jobs.plan(&run.target, &run.job, inputs.apply(run.inputs.clone())?)?;
    if let Some(key) =
        rerun_tasks.iter().find(|key| plan.tasks.iter().all(|task| task.key != **key))
    {
        let help =
            choices(key, plan.tasks.iter().map(|task| task.key.as_str())).unwrap_or_default();
        return Err(usage(format!("run {} has no task `{key}`; {help}", run.id)));
    }
    let rerun =
        if rerun_tasks.is_empty() { Rerun::Failed } else { Rerun::Named(rerun_tasks.into()) };
    let (store, id) = with_engine(global, flags, source, false, |engine| {
        engine.repair(run.id, plan, rerun, None)
    })?;
    conclude(global, &store, id)
}

pub fn backfill(global: &Global, args: &BackfillArgs) -> Verdict {
    let project = Project::load(global, None)?;
    let first = project.plan_job(&args.job, args.inputs.at(Some(args.from))?)?;
    args.inputs.must_have_an_effect(&first)?;
    plan::warn_of_undeclared(&first);
    let times = backfill::times(&first, args.from.time, args.to)
        .map_err(|error| usage(error.to_string()))?;
    warn_of_skipped_times(&first, args);
    if times.is_empty() {
        return Err(usage(if args.to < args.from.time {
            "`--to` is before `--from`"
        } else {
            "the job's schedule does not fire in this range"
        }));
    }
    global.say(format_args!(
        "Backfilling {}, from {:.0} to {:.0}",
        count(times.len(), "run"),
        times[0],
        times[times.len() - 1]
    ));
    let (_, runs) = with_engine(
        global,
        &args.engine,
        Source::of(global, &args.engine, &project)?,
        true,
        |engine| engine.backfill(&first, &times),
    )?;
    history::print_list(global, &runs)?;
    if let Some(run) = runs.iter().find(|run| !is_good(run)) {
        let failed = runs.iter().filter(|run| !is_good(run)).count();
        note(format_args!(
            "{failed} of {} did not succeed; `bundle repair {}` takes up the first",
            count(runs.len(), "run"),
            run.id
        ));
    }
    if let Some(next) = times.get(runs.len()) {
        note(format_args!(
            "{} did not start; carry on with `--from {next:.0}`",
            count(times.len() - runs.len(), "run")
        ));
    }
    Ok(runs.len() == times.len() && runs.iter().all(is_good))
}

fn warn_of_skipped_times(plan: &Plan, args: &BackfillArgs) {
    for schedule in &plan.schedules {
        let Some((cron, zone)) = schedule.timetable() else { continue };
        for time in cron.skipped_times(args.from.time, args.to, &zone) {
            note(format_args!(
                "{}: daylight saving skips {} in {}, so it gets no run; `bundle run {} --date {}` makes one",
                super::style::paint(super::style::CAUTION, "warning"),
                time.strftime("%Y-%m-%d %H:%M"),
                schedule.time_zone,
                plan.job.key,
                time.date()
            ));
        }
    }
}

/// Starts an engine, lets `submit` give it work, and returns when every run has ended, child runs included.
fn with_engine<T>(
    global: &Global,
    flags: &EngineFlags,
    source: Source,
    has_several_runs: bool,
    submit: impl FnOnce(&mut Engine) -> Result<T>,
) -> Result<(Store, T)> {
    global.wants_json()?;
    let store = Store::open(&global.state_folder()?)?;
    let mut progress = Progress::new(global.quiet, has_several_runs);
    let (announce, setup) = (progress.announcer(), source.setup(global, &store, progress.echo())?);
    let mut engine =
        Engine::new(&store, setup, workers(flags.workers), false, source.jobs, &mut progress)?;
    let (canceller, mut signals) =
        (engine.canceller(), signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?);
    std::thread::spawn(move || {
        for (earlier, _) in signals.forever().enumerate() {
            if earlier > 0 {
                std::process::exit(1);
            }
            announce("cancelling; a second Ctrl-C ends it at once");
            canceller.cancel();
        }
    });
    let submitted = submit(&mut engine)?;
    engine.forget_old_runs(Some(source.target))?;
    while engine
        .next_ended()
        .context("the run was interrupted; once the cause is mended, `bundle repair` carries on")?
        .is_some()
    {}
    drop(engine);
    Ok((store, submitted))
}

/// As on Databricks, a failure that the job's last tasks absorbed does not fail it.
fn is_good(run: &Run) -> bool {
    run.outcome().is_some_and(|outcome| !outcome.is_failure())
}

fn conclude(global: &Global, store: &Store, id: i64) -> Verdict {
    let run = history::find(store, id)?;
    if global.wants_json()? {
        print_json(&view::whole(store, &run)?)?;
    } else {
        let mut out = stdout();
        out.write_all(results::describe(store, &run, global.quiet)?.as_bytes())?;
        out.flush()?;
    }
    Ok(is_good(&run))
}
