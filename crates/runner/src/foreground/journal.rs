//! A foreground run's journal. Commits and the ledger go to disk; the rest lives only as long as the run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use longshore_engine::{Entry, Journal};
use longshore_model::transition::{Landing, Standing};
use longshore_model::{Commit, CommitPhase, DirtyRecord, Error, Job, Outcome, Result, Retry, Run, Watch};
use longshore_store::Clock;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Report;
use super::ledger::JobLedger;

#[derive(Clone)]
pub(super) struct ForegroundJournal {
    memory: Arc<Mutex<Memory>>,
    status: watch::Sender<Option<Run>>,
    cancel: CancellationToken,
}

struct Memory {
    standing: Standing,
    commits: BTreeMap<String, Arc<Commit>>,
    /// What was seen of the files, and in which attempt.
    watch: Option<(u32, Watch)>,
    dirty: BTreeMap<String, Vec<DirtyRecord>>,
}

impl ForegroundJournal {
    pub(super) fn new(standing: Standing, status: watch::Sender<Option<Run>>, cancel: CancellationToken) -> Self {
        let memory = Memory { standing, commits: BTreeMap::new(), watch: None, dirty: BTreeMap::new() };
        Self { memory: Arc::new(Mutex::new(memory)), status, cancel }
    }

    pub(super) fn over(&self, ledger: JobLedger) -> Arc<dyn Journal> {
        Arc::new(OverLedger { journal: self.clone(), ledger })
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn standing(&self) -> Standing {
        self.memory().standing.clone()
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Standing)) {
        let mut memory = self.memory();
        change(&mut memory.standing);
        self.status.send_replace(Some(memory.standing.run.clone()));
    }

    pub(super) fn keep(&self, commit: Arc<Commit>) {
        self.memory().commits.insert(commit.unit.clone(), commit);
    }

    pub(super) fn landing(&self) -> Landing {
        let mut landing = Landing::default();
        self.memory().commits.values().for_each(|commit| landing.add(&commit.unit, commit.phase, commit.counts));
        landing
    }

    pub(super) fn cancel(&self) {
        let landing = self.landing();
        // The only refusal is of a run that has ended, which needs no cancelling.
        self.change(|standing| drop(standing.cancel(&landing, Clock::system().now())));
    }

    /// Ends a run that could not begin.
    pub(super) fn fail(&self, job: &Job, error: Error) {
        let job = Job { retry: Some(Retry { attempts: 1, ..Retry::default() }), ..job.clone() };
        self.change(|standing| {
            standing.end_turn(&job, Outcome::Failed(error), &Landing::default(), Clock::system().now());
        });
    }

    pub(super) fn into_report(self) -> Report {
        let mut memory = self.memory();
        let mut dirty_records: Vec<_> = std::mem::take(&mut memory.dirty).into_values().flatten().collect();
        dirty_records.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Report { run: memory.standing.run.clone(), dirty_records }
    }
}

struct OverLedger {
    journal: ForegroundJournal,
    ledger: JobLedger,
}

#[async_trait]
impl Journal for OverLedger {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(self.journal.memory().commits.values().map(|commit| Commit::clone(commit)).collect())
    }

    async fn save_commit(&self, commit: &Commit) -> Result<bool> {
        if self.journal.cancel.is_cancelled() && matches!(commit.phase, CommitPhase::Writing | CommitPhase::Committing)
        {
            return Ok(false);
        }
        let commit = Arc::new(commit.clone());
        self.ledger.save_commit(commit.clone()).await?;
        self.journal.keep(commit);
        Ok(true)
    }

    async fn watch(&self) -> Result<Option<Watch>> {
        let memory = self.journal.memory();
        Ok(memory.watch.clone().filter(|(attempt, _)| *attempt == memory.standing.run.attempt).map(|(_, watch)| watch))
    }

    async fn record(&self, entry: Entry) -> Result<()> {
        let journal = &self.journal;
        match entry {
            Entry::Watching(watch) => {
                let mut memory = journal.memory();
                memory.watch = watch.map(|watch| (memory.standing.run.attempt, watch));
            }
            Entry::Reading { bytes_total, .. } => {
                journal.change(|standing| {
                    standing.begin_reading(Clock::system().now());
                    standing.run.bytes_total = Some(bytes_total);
                });
                let Memory { dirty, commits, .. } = &mut *journal.memory();
                dirty.retain(|unit, _| commits.get(unit).is_some_and(|commit| commit.phase.has_landed()));
            }
            Entry::Files(_) => {}
            Entry::Dirty { unit, records } => journal.memory().dirty.entry(unit).or_default().extend(records),
            Entry::Undone { unit } => drop(journal.memory().dirty.remove(&unit)),
            Entry::Warning(warning) => journal.change(|standing| standing.warn(warning)),
        }
        Ok(())
    }
}
