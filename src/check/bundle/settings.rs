use crate::check::Check;
use crate::check::value::constraints::MISSING_FIELD;
use crate::config::workspace::PATHS;
use crate::syntax::{Span, rule};

rule! {
    /// A setting under `bundle` or `workspace` is malformed.
    ///
    /// `databricks_cli_version` is one or two comparisons such as `>= 0.240.0, < 2.0.0`; only its form is checked, since
    /// it is about another tool. Of the workspace paths, only `artifact_path` may be under `/Volumes`.
    BAD_BUNDLE_SETTING: Error = "bad-bundle-setting"
}

pub(super) fn check(check: &Check) {
    let tree = check.tree;
    if tree.at("bundle.name").is_none_or(|name| name.as_str() == Some(""))
        && !check.resolved.is_incomplete
    {
        let place = tree.entry("bundle").map_or(Span::NONE, |entry| entry.key_span).or(Span {
            start: 0,
            end: 0,
            ..tree.span
        });
        check.add(
            MISSING_FIELD
                .at(place, "the bundle has no name")
                .help("add `bundle: {name: my_project}`"),
        );
    }
    if let Some(version) = tree
        .at("bundle.databricks_cli_version")
        .filter(|it| it.known_str().is_some_and(|it| !is_constraint(it)))
    {
        check.add(
            BAD_BUNDLE_SETTING
                .at(version, "this is not a version constraint")
                .help("write it like `>= 0.240.0, < 2.0.0`"),
        );
    }
    let paths = PATHS
        .iter()
        .filter(|key| **key != "artifact_path")
        .filter_map(|key| tree.get("workspace")?.get(key));
    if let Some(path) =
        paths.into_iter().find(|it| it.as_str().is_some_and(|it| it.starts_with("/Volumes/")))
    {
        check.add(BAD_BUNDLE_SETTING.at(path, "only `artifact_path` may be under `/Volumes`"));
    }
}

fn is_constraint(text: &str) -> bool {
    let is_comparison = |part: &str| {
        let version = part.trim().trim_start_matches(['>', '<', '=', '!', ' ', 'v']);
        let numbers: Vec<&str> = version.split('-').next().unwrap_or_default().split('.').collect();
        let is_number = |it: &&str| it.parse::<u32>().is_ok();
        match numbers.split_last() {
            Some((&"*", before)) => (1..=2).contains(&before.len()) && before.iter().all(is_number),
            _ => numbers.len() == 3 && numbers.iter().all(is_number),
        }
    };
    text.split(',').count() <= 2 && text.split(',').all(is_comparison)
}
