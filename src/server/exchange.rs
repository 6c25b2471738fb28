//! A request as its handler reads it, and the ways of answering.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request as HttpRequest};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use serde_json::{Map, Value as Json};
use tempfile::NamedTempFile;

use super::connections::LONGEST_SILENCE;
use crate::language::reference::as_text;
use crate::plan::PlanError;

const LARGEST_BODY: usize = 10 << 20;
pub(super) const LARGEST_UPLOAD: usize = 500 << 20;
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub status: u16,
    pub code: &'static str,
    pub message: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

impl Refusal {
    pub fn of(error: &anyhow::Error) -> Refusal {
        let (status, code) = if error.is::<PlanError>() {
            (400, "INVALID_PARAMETER_VALUE")
        } else {
            (500, "INTERNAL_ERROR")
        };
        error.downcast_ref().cloned().unwrap_or_else(|| Refusal {
            status,
            code,
            message: format!("{error:#}"),
        })
    }
}

pub(super) fn refuse(status: u16, code: &'static str, message: impl Into<String>) -> anyhow::Error {
    Refusal { status, code, message: message.into() }.into()
}

pub(super) fn invalid(message: impl Into<String>) -> anyhow::Error {
    refuse(400, "INVALID_PARAMETER_VALUE", message)
}

pub(super) fn invalid_state(message: String) -> anyhow::Error {
    refuse(400, "INVALID_STATE", message)
}

/// Sets the members of `more` on an answer.
pub(super) fn overlay(view: &mut Json, more: Json) {
    if let Json::Object(members) = more {
        members.into_iter().for_each(|(name, value)| view[name] = value);
    }
}

pub(super) fn missing(what: impl std::fmt::Display) -> anyhow::Error {
    refuse(404, "RESOURCE_DOES_NOT_EXIST", format!("{what} does not exist."))
}

fn malformed(cause: impl std::fmt::Display) -> anyhow::Error {
    refuse(400, "MALFORMED_REQUEST", cause.to_string())
}

pub(super) struct Request {
    pub method: Method,
    /// Still percent-encoded.
    path: String,
    pub headers: HeaderMap,
    /// The query, with the fields of a JSON body or a form over it.
    pub arguments: Json,
    /// The body, unless it is an upload.
    pub content: Bytes,
    /// The body of a call that sends a file, or the `content` part of a multipart one.
    pub upload: Option<NamedTempFile>,
}

fn pairs(text: &[u8]) -> impl Iterator<Item = (String, Json)> {
    form_urlencoded::parse(text).map(|(name, value)| (name.into(), value.into()))
}

fn too_large(limit: usize) -> anyhow::Error {
    refuse(413, "REQUEST_TOO_LARGE", format!("The body is larger than {} MiB.", limit >> 20))
}

async fn in_time<T>(reading: impl Future<Output = T>) -> Result<T> {
    let read = tokio::time::timeout(LONGEST_SILENCE, reading).await;
    read.map_err(|_| refuse(408, "DEADLINE_EXCEEDED", "The body stopped coming."))
}

async fn copy<E: std::fmt::Display>(
    body: impl Stream<Item = Result<Bytes, E>>,
    place: &mut impl Write,
    limit: usize,
) -> Result<()> {
    let (mut body, mut length) = (std::pin::pin!(body), 0);
    while let Some(piece) = in_time(body.next()).await? {
        let piece = piece.map_err(malformed)?;
        length += piece.len();
        anyhow::ensure!(length <= limit, too_large(limit));
        place.write_all(&piece)?;
    }
    Ok(())
}

/// A piece at a time, as the client takes them.
pub(super) fn download(path: &Path) -> Result<Response> {
    let mut file = std::fs::File::open(path)?;
    let facts = file.metadata()?;
    anyhow::ensure!(facts.is_file(), invalid("A folder cannot be downloaded."));
    let pieces = std::iter::from_fn(move || {
        let mut piece = Vec::new();
        match Read::by_ref(&mut file).take(256 << 10).read_to_end(&mut piece) {
            Ok(0) => None,
            read => Some(read.map(|_| piece)),
        }
    });
    let body = Body::from_stream(futures_util::stream::iter(pieces));
    let mut response = reply(200, "application/octet-stream", body);
    response.headers_mut().insert("content-length", facts.len().into());
    Ok(response)
}

