//! The files that a deploy uploads: those under `sync.paths` that git does not ignore, plus `include`, less `exclude`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::WalkBuilder;

use super::Deployment;
use crate::config::glob::gitignore;

/// Symbolic links are left out, as the official CLI leaves them out.
fn files_under(folder: &Path, obeys_git: bool) -> Result<Vec<PathBuf>> {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false)
        .git_ignore(obeys_git)
        .git_exclude(obeys_git)
        .git_global(obeys_git)
        .parents(obeys_git)
        .require_git(false);
    let entries = walk
        .filter_entry(|entry| {
            entry.depth() == 0
                || !matches!(entry.file_name().to_str(), Some(".git" | ".databricks"))
        })
        .build();
    // A malformed ignore pattern is an error with no I/O in it, and git passes over those too.
    let entries = entries.filter(|entry| {
        entry.as_ref().map_or_else(ignore::Error::is_io, |it| {
            it.file_type().is_some_and(|kind| kind.is_file())
        })
    });
    entries.map(|entry| Ok(entry?.into_path())).collect()
}

impl Deployment<'_> {
    pub(super) fn synced_files(&self) -> Result<BTreeSet<PathBuf>> {
        let root = &self.bundle.resolved().sync_root;
        let list = |key: &str| self.tree.items_at(key).iter().filter_map(|it| it.as_str());
        let [include, exclude] =
            ["sync.include", "sync.exclude"].map(|key| gitignore(root, list(key)));
        let mut files = BTreeSet::new();
        for folder in list("sync.paths").map(|path| path_clean::clean(root.join(path))) {
            files.extend(files_under(&folder, true)?);
        }
        // A file that a task names is needed, so it is uploaded even from behind a link.
        let named = self
            .bundle
            .resolved()
            .local_paths
            .values()
            .flatten()
            .filter(|it| it.is_synced && !files.contains(&it.path));
        let is_linked = |file: &&PathBuf| {
            file.is_file() && file.ancestors().take_while(|it| it != root).any(Path::is_symlink)
        };
        files.extend(named.map(|it| &it.path).filter(is_linked).cloned().collect::<Vec<_>>());
        if !include.is_empty() {
            files.extend(
                files_under(root, false)?
                    .into_iter()
                    .filter(|file| include.matched_path_or_any_parents(file, false).is_ignore()),
            );
        }
        files.retain(|file| {
            !exclude.matched_path_or_any_parents(file, false).is_ignore()
                && !self.left_out.iter().any(|it| file.starts_with(it))
        });
        Ok(files)
    }
}
