//! A journal in memory, which a test can read and make fail.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use longshore_engine::{Emptied, Entry, Journal, Ledger, StateLedger};
use longshore_model::{
    Commit, CommitPhase, DirtyRecord, ErrorCode, FileOutcome, LedgerChange, LedgerEntry, LedgerScope, LoadedFile,
    Lookup, Removal, Result, RunFile, Watch,
};

#[derive(Default)]
pub struct MemoryJournal(Mutex<Written>);

#[derive(Default)]
pub struct Written {
    pub commits: BTreeMap<String, Commit>,
    pub files: BTreeMap<String, RunFile>,
    pub dirty: Vec<DirtyRecord>,
    pub warnings: Vec<String>,
    pub watch: Option<Watch>,
    /// It outlives the run.
    pub ledger: Vec<LedgerRow>,
    /// What the job loaded before there was a ledger.
    pub undigested: BTreeMap<String, LoadedFile>,
    /// The next commit that reaches this phase can't be stored.
    pub fails_at: Option<CommitPhase>,
    /// As a cancel does.
    pub refuses_to_commit: bool,
}

impl MemoryJournal {
    pub fn written(&self) -> MutexGuard<'_, Written> {
        self.0.lock().unwrap()
    }

    pub fn begin_next_run(&self) {
        let mut written = self.written();
        let (ledger, undigested) = (std::mem::take(&mut written.ledger), std::mem::take(&mut written.undigested));
        *written = Written { ledger, undigested, ..Written::default() };
    }

    /// As when the state database is lost.
    pub fn forget_everything(&self) {
        *self.written() = Written::default();
    }
}

pub struct LedgerRow {
    scope: i64,
    is_counted: bool,
    pub entry: LedgerEntry,
}

impl Written {
    fn apply(&mut self, change: &LedgerChange) {
        let scope = change.scope.in_state;
        for row in self.ledger.iter_mut().filter(|row| row.scope == scope) {
            row.is_counted &= !change.retired.contains(&row.entry.id());
        }
        for entry in change.added.iter().cloned() {
            let key = |entry: &LedgerEntry| (entry.keys.location, entry.keys.identity);
            self.ledger.retain(|row| row.scope != scope || key(&row.entry) != key(&entry));
            self.ledger.push(LedgerRow { scope, is_counted: entry.outcome != FileOutcome::Refused, entry });
        }
    }
}

#[async_trait]
impl Ledger for MemoryJournal {
    async fn stamps(&self, scope: LedgerScope, locations: &[i64]) -> Result<HashSet<i64>> {
        Ok(self.entries(scope, Lookup::Locations(locations)).await?.iter().map(|entry| entry.keys.stamp).collect())
    }

    async fn entries(&self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        let is_sought = |entry: &LedgerEntry| match lookup {
            Lookup::Locations(keys) => keys.contains(&entry.keys.location),
            Lookup::Contents(keys) => entry.content_key().is_some_and(|key| keys.contains(&key)),
        };
        let written = self.written();
        let counted = written.ledger.iter().filter(|row| row.scope == scope.in_state && row.is_counted);
        Ok(counted.map(|row| &row.entry).filter(|entry| is_sought(entry)).cloned().collect())
    }

    async fn write(&self, change: &LedgerChange) -> Result<bool> {
        self.written().apply(change);
        Ok(true)
    }

    async fn retire_emptied(&self, scope: LedgerScope, emptied: Emptied<'_>) -> Result<()> {
        let mut written = self.written();
        for LedgerRow { is_counted, entry, .. } in written.ledger.iter_mut().filter(|row| row.scope == scope.in_state) {
            let is_spared =
                entry.outcome == FileOutcome::Marked || (emptied.spares_due && entry.removal == Removal::Due);
            *is_counted &= is_spared || entry.target != emptied.target;
        }
        written.undigested.retain(|_, loaded| loaded.left_behind);
        Ok(())
    }
}

#[async_trait]
impl StateLedger for MemoryJournal {
    async fn undigested(&self, paths: &[String]) -> Result<Vec<LoadedFile>> {
        let written = self.written();
        Ok(paths.iter().filter_map(|path| written.undigested.get(path).cloned()).collect())
    }

    async fn drop_undigested(&self, paths: &[String]) -> Result<()> {
        self.written().undigested.retain(|path, _| !paths.contains(path));
        Ok(())
    }

    async fn erase(&self, _: LedgerScope, _: i64, path: &str) -> Result<()> {
        self.written().ledger.retain(|row| row.is_counted || row.entry.full_path() != path);
        Ok(())
    }
}

#[async_trait]
impl Journal for MemoryJournal {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(self.written().commits.values().cloned().collect())
    }

    async fn save_commit(&self, commit: &Commit) -> Result<bool> {
        let mut written = self.written();
        if written.fails_at.take_if(|phase| *phase == commit.phase).is_some() {
            return Err(ErrorCode::Connection.because("the state database is down"));
        }
        if written.refuses_to_commit && commit.phase == CommitPhase::Committing {
            return Ok(false);
        }
        if let Some(change) = commit.ledger.as_ref().filter(|_| commit.phase == CommitPhase::Committed) {
            written.apply(change);
        }
        written.commits.insert(commit.unit.clone(), commit.clone());
        Ok(true)
    }

    async fn watch(&self) -> Result<Option<Watch>> {
        Ok(self.written().watch.clone())
    }

    async fn record(&self, entry: Entry) -> Result<()> {
        let mut written = self.written();
        match entry {
            Entry::Watching(watch) => written.watch = watch,
            Entry::Reading { files, .. } | Entry::Files(files) => {
                written.files.extend(files.into_iter().map(|file| (file.path.clone(), file)));
            }
            Entry::Dirty { records, .. } => written.dirty.extend(records),
            Entry::Undone { unit } => written.dirty.retain(|record| !record.file.starts_with(&unit)),
            Entry::Warning(warning) => written.warnings.push(warning),
        }
        Ok(())
    }
}
