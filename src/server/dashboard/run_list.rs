//! The list of runs.

use anyhow::Result;
use axum::response::Response;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::pages::page;
use super::words::{RunRow, job_name};
use crate::operations::runs::runs_of;
use crate::server::call::Call;
use crate::server::errors::invalid;
use crate::store::{Filter, Millis, Resource, Run};

const RUNS_PER_PAGE: usize = 50;

pub(super) struct RunsPage {
    /// Latest first.
    pub runs: Vec<Run>,
    /// The `before` of the pages on either side.
    pub older: Option<i64>,
    pub newer: Option<i64>,
}

impl RunsPage {
    /// The one that the request's `before` names, of `filter.limit` runs.
    pub fn read(call: &Call, job: Option<&Resource>, filter: Filter) -> Result<RunsPage> {
        let before = call.request.number("before")?;
        let mut runs =
            runs_of(call.store, job, Filter { before, limit: filter.limit + 1, ..filter })?;
        let older = runs.get(filter.limit).map(|run| run.id + 1);
        runs.truncate(filter.limit);
        let Some(before) = before else { return Ok(RunsPage { runs, older, newer: None }) };
        let after = Some(before.saturating_sub(1));
        let mut later =
            runs_of(call.store, job, Filter { after, limit: filter.limit + 1, ..filter })?;
        // The newest page has no bound, so that new runs appear on it.
        let is_newest = later.len() <= filter.limit;
        later.truncate(filter.limit);
        let newer = later.last().map(|run| if is_newest { i64::MAX } else { run.id + 1 });
        Ok(RunsPage { runs, older, newer })
    }
}

#[derive(Serialize)]
struct RunList {
    runs: Vec<RunRow>,
    older: Option<i64>,
    newer: Option<i64>,
    /// `active`, `failed`, `cancelled`, or empty for all.
    only: String,
    job: String,
    /// The days from and to which runs are listed, in the reader's `zone`.
    first: String,
    last: String,
    zone: String,
    problem: Option<String>,
}

pub(super) fn show(call: &Call) -> Result<Response> {
    let [only, job, first, last, zone] = ["only", "job", "first", "last", "zone"]
        .map(|name| call.request.text(name).unwrap_or_default());
    let clock = TimeZone::get(&zone).unwrap_or(TimeZone::UTC);
    let has_ended_badly = only == "failed" || only == "cancelled";
    let filter = Filter {
        only_failed: has_ended_badly,
        is_cancelled: has_ended_badly.then_some(only == "cancelled"),
        is_active: (only == "active").then_some(true),
        queued_from: start_of_day(&first, 0, &clock)?,
        queued_to: start_of_day(&last, 1, &clock)?.map(|next_day| next_day - 1),
        limit: RUNS_PER_PAGE,
        ..Filter::default()
    };
    let named = call.store.jobs_called(job.trim())?;
    let mut problem = match &named[..] {
        [first, _, ..] => Some(format!(
            "Several jobs are called that. These are the runs of {} in {}.",
            job_name(first.name(), &first.key),
            first.target
        )),
        _ => None,
    };
    // The runs of a job that is not deployed, or no longer is, are found by its key.
    let key = Some(job.trim()).filter(|key| !key.is_empty());
    let RunsPage { runs, older, newer } =
        RunsPage::read(call, named.first(), Filter { job: key, ..filter })?;
    if key.is_some() && named.is_empty() && runs.is_empty() {
        problem = Some("No deployed job has exactly that key, name or id.".into());
    }
    let runs = runs.iter().map(RunRow::new).collect();
    page(200, "runs.html", RunList { runs, older, newer, only, job, first, last, zone, problem })
}

fn start_of_day(typed: &str, days_later: i64, zone: &TimeZone) -> Result<Option<Millis>> {
    if typed.is_empty() {
        return Ok(None);
    }
    let day =
        typed.parse::<Date>().and_then(|day| day.checked_add(jiff::Span::new().days(days_later)));
    let start = day.and_then(|day| zone.to_timestamp(day.into()));
    let start = start.map_err(|_| invalid(format!("`{typed}` is not a date.")))?;
    Ok(Some(start.as_millisecond()))
}
