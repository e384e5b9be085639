//! One all-or-nothing load: the whole run or, with `commit: "file"`, one file.
//!
//! The order of the steps here is the exactly-once promise. The intent is stored before the commit, and the commit
//! before anything that depends on it; after a crash between any two, [`crate::recovery`] knows what to ask.

use std::sync::Arc;
use std::time::Duration;

use longshore_model::{Commit, CommitPhase, Counts, Error, ErrorCode, Result, SourceFile};
use longshore_remote::Remote;
use longshore_targets::{Begun, CommitError, Destination, Load, Settled};

use crate::attempt::{Context, Halt};
use crate::block_queue::{BlockQueue, BlockReceiver, Converted, block_queue};
use crate::crash::crash_point;
use crate::file_by_file::is_of_one_file;
use crate::ledger::{Admitted, FileLedger};
use crate::record_counts::RecordCounts;

/// How long a failed load may spend clearing away its hidden file. The next attempt does what is left.
const CLEARING_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Unit<'a> {
    /// Empty for the whole run, else the file's path.
    pub name: String,
    pub files: &'a [Admitted],
    pub declared_records: Option<u64>,
    pub ledger: &'a FileLedger,
    /// For looking at the files again after a failure.
    pub remote: &'a Remote,
}

impl Context {
    /// Lands all that `read` queues, or nothing. The commit is still to be finished.
    pub(crate) async fn land<F: Future<Output = Result<()>>>(
        &self,
        unit: Unit<'_>,
        destination: &Arc<dyn Destination>,
        read: impl FnOnce(BlockQueue) -> F,
    ) -> Result<Commit, Halt> {
        let mut records = RecordCounts::new(self, &unit.name, unit.declared_records);
        let mut commit = Commit {
            unit: unit.name.clone(),
            phase: CommitPhase::Abandoned,
            intent: serde_json::Value::Null,
            files: unit.files.iter().map(|admitted| admitted.candidate.file.clone()).collect(),
            counts: Counts::default(),
            ledger: None,
        };
        let replaced: Vec<_> = unit.files.iter().flat_map(|admitted| admitted.replaced.clone()).collect();
        let beginning =
            async { destination.begin_replacing(&unit.name, &replaced).await.map_err(|it| self.of_target(it)) };
        let mut load = match self.unless_stopped(beginning).await? {
            Begun::Load(load) => load,
            Begun::AlreadyLanded(counts) => return Err(landed_before(&commit.files, counts).into()),
        };
        let (blocks, receiver) = block_queue(destination.clone());
        let preparing = async {
            self.fill(load.as_mut(), &mut commit, &mut records, read(blocks), receiver).await?;
            let entering = if unit.ledger.is_in_target() { None } else { Some(self.entering.lock().await) };
            let entered = self.enter_load(unit.ledger, load.as_mut(), unit.files, |name| records.counts_of(name));
            commit.ledger = Some(entered.await?.ok_or(Halt::Again)?.into());
            commit.counts = records.store().await?;
            commit.intent = load.intent();
            Ok::<_, Halt>(entering)
        };
        let halt = match self.unless_stopped(preparing).await {
            Ok(_entering) => match self.commit(load, &mut commit).await {
                Ok(()) => {
                    self.advance(&mut commit, CommitPhase::Committed).await.map_err(in_doubt)?;
                    crash_point("commit-stored");
                    return Ok(commit);
                }
                Err(halt) => halt,
            },
            Err(halt) => {
                load.abort().await;
                self.true_cause(halt, &unit, &commit.files, &records).await
            }
        };
        match halt {
            Halt::Again | Halt::Unstable(_) => records.undo().await?,
            _ => records.withdraw(&commit.files, &halt).await,
        }
        if commit.phase == CommitPhase::Writing {
            // The next load of this unit would overwrite the only record of what is left.
            let cleared = tokio::time::timeout(CLEARING_TIME, self.settle(&mut commit)).await;
            if matches!(halt, Halt::Again) && !matches!(cleared, Ok(Ok(_))) {
                return Err(Halt::Interrupted);
            }
        }
        Err(halt)
    }

    /// A load may fail on its content only because a file is still arriving, or because its rows are there already.
    async fn true_cause(&self, halt: Halt, unit: &Unit<'_>, files: &[SourceFile], records: &RecordCounts<'_>) -> Halt {
        let Halt::Failed(error) = &halt else { return halt };
        let is_of_rows = matches!(error.code, ErrorCode::DirtyLimit | ErrorCode::TooFewRecords);
        let was_seen = unit.files.iter().any(|admitted| !admitted.candidate.earlier.is_empty());
        let may_be_repeat =
            is_of_rows && (records.has_refused_rows || was_seen) && unit.ledger.rules.may_turn_files_away();
        let looking = async {
            if is_of_rows || is_of_one_file(error) {
                self.unless_arriving(files, unit.remote, Some(error)).await?;
            }
            if may_be_repeat && self.would_turn_away(unit.ledger, unit.files, unit.remote).await? {
                return Err(Halt::Again);
            }
            Ok(())
        };
        match self.unless_stopped(looking).await {
            Ok(()) | Err(Halt::Failed(_)) => halt,
            Err(other) => other,
        }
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
                        if !batch.is_empty() {
                            records.refuse(load.write(batch).await.map_err(|error| self.of_target(error))?).await?;
                        }
                    }
                    Converted::FileRead(file, entries) => records.count_file(&file, entries)?,
                }
            }
            Ok(())
        };
        tokio::try_join!(reading, writing)?;
        crash_point("written");
        // Sealing may upload a whole file, so what is already known to fail is caught first.
        records.check()?;
        records.refuse(load.seal().await.map_err(|error| self.of_target(error))?).await?;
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
                return Err(self.of_target(error).into());
            }
            Err(CommitError::InDoubt(error)) => {
                tracing::warn!("the commit got no answer: {}", error.message);
                if self.settle(commit).await? == Settled::NotLanded {
                    return Err(self.of_target(error).into());
                }
            }
        }
        Ok(())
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

/// A commit that landed but could not be stored as such must not fail its run: asking again settles it.
fn in_doubt(halt: Halt) -> Halt {
    match halt {
        Halt::Failed(error) => Halt::InDoubt(error),
        halt => halt,
    }
}
