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

use std::path::{Path, PathBuf};
use std::sync::Arc;

use host_keys::HostKeyFiles;
use job_state::JobState;
use journal::ForegroundJournal;
use ledger::{JobLedger, SharedLedger};
use leftover::OpenRun;
use longshore_engine::{Attempt, Engine, EngineSettings, LedgerAccess, Progress};
use longshore_model::transition::{Landing, Standing};
use longshore_model::{
    AmendedFiles, DataSource, DeliveredFile, DirtyRecord, Error, ErrorCode, FileSearch, Job, LedgerOrder, Outcome,
    Result, Retry, Run, RunDates, RunMode, Trigger,
};
use longshore_store::{Clock, new_id};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info, info_span};

use crate::attempt::{call_engine, own_database};

const FOLDER: &str = "foreground";
/// The daemon's state, when it is in the same data folder.
const DAEMON_DATABASE: &str = "longshore.db";
/// Times that the target is asked about a commit in doubt, over about 50 s, before that is left to the next run.
const MAX_DOUBTS: u32 = 9;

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

/// An engine that remembers host keys where foreground runs do.
pub fn foreground_engine(data_dir: &Path, settings: EngineSettings) -> Engine {
    Engine::new(settings, Arc::new(HostKeyFiles(data_dir.join(FOLDER).join("host-keys"))))
}

/// What foreground runs have loaded, skipped, refused or marked, newest first.
pub async fn search_foreground_files(data_dir: &Path, search: FileSearch, limit: usize) -> Result<Vec<DeliveredFile>> {
    SharedLedger::open(&data_dir.join(FOLDER))?.search(search, limit).await
}

impl Foreground {
    /// Takes the run to its end. Whatever goes wrong is in the run's `error`.
    pub async fn run(mut self) -> Report {
        self.job.retry.get_or_insert(Retry { attempts: 1, ..Retry::default() });
        let mut standing =
            Standing::queued(new_id(), &self.job.name, Trigger::Manual, self.dates, Clock::system().now());
        standing.run.mode = self.mode;
        let span = info_span!("run", job = %self.job.name, run = %standing.run.id);
        let journal = ForegroundJournal::new(standing, self.status.clone(), self.cancel.clone());
        if let Err(error) = self.drive(&journal).instrument(span).await {
            journal.fail(&self.job, error);
        }
        journal.into_report()
    }

    /// Marks or forgets files in place of a run.
    pub async fn amend_ledger(self, order: LedgerOrder) -> Result<AmendedFiles> {
        self.refuse_own_database()?;
        let engine = foreground_engine(&self.data_dir, self.settings.clone());
        let (ledger, warnings) = self.settled_ledger(&engine, || {}).await?;
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let Self { job, dates, source, target, .. } = self;
        engine.amend_ledger(LedgerAccess { job, dates, source, target, ledger: Arc::new(ledger) }, order).await
    }

    async fn drive(&self, journal: &ForegroundJournal) -> Result<()> {
        self.refuse_own_database()?;
        let engine = foreground_engine(&self.data_dir, self.settings.clone());
        let Some(ledger) = self.cancel.run_until_cancelled(self.open_ledger(&engine, journal)).await.transpose()?
        else {
            journal.cancel();
            return Ok(());
        };
        while !journal.standing().run.state.has_ended() {
            self.take_turn(&engine, journal, &ledger).await;
        }
        Ok(())
    }

    async fn open_ledger(&self, engine: &Engine, journal: &ForegroundJournal) -> Result<JobLedger> {
        let announce =
            || journal.change(|standing| standing.run.reason = Some("another run of this job is under way".into()));
        let (ledger, warnings) = self.settled_ledger(engine, announce).await?;
        warnings.into_iter().for_each(|warning| journal.change(|standing| standing.warn(warning)));
        if !self.cancel.is_cancelled() {
            ledger.state.begin(&OpenRun::of(self, journal.standing().run.id)).await?;
        }
        Ok(ledger)
    }

