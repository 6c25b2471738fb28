//! A request's way: it is admitted, read, and handed to the API, the webhook or the dashboard.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use axum::extract::{DefaultBodyLimit, Request as HttpRequest, State};
use axum::response::Response;
use serde::Serialize;

use super::body::LARGEST_UPLOAD;
use super::call::{Call, Server};
use super::errors::HttpError;
use super::request::Request;
use super::{api, connections, dashboard, git_webhook, reply};
use crate::store::Store;

const MOST_THREADS: usize = 64;
/// These get their errors as JSON, and any other path a page.
const PATHS_FOR_PROGRAMS: [&str; 5] = ["/api/", "/auth/", "/webhooks/", "/health", "/.well-known/"];

thread_local! {
    /// Each handler's thread has a connection of its own.
    static STORE: OnceCell<Store> = const { OnceCell::new() };
}

impl Server {
    /// Answers requests until the process ends.
    pub fn listen(self, listener: std::net::TcpListener) -> Result<()> {
        let routes = axum::Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
            .with_state(Arc::new(self));
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MOST_THREADS)
            .build()?;
        runtime.block_on(async {
            connections::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        })
    }
}

async fn answer(State(server): State<Arc<Server>>, request: HttpRequest) -> Response {
    let start = Instant::now();
    let method = request.method().clone();
    let path = request.uri().path().to_string();
    let page = request.uri().path_and_query().filter(|_| method == "GET" && path != "/login");
    let page = page.map(|page| page.to_string());
    let response = match admit_and_handle(server, request).await {
        Ok(response) => response,
        Err(error) if PATHS_FOR_PROGRAMS.iter().any(|start| path.starts_with(start)) => {
            api::refusal(&path, HttpError::of(&error))
        }
        Err(error) => dashboard::refusal(page.as_deref(), HttpError::of(&error)),
    };
    let status = response.status().as_u16();
    // Never the query, which may hold the token.
    tracing::debug!(%method, path, status, milliseconds = start.elapsed().as_millis(), "answered");
    reply::guarded(response)
}

/// No body is read before the caller is known.
async fn admit_and_handle(server: Arc<Server>, request: HttpRequest) -> Result<Response> {
    server.access.admit(&request)?;
    let request = Request::read(request, &server.state).await?;
    tokio::task::spawn_blocking(move || STORE.with(|store| handle(&server, store, &request)))
        .await?
}

fn handle(server: &Server, own_store: &OnceCell<Store>, request: &Request) -> Result<Response> {
    let store = match own_store.get() {
        Some(store) => store,
        None => {
            let opened = Store::open(&server.state)?;
            own_store.get_or_init(|| opened)
        }
    };
    let call = Call { server, store, request };
    match (request.method.as_str(), &request.segments()[..]) {
        ("GET" | "HEAD", ["health"]) => health(server),
        ("POST", ["webhooks", "git"]) => reply::ok(git_webhook::receive(&call)?),
        (_, ["api" | "auth" | ".well-known", ..]) => api::route(&call),
        _ if request.header("accept-encoding").contains("gzip") => {
            reply::compressed(dashboard::route(&call)?)
        }
        _ => dashboard::route(&call),
    }
}

#[derive(Serialize)]
struct Health {
    status: &'static str,
}

/// The engine itself answers, so one that hangs does not look healthy.
fn health(server: &Server) -> Result<Response> {
    if server.engine.ask(|service| Ok(service.is_draining()))? {
        return reply::json(503, Health { status: "draining" });
    }
    reply::ok(Health { status: "ok" })
}
