//! The two seams between the daemon and whatever touches users' servers: one for runs, one for inspections.

use std::sync::Arc;

use async_trait::async_trait;
use chrono_tz::Tz;
use longshore_engine::LedgerAccess;
use longshore_model::{
    AmendedFiles, DataSource, ErrorCode, FolderEntry, Guess, Job, LedgerOrder, Outcome, Preview, Reader, Result,
    TableInfo, TargetColumn,
};
use longshore_store::Lease;
use tokio_util::sync::CancellationToken;

use crate::Runner;
use crate::ledger::StoredLedger;
use crate::stored_step::refuse_locked;

/// Where the daemon's steps and inspections are executed: in its own process, or by workers. Only leases cross this
/// seam. Outcomes and cancels go through the store.
#[async_trait]
pub trait Executor: Send + Sync {
    /// Leases some of the runs that are next in the queue, while fewer than `slots` steps are at work.
    async fn lease_steps(&self, slots: usize) -> Result<Vec<Lease>>;

    /// Returns once the step has ended in the store, or its lease is stale. After `stop` that is prompt. After an error
    /// the step may still be open, and the caller recovers it.
    async fn execute(&self, lease: &Lease, stop: CancellationToken) -> Result<()>;

    /// Whether steps go on while no daemon runs. The next daemon then executes the open ones again, which only follows
    /// them. Otherwise it ends them as interrupted.
    fn outlives_daemon(&self) -> bool;

    /// Connects from where the steps do.
    fn inspector(&self) -> Arc<dyn Inspector>;
}

/// Inspects a data source on a user's behalf.
#[async_trait]
pub trait Inspector: Send + Sync {
    /// One that connects from that worker group, if there are workers at all.
    fn in_group(&self, _group: &str) -> Option<Arc<dyn Inspector>> {
        None
    }

    /// Connects and logs in. A pass lifts the lock-out of the stored source, if this is it.
    async fn test(&self, source: &DataSource) -> Result<()>;
    async fn browse(&self, source: &DataSource, path: &str) -> Result<Vec<FolderEntry>>;
    /// Nothing if there is no such table.
    async fn columns(&self, source: &DataSource, table: &str) -> Result<Option<Vec<TargetColumn>>>;
    async fn tables(&self, source: &DataSource) -> Result<Vec<TableInfo>>;
    /// The reader's dates are already filled in.
    async fn preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<Preview>;
    async fn guess(&self, source: &DataSource, given: &Reader) -> Result<Guess>;
    /// Marks or forgets a stored job's files, which connects to both its data sources.
    async fn amend_ledger(&self, job: &Job, order: LedgerOrder) -> Result<AmendedFiles>;
}

#[async_trait]
impl Executor for Runner {
    async fn lease_steps(&self, slots: usize) -> Result<Vec<Lease>> {
        Ok(self.store.begin_steps(slots).await?)
    }

    async fn execute(&self, lease: &Lease, stop: CancellationToken) -> Result<()> {
        let Some(step) = self.open_step(lease, None, stop).await? else { return Ok(()) };
        let Some(group) = &step.input.job.worker_group else { return step.execute(&self.engine).await };
        let message = format!(
            "the job's `workerGroup` is `{group}`, but the daemon has no `[temporal]` section, and so no workers"
        );
        step.end(Outcome::Failed(ErrorCode::InvalidConfig.because(message))).await
    }

    fn outlives_daemon(&self) -> bool {
        false
    }

    fn inspector(&self) -> Arc<dyn Inspector> {
        Arc::new(self.clone())
    }
}

#[async_trait]
impl Inspector for Runner {
    async fn test(&self, source: &DataSource) -> Result<()> {
        self.refuse_own_database(source)?;
        self.connectors.test(source).await?;
        Ok(self.store.set_lock_out(source, false).await?)
    }

    async fn browse(&self, source: &DataSource, path: &str) -> Result<Vec<FolderEntry>> {
        self.connectors.browse(source, path).await
    }

    async fn columns(&self, source: &DataSource, table: &str) -> Result<Option<Vec<TargetColumn>>> {
        self.refuse_own_database(source)?;
        self.connectors.columns(source, table).await
    }

    async fn tables(&self, source: &DataSource) -> Result<Vec<TableInfo>> {
        self.refuse_own_database(source)?;
        self.connectors.tables(source).await
    }

    async fn preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<Preview> {
        self.connectors.preview(source, reader, zone).await
    }

    async fn guess(&self, source: &DataSource, given: &Reader) -> Result<Guess> {
        self.connectors.guess(source, given).await
    }

    async fn amend_ledger(&self, job: &Job, order: LedgerOrder) -> Result<AmendedFiles> {
        let (source, target) = self.store.sources_of(job).await?;
        [&source, &target].into_iter().try_for_each(refuse_locked)?;
        self.refuse_own_database(&target.source)?;
        let access = LedgerAccess {
            job: job.clone(),
            ledger_name: self.store.ledger_name(&job.name).await?,
            dates: order.dates(job, self.store.now()),
            source: source.source,
            target: target.source,
            ledger: Arc::new(StoredLedger { store: self.store.clone(), job: job.name.clone() }),
        };
        self.engine.amend_ledger(access, order).await
    }
}
