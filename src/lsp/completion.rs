//! Completion of keys, values, names, paths and references.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::Query;
use super::cursor::{Spot, marked};
use super::document::{line_around, range};
use super::symbols::Scope;
use crate::config::files::Files;
use crate::language::reference::{self, Reference, TaskField};
use crate::language::schema::{StructId, Type};
use crate::syntax::Node;

/// The protocol's kinds of item.
const FIELD: u8 = 10;
const VALUE: u8 = 20;
const NAME: u8 = 18;
const FILE: u8 = 17;
const FOLDER: u8 = 19;

#[derive(Default)]
struct Item {
    label: String,
    kind: u8,
    /// What follows the label when it is inserted.
    tail: &'static str,
    detail: &'static str,
    description: Option<&'static str>,
}

fn items<T: Into<String>>(kind: u8, labels: impl IntoIterator<Item = T>) -> Vec<Item> {
    labels.into_iter().map(|label| Item { label: label.into(), kind, ..Item::default() }).collect()
}

pub(super) fn complete(query: &Query) -> Result<Json> {
    let (text, offset) = (query.document.text(), query.offset);
    let Some(tree) = marked(text, offset) else { return Ok(json!([])) };
    let Some(spot) = Spot::at(&tree, offset) else { return Ok(json!([])) };
    let (line, is_word) =
        (line_around(text, offset), |c: char| c.is_alphanumeric() || c == '_' || c == '-');
    let (before, after) = (&text[line.start..offset], &text[offset..line.end]);
    let open = |opener: &str| {
        before
            .rsplit_once(opener)
            .map(|(_, typed)| typed.trim_start())
            .filter(|typed| !typed.contains('}'))
    };
    let offer = Offer { query, tree: &tree, spot: &spot };

    // Only the word at the cursor is replaced, since editors differ on what else a word may hold.
    let mut typed = line.start + before.trim_end_matches(is_word).len()
        ..line.end - after.trim_start_matches(is_word).len();
    let found = match (open("${"), open("{{")) {
        (Some(path), _) => next_segments(offer.substitutions(), path),
        (_, Some(path)) => next_segments(offer.references(), path),
        _ if spot.is_path() => {
            let path = text
                .get(spot.span.range().start..offset)
                .unwrap_or_default()
                .trim_start_matches(['"', '\'']);
            typed = offset - path.rsplit('/').next().unwrap_or_default().len()
                ..line.end - after.trim_start_matches(|c| is_word(c) || c == '.').len();
            offer.paths(path.rsplit_once('/').map_or("", |(folder, _)| folder))
        }
        _ => offer.keys_or_values(after.trim_start_matches(is_word).starts_with(':')),
    };
    let replaced = range(query.document.file(), typed);
    let item = |(at, it): (usize, Item)| {
        let mut item = json!({ "label": it.label, "sortText": format!("{at:05}"), "kind": it.kind, "detail": it.detail, "textEdit": { "range": replaced, "newText": format!("{}{}", it.label, it.tail) } });
        it.description
            .into_iter()
            .for_each(|text| item["documentation"] = json!({ "kind": "markdown", "value": text }));
        item
    };
    Ok(found.into_iter().enumerate().map(item).collect())
}

/// Of dotted paths, the segments that can follow the whole ones that are typed.
fn next_segments(paths: Vec<String>, typed: &str) -> Vec<Item> {
    let start = &typed[..typed.rfind('.').map_or(0, |at| at + 1)];
    let rests = paths.iter().filter_map(|path| path.strip_prefix(start));
    items(NAME, rests.filter_map(|rest| rest.split('.').next()).collect::<BTreeSet<_>>())
}

struct Offer<'a> {
    query: &'a Query<'a>,
    tree: &'a Node,
    spot: &'a Spot<'a>,
}

