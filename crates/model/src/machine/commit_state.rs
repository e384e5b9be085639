//! What has reached a run's target, and what is still open there.

use crate::{CommitPhase, Counts};

/// A run's commits, in sum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CommitState {
    /// Of the commits that have landed.
    pub counts: Counts,
    /// The one commit of the whole run has landed.
    pub is_whole: bool,
    pub is_in_doubt: bool,
    /// A commit has landed, and what follows it is still to be done.
    pub is_unfinished: bool,
    /// The target may hold something hidden that was never committed.
    pub has_leftovers: bool,
}

impl CommitState {
    pub fn add(&mut self, unit: &str, phase: CommitPhase, counts: Counts) {
        self.has_leftovers |= matches!(phase, CommitPhase::Writing | CommitPhase::Withdrawn);
        self.is_in_doubt |= phase == CommitPhase::Committing;
        self.is_unfinished |= phase == CommitPhase::Committed;
        if phase.has_landed() {
            self.counts += counts;
            self.is_whole |= unit.is_empty();
        }
    }

    pub fn is_unresolved(&self) -> bool {
        self.is_in_doubt || self.is_unfinished
    }

    /// Whether the run still has work to do at the target.
    pub fn is_open(&self) -> bool {
        self.is_unresolved() || self.has_leftovers
    }
}
