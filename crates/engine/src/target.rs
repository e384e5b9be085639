//! The seam between the engine and every target.
//!
//! A [`Target`] lives for one attempt. Once the columns are known it gives a [`Destination`], on which each unit (the
//! run, or one file) is a [`Load`] that lands whole or not at all. The engine stores a load's intent before it
//! commits, so a later attempt can ask the target what became of it.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{
    Commit, Counts, DirtyRecord, Error, LedgerChange, LedgerEntry, LedgerScope, Lookup, Result, RunFile,
};
use longshore_records::{Batch, Encoder, Schema, TableColumns};

use crate::{Replaced, TargetLedger};

/// Where one run's records go. Dropping it, with its destination and loads, closes its connections.
#[async_trait]
pub trait Target: Send + Sync {
    /// The columns that the target has before `prepare`, if it has any of its own.
    async fn columns(&self) -> Result<Option<TableColumns>> {
        Ok(None)
    }

    /// Whether what precedes a load may remove what the target holds.
    fn setup_may_erase(&self) -> bool {
        false
    }

    /// Finds the target's own ledger, or makes it. Loads that begin after this can write to it.
    async fn open_ledger(&self) -> Result<TargetLedger> {
        Ok(TargetLedger::default())
    }

    /// True only if the target is known to hold no record.
    async fn is_empty(&self) -> Result<bool> {
        Ok(false)
    }

    /// Runs what precedes any load, and finds each column's place. Not called by a run that has no files.
    async fn prepare(&self, schema: &Schema) -> Result<Arc<dyn Destination>>;

    /// Ends the sessions that earlier attempts of this run still hold, with their locks, and gives their ids. It must
    /// come before this attempt's first load, whose session it would take for one of them.
    async fn end_stale_sessions(&self) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    /// Tells what became of a commit stored as `Writing` or `Committing`, and makes sure that it stays so.
    /// A retryable error means that the target can't tell yet.
    async fn resolve(&self, commit: &Commit) -> Result<Resolution>;

    /// Removes what is left of a commit once it is stored as `Withdrawn`, and no sooner: until then, what is left
    /// may be the proof that it did not land. It may be called again.
    async fn sweep(&self, _commit: &Commit) -> Result<()> {
        Ok(())
    }

    /// Does what follows a commit, and lists the files that it wrote and removed. It may be called again.
    async fn finish(&self, commit: &Commit) -> Result<Vec<RunFile>>;

    /// Does what follows all of a run's commits, and lists the files that it wrote. With `is_news` false, the run has
    /// only found its files landed already, and this makes up for what an earlier run may have left undone.
    async fn conclude(&self, _is_news: bool) -> Result<Vec<RunFile>> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Landed,
    NotLanded,
}

/// A target whose columns are known.
#[async_trait]
pub trait Destination: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// Makes the bytes that this destination's loads take. One for each thread that converts.
    fn encoder(&self) -> Box<dyn Encoder>;

    /// Opens the load of one unit: empty for the whole run, else a file's path. It waits while the target has no
    /// room for another load, so the loads already open must be able to end meanwhile.
    async fn begin(&self, unit: &str) -> Result<Begun>;

    /// As [`Self::begin`], for a load that also deletes these files' earlier rows. Only tables are asked to delete any.
    async fn begin_replacing(&self, unit: &str, _replaced: &[Replaced]) -> Result<Begun> {
        self.begin(unit).await
    }
}

/// What the engine must know to feed a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// The most loads worth opening at once.
    pub max_loads: usize,
    /// Whether a load must get all of one file's batches before any of the next file's.
    pub in_file_order: bool,
    /// The memory in batches that one load keeps after `write` has returned, give or take one batch.
    pub held_bytes: usize,
}

pub enum Begun {
    Load(Box<dyn Load>),
    /// An earlier attempt committed this unit, with these counts.
    AlreadyLanded(Counts),
}

/// Records on their way to the target, unseen until the commit. Dropping a load abandons it.
#[async_trait]
pub trait Load: Send {
    /// What [`Target::resolve`] needs. Unless null, it is stored as `Writing` before the first write. After `seal` it
    /// is stored as `Committing`.
    fn intent(&self) -> serde_json::Value;

    /// Returns the rows that the target refused, of this batch or earlier ones. A file's batches come in order.
    async fn write(&mut self, batch: Batch) -> Result<Vec<DirtyRecord>>;

    /// Does everything but the commit itself, and returns the last refused rows.
    async fn seal(&mut self) -> Result<Vec<DirtyRecord>>;

    /// Once it is sealed: the target's ledger as part of this load, if it can be.
    fn ledger(&mut self) -> Option<&mut dyn LoadLedger> {
        None
    }

    async fn commit(self: Box<Self>, counts: Counts) -> Result<(), CommitError>;

    /// Leaves the target as it was. It is prompt, and may follow a `write` or `seal` that was dropped half-way.
    async fn abort(self: Box<Self>);
}

/// A ledger inside a load: what is written lands with the load's records, or not at all.
#[async_trait]
pub trait LoadLedger: Send {
    async fn entries(&mut self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>>;

    /// False if another load has taken one of the versions or claims. This one must then be aborted.
    async fn write(&mut self, change: &LedgerChange) -> Result<bool>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommitError {
    /// Nothing landed.
    Refused(Error),
    /// It may have landed. Only [`Target::resolve`] can tell.
    InDoubt(Error),
}
