//! The REST routes.

mod airflow;
mod catalog;
mod files;
mod jobs;
mod paging;
mod pipelines;
mod runs;

use anyhow::Result;
use axum::response::Response;
use serde_json::json;

use super::Call;
use super::exchange::{self, Refusal, decoded, refuse};
use crate::workspace::Workspace;

pub(super) fn route(call: &Call) -> Result<Response> {
    let (method, segments) = (call.request.method.as_str(), call.request.segments());
    let answer = match (method, &segments[..]) {
        (_, ["api", version @ ("2.0" | "2.1" | "2.2"), "jobs", action @ ..]) => {
            match (method, action) {
                ("POST", ["create"]) => jobs::create(call, version),
                ("POST", ["reset"]) => jobs::reset(call, version),
                ("POST", ["update"]) => jobs::update(call),
                ("POST", ["delete"]) => jobs::delete(call),
                ("GET", ["get"]) => jobs::get(call, version),
                ("GET", ["list"]) => jobs::list(call, version),
                ("POST", ["run-now"]) => runs::run_now(call),
                ("POST", ["runs", "submit"]) => runs::submit(call, version),
                ("GET", ["runs", "get"]) => runs::get(call, version),
                ("GET", ["runs", "list"]) => runs::list(call, version),
                ("GET", ["runs", "get-output"]) => runs::output(call),
                ("POST", ["runs", "cancel"]) => runs::cancel(call),
                ("POST", ["runs", "cancel-all"]) => runs::cancel_all(call),
                ("POST", ["runs", "repair"]) => runs::repair(call),
                ("POST", ["runs", "delete"]) => runs::delete(call),
                _ => Err(no_route(call)),
            }
        }
        ("GET", ["api", "2.0", "preview", "scim", "v2", "Me"]) => {
            call.server.workspace.current_user()
        }
        ("GET", [".well-known", "databricks-config"]) => Ok(json!({ "workspace_id": "0" })),
        (_, ["api", "2.0", "workspace" | "workspace-files" | "fs", ..]) => {
            return files::route(call, method, &segments[2..]);
        }
        (_, ["api", "2.0", "pipelines", rest @ ..]) => pipelines::route(call, method, rest),
        (_, ["api", "2.0", "permissions", object @ ..]) => {
            catalog::permissions(call, method, &decoded(object))
        }
        (_, ["api", "2.1", "unity-catalog", "permissions", securable @ ..]) => {
            catalog::grants(call, method, &decoded(securable))
        }
        (_, ["api", "2.1", "unity-catalog", kind @ ("schemas" | "volumes"), name @ ..]) => {
            catalog::object(call, method, kind, &decoded(name))
        }
        ("POST", ["auth", "token"]) => airflow::token(call),
        ("POST", ["api", version @ ("v1" | "v2"), "dags", dag, "dagRuns"]) => {
            airflow::trigger(call, version, &decoded(&[dag]))
        }
        ("GET", ["api", version @ ("v1" | "v2"), "dags", dag, "dagRuns", run]) => {
            airflow::get(call, version, &decoded(&[dag]), &decoded(&[run]))
        }
        _ => Err(no_route(call)),
    };
    answer.map(|value| exchange::json(200, &value))
}

fn no_route(call: &Call) -> anyhow::Error {
    refuse(
        404,
        "ENDPOINT_NOT_FOUND",
        format!(
            "`bundle serve` has no {} /{}.",
            call.request.method,
            call.request.segments().join("/")
        ),
    )
}

pub(super) fn refusal(path: &str, error: &anyhow::Error) -> Response {
    let Refusal { status, code, message } = Refusal::of(error);
    let is_airflow = path.starts_with("/api/v") || path.starts_with("/auth/");
    exchange::json(
        status,
        &if is_airflow {
            json!({ "type": "about:blank", "title": code, "status": status, "detail": message })
        } else {
            json!({ "error_code": code, "message": message })
        },
    )
}
