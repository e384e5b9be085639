//! The two seams between the daemon and whatever touches users' servers: one for runs, one for inspections.

use std::sync::Arc;

use async_trait::async_trait;
use chrono_tz::Tz;
use longshore_engine::LedgerAccess;
use longshore_model::{
    AmendedFiles, DataSource, FolderEntry, Guess, Job, LedgerOrder, Preview, Reader, Result, TableInfo, TargetColumn,
};
use longshore_store::Turn;
use tokio_util::sync::CancellationToken;

use crate::Runner;
use crate::ledger::StoredLedger;
use crate::turn::refuse_locked;

/// Has turns taken, here or elsewhere. Only ids cross this seam: outcomes and cancels go through the store.
#[async_trait]
pub trait Executor: Send + Sync {
    /// Returns once the turn has ended in the store, or is stale. After `stop` that is prompt. After an error the turn
    /// may still be open, and the caller ends it as interrupted.
    async fn execute(&self, turn: &Turn, stop: CancellationToken) -> Result<()>;

    fn placement(&self) -> Placement {
        Placement::Here
    }
}

/// Where an executor's turns are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Here,
    /// Turns are offered, this many at a time, and outlive the daemon: the next one executes those that are open.
    Workers {
        open_turns: usize,
    },
}

/// Looks at a data source on a user's behalf.
#[async_trait]
pub trait Inspector: Send + Sync {
    /// One that looks from that worker group, if there are workers at all.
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
    /// Marks or forgets a stored job's files, which takes a look at both its ends.
    async fn amend_ledger(&self, job: &Job, order: LedgerOrder) -> Result<AmendedFiles>;
}

#[async_trait]
impl Executor for Runner {
    async fn execute(&self, turn: &Turn, stop: CancellationToken) -> Result<()> {
        Ok(self.take_turn(turn, stop).await?)
    }
}

#[async_trait]
impl Inspector for Runner {
    async fn test(&self, source: &DataSource) -> Result<()> {
        self.refuse_own_database(source)?;
        self.engine.test(source).await?;
        Ok(self.store.set_lock_out(source, false).await?)
    }

    async fn browse(&self, source: &DataSource, path: &str) -> Result<Vec<FolderEntry>> {
        self.engine.browse(source, path).await
    }

    async fn columns(&self, source: &DataSource, table: &str) -> Result<Option<Vec<TargetColumn>>> {
        self.refuse_own_database(source)?;
        self.engine.columns(source, table).await
    }

    async fn tables(&self, source: &DataSource) -> Result<Vec<TableInfo>> {
        self.refuse_own_database(source)?;
        self.engine.tables(source).await
    }

    async fn preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<Preview> {
        self.engine.preview(source, reader, zone).await
    }

    async fn guess(&self, source: &DataSource, given: &Reader) -> Result<Guess> {
        self.engine.guess(source, given).await
    }

    async fn amend_ledger(&self, job: &Job, order: LedgerOrder) -> Result<AmendedFiles> {
        let source = self.store.source(&job.reader.data_source).await?;
        let target = self.store.source(job.writer.data_source()).await?;
        [&source, &target].into_iter().try_for_each(refuse_locked)?;
        self.refuse_own_database(&target.source)?;
        let access = LedgerAccess {
            job: job.clone(),
            dates: order.dates(job, self.store.now()),
            source: source.source,
            target: target.source,
            ledger: Arc::new(StoredLedger { store: self.store.clone(), job: job.name.clone() }),
        };
        self.engine.amend_ledger(access, order).await
    }
}
