//! The step driver: one call of the engine, with its progress stored and a cancel listened for meanwhile.
//!
//! The daemon, a worker and `longshore run` all execute steps through this. Only their [`StepStore`] differs.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use longshore_engine::{Attempt, Engine, Progress};
use longshore_model::{Counts, LogLine, Outcome, Result, Run, RunFile, WaitsFor};
use longshore_store::StepInput;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, info, info_span, warn};

use crate::run_log::RunLog;

/// How often progress is stored, and the state database is asked for a cancel.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(300);
const MAX_FILES_PER_REPORT: usize = 200;
/// How long the engine may spend tidying up once it is told to stop. With the time it takes to notice a cancel, this
/// stays under two seconds. What it leaves open is in the journal, and a later step resolves it.
const GRACE: Duration = Duration::from_millis(1200);

/// Where the run's state machine is kept.
#[async_trait]
pub(crate) trait StepStore: Send + Sync {
    /// `counts` is `None` if they have not changed.
    async fn report(&self, counts: Option<Counts>, files: &[RunFile], log: &[LogLine]) -> Result<()>;

    /// The step has stalled, or with `None` is moving again.
    async fn report_stall(&self, _waits_for: Option<WaitsFor>) -> Result<()> {
        Ok(())
    }

    /// Returns once the step must stop: its lease is stale or, if it `is_loading`, the run has been cancelled.
    async fn stop_requested(&self, is_loading: bool);

    /// Applies the outcome. Returns the run, or `None` if the lease is stale.
    async fn end(&self, outcome: Outcome, counts: Option<Counts>, log: &[LogLine]) -> Result<Option<Run>>;
}

pub(crate) struct Step<S> {
    store: S,
    /// The error is why the data sources can't be used.
    attempt: Result<Attempt>,
    span: Span,
    cancel: CancellationToken,
    pub input: StepInput,
    pub progress: Arc<Progress>,
    pub log: RunLog,
}

impl<S: StepStore> Step<S> {
    pub fn new(store: S, input: StepInput, attempt: Result<Attempt>) -> Self {
        let span = info_span!("run", job = %input.job.name, run = %input.machine.run.id);
        let progress = attempt.as_ref().map(|attempt| attempt.progress.clone()).unwrap_or_default();
        let cancel = attempt.as_ref().map(|attempt| attempt.cancel.clone()).unwrap_or_default();
        Self { store, attempt, log: RunLog::of(&span), span, cancel, input, progress }
    }

    pub fn is_loading(&self) -> bool {
        self.input.machine.control.is_loading()
    }

    /// For work that loads, which a cancel may have come before.
    pub fn loading_attempt(&self) -> Result<Attempt, Outcome> {
        if self.is_loading() { self.attempt.clone().map_err(Outcome::Failed) } else { Err(Outcome::Interrupted) }
    }

    /// Does the whole step in this process.
    pub async fn execute(&self, engine: &Engine) -> Result<()> {
        let outcome = match self.attempt.clone() {
            Ok(attempt) if self.is_loading() => self.supervise(engine.attempt(attempt)).await,
            Ok(attempt) => self.resolve_commits(engine, attempt).await,
            Err(error) => Ok(Outcome::Failed(error)),
        };
        self.end(outcome.unwrap_or_else(|interrupted| interrupted)).await
    }

    async fn resolve_commits(&self, engine: &Engine, attempt: Attempt) -> Result<Outcome, Outcome> {
        let StepInput { machine, commits, .. } = &self.input;
        let resolving = self.supervise(engine.resolve(attempt));
        if commits.is_unresolved() || machine.run.state.has_ended() {
            return resolving.await;
        }
        // Only a hidden file is left, and a cancel should not wait long for its removal.
        tokio::time::timeout(GRACE, resolving).await.unwrap_or_else(|_| {
            self.cancel.cancel();
            Err(Outcome::Interrupted)
        })
    }

    /// Does `work`, and meanwhile stores its progress and listens for a cancel. Work that outlasts a cancel by
    /// [`GRACE`] is dropped, and the error is then `Interrupted`.
    pub async fn supervise<T>(&self, work: impl Future<Output = T>) -> Result<T, Outcome> {
        let done = CancellationToken::new();
        let out_of_time = async {
            self.cancel.run_until_cancelled(self.store.stop_requested(self.is_loading())).await;
            self.cancel.cancel();
            sleep(GRACE).await;
        };
        let working = async {
            let _done = done.drop_guard_ref();
            tokio::select! {
                result = work.instrument(self.span.clone()) => Ok(result),
                () = out_of_time => Err(Outcome::Interrupted),
            }
        };
        tokio::join!(working, self.report_until(&done), self.report_stalls_until(&done)).0
    }

    async fn report_stalls_until(&self, done: &CancellationToken) {
        let mut shown = None;
        while let Some(stall) = done.run_until_cancelled(self.progress.waits.stall_other_than(shown)).await {
            if self.store.report_stall(stall.map(|awaited| awaited.in_job(&self.input.job))).await.is_ok() {
                shown = stall;
            }
        }
        // The step may go on in other processes.
        if shown.is_some() {
            self.store.report_stall(None).await.ok();
        }
    }

    async fn report_until(&self, done: &CancellationToken) {
        let mut shown = self.progress.counts();
        while done.run_until_cancelled(sleep(POLL_INTERVAL)).await.is_some() {
            let counts = self.progress.counts();
            let changed = (self.is_loading() && counts != shown).then_some(counts);
            shown = counts;
            let files = self.progress.take_files(MAX_FILES_PER_REPORT);
            if let Err(error) = self.store.report(changed, &files, &self.log.take()).await {
                warn!(run = %self.input.machine.run.id, "progress could not be stored: {}", error.message);
            }
        }
    }

    pub async fn end(&self, outcome: Outcome) -> Result<()> {
        let counts = self.is_loading().then(|| self.progress.counts());
        if let Some(run) = self.store.end(outcome, counts, &self.log.take()).await? {
            info!(job = %run.job, run = %run.id, "{}", run.summary());
        }
        Ok(())
    }
}
