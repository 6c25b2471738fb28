use super::Site;
use crate::check::Check;
use crate::language::schema::Type;
use crate::language::substitution::find_all;
use crate::syntax::{Node, choices, did_you_mean, near_miss, rule};

rule! {
    /// A reference names a resource, an artifact or a field that this target does not have.
    ///
    /// The form is `${resources.TYPE.KEY.FIELD}`, where KEY is the resource's key in the YAML, not its `name`.
    UNDEFINED_RESOURCE: Error = "undefined-resource"
}

const ID_FIELDS: [(&str, &str); 3] =
    [("job_id", "jobs"), ("pipeline_id", "pipelines"), ("existing_cluster_id", "clusters")];

/// A resource that cannot be deployed before another. Each is a type and a key.
pub struct Link<'a> {
    pub from: (&'a str, &'a str),
    pub to: (&'a str, &'a str),
    pub node: &'a Node,
}

pub(super) fn check<'a>(check: &Check<'a>, site: &Site<'a>, text: &'a str) {
    // A variable's value is checked where it is used.
    if matches!(site.section, "variables" | "definitions") {
        return;
    }
    for found in find_all(text) {
        let problem = |message: String| {
            UNDEFINED_RESOURCE
                .at(check.context.sources.within(site.node, &text[found.range.clone()]), message)
        };
        let path: Vec<&str> = found.path.split(['.', '[']).collect();
        let keys =
            |group: &str| check.tree.entries_at(group).iter().map(|entry| entry.key.as_str());
        let is_defined = |group: &str, key: &str| {
            check.resolved.is_incomplete
                || check.tree.at(group).is_some_and(|it| it.is_opaque() || it.has(key))
        };
        match path[..] {
            ["artifacts", key, ..] if !is_defined("artifacts", key) => {
                check.add(
                    problem(format!("there is no artifact `{key}`"))
                        .maybe_help(choices(key, keys("artifacts"))),
                );
            }
            ["resources", kind, key, ref fields @ ..] => {
                let (group, kinds) = (
                    format!("resources.{kind}"),
                    Type::ROOT.key("resources").and_then(Type::as_struct),
                );
                let Some(body) = Type::ROOT.at(&format!("{group}.*")).and_then(Type::as_struct)
                else {
                    let help = kinds.and_then(|kinds| did_you_mean(kind, kinds.field_names()));
                    check.add(
                        problem(format!("`{kind}` is not a type of resource")).maybe_help(help),
                    );
                    continue;
                };
                // The deployed object has fields that the configuration does not, so only a slip is certain.
                let field = fields.first().filter(|field| {
                    body.field(field).is_none() && !matches!(**field, "id" | "url")
                });
                let wanted = ID_FIELDS.iter().find(|(name, _)| {
                    *name == site.key
                        && site.is_field
                        && site.part == "tasks"
                        && found.range.len() == text.len()
                });
                if let Some((name, wanted)) = wanted.filter(|(_, wanted)| {
                    (kind != *wanted && *fields == ["id"])
                        || fields.first().is_none_or(|it| *it == "name")
                }) {
                    check.add(
                        problem(format!("`{name}` needs the `id` of one of the `{wanted}`"))
                            .help(format!("write `${{resources.{wanted}.KEY.id}}`")),
                    );
                } else if !is_defined(&group, key) {
                    check.add(
                        problem(format!("`{group}` has no `{key}`"))
                            .maybe_help(choices(key, keys(&group))),
                    );
                } else if let Some(real) = field.and_then(|it| {
                    near_miss(it, body.field_names().chain(["id"]))
                        .or((it.len() <= 3).then_some("id"))
                }) {
                    check.add(
                        problem(format!("`{group}.{key}` has no field `{}`", fields[0]))
                            .help(format!("did you mean `{real}`?")),
                    );
                } else if let Some(from) =
                    site.resource.filter(|_| !matches!(site.part, "permissions" | "grants"))
                {
                    check.links.push(Link { from, to: (kind, key), node: site.node });
                }
            }
            _ => {}
        }
    }
}
