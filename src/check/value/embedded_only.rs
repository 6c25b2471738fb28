use super::Site;
use crate::check::Check;
use crate::config::lower::NOT_PORTABLE;
use crate::language::schema::StructId;

pub(super) fn check(check: &Check, site: &Site, id: StructId) {
    if matches!(id.name(), "jobs.Task" | "jobs.RunJobTask" | "jobs.TriggerSettings") {
        for entry in site
            .node
            .entries()
            .iter()
            .filter(|entry| id.field(&entry.key).is_some_and(|field| field.embedded_only))
        {
            check.add(NOT_PORTABLE.at(
                entry,
                format!(
                    "`{}` works only on the embedded engine; Databricks does not have it",
                    entry.key
                ),
            ));
        }
    }
}
