//! Plans, deploys, destroys and binds. No write is made before all of these have passed, in this order: what can be
//! deployed, the branch, the lock, the owner, the saved plan, edits in the workspace, active runs, and consent.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;

use super::locking::locked;
use crate::deploy::{
    BuildOutput, DeployAction, DeployError, DeployPlan, Deployment, FileChanges, NodeId, SavedPlan,
    Selection, Strays,
};
use crate::language::sensitive::Masker;

/// Whoever asked for the operation: it is told of progress, and asked for consent.
pub trait Operator: Sync {
    fn build_output(&self) -> BuildOutput;

    fn building(&self, artifact: &str);

    /// Whether somebody is there to answer.
    fn can_be_asked(&self) -> bool;

    /// Shows what is about to happen, before any question.
    fn show(&self, deployment: &Deployment, proposal: Proposal) -> Result<()>;

    fn agrees(&self) -> Result<bool>;

    fn applied(&self, plan: &DeployPlan, node: &NodeId, action: DeployAction);

    /// A signal is ending the process. This says whether the lock was released.
    fn stopped(&self, release: Result<()>);
}

#[derive(Clone, Copy)]
pub enum Proposal<'a> {
    Deploy(&'a DeployPlan),
    /// The deployed files go too.
    Destroy(&'a DeployPlan),
}

/// What to plan.
pub struct Scope {
    pub select: Selection,
    pub strays: Strays,
    /// Go on although the branch is not the target's, or a dashboard was edited.
    pub force: bool,
    /// Go on although the root path holds another target, whose resources become this one's.
    pub take_over: bool,
}

/// What the user has allowed beforehand.
#[derive(Clone, Copy)]
pub struct Leave {
    pub auto_approve: bool,
    pub force_lock: bool,
}

pub struct DeployOrder {
    pub scope: Scope,
    pub leave: Leave,
    /// It takes the place of the scope's `select` and `strays`.
    pub saved_plan: Option<SavedPlan>,
    pub fail_on_active_runs: bool,
    /// Finds what a published plan must hide, now and once these values are old.
    pub public_masker: Masker,
}

pub struct Destroyed {
    pub plan: DeployPlan,
    /// They stay while the state holds what only the official CLI can delete.
    pub files_are_gone: bool,
}

/// Builds the artifacts, and changes nothing in the workspace.
pub fn plan(deployment: &Deployment, scope: &Scope, operator: &dyn Operator) -> Result<DeployPlan> {
    prepare(deployment, scope, operator)?;
    plan_prepared(deployment, scope)
}

/// Returns the plan that was applied.
pub fn deploy(
    deployment: &Deployment,
    mut order: DeployOrder,
    operator: &dyn Operator,
) -> Result<DeployPlan> {
    if let Some(saved) = &order.saved_plan {
        order.scope.select = saved.select.clone();
        // A saved plan shows what it adopts, and is refused if that has changed.
        order.scope.strays = Strays::Adopt;
    }
    prepare(deployment, &order.scope, operator)?;
    run_workspace_hook(deployment, "predeploy")?;
    with_lock(deployment, order.leave, operator, || {
        let mut plan = plan_prepared(deployment, &order.scope)?;
        if let Some(saved) = &order.saved_plan {
            plan.must_match(saved)?;
        }
        if !order.scope.force {
            plan.refuse_to_overwrite_edits()?;
        }
        if order.fail_on_active_runs
            || deployment.tree.is_true_at("bundle.deployment.fail_on_active_runs")
        {
            deployment.refuse_active_runs(&plan)?;
        }
        if plan.needs_consent()
            || (operator.can_be_asked() && changes_what_others_use(deployment, &plan))
        {
            get_consent(deployment, Proposal::Deploy(&plan), order.leave, operator)?;
        }
        plan.remember_secrets(&deployment.masker, &order.public_masker);
        apply(deployment, &plan, operator)?;
        run_workspace_hook(deployment, "postdeploy")?;
        Ok(plan)
    })
}

fn apply(deployment: &Deployment, plan: &DeployPlan, operator: &dyn Operator) -> Result<()> {
    let start = Instant::now();
    let made = Mutex::new(BTreeMap::new());
    let outcome = deployment.apply(plan, &|node, action| {
        if action != DeployAction::Skip {
            crate::lock(&made).insert(node.clone(), action);
        }
        operator.applied(plan, node, action);
    });
    tracing::debug!(milliseconds = start.elapsed().as_millis(), "applied the plan");
    if plan.is_empty() {
        return outcome;
    }
    let recorded = deployment.add_to_history(plan, crate::lock(&made).clone(), outcome.is_ok());
    outcome.and(recorded)
}

/// Such a hook usually acts on the workspace, which a local deploy must not reach.
fn run_workspace_hook(deployment: &Deployment, name: &str) -> Result<()> {
    if deployment.workspace.is_embedded() { Ok(()) } else { deployment.run_hook(name) }
}

pub struct SyncOrder {
    pub is_full: bool,
    /// Go on although the branch is not the target's.
    pub force: bool,
    pub leave: Leave,
}

/// Uploads the files, and touches no resource. Returns what differed.
pub fn sync(
    deployment: &Deployment,
    order: SyncOrder,
    operator: &dyn Operator,
) -> Result<FileChanges> {
    if !order.force {
        deployment.refuse_a_wrong_setting()?;
    }
    with_lock(deployment, order.leave, operator, || {
        deployment.read_own_target_state()?;
        let changes = deployment.sync_changes(order.is_full)?;
        if !changes.is_empty() {
            deployment.sync(&changes)?;
        }
        Ok(changes)
    })
}

pub fn migrate(deployment: &Deployment, leave: Leave, operator: &dyn Operator) -> Result<bool> {
    with_lock(deployment, leave, operator, || deployment.migrate())
}

pub fn destroy(
    deployment: &Deployment,
    leave: Leave,
    operator: &dyn Operator,
) -> Result<Destroyed> {
    with_lock(deployment, leave, operator, || {
        let plan = deployment.plan_destroy()?;
        deployment.refuse_another_owner(&plan.state)?;
        get_consent(deployment, Proposal::Destroy(&plan), leave, operator)?;
        let files_are_gone =
            deployment.destroy(&plan, &|node, action| operator.applied(&plan, node, action))?;
        Ok(Destroyed { plan, files_are_gone })
    })
}

pub fn bind(
    deployment: &Deployment,
    key: &str,
    id: &str,
    leave: Leave,
    operator: &dyn Operator,
) -> Result<NodeId> {
    with_lock(deployment, leave, operator, || deployment.bind(key, id))
}

pub fn unbind(
    deployment: &Deployment,
    key: &str,
    leave: Leave,
    operator: &dyn Operator,
) -> Result<NodeId> {
    with_lock(deployment, leave, operator, || deployment.unbind(key))
}

/// Everything that can refuse a deploy with no lock and no write, and then the builds.
fn prepare(deployment: &Deployment, scope: &Scope, operator: &dyn Operator) -> Result<()> {
    deployment.refuse_what_cannot_be_deployed(&scope.select)?;
    if !scope.force {
        deployment.refuse_a_wrong_setting()?;
    }
    deployment.build(operator.build_output(), &|artifact| operator.building(artifact))
}

fn plan_prepared(deployment: &Deployment, scope: &Scope) -> Result<DeployPlan> {
    let start = Instant::now();
    let plan = deployment.plan(&scope.select, scope.strays)?;
    tracing::debug!(
        nodes = plan.steps.len(),
        milliseconds = start.elapsed().as_millis(),
        "planned the deploy"
    );
    if !scope.take_over {
        deployment.refuse_another_owner(&plan.state)?;
    }
    Ok(plan)
}

fn changes_what_others_use(deployment: &Deployment, plan: &DeployPlan) -> bool {
    let is_personal = deployment.workspace.is_embedded()
        || deployment.tree.str_at("bundle.mode") == Some("development");
    !is_personal && !plan.is_empty()
}

fn get_consent(
    deployment: &Deployment,
    proposal: Proposal,
    leave: Leave,
    operator: &dyn Operator,
) -> Result<()> {
    if leave.auto_approve {
        return Ok(());
    }
    operator.show(deployment, proposal)?;
    if !operator.can_be_asked() {
        return Err(DeployError::NeedsConsent.into());
    }
    if !operator.agrees()? {
        return Err(DeployError::Declined.into());
    }
    Ok(())
}

fn with_lock<T>(
    deployment: &Deployment,
    leave: Leave,
    operator: &dyn Operator,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    locked(deployment, leave.force_lock, |release| operator.stopped(release), work)
}
