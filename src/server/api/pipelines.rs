//! Pipelines. An update is a run of the pipeline as a job of one task.

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use super::{no_route, paging};
use crate::server::Call;
use crate::server::control::Order;
use crate::server::exchange::{invalid, missing, refuse};
use crate::store::{Filter, Outcome, Phase, Resource, Run};
use crate::workspace::Workspace;

pub(super) fn route(call: &Call, method: &str, path: &[&str]) -> Result<Json> {
    let [id, rest @ ..] = path else {
        return match method {
            "POST" => create(call),
            "GET" => list(call),
            _ => Err(no_route(call)),
        };
    };
    let pipeline = call
        .store
        .runnable(id)?
        .filter(|it| it.kind == "pipelines")
        .ok_or_else(|| missing(format!("Pipeline {id}")))?;
    match (method, rest) {
        ("GET", []) => described(call, &pipeline).map(|mut view| {
            view["spec"] = pipeline.settings;
            view
        }),
        ("PUT", []) => {
            let pipeline = Resource { settings: specification(call), ..pipeline };
            call.check(&pipeline).and_then(|()| call.save(&pipeline))
        }
        ("DELETE", []) => call.remove(&pipeline),
        ("POST", ["stop"]) => call.cancel_runs(Some(&pipeline), false),
        ("POST", ["updates"]) => {
            ensure!(
                !is_running(&latest(call, &pipeline)?),
                refuse(409, "INVALID_STATE", "An update of this pipeline is under way.")
            );
            ensure!(
                !call.request.flag("validate_only"),
                invalid("`validate_only` is not supported.")
            );
            let mut order = Order::by_hand("started through the API")?;
            order.inputs.overrides.insert("pipeline_params".into(), call.request.arguments.clone());
            Ok(json!({ "update_id": call.start(&pipeline, order)?.to_string() }))
        }
        ("GET", ["events"]) => {
            let failed = latest(call, &pipeline)?.into_iter().filter(|run| !run.message.is_empty());
            let events = failed.map(|run| json!({ "level": "ERROR", "message": run.message, "origin": { "update_id": run.id.to_string() } }));
            Ok(json!({ "events": events.collect::<Json>() }))
        }
        ("GET", ["updates", run]) => Ok(json!({ "update": update(&call.run(run)?) })),
        _ => Err(no_route(call)),
    }
}

fn latest(call: &Call, pipeline: &Resource) -> Result<Vec<Run>> {
    call.runs_of(Some(pipeline), Filter { limit: 5, ..Filter::default() })
}

fn is_running(updates: &[Run]) -> bool {
    updates.iter().any(|run| run.outcome().is_none())
}

fn described(call: &Call, pipeline: &Resource) -> Result<Json> {
    let latest = latest(call, pipeline)?;
    let state = if is_running(&latest) { "RUNNING" } else { "IDLE" };
    Ok(
        json!({ "pipeline_id": pipeline.id, "name": pipeline.name(), "state": state, "latest_updates": latest.iter().map(update).collect::<Json>() }),
    )
}

fn specification(call: &Call) -> Json {
    let fields = call.request.arguments.as_object().into_iter().flatten();
    let is_setting =
        |name: &str| !["id", "pipeline_id", "dry_run", "expected_last_modified"].contains(&name);
    fields
        .filter(|(name, _)| is_setting(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn create(call: &Call) -> Result<Json> {
    let settings = specification(call);
    ensure!(!call.request.flag("dry_run"), invalid("`dry_run` is not supported."));
    let is_free = call.request.flag("allow_duplicate_names")
        || call.server.workspace.find("pipelines", &settings)?.is_empty();
    ensure!(
        is_free,
        refuse(
            409,
            "RESOURCE_CONFLICT",
            format!("The name {} is used by another pipeline.", settings["name"])
        )
    );
    Ok(json!({ "pipeline_id": call.add("pipelines", settings)? }))
}

fn list(call: &Call) -> Result<Json> {
    let (skip, size, filter) = (
        paging::start(call.request)?,
        paging::size(call.request, "max_results", 25, 100)?,
        call.request.text("filter"),
    );
    let pattern =
        |filter: &str| Some(filter.strip_prefix("name LIKE '")?.strip_suffix('\'')?.to_string());
    let like = filter
        .map(|it| pattern(&it).ok_or_else(|| invalid("The only filter is `name LIKE '...'`.")))
        .transpose()?;
    let (found, next) = paging::resources(call.store, "pipelines", like.as_deref(), skip, size)?;
    let items = found.iter().map(|it| described(call, it)).collect::<Result<_>>()?;
    Ok(paging::listing("statuses", items, next, "2.2"))
}

fn update(run: &Run) -> Json {
    let state = match run.phase {
        Phase::Queued => "QUEUED",
        Phase::Running => "RUNNING",
        Phase::Ended(Outcome::Success) => "COMPLETED",
        Phase::Ended(Outcome::Canceled) => "CANCELED",
        Phase::Ended(_) => "FAILED",
    };
    json!({ "pipeline_id": run.job_id.to_string(), "update_id": run.id.to_string(), "state": state })
}
