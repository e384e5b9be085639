//! The seam to a ledger of files, which a database keeps beside its tables and the state keeps for all other targets.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{LedgerChange, LedgerEntry, LedgerScope, LoadedFile, Lookup, Result};

/// The entries that count. Retired ones are never returned.
#[async_trait]
pub trait Ledger: Send + Sync {
    /// The stamps of the entries at these locations, which is all that a poll of unchanged files needs.
    async fn stamps(&self, scope: LedgerScope, locations: &[i64]) -> Result<HashSet<i64>>;

    async fn entries(&self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>>;

    /// A target's own ledger returns false, with nothing changed, if another run has taken one of the versions or
    /// claims. The state's checks neither, and always returns true.
    async fn write(&self, change: &LedgerChange) -> Result<bool>;

    /// Retires the entries of a table that was found empty. Marked files stay, since they never had rows.
    async fn retire_emptied(&self, scope: LedgerScope, emptied: Emptied<'_>) -> Result<()>;
}

/// The ledger in Longshore's own state.
#[async_trait]
pub trait StateLedger: Ledger {
    /// True only if the target's own ledger has all that this one has, so that this one need not be consulted.
    async fn has_only_copies(&self, _scope: LedgerScope) -> Result<bool> {
        Ok(false)
    }

    /// What the job remembers of these paths from before there were digests.
    async fn undigested(&self, paths: &[String]) -> Result<Vec<LoadedFile>>;

    async fn drop_undigested(&self, paths: &[String]) -> Result<()>;

    /// Takes the retired entries of a file, or of an `archive!entry`, out of searches too.
    async fn erase(&self, scope: LedgerScope, location: i64, path: &str) -> Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub struct Emptied<'a> {
    /// As [`LedgerEntry::target`] has it.
    pub target: &'a str,
    /// The job may empty the table itself, so files that `afterLoad` has yet to take away stay too.
    pub spares_due: bool,
}

/// What a target contributes to its ledger.
#[derive(Default)]
pub struct TargetLedger {
    /// The schema that a table's name leads to when it has none.
    pub schema: Option<String>,
    /// None where the target can't keep one, so that the state must.
    pub ledger: Option<Arc<dyn Ledger>>,
}

/// A file whose rows a load deletes before it adds its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replaced {
    /// The value that the rows have in the `meta: file` column.
    pub file: String,
    /// How many rows the delivery wrote, if that is known. Any more are another delivery's.
    pub records: Option<u64>,
}
