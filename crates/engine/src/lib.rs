//! One attempt of a run: settle what earlier ones left, plan, load, finish.
//!
//! The engine knows nothing of HTTP or of the state database, and never sleeps while it waits for files. What must
//! be durable goes through the [`Journal`]; how the attempt ended comes back as an [`Outcome`].

mod after_load;
mod arrival;
mod attempt;
mod block_queue;
mod budget;
mod channels;
mod crash;
mod empty_destination;
mod fetch;
mod file_by_file;
mod file_notices;
mod file_reader;
mod inspect;
mod journal;
mod ledger;
mod listing;
mod load;
mod markers;
mod plan;
mod progress;
mod reconcile;
mod record_counts;
mod recovery;
mod sample;
mod spread;
mod threads;
mod throttle;
mod unit;
pub mod unpack;

use std::path::PathBuf;
use std::sync::Arc;

use longshore_model::{DataSource, Job, Outcome, RunDates, RunMode, Trigger};
use longshore_remote::Remotes;
pub use longshore_remote::{HostKeys, LocalRoots};
use longshore_targets::Targets;
pub use longshore_targets::{Emptied, FILE_CRASH_POINTS, Ledger, TABLE_CRASH_POINTS};
use tokio_util::sync::CancellationToken;

use crate::attempt::Context;
use crate::budget::Budget;
pub use crate::crash::CRASH_POINTS;
pub use crate::journal::{Entry, Journal};
pub use crate::ledger::{LedgerAccess, StateLedger};
pub use crate::progress::Progress;
use crate::spread::Ran;
pub use crate::spread::{Division, Part, PartReport};
pub use crate::throttle::Pace;

#[derive(Clone, Debug)]
pub struct EngineSettings {
    /// Bytes that the records in flight may take, over all runs.
    pub memory_budget: usize,
    /// Where zips are kept while they are read.
    pub spool_dir: PathBuf,
    /// The most dirty records that are stored for one run. All are counted.
    pub dirty_records_kept: usize,
    /// If set, all that `local` and `sqlite` sources may reach.
    pub local_roots: Option<LocalRoots>,
}

impl Default for EngineSettings {
    fn default() -> Self {
        Self {
            memory_budget: budget::USUAL_BYTES,
            spool_dir: std::env::temp_dir(),
            dirty_records_kept: 10_000,
            local_roots: None,
        }
    }
}

/// What a process's runs share: connection pools and the memory budget.
#[derive(Clone)]
pub struct Engine {
    settings: Arc<EngineSettings>,
    remotes: Remotes,
    targets: Targets,
    budget: Budget,
}

/// All that the engine needs for one turn on a run.
#[derive(Clone)]
pub struct Attempt {
    pub run_id: String,
    /// With its dates not yet filled in.
    pub job: Job,
    pub dates: RunDates,
    pub trigger: Trigger,
    pub mode: RunMode,
    pub source: DataSource,
    pub target: DataSource,
    pub journal: Arc<dyn Journal>,
    pub ledger: Arc<dyn StateLedger>,
    pub progress: Arc<Progress>,
    pub cancel: CancellationToken,
}

impl Engine {
    pub fn new(settings: EngineSettings, host_keys: Arc<dyn HostKeys>) -> Self {
        let remotes = Remotes::new(host_keys, settings.local_roots.clone());
        let targets = Targets::new(remotes.clone(), settings.local_roots.clone(), settings.spool_dir.clone());
        Self { budget: Budget::new(settings.memory_budget), settings: Arc::new(settings), remotes, targets }
    }

    /// Settles earlier commits, looks once whether the files are ready, and loads them if so. Dropping the future
    /// stops the attempt as a crash would.
    pub async fn attempt(&self, attempt: Attempt) -> Outcome {
        let engine = self.clone();
        match threads::run(async move { Context::new(engine, attempt)?.run(false).await }).await {
            Ok(Ran::Ended(outcome)) => outcome,
            Ok(Ran::Divided(_)) => unreachable!("it had no leave to divide"),
            Err(halt) => halt.into(),
        }
    }

    /// Only settles and finishes earlier commits, for a run that will make no further attempt. It succeeds once
    /// none is left in doubt.
    pub async fn settle(&self, attempt: Attempt) -> Outcome {
        let engine = self.clone();
        threads::run(async move { Context::new(engine, attempt)?.settle_only().await })
            .await
            .unwrap_or_else(Outcome::from)
    }
}
