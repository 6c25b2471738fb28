//! Whether a local path is what its field needs.

use std::path::{Path, PathBuf};

use super::{Role, Translator};
use crate::config::files::{Kind, relative};
use crate::config::{Context, glob};
use crate::language::notebook::{self, NotANotebook};
use crate::syntax::{Diagnostic, Edit, Node, did_you_mean, quoted_list, rule};

rule! {
    /// A file or folder that a resource names does not exist, or a wildcard matches nothing.
    ///
    /// A relative path starts from the folder of the YAML file that holds it, and a notebook's path includes its
    /// extension. A wheel that an artifact has yet to build is fine. It is only a warning where something else may
    /// supply the file: another branch of a `git_source`, or a build outside the bundle.
    MISSING_FILE: Error = "missing-file"
}

rule! {
    /// A notebook field names a plain file, or a file field names a notebook.
    ///
    /// A `.py`, `.sql`, `.scala` or `.r` file is a notebook only if its first line is exactly the comment
    /// `Databricks notebook source`, with no byte order mark before it. A notebook loses its extension on upload, so
    /// a script task cannot find one.
    NOT_A_NOTEBOOK: Error = "wrong-file-kind"
}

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

pub(super) fn outside_sync_root(node: &Node, text: &str) -> Diagnostic {
    OUTSIDE_SYNC_ROOT
        .at(node, format!("`{text}` is outside the folder that is uploaded"))
        .help("add its folder to `sync.paths`")
}

pub(super) fn with_notebook_extension(context: &Context, path: &Path) -> Option<PathBuf> {
    notebook::EXTENSIONS
        .iter()
        .map(|extension| path.with_added_extension(extension))
        .find(|path| context.files.is_file(path))
}

pub fn missing(context: &Context, node: &Node, path: &Path) -> Diagnostic {
    let shown = relative(path, context.root);
    if glob::has_wildcard(&shown) {
        return MISSING_FILE.at(node, format!("`{shown}` matches no file"));
    }
    let problem = MISSING_FILE.at(node, format!("`{shown}` does not exist"));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if let Some(whole) = with_notebook_extension(context, path) {
        let (typed, extension) =
            (node.as_str().unwrap_or_default(), whole.extension().unwrap_or_default().display());
        let fix = Edit::in_scalar(context.sources, node, typed, &format!("{typed}.{extension}"))
            .filter(|_| context.sources.has_one_use(node));
        let candidates = notebook::EXTENSIONS
            .iter()
            .filter(|it| context.files.is_file(&path.with_added_extension(it)));
        let fix = fix.filter(|_| candidates.count() == 1);
        return problem
            .help(format!("a local path needs its extension: `{name}.{extension}`"))
            .fix(fix);
    }
    let siblings = context.siblings(path);
    let help = did_you_mean(&name, siblings.iter().map(String::as_str));
    problem.maybe_help(
        help.or_else(|| shown.contains('\\').then(|| "separate folders with `/`".into())),
    )
}

impl Translator<'_> {
    pub(super) fn inspect(
        &self,
        node: &Node,
        path: &Path,
        role: Role,
    ) -> Result<(), Box<Diagnostic>> {
        let context: &Context = self.scope;
        let matches_any = || {
            let pattern = relative(path, context.root);
            context.files.kind(path).is_some()
                || glob::expand(context.files, context.root, &pattern)
                    .is_some_and(|it| !it.is_empty())
        };
        let problem = match role {
            Role::Notebook | Role::File => return self.inspect_file(node, path, role),
            Role::Folder if context.files.is_folder(path) => return Ok(()),
            Role::Folder if context.files.is_file(path) => {
                MISSING_FILE.at(node, "this must be a folder, and it is a file")
            }
            Role::Library if self.built.iter().any(|folder| path.starts_with(folder)) => {
                return Ok(());
            }
            Role::Tree | Role::Library if matches_any() => return Ok(()),
            Role::Library => {
                let is_project = |folder: &Path| {
                    ["pyproject.toml", "setup.py", "pom.xml", "build.sbt"]
                        .iter()
                        .any(|it| context.files.is_file(&folder.join(it)))
                };
                let may_be_built =
                    !self.built.is_empty() || path.ancestors().take(4).any(is_project);
                let outputs: Vec<String> =
                    self.built.iter().map(|folder| relative(folder, context.home(node))).collect();
                let help = outputs.first().map(|_| {
                    format!(
                        "the bundle builds into {}",
                        quoted_list(outputs.iter().map(String::as_str))
                    )
                });
                missing(context, node, path)
                    .error_if(!may_be_built)
                    .help("build it first, or add it under `artifacts`")
                    .maybe_help(help)
            }
            Role::Folder | Role::Tree => missing(context, node, path),
        };
        Err(problem.into())
    }

    fn inspect_file(&self, node: &Node, path: &Path, role: Role) -> Result<(), Box<Diagnostic>> {
        let context: &Context = self.scope;
        let shown = || relative(path, context.root);
        let Some((_, file)) = context.source(path) else {
            return match context.files.kind(path) {
                Some(Kind::Folder) => Err(MISSING_FILE
                    .at(node, format!("`{}` is a folder, and a file is needed", shown()))
                    .into()),
                // Too large to read, or not ours to read: nothing is known against it.
                Some(Kind::File) => Ok(()),
                None => Err(missing(context, node, path).into()),
            };
        };
        let not_one = |cause: &str| {
            NOT_A_NOTEBOOK.at(node, format!("`{}` is not a notebook: {cause}", shown()))
        };
        let problem = match (role, notebook::recognise(path, &file.text, file.byte_order_mark.is_some())) {
            (Role::Notebook, Ok(())) | (Role::File, Err(_)) => return Ok(()),
            (_, Ok(())) => NOT_A_NOTEBOOK
                .at(node, format!("`{}` is a notebook, and this field needs a plain file", shown()))
                .help("run it as a notebook, or remove its `Databricks notebook source` header"),
            (_, Err(NotANotebook::Extension)) => not_one("its extension is not that of a notebook"),
            (_, Err(NotANotebook::BadIpynb(cause))) => not_one(&cause),
            (_, Err(NotANotebook::NoHeader(header))) => {
                not_one("it has no header").help(format!("make its first line `{header}`"))
            }
            (_, Err(NotANotebook::SpoiledHeader(cause))) => not_one(cause)
                .help("save it as UTF-8 with no byte order mark, with nothing before or after the header on line 1"),
        };
        Err(problem.into())
    }
}
