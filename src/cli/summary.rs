//! `bundle summary`.

use std::io::Write;

use serde_json::Value as Json;

use super::deploy::{Where, with_deployment};
use super::global::Global;
use super::style::{self, inert};
use super::{Verdict, print_json};
use crate::deploy::state::{kind, resource};
use crate::workspace::DEPLOYABLE;

pub fn run(global: &Global, place: &Where) -> Verdict {
    with_deployment(global, place, "Summary of", |project, deployment| {
        let (state, mut tree) = (deployment.read_state()?, deployment.tree.to_json());
        for (node, entry) in state.entries.iter().filter(|(node, _)| resource(node) == *node) {
            let described =
                &mut tree["resources"][kind(node)][node.rsplit('.').next().unwrap_or_default()];
            if described.is_null() {
                described["modified_status"] = "deleted".into();
            }
            described["id"] = entry.id.as_str().into();
            deployment
                .workspace
                .url(kind(node), &entry.id)
                .into_iter()
                .for_each(|url| described["url"] = url.into());
        }
        let mut rows = Vec::new();
        for (kind, group) in
            tree.get_mut("resources").and_then(Json::as_object_mut).into_iter().flatten()
        {
            for (key, it) in group.as_object_mut().into_iter().flatten() {
                let status = match (it["id"].is_null(), it.get("modified_status")) {
                    (true, _) => "not deployed yet",
                    (_, Some(_)) => "no longer in the bundle",
                    _ if deployment.workspace.is_embedded()
                        && !DEPLOYABLE.contains(&kind.as_str()) =>
                    {
                        "recorded, not created"
                    }
                    _ => "",
                };
                if it["id"].is_null() {
                    it["modified_status"] = "created".into();
                }
                let text = |field: &str| inert(it[field].as_str().unwrap_or_default());
                rows.push(vec![
                    inert(&format!("{kind}.{key}")),
                    text("id"),
                    status.into(),
                    text("url"),
                ]);
            }
        }
        if global.wants_json()? {
            project.masker(global, false)?.mask_settings(&mut tree);
            print_json(&tree)?;
        } else {
            let table = style::titled_table(&["Resource", "Id"], rows);
            write!(
                anstream::stdout(),
                "Path: {}\n\n{table}",
                inert(&deployment.path("root_path")?)
            )?;
        }
        Ok(true)
    })
}
