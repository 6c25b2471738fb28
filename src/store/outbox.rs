//! Notifications, from the moment of their event until they are sent or given up.

use anyhow::Result;
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Millis, Store};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notice {
    #[serde(skip)]
    pub id: i64,
    pub run_id: i64,
    /// `email` or `webhook`.
    pub channel: String,
    /// An address, or the id of a destination.
    pub recipient: String,
    /// Such as `on_failure`.
    pub event: String,
    pub time: Millis,
    pub subject: String,
    pub text: String,
    pub payload: Json,
    pub tries: u32,
    /// When to try it next, if ever.
    pub due: Option<Millis>,
    pub status: String,
}

impl Store {
    fn select_notices(&self, condition: &str, values: impl Params) -> Result<Vec<Notice>> {
        let read = |row: &rusqlite::Row| {
            Ok(Notice { id: row.get(0)?, ..super::decode(row.get_ref(1)?.as_str()?)? })
        };
        self.database
            .prepare_cached(&format!("SELECT id, record FROM outbox WHERE {condition}"))?
            .query_and_then(values, read)?
            .collect()
    }

    pub fn notices(&self, run: i64) -> Result<Vec<Notice>> {
        self.select_notices("run_id = ? ORDER BY id", [run])
    }

    pub fn next_notice(&self, channel: &str) -> Result<Option<Notice>> {
        Ok(self
            .select_notices("channel = ? AND due IS NOT NULL ORDER BY due, id LIMIT 1", [channel])?
            .pop())
    }

    /// One with no id yet is added.
    pub fn put_notice(&self, notice: &Notice) -> Result<()> {
        let values = params![
            notice.id,
            notice.run_id,
            notice.channel,
            notice.due,
            serde_json::to_string(notice)?
        ];
        self.database
            .prepare_cached("REPLACE INTO outbox VALUES (nullif(?, 0), ?, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }
}
