//! Rewrites one path to where a deploy puts its file, and records which file that is.

use std::path::{Path, PathBuf};

use super::inspect::{Inspector, MISSING_FILE, with_notebook_extension};
use super::spelling::is_relative;
use crate::config::files::relative;
use crate::config::lower::NOT_PORTABLE;
use crate::config::resolved::LocalPath;
use crate::config::scope::Scope;
use crate::language::substitution::is_unknown;
use crate::language::task_kind::Role;
use crate::syntax::{Edit, Node, rule};

rule! {
    /// A path leads out of the folder that a deploy uploads.
    ///
    /// Add the other folder to `sync.paths`, which moves the sync root up to hold both:
    ///
    /// ```yaml
    /// sync:
    ///   paths: [., ../lib]
    /// ```
    OUTSIDE_SYNC_ROOT: Error = "outside-sync-root"
}

/// How a file reaches Databricks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Delivery {
    Deploy,
    Git,
}

pub(super) struct Translator<'a> {
    pub scope: &'a Scope<'a>,
    inspector: Inspector<'a>,
    /// `workspace.file_path`, and a slash.
    remote_root: String,
}

impl<'a> Translator<'a> {
    pub fn new(scope: &'a Scope<'a>, tree: &Node) -> Translator<'a> {
        let file_path = tree.str_at("workspace.file_path").unwrap_or_default();
        let remote_root = format!("{}/", file_path.trim_end_matches('/'));
        Translator { scope, inspector: Inspector::new(scope, tree), remote_root }
    }

    pub fn translate(&self, node: &mut Node, role: Role) {
        match node.as_text().cloned() {
            Some(text) if is_relative(&text) && !node.is_opaque() => {
                self.translate_part(node, &text, role, &|path| path);
            }
            _ => self.note_if_uploaded(node, role),
        }
    }

    /// Translates `text`, which is all or part of the value; `wrap` makes the new value from the new path.
    pub fn translate_part(
        &self,
        node: &mut Node,
        text: &str,
        role: Role,
        wrap: &dyn Fn(String) -> String,
    ) {
        let Some(path) = self.find(node, text, role) else { return };
        let from_root = relative(&path, self.scope.sync_root());
        let is_outside = from_root == ".." || from_root.starts_with("../");
        if is_outside && role != Role::Library {
            let message = format!("`{text}` is outside the folder that is uploaded");
            let problem = OUTSIDE_SYNC_ROOT.at(&*node, message);
            self.scope.add(problem.help("add its folder to `sync.paths`"));
            return;
        }
        node.value = wrap(self.deployed_path(from_root, role)).into();
        self.record(node, path, role, Delivery::Deploy);
    }

    /// A library stays local, since a deploy uploads it apart from the other files.
    fn deployed_path(&self, from_root: String, role: Role) -> String {
        let root = &self.remote_root;
        match role {
            Role::Library => from_root,
            Role::Notebook => format!("{root}{}", without_notebook_extension(&from_root)),
            _ if from_root == "." => root.trim_end_matches('/').into(),
            _ => format!("{root}{from_root}"),
        }
    }

    /// Looks beside the file that holds the path, then under the bundle root. `None` once an error is reported.
    fn find(&self, node: &Node, text: &str, role: Role) -> Option<PathBuf> {
        let beside = self.scope.locate(node, text);
        let Err(problem) = self.inspector.inspect(node, &beside, role) else { return Some(beside) };
        let under_root = path_clean::clean(self.scope.root.join(text));
        if self.scope.files.kind(&beside).is_none()
            && self.inspector.inspect(node, &under_root, role).is_ok()
        {
            self.report_relative_to_root(node, text, &under_root);
            return Some(under_root);
        }
        let is_error = problem.is_error();
        self.scope.add(*problem);
        if is_error { None } else { Some(beside) }
    }

    fn report_relative_to_root(&self, node: &Node, text: &str, path: &Path) {
        let sources = self.scope.sources;
        let home = self.scope.home(node);
        let portable = relative(path, home);
        let help = if sources.text(node.span).contains("${") {
            format!("put `{}/` before it", relative(self.scope.root, home))
        } else {
            format!("write `{portable}`")
        };
        let message = "this path is relative to the bundle root; the official CLI starts from this file's folder";
        let mut problem = NOT_PORTABLE.at(node, message).help(help);
        if sources.has_one_use(node) {
            problem.fix = Edit::in_scalar(sources, node, text, &portable);
        }
        self.scope.add(problem);
    }

    /// The path stays as written. The working tree may stand in for the repository.
    pub fn note_in_git_source(&self, node: &Node, role: Role, git_source: &Node) {
        if let Some(path) = node.known_str()
            && is_relative(path)
            && let Some(repository) = self.scope.repository()
            && repository.stands_in_for(git_source)
        {
            self.note_as_deployed(node, &repository.root.join(path), role, Delivery::Git);
        } else {
            self.note_if_uploaded(node, role);
        }
    }

    /// For a path that is already written as a remote one, which may be under `workspace.file_path`.
    pub fn note_if_uploaded(&self, node: &Node, role: Role) {
        if let Some(text) = node.as_str()
            && let Some(from_root) = text.strip_prefix(&self.remote_root)
            && !is_unknown(from_root)
        {
            let path = self.scope.sync_root().join(from_root);
            let is_one_file = matches!(role, Role::File | Role::Notebook);
            if is_one_file && from_root.contains('*') && !self.scope.files.is_file(&path) {
                return self.report_wildcard(node, &path);
            }
            self.note_as_deployed(node, &path, role, Delivery::Deploy);
        }
    }

    fn report_wildcard(&self, node: &Node, path: &Path) {
        let local = relative(path, self.scope.home(node));
        let problem = MISSING_FILE.at(node, "a wildcard in a workspace path is never expanded");
        self.scope.add(problem.help(format!("write the local path, `{local}`")));
    }

    /// A path as Databricks sees it, where a notebook has no extension. Something else may put the file there, such
    /// as another branch, so a fault is only a warning.
    fn note_as_deployed(&self, node: &Node, path: &Path, role: Role, delivery: Delivery) {
        let mut path = path_clean::clean(path);
        if role == Role::Notebook
            && let Some(notebook) = with_notebook_extension(self.scope, &path)
        {
            path = notebook;
        }
        match self.inspector.inspect(node, &path, role) {
            Ok(()) => self.record(node, path, role, delivery),
            Err(problem) => self.scope.add(problem.error_if(false).fix(None)),
        }
    }

    fn record(&self, node: &Node, path: PathBuf, role: Role, delivery: Delivery) {
        let is_synced = delivery == Delivery::Deploy && role != Role::Library;
        self.scope.local_paths.push(LocalPath { node: node.clone(), path, role, is_synced });
    }
}

/// An upload takes the extension off every notebook but a `.designer` one.
fn without_notebook_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, _)) if !stem.ends_with(".designer") => stem,
        _ => path,
    }
}
