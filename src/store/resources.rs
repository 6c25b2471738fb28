//! The settings of what is deployed to the embedded engine, as JSON text.

use anyhow::Result;
use rusqlite::{OptionalExtension, params};

use super::Store;

impl Store {
    pub fn resource(&self, target: &str, kind: &str, id: &str) -> Result<Option<String>> {
        let mut query =
            self.database.prepare_cached("SELECT settings FROM resources WHERE target = ? AND kind = ? AND id = ?")?;
        Ok(query.query_row([target, kind, id], |row| row.get(0)).optional()?)
    }

    pub fn resources_named(&self, target: &str, kind: &str, name: &str) -> Result<Vec<String>> {
        let mut query =
            self.database.prepare_cached("SELECT id FROM resources WHERE target = ? AND kind = ? AND name = ?")?;
        Ok(query.query_map([target, kind, name], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn put_resource(&self, target: &str, kind: &str, id: &str, name: Option<&str>, settings: &str) -> Result<()> {
        self.database
            .prepare_cached("REPLACE INTO resources VALUES (?, ?, ?, ?, ?)")?
            .execute(params![target, kind, id, name, settings])?;
        Ok(())
    }

    pub fn remove_resource(&self, target: &str, kind: &str, id: &str) -> Result<()> {
        self.database.execute("DELETE FROM resources WHERE target = ? AND kind = ? AND id = ?", [target, kind, id])?;
        Ok(())
    }
}
