//! Small facts that are stored with the run that they cause: how far each trigger has got, and idempotency tokens.

use anyhow::Result;
use rusqlite::{OptionalExtension, params};

use super::Store;

impl Store {
    /// The value, and the run that it was stored with.
    pub fn mark(&self, key: &str) -> Result<Option<(String, Option<i64>)>> {
        let mut query =
            self.database.prepare_cached("SELECT value, run_id FROM marks WHERE key = ?")?;
        Ok(query.query_row([key], |row| Ok((row.get(0)?, row.get(1)?))).optional()?)
    }

    pub fn put_mark(&self, key: &str, value: &str, run: Option<i64>) -> Result<()> {
        self.database
            .prepare_cached("REPLACE INTO marks VALUES (?, ?, ?)")?
            .execute(params![key, value, run])?;
        Ok(())
    }

    pub fn remove_mark(&self, key: &str) -> Result<()> {
        Ok(self
            .database
            .prepare_cached("DELETE FROM marks WHERE key = ?")?
            .execute([key])
            .map(drop)?)
    }

    /// Deletes the marks that start with `prefix`, but for those in `kept`.
    pub fn keep_marks(&self, prefix: &str, kept: &[&String]) -> Result<()> {
        let statement = "DELETE FROM marks WHERE key > ?1 AND key < ?1 || '~' AND key NOT IN (SELECT value FROM json_each(?2))";
        self.database.execute(statement, [prefix, &serde_json::to_string(kept)?])?;
        Ok(())
    }
}
