//! Fills in what only a workspace knows: who is deploying, and the ids that lookups name.

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

use crate::config::permissions::keep_highest;
use crate::config::presets::slug;
use crate::language::substitution::{find_all, steps};
use crate::syntax::{Node, Span};
use crate::workspace::Workspace;

/// Returns the tree and the user's name.
pub(super) fn complete(offline: &Node, workspace: &dyn Workspace) -> Result<(Node, String)> {
    let mut user =
        workspace.current_user().with_context(|| format!("cannot use {}", workspace.name()))?;
    let name =
        user["userName"].as_str().context("the workspace does not say who you are")?.to_string();
    // A service principal's name is its application id.
    let readable = user["displayName"]
        .as_str()
        .filter(|_| uuid::Uuid::try_parse(&name).is_ok())
        .unwrap_or(&name);
    let short = slug(readable.split('@').next().unwrap_or_default());
    user["domain_friendly_name"] =
        deunicode::deunicode(&short).replace(|c: char| !c.is_ascii_alphanumeric(), "-").into();
    user["short_name"] = Json::from(short.as_str());

    let mut known = Node::map_of([("var", Node::map_of([]))]);
    known.set_at("workspace.current_user", Node::from_json(&user, Span::NONE));
    let mut variables = offline.get("variables").cloned().unwrap_or_default();
    fill(&mut variables, &known);
    for variable in variables.entries().iter().filter(|it| !it.value.has("value")) {
        for lookup in variable.value.entries_at("lookup") {
            let id = lookup
                .value
                .known_str()
                .context("its name uses a variable that has no value")
                .and_then(|name| workspace.look_up(&lookup.key, name));
            let id = id.with_context(|| format!("cannot look up variable `{}`", variable.key))?;
            known.each_mut("var", &mut |all| all.set(&variable.key, id.as_str()));
        }
    }
    let mut tree = offline.clone();
    fill(&mut tree, &known);
    // Now that the caller has a name, they may turn out to be listed twice.
    tree.each_mut("resources.*.*.permissions", &mut |list| {
        list.as_list_mut().into_iter().for_each(keep_highest)
    });
    if !workspace.is_embedded() && tree.str_at("bundle.mode") == Some("development") {
        for key in crate::config::workspace::PATHS {
            let path = tree.get("workspace").and_then(|it| it.str_at(key)).unwrap_or_default();
            ensure!(
                path.contains(&name) || path.contains(&short),
                "in development mode `workspace.{key}` must hold your name, so that nobody else overwrites it"
            );
        }
    }
    Ok((tree, name))
}

/// Leaves alone each part of the tree that has nothing to fill, since that is shared.
fn fill(node: &mut Node, known: &Node) {
    let value = |path: &str| steps(path).try_fold(known, Node::step)?.scalar_text();
    fn has_any(node: &Node, is_known: &impl Fn(&str) -> bool) -> bool {
        node.as_str().map_or_else(
            || node.children().any(|it| has_any(it, is_known)),
            |text| find_all(text).any(|it| is_known(it.path)),
        )
    }
    if !has_any(node, &|path| value(path).is_some()) {
        return;
    }
    match node.as_str().map(|text| {
        crate::language::substitution::replace(text, |path| value(path).map(String::from))
    }) {
        Some(text) => node.value = text.into(),
        None => node.for_each_child_mut(|child| fill(child, known)),
    }
}
