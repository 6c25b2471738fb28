//! `bundle serve` over HTTP: Databricks' REST API, Airflow's, a git webhook and the dashboard. Handlers are plain
//! functions on a pool of threads. They read the database themselves, and ask the engine to change a run.

pub mod access;
mod api;
mod connections;
mod control;
mod dashboard;
mod exchange;
mod git_webhook;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use axum::extract::{DefaultBodyLimit, Request as HttpRequest, State};
use axum::response::Response;
use serde_json::json;

use crate::config::settings::Settings;
use crate::engine::service::Handle;
use crate::store::Store;
use crate::workspace::Embedded;
use access::Access;
use exchange::{LARGEST_UPLOAD, Request};

const MOST_THREADS: usize = 64;

pub struct Server {
    pub state: PathBuf,
    /// Where the jobs and files that come through the API go.
    pub target: String,
    pub workspace: Embedded,
    pub settings: Settings,
    pub engine: Handle,
    pub access: Access,
}

/// One request, with all that its handler needs.
struct Call<'a> {
    server: &'a Server,
    store: &'a Store,
    request: &'a Request,
}

impl Server {
    /// Answers requests until the process ends.
    pub fn listen(self, listener: std::net::TcpListener) -> Result<()> {
        let routes = axum::Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
            .with_state(Arc::new(self));
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MOST_THREADS)
            .build()?
            .block_on(async {
                connections::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
            })
    }

    fn route(&self, request: &Request) -> Result<Response> {
        thread_local!(static STORE: OnceCell<Store> = const { OnceCell::new() });
        STORE.with(|own| {
            let store = own.get().map_or_else(
                || Store::open(&self.state).map(|store| own.get_or_init(|| store)),
                Ok,
            )?;
            let call = Call { server: self, store, request };
            match (request.method.as_str(), &request.segments()[..]) {
                ("GET" | "HEAD", ["health"]) => {
                    self.engine.ask(|service| Ok(service.is_draining)).map(|is_draining| {
                        exchange::json(
                            if is_draining { 503 } else { 200 },
                            &json!({ "status": if is_draining { "draining" } else { "ok" } }),
                        )
                    })
                }
                ("POST", ["webhooks", "git"]) => git_webhook::receive(&call),
                (_, ["api" | "auth" | ".well-known", ..]) => api::route(&call),
                _ => dashboard::route(&call),
            }
        })
    }
}

/// No body is read before the caller is known.
async fn answer(State(server): State<Arc<Server>>, request: HttpRequest) -> Response {
    let path = request.uri().path().to_string();
    let answered = async {
        server.access.admit(&request)?;
        let request = Request::read(request, &server.state).await?;
        tokio::task::spawn_blocking(move || server.route(&request)).await?
    };
    let is_for_a_program = ["/api/", "/auth/", "/webhooks/", "/health", "/.well-known/"]
        .iter()
        .any(|start| path.starts_with(start));
    let refuse = |error: anyhow::Error| {
        if is_for_a_program {
            api::refusal(&path, &error)
        } else {
            dashboard::refusal(&path, &error)
        }
    };
    exchange::guarded(answered.await.unwrap_or_else(refuse))
}
