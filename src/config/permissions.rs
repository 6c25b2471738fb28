//! The top-level `run_as` and `permissions`, handed down to resources.

use super::Scope;
use super::context::each_resource;
use super::workspace::USER_NAME;
use crate::syntax::{Node, rule};

pub const PRINCIPALS: [&str; 3] = ["user_name", "group_name", "service_principal_name"];
/// From the lowest to the highest.
const LEVELS: &str = "READ CAN_READ CAN_VIEW CAN_USE CAN_ATTACH_TO CAN_MONITOR CAN_QUERY CAN_RESTART CAN_RUN \
    CAN_MANAGE_RUN CAN_EDIT WRITE CAN_MANAGE_STAGING_VERSIONS CAN_MANAGE_PRODUCTION_VERSIONS MANAGE CAN_MANAGE IS_OWNER";

rule! {
    /// A resource names a principal that the top-level `permissions` also name, at another level.
    ///
    /// The resource's own entry wins, even if it is lower, and the top-level one is skipped for it.
    SHADOWED_PERMISSION: Warning = "shadowed-permission"
}

pub(super) fn apply_run_as(_: &Scope, tree: &mut Node) {
    let Some(identity) = tree.get("run_as").cloned() else { return };
    each_resource(tree, |kind, resource| {
        if matches!(kind, "jobs" | "pipelines" | "alerts") {
            resource.set_default("run_as", identity.clone());
        }
    });
}

/// What a top-level level means on a type of resource.
fn level_for(kind: &str, level: &str) -> Option<&'static str> {
    let (view, run) = match kind {
        "jobs" => ("CAN_VIEW", Some("CAN_MANAGE_RUN")),
        "pipelines" => ("CAN_VIEW", Some("CAN_RUN")),
        "model_serving_endpoints" => ("CAN_VIEW", Some("CAN_QUERY")),
        "clusters" => ("CAN_ATTACH_TO", Some("CAN_RESTART")),
        "instance_pools" => ("CAN_ATTACH_TO", None),
        "experiments" | "models" | "dashboards" | "genie_spaces" => ("CAN_READ", None),
        "apps" | "database_instances" | "postgres_projects" | "vector_search_endpoints" => {
            ("CAN_USE", None)
        }
        "alerts" => ("CAN_READ", Some("CAN_RUN")),
        "sql_warehouses" => ("CAN_VIEW", Some("CAN_MONITOR")),
        "secret_scopes" => ("READ", None),
        _ => return None,
    };
    match level {
        "CAN_VIEW" => Some(view),
        "CAN_RUN" => run,
        "CAN_MANAGE" => Some(if kind == "secret_scopes" { "MANAGE" } else { "CAN_MANAGE" }),
        _ => None,
    }
}

fn principal(permission: &Node) -> Option<(&'static str, &str)> {
    PRINCIPALS.iter().find_map(|field| Some((*field, permission.str_at(field)?)))
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    let shared = tree.get("permissions").cloned().unwrap_or_default();
    each_resource(tree, |kind, resource| {
        let own = resource.get("permissions").cloned().unwrap_or_default();
        for permission in shared.items().iter().filter(|it| principal(it).is_some()) {
            let Some(level) = permission.str_at("level").and_then(|level| level_for(kind, level))
            else {
                continue;
            };
            match own.items().iter().find(|it| principal(it) == principal(permission)) {
                Some(named) if rank(named.str_at("level")) < rank(Some(level)) => {
                    let problem = SHADOWED_PERMISSION.at(
                        named,
                        format!("this entry keeps the top-level `{level}` from applying"),
                    );
                    scope.add(problem.related(permission.span, "skipped for this resource"));
                }
                Some(_) => {}
                None => {
                    let mut permission = permission.clone();
                    permission.each_mut("level", &mut |it| it.value = level.into());
                    resource.push("permissions", permission);
                }
            }
        }
        if let Some(permissions) =
            resource.get_mut("permissions").and_then(Node::as_list_mut).filter(|it| !it.is_empty())
        {
            add_caller(permissions, kind, USER_NAME);
            keep_highest(permissions);
        }
    });
}

fn rank(level: Option<&str>) -> Option<usize> {
    LEVELS.split_whitespace().position(|it| Some(it) == level)
}

/// Whoever deploys must still be able to manage what they deployed.
pub fn add_caller(permissions: &mut Vec<Node>, kind: &str, user: &str) {
    if kind == "secret_scopes" {
        return;
    }
    let can_be_owned = matches!(kind, "jobs" | "pipelines" | "sql_warehouses");
    let needs_owner =
        can_be_owned && permissions.iter().all(|it| it.str_at("level") != Some("IS_OWNER"));
    let level = if needs_owner { "IS_OWNER" } else { "CAN_MANAGE" };
    permissions.push(Node::map_of([("level", level.into()), ("user_name", user.into())]));
}

/// Entries with no principal or an unknown level stay, for a check to report.
pub fn keep_highest(permissions: &mut Vec<Node>) {
    for permission in std::mem::take(permissions) {
        let is_whole = |it: &Node| principal(it).is_some() && rank(it.str_at("level")).is_some();
        match permissions.iter_mut().find(|it| {
            is_whole(it) && is_whole(&permission) && principal(it) == principal(&permission)
        }) {
            Some(earlier) if rank(earlier.str_at("level")) < rank(permission.str_at("level")) => {
                *earlier = permission
            }
            Some(_) => {}
            None => permissions.push(permission),
        }
    }
}
