//! Why a deploy that could be carried out is refused. In each case nothing has been changed.

use super::node::NodeId;

#[derive(Debug, thiserror::Error)]
pub enum DeployError {
    #[error(
        "the target is for branch `{wanted}`, and this is `{actual}`; `--force` deploys anyway"
    )]
    WrongBranch { wanted: String, actual: String },

    #[error(
        "a production target needs its own `workspace.root_path`, or each person would deploy a copy"
    )]
    ProductionInPersonalFolder,

    #[error(
        "{user} has held the deploy lock since {since}; if that deploy is no longer running, use `--force-lock`"
    )]
    Locked { user: String, since: String },

    #[error(
        "`{root_path}` holds {owner}; give this target its own `workspace.root_path` or, after a rename, deploy with `--take-over`"
    )]
    AnotherOwner { root_path: String, owner: String },

    #[error(
        "the deployment has changed since the plan was saved, or the plan is for another target; plan again"
    )]
    DeployedSinceSaved,

    #[error(
        "the files, the configuration or the workspace have changed since the plan was saved; plan again"
    )]
    ChangedSinceSaved,

    #[error(
        "`{}` has been edited in the workspace, and a deploy would overwrite that; `bundle generate {} --resource {}` fetches the edit, and `--force` drops it",
        .0.short(), .0.kind().singular().replace('_', "-"), .0.key()
    )]
    EditedInWorkspace(NodeId),

    #[error("`{0}` is running, and the deploy is set to fail on active runs")]
    ActiveRun(NodeId),

    #[error(
        "nothing was changed: deleting, recreating, renaming or dropping an edit needs consent; add `--auto-approve`"
    )]
    NeedsConsent,

    #[error("nothing was changed")]
    Declined,
}
