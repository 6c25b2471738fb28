//! The ends of deployed jobs' runs, in order, for the triggers that follow other jobs.

use anyhow::Result;
use rusqlite::params;

use super::{Outcome, Run, Store};

impl Store {
    pub fn put_ending(&self, run: &Run) -> Result<()> {
        let values = params![run.id, run.job_id, serde_json::to_string(&run.outcome())?];
        self.database
            .prepare_cached("INSERT INTO endings VALUES (NULL, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }

    pub fn last_ending(&self) -> Result<i64> {
        Ok(self
            .database
            .prepare_cached("SELECT coalesce(max(id), 0) FROM endings")?
            .query_row([], |row| row.get(0))?)
    }

    /// Its number, its run, its job and its outcome.
    pub fn ending_after(&self, number: i64) -> Result<Option<(i64, i64, i64, Outcome)>> {
        let read = |row: &rusqlite::Row| {
            Ok((
                row.get(0)?,
                row.get(1)?,
                row.get(2)?,
                serde_json::from_str(row.get_ref(3)?.as_str()?)?,
            ))
        };
        self.database
            .prepare_cached("SELECT * FROM endings WHERE id > ? LIMIT 1")?
            .query_and_then([number], read)?
            .next()
            .transpose()
    }
}
