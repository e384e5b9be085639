//! Timeouts on a link to a server, and the errors that all protocols word alike.

use std::fmt::Display;

use longshore_model::{DataSource, Error, ErrorCode, Result, SourceType};

/// Waits for one step of progress.
pub(crate) async fn in_time<T>(source: &DataSource, action: &str, step: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(source.timeout(), step).await.map_err(|_| stalled(source, action))
}

/// Waits for a new connection's first exchange. A timeout here often means that the protocol is the wrong one.
pub(crate) async fn greeted<T>(source: &DataSource, exchange: impl Future<Output = T>) -> Result<T> {
    let keys = if source.kind == SourceType::Ftps { "`type`, `tls` and `port`" } else { "`type` and `port`" };
    let advised = |error: Error| error.code.because(format!("{}; if it never answers, check {keys}", error.message));
    in_time(source, "log in", exchange).await.map_err(advised)
}

pub(crate) fn stalled(source: &DataSource, action: &str) -> Error {
    let (server, timeout) = (server(source), longshore_model::Span(source.timeout()));
    ErrorCode::Timeout.because(format!("can't {action}: {server} made no progress for {timeout}, its `timeout`"))
}

pub(crate) fn lost(source: &DataSource, action: &str, cause: impl Display) -> Error {
    ErrorCode::Connection.because(format!("can't {action}: the link to {} failed: {cause}", server(source)))
}

pub(crate) fn server(source: &DataSource) -> String {
    match source.kind {
        SourceType::S3 => format!("`{}` ({})", source.name, source.endpoint()),
        _ => format!("`{}` ({}:{})", source.name, source.host(), source.port()),
    }
}
