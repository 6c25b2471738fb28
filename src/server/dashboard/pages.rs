//! The templates and the files that pages load, which are embedded in the binary.

use std::sync::LazyLock;

use anyhow::Result;
use axum::response::{IntoResponse, Redirect, Response};
use include_dir::{Dir, include_dir};
use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;

use super::words;
use crate::server::errors::missing;
use crate::server::reply;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/server/dashboard/files");

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_loader(|name| {
        Ok(FILES.get_file(name).and_then(|file| file.contents_utf8()).map(String::from))
    });
    environment.add_filter("span", crate::engine::view::span);
    environment.add_filter("ago", words::from_now);
    environment.add_filter("utc", words::utc);
    environment.add_function("new_id", || uuid::Uuid::new_v4().to_string());
    environment
});

pub(super) fn page(status: u16, template: &str, values: impl Serialize) -> Result<Response> {
    let html = TEMPLATES.get_template(template)?.render(Serde(values))?;
    Ok(reply::typed(status, reply::HTML, html))
}

pub(super) fn go_to(path: &str) -> Response {
    Redirect::to(path).into_response()
}

/// A template is never sent as it is.
pub(super) fn asset(name: &str) -> Result<Response> {
    let content_type = match name.rsplit_once('.') {
        Some((_, "css")) => "text/css",
        Some((_, "js")) => "text/javascript",
        Some((_, "svg")) => "image/svg+xml",
        _ => return Err(missing("This file")),
    };
    let file = FILES.get_file(name).ok_or_else(|| missing("This file"))?;
    Ok(reply::typed(200, content_type, file.contents()))
}
