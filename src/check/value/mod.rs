//! Rules about any value of one shape, wherever it stands. One walk of the tree, guided by the schema, serves them all.

mod cluster;
pub(super) mod constraints;
mod embedded_only;
mod one_of;
mod plain_secret;
pub(super) mod refusal;
mod shell_variable;
mod site;
mod timetable;
pub(super) mod undefined_resource;
mod unexpanded;

use self::site::Site;
use super::checker::{Checker, rules_of};
use super::context::Check;
use super::parallel::map_all;
use crate::language::schema::{StructId, Type};
use crate::syntax::{Rule, Value};

type CheckText = for<'a> fn(&Check<'a>, &Site<'a>, &'a str);
type CheckStruct = fn(&Check, &Site, StructId);

/// For each string.
const TEXT_CHECKERS: &[Checker<CheckText>] = &[
    Checker { run: undefined_resource::check, rules: &[&undefined_resource::UNDEFINED_RESOURCE] },
    Checker { run: shell_variable::check, rules: &[&shell_variable::SHELL_VARIABLE] },
    Checker { run: plain_secret::check, rules: &[&plain_secret::PLAIN_SECRET] },
];

/// For each map whose fields the schema defines.
const STRUCT_CHECKERS: &[Checker<CheckStruct>] = &[
    Checker {
        run: constraints::check,
        rules: &[&constraints::MISSING_FIELD, &constraints::BAD_ENUM, &constraints::OUT_OF_RANGE],
    },
    Checker { run: embedded_only::check, rules: &[] },
    Checker { run: one_of::check, rules: &[&one_of::CONFLICTING_SETTINGS] },
    Checker { run: cluster::check, rules: &[&cluster::BAD_CLUSTER, &cluster::NO_WORKERS] },
    Checker {
        run: refusal::check,
        rules: &[&refusal::SERVICE_REFUSAL, &refusal::LIKELY_REFUSAL, &refusal::NO_EFFECT],
    },
    Checker { run: timetable::check, rules: &[] },
    Checker { run: unexpanded::check, rules: &[] },
];

pub(super) fn rules() -> Vec<&'static Rule> {
    [rules_of(TEXT_CHECKERS), rules_of(STRUCT_CHECKERS)].concat()
}

pub(super) fn check_all(check: &Check) {
    for section in check.tree.entries() {
        if section.key != "resources" {
            let ty = Type::ROOT.key(&section.key).unwrap_or(Type::Any);
            walk(check, Site::of_section(section), ty);
        }
    }
    for group in check.tree.entries_at("resources") {
        let kind = group.key.as_str();
        let ty = Type::ROOT.at(&format!("resources.{kind}.*")).unwrap_or(Type::Any);
        map_all(group.value.entries(), |resource| {
            walk(check, Site::of_resource(kind, resource), ty)
        });
    }
}

fn walk<'a>(check: &Check<'a>, site: Site<'a>, ty: Type) {
    match &site.node.value {
        Value::String(text) => {
            for checker in TEXT_CHECKERS {
                (checker.run)(check, &site, text.as_str());
            }
        }
        Value::List(items) => {
            let item_type = ty.item().unwrap_or(Type::Any);
            for item in items.iter() {
                walk(check, site.item(item), item_type);
            }
        }
        Value::Map(map) => {
            if let Type::Struct(id) = ty {
                for checker in STRUCT_CHECKERS {
                    (checker.run)(check, &site, id);
                }
            }
            for entry in map.entries() {
                // Only a map or a list has use for its type.
                let inner = if entry.value.is_container() { ty.key(&entry.key) } else { None };
                walk(check, site.entry(entry, ty), inner.unwrap_or(Type::Any));
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::Invalid => {}
    }
}
