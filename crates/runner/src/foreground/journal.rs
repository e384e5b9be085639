//! A foreground run's journal. Commits and the ledger go to disk; the rest lives only as long as the run.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{Entry, Journal};
use longshore_model::{Commit, FileState, Result, Watch};
use longshore_store::Clock;

use super::ledger::JobLedger;
use super::run::{ForegroundRun, Memory};

pub(super) struct ForegroundJournal {
    pub run: ForegroundRun,
    pub ledger: JobLedger,
}

#[async_trait]
impl Journal for ForegroundJournal {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(self.run.memory().commits.values().map(|commit| Commit::clone(commit)).collect())
    }

    async fn save_commit(&self, commit: &Commit) -> Result<bool> {
        self.run.apply_cancel();
        if !self.run.memory().machine.allows(commit.phase) {
            return Ok(false);
        }
        let commit = Arc::new(commit.clone());
        self.ledger.save_commit(commit.clone()).await?;
        self.run.keep_commit(commit);
        Ok(true)
    }

    async fn watch(&self) -> Result<Option<Watch>> {
        Ok(self.run.memory().watch.clone())
    }

    async fn record(&self, entry: Entry) -> Result<()> {
        let run = &self.run;
        match entry {
            Entry::Watching(watch) => run.memory().watch = watch,
            Entry::Reading { files, bytes_total } => {
                let listed = files.iter().filter(|file| file.state == FileState::Listed).count() as u64;
                let commit_state = run.commit_state();
                run.change(|machine| machine.begin_reading(listed, bytes_total, &commit_state, Clock::system().now()));
                let Memory { dirty, commits, .. } = &mut *run.memory();
                dirty.retain(|unit, _| commits.get(unit).is_some_and(|commit| commit.phase.has_landed()));
            }
            Entry::Files(_) => {}
            Entry::Dirty { unit, records } => run.memory().dirty.entry(unit).or_default().extend(records),
            Entry::Undone { unit } => drop(run.memory().dirty.remove(&unit)),
            Entry::Warning(warning) => run.change(|machine| machine.warn(warning)),
        }
        Ok(())
    }
}
