//! The ways of answering.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use axum::body::Body;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use tokio::runtime::Handle;

use super::errors::invalid;

pub(super) const HTML: &str = "text/html; charset=utf-8";
const DOWNLOAD_PIECE: u64 = 256 << 10;
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// `{}`, for a call that has nothing to tell.
#[derive(Serialize)]
pub(super) struct Done {}

pub(super) fn typed(status: u16, content_type: &'static str, body: impl Into<Body>) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or_default();
    (status, [("content-type", content_type)], body.into()).into_response()
}

pub(super) fn json(status: u16, answer: impl Serialize) -> Result<Response> {
    Ok(typed(status, "application/json", serde_json::to_vec(&answer)?))
}

pub(super) fn ok(answer: impl Serialize) -> Result<Response> {
    json(200, answer)
}

/// A piece at a time, as the client takes them.
pub(super) fn download(path: &Path) -> Result<Response> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    ensure!(facts.is_file(), invalid("A folder cannot be downloaded."));
    let pieces = std::iter::from_fn(move || next_piece(&file).transpose());
    let mut response = typed(
        200,
        "application/octet-stream",
        Body::from_stream(futures_util::stream::iter(pieces)),
    );
    response.headers_mut().insert("content-length", facts.len().into());
    Ok(response)
}

fn next_piece(file: &File) -> io::Result<Option<Vec<u8>>> {
    let mut piece = Vec::new();
    file.take(DOWNLOAD_PIECE).read_to_end(&mut piece)?;
    Ok(if piece.is_empty() { None } else { Some(piece) })
}

/// An open page is fetched every second or two, and is over a megabyte at 1,000 tasks. Other answers stay as they are.
pub(super) fn compressed(response: Response) -> Result<Response> {
    if response.headers().get("content-type").is_none_or(|kind| kind != HTML) {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    let page = Handle::current().block_on(axum::body::to_bytes(body, usize::MAX))?;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(&page)?;
    head.headers.insert("content-encoding", HeaderValue::from_static("gzip"));
    Ok(Response::from_parts(head, encoder.finish()?.into()))
}

/// Whatever the answer holds, a browser runs none of it and shows it in no other site's frame.
pub(super) fn guarded(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert("content-security-policy", HeaderValue::from_static(POLICY));
    headers.insert("x-content-type-options", HeaderValue::from_static("nosniff"));
    headers.insert("referrer-policy", HeaderValue::from_static("same-origin"));
    headers.insert("cache-control", HeaderValue::from_static("no-store"));
    response
}
