//! What a run stores so that it lands once, whenever its process dies. The state database holds these as JSON.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Counts, LedgerChange, SourceFile};

/// One all-or-nothing load: the whole run or, with `commit: "file"`, one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    /// Unique within the run: empty for the whole run, else the file's path.
    pub unit: String,
    pub phase: CommitPhase,
    /// What the target needs to resolve this commit or clean up after it, in a form of the target's own.
    pub intent: serde_json::Value,
    pub files: Vec<SourceFile>,
    pub counts: Counts,
    /// What it does to the ledger, from `Committing` until it is finished. None in commits from before the ledger.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<Arc<LedgerChange>>,
}

impl Commit {
    /// As it is kept once it is `Committed`, and the ledger has its entries.
    pub fn after_ledger(&self) -> Self {
        let ledger = self.ledger.as_ref().map(|change| change.remainder().into());
        Self { ledger, ..self.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CommitPhase {
    /// The target may hold something hidden, which recovery removes.
    Writing,
    /// The commit may have happened. Only the target can tell.
    Committing,
    /// It happened. What follows a commit may not have.
    Committed,
    Finished,
    /// It did not happen. What it left hidden was the evidence of that, and may now be removed.
    Withdrawn,
    /// It did not happen, and nothing of it is left.
    Abandoned,
}

impl CommitPhase {
    pub fn has_landed(self) -> bool {
        matches!(self, Self::Committed | Self::Finished)
    }
}

/// A commit that may or may not have happened, and whose it is.
#[derive(Clone, Debug)]
pub struct CommitInDoubt {
    pub job: String,
    pub run_id: String,
    pub commit: Commit,
}

/// What a run that waits for its files to hold still has seen so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Watch {
    pub began_at: DateTime<Utc>,
    /// When the list last gained, lost or changed a file.
    pub changed_at: DateTime<Utc>,
    pub files: Vec<SourceFile>,
}
