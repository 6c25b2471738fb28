//! Airflow's calls to trigger a DAG run and to read it. A DAG's id is a job's key, name or id.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::{Map, Value as Json, json};

use crate::language::reference::as_text;
use crate::server::Call;
use crate::server::control::Order;
use crate::server::exchange::{missing, overlay, refuse};
use crate::store::{Millis, Resource, Run};

const FIELDS: [&str; 8] = [
    "dag_run_id",
    "logical_date",
    "execution_date",
    "conf",
    "note",
    "data_interval_start",
    "data_interval_end",
    "run_after",
];

/// The password is the server's token, and so is what it gets.
pub(super) fn token(call: &Call) -> Result<Json> {
    let password = call.request.text("password").filter(|it| call.server.access.is_token(it));
    password
        .map(|it| json!({ "access_token": it }))
        .ok_or_else(|| refuse(401, "UNAUTHENTICATED", "The password must be the server's token."))
}

fn dag(call: &Call, id: &str) -> Result<Resource> {
    let mut jobs = call.store.jobs_called(id)?;
    if jobs.iter().any(|job| job.name() == id || job.id == id) {
        jobs.retain(|job| job.name() == id || job.id == id);
    }
    ensure!(
        jobs.len() < 2,
        refuse(
            409,
            "AMBIGUOUS",
            format!("Several jobs are called `{id}`; use the name or the id of one.")
        )
    );
    jobs.into_iter().next().ok_or_else(|| missing(format!("DAG `{id}`")))
}

fn iso(time: Option<Millis>) -> Option<String> {
    Some(
        Timestamp::from_millisecond(time?).ok()?.strftime("%Y-%m-%dT%H:%M:%S%.f+00:00").to_string(),
    )
}

pub(super) fn trigger(call: &Call, version: &str, id: &str) -> Result<Json> {
    let (request, job) = (call.request, dag(call, id)?);
    let bad =
        |message: String| refuse(if version == "v1" { 400 } else { 422 }, "BAD_REQUEST", message);
    if let Some(name) = request
        .arguments
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .find(|name| !FIELDS.contains(&name.as_str()))
    {
        return Err(bad(format!("`{name}` is not a field of a DAG run.")));
    }
    let time = |name: &str| {
        request
            .text(name)
            .map(|it| {
                it.parse::<Timestamp>()
                    .map_err(|_| bad(format!("`{name}` must be a time with a UTC offset.")))
            })
            .transpose()
    };
    let (logical, older) = (time("logical_date")?, time("execution_date")?);
    ensure!(
        logical.zip(older).is_none_or(|(a, b)| a == b),
        bad("`logical_date` and `execution_date` differ.".into())
    );
    ensure!(
        time("run_after")?.is_none_or(|it| it <= Timestamp::now()),
        bad("A `run_after` in the future is not supported.".into())
    );
    let conf: Map<String, Json> = request.field("conf")?;

    let mut order =
        Order::by_hand(&request.text("note").unwrap_or("started through Airflow's API".into()))?;
    order.inputs.logical_time = logical.or(older).unwrap_or(order.inputs.logical_time);
    order.inputs.parameters =
        conf.iter().map(|(name, value)| (name.clone(), as_text(value))).collect();
    let usual = || {
        format!(
            "manual__{}",
            logical.or(older).unwrap_or(Timestamp::now()).strftime("%Y-%m-%dT%H:%M:%S%.f+00:00")
        )
    };
    (order.cause.name, order.cause.details, order.cause.must_queue) =
        (Some(request.text("dag_run_id").unwrap_or_else(usual)), conf.into(), true);
    Ok(described(version, id, &call.run(&call.start(&job, order)?.to_string())?))
}

pub(super) fn get(call: &Call, version: &str, id: &str, name: &str) -> Result<Json> {
    let job = dag(call, id)?;
    Ok(described(
        version,
        id,
        &call
            .store
            .run_named(&job.target, &job.key, name)?
            .ok_or_else(|| missing(format!("DAG run `{name}`")))?,
    ))
}

fn described(version: &str, dag: &str, run: &Run) -> Json {
    let logical = iso(Some(run.inputs.logical_time.as_millisecond()));
    let mut view = json!({
        "dag_id": dag, "dag_run_id": run.name, "state": run.airflow_state(), "run_type": "manual", "note": run.reason,
        "conf": if run.details.is_object() { run.details.clone() } else { json!(run.inputs.parameters) },
        "logical_date": logical, "data_interval_start": logical, "data_interval_end": logical,
        "start_date": iso(run.start_time), "end_date": iso(run.end_time), "last_scheduling_decision": null,
    });
    let duration =
        run.start_time.zip(run.end_time).map(|(start, end)| (end - start) as f64 / 1000.0);
    let own = match version {
        "v1" => json!({ "execution_date": logical, "external_trigger": true }),
        _ => json!({
            "run_after": iso(Some(run.queue_time)), "queued_at": iso(Some(run.queue_time)), "duration": duration, "triggered_by": "rest_api",
            "triggering_user_name": null, "dag_versions": [], "bundle_version": null, "dag_display_name": run.job_name,
        }),
    };
    overlay(&mut view, own);
    view
}
