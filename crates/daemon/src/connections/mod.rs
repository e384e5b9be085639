//! The API's connections. Their number is limited, and none is kept for a client that has stopped sending or reading.

mod write_timeout;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use futures_util::{StreamExt, stream};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use self::write_timeout::WriteTimeout;
use crate::api::Problem;
use crate::config::Config;

/// Connections past the limit that are told so. Further ones are only closed.
const MAX_REFUSALS: usize = 32;
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(1);

/// Serves until `shutdown`, and returns when the requests under way have ended. `handshake` is TLS's, or nothing.
pub async fn serve<S, F>(
    mut listener: TcpListener,
    router: Router,
    config: &Config,
    shutdown: &CancellationToken,
    handshake: impl Fn(TcpStream) -> F,
) where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    F: Future<Output = io::Result<S>> + Send + 'static,
{
    let limit = usize::from(config.max_api_connections.get());
    let refusal = Router::new().fallback(move || std::future::ready(too_many(limit)));
    let mut served = JoinSet::new();
    let mut refused = JoinSet::new();
    while let Some((socket, peer)) = shutdown.run_until_cancelled(Listener::accept(&mut listener)).await {
        while served.try_join_next().is_some() || refused.try_join_next().is_some() {}
        let connection =
            |router: &Router, timeout| Connection { router: router.clone(), peer, timeout, shutdown: shutdown.clone() };
        if served.len() < limit {
            served.spawn(connection(&router, config.api_timeout.0).serve(handshake(socket)));
        } else if refused.len() < MAX_REFUSALS {
            refused.spawn(connection(&refusal, REFUSAL_TIMEOUT).serve(handshake(socket)));
        }
    }
    drop(listener);
    while served.join_next().await.is_some() {}
}

struct Connection {
    router: Router,
    peer: SocketAddr,
    /// For the handshake, for each request's head and its body, and for each write.
    timeout: Duration,
    shutdown: CancellationToken,
}

impl Connection {
    async fn serve<S: AsyncRead + AsyncWrite + Unpin + Send + 'static>(
        self,
        handshake: impl Future<Output = io::Result<S>>,
    ) {
        let Self { router, peer, timeout: patience, shutdown } = self;
        let Some(Ok(Ok(socket))) = shutdown.run_until_cancelled(timeout(patience, handshake)).await else { return };
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            answer(router.clone(), request.map(Body::new), patience)
        });
        let socket = TokioIo::new(WriteTimeout::new(socket, patience));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .serve_connection(socket, service);
        let mut connection = std::pin::pin!(connection);
        // An error here is the client's, and ends only its own connection.
        if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }
}

async fn answer(router: Router, request: Request, patience: Duration) -> Result<Response, Infallible> {
    let is_late = Arc::new(AtomicBool::new(false));
    let request = request.map(|body| with_deadline(body, Instant::now() + patience, is_late.clone()));
    let response = TowerToHyperService::new(router).call(request).await?;
    if !is_late.load(Relaxed) {
        return Ok(response);
    }
    let seconds = patience.as_secs();
    let detail = format!("the request's body did not arrive within {seconds} s (`api_timeout`)");
    Ok(closing(Problem::new(StatusCode::REQUEST_TIMEOUT, detail)))
}

fn with_deadline(body: Body, deadline: Instant, is_late: Arc<AtomicBool>) -> Body {
    if body.is_end_stream() {
        return body;
    }
    Body::from_stream(stream::unfold(body.into_data_stream(), move |mut chunks| {
        let is_late = is_late.clone();
        async move {
            let chunk = timeout_at(deadline, chunks.next()).await.unwrap_or_else(|elapsed| {
                is_late.store(true, Relaxed);
                Some(Err(axum::Error::new(elapsed)))
            });
            Some((chunk?, chunks))
        }
    }))
}

fn too_many(limit: usize) -> Response {
    let detail = format!("the daemon has {limit} connections open, which is its `max_api_connections`; try again");
    closing(Problem::unavailable(detail))
}

fn closing(problem: Problem) -> Response {
    ([(header::CONNECTION, HeaderValue::from_static("close"))], problem).into_response()
}