    /// Waits for the job's other runs, and settles what a killed one left, under this name or an earlier one.
    async fn settled_ledger(&self, engine: &Engine, on_wait: impl Fn()) -> Result<(JobLedger, Vec<String>)> {
        let folder = self.data_dir.join(FOLDER);
        let state = JobState::open(&folder, &self.job.name, on_wait).await?;
        let shared = SharedLedger::open(&folder)?;
        let ledger = JobLedger { shared: shared.clone(), state, job: self.job.name.clone(), route: self.route() };
        let mut warnings = Vec::from_iter(self.settle_leftover(engine, &ledger).await?);
        for job in shared.jobs_with_open_commits(self.route(), self.job.name.clone()).await? {
            if let Some(state) = JobState::open_if_free(&folder, &job)? {
                let theirs = JobLedger { state, job: job.clone(), ..ledger.clone() };
                warnings.extend(self.settle_leftover(engine, &theirs).await?);
                if theirs.state.leftover().await?.is_none() {
                    shared.forget_open_commits(job).await?;
                }
            }
        }
        Ok((ledger, warnings))
    }

    async fn take_turn(&self, engine: &Engine, journal: &ForegroundJournal, ledger: &JobLedger) {
        let clock = Clock::system();
        let Standing { run, tally } = journal.standing();
        let pause = sleep(run.next_check_at.and_then(|at| (at - clock.now()).to_std().ok()).unwrap_or_default());
        if tally.ending.is_some() {
            pause.await;
        } else if self.cancel.is_cancelled()
            || (run.next_check_at.is_some() && self.cancel.run_until_cancelled(pause).await.is_none())
        {
            return journal.cancel();
        }
        journal.change(|standing| standing.begin_turn(&self.job, clock.now()));
        let is_loading = tally.ending.is_none();
        let attempt = Attempt {
            run_id: run.id,
            job: self.job.clone(),
            dates: self.dates,
            trigger: run.trigger,
            mode: run.mode,
            source: self.source.clone(),
            target: self.target.clone(),
            journal: journal.over(ledger.clone()),
            ledger: Arc::new(ledger.clone()),
            progress: self.progress.clone(),
            cancel: if is_loading { self.cancel.child_token() } else { CancellationToken::new() },
        };
        let mut outcome = call_engine(engine, attempt, &journal.standing(), &journal.landing()).await;
        if is_loading && self.cancel.is_cancelled() {
            journal.cancel();
        }
        let landing = journal.landing();
        let is_refused = matches!(&outcome, Outcome::Failed(error) if !error.code.is_retryable());
        if is_refused || tally.doubts + 1 >= MAX_DOUBTS {
            outcome = give_up_doubt(outcome, &landing);
        }
        journal.change(|standing| {
            if is_loading {
                standing.run.counts = self.progress.counts();
            }
            standing.end_turn(&self.job, outcome, &landing, clock.now());
            if !standing.run.state.has_ended() {
                info!("{}", standing.run.summary());
            }
        });
    }

    fn refuse_own_database(&self) -> Result<()> {
        let path = self.target.path.as_ref().and_then(|path| Path::new(path).canonicalize().ok());
        let is_own = path.zip(self.data_dir.canonicalize().ok()).is_some_and(|(path, data_dir)| {
            path == data_dir.join(DAEMON_DATABASE) || path.starts_with(data_dir.join(FOLDER))
        });
        if is_own { Err(own_database(&self.target)) } else { Ok(()) }
    }
}

/// Nobody wants a command that waits for ever.
fn give_up_doubt(outcome: Outcome, landing: &Landing) -> Outcome {
    match outcome {
        Outcome::Failed(error) if error.code == ErrorCode::CommitUnknown => Outcome::Failed(error),
        Outcome::InDoubt(error) => Outcome::Failed(still_in_doubt(&error)),
        Outcome::Failed(error) if landing.is_in_doubt => Outcome::Failed(still_in_doubt(&error)),
        settled => settled,
    }
}

fn still_in_doubt(cause: &Error) -> Error {
    let message = format!("a commit may have landed, and the target can't be asked: {}", cause.message);
    let hint = "Run the job again once the target answers. That run first settles this commit, and says if it landed.";
    ErrorCode::CommitUnknown.because(message).with_hint(hint)
}

fn unusable(path: &Path, error: impl std::fmt::Display) -> Error {
    let error = ErrorCode::Internal.because(format!("can't keep the run's state in {}: {error}", path.display()));
    error.with_hint("Set `LONGSHORE_DATA_DIR` to a folder that this user can write to.")
}
