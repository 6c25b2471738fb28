//! Deletes runs, with all that is stored about them.

use anyhow::Result;
use rusqlite::params;

use super::{ATTEMPTS_PER_RUN, Millis, Run, Store, TOKEN};

impl Store {
    /// Deletes a run that has ended, with its logs.
    pub fn forget(&self, run: &Run) -> Result<()> {
        let statements = [
            &format!(
                "DELETE FROM attempts WHERE id > ?1 * {ATTEMPTS_PER_RUN} AND id < (?1 + 1) * {ATTEMPTS_PER_RUN}"
            ),
            "DELETE FROM plans WHERE run_id = ?",
            "DELETE FROM outbox WHERE run_id = ?",
            "DELETE FROM runs WHERE id = ?",
        ];
        statements
            .iter()
            .try_for_each(|it| self.database.prepare_cached(it)?.execute([run.id]).map(drop))?;
        if run.is_one_off {
            self.remove_resource(&run.target, super::ONE_OFF, &run.job_id.to_string())?;
        }
        std::fs::remove_dir_all(self.log_folder(run.id)).ok();
        Ok(())
    }

    /// With no target, those of every target.
    pub fn forget_before(&self, target: Option<&str>, time: Millis) -> Result<()> {
        let old =
            self.select("end_time < ?2 AND (?1 IS NULL OR +target = ?1)", params![target, time])?;
        old.iter().try_for_each(|run| self.forget(run))?;
        if !old.is_empty() {
            let oldest = "coalesce((SELECT min(id) FROM runs), 1 << 62)";
            self.database.execute_batch(&format!(
                "DELETE FROM endings WHERE run_id < {oldest}; DELETE FROM marks WHERE key LIKE '{TOKEN}%' AND run_id < {oldest}"
            ))?;
        }
        Ok(())
    }
}
