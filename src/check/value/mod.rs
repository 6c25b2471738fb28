//! Rules about any value of one shape, wherever it stands. One walk of the tree, guided by the schema, serves them all.

pub mod cluster;
pub mod constraints;
mod embedded_only;
pub mod one_of;
pub mod plain_secret;
pub mod shell_variable;
pub mod undefined_resource;

pub(super) use undefined_resource::Link;

use super::{Check, map_all};
use crate::language::schema::{StructId, Type};
use crate::syntax::{Entry, Node, Place, Span, Value};

const STRUCT_RULES: [fn(&Check, &Site, StructId); 4] =
    [constraints::check, embedded_only::check, one_of::check, cluster::check];

/// A value and what encloses it.
#[derive(Clone, Copy)]
struct Site<'a> {
    node: &'a Node,
    /// The key that holds the value, or the list that it is in.
    key: &'a str,
    /// Whether that key is a field of the format, and not one that the user chose.
    is_field: bool,
    /// Where to show a fault of the value as a whole.
    head: Span,
    /// The top-level key.
    section: &'a str,
    /// The type and key of the enclosing resource.
    resource: Option<(&'a str, &'a str)>,
    /// The key directly under the resource.
    part: &'a str,
}

pub(super) fn check_all(check: &Check) {
    let site = |entry| Site::of(entry);
    for section in check.tree.entries().iter().filter(|it| it.key != "resources") {
        walk(check, site(section), Type::ROOT.key(&section.key).unwrap_or(Type::Any));
    }
    for kind in check.tree.entries_at("resources") {
        let ty = Type::ROOT.at(&format!("resources.{}.*", kind.key)).unwrap_or(Type::Any);
        map_all(kind.value.entries(), |it| {
            walk(
                check,
                Site { section: "resources", resource: Some((&kind.key, &it.key)), ..site(it) },
                ty,
            )
        });
    }
}

impl<'a> Site<'a> {
    /// Where to show that the value lacks something. One from a variable is shown where that was last set.
    fn place(&self) -> Place {
        if self.node.used_at.is_none() { self.head.into() } else { self.node.into() }
    }

    fn of(entry: &'a Entry) -> Site<'a> {
        Site {
            node: &entry.value,
            key: &entry.key,
            is_field: true,
            head: entry.key_span,
            section: &entry.key,
            resource: None,
            part: "",
        }
    }
}

fn walk<'a>(check: &Check<'a>, site: Site<'a>, ty: Type) {
    match &site.node.value {
        Value::String(text) => {
            undefined_resource::check(check, &site, text);
            shell_variable::check(check, &site, text);
            plain_secret::check(check, &site, text);
        }
        Value::List(items) => {
            for node in items.iter() {
                let head = node.entries().first().map_or(node.span, |first| first.key_span);
                walk(
                    check,
                    Site { node, head: head.or(site.head), ..site },
                    ty.item().unwrap_or(Type::Any),
                );
            }
        }
        Value::Map(map) => {
            if let Type::Struct(id) = ty {
                STRUCT_RULES.iter().for_each(|rule| rule(check, &site, id));
            }
            for Entry { key, key_span, value } in map.entries() {
                let part = if site.part.is_empty() { key } else { site.part };
                walk(
                    check,
                    Site {
                        node: value,
                        key,
                        is_field: ty.as_struct().is_some(),
                        head: key_span.or(site.head),
                        part,
                        ..site
                    },
                    ty.key(key).unwrap_or(Type::Any),
                );
            }
        }
        _ => {}
    }
}
