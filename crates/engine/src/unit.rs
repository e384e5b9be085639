//! One all-or-nothing load: the whole run or, with `commit: "file"`, one file.
//!
//! The order of the steps here is the exactly-once promise. The intent is stored before the commit, and the commit
//! before anything that depends on it; after a crash between any two, [`crate::recovery`] knows what to ask.

use std::sync::Arc;
use std::time::Duration;

use longshore_model::{Commit, CommitPhase, Counts, Result, SourceFile};
use longshore_targets::{Begun, CommitError, Destination, Load, Settled};

use crate::attempt::{Context, Halt};
use crate::conveyor::{Conveyor, Deliveries, Delivery, conveyor};
use crate::crash::crash_point;
use crate::tally::Tally;

/// How long a failed load may spend clearing away its hidden file. The next attempt does what is left.
const CLEARING_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Unit {
    /// Empty for the whole run, else the file's path.
    pub name: String,
    pub files: Vec<SourceFile>,
    pub declared_records: Option<u64>,
}

impl Context {
    /// Lands all that `read` puts on the conveyor, or nothing. The commit is still to be finished.
    pub(crate) async fn land<F: Future<Output = Result<()>>>(
        &self,
        unit: Unit,
        destination: &Arc<dyn Destination>,
        read: impl FnOnce(Conveyor) -> F,
    ) -> Result<Commit, Halt> {
        let mut tally = Tally::new(self, &unit.name, unit.declared_records);
        let (phase, intent, counts) = (CommitPhase::Abandoned, serde_json::Value::Null, Counts::default());
        let mut commit = Commit { unit: unit.name, phase, intent, files: unit.files, counts, ledger: None };
        let begun =
            self.unless_stopped(async { destination.begin(&commit.unit).await.map_err(|error| self.of_target(error)) });
        match begun.await? {
            Begun::AlreadyLanded(counts) => {
                tracing::info!("the target's receipt shows that an earlier attempt has landed this load");
                commit.counts = counts;
                *self.attempt.progress.lock() += counts;
            }
            Begun::Load(mut load) => {
                let (conveyor, deliveries) = conveyor(destination.clone());
                let filling = self.fill(load.as_mut(), &mut commit, &mut tally, read(conveyor), deliveries);
                let landed = match self.unless_stopped(filling).await {
                    Ok(()) => self.commit(load, &mut commit).await,
                    Err(halt) => {
                        load.abort().await;
                        Err(halt)
                    }
                };
                if let Err(halt) = landed {
                    tally.withdraw(&commit.files, &halt).await;
                    if commit.phase == CommitPhase::Writing {
                        // Failing here loses nothing: the next attempt settles the commit as it is stored.
                        tokio::time::timeout(CLEARING_TIME, self.settle(&mut commit)).await.ok();
                    }
                    return Err(halt);
                }
            }
        }
        self.advance(&mut commit, CommitPhase::Committed).await.map_err(in_doubt)?;
        crash_point("commit-stored");
        Ok(commit)
    }

    /// Does all but commit, and checks that the unit may.
    async fn fill(
        &self,
        load: &mut dyn Load,
        commit: &mut Commit,
        tally: &mut Tally<'_>,
        reading: impl Future<Output = Result<()>>,
        mut deliveries: Deliveries,
    ) -> Result<(), Halt> {
        commit.intent = load.intent();
        if !commit.intent.is_null() {
            self.advance(commit, CommitPhase::Writing).await?;
        }
        crash_point("begun");
        let writing = async {
            while let Some(delivery) = deliveries.next().await? {
                match delivery {
                    Delivery::Batch(mut batch, _large_record) => {
                        tally.count(&mut batch).await?;
                        if !batch.is_empty() {
                            tally.refuse(load.write(batch).await.map_err(|error| self.of_target(error))?).await?;
                        }
                    }
                    Delivery::FileRead(file, entries) => tally.count_file(&file, entries)?,
                }
            }
            Ok(())
        };
        tokio::try_join!(reading, writing)?;
        crash_point("written");
        // Sealing may upload a whole file, so what is already known to fail is caught first.
        tally.check()?;
        tally.refuse(load.seal().await.map_err(|error| self.of_target(error))?).await?;
        tally.check()?;
        crash_point("sealed");
        commit.counts = tally.store().await?;
        commit.intent = load.intent();
        Ok(())
    }

    async fn commit(&self, load: Box<dyn Load>, commit: &mut Commit) -> Result<(), Halt> {
        let before = commit.phase;
        match self.advance(commit, CommitPhase::Committing).await {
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

/// A commit that landed but could not be stored as such must not fail its run: asking again settles it.
fn in_doubt(halt: Halt) -> Halt {
    match halt {
        Halt::Failed(error) => Halt::InDoubt(error),
        halt => halt,
    }
}
