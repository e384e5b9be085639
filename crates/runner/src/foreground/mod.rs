//! One run with no daemon.
//!
//! Its state is in `foreground/` in the data folder, apart from a daemon's: the ledger of files, a small database for
//! each job, and a file for each host key.
//! Only what must outlive the process is written, and never a secret.

mod database;
mod host_keys;
mod job_state;
mod journal;
mod ledger;
mod leftover;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Connectors, EngineSettings};
use futures_util::future::BoxFuture;
use host_keys::HostKeyFiles;
use job_state::JobState;
use journal::ForegroundJournal;
use ledger::{JobLedger, SharedLedger};
use leftover::OpenRun;
use longshore_engine::{Attempt, Engine, LedgerAccess, Progress};
use longshore_model::machine::RunMachine;
use longshore_model::{
    AmendedFiles, DataSource, DeliveredFile, DirtyRecord, Error, ErrorCode, FileSearch, Job, LedgerOrder, Result, Run,
    RunDates, RunMode, Trigger,
};
use longshore_store::{Clock, StepInput, new_id};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info_span};

pub(crate) use self::run::ForegroundRun;
use crate::step::Step;
use crate::stored_step::own_database;

const FOLDER: &str = "foreground";
/// The daemon's state, when it is in the same data folder.
const DAEMON_DATABASE: &str = "longshore.db";

pub struct Foreground {
    pub data_dir: PathBuf,
    pub settings: EngineSettings,
    /// Valid, with its time zone filled in.
    pub job: Job,
    pub source: DataSource,
    pub target: DataSource,
    pub dates: RunDates,
    pub mode: RunMode,
    /// The counts, as they grow.
    pub progress: Arc<Progress>,
    /// The run, whenever its state, reason or total changes.
    pub status: watch::Sender<Option<Run>>,
    pub cancel: CancellationToken,
}

pub struct Report {
    pub run: Run,
    pub dirty_records: Vec<DirtyRecord>,
}

/// Connectors that remember host keys where foreground runs do.
pub fn foreground_connectors(data_dir: &Path, settings: EngineSettings) -> Connectors {
    Connectors::new(settings, Arc::new(HostKeyFiles(data_dir.join(FOLDER).join("host-keys"))))
}

/// What foreground runs have loaded, skipped, refused or marked, newest first.
pub async fn search_foreground_files(data_dir: &Path, search: FileSearch, limit: usize) -> Result<Vec<DeliveredFile>> {
    SharedLedger::open(&data_dir.join(FOLDER))?.search(search, limit).await
}

