//! What is deployed to the embedded engine.

use anyhow::Result;
use rusqlite::{OptionalExtension, Params, params};
use serde_json::Value as Json;

use super::{Millis, Store};

/// The kind of the job behind a one-off run. It is never listed, and is forgotten with its run.
pub const ONE_OFF: &str = "one_offs";
/// The mark that changes whenever a resource does.
pub const REVISION: &str = "revision";
/// The start of the marks that lead from a key that was given up to its job's id.
const RENAMED: &str = "renamed/";

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub target: String,
    pub kind: String,
    pub id: String,
    /// What runs call a job or a pipeline. No two in a target share one.
    pub key: String,
    pub created: Millis,
    pub settings: Json,
}

impl Resource {
    pub fn name(&self) -> &str {
        self.settings["name"].as_str().unwrap_or(&self.key)
    }

    pub fn number(&self) -> i64 {
        self.id.parse().unwrap_or(0)
    }
}

/// Which jobs or pipelines to list.
#[derive(Clone, Copy, Default)]
pub struct Listing<'a> {
    pub kind: &'a str,
    /// A `LIKE` pattern for the name, with `\` as its escape.
    pub like: Option<&'a str>,
    pub by_name: bool,
    pub skip: usize,
    pub limit: Option<usize>,
}

pub fn like_literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_")
}

impl Store {
    fn select_resources(
        &self,
        settings: &str,
        condition: &str,
        values: impl Params,
    ) -> Result<Vec<Resource>> {
        let query = format!(
            "SELECT target, kind, id, coalesce(key, ''), created, {settings} FROM resources WHERE {condition}"
        );
        let read = |row: &rusqlite::Row| {
            let settings = super::decode(row.get_ref(5)?.as_str()?)?;
            Ok(Resource {
                target: row.get(0)?,
                kind: row.get(1)?,
                id: row.get(2)?,
                key: row.get(3)?,
                created: row.get(4)?,
                settings,
            })
        };
        self.database.prepare_cached(&query)?.query_and_then(values, read)?.collect()
    }

    pub fn resource(&self, target: &str, kind: &str, id: &str) -> Result<Option<Resource>> {
        Ok(self
            .select_resources("settings", "id = ? AND kind = ? AND target = ?", [id, kind, target])?
            .pop())
    }

    /// A job or a pipeline, whose ids are unique across targets.
    pub fn runnable(&self, id: &str) -> Result<Option<Resource>> {
        Ok(self.select_resources("settings", "id = ? AND key IS NOT NULL", [id])?.pop())
    }

    pub fn resource_keyed(&self, target: &str, key: &str) -> Result<Option<Resource>> {
        Ok(self.select_resources("settings", "target = ? AND key = ?", [target, key])?.pop())
    }

    /// The one with this key first, then those that wanted it and found it taken.
    pub fn resources_keyed(&self, target: &str, key: &str) -> Result<Vec<Resource>> {
        let condition = "target = ?1 AND key >= ?2 AND key <= ?2 || '_:' AND key IN (?2, ?2 || '_' || id) ORDER BY key";
        self.select_resources("settings", condition, [target, key])
    }

    /// The key today of the job that a run under way knows by this one.
    pub fn current_key(&self, target: &str, key: &str) -> Result<String> {
        let Some((id, _)) = self.mark(&format!("{RENAMED}{target}/{key}"))? else {
            return Ok(key.into());
        };
        let is_in_use = self.resource_keyed(target, key)?.is_some();
        Ok(self.runnable(&id)?.filter(|_| !is_in_use).map_or(key.into(), |it| it.key))
    }

    pub fn jobs_called(&self, key_or_name: &str) -> Result<Vec<Resource>> {
        self.select_resources(
            "settings",
            "kind = 'jobs' AND (?1 IN (key, name, id) OR key = ?1 || '_' || id)",
            [key_or_name],
        )
    }

    pub fn resources_named(&self, target: &str, kind: &str, name: &str) -> Result<Vec<String>> {
        let mut query = self.database.prepare_cached(
            "SELECT id FROM resources WHERE kind = ?2 AND name = ?3 AND target = ?1",
        )?;
        Ok(query.query_map([target, kind, name], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Newest first, unless by name.
    pub fn resources(
        &self,
        Listing { kind, like, by_name, skip, limit }: Listing,
    ) -> Result<Vec<Resource>> {
        let order = if by_name { "name" } else { "rowid DESC" };
        let chosen = format!(
            "SELECT rowid FROM resources WHERE kind = ?1 AND (?2 IS NULL OR name LIKE ?2 ESCAPE '\\') ORDER BY {order} LIMIT ?3 OFFSET ?4"
        );
        self.select_resources(
            "settings",
            &format!("rowid IN ({chosen}) ORDER BY {order}"),
            params![kind, like, limit.map_or(-1, |it| it as i64), skip as i64],
        )
    }

    /// The jobs that have a trigger, with only the settings that triggers read.
    pub fn triggered_jobs(&self) -> Result<Vec<Resource>> {
        self.select_resources("triggers", "kind = 'jobs' AND triggers IS NOT NULL", [])
    }

    /// A new key takes the history of the old one.
    pub fn put_resource(
        &self,
        Resource { target, kind, id, key, created, settings }: &Resource,
    ) -> Result<()> {
        let fields = ["schedule", "trigger", "triggers", "continuous"]
            .into_iter()
            .filter_map(|it| Some((it, settings.get(it)?.clone())));
        let triggers = Some(fields.collect::<Json>())
            .filter(|it| *it != serde_json::json!({}))
            .map(|it| it.to_string());
        let mut earlier = self.database.prepare_cached(
            "SELECT key FROM resources WHERE target = ? AND kind = ? AND id = ? AND key != ?",
        )?;
        if let Some(old) =
            earlier.query_row([target, kind, id, key], |row| row.get::<_, String>(0)).optional()?
        {
            self.database.execute(
                "UPDATE OR IGNORE runs SET job = ? WHERE target = ? AND job = ?",
                [key, target, &old],
            )?;
            self.put_mark(&format!("{RENAMED}{target}/{old}"), id, None)?;
        }
        let statement = "INSERT INTO resources VALUES (?1, ?2, ?3, nullif(?4, ''), ?5, ?6, ?7, ?8)
            ON CONFLICT (id, kind, target) DO UPDATE SET key = nullif(?4, ''), name = ?5, triggers = ?7, settings = ?8";
        self.database.prepare_cached(statement)?.execute(params![
            target,
            kind,
            id,
            key,
            settings["name"].as_str(),
            created,
            triggers,
            settings.to_string()
        ])?;
        self.note_revision(kind)
    }

    /// Its runs are asked to end.
    pub fn remove_resource(&self, target: &str, kind: &str, id: &str) -> Result<()> {
        self.database.execute(
            "DELETE FROM resources WHERE target = ? AND kind = ? AND id = ?",
            [target, kind, id],
        )?;
        let cancel = "UPDATE runs INDEXED BY active_runs SET cancel_requested = 1 WHERE owner IS NOT NULL AND record ->> 'job_id' = CAST(? AS INTEGER)";
        self.database.prepare_cached(cancel)?.execute([id])?;
        self.note_revision(kind)
    }

    fn note_revision(&self, kind: &str) -> Result<()> {
        if kind == "jobs" {
            self.put_mark(REVISION, &uuid::Uuid::new_v4().to_string(), None)
        } else {
            Ok(())
        }
    }
}
