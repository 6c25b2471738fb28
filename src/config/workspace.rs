//! The five workspace paths: their defaults, `~/` and the `/Workspace` prefix.

use super::Scope;
use crate::syntax::{Edit, Node, rule};

pub const USER_NAME: &str = "${workspace.current_user.userName}";
pub const SHORT_NAME: &str = "${workspace.current_user.short_name}";
pub const PATHS: [&str; 5] =
    ["root_path", "file_path", "artifact_path", "state_path", "resource_path"];
const AUTH_FIELDS: [&str; 6] =
    ["host", "profile", "auth_type", "client_id", "azure_client_id", "azure_tenant_id"];

rule! {
    /// `/Workspace` stands before a workspace path that already starts with it.
    ///
    /// `${workspace.file_path}` and its four siblings begin with `/Workspace`, so the extra prefix is removed.
    REDUNDANT_PREFIX: Warning = "redundant-prefix"
}

rule! {
    /// A setting that is read before substitution holds a reference.
    ///
    /// `workspace.host`, `profile` and the other login fields are used as written, so a `${...}` there does not
    /// decide where a deploy goes. Write the value in each target, or set `DATABRICKS_HOST`. A reference in
    /// `bundle.name` works, but the name is part of the deployment's identity, so a changed value makes a second one.
    EARLY_REFERENCE: Warning = "early-reference"
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    let early = AUTH_FIELDS
        .iter()
        .filter_map(|field| tree.get("workspace")?.entry(field))
        .chain(tree.get("bundle").and_then(|it| it.entry("name")));
    for entry in early.filter(|entry| entry.value.as_str().is_some() && entry.value.is_opaque()) {
        let effect = if entry.key == "name" {
            "identifies the deployment"
        } else {
            "is used to log in before `${...}` is replaced"
        };
        scope.add(
            EARLY_REFERENCE
                .at(&entry.value, format!("`{}` holds a reference, but it {effect}", entry.key)),
        );
    }
    if scope.loaded.may_have_redundant_prefix {
        tree.each_mut("**", &mut |node| remove_redundant_prefix(scope, node));
    }

    let name = tree.str_at("bundle.name").unwrap_or_default();
    tree.set_default("workspace.root_path", format!("~/.bundle/{name}/{}", scope.target));
    let Some(workspace) = tree.get_mut("workspace") else { return };
    for (key, folder) in PATHS.into_iter().zip(["", "files", "artifacts", "state", "resources"]) {
        if let Some(root) = workspace.get("root_path").filter(|_| !workspace.has(key)) {
            let value =
                root.as_str().map(|root| format!("{}/{folder}", root.trim_end_matches('/')).into());
            workspace.set(key, Node::new(value.unwrap_or(root.value.clone()), root.span));
        }
        let Some((node, path)) = workspace
            .get_mut(key)
            .and_then(|node| node.as_text().cloned().map(|path| (node, path)))
        else {
            continue;
        };
        if let Some(rest) = path.strip_prefix("~/").filter(|_| key == "root_path") {
            node.value = format!("/Workspace/Users/{USER_NAME}/{rest}").into();
        } else if path.starts_with('/')
            && !path.starts_with("/Workspace/")
            && !path.starts_with("/Volumes/")
        {
            node.value = format!("/Workspace{path}").into();
        }
    }
}

/// Whether a file's text calls for the walk that removes the prefix.
pub(super) fn may_have_redundant_prefix(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "/Workspace")
        .any(|at| text[at + 10..].trim_start_matches('/').starts_with("${workspace."))
}

fn remove_redundant_prefix(scope: &Scope, node: &mut Node) {
    if !node.as_str().is_some_and(may_have_redundant_prefix) {
        return;
    }
    for (path, prefix) in
        PATHS.iter().flat_map(|path| [(path, "/Workspace/"), (path, "/Workspace")])
    {
        let reference = format!("${{workspace.{path}}}");
        let typed = format!("{prefix}{reference}");
        if let Some(text) = node.as_str().filter(|text| text.contains(&typed)) {
            let problem = REDUNDANT_PREFIX
                .at(&*node, format!("`{reference}` already starts with `/Workspace`"));
            scope.add(problem.help("remove the prefix").fix(Edit::in_scalar(
                scope.sources,
                node,
                &typed,
                &reference,
            )));
            node.value = text.replace(&typed, &reference).into();
        }
    }
}
