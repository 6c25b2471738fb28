//! The code of a `git_source` that is another repository, fetched once for each engine and cached by commit.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::Session;
use super::python::fingerprint;
use crate::plan::Repository;

impl Session {
    pub fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        let mut known = self.wait_for(&self.runtime.checkouts)?;
        if let Some(folder) = known.get(repository) {
            return Ok(folder.clone());
        }
        let folder = self.fetch(repository).with_context(|| {
            format!("cannot fetch `{}` from the job's `git_source`", repository.reference)
        })?;
        Ok(known.entry(repository.clone()).or_insert(folder).clone())
    }

    fn fetch(&self, Repository { url, reference }: &Repository) -> Result<PathBuf> {
        let name = format!("git-{}", fingerprint([url, reference]));
        let mirror = self.build_once(&name, |folder| {
            self.run(self.git(["init", "--quiet", "--bare"])?.arg(folder))
        })?;
        let turn = std::fs::File::open(&mirror)?;
        self.wait_until(|| turn.try_lock().ok())?;
        self.run(
            self.git(["fetch", "--quiet", "--depth=1", "--", url, reference])?
                .env("GIT_DIR", &mirror),
        )?;
        let fetched = std::fs::read_to_string(mirror.join("FETCH_HEAD"))?;
        let commit = fetched.split_whitespace().next().context("nothing was fetched")?;
        self.build_once(&format!("checkout-{commit}"), |folder| {
            std::fs::create_dir_all(folder)?;
            self.run(
                self.git(["checkout", "--quiet", "--force", commit, "--", "."])?
                    .env("GIT_DIR", &mirror)
                    .env("GIT_WORK_TREE", folder)
                    .current_dir(folder),
            )
        })
    }

    /// Git acts for the user, not for the task, so it gets their credentials.
    fn git<const N: usize>(&self, arguments: [impl AsRef<OsStr>; N]) -> Result<Command> {
        let mut command = self.command("git")?;
        let is_wanted = |name: &str| {
            name.starts_with("SSH_")
                || name.starts_with("GIT_SSH")
                || name.starts_with("GIT_CONFIG")
                || name == "GIT_ASKPASS"
        };
        command
            .args(arguments)
            .envs(self.runtime.inherited.iter().filter(|(name, _)| is_wanted(name)))
            .env("GIT_TERMINAL_PROMPT", "0");
        Ok(command)
    }
}
