//! Reads and writes runs, their plans and their attempts.

use anyhow::{Context, Result};
use rusqlite::{Params, params};

use super::{ATTEMPTS_PER_RUN, Attempt, Millis, Outcome, Phase, Run, Store};
use crate::language::sensitive::Original;
use crate::plan::ShownPlan;

/// The start of the mark of an idempotency token, which lasts as long as the runs of its time.
pub const TOKEN: &str = "token/";

/// Which runs to list, latest first.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub job: Option<&'a str>,
    pub only_failed: bool,
    pub is_active: Option<bool>,
    pub is_one_off: Option<bool>,
    /// Only those with a lower id.
    pub before: Option<i64>,
    pub queued_from: Option<Millis>,
    pub queued_to: Option<Millis>,
    pub skip: usize,
    pub limit: usize,
}

impl Store {
    pub(super) fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Run>> {
        let mut query = self
            .database
            .prepare_cached(&format!("SELECT id, job, record FROM runs WHERE {condition}"))?;
        let rows = query
            .query_map(values, |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, String>(2)?)))?;
        // The column follows a renamed job, and the record does not.
        rows.map(|row| {
            row.map_err(Into::into)
                .and_then(|(id, job, record)| Ok(Run { id, job, ..super::decode(&record)? }))
        })
        .collect()
    }

    pub fn run(&self, id: i64) -> Result<Option<Run>> {
        Ok(self.select("id = ?", [id])?.pop())
    }

    /// With no target, those of every target.
    pub fn runs<'a>(&self, target: impl Into<Option<&'a str>>, filter: Filter) -> Result<Vec<Run>> {
        let (target, id_at) = (target.into(), "SELECT id FROM runs WHERE queue_time");
        let conditions = [
            // With no job, the `+` keeps SQLite on the primary key, which is already in order.
            (
                target.is_some(),
                if filter.job.is_some() { "target = ?1 AND job = ?2" } else { "+target = ?1" },
            ),
            (target.is_none() && filter.job.is_some(), "job = ?2"),
            (filter.only_failed, "outcome NOT IN ('SUCCESS', 'MAXIMUM_CONCURRENT_RUNS_REACHED')"),
            (
                filter.is_active == Some(true),
                "id IN (SELECT id FROM runs INDEXED BY active_runs WHERE owner IS NOT NULL)",
            ),
            (filter.is_active == Some(false), "owner IS NULL"),
            (filter.is_one_off == Some(true), "record ->> 'is_one_off'"),
            (filter.is_one_off == Some(false), "record ->> 'is_one_off' IS NULL"),
            (filter.before.is_some(), "id < ?3"),
            (
                filter.queued_from.is_some(),
                &format!("id >= ({id_at} >= ?4 ORDER BY queue_time, id LIMIT 1)"),
            ),
            (
                filter.queued_to.is_some(),
                &format!("id <= ({id_at} <= ?5 ORDER BY queue_time DESC, id DESC LIMIT 1)"),
            ),
        ];
        let condition: String = conditions
            .iter()
            .filter(|(is_wanted, _)| *is_wanted)
            .map(|(_, it)| format!("{it} AND "))
            .collect();
        let Filter { job, before, queued_from, queued_to, limit, skip, .. } = filter;
        let values =
            params![target, job, before, queued_from, queued_to, limit as i64, skip as i64];
        self.select(&format!("{condition}true ORDER BY id DESC LIMIT ?6 OFFSET ?7"), values)
    }

    /// A run by its own id, or by that of one of its attempts.
    pub fn run_holding(&self, id: i64) -> Result<Option<Run>> {
        self.run(id)?.map_or_else(|| self.run(id / ATTEMPTS_PER_RUN), |run| Ok(Some(run)))
    }

    pub fn run_named(&self, target: &str, job: &str, name: &str) -> Result<Option<Run>> {
        Ok(self.select("target = ? AND job = ? AND name = ?", [target, job, name])?.pop())
    }

    pub fn run_started_by(&self, attempt: i64) -> Result<Option<Run>> {
        Ok(self.select("parent_attempt = ?", [attempt])?.pop())
    }

    /// Latest first.
    pub fn runs_between(
        &self,
        target: &str,
        job: &str,
        times: std::ops::Range<Millis>,
    ) -> Result<Vec<Run>> {
        let condition =
            "target = ? AND job = ? AND logical_time >= ? AND logical_time < ? ORDER BY +id DESC";
        self.select(condition, params![target, job, times.start, times.end])
    }

    pub fn active_owners(&self) -> Result<Vec<String>> {
        let mut query = self.database.prepare_cached(
            "SELECT DISTINCT owner FROM runs INDEXED BY active_runs WHERE owner IS NOT NULL",
        )?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn runs_owned_by(&self, owner: &str) -> Result<Vec<Run>> {
        self.select("id IN (SELECT id FROM runs INDEXED BY active_runs WHERE owner = ?)", [owner])
    }

    /// Whether `limit` runs of the same job are running, or are queued ahead of this one.
    pub fn has_runs_ahead(&self, run: &Run, limit: usize) -> Result<bool> {
        let others =
            "SELECT 1 FROM runs INDEXED BY active_runs WHERE owner IS NOT NULL AND target = ?1
            AND job = coalesce((SELECT job FROM runs WHERE id = ?3), ?2) AND is_queued";
        let query = format!(
            "{others} = 0 AND id != ?3 UNION ALL {others} = 1 AND id < ?3 LIMIT 1 OFFSET ?4"
        );
        Ok(limit == 0
            || self.database.prepare_cached(&query)?.exists(params![
                run.target,
                run.job,
                run.id,
                limit as i64 - 1
            ])?)
    }

    /// Stores a run. One with no id yet is given one.
    pub fn put_run(&self, run: &mut Run) -> Result<()> {
        let statement = "INSERT INTO runs (id, target, job, name, logical_time, parent_attempt, owner, is_queued, outcome, end_time, record, queue_time)
            VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
            ON CONFLICT (id) DO UPDATE SET parent_attempt = ?6, owner = ?7, is_queued = ?8, outcome = ?9, end_time = ?10, record = ?11,
                cancel_requested = cancel_requested AND ?7 IS NOT NULL
            RETURNING id";
        let (time, is_queued, record) = (
            run.inputs.logical_time.as_millisecond(),
            run.phase == Phase::Queued,
            serde_json::to_string(run)?,
        );
        let outcome = run.outcome().map(Outcome::name);
        let values = params![
            run.id,
            run.target,
            run.job,
            run.name,
            time,
            run.parent_attempt,
            run.owner,
            is_queued,
            outcome,
            run.end_time,
            record,
            run.queue_time
        ];
        run.id = self.database.prepare_cached(statement)?.query_row(values, |row| row.get(0))?;
        Ok(())
    }

    pub fn put_plan(&self, run: i64, plan: &ShownPlan, original: &Original) -> Result<()> {
        let values = params![run, serde_json::to_string(plan)?, serde_json::to_string(original)?];
        self.database.prepare_cached("REPLACE INTO plans VALUES (?, ?, ?)")?.execute(values)?;
        Ok(())
    }

    pub fn original_plan(&self, run: i64) -> Result<Original> {
        let query = "SELECT original FROM plans WHERE run_id = ?";
        match self.database.query_row(query, [run], |row| row.get::<_, Option<String>>(0))? {
            Some(text) => Ok(super::decode(&text)?),
            None => Ok(Original::Unrecorded),
        }
    }

    /// The values of secret variables that the target's deployed jobs and pipelines hold.
    pub fn deployed_secrets(&self, target: &str) -> Result<Vec<String>> {
        let mut query = self.database.prepare_cached(
            "SELECT DISTINCT it.value FROM resources, json_each(settings, '$.bundlec_source.sensitive') it
            WHERE target = ? AND instr(settings, '\"sensitive\"') AND it.type = 'text'",
        )?;
        Ok(query.query_map([target], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The plan of the run, or of its last repair.
    pub fn plan(&self, run: i64) -> Result<ShownPlan> {
        let text: String =
            self.database
                .query_row("SELECT plan FROM plans WHERE run_id = ?", [run], |row| row.get(0))?;
        super::decode(&text).with_context(|| format!("the stored plan of run {run} is damaged"))
    }

    pub fn put_attempt(&self, attempt: &Attempt) -> Result<()> {
        self.database
            .prepare_cached("REPLACE INTO attempts VALUES (?, ?)")?
            .execute(params![attempt.id, serde_json::to_string(attempt)?])?;
        Ok(())
    }

    pub fn attempt(&self, id: i64) -> Result<Option<Attempt>> {
        let mut query = self.database.prepare_cached("SELECT record FROM attempts WHERE id = ?")?;
        query
            .query_map([id], |row| row.get::<_, String>(0))?
            .next()
            .map(|record| Ok(super::decode(&record?)?))
            .transpose()
    }

    /// In the order that they began.
    pub fn attempts(&self, run: i64) -> Result<Vec<Attempt>> {
        let mut query = self.database.prepare_cached(
            "SELECT record FROM attempts WHERE id > ?1 AND id < ?1 + ?2 ORDER BY id",
        )?;
        let rows = query
            .query_map([run * ATTEMPTS_PER_RUN, ATTEMPTS_PER_RUN], |row| row.get::<_, String>(0))?;
        rows.map(|record| Ok(super::decode(&record?)?)).collect()
    }

    pub fn request_cancel(&self, run: i64) -> Result<()> {
        self.database.execute(
            "UPDATE runs SET cancel_requested = 1 WHERE id = ? AND owner IS NOT NULL AND NOT cancel_requested",
            [run],
        )?;
        Ok(())
    }

    pub fn cancel_requests(&self, owner: &str) -> Result<Vec<i64>> {
        let mut query = self.database.prepare_cached(
            "SELECT id FROM runs INDEXED BY active_runs WHERE owner = ? AND cancel_requested",
        )?;
        Ok(query.query_map([owner], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn is_in_an_active_plan(&self, text: &str) -> Result<bool> {
        let query = "SELECT 1 FROM plans WHERE run_id IN (SELECT id FROM runs INDEXED BY active_runs WHERE owner IS NOT NULL) AND instr(plan, ?)";
        Ok(self.database.prepare_cached(query)?.exists([text])?)
    }
}