impl Offer<'_> {
    /// This file's names come from the tree with the mark, in which the cursor's own line is readable.
    fn declared(&self, scope: &Scope) -> Vec<(&str, &Node)> {
        let others = self
            .query
            .bundle
            .documents()
            .filter(|it| !std::sync::Arc::ptr_eq(it, self.query.document))
            .map(|it| &it.tree);
        let all = std::iter::once(self.tree).chain(others).flat_map(|tree| scope.declared_in(tree));
        all.filter(|(name, ..)| !name.contains(super::cursor::MARK))
            .map(|(name, _, node)| (name, node))
            .collect()
    }

    fn names(&self, scope: &Scope) -> BTreeSet<&str> {
        self.declared(scope).into_iter().map(|(name, _)| name).collect()
    }

    fn substitutions(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for (name, variable) in self.declared(&Scope::Variables) {
            paths.push(format!("var.{name}"));
            paths.extend(
                variable.entries_at("default").iter().map(|it| format!("var.{name}.{}", it.key)),
            );
        }
        let groups =
            self.query.bundle.documents().flat_map(|it| super::bundle::resource_groups(&it.tree));
        for kind in groups.flat_map(Node::keys).collect::<BTreeSet<_>>() {
            let keys = self.names(&Scope::Resources(kind.into()));
            paths.extend(keys.iter().flat_map(|key| {
                ["id", "name", "url"].map(|field| format!("resources.{kind}.{key}.{field}"))
            }));
        }
        let fixed = "bundle.name bundle.target bundle.git.branch bundle.git.commit bundle.git.origin_url workspace.host workspace.root_path \
            workspace.file_path workspace.artifact_path workspace.current_user.userName workspace.current_user.short_name";
        paths.into_iter().chain(fixed.split_whitespace().map(String::from)).collect()
    }

    fn references(&self) -> Vec<String> {
        let (job, own) = (self.spot.job().unwrap_or_default(), self.own_task());
        let parameters = self
            .names(&Scope::parameters(job))
            .into_iter()
            .map(|name| Reference::Parameter(name.into()));
        let tasks = self.names(&Scope::tasks(job)).into_iter().filter(|key| Some(*key) != own);
        let of_tasks = tasks.flat_map(|key| {
            reference::task_fields()
                .chain([TaskField::Value("_".into())])
                .map(move |field| Reference::Task { key: key.into(), field })
        });
        let input = self
            .spot
            .path()
            .windows(2)
            .any(|it| it == ["for_each_task", "task"])
            .then_some(Reference::Input(None));
        reference::fixed()
            .chain(parameters)
            .chain(of_tasks)
            .chain(input)
            .map(|it| it.to_string().trim_end_matches("._").into())
            .collect()
    }

    fn own_task(&self) -> Option<&str> {
        self.spot.trail.windows(3).find(|it| it[0].1 == "tasks")?[2].0.str_at("task_key")
    }

    fn paths(&self, folder: &str) -> Vec<Item> {
        let (files, folder) = (
            &self.query.bundle.workspace,
            path_clean::clean(
                self.query.document.file().path.with_file_name(if folder.is_empty() {
                    "."
                } else {
                    folder
                }),
            ),
        );
        let names: BTreeSet<String> = files
            .list(&folder)
            .into_iter()
            .filter(|name| !name.starts_with('.') && name != "__pycache__")
            .collect();
        let item = |label: String| {
            if files.is_folder(&folder.join(&label)) {
                Item { label, kind: FOLDER, tail: "/", ..Item::default() }
            } else {
                Item { label, kind: FILE, ..Item::default() }
            }
        };
        names.into_iter().map(item).collect()
    }

    /// A first key with no colon yet is read as a value, so the schema decides which is meant.
    fn keys_or_values(&self, has_colon: bool) -> Vec<Item> {
        let spot = self.spot;
        let depth = spot.trail.len() - usize::from(spot.is_key);
        let present = spot.trail.last().filter(|_| spot.is_key).map(|(map, _)| *map);
        let tail = if has_colon { "" } else { ": " };
        match (
            spot.type_at(depth),
            &spot.path()[..spot.path().len() - usize::from(spot.is_key).min(spot.path().len())],
        ) {
            (Some(Type::Struct(id)), _) => fields(id, present, tail),
            (Some(Type::Map(_)), ["variables"]) if spot.target().is_some() => self
                .names(&Scope::Variables)
                .into_iter()
                .map(|it| Item { label: it.into(), kind: NAME, tail, ..Item::default() })
                .collect(),
            (Some(Type::Map(_)), ["resources", kind]) if spot.target().is_some() => {
                items(NAME, self.names(&Scope::Resources(kind.to_string())))
            }
            _ if spot.is_key => Vec::new(),
            (Some(Type::Bool), _) => items(VALUE, ["true", "false"]),
            (_, [.., "depends_on", "*", "outcome"]) => items(VALUE, ["\"true\"", "\"false\""]),
            (_, [.., "timezone_id"]) => {
                items(VALUE, jiff::tz::db().available().map(|it| it.to_string()))
            }
            (_, [.., field @ ("job_id" | "pipeline_id")]) => {
                let kind = field.replace("_id", "s");
                items(
                    NAME,
                    self.names(&Scope::Resources(kind.clone()))
                        .into_iter()
                        .map(|key| format!("${{resources.{kind}.{key}.id}}")),
                )
            }
            _ if spot.target().is_none() && self.is_declaration() => Vec::new(),
            _ => match spot.scope() {
                Some(scope) if spot.path().contains(&"depends_on") => {
                    let declared = self.declared(&scope);
                    let inner: Vec<&str> = declared
                        .iter()
                        .filter_map(|(_, task)| task.str_at("for_each_task.task.task_key"))
                        .collect();
                    items(
                        NAME,
                        self.names(&scope)
                            .into_iter()
                            .filter(|name| Some(*name) != self.own_task() && !inner.contains(name)),
                    )
                }
                Some(scope) => items(NAME, self.names(&scope)),
                None => items(
                    VALUE,
                    spot.field().map(|(id, field)| id.values_of(field)).unwrap_or_default(),
                ),
            },
        }
    }

    fn is_declaration(&self) -> bool {
        matches!(
            self.spot.path()[..],
            [.., "tasks", "*", "task_key"]
                | [.., "job_clusters", "*", "job_cluster_key"]
                | [.., "environments", "*", "environment_key"]
        )
    }
}

fn fields(id: StructId, present: Option<&Node>, tail: &'static str) -> Vec<Item> {
    let open = id
        .fields()
        .iter()
        .filter(|it| !present.is_some_and(|map| map.has(it.name)) && !id.is_deprecated(it.name));
    let mut open: Vec<_> = open.collect();
    open.sort_by_key(|it| (!it.required, it.name));
    open.into_iter()
        .map(|it| Item {
            label: it.name.into(),
            kind: FIELD,
            tail,
            detail: it.ty.description(),
            description: id.description_of(it.name),
        })
        .collect()
}
