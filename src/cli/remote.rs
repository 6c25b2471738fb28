//! `--remote`: the commands about runs, in the target's workspace.

use std::io::Write;

use anyhow::Result;
use serde_json::Value as Json;

use super::global::Global;
use super::inputs::InputFlags;
use super::project::Project;
use super::site::Site;
use super::style::{self, inert, paint};
use super::{Verdict, deployed, history, print_json, usage};
use crate::deploy::state::kind;
use crate::language::reference::as_text;
use crate::language::sensitive::Masker;
use crate::workspace::rest::{Credentials, Rest};
use crate::workspace::{Workspace, secrets_in};

/// A command, and where it acts.
#[derive(clap::Args)]
pub struct Either<T: clap::Subcommand> {
    #[command(subcommand)]
    pub command: T,
    /// Act on the target's workspace, and not on the embedded engine
    #[arg(long, global = true)]
    pub remote: bool,
}

struct Remote<'a> {
    global: &'a Global,
    rest: Rest,
    /// Outside a bundle, a profile or the environment names the workspace.
    project: Option<Project>,
    masker: Masker,
}

pub fn run(global: &Global, key: &str, inputs: &InputFlags) -> Verdict {
    let remote = Remote::connect(global)?;
    match remote.deployed(key)? {
        (kind, id) if kind == "jobs" => {
            remote.follow(&remote.rest.start_run(&id, &inputs.for_a_workspace()?)?)
        }
        (kind, id) if kind == "pipelines" => remote.conclude(&remote.rest.run_pipeline(
            &id,
            &inputs.for_a_pipeline_update()?,
            &|state| global.say(inert(state)),
        )?),
        (other, _) => Err(usage(format!("`{other}` cannot be run"))),
    }
}

pub fn repair(global: &Global, run: i64, tasks: &[String], inputs: &InputFlags) -> Verdict {
    let remote = Remote::connect(global)?;
    remote.rest.repair_run(&run.to_string(), tasks, &inputs.for_a_workspace()?)?;
    remote.follow(&run.to_string())
}

pub fn jobs(global: &Global, command: &deployed::Command) -> Verdict {
    match command {
        deployed::Command::List => {
            let remote = Remote::connect(global)?;
            remote.list(&remote.rest.jobs()?, &[("Id", "/job_id"), ("Name", "/settings/name")])
        }
        deployed::Command::RunNow { date: Some(_), .. } => {
            Err(usage("a workspace takes no `--date`"))
        }
        deployed::Command::RunNow { job_id, inputs, .. } => {
            global.refuse_variables()?;
            let remote = Remote::connect(global)?;
            remote.follow(&remote.rest.start_run(&job_id.to_string(), &inputs.for_a_workspace()?)?)
        }
        deployed::Command::RepairRun { run_id, rerun_tasks, .. } => {
            repair(global, *run_id, rerun_tasks, &InputFlags::default())
        }
    }
}

pub fn runs(global: &Global, command: &history::Command) -> Verdict {
    let remote = Remote::connect(global)?;
    let (rest, named) = (&remote.rest, |run: &Option<i64>| {
        run.map(|it| it.to_string())
            .ok_or_else(|| usage("name the run; `bundle runs list --remote` shows them"))
    });
    match command {
        history::Command::List { job, limit } => {
            let id = job
                .as_ref()
                .map(|job| {
                    if job.parse::<i64>().is_ok() {
                        Ok(job.clone())
                    } else {
                        remote.deployed(job).map(|(_, id)| id)
                    }
                })
                .transpose()?;
            let columns = [
                ("Run", "/run_id"),
                ("Job", "/run_name"),
                ("State", "/state/life_cycle_state"),
                ("Result", "/state/result_state"),
                ("Page", "/run_page_url"),
            ];
            remote.list(&rest.runs(id.as_deref(), *limit as usize)?, &columns)
        }
        history::Command::Show { run } => {
            remote.conclude(&rest.run_with_output(&named(run)?)?).map(|_| true)
        }
        history::Command::Cancel { run } => rest
            .cancel_run(&run.to_string())
            .and_then(|()| remote.follow(&run.to_string()))
            .map(|_| true),
        history::Command::Logs { run, task, follow } => {
            if *follow {
                rest.wait_for_run(&named(run)?, &|state| global.say(inert(state)))?;
            }
            let run = remote.masked(&rest.run_with_output(&named(run)?)?);
            let attempts: Vec<&Json> = run["tasks"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| task.as_ref().is_none_or(|key| it["task_key"] == **key))
                .collect();
            anyhow::ensure!(!attempts.is_empty(), usage("the run has no such task"));
            if global.wants_json()? {
                return print_json(&attempts).map(|()| true);
            }
            for attempt in attempts {
                let output = ["logs", "error_trace"]
                    .iter()
                    .find_map(|field| attempt[field].as_str())
                    .unwrap_or_default();
                writeln!(
                    anstream::stdout(),
                    "== {} ==\n{}",
                    cell(attempt, &["/task_key"]),
                    output.trim_end()
                )?;
            }
            Ok(true)
        }
    }
}

