//! The values that a deploy adds to resources, and the empty ones that it leaves out.

use super::Scope;
use super::context::each_resource;
use crate::language::schema::Type;
use crate::syntax::{Node, rule};

rule! {
    /// A field that a deploy computes is set by hand.
    ///
    /// Remove `deployment.deployment_id`, `deployment.version_id`, a dashboard's `etag` and a volume's `volume_path`.
    /// They can still be read, as in `${resources.volumes.raw.volume_path}`.
    COMPUTED_FIELD: Error = "computed-field"
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    let metadata =
        format!("{}/metadata.json", tree.str_at("workspace.state_path").unwrap_or_default());
    let deployment =
        Node::map_of([("kind", "BUNDLE".into()), ("metadata_file_path", metadata.into())]);
    let resource_path = tree.at("workspace.resource_path").cloned().unwrap_or_default();
    each_resource(tree, |kind, resource| {
        for field in ["deployment.deployment_id", "deployment.version_id", "etag", "volume_path"] {
            if let Some(node) = resource.at(field) {
                scope.add(
                    COMPUTED_FIELD
                        .at(node, format!("`{field}` is computed, and cannot be set"))
                        .help("remove it"),
                );
            }
        }
        drop_empty_text(
            scope,
            resource,
            Type::ROOT.key("resources").and_then(|all| all.key(kind)?.key("")).unwrap_or(Type::Any),
        );
        let mut set = |defaults: &[(&str, Node)]| {
            defaults.iter().for_each(|(path, value)| resource.set_default(path, value.clone()))
        };
        match kind {
            "jobs" => job(resource),
            "pipelines" => set(&[("edition", "ADVANCED".into()), ("channel", "CURRENT".into())]),
            "clusters" => {
                set(&[("autotermination_minutes", 60.into())]);
                allow_all_clients(resource);
            }
            "volumes" => set(&[("volume_type", "MANAGED".into())]),
            "apps" => set(&[("description", "".into())]),
            "dashboards" => {
                set(&[("parent_path", resource_path.clone()), ("embed_credentials", false.into())])
            }
            "alerts" | "genie_spaces" => set(&[("parent_path", resource_path.clone())]),
            "sql_warehouses" => set(&[
                ("auto_stop_mins", 120.into()),
                ("enable_photon", true.into()),
                ("max_num_clusters", 1.into()),
                ("spot_instance_policy", "COST_OPTIMIZED".into()),
            ]),
            "model_serving_endpoints" => resource.each_mut("config", &mut served_entities),
            _ => {}
        }
        if matches!(kind, "jobs" | "pipelines") {
            resource.set("deployment", deployment.clone());
        }
    });
    volume_paths(tree);
}

fn job(job: &mut Node) {
    job.set_default("name", "Untitled");
    job.set_default("max_concurrent_runs", 1);
    job.set_default("queue", Node::map_of([("enabled", true.into())]));
    for block in ["schedule", "trigger", "continuous"] {
        job.each_mut(block, &mut |block| block.set_default("pause_status", "UNPAUSED"));
    }
    job.each_mut("job_clusters.*.new_cluster", &mut |cluster| {
        if !cluster.has("autoscale") {
            cluster.set_default("num_workers", 0);
        }
        allow_all_clients(cluster);
    });
    job.set("edit_mode", "UI_LOCKED");
    job.set("format", "MULTI_TASK");
}

fn allow_all_clients(cluster: &mut Node) {
    cluster.each_mut("workload_type.clients", &mut |clients| {
        ["notebooks", "jobs"].iter().for_each(|it| clients.set_default(it, true))
    });
}

/// With both lists present, both stay, for a check to report.
fn served_entities(config: &mut Node) {
    if !config.has("served_entities")
        && let Some(mut models) = config.remove("served_models")
    {
        models.for_each_child_mut(|model| {
            for (old, new) in [("model_name", "entity_name"), ("model_version", "entity_version")] {
                model.remove(old).into_iter().for_each(|value| model.set(new, value));
            }
        });
        config.set("served_entities", models);
    }
    config.each_mut("served_entities.*", &mut |entity| {
        if !entity.has("external_model") && !entity.has("min_provisioned_concurrency") {
            entity.set_default("workload_size", "Small");
        }
    });
}

fn has_empty_text(node: &Node) -> bool {
    node.as_str().map_or_else(|| node.children().any(has_empty_text), str::is_empty)
}

/// Required fields, map values and list items keep their `""`.
fn drop_empty_text(scope: &Scope, node: &mut Node, ty: Type) {
    if !has_empty_text(node) {
        return;
    }
    if node.children().any(|child| child.as_str() == Some("") && !child.used_at.is_none()) {
        scope.emptied.push(node.span);
    }
    match (ty, node.as_map_mut()) {
        (Type::Struct(id), Some(map)) => map.retain(|entry| {
            let Some(field) = id.field(&entry.key) else { return true };
            drop_empty_text(scope, &mut entry.value, field.ty);
            field.required || field.ty != Type::String || entry.value.as_str() != Some("")
        }),
        (Type::List(inner) | Type::Map(inner), _) => {
            node.for_each_child_mut(|child| drop_empty_text(scope, child, *inner))
        }
        _ => {}
    }
}

/// `volume_path` is the one field of another resource that is known before a deploy.
fn volume_paths(tree: &mut Node) {
    let Some(resources) = tree.get("resources").filter(|it| it.has("volumes")).cloned() else {
        return;
    };
    let name = |text: &str| {
        let named = crate::language::substitution::whole(text)
            .and_then(|path| resources.str_at(path.strip_prefix("resources.")?));
        named.unwrap_or(text).to_string()
    };
    let mut paths = Vec::new();
    for volume in tree.at_mut("resources.volumes").map_or(&mut [][..], Node::entries_mut) {
        let parts: Option<Vec<String>> = ["catalog_name", "schema_name", "name"]
            .iter()
            .map(|it| volume.value.str_at(it).map(name))
            .collect();
        let Some(path) = parts.map(|parts| format!("/Volumes/{}", parts.join("/"))) else {
            continue;
        };
        volume.value.set("volume_path", path.as_str());
        paths.push((format!("${{resources.volumes.{}.volume_path}}", volume.key), path));
    }
    tree.each_mut("resources.**", &mut |node| {
        if let Some(text) = node.as_str().filter(|text| text.contains(".volume_path}")) {
            node.value = paths
                .iter()
                .fold(text.to_string(), |text, (reference, path)| text.replace(reference, path))
                .into();
        }
    });
}
