//! Runs of jobs.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::{jobs, paging};
use crate::engine::view;
use crate::language::reference::as_text;
use crate::plan::{Inputs, LEGACY_OVERRIDES};
use crate::server::Call;
use crate::server::control::Order;
use crate::server::exchange::{Request, header, invalid, invalid_state, overlay};
use crate::store::{Filter, ONE_OFF, Rerun, Run, TOKEN};

const LONG_LISTS: [&str; 4] = ["tasks", "iterations", "job_parameters", "repair_history"];
const OUTPUTS: [&str; 6] =
    ["notebook_output", "run_job_output", "sql_output", "error", "error_trace", "task_values"];
const LONGEST_LOG: u64 = 5 << 20;

fn given_inputs(request: &Request, inputs: Inputs) -> Result<Inputs> {
    let parameters = request
        .field::<IndexMap<String, Json>>("job_parameters")?
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, as_text(&value)));
    let overrides = LEGACY_OVERRIDES
        .iter()
        .filter_map(|name| Some((name.to_string(), request.arguments.get(name)?.clone())));
    let overrides = overrides
        .filter(|(_, value)| ![json!(null), json!({}), json!([])].contains(value))
        .collect();
    Ok(Inputs {
        parameters: parameters.collect(),
        overrides,
        only: request.field("only")?,
        ..inputs
    })
}

/// A token holds for one job, or for all one-off runs.
fn order(request: &Request, scope: &str) -> Result<Order> {
    let (order, token) =
        (Order::by_hand("started through the API")?, request.text("idempotency_token"));
    ensure!(
        token.as_ref().is_none_or(|it| it.chars().count() <= 64),
        invalid("`idempotency_token` has at most 64 characters.")
    );
    let queue = request.arguments["queue"]
        .get("enabled")
        .map(|it| as_text(it).eq_ignore_ascii_case("true"));
    Ok(Order {
        token: token.map(|token| format!("{scope}/{token}")),
        queue,
        inputs: given_inputs(request, order.inputs)?,
        ..order
    })
}

fn started(call: &Call, id: i64) -> Result<Json> {
    call.run(&id.to_string()).map(|_| json!({ "run_id": id, "number_in_job": id }))
}

pub(super) fn run_now(call: &Call) -> Result<Json> {
    let job = call.job(&call.request.required("job_id")?)?;
    started(call, call.start(&job, order(call.request, &job.id)?)?)
}

pub(super) fn submit(call: &Call, version: &str) -> Result<Json> {
    let (mut order, mut settings) =
        (order(call.request, ONE_OFF)?, jobs::completed(&call.request.arguments, version)?);
    if let Some((_, Some(earlier))) = order
        .token
        .as_ref()
        .map(|token| call.store.mark(&format!("{TOKEN}{token}")))
        .transpose()?
        .flatten()
    {
        return started(call, earlier);
    }
    ensure!(settings["tasks"].get(0).is_some(), invalid("A run needs at least one task."));
    settings["name"] = call.request.text("run_name").unwrap_or("Untitled".into()).into();
    settings
        .as_object_mut()
        .into_iter()
        .for_each(|it| it.retain(|name, _| name != "run_name" && name != "idempotency_token"));
    order.cause.is_one_off = true;
    let job = call
        .store
        .runnable(&call.add(ONE_OFF, settings)?)?
        .ok_or_else(|| invalid("The run's settings are gone."))?;
    started(call, call.start(&job, order)?)
}

fn with_link(call: &Call, run: &Run, mut view: Json) -> Json {
    let (own, host) = (&call.server.access.url, header(&call.request.headers, "host"));
    let base = if call.server.settings.serve.url.is_some() || host.is_empty() {
        own.clone()
    } else {
        format!("http://{host}")
    };
    view["run_page_url"] = format!("{base}/runs/{}", run.id).into();
    view
}

/// The run that `run_id` names, or the task run; and whether it is the latter.
fn described(call: &Call) -> Result<(Run, Json, bool)> {
    let id = call.request.required("run_id")?;
    let run = call.run(&id)?;
    let mut whole = view::whole(call.store, &run)?;
    if run.id.to_string() == id {
        return Ok((run.clone(), with_link(call, &run, whole), false));
    }
    let tasks = whole["tasks"].take();
    let all = tasks.as_array().into_iter().flatten().flat_map(|task| {
        std::iter::once(task).chain(task["iterations"].as_array().into_iter().flatten())
    });
    let task = all
        .into_iter()
        .find(|task| as_text(&task["run_id"]) == id)
        .ok_or_else(|| invalid(format!("Run {id} does not exist.")))?;
    let mut view = view::summary(&run);
    overlay(&mut view, task.clone());
    view["tasks"] = json!([task]);
    Ok((run.clone(), with_link(call, &run, view), true))
}

/// A run without what only `get-output`, or a request for one task, would show.
fn trimmed(call: &Call, mut view: Json) -> Json {
    let is_shown = |name: &str| match name {
        "repair_history" => call.request.flag("include_history"),
        "resolved_values" => call.request.flag("include_resolved_values"),
        other => !OUTPUTS.contains(&other),
    };
    view.as_object_mut().into_iter().for_each(|it| it.retain(|name, _| is_shown(name)));
    let tasks = view.get_mut("tasks").and_then(Json::as_array_mut).into_iter().flatten();
    tasks
        .filter_map(Json::as_object_mut)
        .for_each(|task| task.retain(|name, _| is_shown(name) && name != "iterations"));
    view
}

