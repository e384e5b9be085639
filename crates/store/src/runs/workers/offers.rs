//! Steps that wait for a worker. A run stays `queued` or `waiting` until one accepts its step.

use longshore_model::Job;
use longshore_model::machine::RunMachine;

use crate::runs::queue::Capacity;
use crate::runs::row::{RunRow, frozen_job};
use crate::runs::steps::current;
use crate::sql::{Db, sql};
use crate::{Lease, Result, Store};

impl Store {
    /// As [`Self::begin_steps`], for steps that begin only when a worker accepts them.
    pub async fn offer_steps(&self, slots: usize) -> Result<Vec<Lease>> {
        self.lease_steps(Capacity { slots, shares_connections: false }, |machine, _, _| machine.offer_step()).await
    }

    /// False if the lease is stale or another worker has it, so a step that is delivered twice runs once.
    pub async fn accept_offer(&self, lease: &Lease) -> Result<bool> {
        let Some((mut tx, mut row)) = self.write_under(lease).await? else { return Ok(false) };
        let job = frozen_job(&mut tx, &lease.run).await?.json("spec")?;
        if !row.machine.accept_offer(&job, self.now()) {
            return Ok(false);
        }
        row.save(&mut tx).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// `None` if the lease is stale.
    pub async fn machine(&self, lease: &Lease) -> Result<Option<RunMachine>> {
        current(&mut *self.read().await?, lease).await
    }

    /// Shows what the step waits for, as its run's `reason`.
    pub async fn explain(&self, lease: &Lease, reason: Option<String>) -> Result<()> {
        let Some((mut tx, mut row)) = self.write_under(lease).await? else { return Ok(()) };
        row.machine.run.reason = reason;
        row.save(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// The `workerGroup` of the job as the run keeps it.
    pub async fn group_of_run(&self, run_id: &str) -> Result<Option<String>> {
        Ok(frozen_job(&mut *self.read().await?, run_id).await?.json::<Job>("spec")?.worker_group)
    }

    /// The `workerGroup` of the first job, by name, that reads or writes this data source.
    pub async fn group_of_source(&self, name: &str) -> Result<Option<String>> {
        let first = sql("SELECT spec FROM jobs WHERE reader_source = $1 OR writer_source = $1 ORDER BY name LIMIT 1");
        let row = first.bind(name).optional(&mut *self.read().await?).await?;
        Ok(row.map(|row| row.json::<Job>("spec")).transpose()?.and_then(|job| job.worker_group))
    }
}

/// Puts the job's runs that no worker has started back in the queue, so that they follow the job as it is now.
pub(crate) async fn withdraw_offers(db: &mut Db, job: &str) -> Result<()> {
    let open = sql("SELECT run, tally, epoch FROM runs WHERE job = $1 AND state = 'queued' AND due_at IS NULL");
    for row in open.bind(job).locking().all(db).await? {
        let mut row = RunRow::of(&row)?;
        if row.machine.withdraw_offer() {
            row.save(db).await?;
        }
    }
    Ok(())
}
