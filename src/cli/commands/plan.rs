//! `bundle plan`: of one job's run, or of a deploy.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::deploy::ScopeFlags;
use crate::cli::context::inputs::{InputFlags, When, when};
use crate::cli::context::site::{Site, Where};
use crate::cli::context::{Global, Output, Project, Terminal};
use crate::cli::exit::{Verdict, usage};
use crate::cli::output::deploy_plan::{self, Form};
use crate::cli::output::{print_json, print_text, run_plan};
use crate::deploy::Audience;
use crate::operations::deploy;
use crate::plan::Plan;

#[derive(clap::Args)]
pub struct Args {
    /// The key of a job or a pipeline; with none, the plan is that of a deploy
    job: Option<String>,
    /// Exit with 3 if a deploy would change anything
    #[arg(long, conflicts_with = "job")]
    exit_code: bool,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    place: Where,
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

pub fn run(global: &Global, args: &Args) -> Result<Verdict> {
    match &args.job {
        Some(job) => plan_a_run(global, args, job),
        None => plan_a_deploy(global, args),
    }
}

fn plan_a_run(global: &Global, args: &Args, job: &str) -> Result<Verdict> {
    if args.scope != ScopeFlags::default() {
        return Err(usage(
            "`--select`, `--adopt`, `--force` and `--take-over` are for the plan of a deploy",
        ));
    }
    let wants_json = global.wants_json()?;
    let plan = Project::load_for(global, None, job)?.plan_job(job, args.inputs.at(args.date)?)?;
    args.inputs.must_have_an_effect(&plan)?;
    run_plan::warn_of_undeclared(&plan);
    if let Some(out) = &args.out {
        save_privately(&plan, &global.working_directory()?.join(out))
            .with_context(|| format!("cannot save the plan to `{}`", out.display()))?;
    }
    let shown = plan.shown(&global.masker()?);
    if wants_json {
        print_json(&shown)?;
    } else {
        print_text(&run_plan::describe(&shown)?)?;
    }
    Ok(Verdict::Success)
}

/// A temporary file is private to the user, as the plan's real values need.
fn save_privately(plan: &Plan, path: &Path) -> Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(draft, "{}", serde_json::to_string_pretty(plan)?)?;
    draft.persist(path)?;
    Ok(())
}

fn plan_a_deploy(global: &Global, args: &Args) -> Result<Verdict> {
    if args.date.is_some() || args.inputs != InputFlags::default() {
        return Err(usage("name the job that these flags are for"));
    }
    let site = Site::choose(global, &args.place)?;
    let mut deployment = site.open(global, "Planning")?;
    let file = args.out.as_ref().map(|out| global.resolve(out)).transpose()?;
    if let Some(file) = &file {
        deployment.left_out.push(file.clone());
    }
    let plan = deploy::plan(&deployment, &args.scope.scope(), &Terminal(global))?;

    let secrets = if global.output == Output::Markdown {
        plan.with_earlier_secrets(
            &site.project.public_masker(&deployment.masker)?,
            Audience::Public,
        )
    } else {
        plan.with_earlier_secrets(&deployment.masker, Audience::Deployer)
    };
    if let Some(file) = &file {
        let text = serde_json::to_string_pretty(&plan.to_file(&secrets))? + "\n";
        std::fs::write(file, text)
            .with_context(|| format!("cannot save the plan to `{}`", file.display()))?;
    }
    if global.output == Output::Markdown {
        print_text(&deploy_plan::describe(&plan, &deployment, &secrets, Form::Markdown))?;
    } else if global.wants_json()? {
        print_json(&plan.to_file(&secrets))?;
    } else {
        print_text(&deploy_plan::describe(&plan, &deployment, &secrets, Form::Terminal))?;
    }
    let verdict =
        if args.exit_code && !plan.is_empty() { Verdict::ChangesFound } else { Verdict::Success };
    // The process is about to end, and freeing a large plan takes a tenth of the whole run.
    std::mem::forget((plan, deployment));
    Ok(verdict)
}
