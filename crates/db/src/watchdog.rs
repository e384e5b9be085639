//! Telling a server that is busy from one that is gone.
//!
//! A statement may rightly take hours, so it has no time limit. While one is slow, a second connection asks now and
//! then whether the session still exists. A second connection is also what ends a session that waits for a lock: the
//! server would not notice its socket closing.

use std::sync::Arc;
use std::time::Duration;

use longshore_model::{DataSource, ErrorCode};
use tokio::time::{sleep, timeout};

use super::database::{Database, Row};
use super::fault::Fault;

/// Bounds the time that logging in takes.
pub async fn connect_within<T>(
    source: &DataSource,
    connect: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    timeout(source.timeout(), connect).await.unwrap_or_else(|_| Err(silence(source.timeout())))
}

pub fn address(source: &DataSource) -> String {
    format!("the data source `{}` ({}:{})", source.name, source.host(), source.port())
}

pub struct Watchdog {
    pub database: Arc<dyn Database>,
    /// How long a statement runs before its session is checked, and how long the answer may take.
    pub wait: Duration,
    /// A query that gives a row while the session exists.
    pub find: String,
    /// A statement that ends the session.
    pub kill: String,
}

impl Watchdog {
    pub async fn watch<T>(&self, work: impl Future<Output = T>) -> Result<T, Fault> {
        tokio::select! {
            biased;
            done = work => Ok(done),
            fault = self.until_gone() => Err(fault),
        }
    }

    pub async fn kill(&self) {
        if let Err(fault) = self.ask(&self.kill).await {
            tracing::debug!("an abandoned database session could not be ended: {}", fault.message);
        }
    }

    async fn until_gone(&self) -> Fault {
        loop {
            sleep(self.wait).await;
            match self.ask(&self.find).await {
                Ok(Some(rows)) if rows.is_empty() => return Fault::new(ErrorCode::Connection, "the link was lost"),
                Err(fault) if fault.is_unanswered() => return fault,
                _ => {}
            }
        }
    }

    /// None if the login worked and the query did not. A pooler with no connection to spare lets a client in and
    /// keeps it waiting, and that says nothing of the session.
    async fn ask(&self, sql: &str) -> Result<Option<Vec<Row>>, Fault> {
        let connected = timeout(self.wait, self.database.clone().connect()).await;
        let mut session = connected.unwrap_or_else(|_| Err(silence(self.wait)))?;
        let Ok(Ok(rows)) = timeout(self.wait, session.query(sql)).await else { return Ok(None) };
        session.close().await;
        Ok(Some(rows))
    }
}

fn silence(wait: Duration) -> Fault {
    Fault::new(ErrorCode::Timeout, format_args!("the server did not answer within its `timeout`, {wait:?}"))
}
