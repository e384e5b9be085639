//! What the engine needs stored. It knows nothing of the state database: the runner implements this.

use async_trait::async_trait;
use longshore_model::{Commit, CommitInDoubt, DirtyRecord, Result, RunFile, Watch};

/// One run's durable record. Every write checks that the attempt is still the run's current one.
#[async_trait]
pub trait Journal: Send + Sync {
    /// The run's commits, from all its attempts.
    async fn commits(&self) -> Result<Vec<Commit>>;

    /// Stores a commit under its unit. With the phase `Committed`, its change to the ledger is made in the state too.
    ///
    /// False means refused: a newer attempt has begun or, for `Writing` and `Committing`, the run is being cancelled.
    /// Storing `Committing` is thus the leave to commit.
    async fn save_commit(&self, commit: &Commit) -> Result<bool>;

    /// Those of other runs. A journal that resolves one run before it lets the next begin has none.
    async fn commits_in_doubt(&self) -> Result<Vec<CommitInDoubt>> {
        Ok(Vec::new())
    }

    /// The last [`Entry::Watching`].
    async fn watch(&self) -> Result<Option<Watch>>;

    async fn record(&self, entry: Entry) -> Result<()>;
}

#[derive(Clone, Debug)]
pub enum Entry {
    /// None ends the wait, so that a later attempt starts its own.
    Watching(Option<Watch>),
    /// The list is fixed and the run is `running`. This replaces the files and dirty records of earlier attempts,
    /// except those of units that have landed.
    Reading {
        files: Vec<RunFile>,
        bytes_total: u64,
    },
    /// Adds these files, or replaces what is known of them.
    Files(Vec<RunFile>),
    Dirty {
        unit: String,
        records: Vec<DirtyRecord>,
    },
    /// Drops the dirty records of a unit that is to be loaded again.
    Undone {
        unit: String,
    },
    Warning(String),
}
