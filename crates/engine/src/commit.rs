//! The commit protocol, which lands each unit once: the whole run or, with `commit: "file"`, one file.
//!
//! The order of the steps is the promise. The intent is stored before the target commits, and the commit before
//! anything that depends on it. After a crash between any two, the next attempt reads the stored phase and asks the
//! target. A commit that has just been made and one that is found after a crash are finished in the same way, so each
//! step after the commit must bear being done twice.
//!
//! ```text
//! Writing ── Committing ── Committed ── Finished
//!    └───────────┴──────── Withdrawn ── Abandoned
//! ```

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use longshore_model::{
    Commit, CommitPhase, Counts, Error, ErrorCode, OnDuplicate, Removal, Result, SourceFile, Writer,
};

use crate::block_queue::{BlockQueue, BlockReceiver, Converted, block_queue};
use crate::context::{Context, Halt};
use crate::disposal::after_load;
use crate::ledger::{Reviewer, read_back_entries};
use crate::record_counts::RecordCounts;
use crate::unit::Unit;
use crate::{Begun, CommitError, Destination, Entry, Load, Resolution, Source, crash_point};

/// How long a failed load may spend clearing away its hidden file. The next attempt does what is left.
const CLEARING_TIME: Duration = Duration::from_secs(10);

pub(crate) struct CommitProtocol<'a> {
    context: &'a Context,
}

impl<'a> CommitProtocol<'a> {
    pub fn of(context: &'a Context) -> Self {
        Self { context }
    }

    /// Lands all that `read` queues, or nothing. The commit is still to be finished.
    pub async fn land<F: Future<Output = Result<()>>>(
        &self,
        unit: Unit<'_>,
        destination: &Arc<dyn Destination>,
        read: impl FnOnce(BlockQueue) -> F,
    ) -> Result<Commit, Halt> {
        let mut records = RecordCounts::new(self.context, &unit.name, unit.feed);
        let mut commit = Commit {
            unit: unit.name.clone(),
            phase: CommitPhase::Abandoned,
            intent: serde_json::Value::Null,
            files: unit.files.iter().map(|admitted| admitted.candidate.file.clone()).collect(),
            counts: Counts::default(),
            ledger: None,
        };
        let replaced: Vec<_> = unit.files.iter().flat_map(|admitted| admitted.replaced.clone()).collect();
        let beginning = self.context.ask_target(destination.begin_replacing(&unit.name, &replaced));
        let mut load = match self.context.unless_stopped(beginning).await? {
            Begun::Load(load) => load,
            Begun::AlreadyLanded(counts) => return Err(landed_before(&commit.files, counts).into()),
        };
        let (blocks, receiver) = block_queue(destination.clone(), unit.loads, self.context.waits().clone());
        let preparing = async {
            self.fill(load.as_mut(), &mut commit, &mut records, read(blocks), receiver).await?;
            let copies_may_land = self.context.job.reader.on_duplicate == Some(OnDuplicate::Load);
            let lock = if unit.ledger.is_in_target() || copies_may_land {
                None
            } else {
                Some(self.context.ledger_lock.lock().await)
            };
            let reviewer = Reviewer { context: self.context, ledger: unit.ledger };
            if !unit.files.is_empty() {
                let entered = reviewer.enter_load(load.as_mut(), unit.files, |name| records.counts_of(name));
                commit.ledger = Some(entered.await?.ok_or(Halt::Again)?.into());
            }
            commit.counts = records.store().await?;
            commit.intent = load.intent();
            Ok::<_, Halt>(lock)
        };
        let halt = match self.context.unless_stopped(preparing).await {
            Ok(_lock) => match self.commit(load, &mut commit).await {
                Ok(()) => {
                    self.advance(&mut commit, CommitPhase::Committed).await.map_err(in_doubt)?;
                    crash_point("commit-stored");
                    return Ok(commit);
                }
                Err(halt) => halt,
            },
            Err(halt) => {
                load.abort().await;
                unit.true_cause(self.context, halt, &commit.files, records.has_refused_rows).await
            }
        };
        match halt {
            Halt::Again | Halt::Unstable(_) => records.undo().await?,
            _ => records.withdraw(&commit.files, &halt).await,
        }
        if commit.phase == CommitPhase::Writing {
            // The next load of this unit would overwrite the only record of what is left.
            let cleared = tokio::time::timeout(CLEARING_TIME, self.resolve(&mut commit)).await;
            if matches!(halt, Halt::Again) && !matches!(cleared, Ok(Ok(_))) {
                return Err(Halt::Interrupted);
            }
        }
        Err(halt)
    }

