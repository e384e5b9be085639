//! How a socket to a server is made. Every protocol connects through a [`Dialer`], and gets a plain TCP stream.

mod direct;

use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{DataSource, ErrorCode, Result};
use tokio::net::TcpStream;

use self::direct::Direct;
use crate::link::server;

#[async_trait]
pub(crate) trait Dialer: Send + Sync {
    async fn dial(&self, host: &str, port: u16) -> io::Result<TcpStream>;
}

pub(crate) fn dialer() -> Arc<dyn Dialer> {
    Arc::new(Direct)
}

/// Connects to the source's own `host` and `port`, within its `timeout`.
pub(crate) async fn dial_source(dialer: &dyn Dialer, source: &DataSource) -> Result<TcpStream> {
    let host = source.host().trim_matches(['[', ']']);
    let dialled = tokio::time::timeout(source.timeout(), dialer.dial(host, source.port())).await;
    dialled
        .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
        .map_err(|error| ErrorCode::Connection.because(format!("can't connect to {}: {error}", server(source))))
}
