//! The two writes that every step makes: fixing its list of files, and ending. Those that come while one transaction is
//! being written share the next, so a burst of short runs costs a few statements and one flush for each group. Each
//! caller still returns only when its own write is durable.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use longshore_model::machine::Activity;
use longshore_model::{Counts, FileState, LogLine, Outcome, Run, RunFile};
use tokio::sync::oneshot;

use super::journal::replace_files;
use super::row::RunRow;
use super::transition::{Related, Transition, save_transitions};
use super::workers::forget_partitioning;
use crate::sql::Transaction;
use crate::{Lease, Result, Store};

/// A longer list would keep the others waiting.
const MAX_FILES_IN_GROUP: usize = 100;

#[derive(Default)]
pub(crate) struct GroupCommit {
    pending: Mutex<Vec<Pending>>,
    writer: tokio::sync::Mutex<()>,
}

/// Dropping one tells its caller to write alone.
struct Pending {
    write: Arc<Write>,
    reply: oneshot::Sender<Option<Run>>,
}

/// One of the two writes, or both in this order.
struct Write {
    lease: Lease,
    listing: Option<Listing>,
    end: Option<StepEnd>,
}

/// The files that a step has found.
pub struct Listing {
    pub files: Vec<RunFile>,
    pub bytes_total: u64,
}

/// A step's outcome, with its last progress.
pub struct StepEnd {
    pub outcome: Outcome,
    pub counts: Option<Counts>,
    pub log: Vec<LogLine>,
}

impl Listing {
    pub fn files_to_load(&self) -> u64 {
        self.files.iter().filter(|file| file.state == FileState::Listed).count() as u64
    }
}

impl Write {
    fn may_join_group(&self) -> bool {
        // A failure may have much evidence to store.
        let is_failure = self.end.as_ref().is_some_and(|end| matches!(end.outcome, Outcome::Failed(_)));
        !is_failure && self.listing.as_ref().is_none_or(|listing| listing.files.len() <= MAX_FILES_IN_GROUP)
    }
}

impl GroupCommit {
    fn pending(&self) -> MutexGuard<'_, Vec<Pending>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    /// The list is fixed. Earlier attempts' files and dirty records go, except those that have landed.
    pub async fn begin_reading(&self, lease: &Lease, files: &[RunFile], bytes_total: u64) -> Result<()> {
        self.write_step(lease, Some(Listing { files: files.to_vec(), bytes_total }), None).await.map(drop)
    }

    /// Applies a step's outcome, with its last progress. Returns the run, or `None` if the lease is stale.
    pub async fn end_step(
        &self,
        lease: &Lease,
        outcome: Outcome,
        counts: Option<Counts>,
        log: &[LogLine],
    ) -> Result<Option<Run>> {
        self.write_step(lease, None, Some(StepEnd { outcome, counts, log: log.to_vec() })).await
    }

    /// Does [`Self::begin_reading`], [`Self::end_step`] or both, in one transaction.
    pub async fn write_step(
        &self,
        lease: &Lease,
        listing: Option<Listing>,
        end: Option<StepEnd>,
    ) -> Result<Option<Run>> {
        let write = Arc::new(Write { lease: lease.clone(), listing, end });
        if write.may_join_group() {
            let (reply, replied) = oneshot::channel();
            self.group_commit.pending().push(Pending { write: write.clone(), reply });
            // On a task of its own, so that a caller who is cancelled doesn't undo the others' writes.
            tokio::spawn(self.clone().write_group());
            if let Ok(run) = replied.await {
                return Ok(run);
            }
        }
        let mut tx = self.write().await?;
        let Some(row) = RunRow::lock_leased(&mut tx, lease).await? else { return Ok(None) };
        Ok(self.commit_writes(tx, vec![(write, row)]).await?.pop())
    }

    /// Any write that is not made here, for whatever reason, is tried alone by its caller, who then gets the error.
    async fn write_group(self) -> Result<()> {
        let _writer = self.group_commit.writer.lock().await;
        if self.group_commit.pending().is_empty() {
            return Ok(());
        }
        let tx = self.write_by_key().await;
        let group = std::mem::take(&mut *self.group_commit.pending());
        let mut tx = tx?;
        let ids: Vec<_> = group.iter().map(|pending| pending.write.lease.run.clone()).collect();
        let mut rows: HashMap<_, _> = RunRow::lock_free(&mut tx, ids.iter()).await?;
        let mut writes = Vec::new();
        let mut replies = Vec::new();
        for Pending { write, reply } in group {
            if let Some(row) = rows.remove(&write.lease.run).filter(|row| row.is_leased_by(&write.lease)) {
                writes.push((write, row));
                replies.push(reply);
            }
        }
        for (reply, run) in replies.into_iter().zip(self.commit_writes(tx, writes).await?) {
            reply.send(Some(run)).ok();
        }
        Ok(())
    }

    /// Commits `tx`, which holds the rows, and returns the runs in the same order.
    async fn commit_writes(&self, mut tx: Transaction, mut writes: Vec<(Arc<Write>, RunRow)>) -> Result<Vec<Run>> {
        let now = self.now();
        let ids: Vec<_> = writes.iter().map(|(write, _)| write.lease.run.clone()).collect();
        let related = Related::of_runs(&mut tx, ids.iter()).await?;
        let mut lists = Vec::new();
        let mut readers = Vec::new();
        let mut transitions = Vec::new();
        for (write, row) in &mut writes {
            let id = &write.lease.run;
            let related = &related[id];
            let commits = related.commits(&mut tx, id).await?;
            if let Some(listing) = &write.listing {
                lists.push((id.as_str(), listing.files.as_slice()));
                row.machine.begin_reading(listing.files_to_load(), listing.bytes_total, &commits, now);
            }
            let Some(StepEnd { outcome, counts, log }) = &write.end else {
                readers.push(&*row);
                continue;
            };
            row.machine.run.counts = counts.unwrap_or(row.machine.run.counts);
            let had_ended = row.machine.run.state.has_ended();
            if row.machine.control.activity == Activity::Partitioned {
                forget_partitioning(&mut tx, id).await?;
            }
            let event = row.machine.end_step(related.job(id)?, outcome.clone(), &commits, now);
            transitions.push(Transition { row, related, log, event, had_ended });
        }
        replace_files(&mut tx, &lists).await?;
        RunRow::save_all(&readers, &mut tx).await?;
        save_transitions(&mut tx, &mut transitions, now).await?;
        if transitions.is_empty() {
            tx.commit().await?
        } else {
            self.commit_and_wake(tx).await?
        }
        Ok(writes.into_iter().map(|(_, row)| row.machine.run).collect())
    }
}
