//! What outlives a process: runs, deployed jobs and notices in SQLite, logs in files, and who owns which run.
//! It keeps what it is given and decides nothing.

mod database;
mod endings;
mod marks;
mod masking;
mod outbox;
pub mod owner;
mod records;
mod resources;
mod retention;
mod runs;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use masking::Given;
pub use outbox::Notice;
pub use records::{
    ATTEMPTS_PER_RUN, Attempt, Millis, Outcome, Output, Phase, Repair, Rerun, Run, Tally, Trigger,
    latest_attempts,
};
pub use resources::{Listing, ONE_OFF, REVISION, Resource, like_literal};
pub use runs::{Filter, TOKEN};

pub struct Store {
    database: rusqlite::Connection,
    folder: PathBuf,
}

/// Logs, parameters and settings are for the user alone, and not for git.
pub fn make_private_folder(folder: &Path) -> std::io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(std::fs::DirBuilder::new().recursive(true), 0o700)
        .create(folder)?;
    if folder.join(".gitignore").exists() {
        Ok(())
    } else {
        std::fs::write(folder.join(".gitignore"), "*\n")
    }
}

/// A record wraps values that were already near the parser's limit on nesting, and must still be readable.
fn decode<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
}

/// One target's part of an area of the state folder.
pub fn target_folder(state: &Path, area: &str, target: &str) -> PathBuf {
    state.join(area).join(target.replace(['/', '.'], "_"))
}

impl Store {
    pub fn open(folder: &Path) -> Result<Store> {
        let open = || -> Result<Store> {
            make_private_folder(folder)?;
            Ok(Store { database: database::open(&folder.join("state.db"))?, folder: folder.into() })
        };
        open().with_context(|| {
            format!(
                "cannot use the state folder `{}` (`--state-dir` names another)",
                folder.display()
            )
        })
    }

    pub fn exists(folder: &Path) -> bool {
        folder.join("state.db").exists()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn log_path(&self, attempt: &Attempt) -> PathBuf {
        self.log_folder(attempt.run_id()).join(format!("{}.log", attempt.id))
    }

    /// The text of a log from a byte on, or its last `most` bytes, with no terminal codes; and the bytes that it covers.
    pub fn read_log(
        &self,
        run: i64,
        attempt: i64,
        from: u64,
        most: u64,
    ) -> Result<Option<(String, std::ops::Range<u64>)>> {
        let Ok(file) = std::fs::File::open(self.log_folder(run).join(format!("{attempt}.log")))
        else {
            return Ok(None);
        };
        let end = file.metadata()?.len();
        let start = from.clamp(end.saturating_sub(most), end);
        let mut bytes = vec![0; (end - start) as usize];
        std::os::unix::fs::FileExt::read_exact_at(&file, &mut bytes, start)?;
        Ok(Some((
            anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string(),
            start..end,
        )))
    }

    fn log_folder(&self, run: i64) -> PathBuf {
        self.folder.join("logs").join(run.to_string())
    }

    /// Runs `work` as one transaction, which no other process can come between.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let cannot = || format!("cannot write to `{}`", self.folder.join("state.db").display());
        self.database.prepare_cached("BEGIN IMMEDIATE")?.execute([]).with_context(cannot)?;
        let outcome = work().and_then(|value| {
            self.database.prepare_cached("COMMIT")?.execute([]).with_context(cannot).map(|_| value)
        });
        if !self.database.is_autocommit() {
            self.database.execute_batch("ROLLBACK").ok();
        }
        outcome
    }
}
