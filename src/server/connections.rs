//! Takes connections, only so many at once, and closes those that say nothing.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::runtime::open_files;

/// For a request's head, also on a connection that is kept open, and for each piece of its body.
pub(super) const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const LONGEST_CONNECTION: Duration = Duration::from_secs(3600);
const AFTER_A_FAILURE: Duration = Duration::from_millis(100);

/// Further connections wait in the system's queue.
pub(super) async fn serve(listener: TcpListener, routes: axum::Router) -> Result<()> {
    let places = Arc::new(Semaphore::new(open_files::most_connections()));
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(LONGEST_SILENCE);
    loop {
        let place = places.clone().acquire_owned().await?;
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(AFTER_A_FAILURE).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(routes.clone());
        let connection = protocol.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            // A client that stops reading is caught only by this.
            tokio::time::timeout(LONGEST_CONNECTION, connection).await.ok();
            drop(place);
        });
    }
}