impl Foreground {
    /// Takes the run to its end. Whatever goes wrong is in the run's `error`.
    pub fn run(self) -> BoxFuture<'static, Report> {
        Box::pin(async move {
            let mut machine =
                RunMachine::queued(new_id(), &self.job.name, Trigger::Manual, self.dates, Clock::system().now());
            machine.run.mode = self.mode;
            let span = info_span!("run", job = %self.job.name, run = %machine.run.id);
            let run = ForegroundRun::new(machine, self.job.clone(), self.status.clone(), self.cancel.clone());
            if let Err(error) = self.drive(&run).instrument(span).await {
                run.change(|machine| machine.fail(error, Clock::system().now()));
            }
            run.into_report()
        })
    }

    /// Marks or forgets files in place of a run.
    pub fn amend_ledger(self, order: LedgerOrder) -> BoxFuture<'static, Result<AmendedFiles>> {
        Box::pin(async move {
            self.refuse_own_database()?;
            let engine = foreground_connectors(&self.data_dir, self.settings.clone()).new_engine();
            let (ledger, warnings) = self.resolved_ledger(&engine, || {}).await?;
            warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            let Self { job, dates, source, target, .. } = self;
            let ledger_name = job.ledger_name().to_owned();
            let access = LedgerAccess { job, ledger_name, dates, source, target, ledger: Arc::new(ledger) };
            engine.amend_ledger(access, order).await
        })
    }

    async fn drive(&self, run: &ForegroundRun) -> Result<()> {
        self.refuse_own_database()?;
        let engine = foreground_connectors(&self.data_dir, self.settings.clone()).new_engine();
        let Some(ledger) = self.cancel.run_until_cancelled(self.open_ledger(&engine, run)).await.transpose()? else {
            run.apply_cancel();
            return Ok(());
        };
        while let Some(input) = run.begin_next_step().await {
            let attempt = self.attempt(run, &ledger);
            Step::new(run.clone(), input, Ok(attempt)).execute(&engine).await?;
        }
        Ok(())
    }

    pub(crate) fn attempt(&self, run: &ForegroundRun, ledger: &JobLedger) -> Attempt {
        let StepInput { machine, job, ledger_name, .. } = run.step_input();
        Attempt {
            replay: None,
            dates: machine.run.dates(),
            run_id: machine.run.id,
            job,
            ledger_name,
            trigger: machine.run.trigger,
            mode: machine.run.mode,
            source: self.source.clone(),
            target: self.target.clone(),
            journal: Arc::new(ForegroundJournal { run: run.clone(), ledger: ledger.clone() }),
            ledger: Arc::new(ledger.clone()),
            progress: self.progress.clone(),
            cancel: CancellationToken::new(),
        }
    }

    pub(crate) async fn open_ledger(&self, engine: &Engine, run: &ForegroundRun) -> Result<JobLedger> {
        let announce =
            || run.change(|machine| machine.run.reason = Some("another run of this job is under way".into()));
        let (ledger, warnings) = self.resolved_ledger(engine, announce).await?;
        warnings.into_iter().for_each(|warning| run.change(|machine| machine.warn(warning)));
        if !self.cancel.is_cancelled() {
            let id = run.memory().machine.run.id.clone();
            ledger.state.begin(&OpenRun::of(self, id)).await?;
        }
        Ok(ledger)
    }

    /// Waits for the job's other runs, and resolves what a killed one left, under this name or an earlier one.
    async fn resolved_ledger(&self, engine: &Engine, on_wait: impl Fn()) -> Result<(JobLedger, Vec<String>)> {
        let folder = self.data_dir.join(FOLDER);
        let state = JobState::open(&folder, &self.job.name, on_wait).await?;
        let shared = SharedLedger::open(&folder)?;
        let ledger = JobLedger { shared: shared.clone(), state, job: self.job.name.clone(), route: self.route() };
        let mut warnings = Vec::from_iter(self.resolve_leftover(engine, &ledger).await?);
        for job in shared.jobs_with_open_commits(self.route(), self.job.name.clone()).await? {
            if let Some(state) = JobState::open_if_free(&folder, &job)? {
                let theirs = JobLedger { state, job: job.clone(), ..ledger.clone() };
                warnings.extend(self.resolve_leftover(engine, &theirs).await?);
                if theirs.state.leftover().await?.is_none() {
                    shared.forget_open_commits(job).await?;
                }
            }
        }
        Ok((ledger, warnings))
    }

    fn refuse_own_database(&self) -> Result<()> {
        let path = self.target.path.as_ref().and_then(|path| Path::new(path).canonicalize().ok());
        let is_own = path.zip(self.data_dir.canonicalize().ok()).is_some_and(|(path, data_dir)| {
            path == data_dir.join(DAEMON_DATABASE) || path.starts_with(data_dir.join(FOLDER))
        });
        if is_own { Err(own_database(&self.target)) } else { Ok(()) }
    }
}

fn unusable(path: &Path, error: impl std::fmt::Display) -> Error {
    let error = ErrorCode::Internal.because(format!("can't keep the run's state in {}: {error}", path.display()));
    error.with_hint("Set `LONGSHORE_DATA_DIR` to a folder that this user can write to.")
}
