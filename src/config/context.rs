//! What the passes share: the inputs, the files read so far, and the report.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

use super::files::Files;
use super::git::Repository;
use super::history::History;
use super::unknown_key::UnknownType;
use super::{Loaded, LocalPath, Resolved};
use crate::syntax::yaml::MAX_FILE_BYTES;
use crate::syntax::{Diagnostic, Entry, FileId, Node, Report, SourceFile, Sources, Span};

/// Below this many files or resources, starting threads costs more than it saves.
pub const PARALLEL_FROM: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Option<String>,
    pub all_targets: bool,
    /// The `--var` flags.
    pub variables: Vec<(String, String)>,
    pub environment: BTreeMap<String, String>,
    /// Whether this is one job of a workspace, where other jobs may be named by it or start it.
    pub has_other_jobs: bool,
    /// A configuration path whose history to record.
    pub watch: Option<String>,
}

impl Options {
    /// The value that `--var` or the environment gives a variable.
    pub fn variable(&self, name: &str) -> Option<&String> {
        let flag = self.variables.iter().find(|(it, _)| it == name).map(|(_, value)| value);
        flag.or_else(|| self.environment.get(&format!("BUNDLE_VAR_{name}")))
    }
}

pub struct Context<'a> {
    pub files: &'a dyn Files,
    pub options: &'a Options,
    pub root: &'a Path,
    pub sources: &'a Sources,
    pub report: Report,
    pub history: History,
    pub unknown_types: Mutex<Vec<UnknownType>>,
    read: Mutex<HashMap<PathBuf, Option<FileId>>>,
    listed: Mutex<HashMap<PathBuf, Arc<BTreeSet<String>>>>,
    repository: OnceLock<Option<Repository>>,
}

impl<'a> Context<'a> {
    pub fn new(
        files: &'a dyn Files,
        options: &'a Options,
        root: &'a Path,
        sources: &'a Sources,
    ) -> Context<'a> {
        let history = History::new(options.watch.clone());
        Context {
            files,
            options,
            root,
            sources,
            report: Report::default(),
            history,
            unknown_types: Mutex::default(),
            read: Mutex::default(),
            listed: Mutex::default(),
            repository: OnceLock::new(),
        }
    }

    pub fn add(&self, diagnostic: Diagnostic) {
        self.report.add(diagnostic);
    }

    pub fn read(&self, path: &Path) -> std::io::Result<FileId> {
        let bytes = self.files.read(path, MAX_FILE_BYTES)?;
        Ok(self.sources.add(SourceFile::decode(path.into(), &bytes)))
    }

    /// A file that many tasks may name. It is read once.
    pub fn source(&self, path: &Path) -> Option<(FileId, &'a SourceFile)> {
        let cache = || crate::lock(&self.read);
        let known = cache().get(path).copied();
        let id = known.unwrap_or_else(|| {
            let id = self.read(path).ok();
            *cache().entry(path.into()).or_insert(id)
        })?;
        Some((id, self.sources.get(id)?))
    }

    /// The names in the folder that holds this path. It is listed once.
    pub fn siblings(&self, path: &Path) -> Arc<BTreeSet<String>> {
        let (mut listed, folder) = (crate::lock(&self.listed), path.parent().unwrap_or(path));
        listed
            .entry(folder.into())
            .or_insert_with(|| Arc::new(self.files.list(folder).into_iter().collect()))
            .clone()
    }

    /// The folder that a relative path in this value is relative to.
    pub fn home(&self, node: &Node) -> &'a Path {
        self.sources.get(node.home_file()).and_then(|file| file.path.parent()).unwrap_or(self.root)
    }

    pub fn locate(&self, node: &Node, relative: &str) -> PathBuf {
        path_clean::clean(self.home(node).join(relative))
    }

    /// The top folder of the enclosing git repository.
    pub fn repository_root(&self) -> Option<&Path> {
        self.repository().map(|repository| repository.root.as_path())
    }

    pub(super) fn repository(&self) -> Option<&Repository> {
        self.repository.get_or_init(|| Repository::enclosing(self.files, self.root)).as_ref()
    }
}

/// The context while one target is resolved.
pub(super) struct Scope<'a> {
    context: &'a Context<'a>,
    pub loaded: &'a Loaded,
    pub target: &'a str,
    pub sync_root: OnceLock<PathBuf>,
    pub local_paths: boxcar::Vec<LocalPath>,
    pub emptied: boxcar::Vec<Span>,
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context<'a>, loaded: &'a Loaded, target: &'a str) -> Scope<'a> {
        Scope {
            context,
            loaded,
            target,
            sync_root: OnceLock::new(),
            local_paths: boxcar::Vec::new(),
            emptied: boxcar::Vec::new(),
        }
    }

    /// Whether any target has a value at this pattern for which `test` holds.
    pub fn any_override(&self, pattern: &str, test: impl Fn(&Node) -> bool) -> bool {
        let mut found = false;
        self.loaded.tree.each(&format!("targets.*.{pattern}"), &mut |node| found |= test(node));
        found
    }

    pub fn sync_root(&self) -> &Path {
        self.sync_root.get().map_or(self.root, PathBuf::as_path)
    }

    pub fn finish(self, tree: Node) -> Resolved {
        let (target, sync_root) = (self.target.into(), self.sync_root().into());
        let mut local_paths: HashMap<_, Vec<_>> = HashMap::default();
        for local in self.local_paths {
            local_paths
                .entry(local.node.as_text().cloned().unwrap_or_default())
                .or_default()
                .push(local);
        }
        let has_own_root_path = self
            .loaded
            .target(self.target)
            .is_some_and(|it| it.at("workspace.root_path").is_some());
        Resolved {
            target,
            tree,
            sync_root,
            local_paths,
            repository: self.context.repository().cloned(),
            emptied: self.emptied.into_iter().collect(),
            has_own_root_path,
            is_incomplete: self.loaded.is_incomplete,
        }
    }
}

impl<'a> Deref for Scope<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        self.context
    }
}

/// Visits each resource with the name of its type, on all cores when there are many.
pub(super) fn each_resource(tree: &mut Node, visit: impl Fn(&str, &mut Node) + Sync) {
    for Entry { key: kind, value: resources, .. } in
        tree.get_mut("resources").map_or(&mut [][..], Node::entries_mut)
    {
        match resources.entries_mut() {
            many if many.len() >= PARALLEL_FROM => {
                many.par_iter_mut().for_each(|it| visit(kind, &mut it.value))
            }
            few => few.iter_mut().for_each(|it| visit(kind, &mut it.value)),
        }
    }
}

/// Visits each task of a job, and the task inside each for-each.
pub(super) fn each_task(job: &mut Node, mut visit: impl FnMut(&mut Node)) {
    job.each_mut("tasks.*", &mut |task| {
        visit(task);
        task.each_mut("for_each_task.task", &mut visit);
    });
}
