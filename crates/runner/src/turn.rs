//! One turn of a stored run. All that it knows of the run comes from the store, cancels included, so it behaves the
//! same in the daemon's process and in any other.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use longshore_engine::{Attempt, Progress};
use longshore_model::{DataSource, ErrorCode, Outcome};
use longshore_store::{Brief, Result, StoredSource, Turn, Verdict};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, info, info_span, warn};

use crate::Runner;
use crate::attempt::{call_engine, own_database};
use crate::journal::StoredJournal;
use crate::ledger::StoredLedger;
use crate::run_log::RunLog;

/// How often progress is stored, and the store is asked whether the turn is still wanted.
const PULSE: Duration = Duration::from_millis(300);
/// The most files whose progress one pulse stores.
const FILES_PER_PULSE: usize = 200;

/// What the engine's side of a turn shares with the side that talks to the store.
pub(crate) struct Live<'a> {
    turn: &'a Turn,
    /// Set if this process loads only that part of the turn's files.
    part: Option<u32>,
    /// The error is why the data sources can't be used.
    attempt: longshore_model::Result<Attempt>,
    span: Span,
    pub brief: Brief,
    pub progress: Arc<Progress>,
    pub log: RunLog,
    pub cancel: CancellationToken,
}

impl Live<'_> {
    pub fn is_loading(&self) -> bool {
        self.brief.standing.tally.ending.is_none()
    }

    pub fn attempt(&self) -> Result<Attempt, Outcome> {
        self.attempt.clone().map_err(Outcome::Failed)
    }

    /// For the later steps of a turn, which a cancel may have overtaken.
    pub fn loading_attempt(&self) -> Result<Attempt, Outcome> {
        if self.is_loading() { self.attempt() } else { Err(Outcome::Interrupted) }
    }
}

impl Runner {
    pub(crate) async fn take_turn(&self, turn: &Turn, stop: CancellationToken) -> Result<()> {
        let Some(live) = self.enter(turn, None, stop).await? else { return Ok(()) };
        let outcome = match &live.brief.job.worker_group {
            Some(group) => Outcome::Failed(ErrorCode::InvalidConfig.because(format!(
                "the job's `workerGroup` is `{group}`, but the daemon has no `[temporal]` section, and so no workers"
            ))),
            None => self.attempt_whole(&live).await,
        };
        self.end(&live, outcome).await
    }

