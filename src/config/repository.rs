//! The enclosing git repository, read from `.git` so that no program is started.

use std::path::{Path, PathBuf};

use super::files::Files;
use crate::syntax::Node;

#[derive(Clone, Debug)]
pub struct Repository {
    pub root: PathBuf,
    pub(super) branch: Option<String>,
    pub(super) commit: Option<String>,
    remotes: Vec<Remote>,
}

#[derive(Clone, Debug)]
struct Remote {
    name: String,
    url: String,
}

impl Repository {
    pub(super) fn enclosing(files: &dyn Files, start: &Path) -> Option<Repository> {
        let root = start.ancestors().find(|folder| files.kind(&folder.join(".git")).is_some())?;
        let own = git_folder(files, root);
        // Worktrees share their references and settings.
        let common = match trimmed_text(files, &own.join("commondir")) {
            Some(path) => own.join(path),
            None => own.clone(),
        };
        let head = trimmed_text(files, &own.join("HEAD"))?;
        let reference = head.strip_prefix("ref: ");
        let branch = reference.and_then(|name| name.strip_prefix("refs/heads/")).map(String::from);
        let commit = match reference {
            Some(name) => commit_of(files, &common, name),
            None => Some(head),
        };
        let config = trimmed_text(files, &common.join("config")).unwrap_or_default();
        Some(Repository { root: root.into(), branch, commit, remotes: remotes(&config) })
    }

    /// Whether a job with this `git_source` runs the working tree. One that pins another revision does not.
    pub fn stands_in_for(&self, git_source: &Node) -> bool {
        let is_pinned = git_source.has("git_tag")
            || git_source.known_at("git_commit").is_some_and(|commit| !self.is_at(commit));
        !is_pinned && git_source.str_at("git_url").is_some_and(|url| self.has_remote(url))
    }

    fn is_at(&self, commit: &str) -> bool {
        self.commit.as_ref().is_some_and(|head| head.starts_with(commit))
    }

    fn has_remote(&self, url: &str) -> bool {
        self.remotes.iter().any(|remote| identity(&remote.url) == identity(url))
    }

    pub(super) fn origin_url(&self) -> Option<&str> {
        let origin = self.remotes.iter().find(|remote| remote.name == "origin")?;
        Some(origin.url.as_str())
    }
}

fn trimmed_text(files: &dyn Files, path: &Path) -> Option<String> {
    Some(files.text(path)?.trim().to_string())
}

/// In a worktree or a submodule, `.git` is a file that names the real folder.
fn git_folder(files: &dyn Files, root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    let text = trimmed_text(files, &dot_git).unwrap_or_default();
    match text.strip_prefix("gitdir: ") {
        Some(folder) => root.join(folder),
        None => dot_git,
    }
}

/// A reference is a file of its own, or else a line `COMMIT NAME` of `packed-refs`.
fn commit_of(files: &dyn Files, git_folder: &Path, reference: &str) -> Option<String> {
    if let Some(commit) = trimmed_text(files, &git_folder.join(reference)) {
        return Some(commit);
    }
    let packed = trimmed_text(files, &git_folder.join("packed-refs"))?;
    let commit = packed.lines().find_map(|line| line.strip_suffix(reference)?.strip_suffix(' '))?;
    Some(commit.to_string())
}

fn remotes(config: &str) -> Vec<Remote> {
    let mut remotes = Vec::new();
    let mut current_remote = None;
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            current_remote =
                line.strip_prefix("[remote \"").and_then(|rest| rest.strip_suffix("\"]"));
        }
        if let Some(name) = current_remote
            && let Some((key, url)) = line.split_once('=')
            && key.trim() == "url"
        {
            remotes.push(Remote { name: name.to_string(), url: without_credentials(url.trim()) });
        }
    }
    remotes
}

/// CI systems put a token in the remote's URL, which must not reach the output.
fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    if !scheme.starts_with("http") {
        return url.into();
    }
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = authority.rsplit_once('@').map_or(authority, |(_, host)| host);
    format!("{scheme}://{host}{path}")
}

/// The host and path, which are the same over HTTPS and SSH.
fn identity(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.split_once('@').map_or(rest, |(_, rest)| rest);
    rest.trim_end_matches('/').trim_end_matches(".git").replace(':', "/").to_lowercase()
}
