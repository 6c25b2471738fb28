//! The names that a bundle declares, and the places that use them.

use std::ops::Range;
use std::sync::Arc;

use super::bundle::{Bundle, resource_groups};
use super::cursor::Spot;
use super::document::Document;
use crate::language::reference::{Meaning, Reference, scan};
use crate::language::substitution::find_all;
use crate::syntax::{Node, Span};

/// Where a name is unique.
#[derive(Clone, PartialEq)]
pub(super) enum Scope {
    /// A job, one of its lists, and the field that names each item.
    InJob(String, &'static str, &'static str),
    Variables,
    Resources(String),
}

impl Scope {
    pub fn tasks(job: &str) -> Scope {
        Scope::InJob(job.into(), "tasks", "task_key")
    }

    pub fn parameters(job: &str) -> Scope {
        Scope::InJob(job.into(), "parameters", "name")
    }

    /// Each name in one file, with its place and what it names.
    pub fn declared_in<'a>(&self, tree: &'a Node) -> Vec<(&'a str, Span, &'a Node)> {
        let keys = |map: &'a Node| {
            map.entries().iter().map(|it| (it.key.as_str(), it.key_span, &it.value))
        };
        match self {
            Scope::Variables => tree.get("variables").into_iter().flat_map(keys).collect(),
            Scope::Resources(kind) => {
                resource_groups(tree).filter_map(|it| it.get(kind)).flat_map(keys).collect()
            }
            Scope::InJob(job, list, field) => {
                let items = resource_groups(tree)
                    .filter_map(|it| it.get("jobs")?.get(job))
                    .flat_map(|job| job.items_at(list));
                let items = items
                    .flat_map(|item| std::iter::once(item).chain(item.at("for_each_task.task")));
                items
                    .filter_map(|item| {
                        Some((item.get(field)?.scalar_text()?, item.get(field)?.span, item))
                    })
                    .collect()
            }
        }
    }

    /// A target's override comes after what it overrides.
    pub fn find<'a>(&self, bundle: &'a Bundle, name: &str) -> Option<(&'a Arc<Document>, Span)> {
        let own = |document: &'a Arc<Document>| {
            self.declared_in(&document.tree)
                .into_iter()
                .filter(|it| it.0 == name)
                .map(move |it| (document, it.1))
        };
        bundle.documents().flat_map(own).min_by_key(|(document, span)| {
            document
                .tree
                .get("targets")
                .is_some_and(|it| it.span.range().contains(&span.range().start))
        })
    }
}

impl Spot<'_> {
    /// The scope of the name that this whole key or value is.
    pub fn scope(&self) -> Option<Scope> {
        let (path, job) = (self.path(), self.job().unwrap_or_default());
        Some(match (&path[..], self.is_key) {
            (["variables", _], true) => Scope::Variables,
            (["resources", kind, _], true) => Scope::Resources(kind.to_string()),
            (_, true) => return None,
            ([.., "external_task", "task_key"], _) => {
                Scope::tasks(self.trail.last()?.0.str_at("job")?)
            }
            ([.., "external_task", "job"] | [.., "run_job_task", "trigger_dag_id"], _) => {
                Scope::Resources("jobs".into())
            }
            (
                [.., "tasks" | "depends_on", "*", "task_key"]
                | [.., "for_each_task", "task", "task_key"],
                _,
            ) => Scope::tasks(job),
            ([.., "*" | "task", "job_cluster_key"], _) => {
                Scope::InJob(job.into(), "job_clusters", "job_cluster_key")
            }
            ([.., "*" | "task", "environment_key"], _) => {
                Scope::InJob(job.into(), "environments", "environment_key")
            }
            _ => return None,
        })
    }

    /// Each name here: its bytes in the file, its scope and itself.
    pub fn names(&self, text: &str) -> Vec<(Range<usize>, Scope, String)> {
        let (typed, job) =
            (text.get(self.span.range()).unwrap_or_default(), self.job().unwrap_or_default());
        let place = |within: Range<usize>, after: &str, name: &str| {
            let from = within.start + typed[within.clone()].find(after)? + after.len();
            let start = self.span.range().start + from + typed[from..within.end].find(name)?;
            Some(start..start + name.len())
        };
        let substituted = find_all(typed).filter_map(|found| {
            match found.path.split(['.', '[']).collect::<Vec<_>>()[..] {
                ["var" | "variables", name, ..] => {
                    Some((place(found.range, ".", name)?, Scope::Variables, name.into()))
                }
                ["resources", kind, key, ..] => Some((
                    place(found.range, &format!(".{kind}."), key)?,
                    Scope::Resources(kind.into()),
                    key.into(),
                )),
                _ => None,
            }
        });
        let referenced = scan(typed).filter_map(|found| match found.meaning {
            Meaning::Known(Reference::Task { key, .. }, _) => {
                Some((place(found.range, ".", &key)?, Scope::tasks(job), key))
            }
            Meaning::Known(Reference::Parameter(name), _) => {
                Some((place(found.range, "parameters.", &name)?, Scope::parameters(job), name))
            }
            _ => None,
        });
        let own = if self.is_key {
            self.trail.last().map(|(_, key)| *key)
        } else {
            self.node.scalar_text()
        };
        let whole = self
            .scope()
            .zip(own)
            .and_then(|(scope, name)| Some((place(0..typed.len(), "", name)?, scope, name.into())));
        substituted.chain(referenced).chain(whole).collect()
    }

    /// Whether the value is the path of a local file or folder.
    pub fn is_path(&self) -> bool {
        !self.is_key
            && matches!(
                self.path()[..],
                ["include", "*"]
                    | ["sync", "paths", "*"]
                    | ["artifacts", _, "path"]
                    | [.., "glob", "include"]
                    | [.., "file" | "notebook" | "partition", "path"]
                    | [
                        "resources",
                        ..,
                        "notebook_path"
                            | "python_file"
                            | "project_directory"
                            | "whl"
                            | "jar"
                            | "requirements"
                            | "root_path"
                            | "source_code_path"
                            | "file_path"
                    ]
            )
    }
}
