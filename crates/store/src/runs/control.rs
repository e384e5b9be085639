//! What people do to runs: cancel and retry.

use chrono::{DateTime, Utc};
use longshore_model::machine::CommitState;
use longshore_model::{AuditAction, Change, Commit, CommitPhase, ErrorCode, Run, RunMode, Trigger};
use serde_json::json;

use super::create::{remember, remembered};
use super::journal::{commits, upsert_commit};
use super::queue::follow_source;
use super::replay::check_retry_of_replay;
use super::row::{RunRow, commit_state};
use crate::jobs::lock_job;
use crate::sql::{Db, sql};
use crate::{Audited, Error, Idempotency, Result, Store};

/// What a retry changes about its run.
#[derive(Clone, Copy, Debug, Default)]
pub struct RetryAs {
    /// Whether a commit landed, where the target could not tell.
    pub committed: Option<bool>,
    pub mode: Option<RunMode>,
}

impl Store {
    /// From here on no commit of the run begins. The run ends at once, or when its step has stopped and any commit
    /// that it had begun is resolved.
    pub async fn cancel_run(&self, id: &str) -> Result<Run> {
        let mut tx = self.write().await?;
        let row = RunRow::lock(&mut tx, id).await?;
        let run = self.cancel(&mut tx, row).await?;
        self.audit(&mut tx, AuditAction::Cancel, Audited::Run(&run), Vec::new()).await?;
        self.commit_and_wake(tx).await?;
        Ok(run)
    }

    /// Cancels the job's backfill runs that have not begun reading, and returns them, oldest first.
    pub async fn cancel_backfills(&self, job: &str) -> Result<Vec<Run>> {
        let mut tx = self.write().await?;
        lock_job(&mut tx, job).await?;
        let is_unstarted = |run: &Run| run.trigger == Trigger::Backfill && run.started_at.is_none();
        let runs = self.cancel_live_runs(&mut tx, job, is_unstarted).await?;
        let asked = Change::asked(json!({"backfillRuns": runs.len()}));
        self.audit(&mut tx, AuditAction::Cancel, Audited::Job(job), asked).await?;
        self.commit_and_wake(tx).await?;
        Ok(runs)
    }

    pub(crate) async fn cancel_live_runs(&self, db: &mut Db, job: &str, chosen: fn(&Run) -> bool) -> Result<Vec<Run>> {
        let live = sql("SELECT run, tally, epoch FROM runs WHERE job = $1 AND lane IS NOT NULL");
        let (mut cancelled, mut unstarted) = (Vec::new(), Vec::new());
        for row in live.bind(job).locking().all(db).await? {
            let mut row = RunRow::of(&row)?;
            if row.machine.run.state.has_ended() || !chosen(&row.machine.run) {
                continue;
            }
            if row.epoch == 0 {
                row.machine.cancel(&CommitState::default(), self.now()).map_err(Error::Conflict)?;
                unstarted.push(row);
            } else {
                cancelled.push(self.cancel(db, row).await?);
            }
        }
        RunRow::save_all(&unstarted.iter().collect::<Vec<_>>(), db).await?;
        cancelled.extend(unstarted.into_iter().map(|row| row.machine.run));
        cancelled.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(cancelled)
    }

    pub(super) async fn cancel(&self, db: &mut Db, mut row: RunRow) -> Result<Run> {
        let commit_state = commit_state(db, row.id()).await?;
        let event = row.machine.cancel(&commit_state, self.now()).map_err(Error::Conflict)?;
        match row.machine.control.is_leased() {
            true => row.save(db).await?,
            false => row.save_transition(db, event, self.now()).await?,
        }
        Ok(row.machine.run)
    }

    /// Queues an ended run again, with its dates and commits, and the job as it is now.
    pub async fn retry_run(&self, id: &str, RetryAs { committed, mode }: RetryAs, key: Option<&str>) -> Result<Run> {
        let Run { job, created_at, .. } = self.run(id).await?;
        let request = format!("retry {id} {committed:?}{}", mode.unwrap_or_default().suffix());
        let once = key.map(|key| Idempotency { key: key.to_owned(), request });
        let mut tx = self.write().await?;
        if !lock_job_of_run(&mut tx, &job, created_at).await? {
            return self.resolve_for_deleted_job(tx, id, committed).await;
        }
        if let Some(run) = remembered(&mut tx, &job, once.as_ref()).await?.and_then(|mut runs| runs.pop()) {
            return Ok(run);
        }
        let mut row = RunRow::lock(&mut tx, id).await?;
        let is_unknown = row.machine.run.error.as_ref().is_some_and(|error| error.code == ErrorCode::CommitUnknown);
        row.machine.retry().map_err(Error::Conflict)?;
        check_retry_of_replay(&mut tx, &row.machine.run).await?;
        row.machine.run.mode = mode.unwrap_or(row.machine.run.mode);
        match (is_unknown, committed) {
            (true, Some(committed)) => rule_on_doubt(&mut tx, &row.machine.run, committed).await?,
            (true, None) => {
                return Err(Error::invalid("/committed", "say whether the run's records are in the target"));
            }
            (false, Some(_)) => return Err(Error::invalid("/committed", "only a `commitUnknown` failure takes this")),
            (false, None) => {}
        }
        // Past epoch 0 a run no longer collapses into a later one, which would undo the retry.
        row.epoch += 1;
        row.save_transition(&mut tx, None, self.now()).await?;
        follow_source(&mut tx, &job).await?;
        remember(&mut tx, &job, once.as_ref(), std::slice::from_ref(&row.machine.run), self.now()).await?;
        let asked =
            json!({"committed": committed, "onlyNew": mode.map(|it| it.only_new), "reload": mode.map(|it| it.reload)});
        self.audit(&mut tx, AuditAction::Retry, Audited::Run(&row.machine.run), Change::asked(asked)).await?;
        self.commit_and_wake(tx).await?;
        Ok(row.machine.run)
    }
}

/// False if the job has been deleted. One that was made after the run is another of the same name.
pub(super) async fn lock_job_of_run(db: &mut Db, job: &str, run_created_at: DateTime<Utc>) -> Result<bool> {
    match lock_job(db, job).await {
        Err(Error::NotFound(_)) => Ok(false),
        row => Ok(row?.get::<DateTime<Utc>>("created_at")? <= run_created_at),
    }
}

pub(super) async fn rule_on_doubt(db: &mut Db, run: &Run, committed: bool) -> Result<()> {
    let phase = if committed { CommitPhase::Committed } else { CommitPhase::Withdrawn };
    for commit in commits(db, &run.id).await? {
        if commit.phase == CommitPhase::Committing {
            upsert_commit(db, run, &Commit { phase, ..commit }).await?;
        }
    }
    Ok(())
}
