//! The part of a run's state that users don't see.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::stored::StoredControl;
use crate::Error;

/// A retry by hand resets all of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredControl", into = "StoredControl")]
pub struct Control {
    pub activity: Activity,
    pub goal: Goal,
    pub next_step: NextStep,
    /// The last step left a commit in doubt, or landed and unfinished.
    pub has_unresolved_commit: bool,
    pub counters: Counters,
    /// Since when the run has waited for the jobs in `after`.
    pub awaits_jobs_since: Option<DateTime<Utc>>,
}

/// Whether a step is under way, and where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    #[default]
    Idle,
    InProcess,
    /// The step waits for a worker.
    Offered,
    OnWorker,
    /// Several workers are loading its files, in parts.
    Partitioned,
}

/// What the run's steps are for. Only `Load` may begin a commit; the others resolve those that exist.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Goal {
    #[default]
    Load,
    Cancel,
    /// The run fails with this error, unless its commit turns out to have landed.
    GiveUp(Error),
    /// The run has ended, and removes what it left hidden at the target. `due_at` is when the next try is.
    CleanUp {
        tries: u32,
        due_at: Option<DateTime<Utc>>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NextStep {
    #[default]
    SameAttempt,
    NewAttempt,
    /// This many steps in a row have left a commit in doubt.
    ResolveDoubt {
        tries: u32,
    },
}

/// What the run has used up. The state database holds this as JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Counters {
    pub failures: u32,
    pub marker_checks: u32,
    /// Steps in a row that a stop or a crash cut off.
    pub interruptions: u32,
}

impl Control {
    pub fn is_leased(&self) -> bool {
        self.activity != Activity::Idle
    }

    pub fn is_loading(&self) -> bool {
        self.goal == Goal::Load
    }

    pub fn cleanup_due_at(&self) -> Option<DateTime<Utc>> {
        match self.goal {
            Goal::CleanUp { due_at, .. } => due_at,
            _ => None,
        }
    }
}