/// The first of these places that has a value.
fn cell(value: &Json, places: &[&str]) -> String {
    places
        .iter()
        .find_map(|at| value.pointer(at))
        .map(|it| inert(&format!("{:.300}", as_text(it))))
        .unwrap_or_default()
}

impl Remote<'_> {
    fn connect(global: &Global) -> Result<Remote<'_>> {
        global.wants_json()?;
        let project = global
            .root_file()
            .ok()
            .map(|_| Project::load_despite_errors(global, None))
            .transpose()?;
        let rest = match &project {
            Some(project) => Site::remote(global, project)?,
            None => Rest::new(Credentials::find(
                &Default::default(),
                global.profile.as_deref(),
                &global.options()?.environment,
            )?)?,
        };
        global.say(format_args!("On {}", paint(style::STRONG, rest.name())));
        let masker = match &project {
            Some(project) => project.masker(global, false)?,
            None => global.masker()?,
        };
        Ok(Remote { global, rest, project, masker })
    }

    /// A job on `bundle serve` also says which secrets it was deployed with.
    fn masked(&self, answer: &Json) -> Json {
        let mut masked = answer.clone();
        self.masker.with(&secrets_in(&answer["settings"])).mask_settings(&mut masked);
        masked
    }

    /// The type and the id of a resource of the bundle.
    fn deployed(&self, key: &str) -> Result<(String, String)> {
        let project = self
            .project
            .as_ref()
            .ok_or_else(|| usage(format!("there is no bundle here to say what `{key}` is")))?;
        let deployment = super::site::open(&self.rest, self.global, project)?;
        let state = deployment.read_state()?;
        let node = deployment.node_named(key, &state).map_err(|error| usage(error.to_string()))?;
        let entry = state
            .entries
            .get(&node)
            .ok_or_else(|| usage(format!("`{key}` is not deployed; `bundle deploy` does that")))?;
        for (name, value) in &self.global.options()?.variables {
            if deployment.lacks_value(&node, entry, value) {
                return Err(usage(format!(
                    "`{key}` was deployed with another value of `{name}`, and `--var` cannot change a deployed job; deploy with it first, or use `--params`"
                )));
            }
        }
        Ok((kind(&node).into(), entry.id.clone()))
    }

    fn follow(&self, run: &str) -> Verdict {
        self.rest.wait_for_run(run, &|state| self.global.say(inert(state)))?;
        self.conclude(&self.rest.run_with_output(run)?)
    }

    /// Prints a job's run or a pipeline's update.
    fn conclude(&self, run: &Json) -> Verdict {
        let run = &self.masked(run);
        let result = cell(run, &["/state/result_state", "/state/life_cycle_state", "/state"]);
        if self.global.wants_json()? {
            print_json(run)?;
        } else {
            let columns: [&[&str]; 3] = [
                &["/task_key"],
                &["/state/result_state", "/state/life_cycle_state"],
                &["/error", "/notebook_output/result"],
            ];
            let rows: Vec<_> = run["tasks"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|task| columns.map(|it| cell(task, it)).into())
                .collect();
            let (id, message) = (
                cell(run, &["/run_id", "/update_id"]),
                cell(run, &["/state/state_message", "/error"]),
            );
            writeln!(
                anstream::stdout(),
                "{}\nRun {id}: {}",
                style::table(&rows),
                format!("{result} {message}").trim_end()
            )?;
        }
        Ok(matches!(result.as_str(), "SUCCESS" | "SUCCESS_WITH_FAILURES" | "COMPLETED"))
    }

    fn list(&self, items: &[Json], columns: &[(&str, &str)]) -> Verdict {
        let items: Vec<Json> = items.iter().map(|item| self.masked(item)).collect();
        if self.global.wants_json()? {
            return print_json(&items).map(|()| true);
        }
        let titles: Vec<&str> = columns.iter().map(|(title, _)| *title).collect();
        let rows =
            items.iter().map(|item| columns.iter().map(|(_, at)| cell(item, &[at])).collect());
        write!(anstream::stdout(), "{}", style::titled_table(&titles, rows))?;
        Ok(true)
    }
}
