//! `--remote`: the target's workspace, and its answers as text.

use anyhow::Result;
use serde_json::Value as Json;

use super::{Global, Project, site};
use crate::cli::exit::{Verdict, usage};
use crate::cli::output::style::{self, inert, paint};
use crate::cli::output::{print_json, print_text};
use crate::deploy::NodeId;
use crate::language::reference::as_text;
use crate::language::sensitive::Masker;
use crate::resources::{app, items};
use crate::syntax::Node;
use crate::workspace::rest::{Rest, Runs};
use crate::workspace::{Workspace, secrets_in};

const LONGEST_CELL: usize = 300;

// A command, and where it acts. A doc comment would head the help of the command.
#[derive(clap::Args)]
pub struct Either<T: clap::Subcommand> {
    #[command(subcommand)]
    pub command: T,
    /// Act on the target's workspace, and not on the embedded engine
    #[arg(long, global = true)]
    pub remote: bool,
}

pub struct Column {
    pub title: &'static str,
    /// A JSON pointer into each item.
    pub at: &'static str,
}

pub struct Deployed {
    pub node: NodeId,
    pub id: String,
    pub settings: Json,
}

pub struct Remote<'a> {
    global: &'a Global,
    rest: Rest,
    /// Outside a bundle, a profile or the environment names the workspace.
    project: Option<Project>,
    masker: Masker,
}

impl Remote<'_> {
    pub fn connect(global: &Global) -> Result<Remote<'_>> {
        global.refuse_other_outputs()?;
        let remote = if global.root_file().is_ok() {
            let project = Project::load_despite_errors(global, None)?;
            let rest = site::connect(global, project.tree()?)?;
            Remote { global, rest, masker: project.masker(global)?, project: Some(project) }
        } else {
            Remote {
                global,
                rest: site::connect(global, &Node::default())?,
                project: None,
                masker: global.masker()?,
            }
        };
        global.say(format_args!("On {}", paint(style::STRONG, remote.rest.name())));
        Ok(remote)
    }

    pub fn runs(&self) -> Runs<'_> {
        self.rest.runs()
    }

    /// A job on `bundle serve` also says which secrets it was deployed with.
    pub fn masked(&self, answer: &Json) -> Json {
        let mut masked = answer.clone();
        self.masker.with(&secrets_in(&answer["settings"])).mask_settings(&mut masked);
        masked
    }

    /// A resource of the bundle, if it was deployed with the variables that are given now.
    pub fn deployed(&self, key: &str) -> Result<Deployed> {
        let Some(project) = &self.project else {
            return Err(usage(format!("there is no bundle here to say what `{key}` is")));
        };
        let deployment = site::open(&self.rest, self.global, project)?;
        let state = deployment.read_own_target_state()?;
        let node = deployment.node_named(key, &state).map_err(|error| usage(error.to_string()))?;
        let Some(entry) = state.entries.get(&node) else {
            return Err(usage(format!("`{key}` is not deployed; `bundle deploy` does that")));
        };
        for (name, value) in &self.global.options()?.variables {
            if deployment.lacks_value(&node, entry, value) {
                return Err(usage(format!(
                    "`{key}` was deployed with another value of `{name}`, and `--var` cannot change a deployed job; deploy with it first, or use `--params`"
                )));
            }
        }
        Ok(Deployed {
            id: entry.id.clone(),
            settings: deployment.deployed_settings(&node, entry),
            node,
        })
    }

    pub fn project(&self) -> Option<&Project> {
        self.project.as_ref()
    }

    pub fn rest(&self) -> &Rest {
        &self.rest
    }

    pub fn url_of(&self, deployed: &Deployed) -> Option<String> {
        self.rest.url(deployed.node.kind(), &deployed.id)
    }

    /// It runs the code and the settings that were last deployed. Returns its address.
    pub fn run_app(&self, deployed: &Deployed) -> Result<String> {
        app::run(self.rest.api(), &deployed.id, &deployed.settings)
    }

    /// Prints the one thing that a command has to give, such as a run's id.
    pub fn announce(&self, field: &str, value: &str) -> Result<Verdict> {
        if self.global.wants_json()? {
            print_json(&serde_json::json!({ field: value }))?;
        } else {
            print_text(&format!("{}\n", inert(value)))?;
        }
        Ok(Verdict::Success)
    }

    pub fn say_state(&self, state: &str) {
        self.global.say(inert(state));
    }

    /// Waits for a run, and prints it.
    pub fn follow(&self, run: &str) -> Result<Verdict> {
        self.runs().wait_for(run, &|state| self.say_state(state))?;
        self.conclude(&self.runs().with_output(run)?)
    }

    /// Prints a job's run or a pipeline's update.
    pub fn conclude(&self, run: &Json) -> Result<Verdict> {
        let run = &self.masked(run);
        let result = cell(run, &["/state/result_state", "/state/life_cycle_state", "/state"]);
        if self.global.wants_json()? {
            print_json(run)?;
        } else {
            let rows: Vec<_> = items(&run["tasks"]).iter().map(task_row).collect();
            let id = cell(run, &["/run_id", "/update_id"]);
            let ending = format!("{result} {}", cell(run, &["/state/state_message", "/error"]));
            print_text(&format!("{}\nRun {id}: {}\n", style::table(&rows), ending.trim_end()))?;
        }
        Ok(Verdict::success_if(matches!(
            result.as_str(),
            "SUCCESS" | "SUCCESS_WITH_FAILURES" | "COMPLETED"
        )))
    }

    pub fn print_list(&self, items: &[Json], columns: &[Column]) -> Result<()> {
        let items: Vec<Json> = items.iter().map(|item| self.masked(item)).collect();
        if self.global.wants_json()? {
            return print_json(&items);
        }
        let titles: Vec<&str> = columns.iter().map(|column| column.title).collect();
        let mut rows = Vec::new();
        for item in &items {
            rows.push(columns.iter().map(|column| cell(item, &[column.at])).collect());
        }
        print_text(&style::titled_table(&titles, rows))
    }

    /// With no `task`, those of every task.
    pub fn print_logs(&self, run: &str, task: Option<&str>) -> Result<()> {
        let run = self.masked(&self.runs().with_output(run)?);
        let is_wanted = |attempt: &&Json| task.is_none_or(|key| attempt["task_key"] == key);
        let attempts: Vec<&Json> = items(&run["tasks"]).iter().filter(is_wanted).collect();
        if attempts.is_empty() {
            return Err(usage("the run has no such task"));
        }
        if self.global.wants_json()? {
            return print_json(&attempts);
        }
        for attempt in attempts {
            let output =
                attempt["logs"].as_str().or(attempt["error_trace"].as_str()).unwrap_or_default();
            print_text(&format!(
                "== {} ==\n{}\n",
                cell(attempt, &["/task_key"]),
                output.trim_end()
            ))?;
        }
        Ok(())
    }
}

fn task_row(task: &Json) -> Vec<String> {
    vec![
        cell(task, &["/task_key"]),
        cell(task, &["/state/result_state", "/state/life_cycle_state"]),
        cell(task, &["/error", "/notebook_output/result"]),
    ]
}

/// The first of these places that has a value.
fn cell(value: &Json, places: &[&str]) -> String {
    match places.iter().find_map(|at| value.pointer(at)) {
        Some(found) => inert(&format!("{:.LONGEST_CELL$}", as_text(found))),
        None => String::new(),
    }
}
