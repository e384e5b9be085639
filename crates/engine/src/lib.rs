//! One attempt of a run: resolve what earlier ones left, plan, load, finish.
//!
//! The engine knows no protocol, no format and no database. Records come from a [`Source`] and go to a [`Target`], what
//! must be durable goes through the [`Journal`], and how the attempt ended comes back as an [`Outcome`]. It never sleeps
//! while it waits for files.

mod arrival;
mod attempt;
mod block_queue;
mod budget;
mod channels;
mod commit;
mod context;
mod crash;
mod disposal;
mod empty_destination;
mod file_by_file;
mod journal;
mod ledger;
mod load;
mod meters;
mod partitions;
mod pipeline;
mod plan;
mod preview;
mod progress;
mod record_counts;
mod replay;
mod source;
mod target;
pub mod threads;
mod throttle;
mod unit;
mod waits;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use longshore_model::{DataSource, Job, Outcome, ReplayFile, Result, RunDates, RunMode, Trigger};
use tokio_util::sync::CancellationToken;

use crate::attempt::Ran;
use crate::budget::Budget;
pub use crate::budget::{DEFAULT_MEMORY_BUDGET, LargeRecordPermit, LargeRecordRoom};
pub use crate::channels::FileQueue;
use crate::commit::CommitProtocol;
use crate::context::Context;
pub use crate::crash::{CRASH_POINTS, crash_point};
pub use crate::journal::{Entry, Journal};
pub use crate::ledger::{
    ALL_LOADED, Digester, Emptied, Fingerprint, Fingerprints, Ledger, LedgerAccess, Replaced, StateLedger, TargetLedger,
};
pub use crate::meters::Meters;
pub use crate::partitions::{Division, Part, PartReport};
pub use crate::preview::preview;
pub use crate::progress::{FileProgress, Progress};
pub use crate::source::*;
pub use crate::target::*;
pub use crate::throttle::{Pace, Throttle};
pub use crate::waits::{Awaited, Waiting, Waits};

/// Gives an attempt its two ends. `job` has its dates filled in. Nothing is connected to until it is used.
#[async_trait]
pub trait Connector: Send + Sync {
    fn source(&self, attempt: &Attempt, job: &Job) -> Result<Arc<dyn Source>>;

    fn target(&self, attempt: &Attempt, job: &Job) -> Result<Box<dyn Target>>;

    /// Where a file server's paths begin, the same for all data sources that lead there.
    async fn root_of(&self, server: &DataSource) -> Result<String>;
}

/// What a process's runs share.
#[derive(Clone)]
pub struct Engine {
    connector: Arc<dyn Connector>,
    budget: Budget,
    dirty_records_kept: usize,
}

/// All that the engine needs for one attempt of a run.
#[derive(Clone)]
pub struct Attempt {
    pub run_id: String,
    /// With its dates not yet filled in.
    pub job: Job,
    /// The job's name in ledger entries, and in the paths of its query's rows. A rename leaves it as it is.
    pub ledger_name: String,
    pub dates: RunDates,
    pub trigger: Trigger,
    pub mode: RunMode,
    /// For a replay: the records that stand in for the reader's files.
    pub replay: Option<Arc<[ReplayFile]>>,
    pub source: DataSource,
    pub target: DataSource,
    pub journal: Arc<dyn Journal>,
    pub ledger: Arc<dyn StateLedger>,
    pub progress: Arc<Progress>,
    pub cancel: CancellationToken,
}

impl Engine {
    /// Records in flight may take `memory_budget` bytes over all runs. A run stores its first `dirty_records_kept`
    /// dirty records, and counts them all.
    pub fn new(connector: Arc<dyn Connector>, memory_budget: usize, dirty_records_kept: usize) -> Self {
        Self { connector, budget: Budget::new(memory_budget), dirty_records_kept }
    }

    /// Resolves earlier commits, checks once whether the files are ready, and loads them if so. Dropping the future
    /// stops the attempt as a crash would.
    pub fn attempt(&self, attempt: Attempt) -> BoxFuture<'_, Outcome> {
        Box::pin(async move {
            let engine = self.clone();
            match threads::run(async move { attempt::run(Context::new(engine, attempt)?, false).await }).await {
                Ok(Ran::Ended(outcome)) => outcome,
                Ok(Ran::Divided(_)) => unreachable!("it was not allowed to divide"),
                Err(halt) => halt.into(),
            }
        })
    }

    /// Only resolves and finishes earlier commits, for a run that will make no further attempt. It succeeds once
    /// none is left in doubt.
    pub fn resolve(&self, attempt: Attempt) -> BoxFuture<'_, Outcome> {
        Box::pin(async move {
            let engine = self.clone();
            let recovering = async move {
                let context = Context::new(engine, attempt)?;
                CommitProtocol::of(&context).recover().await
            };
            threads::run(recovering).await.map_or_else(Outcome::from, |_| Outcome::Succeeded)
        })
    }
}
