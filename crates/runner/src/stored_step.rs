//! A step of a run in the state database. All that it knows of the run comes from there, cancels included, so it
//! behaves the same in the daemon's process and in a worker's.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::Attempt;
use longshore_model::{
    Counts, DataSource, Error, ErrorCode, LogLine, Outcome, Result, Run, RunFile, Trigger, WaitsFor,
};
use longshore_store::{Lease, LeaseStatus, StepEnd, StepInput, Store, StoredSource};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::Runner;
use crate::journal::StoredJournal;
use crate::ledger::StoredLedger;
use crate::step::{POLL_INTERVAL, Step, StepStore};

pub(crate) struct StoredStep {
    store: Store,
    lease: Lease,
    journal: Arc<StoredJournal>,
    /// Set if this process loads only that part of the step's files.
    part: Option<u32>,
    /// The reader's and the writer's data source, if they can be used.
    sources: Option<(DataSource, DataSource)>,
}

impl Runner {
    /// `None` if the lease is stale.
    pub(crate) async fn open_step(
        &self,
        lease: &Lease,
        part: Option<u32>,
        stop: CancellationToken,
    ) -> Result<Option<Step<StoredStep>>> {
        let Some(input) = self.store.step_input(lease).await? else { return Ok(None) };
        let StepInput { machine, job, ledger_name, .. } = &input;
        let sources = self.sources(&input).await;
        let journal = Arc::new(StoredJournal::new(self.store.clone(), lease.clone(), self.dirty_records_kept));
        let replay = match machine.run.trigger {
            Trigger::Replay => Some(self.store.replay_files(&lease.run).await?.into()),
            _ => None,
        };
        let attempt = sources.clone().map(|(source, target)| Attempt {
            run_id: machine.run.id.clone(),
            job: if replay.is_some() { job.clone().for_replay() } else { job.clone() },
            ledger_name: ledger_name.clone(),
            replay,
            dates: machine.run.dates(),
            trigger: machine.run.trigger,
            mode: machine.run.mode,
            source,
            target,
            journal: journal.clone(),
            ledger: Arc::new(StoredLedger { store: self.store.clone(), job: job.name.clone() }),
            progress: Arc::default(),
            cancel: stop.child_token(),
        });
        let store =
            StoredStep { store: self.store.clone(), lease: lease.clone(), journal, part, sources: sources.ok() };
        Ok(Some(Step::new(store, input, attempt)))
    }

    /// The reader's and the writer's data source, as they are now.
    async fn sources(&self, StepInput { machine, job, commits, .. }: &StepInput) -> Result<(DataSource, DataSource)> {
        let (source, target) = self.store.sources_of(job).await?;
        // A locked-out reader must not keep a commit from being resolved.
        if !commits.is_in_doubt && !commits.is_whole && machine.control.is_loading() {
            refuse_locked(&source)?;
        }
        refuse_locked(&target)?;
        self.refuse_own_database(&target.source)?;
        Ok((source.source, target.source))
    }

    pub(crate) fn refuse_own_database(&self, source: &DataSource) -> Result<()> {
        match source.path.as_ref().is_some_and(|path| self.store.is_own_file(Path::new(path))) {
            true => Err(own_database(source)),
            false => Ok(()),
        }
    }
}

#[async_trait]
impl StepStore for StoredStep {
    async fn report(&self, counts: Option<Counts>, files: &[RunFile], log: &[LogLine]) -> Result<()> {
        match self.part {
            _ if counts.is_none() && log.is_empty() => {}
            Some(number) => self.store.report_part(&self.lease, number, counts, None, log).await?,
            None => self.store.report(&self.lease, counts, log).await?,
        }
        Ok(self.store.report_files(&self.lease, files).await?)
    }

    async fn report_stall(&self, waits_for: Option<WaitsFor>) -> Result<()> {
        // One part can't speak for the run.
        if self.part.is_some() {
            return Ok(());
        }
        Ok(self.store.report_stall(&self.lease, waits_for.as_ref()).await?)
    }

    async fn stop_requested(&self, is_loading: bool) {
        loop {
            sleep(POLL_INTERVAL).await;
            // While the store is down the step goes on. That is safe: a commit must be stored before it begins.
            match self.store.lease_status(&self.lease).await {
                Ok(LeaseStatus::Stale) => return,
                Ok(LeaseStatus::Cancelled) if is_loading => return,
                _ => {}
            }
        }
    }

    async fn end(&self, outcome: Outcome, counts: Option<Counts>, log: &[LogLine]) -> Result<Option<Run>> {
        if let (Outcome::Failed(error) | Outcome::InDoubt(error), Some((source, target))) = (&outcome, &self.sources)
            && error.code == ErrorCode::Authentication
        {
            let refused_by = if error.data_source.as_ref() == Some(&target.name) { target } else { source };
            self.store.set_lock_out(refused_by, true).await?;
        }
        let end = StepEnd { outcome, counts, log: log.to_vec() };
        Ok(self.store.write_step(&self.lease, self.journal.take_unsaved_listing(), Some(end)).await?)
    }
}

pub(crate) fn refuse_locked(stored: &StoredSource) -> Result<()> {
    let Some(until) = stored.locked_until else { return Ok(()) };
    Err(ErrorCode::Authentication.because(format!(
        "data source `{}` refused a login, so no run connects to it until {}, or until it is replaced or passes a test",
        stored.source.name,
        until.format("%H:%M:%S UTC"),
    )))
}

pub(crate) fn own_database(source: &DataSource) -> Error {
    let message = format!("data source `{}`: its `path` is one of Longshore's own databases", source.name);
    ErrorCode::InvalidConfig.because(message)
}
