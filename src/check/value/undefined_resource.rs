//! Checks each `${resources...}` and `${artifacts...}`, and notes which resource needs which.

use super::site::Site;
use crate::check::context::{Check, Link, ResourceName};
use crate::language::schema::{StructId, Type};
use crate::language::substitution::find_all;
use crate::syntax::{Help, Node, choices, did_you_mean, near_miss, rule};

rule! {
    /// A reference names a resource, an artifact or a field that this target does not have.
    ///
    /// The form is `${resources.TYPE.KEY.FIELD}`, where KEY is the resource's key in the YAML, not its `name`.
    /// Where `python:` or a hook may add resources and was not run, only a near miss is reported, as a warning.
    UNDEFINED_RESOURCE: Error = "undefined-resource"
}

/// A field name this short that is like no other is taken for a slip for `id`.
const SHORT_FIELD: usize = 3;

struct Fault {
    message: String,
    help: Option<Help>,
}

pub(super) fn check<'a>(check: &Check<'a>, site: &Site<'a>, text: &'a str) {
    // A variable's value is checked where it is used.
    if matches!(site.section, "variables" | "definitions") {
        return;
    }
    for found in find_all(text) {
        let typed = &text[found.range];
        let path: Vec<&str> = found.path.split(['.', '[']).collect();
        let fault = match path[..] {
            ["artifacts", key, ..] => unknown_artifact(check, key),
            ["resources", kind, key, ref fields @ ..] => {
                let named = ResourceName { kind, key };
                let id_field = if typed == text { id_field(site) } else { None };
                let fault = resource_fault(check, named, fields, id_field);
                if fault.is_none() {
                    note_link(check, site, named);
                    warn_of_near_miss(check, site.node, named);
                }
                fault
            }
            _ => None,
        };
        if let Some(Fault { message, help }) = fault {
            let place = check.context.sources.within(site.node, typed);
            check.add(UNDEFINED_RESOURCE.at(place, message).maybe_help(help));
        }
    }
}

fn warn_of_near_miss(check: &Check, place: &Node, ResourceName { kind, key }: ResourceName) {
    if !check.resolved.is_incomplete {
        return;
    }
    let Some(defined) = check.tree.get("resources").and_then(|all| all.get(kind)) else { return };
    let is_one_edit_away = |other: &&str| strsim::osa_distance(key, other) == 1;
    if !defined.has(key)
        && let Some(meant) =
            near_miss(key, defined.keys()).or(defined.keys().find(is_one_edit_away))
    {
        let message =
            format!("`resources.{kind}` has no `{key}`, unless code that was not run adds it");
        check.add(
            UNDEFINED_RESOURCE.at(place, message).help(Help::did_you_mean(meant)).error_if(false),
        );
    }
}

fn note_link<'a>(check: &Check<'a>, site: &Site<'a>, to: ResourceName<'a>) {
    if let Some(from) = site.resource
        && !matches!(site.part, "permissions" | "grants")
    {
        check.links.push(Link { from, to, node: site.node });
    }
}

/// A task's field that holds the id of a resource.
#[derive(Clone, Copy)]
struct IdField {
    name: &'static str,
    kind: &'static str,
}

const ID_FIELDS: [IdField; 3] = [
    IdField { name: "job_id", kind: "jobs" },
    IdField { name: "pipeline_id", kind: "pipelines" },
    IdField { name: "existing_cluster_id", kind: "clusters" },
];

fn id_field(site: &Site) -> Option<IdField> {
    if !site.is_field || site.part != "tasks" {
        return None;
    }
    ID_FIELDS.into_iter().find(|field| field.name == site.key)
}

fn unknown_artifact(check: &Check, key: &str) -> Option<Fault> {
    if may_be_defined(check, "artifacts", key) {
        return None;
    }
    let message = format!("there is no artifact `{key}`");
    Some(Fault { message, help: choose_key(check, "artifacts", key) })
}

/// `fields` is the path after the resource's key, and `id_field` the field whose whole value this is.
fn resource_fault(
    check: &Check,
    named: ResourceName,
    fields: &[&str],
    id_field: Option<IdField>,
) -> Option<Fault> {
    let ResourceName { kind, key } = named;
    let group = format!("resources.{kind}");
    let Some(body) = Type::ROOT.at(&format!("{group}.*")).and_then(Type::as_struct) else {
        return Some(unknown_kind(kind));
    };
    if let Some(wanted) = id_field
        && is_surely_wrong_id(wanted, kind, fields)
    {
        return Some(Fault {
            message: format!("`{}` needs the `id` of one of the `{}`", wanted.name, wanted.kind),
            help: Some(format!("write `${{resources.{}.KEY.id}}`", wanted.kind).into()),
        });
    }
    if !may_be_defined(check, &group, key) {
        let message = format!("`{group}` has no `{key}`");
        return Some(Fault { message, help: choose_key(check, &group, key) });
    }
    let field = fields.first()?;
    let meant = meant_field(body, field)?;
    let message = format!("`{group}.{key}` has no field `{field}`");
    Some(Fault { message, help: Some(Help::did_you_mean(meant)) })
}

fn unknown_kind(kind: &str) -> Fault {
    let kinds = Type::ROOT.key("resources").and_then(Type::as_struct);
    let help = kinds.and_then(|kinds| did_you_mean(kind, kinds.field_names()));
    Fault { message: format!("`{kind}` is not a type of resource"), help }
}

fn is_surely_wrong_id(wanted: IdField, kind: &str, fields: &[&str]) -> bool {
    match fields {
        [] | ["name", ..] => true,
        ["id"] => kind != wanted.kind,
        _ => false,
    }
}

/// The deployed object has fields that the configuration does not, so only a slip is certain.
fn meant_field(body: StructId, field: &str) -> Option<&'static str> {
    if body.field(field).is_some() || matches!(field, "id" | "url") {
        return None;
    }
    match near_miss(field, body.field_names().chain(["id"])) {
        None if field.len() <= SHORT_FIELD => Some("id"),
        meant => meant,
    }
}

fn may_be_defined(check: &Check, group: &str, key: &str) -> bool {
    check.resolved.is_incomplete
        || check.tree.at(group).is_some_and(|defined| defined.is_opaque() || defined.has(key))
}

fn choose_key(check: &Check, group: &str, key: &str) -> Option<Help> {
    choices(key, check.tree.at(group)?.keys())
}
