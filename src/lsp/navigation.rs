//! Going to a definition, and renaming a task.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::{Value as Json, json};

use super::Query;
use super::cursor::{Spot, walk};
use super::document::range;
use super::symbols::Scope;
use crate::config::files::Files;
use crate::language::notebook::EXTENSIONS;

impl Query<'_> {
    /// The name under the cursor, or else the only one in the value.
    fn name(&self) -> Option<(Range<usize>, Scope, String)> {
        let mut names = Spot::at(&self.document.tree, self.offset)?.names(self.document.text());
        let at = names.iter().position(|(place, ..)| (place.start..=place.end).contains(&self.offset));
        Some(names.swap_remove(at.or((names.len() == 1).then_some(0))?))
    }

    fn task(&self) -> Result<(Range<usize>, String, String)> {
        match self.name() {
            Some((place, Scope::InJob(job, "tasks", _), key)) if !job.is_empty() => Ok((place, job, key)),
            _ => anyhow::bail!("only a task's key can be renamed"),
        }
    }
}

pub(super) fn definition(query: &Query) -> Result<Json> {
    let (workspace, own) = (&query.bundle.workspace, query.document.file());
    let declared = query.name().and_then(|(_, scope, name)| scope.find(query.bundle, &name));
    let declared = declared.map(|(document, span)| json!({ "uri": workspace.uri(&document.file().path), "range": range(document.file(), span.range()) }));
    let file = || {
        let typed = Spot::at(&query.document.tree, query.offset).filter(Spot::is_path)?.node.as_str()?;
        let typed = typed.strip_prefix("${workspace.file_path}/").unwrap_or(typed);
        let places =
            [&own.path, query.bundle.root_file()].map(|beside| path_clean::clean(beside.with_file_name(typed)));
        let mut candidates = places.iter().flat_map(|place| {
            std::iter::once(place.clone()).chain(EXTENSIONS.map(|it| place.with_added_extension(it)))
        });
        Some(json!({ "uri": workspace.uri(&candidates.find(|it| workspace.is_file(it))?), "range": range(own, 0..0) }))
    };
    Ok(file().or(declared).unwrap_or_default())
}

pub(super) fn prepare_rename(query: &Query) -> Result<Json> {
    query.task().map(|(place, _, key)| json!({ "range": range(query.document.file(), place), "placeholder": key }))
}

/// Changes the task, its overrides, each `depends_on` and `{{tasks...}}`, and the sensors of other jobs.
pub(super) fn rename(query: &Query) -> Result<Json> {
    let ((_, job, old), new) = (query.task()?, query.params["newName"].as_str().unwrap_or_default());
    let (scope, bundle) = (Scope::tasks(&job), query.bundle);
    let is_key =
        (1..=100).contains(&new.len()) && new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    ensure!(
        is_key && !["null", "-"].contains(&new.to_lowercase().as_str()),
        "a task's key holds up to 100 letters, digits, `_` and `-`"
    );
    ensure!(new == old || scope.find(bundle, new).is_none(), "job `{job}` already has a task `{new}`");
    scope.find(bundle, &old).with_context(|| format!("job `{job}` does not itself declare a task `{old}`"))?;

    let mut changes = json!({});
    for document in bundle.documents().filter(|it| it.text().contains(&old) && it.text().contains(&job)) {
        let file = crate::config::files::relative(
            &document.file().path,
            bundle.root_file().parent().unwrap_or(bundle.root_file()),
        );
        ensure!(!document.is_broken, "`{file}` is not valid YAML; mend it first");
        let (mut own, mut others) = (BTreeSet::new(), BTreeSet::new());
        walk(&document.tree, &mut Vec::new(), &mut |trail, node, key_span| {
            if key_span.is_none() && node.scalar_text().is_some_and(|it| it.contains(&old)) {
                let spot = Spot { trail: trail.into(), node, is_key: false, span: node.span };
                for (place, found, _) in
                    spot.names(document.text()).into_iter().filter(|(.., name)| *name == old && spot.job().is_some())
                {
                    if found == scope { &mut own } else { &mut others }.insert((place.start, place.end));
                }
            }
        });
        ensure!(
            own.is_disjoint(&others),
            "in `{file}` an anchor shares this key with something else; rename it by hand"
        );
        let edits: Vec<Json> = own
            .into_iter()
            .map(|(start, end)| json!({ "range": range(document.file(), start..end), "newText": new }))
            .collect();
        if !edits.is_empty() {
            changes[bundle.workspace.uri(&document.file().path)] = edits.into();
        }
    }
    Ok(json!({ "changes": changes }))
}
