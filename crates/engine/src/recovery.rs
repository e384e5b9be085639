//! Settling commits that may have happened, and finishing those that have.
//!
//! A commit that has just been made and one that is found after a crash take the same way from here on, so each step
//! must bear being done twice.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use longshore_model::{Commit, CommitPhase, Counts, Error, ErrorCode, Removal, Writer};
use longshore_remote::Remote;
use longshore_targets::Settled;

use crate::Entry;
use crate::attempt::{Context, Halt};
use crate::crash::crash_point;

impl Context {
    /// Settles and finishes what earlier attempts left, and returns the commits that have landed.
    pub(crate) async fn recover(&self) -> Result<Vec<Commit>, Halt> {
        let mut commits = self.attempt.journal.commits().await?;
        self.count_landed(&commits);
        if commits.iter().any(|commit| commit.phase == CommitPhase::Committing) {
            let ended = self.end_stale_sessions().await;
            ended
                .map_err(|error| if error.code.is_retryable() { Halt::InDoubt(error) } else { Halt::Failed(error) })?;
        }
        for commit in &mut commits {
            match commit.phase {
                CommitPhase::Writing | CommitPhase::Committing => drop(self.settle(commit).await?),
                CommitPhase::Withdrawn => self.abandon(commit).await?,
                CommitPhase::Committed | CommitPhase::Finished | CommitPhase::Abandoned => {}
            }
        }
        commits.retain(|commit| commit.phase.has_landed());
        let dirty = self.count_landed(&commits).records_dirty as usize;
        self.dirty_room.store(self.engine.settings.dirty_records_kept.saturating_sub(dirty), Ordering::Relaxed);
        for commit in commits.iter_mut().filter(|commit| commit.phase == CommitPhase::Committed) {
            self.finish(commit, &self.remote).await?;
        }
        Ok(commits)
    }

    /// A process that froze in mid-load keeps its transaction open, and this attempt would wait for its locks.
    pub(crate) async fn end_stale_sessions(&self) -> Result<(), Error> {
        for id in self.target.end_stale_sessions().await.map_err(|error| self.of_target(error))? {
            let target = &self.attempt.target.name;
            self.warn(format!("an earlier attempt still held locks in `{target}`, so its session {id} was ended"))
                .await?;
        }
        Ok(())
    }

    fn count_landed(&self, commits: &[Commit]) -> Counts {
        let mut counts = Counts::default();
        commits.iter().filter(|commit| commit.phase.has_landed()).for_each(|commit| counts += commit.counts);
        *self.attempt.progress.lock() = counts;
        counts
    }

    /// Asks the target what became of a commit, and stores the answer.
    pub(crate) async fn settle(&self, commit: &mut Commit) -> Result<Settled, Halt> {
        let may_have_landed = commit.phase == CommitPhase::Committing;
        let answer = match self.target.settle(commit).await {
            // Whether or not such a commit happened, the target is the same.
            Err(error) if error.code == ErrorCode::CommitUnknown && self.changes_nothing(commit) => {
                Ok(Settled::NotLanded)
            }
            answer => answer,
        };
        let answer = match answer {
            Ok(Settled::Landed) => self.read_back_entries(commit).await.map(|()| Settled::Landed),
            other => other,
        };
        let settled = answer.map_err(|error| match self.of_target(error) {
            error if may_have_landed && error.code.is_retryable() => Halt::InDoubt(error),
            error => Halt::Failed(error),
        })?;
        if may_have_landed {
            let verdict = if settled == Settled::Landed { "had landed" } else { "had not landed" };
            tracing::info!("a commit was in doubt, and the target says that it {verdict}");
        }
        match settled {
            Settled::Landed => self.advance(commit, CommitPhase::Committed).await?,
            Settled::NotLanded => self.abandon(commit).await?,
        }
        Ok(settled)
    }

    fn changes_nothing(&self, commit: &Commit) -> bool {
        let Writer::Table(table) = &self.job.writer else { return false };
        let has_other_effects = self.job.writer.erases() || !table.post_sql.is_empty();
        commit.counts.records_written == 0 && (commit.intent.is_null() || !has_other_effects)
    }

    /// The verdict is stored before its evidence is swept away.
    pub(crate) async fn abandon(&self, commit: &mut Commit) -> Result<(), Halt> {
        self.advance(commit, CommitPhase::Withdrawn).await?;
        self.target.sweep(commit).await.map_err(|error| self.of_target(error))?;
        self.advance(commit, CommitPhase::Abandoned).await
    }

    /// Does what follows a commit: the target's own steps, then `afterLoad`.
    pub(crate) async fn finish(&self, commit: &mut Commit, remote: &Remote) -> Result<(), Halt> {
        let at_target = self.target.finish(commit).await.map_err(|error| self.of_target(error))?;
        if !at_target.is_empty() {
            self.record(Entry::Files(at_target)).await?;
        }
        crash_point("target-finished");
        if commit.ledger.is_none() && !commit.files.is_empty() {
            commit.ledger = Some(self.enter_undigested(self.ledger().await?, &commit.files).await?.into());
        }
        let entries = commit.ledger.iter().flat_map(|change| &change.added);
        let due: HashSet<_> = entries.filter(|entry| entry.removal == Removal::Due).map(|entry| &entry.path).collect();
        if !due.is_empty() && self.job.reader.after_load.is_some() {
            let files: Vec<_> = commit.files.iter().filter(|file| due.contains(&file.path)).cloned().collect();
            self.after_load(self.ledger().await?, &files, remote).await?;
        }
        crash_point("finished");
        self.advance(commit, CommitPhase::Finished).await
    }
}
