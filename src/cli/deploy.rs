//! `bundle plan` with no job, `deploy`, `destroy` and `deployment`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value as Json, json};

use super::changes::{self, Form};
use super::global::{Global, Output};
use super::locking::locked;
use super::project::Project;
use super::site::Site;
use super::style::{self, count, inert, paint};
use super::{ChangesFound, Verdict, note, print_json, stdout, usage};
use crate::config::files::{Disk, Files};
use crate::deploy::{Action, Deployment, Plan};
use crate::language::sensitive::Masker;

#[derive(clap::Args)]
pub struct Where {
    /// Act on the embedded engine, even if the target names a workspace
    #[arg(long)]
    pub local: bool,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Scope {
    /// Only these resources; the others are neither changed nor deleted
    #[arg(long, value_delimiter = ',', value_name = "KEY,...")]
    select: Vec<String>,
    /// Take over objects that look like the bundle's but are not in its state
    #[arg(long)]
    adopt: bool,
    /// Go on although the git branch is not the target's, or the root path holds another target
    #[arg(long)]
    force: bool,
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
    place: Where,
}

#[derive(clap::Args)]
pub struct DeployArgs {
    #[command(flatten)]
    scope: Scope,
    /// Apply exactly the plan that `bundle plan --out` saved
    #[arg(long, value_name = "FILE", conflicts_with = "select")]
    plan: Option<PathBuf>,
    /// Fail if a job or pipeline of the bundle is running
    #[arg(long)]
    fail_on_active_runs: bool,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Subcommand)]
pub enum Binding {
    /// Record an existing object under a key; the next deploy overwrites its settings
    Bind {
        /// The key of the resource in the bundle
        key: String,
        /// The id of a job or a pipeline, or the full name of a schema or a volume
        id: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Forget a resource, and leave its object as it is
    Unbind {
        /// The key of the resource in the bundle
        key: String,
        #[command(flatten)]
        consent: Consent,
    },
}

/// Compiles, connects, and says where the command acts.
pub fn with_deployment<T>(
    global: &Global,
    place: &Where,
    verb: &str,
    act: impl FnOnce(&Project, Deployment) -> Result<T>,
) -> Result<T> {
    let project = Project::load_quietly(global, None)?;
    let site = Site::choose(global, &project, place.local)?;
    let deployment = site.open(global, &project)?;
    global.say(format_args!(
        "{verb} target {} on {}",
        inert(&project.checked()?.resolved().target),
        paint(style::STRONG, deployment.workspace.name())
    ));
    project.mention_warnings(global);
    act(&project, deployment)
}

/// Everything that can refuse a deploy with no lock and no write, and then the builds.
fn prepare(
    global: &Global,
    deployment: &Deployment,
    scope: &Scope,
    select: &[String],
) -> Result<()> {
    deployment.refuse_what_cannot_be_deployed(select)?;
    if !scope.force {
        deployment.refuse_a_wrong_setting()?;
    }
    deployment.build(global.quiet, &|key| global.say(format_args!("Building {}", inert(key))))
}

pub fn plan(
    global: &Global,
    place: &Where,
    scope: &Scope,
    out: Option<&PathBuf>,
    wants_exit_code: bool,
) -> Verdict {
    with_deployment(global, place, "Planning", |project, mut deployment| {
        let file = out
            .map(|out| global.working_directory().map(|here| path_clean::clean(here.join(out))))
            .transpose()?;
        deployment.left_out.extend(file.clone());
        prepare(global, &deployment, scope, &scope.select)?;
        let plan = deployment.plan(&scope.select, scope.adopt)?;
        if !scope.force {
            deployment.refuse_another_owner(&plan)?;
        }
        let is_published = global.output == Output::Markdown;
        let secrets =
            plan.with_earlier_secrets(&project.masker(global, is_published)?, is_published);
        let masked = || {
            let mut json = plan.to_json();
            secrets.mask_settings(&mut json["plan"]);
            json
        };
        if let Some(file) = file {
            std::fs::write(&file, format!("{:#}\n", masked()))
                .with_context(|| format!("cannot save the plan to `{}`", file.display()))?;
        }
        let mut stdout = stdout();
        match global.output {
            Output::Markdown => write!(
                stdout,
                "{}",
                changes::describe(&plan, &deployment, &secrets, Form::Markdown)
            )?,
            _ if global.wants_json()? => print_json(&masked())?,
            _ => write!(
                stdout,
                "{}",
                changes::describe(&plan, &deployment, &secrets, Form::Terminal)
            )?,
        }
        stdout.flush()?;
        let is_empty = plan.is_empty();
        // The process is about to end, and freeing a large plan takes a tenth of the whole run.
        std::mem::forget((plan, deployment));
        if wants_exit_code && !is_empty { Err(ChangesFound.into()) } else { Ok(true) }
    })
}

/// Shows what is about to happen and asks, if there is anyone to ask.
fn confirm(
    consent: &Consent,
    is_required: bool,
    is_courteous: bool,
    summary: impl FnOnce() -> String,
) -> Result<()> {
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    if consent.auto_approve || !(is_required || (is_courteous && can_ask)) {
        return Ok(());
    }
    note(summary());
    if !can_ask {
        bail!(
            "nothing was changed: deleting, recreating or renaming needs consent; add `--auto-approve`"
        );
    }
    write!(anstream::stderr(), "Go on? [y/N] ")?;
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        Ok(())
    } else {
        bail!("nothing was changed")
    }
}

