//! Going to a definition, and renaming a task.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::{Value as Json, json};

use super::Query;
use super::bundle::{Bundle, resource_groups};
use super::cursor::{Spot, walk};
use super::document::range;
use super::symbols::Scope;
use crate::config::files::Files;
use crate::language::notebook::EXTENSIONS;
use crate::language::substitution::find_all;

impl Query<'_> {
    /// The name under the cursor, or else the only one in the value.
    fn name(&self) -> Option<(Range<usize>, Scope, String)> {
        let mut names = Spot::at(&self.document.tree, self.offset)?.names(self.document.text());
        let at =
            names.iter().position(|(place, ..)| (place.start..=place.end).contains(&self.offset));
        Some(names.swap_remove(at.or((names.len() == 1).then_some(0))?))
    }

    fn task(&self) -> Result<(Range<usize>, String, String)> {
        match self.name() {
            Some((place, Scope::InJob(job, "tasks", _), key)) if !job.is_empty() => {
                Ok((place, job, key))
            }
            _ => anyhow::bail!("only a task's key can be renamed"),
        }
    }
}

pub(super) fn definition(query: &Query) -> Result<Json> {
    let (workspace, own) = (&query.bundle.workspace, query.document.file());
    let declared = query.name().and_then(|(_, scope, name)| scope.find(query.bundle, &name));
    let declared = declared.map(|(document, span)| json!({ "uri": workspace.uri(&document.file().path), "range": range(document.file(), span.range()) }));
    let file = || {
        let typed =
            Spot::at(&query.document.tree, query.offset).filter(Spot::is_path)?.node.as_str()?;
        let typed = typed.strip_prefix("${workspace.file_path}/").unwrap_or(typed);
        let places = [&own.path, query.bundle.root_file()]
            .map(|beside| path_clean::clean(beside.with_file_name(typed)));
        let mut candidates = places.iter().flat_map(|place| {
            std::iter::once(place.clone())
                .chain(EXTENSIONS.map(|it| place.with_added_extension(it)))
        });
        Some(
            json!({ "uri": workspace.uri(&candidates.find(|it| workspace.is_file(it))?), "range": range(own, 0..0) }),
        )
    };
    Ok(file().or(declared).unwrap_or_default())
}

pub(super) fn prepare_rename(query: &Query) -> Result<Json> {
    query.task().map(|(place, _, key)| json!({ "range": range(query.document.file(), place), "placeholder": key }))
}

/// A variable that the job uses, and whose value holds the task's key.
fn variable_naming<'a>(bundle: &'a Bundle, job: &str, key: &str) -> Option<&'a str> {
    let mut used = BTreeSet::new();
    for settings in bundle
        .documents()
        .flat_map(|it| resource_groups(&it.tree))
        .filter_map(|it| it.get("jobs")?.get(job))
    {
        settings.each("**", &mut |text| {
            used.extend(
                find_all(text.as_str().unwrap_or_default())
                    .filter_map(|it| it.path.split(['.', '[']).nth(1)),
            )
        });
    }
    let mut found = None;
    for document in bundle.documents().filter(|it| it.text().contains("variables")) {
        walk(&document.tree, &mut Vec::new(), &mut |trail, node, key_span| {
            let spot = Spot { trail: trail.into(), node, is_key: false, span: node.span };
            if let (["variables", name, .., field] | ["variables", name @ field], None) =
                (&spot.path()[..], key_span)
            {
                let is_whole = *field == "task_key" && node.scalar_text() == Some(key);
                let is_inside = || {
                    spot.names(document.text())
                        .iter()
                        .any(|(_, scope, it)| it == key && *scope == Scope::tasks(""))
                };
                found =
                    found
                        .or(Some(*name)
                            .filter(|name| used.contains(name) && (is_whole || is_inside())));
            }
        });
    }
    found
}

/// Changes the task, its overrides, each `depends_on` and `{{tasks...}}`, and the sensors of other jobs.
pub(super) fn rename(query: &Query) -> Result<Json> {
    let ((_, job, old), new) =
        (query.task()?, query.params["newName"].as_str().unwrap_or_default());
    let (scope, bundle) = (Scope::tasks(&job), query.bundle);
    let is_key = (1..=100).contains(&new.len())
        && new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    ensure!(is_key, "a task's key holds up to 100 letters, digits, `_` and `-`");
    ensure!(
        super::document::parse(new).is_ok_and(|it| it.as_str().is_some()),
        "YAML would not read `{new}` as text"
    );
    ensure!(
        new == old || scope.find(bundle, new).is_none(),
        "job `{job}` already has a task `{new}`"
    );
    scope
        .find(bundle, &old)
        .with_context(|| format!("job `{job}` does not itself declare a task `{old}`"))?;

    if let Some(variable) = variable_naming(bundle, &job, &old) {
        anyhow::bail!(
            "the variable `{variable}` names this task, and may serve other jobs too; rename it by hand"
        );
    }

    let (mut changes, mut renamed) = (json!({}), bundle.workspace.clone());
    for document in
        bundle.documents().filter(|it| it.text().contains(&old) && it.text().contains(&job))
    {
        let file = crate::config::files::relative(
            &document.file().path,
            bundle.root_file().parent().unwrap_or(bundle.root_file()),
        );
        ensure!(!document.is_broken, "`{file}` is not valid YAML; mend it first");
        let (mut own, mut others, mut plain) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        walk(&document.tree, &mut Vec::new(), &mut |trail, node, key_span| {
            if key_span.is_none() && node.scalar_text().is_some_and(|it| it.contains(&old)) {
                let spot = Spot { trail: trail.into(), node, is_key: false, span: node.span };
                let names = spot.names(document.text());
                if names.is_empty()
                    && spot.job().is_some()
                    && spot.path().last() != Some(&"task_key")
                {
                    plain.push(node.span.range());
                }
                for (place, found, _) in
                    names.into_iter().filter(|(.., name)| *name == old && spot.job().is_some())
                {
                    if found == scope { &mut own } else { &mut others }
                        .insert((place.start, place.end));
                }
            }
        });
        ensure!(
            own.is_disjoint(&others)
                && plain.iter().all(|it| own.range((it.start, 0)..(it.end, 0)).next().is_none()),
            "in `{file}` an anchor shares this key with something else; rename it by hand"
        );
        let mut text = document.text().to_string();
        own.iter().rev().for_each(|(start, end)| text.replace_range(*start..*end, new));
        renamed.suppose(&document.file().path, text);
        let edits: Vec<Json> = own
            .into_iter()
            .map(|(start, end)| json!({ "range": range(document.file(), start..end), "newText": new }))
            .collect();
        if !edits.is_empty() {
            changes[bundle.workspace.uri(&document.file().path)] = edits.into();
        }
    }
    // A use that is put together from variables, or from a target's override, is found only by compiling.
    let (path, quoted) = (&query.document.file().path, format!("`{old}`"));
    if new != old
        && let Some((compilation, _)) = renamed.bundle_holding(path).map(|it| it.compile_for(path))
        && let Some(left) =
            compilation.diagnostics.iter().find(|it| it.is_error() && it.message.contains(&quoted))
    {
        anyhow::bail!(
            "a use of this task is not written out, so rename it by hand: {}",
            left.message
        );
    }
    Ok(json!({ "changes": changes }))
}
