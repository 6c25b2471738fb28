//! `bundle summary`.

use anyhow::Result;
use serde_json::Value as Json;

use crate::cli::context::Global;
use crate::cli::context::site::{Site, Where};
use crate::cli::exit::Verdict;
use crate::cli::output::style::{self, inert};
use crate::cli::output::{print_json, print_text};
use crate::deploy::Deployment;
use crate::resources::Kind;

/// The official CLI's field for a resource that only the bundle has, or only the state.
const STATUS: &str = "modified_status";

pub fn run(global: &Global, place: &Where) -> Result<Verdict> {
    let site = Site::choose_despite_missing_files(global, place)?;
    let deployment = site.open(global, "Summary of")?;
    let mut tree = configuration_with_ids(&deployment)?;
    if global.wants_json()? {
        site.project.masker(global)?.mask_settings(&mut tree);
        print_json(&tree)?;
    } else {
        let table = style::titled_table(&["Resource", "Id"], rows(&tree, &deployment));
        print_text(&format!("Path: {}\n\n{table}", inert(&deployment.path("root_path")?)))?;
    }
    Ok(Verdict::Success)
}

fn configuration_with_ids(deployment: &Deployment) -> Result<Json> {
    let state = deployment.read_own_target_state()?;
    let mut tree = deployment.tree.to_json();
    for (node, entry) in &state.entries {
        if !node.is_resource() {
            continue;
        }
        let resource = &mut tree["resources"][node.group()][node.key()];
        if resource.is_null() {
            resource[STATUS] = "deleted".into();
        }
        resource["id"] = entry.id.as_str().into();
        if let Some(url) = deployment.workspace.url(node.kind(), &entry.id) {
            resource["url"] = url.into();
        }
    }
    for group in deployment.tree.entries_at("resources") {
        for key in group.value.keys() {
            let resource = &mut tree["resources"][group.key.as_str()][key];
            if resource["id"].is_null() {
                resource[STATUS] = "created".into();
            }
        }
    }
    Ok(tree)
}

fn rows(tree: &Json, deployment: &Deployment) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (group, resources) in tree["resources"].as_object().into_iter().flatten() {
        let is_only_recorded =
            deployment.workspace.is_embedded() && Kind::named(group).is_only_recorded_locally();
        for (key, resource) in resources.as_object().into_iter().flatten() {
            let status = match resource[STATUS].as_str() {
                Some("created") => "not deployed yet",
                Some(_) => "no longer in the bundle",
                None if is_only_recorded => "recorded, not created",
                None => "",
            };
            let text = |field: &str| inert(resource[field].as_str().unwrap_or_default());
            rows.push(vec![
                inert(&format!("{group}.{key}")),
                text("id"),
                status.into(),
                text("url"),
            ]);
        }
    }
    rows
}
