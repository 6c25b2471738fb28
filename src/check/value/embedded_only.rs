//! Finds the fields that only `bundle` has.

use super::site::Site;
use crate::check::context::Check;
use crate::config::lower::NOT_PORTABLE;
use crate::language::schema::StructId;
use crate::syntax::{Edit, Entry, Node, Origin, Span};

pub(super) fn check(check: &Check, site: &Site, id: StructId) {
    if !matches!(id.name(), "jobs.Task" | "jobs.RunJobTask" | "jobs.TriggerSettings") {
        return;
    }
    for field in id.fields() {
        if field.embedded_only
            && let Some(entry) = site.node.entry(field.name)
        {
            let message =
                format!("`{}` works only with `bundle`; Databricks does not have it", entry.key);
            let mut problem = NOT_PORTABLE.at(entry, message);
            if let Some(edit) = in_databricks_words(check, site.node, entry) {
                problem = problem.help(format!("write `{}`", edit.text));
                if check.context.sources.has_one_use(&entry.value) {
                    problem.fix = Some(edit);
                }
            }
            check.add(problem);
        }
    }
}

/// For the two fields of `run_job_task` that Databricks has under other names.
fn in_databricks_words(check: &Check, settings: &Node, entry: &Entry) -> Option<Edit> {
    let Entry { key, key_span, value } = entry;
    if value.origin != Origin::Plain
        || !settings.span.contains(*key_span)
        || !settings.span.contains(value.span)
    {
        return None;
    }
    match key.as_str() {
        "trigger_dag_id" if !settings.has("job_id") => {
            let child = check.job(value.known_str()?)?;
            let text = format!("job_id: \"${{resources.jobs.{}.id}}\"", child.key);
            Some(Edit { span: Span { end: value.span.end, ..*key_span }, text })
        }
        "conf" if !settings.has("job_parameters") && value.as_map().is_some() => {
            let is_flat = value.children().all(|child| child.scalar_text().is_some());
            is_flat.then(|| Edit { span: *key_span, text: "job_parameters".into() })
        }
        _ => None,
    }
}
