//! The state database, on SQLite or PostgreSQL.
//!
//! Each query is written once and sent through sqlx's `Any` driver. Each public method is atomic, so what
//! must change together (a run and its alerts, a job's next time and its runs) cannot be torn apart by a crash.
//! Transactions lock a job before its runs, never the other way round.

mod accounts;
mod alerts;
mod apply;
mod attention;
mod audit;
mod calendars;
mod clock;
mod conditions;
mod credentials;
mod error;
mod feeds;
mod files;
mod health;
mod jobs;
mod leadership;
mod migrations;
mod open;
mod outbox;
mod overview;
mod page;
mod retention;
mod runs;
mod sources;
mod sql;
mod vault;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use accounts::Account;
pub use apply::{Application, ApplyOutcome};
pub use attention::JobConcern;
pub use audit::{Actor, AuditFilter, Audited, JobRevision};
use chrono::{DateTime, Utc};
pub use clock::Clock;
pub use conditions::{CreationKey, IfMatch};
pub use error::{Error, Result};
pub use health::Outage;
pub use jobs::{JobFilter, StoredJob};
pub use leadership::Leadership;
pub use open::Location;
pub use outbox::Alert;
pub use overview::{JobHealth, QuarterTotals};
pub use page::{Page, PageRequest};
pub use runs::*;
pub use sources::StoredSource;
pub use sql::digest_of;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyPool, SqlSafeStr};
use tokio::sync::watch;

use crate::health::Health;
use crate::sql::{Sql, Transaction};
use crate::vault::Vault;

/// A handle on the state database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    readers: AnyPool,
    /// On SQLite a pool of one, so that writers queue in this process and never meet a busy database.
    writers: AnyPool,
    /// On PostgreSQL, the connections whose planner is set for frequent statements that go by keys.
    keyed: Option<AnyPool>,
    group_commit: Arc<GroupCommit>,
    health: Arc<Health>,
    /// The database's file, on SQLite.
    file: Option<Arc<PathBuf>>,
    /// Identifies this daemon's latest period as the active one, on PostgreSQL.
    term: watch::Sender<Option<String>>,
    vault: Arc<Vault>,
    clock: Clock,
    changes: watch::Sender<()>,
}

impl Store {
    pub fn now(&self) -> DateTime<Utc> {
        self.clock.now()
    }

    /// Ticks when this process has changed when or whether a run is due, or may have stored an alert.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Whether `path` is, or leads to, the state database's own file.
    pub fn is_own_file(&self, path: &Path) -> bool {
        self.file.as_deref().is_some_and(|own| path.canonicalize().is_ok_and(|path| path == *own))
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
        if let Some(pool) = &self.keyed {
            pool.close().await;
        }
    }

    pub(crate) async fn read(&self) -> Result<PoolConnection<Any>> {
        Ok(self.readers.acquire().await?)
    }

    /// Never call this while holding another transaction: on SQLite it would wait for itself.
    pub(crate) async fn write(&self) -> Result<Transaction> {
        if self.file.is_none() {
            return Ok(self.writers.begin().await?);
        }
        let db = self.writers.acquire().await?;
        self.health.note_asking_for_lock();
        let tx = Transaction::begin(db, Some("BEGIN IMMEDIATE".into_sql_str())).await?;
        self.health.note_got_lock();
        Ok(tx)
    }

    /// As [`Self::read`], for what every step or request runs. Such a statement must have an index for its keys
    /// and its order.
    async fn read_by_key(&self) -> Result<PoolConnection<Any>> {
        Ok(self.keyed.as_ref().unwrap_or(&self.readers).acquire().await?)
    }

    /// As [`Self::write`], on the terms of [`Self::read_by_key`].
    async fn write_by_key(&self) -> Result<Transaction> {
        match &self.keyed {
            Some(pool) => Ok(pool.begin().await?),
            None => self.write().await,
        }
    }

    /// Runs one statement as a transaction of its own, and says how many rows it changed.
    async fn change(&self, statement: Sql) -> Result<u64> {
        let mut tx = self.write().await?;
        let changed = statement.execute(&mut tx).await?;
        tx.commit().await?;
        Ok(changed)
    }

    async fn commit_and_wake(&self, tx: Transaction) -> Result<()> {
        tx.commit().await?;
        self.changes.send_replace(());
        Ok(())
    }
}

/// An id that sorts after those made before it.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}