fn report_progress(global: &Global, plan: &Plan) -> impl Fn(&str, Action) + Sync {
    move |node, action| {
        let done = match action {
            Action::Skip => return,
            Action::Create => "created",
            Action::Update => "updated",
            Action::Recreate => "recreated",
            Action::Delete if plan.lets_go_of(node) => "stopped managing",
            Action::Delete => "deleted",
        };
        global.say(format_args!("  {done} {}", inert(node.trim_start_matches("resources."))));
    }
}

pub fn deploy(global: &Global, args: &DeployArgs) -> Verdict {
    global.wants_json()?;
    let file = args
        .plan
        .as_ref()
        .map(|file| global.working_directory().map(|here| path_clean::clean(here.join(file))))
        .transpose()?;
    let read = |file: &PathBuf| {
        let saved = Disk
            .text(file)
            .and_then(|text| serde_json::from_str::<Json>(&text).ok())
            .filter(|it| it["fingerprint"].is_string() && it["plan_version"] == 2);
        saved.ok_or_else(|| {
            usage(format!("`{}` is not a plan that `bundle plan --out` saved", file.display()))
        })
    };
    let saved = file.as_ref().map(read).transpose()?;
    let select = saved.as_ref().map_or(Ok(args.scope.select.clone()), |saved| {
        serde_json::from_value(saved["select"].clone())
    })?;
    with_deployment(global, &args.consent.place, "Deploying", |project, mut deployment| {
        deployment.left_out.extend(file);
        prepare(global, &deployment, &args.scope, &select)?;
        let plan = locked(&deployment, args.consent.force_lock, || {
            // A saved plan shows what it adopts, and is refused if that has changed.
            let mut plan = deployment.plan(&select, args.scope.adopt || saved.is_some())?;
            if !args.scope.force {
                deployment.refuse_another_owner(&plan)?;
            }
            saved.iter().try_for_each(|saved| plan.must_match(saved))?;
            if args.fail_on_active_runs
                || deployment.tree.is_true_at("bundle.deployment.fail_on_active_runs")
            {
                deployment.refuse_active_runs(&plan)?;
            }
            let is_shared = !deployment.workspace.is_embedded()
                && deployment.tree.str_at("bundle.mode") != Some("development");
            let secrets = project.masker(global, false)?;
            confirm(&args.consent, plan.needs_consent(), is_shared && !plan.is_empty(), || {
                let secrets = plan.with_earlier_secrets(&secrets, false);
                changes::describe(&plan, &deployment, &secrets, Form::Terminal)
            })?;
            plan.remember_secrets(&secrets, &project.masker(global, true)?);
            deployment.apply(&plan, &report_progress(global, &plan))?;
            Ok(plan)
        })?;
        conclude(
            global,
            &plan,
            &format!("{}{}", changes::tally(&plan, true), changes::not_created(&plan, &deployment)),
        )
    })
}

fn conclude(global: &Global, plan: &Plan, text: &str) -> Verdict {
    if global.wants_json()? {
        print_json(
            &json!({ "resources": plan.changed().map(|(node, step)| (node.clone(), json!(step.action))).collect::<serde_json::Map<_, _>>(), "files": plan.files }),
        )?;
    } else {
        writeln!(anstream::stdout(), "{text}")?;
    }
    Ok(true)
}

pub fn destroy(global: &Global, consent: &Consent) -> Verdict {
    global.wants_json()?;
    with_deployment(global, &consent.place, "Destroying", |_, deployment| {
        let root = deployment.path("root_path")?;
        let (plan, is_gone) = locked(&deployment, consent.force_lock, || {
            let plan = deployment.plan_destroy()?;
            deployment.refuse_another_owner(&plan)?;
            confirm(consent, true, true, || {
                format!(
                    "{}Then the deployed files under {} are deleted.",
                    changes::describe(&plan, &deployment, &Masker::default(), Form::Terminal),
                    inert(&root)
                )
            })?;
            let is_gone = deployment.destroy(&plan, &report_progress(global, &plan))?;
            Ok((plan, is_gone))
        })?;
        let deleted = count(plan.changed().count(), "resource");
        let rest = if is_gone {
            format!("and the files under {}", inert(&root))
        } else {
            "and kept the files and the state, which holds resources that only the official CLI can delete".into()
        };
        conclude(global, &plan, &format!("Deleted {deleted}, {rest}."))
    })
}

pub fn binding(global: &Global, command: &Binding) -> Verdict {
    let (Binding::Bind { consent, .. } | Binding::Unbind { consent, .. }) = command;
    with_deployment(global, &consent.place, "Changing the state of", |_, deployment| {
        let said = locked(&deployment, consent.force_lock, || match command {
            Binding::Bind { key, id, .. } => Ok(format!(
                "Bound {} to {id}. The next deploy overwrites its settings.",
                deployment.bind(key, id)?
            )),
            Binding::Unbind { key, .. } => {
                Ok(format!("Forgot {}. Its object is left as it is.", deployment.unbind(key)?))
            }
        })?;
        if global.wants_json()? {
            print_json(&json!({ "message": said }))?
        } else {
            writeln!(anstream::stdout(), "{}", inert(&said))?
        }
        Ok(true)
    })
}