pub(super) fn get(call: &Call, version: &str) -> Result<Json> {
    let mut view = trimmed(call, described(call)?.1);
    let next = paging::cut(&mut view, &LONG_LISTS, paging::start(call.request)?);
    paging::add_token(&mut view, next, version).map(|()| view)
}

pub(super) fn output(call: &Call) -> Result<Json> {
    let (run, view, is_task) = described(call)?;
    ensure!(
        is_task,
        invalid(
            "Retrieving the output of runs with multiple tasks is not supported. Use the run id of one task."
        )
    );
    let mut output: Json =
        OUTPUTS.iter().filter_map(|name| Some((*name, view.get(name)?.clone()))).collect();
    if let Some((text, range)) =
        call.store.read_log(run.id, view["run_id"].as_i64().unwrap_or(0), 0, LONGEST_LOG)?
    {
        (output["logs"], output["logs_truncated"]) = (text.into(), (range.start > 0).into());
    }
    output["metadata"] = trimmed(call, view);
    Ok(output)
}

pub(super) fn list(call: &Call, version: &str) -> Result<Json> {
    let (request, size) = (call.request, paging::size(call.request, "limit", 20, 25)?);
    let (is_active, is_completed) = (request.flag("active_only"), request.flag("completed_only"));
    ensure!(
        !(is_active && is_completed),
        invalid("`active_only` and `completed_only` exclude each other.")
    );
    let (job, run_type) =
        (request.text("job_id").map(|id| call.job(&id)).transpose()?, request.text("run_type"));
    let filter = Filter {
        is_active: (is_active || is_completed).then_some(is_active),
        is_one_off: run_type.as_ref().map(|it| it == "SUBMIT_RUN"),
        before: request.number("page_token")?,
        queued_from: request.number("start_time_from")?,
        queued_to: request.number("start_time_to")?.filter(|time| *time > 0),
        skip: if request.text("page_token").is_some() { 0 } else { paging::start(request)? },
        limit: if run_type.as_deref() == Some("WORKFLOW_RUN") { 0 } else { size + 1 },
        ..Filter::default()
    };
    let runs = call.runs_of(job.as_ref(), filter)?;
    let item = |run: &Run| {
        let mut view = if request.flag("expand_tasks") {
            trimmed(call, view::whole(call.store, run)?)
        } else {
            view::summary(run)
        };
        paging::cut(&mut view, &LONG_LISTS, 0)
            .into_iter()
            .for_each(|_| view["has_more"] = true.into());
        Ok(with_link(call, run, view))
    };
    Ok(paging::listing(
        "runs",
        runs.iter().take(size).map(item).collect::<Result<_>>()?,
        runs.get(size).map(|next| next.id + 1),
        version,
    ))
}

pub(super) fn cancel(call: &Call) -> Result<Json> {
    let (run, id) =
        (call.run(&call.request.required("run_id")?)?, call.request.number("run_id")?.unwrap_or(0));
    if run.id == id {
        return call.cancel(vec![id]);
    }
    ensure!(
        run.owner.is_none_or(|it| it.starts_with(crate::store::owner::SERVICE)),
        invalid("Another process runs this task; cancel its whole run.")
    );
    call.server.engine.tell(move |service| service.engine.cancel_attempt(id));
    Ok(json!({}))
}

pub(super) fn cancel_all(call: &Call) -> Result<Json> {
    let only_queued = call.request.flag("all_queued_runs");
    let id = if only_queued {
        call.request.text("job_id")
    } else {
        Some(call.request.required("job_id")?)
    };
    call.cancel_runs(id.map(|id| call.job(&id)).transpose()?.as_ref(), only_queued)
}

pub(super) fn repair(call: &Call) -> Result<Json> {
    let (request, run) = (call.request, call.run(&call.request.required("run_id")?)?);
    let named: Vec<String> = request.field("rerun_tasks")?;
    ensure!(
        named.is_empty() == request.flag("rerun_all_failed_tasks"),
        invalid("Give either `rerun_tasks` or `rerun_all_failed_tasks`.")
    );
    let is_latest = request.number("latest_repair_id")?.unwrap_or(0) == run.repairs.len() as i64;
    ensure!(is_latest, invalid_state(format!("`latest_repair_id` must be {}.", run.repairs.len())));
    let rerun = if named.is_empty() { Rerun::Failed } else { Rerun::Named(named) };
    Ok(json!({ "repair_id": call.repair(run, rerun, given_inputs(request, Inputs::default())?)? }))
}

pub(super) fn delete(call: &Call) -> Result<Json> {
    let id = call.request.required("run_id")?;
    call.store.atomically(|| {
        let run = call.run(&id)?;
        ensure!(run.id.to_string() == id, invalid("A task run is deleted with its job run."));
        ensure!(run.outcome().is_some(), invalid_state(format!("Run {id} is still under way.")));
        call.store.forget(&run).map(|()| json!({}))
    })
}