    /// `None` if the turn is stale.
    pub(crate) async fn enter<'a>(
        &self,
        turn: &'a Turn,
        part: Option<u32>,
        stop: CancellationToken,
    ) -> Result<Option<Live<'a>>> {
        let Some(brief) = self.store.brief(turn).await? else { return Ok(None) };
        let (Brief { standing, job, .. }, progress, cancel) = (&brief, Arc::<Progress>::default(), stop.child_token());
        let journal = StoredJournal {
            store: self.store.clone(),
            turn: turn.clone(),
            dirty_records_kept: self.dirty_records_kept,
        };
        let attempt = self.sources(&brief).await.map(|(source, target)| Attempt {
            run_id: standing.run.id.clone(),
            job: job.clone(),
            dates: standing.run.dates(),
            trigger: standing.run.trigger,
            mode: standing.run.mode,
            source,
            target,
            journal: Arc::new(journal),
            ledger: Arc::new(StoredLedger { store: self.store.clone(), job: job.name.clone() }),
            progress: progress.clone(),
            cancel: cancel.clone(),
        });
        let span = info_span!("run", job = %job.name, run = %turn.run);
        Ok(Some(Live { turn, part, attempt, log: RunLog::of(&span), span, brief, progress, cancel }))
    }

    pub(crate) async fn attempt_whole(&self, live: &Live<'_>) -> Outcome {
        let Brief { standing, landing, .. } = &live.brief;
        match live.attempt() {
            Ok(attempt) => self.attend(live, call_engine(&self.engine, attempt, standing, landing)).await,
            Err(outcome) => outcome,
        }
    }

    /// Does `work`, and meanwhile stores its progress and listens for a cancel.
    pub(crate) async fn attend<T>(&self, live: &Live<'_>, work: impl Future<Output = T>) -> T {
        let done = CancellationToken::new();
        let work = async {
            let _done = done.drop_guard_ref();
            work.instrument(live.span.clone()).await
        };
        tokio::join!(work, self.report(live, &done), self.listen(live, &done)).0
    }

    pub(crate) async fn end(&self, live: &Live<'_>, outcome: Outcome) -> Result<()> {
        if let (Outcome::Failed(error) | Outcome::InDoubt(error), Ok(Attempt { source, target, .. })) =
            (&outcome, &live.attempt)
            && error.code == ErrorCode::Authentication
        {
            let refused_by = if error.data_source.as_ref() == Some(&target.name) { target } else { source };
            self.store.set_lock_out(refused_by, true).await?;
        }
        let counts = live.is_loading().then(|| live.progress.counts());
        if let Some(run) = self.store.end_turn(live.turn, outcome, counts, &live.log.take()).await? {
            info!(job = %run.job, run = %run.id, "{}", run.summary());
        }
        Ok(())
    }

    /// The reader's and the writer's data source, as they are now.
    async fn sources(
        &self,
        Brief { standing, job, landing }: &Brief,
    ) -> longshore_model::Result<(DataSource, DataSource)> {
        let source = self.store.source(&job.reader.data_source).await?;
        let target = self.store.source(job.writer.data_source()).await?;
        // An open commit is not left open for the reader's sake.
        if !landing.is_in_doubt && !landing.is_whole && standing.tally.ending.is_none() {
            refuse_locked(&source)?;
        }
        refuse_locked(&target)?;
        self.refuse_own_database(&target.source)?;
        Ok((source.source, target.source))
    }

    pub(crate) fn refuse_own_database(&self, source: &DataSource) -> longshore_model::Result<()> {
        match source.path.as_ref().is_some_and(|path| self.store.is_own_file(Path::new(path))) {
            true => Err(own_database(source)),
            false => Ok(()),
        }
    }

    async fn report(&self, live: &Live<'_>, done: &CancellationToken) {
        let mut shown = live.progress.counts();
        while done.run_until_cancelled(sleep(PULSE)).await.is_some() {
            let (counts, lines) = (live.progress.counts(), live.log.take());
            let changed = (live.is_loading() && counts != shown).then_some(counts);
            shown = counts;
            let reported = match live.part {
                _ if changed.is_none() && lines.is_empty() => Ok(()),
                Some(number) => self.store.report_part(live.turn, number, counts, None, &lines).await,
                None => self.store.report(live.turn, changed, &lines).await,
            };
            let files = live.progress.take_files(FILES_PER_PULSE);
            if let Err(error) = reported.and(self.store.report_files(live.turn, &files).await) {
                warn!(run = %live.turn.run, "progress could not be stored: {error}");
            }
        }
    }

    /// Apart from [`Self::report`], so that a cancel never waits behind other writers.
    async fn listen(&self, live: &Live<'_>, done: &CancellationToken) {
        while done.run_until_cancelled(sleep(PULSE)).await.is_some() {
            // While the store can't be asked the turn goes on: no commit begins without the store's leave.
            match self.store.verdict(live.turn).await {
                Ok(Verdict::Stale) => return live.cancel.cancel(),
                Ok(Verdict::Stop) if live.is_loading() => return live.cancel.cancel(),
                _ => {}
            }
        }
    }
}

pub(crate) fn refuse_locked(stored: &StoredSource) -> longshore_model::Result<()> {
    let Some(until) = stored.locked_until else { return Ok(()) };
    Err(ErrorCode::Authentication.because(format!(
        "data source `{}` refused a login, so no run connects to it until {}, or until it is replaced or passes a test",
        stored.source.name,
        until.format("%H:%M:%S UTC"),
    )))
}
