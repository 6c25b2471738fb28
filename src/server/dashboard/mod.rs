//! The dashboard: pages rendered here, and a small script that keeps them fresh. Templates escape all that they print.

mod jobs;
mod run;
mod words;

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use axum::response::{IntoResponse, Redirect, Response};
use include_dir::{Dir, include_dir};
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use super::Call;
use super::exchange::{Refusal, missing, refuse, reply};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/server/dashboard/files");

static TEMPLATES: LazyLock<minijinja::Environment<'static>> = LazyLock::new(|| {
    let mut environment = minijinja::Environment::new();
    environment.set_loader(|name| {
        Ok(FILES.get_file(name).and_then(|file| file.contents_utf8()).map(String::from))
    });
    environment.add_filter("span", crate::engine::view::span);
    environment.add_filter("ago", words::from_now);
    environment.add_filter("utc", words::utc);
    environment
});

fn page(status: u16, name: &str, values: Json) -> Result<Response> {
    Ok(reply(
        status,
        "text/html; charset=utf-8",
        TEMPLATES.get_template(name)?.render(Serde(values))?,
    ))
}

fn go_to(path: &str) -> Response {
    Redirect::to(path).into_response()
}

pub(super) fn route(call: &Call) -> Result<Response> {
    match (call.request.method.as_str(), &call.request.segments()[..]) {
        ("GET", []) => jobs::list(call),
        ("GET", ["jobs" | "pipelines", id]) => jobs::show(call, id),
        ("POST", ["jobs", id, "run"]) => jobs::start(call, id),
        ("POST", ["jobs", id, action @ ("pause" | "resume")]) => {
            jobs::set_paused(call, id, *action == "pause")
        }
        ("GET", ["runs"]) => run::list(call),
        ("GET", ["runs", id]) => run::show(call, id),
        ("GET", ["runs", id, "log"]) => run::log(call, id),
        ("POST", ["runs", id, "cancel"]) => call
            .run(id)
            .and_then(|run| call.cancel(vec![run.id]))
            .map(|_| go_to(&format!("/runs/{id}"))),
        ("POST", ["runs", id, "repair"]) => run::repair(call, id),
        (_, ["login"]) => sign_in(call),
        ("GET", ["assets", name]) => {
            let kinds =
                [(".css", "text/css"), (".js", "text/javascript"), (".svg", "image/svg+xml")];
            let found =
                kinds.into_iter().find(|(end, _)| name.ends_with(end)).zip(FILES.get_file(name));
            found
                .map(|((_, kind), file)| reply(200, kind, file.contents()))
                .ok_or_else(|| missing("This file"))
        }
        _ => Err(missing("This page")),
    }
}

/// The redirect takes the token out of the address bar.
fn sign_in(call: &Call) -> Result<Response> {
    let Some(token) = call.request.text("token") else {
        return page(200, "login.html", json!({ "is_outside": true }));
    };
    ensure!(
        call.server.access.is_token(&token),
        refuse(401, "UNAUTHENTICATED", "That is not the server's token.")
    );
    let is_own = |path: &String| {
        path.starts_with('/')
            && !path.starts_with("//")
            && path.chars().all(|c| c.is_ascii_alphanumeric() || c == '/')
    };
    Ok((
        [("set-cookie", call.server.access.cookie())],
        go_to(&call.request.text("next").filter(is_own).unwrap_or("/".into())),
    )
        .into_response())
}

pub(super) fn refusal(path: &str, error: &anyhow::Error) -> Response {
    let Refusal { status, message, .. } = Refusal::of(error);
    let shown = match (status, path) {
        (401, "/login") => {
            page(status, "login.html", json!({ "is_outside": true, "message": message }))
        }
        (401, _) => page(status, "login.html", json!({ "is_outside": true, "next": path })),
        _ => page(status, "error.html", json!({ "message": message })),
    };
    shown.unwrap_or_else(|_| reply(status, "text/plain", message))
}
