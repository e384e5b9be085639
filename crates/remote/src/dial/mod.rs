//! How a socket to a server is made. Every protocol connects through a [`Dialer`], and gets a plain TCP stream.

mod direct;
mod proxy;

use async_trait::async_trait;
use longshore_model::{DataSource, Error, Result};
use tokio::net::TcpStream;

pub(crate) use self::direct::Direct;
pub(crate) use self::proxy::ThroughProxy;
use crate::link::server;

#[async_trait]
pub trait Dialer: Send + Sync {
    /// Each hop has the source's `timeout`. An error's message is only the cause, and says which hop failed.
    async fn dial(&self, host: &str, port: u16) -> Result<TcpStream>;
}

/// Connects to the source's own `host` and `port`.
pub async fn dial_source(dialer: &dyn Dialer, source: &DataSource) -> Result<TcpStream> {
    dialer.dial(source.host(), source.port()).await.map_err(|error| unreachable_server(source, error))
}

pub(crate) fn unreachable_server(source: &DataSource, cause: Error) -> Error {
    Error { message: format!("can't connect to {}: {}", server(source), cause.message), ..cause }
}

/// An IPv6 address without its brackets.
pub(crate) fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}
