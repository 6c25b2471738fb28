//! Chooses targets, and merges one over the top level.

use super::merge::merge;
use super::{Context, Loaded, Scope, variables};
use crate::syntax::{Node, choices, quoted_list, rule};

rule! {
    /// The target does not exist, or several are marked as the default.
    ///
    /// A target is chosen by `--target`, else `DATABRICKS_BUNDLE_TARGET`, else as the only one, else by
    /// `default: true`. With several and no default, `validate` checks them all.
    BAD_TARGET: Error = "bad-target"
}

/// The targets to resolve: the chosen one, or all of them if none stands out.
pub fn select(context: &Context, loaded: &Loaded) -> Vec<String> {
    let targets = loaded.tree.entries_at("targets");
    let mut names: Vec<&str> = targets.iter().map(|target| target.key.as_str()).collect();
    if names.is_empty() {
        names.push("default");
    }
    let defaults: Vec<_> =
        targets.iter().filter(|target| target.value.is_true_at("default")).collect();
    let from_environment = ["DATABRICKS_BUNDLE_TARGET", "DATABRICKS_BUNDLE_ENV"]
        .map(|name| context.options.environment.get(name));
    let asked = context
        .options
        .target
        .as_ref()
        .or(from_environment.into_iter().flatten().find(|name| !name.is_empty()));
    if let ([first, second, ..], None) = (&defaults[..], asked) {
        let message = format!(
            "several targets are the default: {}",
            quoted_list(defaults.iter().map(|it| it.key.as_str()))
        );
        let place = second.value.get("default").unwrap_or(&second.value);
        context.add(
            BAD_TARGET
                .at(place, message)
                .related(first.key_span, "the first default")
                .help("keep `default: true` on one")
                .error_if(!context.options.all_targets),
        );
    }
    match (asked, &defaults[..]) {
        _ if context.options.all_targets => {}
        (Some(name), _) if names.contains(&name.as_str()) => names = vec![name],
        (Some(name), _) => {
            let place =
                loaded.tree.entry("targets").map_or(loaded.root_file, |entry| entry.key_span);
            let problem = BAD_TARGET.at(place, format!("there is no target `{name}`"));
            context.add(problem.maybe_help(choices(name, names.iter().copied())));
            names.clear();
        }
        (None, [only]) => names = vec![&only.key],
        (None, _) => {}
    }
    names.into_iter().map(String::from).collect()
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    tree.remove("targets");
    for entry in scope.loaded.target(scope.target).map_or(&[][..], Node::entries) {
        let value = entry.value.clone();
        match entry.key.as_str() {
            "default" => {}
            "variables" => variables::apply_overrides(scope, tree, &value),
            "run_as" => tree.set("run_as", value),
            "mode" | "cluster_id" => tree.set_at(&format!("bundle.{}", entry.key), value),
            "git" => merge(
                tree,
                Node::map_of([("bundle", Node::map_of([("git", value)]))]),
                &scope.report,
            ),
            // What it overrides may be in the file that could not be read, and half a resource is not worth checking.
            "resources" if scope.loaded.is_incomplete => {
                let mut value = value;
                for kind in value.entries_mut() {
                    let base = tree.get("resources").and_then(|it| it.get(&kind.key));
                    let alone = kind
                        .value
                        .entries_mut()
                        .iter_mut()
                        .filter(|it| !base.is_some_and(|base| base.has(&it.key)));
                    alone.for_each(|it| it.value.value = crate::syntax::Value::Invalid);
                }
                merge(tree, Node::map_of([("resources", value)]), &scope.report);
            }
            key => merge(tree, Node::map_of([(key, value)]), &scope.report),
        }
    }
    tree.set_at("bundle.target", scope.target);
    tree.set_at("bundle.environment", scope.target);
}
