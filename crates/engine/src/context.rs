//! What all the steps of one attempt share.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use longshore_model::{Error, ErrorCode, Job, OnDuplicate, OnRevised, OnlyNew, Outcome, Result, Span, Writer};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::arrival::Watched;
use crate::ledger::{FileLedger, contended};
use crate::waits::CHECK_INTERVAL;
use crate::{Attempt, Awaited, Engine, Entry, Fingerprints, Source, Target, Waits};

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
    pub source: Arc<dyn Source>,
    pub target: Box<dyn Target>,
    pub setup_may_erase: bool,
    /// How many more dirty records may be stored.
    pub dirty_room: AtomicUsize,
    pub fingerprints: Arc<Fingerprints>,
    /// Held from judging a file to storing its commit, where no unique index keeps two copies from both landing.
    pub ledger_lock: tokio::sync::Mutex<()>,
    pub watched: Watched,
    ledger: OnceCell<FileLedger>,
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
        if job.reader.is_copy() {
            // A file is copied once. Other bytes, or another name, make it another file, and `writeMode` decides.
            job.reader.only_new = OnlyNew::File;
            job.reader.on_revised.get_or_insert(OnRevised::Load);
            job.reader.on_duplicate.get_or_insert(OnDuplicate::Load);
        }
        let target = engine.connector.target(&attempt, &job)?;
        Ok(Self {
            source: engine.connector.source(&attempt, &job)?,
            setup_may_erase: target.setup_may_erase(),
            target,
            dirty_room: engine.dirty_records_kept.into(),
            fingerprints: Arc::default(),
            ledger_lock: Default::default(),
            watched: Watched::default(),
            ledger: OnceCell::new(),
            deadline: OnceLock::new(),
            engine,
            attempt,
            job,
        })
    }

    /// Opened at its first use, so that a poll which lists nothing doesn't connect to the target.
    pub async fn ledger(&self) -> Result<&FileLedger> {
        self.ledger.get_or_try_init(|| Box::pin(FileLedger::open(self))).await
    }

    pub fn allow_time(&self, time: Duration) {
        self.deadline.get_or_init(|| Instant::now() + time);
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Drops `work` on a cancel, or when the attempt's time is up.
    pub async fn unless_stopped<T, E: Into<Halt>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, Halt> {
        let timed_out = async {
            match self.deadline.get().zip(self.job.limits.timeout) {
                Some((&deadline, timeout)) => {
                    tokio::time::sleep_until(deadline).await;
                    let paths = self.job.reader.subject();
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

    pub fn waits(&self) -> &Waits {
        &self.attempt.progress.waits
    }

    /// For a call of the source that needs a connection, and then an answer.
    pub async fn ask_source<T>(&self, call: impl Future<Output = T>) -> T {
        let mut waiting = self.waits().begin(Awaited::Data);
        let mut call = std::pin::pin!(call);
        loop {
            if let Ok(answer) = tokio::time::timeout(CHECK_INTERVAL, &mut call).await {
                return answer;
            }
            waiting.blame(if self.source.lacks_connections() { Awaited::Connection } else { Awaited::Data });
        }
    }

    /// For a call of the target that comes before any record is sent.
    pub async fn ask_target<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        self.waits().during(Awaited::Target, call).await.map_err(|error| self.of_target(error))
    }

    pub async fn record(&self, entry: Entry) -> Result<()> {
        self.attempt.journal.record(entry).await
    }

    pub async fn warn(&self, warning: String) -> Result<()> {
        tracing::warn!("{warning}");
        self.record(Entry::Warning(warning)).await
    }

    pub fn success(&self) -> Outcome {
        let counts = self.attempt.progress.counts();
        tracing::info!("wrote {} records and set {} aside as dirty", counts.records_written, counts.records_dirty);
        Outcome::Succeeded
    }

    /// Marks an error as the target's, so that a refused login is held against the right data source.
    pub fn of_target(&self, error: Error) -> Error {
        Error { data_source: Some(self.attempt.target.name.clone()), ..error }
    }
}
