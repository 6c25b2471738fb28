//! Turns the literal name of a catalog or schema that the bundle defines into a reference to it, so that a deploy
//! creates them in order and a development prefix reaches every use.

use super::Scope;
use super::context::each_resource;
use crate::syntax::Node;

/// Each type's catalog field and schema fields.
const USERS: [(&str, &str, &[&str]); 7] = [
    ("pipelines", "catalog", &["schema", "target"]),
    ("volumes", "catalog_name", &["schema_name"]),
    ("schemas", "catalog_name", &[]),
    ("registered_models", "catalog_name", &["schema_name"]),
    ("secrets", "catalog_name", &["schema_name"]),
    (
        "model_serving_endpoints",
        "ai_gateway.inference_table_config.catalog_name",
        &["ai_gateway.inference_table_config.schema_name"],
    ),
    (
        "model_serving_endpoints",
        "config.auto_capture_config.catalog_name",
        &["config.auto_capture_config.schema_name"],
    ),
];

pub(super) fn apply(_: &Scope, tree: &mut Node) {
    let group = |kind: &str| tree.at(kind).cloned().unwrap_or_default();
    let (catalogs, schemas) = (group("resources.catalogs"), group("resources.schemas"));
    if catalogs.is_null() && schemas.is_null() {
        return;
    }
    let catalog_reference = |name: &str| {
        let catalog = catalogs.entries().iter().find(|it| it.value.str_at("name") == Some(name))?;
        Some(format!("${{resources.catalogs.{}.name}}", catalog.key))
    };
    let schema_reference = |catalog: &str, name: &str| {
        let matches = |it: &Node| {
            it.str_at("catalog_name") == Some(catalog) && it.str_at("name") == Some(name)
        };
        Some(format!(
            "${{resources.schemas.{}.name}}",
            schemas.entries().iter().find(|it| matches(&it.value))?.key
        ))
    };
    let rewrite = |resource: &mut Node, field: &str, change: &dyn Fn(&str) -> Option<String>| {
        resource.each_mut(field, &mut |node| {
            if let Some(reference) = node.as_str().and_then(change) {
                node.value = reference.into();
            }
        });
    };
    each_resource(tree, |kind, resource| {
        for (_, catalog_field, schema_fields) in USERS.iter().filter(|(it, ..)| *it == kind) {
            let catalog = resource.str_at(catalog_field).unwrap_or_default().to_string();
            schema_fields.iter().for_each(|field| {
                rewrite(resource, field, &|name| schema_reference(&catalog, name))
            });
            rewrite(resource, catalog_field, &catalog_reference);
        }
        if kind == "quality_monitors" {
            rewrite(resource, "output_schema_name", &|full| {
                let (catalog, name) = full.split_once('.')?;
                let schema = schema_reference(catalog, name).unwrap_or(name.into());
                Some(format!("{}.{schema}", catalog_reference(catalog).unwrap_or(catalog.into())))
            });
        }
    });
}
