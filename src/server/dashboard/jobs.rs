//! The list of jobs, and a job's page.

use anyhow::Result;
use axum::response::Response;
use serde_json::{Value as Json, json};

use super::{go_to, page, words};
use crate::drawing::Shape;
use crate::engine::triggers::rule;
use crate::language::sensitive::Masker;
use crate::server::Call;
use crate::server::control::Order;
use crate::server::exchange::{invalid, missing};
use crate::store::{Filter, Listing, Resource, latest_attempts, like_literal};

const JOBS_PER_PAGE: usize = 50;
const RECENT_RUNS: usize = 10;
const RUNS_IN_MATRIX: usize = 25;
const ROWS_IN_VIEW: usize = 22;
/// The start of the name of a form field that holds a parameter.
const PARAMETER: &str = "parameter.";

fn find(call: &Call, id: &str) -> Result<Resource> {
    call.store.runnable(id)?.ok_or_else(|| missing("This job"))
}

fn triggers(call: &Call, jobs: &[Resource]) -> Result<Vec<Json>> {
    let ids: Vec<String> = jobs.iter().map(|job| job.id.clone()).collect();
    call.server.engine.ask(move |service| {
        service
            .refresh_triggers()
            .map(|()| ids.iter().map(|id| json!(service.triggers.status(id))).collect())
    })
}

pub(super) fn list(call: &Call) -> Result<Response> {
    let (search, skip) = (
        call.request.text("q"),
        call.request.number("from")?.unwrap_or(0).clamp(0, i32::MAX.into()) as usize,
    );
    let like = search.as_ref().map(|it| format!("%{}%", like_literal(it)));
    let mut jobs = call.store.resources(Listing {
        kind: "jobs",
        like: like.as_deref(),
        by_name: true,
        skip,
        limit: Some(JOBS_PER_PAGE + 1),
    })?;
    let next = (jobs.len() > JOBS_PER_PAGE).then_some(skip + JOBS_PER_PAGE);
    jobs.truncate(JOBS_PER_PAGE);
    let row = |(job, triggers): (&Resource, Json)| {
        let runs: Json = call
            .runs_of(Some(job), Filter { limit: RECENT_RUNS, ..Filter::default() })?
            .iter()
            .map(words::run)
            .collect();
        Ok(
            json!({ "id": job.id, "name": job.name(), "key": job.key, "target": job.target, "triggers": triggers, "runs": runs }),
        )
    };
    let rows = jobs.iter().zip(triggers(call, &jobs)?).map(row).collect::<Result<Json>>()?;
    page(
        200,
        "jobs.html",
        json!({ "jobs": rows, "search": search.unwrap_or_default(), "next": next, "previous": skip.checked_sub(JOBS_PER_PAGE) }),
    )
}

pub(super) fn show(call: &Call, id: &str) -> Result<Response> {
    let (job, before) = (find(call, id)?, call.request.number("before")?);
    let mut runs = call
        .runs_of(Some(&job), Filter { before, limit: RUNS_IN_MATRIX + 1, ..Filter::default() })?;
    let older = runs.get(RUNS_IN_MATRIX).map(|run| run.id + 1);
    runs.truncate(RUNS_IN_MATRIX);
    let (target, key, inputs) = (job.target.clone(), job.key.clone(), Order::by_hand("")?.inputs);
    let plan = call.server.engine.ask(move |service| {
        Ok(service.engine.jobs.plan(&target, &key, inputs)?.shown(&service.engine.secrets().masker))
    })?;

    let mut description = job.settings["description"].clone();
    Masker::new(crate::workspace::secrets_in(&job.settings)).mask_settings(&mut description);

    let attempts =
        runs.iter().rev().map(|run| call.store.attempts(run.id)).collect::<Result<Vec<_>>>()?;
    let latest: Vec<_> = attempts.iter().map(|it| latest_attempts(it)).collect();
    let row = |task: &crate::plan::Task| {
        json!([
            task.key,
            latest
                .iter()
                .map(|it| words::attempt_state(it.get(task.key.as_str()).copied()))
                .collect::<Vec<_>>()
        ])
    };
    let mut tasks: Vec<_> = plan.tasks.iter().collect();
    // Not all rows of a large job are in view, so those that have failed come first.
    if tasks.len() > ROWS_IN_VIEW {
        tasks.sort_by_cached_key(|task| {
            latest
                .iter()
                .all(|it| words::attempt_state(it.get(task.key.as_str()).copied()).1 != "bad")
        });
    }
    let shape = |task: &crate::plan::Task| Shape {
        label: task.key.clone(),
        detail: words::kind(task),
        ..Shape::default()
    };
    let values = json!({
        "id": job.id, "name": job.name(), "key": job.key, "target": job.target, "description": description,
        "triggers": triggers(call, std::slice::from_ref(&job))?.pop(), "runs": runs.iter().map(words::run).collect::<Json>(), "older": older,
        "matrix": tasks.into_iter().map(row).collect::<Json>(), "picture": words::picture(&plan, shape),
        "parameters": plan.parameters.iter().map(|it| json!([it.name, it.default])).collect::<Json>(),
    });
    page(200, "job.html", values)
}

/// A field that is left empty keeps its default, which may hold a reference.
pub(super) fn start(call: &Call, id: &str) -> Result<Response> {
    let (request, mut order) = (call.request, Order::by_hand("started from the dashboard")?);
    let names = request.arguments.as_object().into_iter().flat_map(|it| it.keys());
    order.inputs.parameters.extend(
        names.filter_map(|name| Some((name.strip_prefix(PARAMETER)?.into(), request.text(name)?))),
    );
    for line in
        request.text("more").unwrap_or_default().lines().filter(|line| !line.trim().is_empty())
    {
        let (name, value) =
            line.split_once('=').ok_or_else(|| invalid(format!("`{line}` is not NAME=VALUE.")))?;
        order.inputs.parameters.insert(name.trim().into(), value.trim().into());
    }
    if let Some(date) = request.text("date") {
        order.inputs.logical_time = crate::language::time_zone::parse_instant(&date)
            .ok_or_else(|| invalid(format!("`{date}` is not a date or a time.")))?;
    }
    Ok(go_to(&format!("/runs/{}", call.start(&find(call, id)?, order)?)))
}

pub(super) fn set_paused(call: &Call, id: &str, is_paused: bool) -> Result<Response> {
    let mut job = find(call, id)?;
    rule::set_paused(&mut job.settings, is_paused);
    call.save(&job).map(|_| go_to(&format!("/jobs/{}", job.id)))
}
