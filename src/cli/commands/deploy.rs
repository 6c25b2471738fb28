//! `bundle deploy` and `destroy`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::cli::context::site::{Site, Where};
use crate::cli::context::{Global, Terminal};
use crate::cli::exit::{Verdict, usage};
use crate::cli::output::deploy_plan::{Tense, not_created, tally};
use crate::cli::output::style::{count, inert};
use crate::cli::output::{print_json, print_text, warn};
use crate::config::files::{Disk, Files};
use crate::deploy::{DeployAction, DeployPlan, FileChanges, NodeId, SavedPlan, Selection, Strays};
use crate::operations::deploy::{self, DeployOrder, Destroyed, Leave, Scope};

#[derive(clap::Args, Default, PartialEq)]
pub struct ScopeFlags {
    /// Only these resources; the others are neither changed nor deleted
    #[arg(long, value_delimiter = ',', value_name = "KEY,...")]
    select: Vec<String>,
    /// Take over objects that look like the bundle's but are not in its state
    #[arg(long)]
    adopt: bool,
    /// Go on although the git branch is not the target's, or a dashboard was edited in the workspace
    #[arg(long)]
    force: bool,
    /// After renaming the bundle or the target: go on although the root path holds another, and own its resources
    #[arg(long)]
    take_over: bool,
}

#[derive(clap::Args)]
pub struct Consent {
    /// Do not ask, not even before deleting or recreating
    #[arg(long)]
    auto_approve: bool,
    /// Take the lock even if another deploy holds it
    #[arg(long)]
    force_lock: bool,
    #[command(flatten)]
    pub place: Where,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ScopeFlags,
    /// Apply exactly the plan that `bundle plan --out` saved
    #[arg(long, value_name = "FILE", conflicts_with = "select")]
    plan: Option<PathBuf>,
    /// Fail if a job or pipeline of the bundle is running
    #[arg(long)]
    fail_on_active_runs: bool,
    #[command(flatten)]
    consent: Consent,
}

impl ScopeFlags {
    pub fn scope(&self) -> Scope {
        Scope {
            select: Selection(self.select.clone()),
            strays: if self.adopt { Strays::Adopt } else { Strays::Refuse },
            force: self.force,
            take_over: self.take_over,
        }
    }
}

impl Consent {
    pub fn leave(&self) -> Leave {
        Leave { auto_approve: self.auto_approve, force_lock: self.force_lock }
    }
}

/// What `-o json` prints.
#[derive(Serialize)]
struct Applied<'a> {
    resources: BTreeMap<&'a NodeId, DeployAction>,
    files: &'a FileChanges,
}

pub fn run(global: &Global, args: &Args) -> Result<Verdict> {
    global.refuse_other_outputs()?;
    let file = args.plan.as_ref().map(|file| global.resolve(file)).transpose()?;
    let saved_plan = file.as_deref().map(read_saved_plan).transpose()?;
    let site = Site::choose(global, &args.consent.place)?;
    let mut deployment = site.open(global, "Deploying")?;
    if let Some(file) = file {
        deployment.left_out.push(file);
    }
    let order = DeployOrder {
        scope: args.scope.scope(),
        leave: args.consent.leave(),
        saved_plan,
        fail_on_active_runs: args.fail_on_active_runs,
        public_masker: site.project.public_masker(&deployment.masker)?,
    };
    let plan = deploy::deploy(&deployment, order, &Terminal(global))?;
    for difference in plan.differences_that_stay() {
        warn(inert(&deployment.masker.masked(&difference)));
    }
    conclude(global, &plan, &(tally(&plan, Tense::Past) + &not_created(&plan, &deployment)))
}

fn read_saved_plan(file: &Path) -> Result<SavedPlan> {
    let saved = Disk.text(file).and_then(|text| SavedPlan::parse(&text));
    saved.ok_or_else(|| {
        usage(format!("`{}` is not a plan that `bundle plan --out` saved", file.display()))
    })
}

pub fn destroy(global: &Global, consent: &Consent) -> Result<Verdict> {
    global.refuse_other_outputs()?;
    let site = Site::choose_despite_missing_files(global, &consent.place)?;
    let deployment = site.open(global, "Destroying")?;
    let root = deployment.path("root_path")?;
    let Destroyed { plan, files_are_gone } =
        deploy::destroy(&deployment, consent.leave(), &Terminal(global))?;
    let deleted = count(plan.changed().count(), "resource");
    let rest = if files_are_gone {
        format!("and the files under {}", inert(&root))
    } else {
        "and kept the files and the state, which holds resources that only the official CLI can delete".into()
    };
    conclude(global, &plan, &format!("Deleted {deleted}, {rest}."))
}

fn conclude(global: &Global, plan: &DeployPlan, text: &str) -> Result<Verdict> {
    if global.wants_json()? {
        let resources = plan.changed().map(|(node, step)| (node, step.action)).collect();
        print_json(&Applied { resources, files: &plan.files })?;
    } else {
        print_text(&format!("{text}\n"))?;
    }
    Ok(Verdict::Success)
}
