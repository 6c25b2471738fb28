use crate::check::Check;
use crate::config::workspace::USER_NAME;
use crate::syntax::rule;

rule! {
    /// A deploy works only for some callers, or leaves more open than `permissions` say.
    ///
    /// With a top-level `run_as`, serving endpoints, monitors, apps and dashboards with embedded credentials can be
    /// deployed only by that identity. A root under `/Workspace/Shared` can be changed by every user. Who deploys is
    /// not known offline, so these are never errors here.
    DEPLOY_IDENTITY: Warning = "deploy-identity"
}

pub(super) fn check(check: &Check) {
    let tree = check.tree;
    if let Some(run_as) =
        tree.entry("run_as").filter(|it| it.value.str_at("user_name") != Some(USER_NAME))
    {
        let bound = ["model_serving_endpoints", "quality_monitors", "apps", "dashboards"]
            .into_iter()
            .find_map(|kind| {
                let mut all = tree.get("resources")?.entries_at(kind).iter();
                all.find(|it| kind != "dashboards" || it.value.is_true_at("embed_credentials"))
            });
        if let Some(resource) = bound {
            let problem = DEPLOY_IDENTITY.at(
                resource,
                format!(
                    "`{}` cannot run as someone else, so only the `run_as` identity can deploy it",
                    resource.key
                ),
            );
            check.add(problem.related(run_as.key_span, "the identity"));
        }
    }
    let is_open = tree.items_at("permissions").iter().any(|it| {
        it.str_at("group_name") == Some("users") && it.str_at("level") == Some("CAN_MANAGE")
    });
    if let Some(root) = tree
        .at("workspace.root_path")
        .filter(|it| !is_open && it.as_str().is_some_and(|it| it.starts_with("/Workspace/Shared/")))
    {
        let problem = DEPLOY_IDENTITY
            .at(root, "every user can change what is deployed under `/Workspace/Shared`");
        check.add(
            problem.help("use a restricted folder, or say so: give the group `users` `CAN_MANAGE` in `permissions`"),
        );
    }
}
