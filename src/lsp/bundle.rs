//! A bundle's files, and a quick compilation for one of them.
//!
//! A file that holds only jobs and pipelines matters to another only through their keys. So the quick compilation reads
//! in full just the files that one is linked to, and for each of the rest a stub that declares the same keys.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::document::Document;
use super::workspace::Workspace;
use crate::compile::{Compilation, compile};
use crate::config::files::{Files, Kind};
use crate::config::glob;
use crate::config::load::is_config;
use crate::language::substitution::braces;
use crate::syntax::Node;

pub(super) struct Member {
    document: Arc<Document>,
    /// The keys of the resources that it defines or overrides, and of those that it names.
    keys: Vec<String>,
    mentions: HashSet<String>,
    stub: Option<String>,
}

pub(super) struct Bundle {
    pub workspace: Workspace,
    /// The root file first.
    members: Vec<Arc<Member>>,
}

/// The places in a file where resources stand.
pub(super) fn resource_groups(tree: &Node) -> impl Iterator<Item = &Node> {
    std::iter::once(tree)
        .chain(tree.entries_at("targets").iter().map(|it| &it.value))
        .filter_map(|it| it.get("resources"))
}

impl Member {
    pub fn new(path: &Path, bytes: &[u8]) -> Member {
        let document = Document::new(path, bytes);
        let (tree, mut mentions, mut variables) =
            (&document.tree, HashSet::default(), HashSet::default());
        for found in braces(document.text()) {
            match found.path.split('.').collect::<Vec<_>>()[..] {
                ["resources", _, key, ..] => mentions.insert(key.into()),
                ["var" | "variables", ..] => variables.insert(&document.text()[found.range]),
                _ => false,
            };
        }
        for field in ["run_job_task.trigger_dag_id", "sensor_task.external_task.job"] {
            for task in ["jobs.*.tasks.*", "jobs.*.tasks.*.for_each_task.task"] {
                resource_groups(tree).for_each(|it| {
                    it.each(&format!("{task}.{field}"), &mut |key| {
                        mentions.extend(key.as_str().map(String::from))
                    })
                });
            }
        }
        let groups = || resource_groups(tree).flat_map(Node::entries);
        let keys = groups().flat_map(|kind| kind.value.keys().map(String::from)).collect();
        let is_plain = tree.keys().all(|key| key == "resources")
            && groups().all(|kind| ["jobs", "pipelines"].contains(&kind.key.as_str()));
        let declared = groups().map(|kind| {
            let body = if kind.key == "jobs" {
                serde_json::json!({ "tasks": [] })
            } else {
                serde_json::json!({})
            };
            (
                kind.key.as_str(),
                kind.value.keys().map(|key| (key, body.clone())).collect::<serde_json::Value>(),
            )
        });
        // The comment keeps its variables from looking unused.
        let stub = || {
            format!(
                "resources: {}\n# {}",
                declared.collect::<serde_json::Value>(),
                variables.into_iter().collect::<String>()
            )
        };
        let has_computed_name = document
            .text()
            .split("${var.")
            .skip(1)
            .any(|rest| rest.matches(['}', '$']).next() == Some("$"));
        let stub = (is_plain && !document.is_broken && !has_computed_name).then(stub);
        Member { document: document.into(), keys, mentions, stub }
    }

    fn path(&self) -> &Path {
        &self.document.file().path
    }
}

impl Bundle {
    pub fn new(workspace: Workspace, root_file: &Path) -> Option<Bundle> {
        let (top, folder) = (workspace.member(root_file)?, root_file.parent()?);
        let patterns = top.document.tree.items_at("include").iter().filter_map(Node::as_str);
        let included = patterns
            .flat_map(|pattern| glob::expand(&workspace, folder, pattern).unwrap_or_default());
        let is_member = |path: &PathBuf| path != root_file && is_config(path);
        let paths: Vec<PathBuf> =
            included.filter(is_member).collect::<indexmap::IndexSet<_>>().into_iter().collect();
        let members = std::iter::once(top)
            .chain(paths.par_iter().filter_map(|path| workspace.member(path)).collect::<Vec<_>>())
            .collect();
        Some(Bundle { workspace, members })
    }

    pub fn root_file(&self) -> &Path {
        self.members[0].path()
    }

    pub fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.members.iter().map(|it| &it.document)
    }

    pub fn document(&self, path: &Path) -> Option<&Arc<Document>> {
        self.documents().find(|it| it.file().path.as_os_str() == path.as_os_str())
    }

    /// What it says of this one file is what a whole compilation would say. Also returns whether it was a whole one.
    pub fn compile_for(&self, path: &Path) -> (Compilation, bool) {
        let mut by_key: HashMap<&str, Vec<&Member>> = HashMap::default();
        self.members.iter().for_each(|member| {
            member.keys.iter().for_each(|key| by_key.entry(key).or_default().push(member))
        });
        let mut waiting: Vec<&Member> =
            self.members.iter().filter(|it| it.path() == path).map(|it| &**it).collect();
        let own: HashSet<&String> = waiting.iter().flat_map(|it| &it.keys).collect();
        waiting.extend(
            self.members
                .iter()
                .filter(|it| it.mentions.iter().any(|key| own.contains(key)))
                .map(|it| &**it),
        );
        let mut linked = HashSet::default();
        while let Some(member) = waiting.pop() {
            if linked.insert(member.path()) {
                waiting.extend(
                    member
                        .keys
                        .iter()
                        .chain(&member.mentions)
                        .filter_map(|key| by_key.remove(key.as_str()))
                        .flatten(),
                );
            }
        }
        let unlinked = self.members[1..].iter().filter(|it| !linked.contains(it.path()));
        let stubs = Stubs {
            files: &self.workspace,
            stubs: unlinked.filter_map(|it| Some((it.path(), it.stub.as_deref()?))).collect(),
        };
        (compile(&stubs, self.root_file(), &self.workspace.options), stubs.stubs.is_empty())
    }
}

struct Stubs<'a> {
    files: &'a Workspace,
    stubs: HashMap<&'a Path, &'a str>,
}

impl Files for Stubs<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.stubs
            .get(path)
            .map_or_else(|| self.files.read(path, limit), |stub| Ok(stub.as_bytes().into()))
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        self.stubs.get(path).map(|_| Kind::File).or_else(|| self.files.kind(path))
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        self.files.list(folder)
    }
}
