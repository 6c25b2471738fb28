//! Gives each variable its value. One that has none offline, such as a lookup, stays unknown.

use super::{Context, Scope, fit};
use crate::language::schema::Type;
use crate::language::substitution::find_all;
use crate::syntax::{Edit, Map, Node, Origin, Span, choices, rule, yaml};

rule! {
    /// A variable is used or set, but not declared under the top-level `variables`.
    ///
    /// ```yaml
    /// variables:
    ///   catalog:
    ///     default: main    # without a default, a target, --var or BUNDLE_VAR_catalog gives the value
    /// ```
    UNDEFINED_VARIABLE: Error = "undefined-variable"
}

rule! {
    /// A variable is given a value in a way that is not allowed.
    ///
    /// `--var` and `BUNDLE_VAR_<name>` give text, once, and never to a `complex` variable. In
    /// `variable-overrides.json` a map or list needs `type: complex`, and a scalar must not have it. A lookup names
    /// one kind of object, and cannot depend on another lookup. A date given in a target needs quotes.
    BAD_VARIABLE: Error = "bad-variable"
}

const LONG_FORMS: [&[&str]; 6] = [
    &["default"],
    &["lookup"],
    &["default", "type"],
    &["default", "description"],
    &["lookup", "description"],
    &["default", "type", "description"],
];

/// In a target, anything but one of the long forms is short for `default`.
pub(super) fn expand_shorthand(context: &Context, value: &mut Node) {
    if value.origin == Origin::BareDate {
        let problem = BAD_VARIABLE
            .at(&*value, "the official CLI ignores a date with no quotes here")
            .help("put it in quotes");
        context.add(problem.error_if(false).fix(Edit::quote(context.sources, value.span)));
    }
    let is_long = LONG_FORMS
        .iter()
        .any(|form| form.len() == value.entries().len() && form.iter().all(|key| value.has(key)));
    if !is_long && !value.is_null() {
        let span = value.span;
        *value = Node { span, ..Node::map_of([("default", std::mem::take(value))]) };
    }
}

pub(super) fn undefined(
    tree: &Node,
    name: &str,
    place: impl Into<crate::syntax::Place>,
) -> crate::syntax::Diagnostic {
    let declared = tree.entries_at("variables").iter().map(|entry| entry.key.as_str());
    let problem = UNDEFINED_VARIABLE.at(place, format!("variable `{name}` is not declared"));
    problem
        .help("declare it under the top-level `variables`")
        .maybe_help(crate::syntax::did_you_mean(name, declared))
}

/// A target's `default` or `lookup` replaces both of the top level's.
pub(super) fn apply_overrides(scope: &Scope, tree: &mut Node, overrides: &Node) {
    for entry in overrides.entries() {
        let mut given = entry.value.clone();
        fit::fit(scope, &mut given, Type::ROOT.at("variables.*").unwrap_or(Type::Any), &entry.key);
        if tree.get("variables").is_none_or(|variables| !variables.has(&entry.key)) {
            if !scope.loaded.is_incomplete {
                scope.add(undefined(tree, &entry.key, entry));
            }
            // Declaring it here keeps each use from being reported too.
            tree.set_default("variables", Map::default());
            tree.each_mut("variables", &mut |variables| variables.set(&entry.key, Map::default()));
        }
        let Some(variable) = tree.get_mut("variables").and_then(|it| it.get_mut(&entry.key)) else {
            continue;
        };
        for (source, cancelled) in [("default", "lookup"), ("lookup", "default")] {
            if let Some(value) = given.get(source) {
                variable.set(source, value.clone());
                variable.remove(cancelled);
            }
        }
    }
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    let flags = &scope.options.variables;
    let declared = tree.get("variables").cloned().unwrap_or_default();
    for (at, (name, _)) in flags.iter().enumerate() {
        if !declared.has(name) {
            let problem = UNDEFINED_VARIABLE
                .at(Span::NONE, format!("`--var` sets `{name}`, which is not declared"));
            scope.add(problem.maybe_help(choices(name, declared.keys())));
        } else if flags[..at].iter().any(|(earlier, _)| earlier == name) {
            scope.add(BAD_VARIABLE.at(Span::NONE, format!("`--var` sets `{name}` twice")));
        }
    }
    let overrides = overrides_file(scope).unwrap_or_default();
    for entry in tree.get_mut("variables").map_or(&mut [][..], Node::entries_mut) {
        let (name, variable) = (entry.key.as_str(), &mut entry.value);
        let is_complex = variable.str_at("type") == Some("complex");

        let value = if let Some(text) = scope.options.variable(name) {
            if is_complex {
                let message = format!(
                    "`{name}` is complex, so `--var` and `BUNDLE_VAR_{name}` cannot set it"
                );
                scope.add(
                    BAD_VARIABLE
                        .at(entry.key_span, message)
                        .help("set it in a target or in `variable-overrides.json`"),
                );
            }
            Some(if is_complex {
                crate::syntax::Value::Invalid.into()
            } else {
                Node::from(text.as_str())
            })
        } else if let Some(lookup) = variable.get("lookup") {
            check_lookup(scope, name, lookup, &declared);
            None
        } else if let Some(value) = overrides.get(name).filter(|value| !value.is_null()) {
            if value.is_container() != is_complex {
                let expected = if is_complex { "is complex" } else { "is not of `type: complex`" };
                scope.add(
                    BAD_VARIABLE.at(
                        value,
                        format!("`{name}` {expected}, and this is {}", value.kind_name()),
                    ),
                );
            }
            Some(value.clone())
        } else {
            variable.get("default").cloned()
        };
        match value {
            Some(value) => variable.set("value", value),
            None => drop(variable.remove("value")),
        }
    }
}

fn overrides_file(scope: &Scope) -> Option<Node> {
    let path =
        scope.root.join(".databricks/bundle").join(scope.target).join("variable-overrides.json");
    let overrides = yaml::parse(scope.sources, scope.source(&path)?.0, &scope.report)?;
    if overrides.as_map().is_none() {
        scope.add(BAD_VARIABLE.at(&overrides, "this file must hold one JSON object"));
    }
    Some(overrides)
}

fn check_lookup(scope: &Scope, name: &str, lookup: &Node, declared: &Node) {
    if lookup.as_map().is_some() && lookup.entries().len() != 1 {
        scope.add(
            BAD_VARIABLE
                .at(lookup, format!("the lookup of `{name}` must name exactly one kind of object")),
        );
    }
    for sought in lookup.children() {
        let used = find_all(sought.as_str().unwrap_or_default())
            .filter_map(|found| found.path.strip_prefix("var."));
        for other in used.filter(|other| declared.get(other).is_some_and(|it| it.has("lookup"))) {
            scope.add(BAD_VARIABLE.at(
                sought,
                format!("the lookup of `{name}` uses `{other}`, which is a lookup too"),
            ));
        }
    }
}