    /// Does all but commit, and checks that the unit may.
    async fn fill(
        &self,
        load: &mut dyn Load,
        commit: &mut Commit,
        records: &mut RecordCounts<'_>,
        reading: impl Future<Output = Result<()>>,
        mut receiver: BlockReceiver,
    ) -> Result<(), Halt> {
        commit.intent = load.intent();
        if !commit.intent.is_null() {
            self.advance(commit, CommitPhase::Writing).await?;
        }
        crash_point("begun");
        let writing = async {
            while let Some(converted) = receiver.next().await? {
                match converted {
                    Converted::Batch(mut batch, _large_record) => {
                        records.count(&mut batch).await?;
                        let starts_copy = batch.copy_of.is_some();
                        if !batch.is_empty() || !batch.bytes.is_empty() {
                            records
                                .refuse(load.write(batch).await.map_err(|error| self.context.of_target(error))?)
                                .await?;
                        }
                        // A copy learns each of its files only now, and writes no byte of one before the next batch.
                        if starts_copy && !load.intent().is_null() {
                            commit.intent = load.intent();
                            self.advance(commit, CommitPhase::Writing).await?;
                        }
                    }
                    Converted::FileRead(file, entries) => records.count_file(&file, entries)?,
                }
            }
            Ok::<_, Halt>(())
        };
        tokio::try_join!(async { Ok(reading.await?) }, writing)?;
        crash_point("written");
        // Sealing may upload a whole file, so what is already known to fail is caught first.
        records.check()?;
        records.refuse(load.seal().await.map_err(|error| self.context.of_target(error))?).await?;
        records.check()?;
        crash_point("sealed");
        Ok(())
    }

    async fn commit(&self, mut load: Box<dyn Load>, commit: &mut Commit) -> Result<(), Halt> {
        let before = commit.phase;
        // Entries that land with the load can be read back, and storing thousands of them here would take a while.
        let change = commit.ledger.clone();
        if load.ledger().is_some() {
            commit.ledger = change.as_ref().map(|change| change.abridged().into());
        }
        let stored = self.advance(commit, CommitPhase::Committing).await;
        commit.ledger = change;
        match stored {
            Ok(()) => {}
            Err(Halt::Interrupted) => {
                commit.phase = before;
                load.abort().await;
                return Err(Halt::Interrupted);
            }
            // The intent may have been stored all the same, and then what the load leaves behind is the evidence.
            Err(halt) => return Err(halt),
        }
        crash_point("intent-stored");
        match load.commit(commit.counts).await {
            Ok(()) => crash_point("committed"),
            Err(CommitError::Refused(error)) => {
                self.abandon(commit).await?;
                return Err(self.context.of_target(error).into());
            }
            Err(CommitError::InDoubt(error)) => {
                tracing::warn!("the commit got no answer: {}", error.message);
                if self.resolve(commit).await? == Resolution::NotLanded {
                    return Err(self.context.of_target(error).into());
                }
            }
        }
        Ok(())
    }

    /// Does what follows a commit: the target's own steps, then `afterLoad`.
    pub async fn finish(&self, commit: &mut Commit, source: &dyn Source) -> Result<(), Halt> {
        let at_target = self.context.target.finish(commit).await.map_err(|error| self.context.of_target(error))?;
        if !at_target.is_empty() {
            self.context.record(Entry::Files(at_target)).await?;
        }
        crash_point("target-finished");
        if commit.ledger.is_none() && !commit.files.is_empty() {
            commit.ledger = Some(self.context.ledger().await?.enter_undigested(&commit.files).await?.into());
        }
        source.release(&commit.files).await?;
        let entries = commit.ledger.iter().flat_map(|change| &change.added);
        let due: HashSet<_> = entries.filter(|entry| entry.removal == Removal::Due).map(|entry| &entry.path).collect();
        if !due.is_empty() && self.context.job.reader.after_load.is_some() {
            let files: Vec<_> = commit.files.iter().filter(|file| due.contains(&file.path)).cloned().collect();
            after_load(self.context, self.context.ledger().await?, &files, source).await?;
        }
        crash_point("finished");
        self.advance(commit, CommitPhase::Finished).await
    }

