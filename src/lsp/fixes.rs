//! Code actions: the fixes of `validate --fix`, and the nearest name where one is suggested.

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::Query;
use super::diagnostics::described;
use super::document::{offset, range};
use crate::syntax::{Diagnostic, Edit, Sources, Span, nearest};

/// Replaces the part of the fault's place that is most like the suggestion.
fn suggestion(diagnostic: &Diagnostic, sources: &Sources) -> Option<Edit> {
    let meant = diagnostic.help.as_ref()?.strip_prefix("did you mean `")?.strip_suffix("`?")?;
    let (place, typed) = (diagnostic.primary.span, sources.text(diagnostic.primary.span));
    let is_part = |c: char| c.is_alphanumeric() || "_-".contains(c) || meant.contains(c);
    let words = || typed.split(|c| !is_part(c));
    let is_named = |word: &&str| diagnostic.message.contains(&format!("`{word}`"));
    let wrong = nearest(meant, words().filter(is_named)).or_else(|| nearest(meant, words()))?;
    let start = place.range().start + (wrong.as_ptr().addr() - typed.as_ptr().addr());
    Some(Edit { span: Span::new(place.file, start..start + wrong.len()), text: meant.into() })
}

pub(super) fn actions(query: &Query) -> Result<Json> {
    let (file, workspace) = (query.document.file(), &query.bundle.workspace);
    let [start, end] = ["start", "end"]
        .map(|side| file.position(offset(file, &query.params["range"][side]) as u32).line);
    let (compilation, is_whole) = query.bundle.compile_for(&file.path);
    let sources = &compilation.sources;
    let is_here = |it: &&Diagnostic| {
        let span = it.primary.span;
        sources.get(span.file).is_some_and(|own| {
            own.path == file.path
                && own.position(span.start).line <= end
                && start <= own.position(span.end).line
        })
    };
    let action = |diagnostic: &Diagnostic| {
        let edit = diagnostic.fix.clone().or_else(|| suggestion(diagnostic, sources))?;
        let edited = sources.get(edit.span.file)?;
        let title = match diagnostic.fix {
            Some(_) => format!("Fix: {}", diagnostic.help.as_ref().unwrap_or(&diagnostic.message)),
            None => format!("Change to `{}`", edit.text),
        };
        Some(json!({
            "title": title, "kind": "quickfix", "isPreferred": diagnostic.fix.is_some(), "diagnostics": [described(workspace, &compilation, diagnostic, is_whole)],
            "edit": { "changes": { workspace.uri(&edited.path): [{ "range": range(edited, edit.span.range()), "newText": edit.text }] } },
        }))
    };
    Ok(compilation.diagnostics.iter().filter(is_here).filter_map(action).collect())
}
