//! The code of a `git_source` that is not the working tree, fetched once for each engine and cached by commit.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use super::fingerprint::fingerprint;
use super::session::Session;
use crate::plan::Repository;

impl Session {
    pub fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        let mut known = self.wait_for(&self.runtime.checkouts)?;
        if let Some(folder) = known.get(repository) {
            tracing::debug!("reused a git checkout");
            return Ok(folder.clone());
        }
        let start = Instant::now();
        let folder = self.fetch(repository).with_context(|| {
            format!("cannot fetch `{}` from the job's `git_source`", repository.reference)
        })?;
        tracing::debug!(milliseconds = start.elapsed().as_millis(), "checked out a git source");
        known.insert(repository.clone(), folder.clone());
        Ok(folder)
    }

    fn fetch(&self, repository: &Repository) -> Result<PathBuf> {
        let name = format!("git-{}", fingerprint([&repository.url, &repository.reference]));
        let mirror = self.build_once(&name, |folder| {
            self.run(self.git()?.args(["init", "--quiet", "--bare"]).arg(folder))
        })?;
        let turn = File::open(&mirror)?;
        self.wait_for_file(&turn)?;
        let commit = self.fetch_commit(repository, &mirror)?;
        self.build_once(&format!("checkout-{commit}"), |folder| {
            self.unpack_commit(&mirror, &commit, folder)
        })
    }

    /// Brings the reference into the mirror, and returns the commit that it names.
    fn fetch_commit(&self, repository: &Repository, mirror: &Path) -> Result<String> {
        let mut git = self.git()?;
        git.args(["fetch", "--quiet", "--depth=1", "--"])
            .arg(&repository.url)
            .arg(&repository.reference)
            .env("GIT_DIR", mirror);
        self.run(&mut git)?;
        let fetched = std::fs::read_to_string(mirror.join("FETCH_HEAD"))?;
        let commit = fetched.split_whitespace().next().context("nothing was fetched")?;
        Ok(commit.to_string())
    }

    fn unpack_commit(&self, mirror: &Path, commit: &str, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder)?;
        let mut git = self.git()?;
        git.args(["checkout", "--quiet", "--force", commit, "--", "."])
            .env("GIT_DIR", mirror)
            .env("GIT_WORK_TREE", folder)
            .current_dir(folder);
        self.run(&mut git)
    }

    /// Git acts for the user, not for the task, so it gets their credentials.
    fn git(&self) -> Result<Command> {
        let mut command = self.command("git")?;
        let credentials = self.runtime.inherited.iter().filter(|(name, _)| is_for_git(name));
        command.envs(credentials).env("GIT_TERMINAL_PROMPT", "0");
        Ok(command)
    }
}

fn is_for_git(variable: &str) -> bool {
    variable.starts_with("SSH_")
        || variable.starts_with("GIT_SSH")
        || variable.starts_with("GIT_CONFIG")
        || variable == "GIT_ASKPASS"
}