    /// Resolves and finishes what earlier attempts left, and returns the commits that have landed.
    pub async fn recover(&self) -> Result<Vec<Commit>, Halt> {
        let mut commits = self.context.attempt.journal.commits().await?;
        self.count_landed(&commits);
        if commits.iter().any(|commit| commit.phase == CommitPhase::Committing) {
            let ended = self.end_stale_sessions().await;
            ended
                .map_err(|error| if error.code.is_retryable() { Halt::InDoubt(error) } else { Halt::Failed(error) })?;
        }
        for commit in &mut commits {
            match commit.phase {
                CommitPhase::Writing | CommitPhase::Committing => drop(self.resolve(commit).await?),
                CommitPhase::Withdrawn => self.abandon(commit).await?,
                CommitPhase::Committed | CommitPhase::Finished | CommitPhase::Abandoned => {}
            }
        }
        commits.retain(|commit| commit.phase.has_landed());
        let dirty = self.count_landed(&commits).records_dirty as usize;
        self.context.dirty_room.store(self.context.engine.dirty_records_kept.saturating_sub(dirty), Relaxed);
        for commit in commits.iter_mut().filter(|commit| commit.phase == CommitPhase::Committed) {
            self.finish(commit, &*self.context.source).await?;
        }
        Ok(commits)
    }

    /// A process that froze in mid-load keeps its transaction open, and this attempt would wait for its locks.
    pub async fn end_stale_sessions(&self) -> Result<(), Error> {
        for id in self.context.target.end_stale_sessions().await.map_err(|error| self.context.of_target(error))? {
            let target = &self.context.attempt.target.name;
            self.context
                .warn(format!("an earlier attempt still held locks in `{target}`, so its session {id} was ended"))
                .await?;
        }
        Ok(())
    }

    fn count_landed(&self, commits: &[Commit]) -> Counts {
        let mut counts = Counts::default();
        commits.iter().filter(|commit| commit.phase.has_landed()).for_each(|commit| counts += commit.counts);
        *self.context.attempt.progress.lock() = counts;
        counts
    }

    /// Asks the target what became of a commit, and stores the answer.
    async fn resolve(&self, commit: &mut Commit) -> Result<Resolution, Halt> {
        let may_have_landed = commit.phase == CommitPhase::Committing;
        let answer = match self.context.target.resolve(commit).await {
            // Whether or not such a commit happened, the target is the same.
            Err(error) if error.code == ErrorCode::CommitUnknown && self.changes_nothing(commit) => {
                Ok(Resolution::NotLanded)
            }
            answer => answer,
        };
        let answer = match answer {
            Ok(Resolution::Landed) => read_back_entries(self.context, commit).await.map(|()| Resolution::Landed),
            other => other,
        };
        let resolution = answer.map_err(|error| match self.context.of_target(error) {
            error if may_have_landed && error.code.is_retryable() => Halt::InDoubt(error),
            error => Halt::Failed(error),
        })?;
        if may_have_landed {
            let verdict = if resolution == Resolution::Landed { "had landed" } else { "had not landed" };
            tracing::info!("a commit was in doubt, and the target says that it {verdict}");
        }
        match resolution {
            Resolution::Landed => self.advance(commit, CommitPhase::Committed).await?,
            Resolution::NotLanded => self.abandon(commit).await?,
        }
        Ok(resolution)
    }

    fn changes_nothing(&self, commit: &Commit) -> bool {
        let Writer::Table(table) = &self.context.job.writer else { return false };
        let has_other_effects = self.context.job.writer.erases() || !table.post_sql.is_empty();
        commit.counts.records_written == 0 && (commit.intent.is_null() || !has_other_effects)
    }

    /// The verdict is stored before its evidence is swept away.
    async fn abandon(&self, commit: &mut Commit) -> Result<(), Halt> {
        self.advance(commit, CommitPhase::Withdrawn).await?;
        self.context.target.sweep(commit).await.map_err(|error| self.context.of_target(error))?;
        self.advance(commit, CommitPhase::Abandoned).await
    }

    /// Moves a commit on to `phase`, durably.
    async fn advance(&self, commit: &mut Commit, phase: CommitPhase) -> Result<(), Halt> {
        commit.phase = phase;
        if matches!(phase, CommitPhase::Finished | CommitPhase::Withdrawn) {
            commit.ledger = None;
        }
        if self.context.attempt.journal.save_commit(commit).await? { Ok(()) } else { Err(Halt::Interrupted) }
    }
}

/// The ledger has skipped whatever it knows this run to have landed, so nothing vouches for these files.
fn landed_before(files: &[SourceFile], counts: Counts) -> Error {
    let first = files.first().map_or("", |file| &file.path);
    let message = format!(
        "the target's receipt shows that this run has landed {} records which the state doesn't know of, as after a \
         restore, and nothing shows that they came from {first} as it is now",
        counts.records_written
    );
    let hint = "Look in the target. If the file's records are there, mark the file; if not, start a new run.";
    ErrorCode::AlreadyLoaded.because(message).with_hint(hint)
}

/// A commit that landed but could not be stored as such must not fail its run: asking again resolves it.
fn in_doubt(halt: Halt) -> Halt {
    match halt {
        Halt::Failed(error) => Halt::InDoubt(error),
        halt => halt,
    }
}