impl Request {
    pub async fn read(request: HttpRequest, folder_for_uploads: &Path) -> Result<Request> {
        let (method, path, headers) =
            (request.method().clone(), request.uri().path().to_string(), request.headers().clone());
        let mut arguments: Map<String, Json> =
            pairs(request.uri().query().unwrap_or_default().as_bytes()).collect();
        let is_file =
            path.starts_with("/api/2.0/workspace-files/") || path.starts_with("/api/2.0/fs/files/");
        let is_multipart = path == "/api/2.0/workspace/import"
            && header(&headers, "content-type").starts_with("multipart/");
        let limit = if is_file || is_multipart { LARGEST_UPLOAD } else { LARGEST_BODY };
        anyhow::ensure!(
            header(&headers, "content-length").parse().unwrap_or(0) <= limit,
            too_large(limit)
        );

        let (mut content, mut upload) = (Vec::new(), None);
        if is_multipart {
            let mut parts = Multipart::from_request(request, &()).await.map_err(malformed)?;
            let mut room = LARGEST_BODY;
            while let Some(part) = in_time(parts.next_field()).await?.map_err(malformed)? {
                let name = part.name().unwrap_or_default().to_string();
                if name == "content" {
                    let file = upload.insert(NamedTempFile::new_in(folder_for_uploads)?);
                    copy(part, file, limit).await?;
                } else {
                    let mut text = Vec::new();
                    copy(part, &mut text, room).await?;
                    room = room
                        .checked_sub(name.len() + text.len() + 64)
                        .ok_or_else(|| too_large(LARGEST_BODY))?;
                    arguments.insert(name, String::from_utf8_lossy(&text).into());
                }
            }
        } else if is_file {
            let file = upload.insert(NamedTempFile::new_in(folder_for_uploads)?);
            copy(request.into_body().into_data_stream(), file, limit).await?;
        } else {
            copy(request.into_body().into_data_stream(), &mut content, limit).await?;
            // The API takes JSON whatever its type says, since `curl -d` calls it a form.
            if !path.starts_with("/api/") && !path.starts_with("/auth/") {
                arguments.extend(pairs(&content).filter(|_| !path.starts_with("/webhooks/")));
            } else if !content.is_empty() {
                let fields = serde_json::from_slice::<Map<String, Json>>(&content);
                arguments.extend(fields.map_err(|error| {
                    malformed(format!("The body is not a JSON object: {error}"))
                })?);
            }
        }
        Ok(Request {
            method,
            path,
            headers,
            arguments: arguments.into(),
            content: content.into(),
            upload,
        })
    }

    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').filter(|it| !it.is_empty()).collect()
    }

    /// Clients send an empty value for one that is not set.
    pub fn text(&self, name: &str) -> Option<String> {
        self.arguments.get(name).filter(|it| !it.is_null()).map(as_text).filter(|it| !it.is_empty())
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| invalid(format!("Missing required field: {name}.")))
    }

    /// Airflow sends numbers as text.
    pub fn number(&self, name: &str) -> Result<Option<i64>> {
        self.text(name)
            .map(|text| {
                text.parse().map_err(|_| malformed(format!("`{name}` must be a whole number.")))
            })
            .transpose()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name).is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    pub fn field<T: serde::de::DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let given = self.arguments.get(name).filter(|it| !it.is_null());
        given.map_or(Ok(T::default()), |it| {
            T::deserialize(it).map_err(|error| malformed(format!("`{name}`: {error}")))
        })
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default()
}

/// Parts of a path as the text that they stand for.
pub(super) fn decoded(segments: &[&str]) -> String {
    percent_encoding::percent_decode_str(&segments.join("/")).decode_utf8_lossy().into()
}

pub(super) fn reply(status: u16, kind: &'static str, body: impl Into<Body>) -> Response {
    (StatusCode::from_u16(status).unwrap_or_default(), [("content-type", kind)], body.into())
        .into_response()
}

pub(super) fn json(status: u16, value: &Json) -> Response {
    reply(status, "application/json", value.to_string())
}

/// Whatever the answer holds, a browser runs none of it and shows it in no other site's frame.
pub(super) fn guarded(mut response: Response) -> Response {
    let headers = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    headers.into_iter().for_each(|(name, value)| {
        drop(response.headers_mut().insert(name, HeaderValue::from_static(value)))
    });
    response
}
