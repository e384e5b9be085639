//! The steps of one attempt, in order, and what they all share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use longshore_model::{Commit, CommitPhase, Error, ErrorCode, Job, OnlyNew, Outcome, Result, SourceFile, Span, Writer};
use longshore_remote::Remote;
use longshore_targets::Target;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::after_load::check_destinations;
use crate::arrival::Fresh;
use crate::ledger::{FileLedger, Fingerprints, contended};
use crate::plan::Readiness;
use crate::spread::Ran;
use crate::{Attempt, Engine, Entry};

/// Why an attempt stops short.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Failed(Error),
    InDoubt(Error),
    Interrupted,
    /// A file is still being written. Look again after this long.
    Unstable(Span),
    /// The load was undone, since more is known of its files now. They are to be reviewed again.
    Again,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Halt> for Outcome {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Failed(error) => Self::Failed(error),
            Halt::InDoubt(error) => Self::InDoubt(error),
            Halt::Interrupted => Self::Interrupted,
            Halt::Unstable(wait) => Self::Unstable(wait),
            Halt::Again => Self::Failed(contended()),
        }
    }
}

pub(crate) struct Context {
    pub engine: Engine,
    pub attempt: Attempt,
    /// With its dates filled in.
    pub job: Job,
    pub remote: Remote,
    pub target: Box<dyn Target>,
    pub setup_may_erase: bool,
    /// How many more dirty records may be stored.
    pub dirty_room: AtomicUsize,
    pub ledger: OnceCell<FileLedger>,
    pub fingerprints: Arc<Fingerprints>,
    /// Held from judging a file to storing its commit, where no unique index keeps two copies from both landing.
    pub entering: tokio::sync::Mutex<()>,
    pub fresh: OnceLock<Fresh>,
    left_changing: Mutex<BTreeMap<String, SourceFile>>,
    /// A moved file has been seen to be out of the reader's sight.
    pub is_move_checked: AtomicBool,
    /// When `limits.timeout` runs out, once the wait for files is over.
    deadline: OnceLock<Instant>,
}

impl Context {
    pub fn new(engine: Engine, attempt: Attempt) -> Result<Arc<Self>> {
        Self::build(engine, attempt).map(Arc::new)
    }

    /// For one part of an attempt. Dividing the attempt has run its `setupSql`.
    pub fn of_part(engine: Engine, mut attempt: Attempt) -> Result<Arc<Self>> {
        let setup_may_erase = Self::build(engine.clone(), attempt.clone())?.setup_may_erase;
        if let Writer::Table(writer) = &mut attempt.job.writer {
            writer.setup_sql.clear();
        }
        Ok(Arc::new(Self { setup_may_erase, ..Self::build(engine, attempt)? }))
    }

    fn build(engine: Engine, attempt: Attempt) -> Result<Self> {
        let mut job = attempt.job.with_dates(attempt.dates);
        if attempt.mode.only_new && job.reader.only_new == OnlyNew::No {
            job.reader.only_new = OnlyNew::Yes;
        }
        let target =
            engine.targets.open(&job, attempt.dates.data_date, &attempt.source, &attempt.target, &attempt.run_id)?;
        Ok(Self {
            remote: engine.remotes.open(&attempt.source),
            setup_may_erase: target.setup_may_erase(),
            target,
            dirty_room: engine.settings.dirty_records_kept.into(),
            ledger: OnceCell::new(),
            fingerprints: Arc::new(Fingerprints::new(&job.reader)),
            entering: Default::default(),
            fresh: OnceLock::new(),
            left_changing: Mutex::default(),
            is_move_checked: AtomicBool::new(false),
            deadline: OnceLock::new(),
            engine,
            attempt,
            job,
        })
    }

    pub async fn run(self: Arc<Self>, may_divide: bool) -> Result<Ran, Halt> {
        let landed = self.unless_stopped(self.recover()).await?;
        if landed.iter().any(|commit| commit.unit.is_empty()) {
            return Ok(Ran::Ended(Outcome::Succeeded));
        }
        self.check_start(&landed)?;
        let plan = match self.unless_stopped(self.plan(&landed)).await? {
            Readiness::Ready(plan) => plan,
            Readiness::NotYet(outcome) => return Ok(Ran::Ended(outcome)),
        };
        if let Some(timeout) = self.job.limits.timeout {
            self.allow_time(timeout.0);
        }
        Ok(self.load(plan, may_divide).await?.map_or_else(|| Ran::Ended(self.success()), Ran::Divided))
    }

    /// Refuses what would erase rows and not load them again, or lose a file.
    fn check_start(&self, landed: &[Commit]) -> Result<()> {
        let erases = self.job.writer.erases();
        if erases && !landed.is_empty() {
            let message = format!(
                "this run has landed {} files one by one, and the job's `overwrite` or `preSql` could erase their rows",
                landed.len()
            );
            return Err(ErrorCode::InvalidConfig
                .because(message)
                .with_hint("Start a new run, which loads every file."));
        }
        if erases && self.job.reader.only_new == OnlyNew::Yes {
            let message = "with `overwrite` or `preSql`, skipping a file could erase its rows";
            let hint = "Run it without `--only-new`, or set `reader.onlyNew` to \"set\" or \"file\".";
            return Err(ErrorCode::InvalidConfig.because(message).with_hint(hint));
        }
        check_destinations(&self.job.reader)
    }

    /// The files that changed while they were loaded, and that the next run will look at again.
    pub fn left_changing(&self) -> MutexGuard<'_, BTreeMap<String, SourceFile>> {
        self.left_changing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn success(&self) -> Outcome {
        let counts = self.attempt.progress.counts();
        tracing::info!("wrote {} records and set {} aside as dirty", counts.records_written, counts.records_dirty);
        Outcome::Succeeded
    }

    pub fn allow_time(&self, time: Duration) {
        self.deadline.get_or_init(|| Instant::now() + time);
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub async fn settle_only(self: Arc<Self>) -> Result<Outcome, Halt> {
        self.recover().await.map(|_| Outcome::Succeeded)
    }

    /// Drops `work` on a cancel, or when the attempt's time is up.
    pub async fn unless_stopped<T, E: Into<Halt>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, Halt> {
        let timed_out = async {
            match self.deadline.get().zip(self.job.limits.timeout) {
                Some((&deadline, timeout)) => {
                    tokio::time::sleep_until(deadline).await;
                    let paths = self.job.reader.path.join(", ");
                    ErrorCode::Timeout.because(format!("loading {paths} took longer than `limits.timeout`, {timeout}"))
                }
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.attempt.cancel.cancelled() => Err(Halt::Interrupted),
            error = timed_out => Err(error.into()),
            done = work => done.map_err(Into::into),
        }
    }

    pub async fn record(&self, entry: Entry) -> Result<()> {
        self.attempt.journal.record(entry).await
    }

    pub async fn warn(&self, warning: String) -> Result<()> {
        tracing::warn!("{warning}");
        self.record(Entry::Warning(warning)).await
    }

    /// Moves a commit on to `phase`, durably.
    pub async fn advance(&self, commit: &mut Commit, phase: CommitPhase) -> Result<(), Halt> {
        commit.phase = phase;
        if matches!(phase, CommitPhase::Finished | CommitPhase::Withdrawn) {
            commit.ledger = None;
        }
        if self.attempt.journal.save_commit(commit).await? { Ok(()) } else { Err(Halt::Interrupted) }
    }

    /// Marks an error as the target's, so that a refused login is held against the right data source.
    pub fn of_target(&self, error: Error) -> Error {
        Error { data_source: Some(self.attempt.target.name.clone()), ..error }
    }
}
