//! The enclosing git repository, read from `.git` so that no program is started.

use std::path::{Path, PathBuf};

use super::Scope;
use super::files::{Files, relative};
use crate::syntax::Node;

#[derive(Clone, Debug)]
pub struct Repository {
    pub root: PathBuf,
    branch: Option<String>,
    commit: Option<String>,
    /// Each remote's name and URL.
    remotes: Vec<(String, String)>,
}

impl Repository {
    pub(super) fn enclosing(files: &dyn Files, start: &Path) -> Option<Repository> {
        let root = start.ancestors().find(|folder| files.kind(&folder.join(".git")).is_some())?;
        let line = |path: PathBuf| files.text(&path).map(|text| text.trim().to_string());
        // In a worktree or a submodule, `.git` is a file that names the real folder.
        let named = line(root.join(".git"))
            .and_then(|text| Some(root.join(text.strip_prefix("gitdir: ")?)));
        let own = named.unwrap_or(root.join(".git"));
        let common = line(own.join("commondir")).map_or(own.clone(), |path| own.join(path));
        let head = line(own.join("HEAD"))?;
        let packed = |name: &str| {
            line(common.join("packed-refs"))?
                .lines()
                .find_map(|it| Some(it.strip_suffix(name)?.strip_suffix(' ')?.into()))
        };
        let (branch, commit) = match head.strip_prefix("ref: ") {
            Some(name) => (
                name.strip_prefix("refs/heads/").map(String::from),
                line(common.join(name)).or_else(|| packed(name)),
            ),
            None => (None, Some(head)),
        };
        Some(Repository {
            root: root.into(),
            branch,
            commit,
            remotes: remotes(&line(common.join("config")).unwrap_or_default()),
        })
    }

    pub fn has_remote(&self, url: &str) -> bool {
        self.remotes.iter().any(|(_, remote)| identity(remote) == identity(url))
    }
}

fn remotes(config: &str) -> Vec<(String, String)> {
    let mut section = None;
    let remote = |line: &str| {
        if line.starts_with('[') {
            section = line
                .strip_prefix("[remote \"")
                .and_then(|rest| rest.strip_suffix("\"]"))
                .map(String::from);
        }
        let (_, url) = line.split_once('=').filter(|(key, _)| key.trim() == "url")?;
        Some((section.clone()?, without_credentials(url.trim())))
    };
    config.lines().map(str::trim).filter_map(remote).collect()
}

/// CI systems put a token in the remote's URL, which must not reach the output.
fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) =
        url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http"))
    else {
        return url.into();
    };
    let host_end = rest.find('/').unwrap_or(rest.len());
    format!("{scheme}://{}", &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..])
}

/// The host and path, which are the same over HTTPS and SSH.
fn identity(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.split_once('@').map_or(rest, |(_, rest)| rest);
    rest.trim_end_matches('/').trim_end_matches(".git").replace(':', "/").to_lowercase()
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    let repository = scope.repository();
    tree.set_at(
        "bundle.git.bundle_root_path",
        relative(scope.root, repository.map_or(scope.root, |it| &it.root)),
    );
    let Some(repository) = repository else { return };
    let origin = repository.remotes.iter().find(|(name, _)| name == "origin").map(|(_, url)| url);
    let (branch, commit) = (repository.branch.as_ref(), repository.commit.as_ref());
    for (key, value) in
        [("actual_branch", branch), ("branch", branch), ("commit", commit), ("origin_url", origin)]
    {
        if let Some(value) = value {
            tree.set_default(&format!("bundle.git.{key}"), value.as_str());
        }
    }
}
