//! Copies the files of dashboards, Genie spaces and alerts into their resources.

use super::Scope;
use super::context::each_resource;
use super::files::relative;
use super::paths::missing;
use crate::language::schema::Type;
use crate::syntax::{Node, rule};

rule! {
    /// An alert's `file_path` is not an alert file, or other settings stand beside it.
    ///
    /// The file must be a valid `.dbalert.json`. It fills the alert, so only `warehouse_id`, `display_name`,
    /// `permissions` and `lifecycle` may be set in the YAML.
    BAD_ALERT_FILE: Error = "bad-alert-file"
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    each_resource(tree, |kind, resource| {
        let Some(node) = resource.get("file_path").cloned() else { return };
        let Some(path) = node.known_str().map(|path| scope.locate(&node, path)) else { return };
        let Some((_, file)) = scope.source(&path) else {
            return scope.add(missing(scope, &node, &path));
        };
        resource.set(
            "file_path",
            Node { value: relative(&path, scope.sync_root()).into(), ..node.clone() },
        );
        let content = Node::new(file.text.substr(..), node.span);
        match kind {
            "dashboards" => resource.set("serialized_dashboard", content),
            "genie_spaces" => resource.set("serialized_space", content),
            _ => fill_alert(scope, resource, &node, &file.text),
        }
    });
}

fn fill_alert(scope: &Scope, alert: &mut Node, path: &Node, text: &str) {
    let allowed = [
        "file_path",
        "warehouse_id",
        "display_name",
        "permissions",
        "lifecycle",
        "parent_path",
        "run_as",
    ];
    if let Some(other) = alert.entries().iter().find(|entry| !allowed.contains(&entry.key.as_str()))
    {
        scope.add(
            BAD_ALERT_FILE
                .at(other, format!("`{}` cannot stand beside `file_path`", other.key))
                .help("set it in the file"),
        );
    }
    let content = match serde_json::from_str(text) {
        Ok(content) => Node::from_json(&content, path.span),
        Err(error) => {
            return scope
                .add(BAD_ALERT_FILE.at(path, format!("this file is not valid JSON: {error}")));
        }
    };
    for entry in content.entries() {
        let joined =
            || entry.value.items().iter().filter_map(Node::as_str).collect::<Vec<_>>().join("\n");
        match entry.key.as_str() {
            "query_lines" => alert.set("query_text", joined()),
            "custom_description_lines" => alert.set("custom_description", joined()),
            key if Type::ROOT.at("resources.alerts.*").and_then(|it| it.key(key)).is_some() => {
                alert.set_default(key, entry.value.clone())
            }
            _ => {}
        }
    }
}
