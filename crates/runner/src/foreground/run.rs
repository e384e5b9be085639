//! A foreground run's state machine. It is kept in memory, since only commits and the ledger must outlive the process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use longshore_model::machine::{CommitState, Policy, RunMachine};
use longshore_model::{Commit, Counts, DirtyRecord, Job, LogLine, Outcome, Result, Run, RunFile, Watch};
use longshore_store::{Clock, StepInput};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Report;
use crate::step::StepStore;

#[derive(Clone)]
pub(crate) struct ForegroundRun {
    memory: Arc<Mutex<Memory>>,
    job: Arc<Job>,
    status: watch::Sender<Option<Run>>,
    cancel: CancellationToken,
}

pub(crate) struct Memory {
    pub machine: RunMachine,
    /// By unit, as the dirty records are.
    pub commits: BTreeMap<String, Arc<Commit>>,
    pub dirty: BTreeMap<String, Vec<DirtyRecord>>,
    pub watch: Option<Watch>,
}

impl ForegroundRun {
    pub fn new(machine: RunMachine, job: Job, status: watch::Sender<Option<Run>>, cancel: CancellationToken) -> Self {
        let machine = RunMachine { policy: &Policy::FOREGROUND, ..machine };
        let memory = Memory { machine, commits: BTreeMap::new(), dirty: BTreeMap::new(), watch: None };
        Self { memory: Arc::new(Mutex::new(memory)), job: Arc::new(job), status, cancel }
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut RunMachine) -> T) -> T {
        let mut memory = self.memory();
        let result = change(&mut memory.machine);
        self.status.send_replace(Some(memory.machine.run.clone()));
        result
    }

    pub fn keep_commit(&self, commit: Arc<Commit>) {
        self.memory().commits.insert(commit.unit.clone(), commit);
    }

    pub fn commit_state(&self) -> CommitState {
        let mut state = CommitState::default();
        self.memory().commits.values().for_each(|commit| state.add(&commit.unit, commit.phase, commit.counts));
        state
    }

    pub fn step_input(&self) -> StepInput {
        let machine = self.memory().machine.clone();
        let ledger_name = self.job.ledger_name().to_owned();
        StepInput { machine, job: Job::clone(&self.job), ledger_name, commits: self.commit_state() }
    }

    /// Passes the user's cancel on to the state machine, if there is a new one.
    pub fn apply_cancel(&self) {
        if self.cancel.is_cancelled() && self.memory().machine.control.is_loading() {
            let commits = self.commit_state();
            // Only a run that has ended refuses, and it needs no cancelling.
            self.change(|machine| machine.cancel(&commits, Clock::system().now()).ok());
        }
    }

    /// Waits until the next step is due, and begins it. `None` once the run has ended.
    pub async fn begin_next_step(&self) -> Option<StepInput> {
        let clock = Clock::system();
        let (due_at, is_loading) = {
            let RunMachine { run, control, .. } = &self.memory().machine;
            (run.next_check_at, control.is_loading())
        };
        if let Some(pause) = due_at.and_then(|at| (at - clock.now()).to_std().ok()) {
            tokio::select! {
                () = sleep(pause) => {}
                () = self.stop_requested(is_loading) => {}
            }
        }
        self.apply_cancel();
        if self.memory().machine.run.state.has_ended() {
            return None;
        }
        self.change(|machine| machine.begin_step(&self.job, clock.now()));
        Some(self.step_input())
    }

    pub fn into_report(self) -> Report {
        let mut memory = self.memory();
        let mut dirty_records: Vec<_> = std::mem::take(&mut memory.dirty).into_values().flatten().collect();
        dirty_records.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Report { run: memory.machine.run.clone(), dirty_records }
    }
}

#[async_trait]
impl StepStore for ForegroundRun {
    /// Files and log lines are not kept: the terminal shows the log, and a run's result lists no files.
    async fn report(&self, counts: Option<Counts>, _: &[RunFile], _: &[LogLine]) -> Result<()> {
        if let Some(counts) = counts {
            self.change(|machine| machine.run.counts = counts);
        }
        Ok(())
    }

    async fn stop_requested(&self, is_loading: bool) {
        if is_loading { self.cancel.cancelled().await } else { std::future::pending().await }
    }

    async fn end(&self, outcome: Outcome, counts: Option<Counts>, log: &[LogLine]) -> Result<Option<Run>> {
        self.apply_cancel();
        self.report(counts, &[], log).await?;
        let commits = self.commit_state();
        let event = self.change(|machine| machine.end_step(&self.job, outcome, &commits, Clock::system().now()));
        let mut memory = self.memory();
        // Each event ends an attempt, and the next one watches its files afresh.
        if event.is_some() {
            memory.watch = None;
        }
        Ok(Some(memory.machine.run.clone()))
    }
}
