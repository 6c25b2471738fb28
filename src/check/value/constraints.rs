use super::Site;
use crate::check::Check;
use crate::language::schema::{Breach, StructId, Violation};
use crate::syntax::{choices, near_miss, rule};

rule! {
    /// A field that Databricks requires is missing.
    ///
    /// It is an error in jobs and wherever the official CLI refuses it. For other resources it is a warning, since
    /// the service fills in some of the fields that its API marks as required.
    MISSING_FIELD: Error = "missing-field"
}

rule! {
    /// A value is not one of those that the field allows. Case matters.
    ///
    /// For privileges and outside jobs, where Databricks often adds values, it is a warning unless the value is a
    /// near miss of a known one.
    BAD_ENUM: Error = "bad-enum"
}

rule! {
    /// A number, a text or a list is outside the limits that Databricks sets.
    ///
    /// For example, a job has at most 1,000 tasks and 25 tags, a for-each runs 1 to 100 items at a time, and a
    /// parameter holds at most 10,000 characters.
    OUT_OF_RANGE: Error = "out-of-range"
}

pub(super) fn check(check: &Check, site: &Site, id: StructId) {
    let is_in_job = site.resource.is_none_or(|(kind, _)| kind == "jobs");
    for Violation { field, node, breach } in
        id.violations(site.node).into_iter().filter(|it| !it.node.is_opaque())
    {
        let value = node.scalar_text().unwrap_or_default();
        check.add(match breach {
            Breach::Missing if check.resolved.is_incomplete && site.resource.is_some() => continue,
            Breach::Missing => {
                let is_refused = is_in_job
                    || matches!(
                        id.name(),
                        "resources.Dashboard" | "resources.SqlWarehouse" | "bundle.Grant"
                    );
                let subject = id.noun().map_or_else(|| format!("`{}`", site.key), String::from);
                MISSING_FIELD
                    .at(site.place(), format!("{subject} needs `{field}`"))
                    .error_if(is_refused)
            }
            Breach::NotOneOf(_) if id.name() == "bundle.Variable" => BAD_ENUM
                .at(node, "the only `type` of a variable is `complex`; others need none")
                .error_if(false),
            Breach::NotOneOf(allowed) => {
                let allowed = || allowed.iter().map(String::as_str);
                let is_slip = near_miss(value, allowed()).is_some();
                let is_refused =
                    field != "privileges" && (is_in_job || is_slip || field == "level");
                BAD_ENUM
                    .at(node, format!("`{value}` is not a valid `{field}`"))
                    .maybe_help(choices(value, allowed()))
                    .error_if(is_refused)
            }
            Breach::OutOfRange(limit) => OUT_OF_RANGE.at(node, format!("`{field}` must {limit}")),
        });
    }
}
