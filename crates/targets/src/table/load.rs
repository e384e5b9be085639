//! One transaction on a table.
//!
//! A task of its own does the writing, so the server is fed while the engine does other things, and a `write` that is
//! dropped half-way leaves no message half sent.

use std::time::Duration;

use async_trait::async_trait;
use longshore_db::{Lease, Session, TableName};
use longshore_engine::{CommitError, Load, LoadLedger, crash_point};
use longshore_model::{Counts, DirtyRecord, ErrorCode, LedgerChange, LedgerEntry, LedgerScope, Lookup, Result};
use longshore_records::Batch;
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Instrument;

use super::batch_queue::{BatchReceiver, BatchSender};
use super::destination::TableDestination;
use super::ledger::LedgerTable;
use super::receipts::{Intent, Receipt};

/// How long an abort waits for the server. Closing goes on after that.
const ABORT_WAIT: Duration = Duration::from_secs(1);

pub struct TableLoad {
    /// First, so that it is dropped before the sender, whose end the task would take for a seal.
    stop: DropGuard,
    name: TableName,
    sender: BatchSender,
    stage: Stage,
    receipt: Option<Receipt>,
    intent: Intent,
    ledger: Option<LedgerTable>,
}

enum Stage {
    Writing(JoinHandle<(Lease, Result<()>)>),
    Sealed(Lease),
    Failed(Option<Lease>, longshore_model::Error),
}

impl TableLoad {
    pub fn start(
        destination: TableDestination,
        name: TableName,
        mut lease: Lease,
        (sender, mut queue): (BatchSender, BatchReceiver),
        receipt: Option<Receipt>,
        intent: Intent,
    ) -> Self {
        let ledger = destination.ledger();
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let write = async move {
            let outcome = tokio::select! {
                biased;
                () = stopped.cancelled() => Err(ErrorCode::Internal.because("the load was abandoned")),
                outcome = destination.write(lease.session(), &mut queue) => outcome,
            };
            (lease, outcome)
        };
        let stage = Stage::Writing(tokio::spawn(write.in_current_span()));
        Self { name, sender, stage, receipt, intent, ledger, stop: stop.drop_guard() }
    }

    fn sealed_ledger(&mut self) -> Result<(&LedgerTable, &mut dyn Session)> {
        match (&self.ledger, &mut self.stage) {
            (Some(ledger), Stage::Sealed(lease)) => Ok((ledger, lease.session())),
            (_, Stage::Failed(_, error)) => Err(error.clone()),
            _ => Err(ErrorCode::Internal.because("the load is not sealed, or has no ledger")),
        }
    }

    /// Waits for the writing task to end.
    async fn join(&mut self) -> Result<Vec<DirtyRecord>> {
        if let Stage::Writing(task) = &mut self.stage {
            self.stage = match task.await {
                Ok((lease, Ok(()))) => Stage::Sealed(lease),
                Ok((lease, Err(error))) => Stage::Failed(Some(lease), error),
                Err(panic) => Stage::Failed(None, ErrorCode::Internal.because(format!("writing failed: {panic}"))),
            };
        }
        match &self.stage {
            // Too many refusals are for the engine to report, from the rows themselves. The commit stays refused.
            Stage::Failed(_, error) if error.code != ErrorCode::DirtyLimit => Err(error.clone()),
            _ => Ok(self.sender.refused()),
        }
    }
}

#[async_trait]
impl LoadLedger for TableLoad {
    async fn entries(&mut self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        let (ledger, session) = self.sealed_ledger()?;
        ledger.entries(session, scope, lookup).await
    }

    async fn write(&mut self, change: &LedgerChange) -> Result<bool> {
        let (ledger, session) = self.sealed_ledger()?;
        ledger.write(session, change).await
    }
}

#[async_trait]
impl Load for TableLoad {
    fn intent(&self) -> Value {
        // An open transaction leaves nothing to clear away, so there is nothing to store until the commit is near.
        if matches!(self.stage, Stage::Sealed(_)) { json!(self.intent) } else { Value::Null }
    }

    async fn write(&mut self, batch: Batch) -> Result<Vec<DirtyRecord>> {
        if batch.is_empty() || self.sender.offer(batch).await { Ok(self.sender.refused()) } else { self.join().await }
    }

    async fn seal(&mut self) -> Result<Vec<DirtyRecord>> {
        self.sender.close();
        self.join().await
    }

    fn ledger(&mut self) -> Option<&mut dyn LoadLedger> {
        if self.ledger.is_some() { Some(self) } else { None }
    }

    async fn commit(self: Box<Self>, counts: Counts) -> Result<(), CommitError> {
        let mut lease = match self.stage {
            Stage::Sealed(lease) => lease,
            Stage::Failed(_, error) => return Err(CommitError::Refused(error)),
            Stage::Writing(_) => {
                return Err(CommitError::Refused(ErrorCode::Internal.because("the load is not sealed")));
            }
        };
        if let Some(receipt) = &self.receipt {
            receipt.complete(lease.session(), counts).await.map_err(CommitError::Refused)?;
        }
        crash_point("table-counted");
        if let Err(fault) = lease.session().execute("COMMIT").await {
            let outcome = if fault.is_unanswered() { CommitError::InDoubt } else { CommitError::Refused };
            return Err(outcome(fault.during(format_args!("committing to the table {}", self.name))));
        }
        lease.release();
        Ok(())
    }

    async fn abort(self: Box<Self>) {
        let Self { stage, stop, .. } = *self;
        drop(stop);
        let close = async move {
            let lease = match stage {
                Stage::Writing(task) => task.await.ok().map(|(lease, _)| lease),
                Stage::Sealed(lease) => Some(lease),
                Stage::Failed(lease, _) => lease,
            };
            if let Some(lease) = lease {
                lease.close().await;
            }
        };
        if tokio::time::timeout(ABORT_WAIT, tokio::spawn(close)).await.is_err() {
            tracing::debug!("the database has not yet ended an abandoned transaction");
        }
    }
}
