//! `mode: development` as presets, and presets as changes to resources.

use super::Scope;
use super::context::each_resource;
use super::workspace::SHORT_NAME;
use crate::language::substitution::find_all;
use crate::syntax::Node;

pub(super) fn from_mode(_: &Scope, tree: &mut Node) {
    if tree.is_true_at("presets.source_linked_deployment") {
        // It works only when the CLI itself runs inside a workspace.
        tree.each_mut("presets.source_linked_deployment", &mut |it| it.value = false.into());
    }
    let Some(mode) = tree
        .at("bundle.mode")
        .filter(|mode| mode.as_str() == Some("development"))
        .map(|mode| mode.span)
    else {
        return;
    };
    if tree.str_at("presets.name_prefix").is_none_or(str::is_empty) {
        tree.set_at("presets.name_prefix", Node::new(format!("[dev {SHORT_NAME}] "), mode));
    }
    tree.set_default("presets.tags.dev", Node::new(SHORT_NAME, mode));
    tree.set_default("presets.jobs_max_concurrent_runs", Node::new(4, mode));
    tree.set_default("presets.trigger_pause_status", Node::new("PAUSED", mode));
    tree.set_default("presets.pipelines_development", Node::new(true, mode));
    tree.set_default("bundle.deployment.lock.enabled", Node::new(false, mode));
}

pub(super) fn apply(_: &Scope, tree: &mut Node) {
    let Some(presets) = tree.get("presets").cloned() else { return };
    let spare_schemas = tree.is_true_at("experimental.skip_name_prefix_for_schema");
    if presets.is_true_at("artifacts_dynamic_version") {
        tree.each_mut("artifacts.*", &mut |artifact| artifact.set("dynamic_version", true));
    }
    each_resource(tree, |kind, resource| {
        if let Some(prefix) = presets
            .str_at("name_prefix")
            .filter(|it| !(it.is_empty() || spare_schemas && kind == "schemas"))
        {
            prefix_name(kind, resource, prefix);
        }
        add_tags(kind, resource, &presets);
        if let Some(status) = presets.get("trigger_pause_status") {
            pause(kind, resource, status);
        }
        let limit = presets.get("jobs_max_concurrent_runs").filter(|_| kind == "jobs");
        if let Some(limit) = limit
            .filter(|_| resource.get("max_concurrent_runs").is_none_or(|it| it.as_i64() == Some(0)))
        {
            resource.set("max_concurrent_runs", limit.clone());
        }
        if let Some(forced) = presets
            .get("pipelines_development")
            .filter(|it| kind == "pipelines" && it.as_bool() == Some(true))
        {
            resource.set("development", forced.clone());
        }
    });
}

fn prefix_name(kind: &str, resource: &mut Node, prefix: &str) {
    let (field, prefix) = match kind {
        "jobs" | "pipelines" | "models" | "sql_warehouses" | "experiments" => {
            ("name", prefix.into())
        }
        "clusters" => ("cluster_name", prefix.into()),
        "instance_pools" => ("instance_pool_name", prefix.into()),
        "dashboards" | "alerts" => ("display_name", prefix.into()),
        "genie_spaces" => ("title", prefix.into()),
        "schemas" | "registered_models" | "model_serving_endpoints" => {
            ("name", slug(prefix) + if prefix.trim_end().ends_with(']') { "_" } else { "" })
        }
        _ => return,
    };
    resource.set_default(field, "");
    resource.each_mut(field, &mut |name| {
        let Some(text) = name.as_str() else { return };
        let (folder, last) =
            text.split_at(text.rfind('/').filter(|_| kind == "experiments").map_or(0, |at| at + 1));
        name.value = format!("{folder}{prefix}{last}").into();
    });
}

/// Lower case, with each run of other characters as one `_`. An unknown stays whole.
pub fn slug(text: &str) -> String {
    let unknowns: Vec<_> = find_all(text).map(|found| found.range).collect();
    let mut slug = String::new();
    for (at, c) in text.char_indices() {
        match c {
            _ if unknowns.iter().any(|range| range.contains(&at)) => slug.push(c),
            _ if c.is_alphanumeric() => slug.extend(c.to_lowercase()),
            _ if slug.is_empty() || slug.ends_with('_') => {}
            _ => slug.push('_'),
        }
    }
    slug.trim_end_matches('_').into()
}

fn add_tags(kind: &str, resource: &mut Node, presets: &Node) {
    let mut tags: Vec<_> = presets.entries_at("tags").iter().collect();
    tags.sort_by_key(|tag| tag.key.as_str());
    for tag in tags {
        let pair = || Node::map_of([("key", tag.key.clone().into()), ("value", tag.value.clone())]);
        let lacks = |list: &[Node]| list.iter().all(|it| it.str_at("key") != Some(&tag.key));
        match kind {
            "jobs" | "pipelines" | "clusters" | "instance_pools" => {
                let field =
                    if matches!(kind, "jobs" | "pipelines") { "tags" } else { "custom_tags" };
                resource.set_default(field, Node::map_of([]));
                resource.each_mut(field, &mut |tags| {
                    if tags
                        .get(&tag.key)
                        .is_none_or(|it| field == "tags" && it.as_str() == Some(""))
                    {
                        tags.set(&tag.key, tag.value.clone());
                    }
                });
            }
            "models" | "experiments" if lacks(resource.items_at("tags")) => {
                resource.push("tags", pair())
            }
            "sql_warehouses" if lacks(resource.items_at("tags.custom_tags")) => {
                resource.set_default("tags", Node::map_of([]));
                resource.each_mut("tags", &mut |tags| tags.push("custom_tags", pair()));
            }
            _ => {}
        }
    }
}

fn pause(kind: &str, resource: &mut Node, status: &Node) {
    let is_paused = status.as_str() == Some("PAUSED");
    let mut fill = |block: &mut Node| block.set_default("pause_status", status.clone());
    match kind {
        "jobs" => ["schedule", "trigger", "continuous"]
            .iter()
            .for_each(|block| resource.each_mut(block, &mut fill)),
        "alerts" => resource.each_mut("schedule", &mut fill),
        "pipelines" if is_paused && resource.is_true_at("continuous") => {
            drop(resource.remove("continuous"))
        }
        "quality_monitors"
            if is_paused && resource.str_at("schedule.pause_status") != Some("UNPAUSED") =>
        {
            drop(resource.remove("schedule"))
        }
        _ => {}
    }
}
