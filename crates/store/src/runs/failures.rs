//! Which failures are unresolved. A failure is noted in the transaction that ends its run, and resolved in the one
//! that ends the run that mends it, so reading the list never walks a job's past.
//!
//! Rows have no foreign key to their job, which would lock it after the run. Those of a deleted job are told by their
//! `created_at`, and go with their runs.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use longshore_model::{AuditAction, Change, ErrorCode, Job, OnlyNew, Run, RunFile, RunState};
use serde::Serialize;

use super::evidence::{await_files, share_evidence};
use super::row::commit_state;
use crate::jobs::lock_job;
use crate::sql::{Db, path_key, sql, values, word};
use crate::{Audited, Result, Store};

/// The unresolved failures of the jobs that exist.
pub(crate) const UNRESOLVED: &str =
    "failures JOIN jobs ON jobs.name = failures.job AND jobs.created_at <= failures.created_at";

/// What resolves a failure.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Awaits {
    /// Each of the files that the run listed lands.
    Files,
    /// The delivery was missing: a run of it finds files.
    Data,
    /// The run failed apart from any file, as when its server was down: a run of the same delivery succeeds.
    Success,
}

/// Brings the job's failures up to date with a run that has just ended.
pub(super) async fn follow_ended_run(db: &mut Db, run: &Run, job: &Job, now: DateTime<Utc>) -> Result<()> {
    if hold_failures(db, &run.job).await? {
        let loaded = sql("DELETE FROM awaited_files WHERE job = $1
             AND path_key IN (SELECT path_key FROM run_files WHERE run_id = $2 AND state = 'loaded')");
        if loaded.bind(&run.job).bind(&run.id).execute(db).await? > 0 {
            resolve_landed(db, &run.job).await?;
        }
        if run.state == RunState::Succeeded {
            resolve_delivery(db, run, job).await?;
        }
    }
    if run.state == RunState::Failed { note_failure(db, run, now).await } else { Ok(()) }
}

/// For files that were marked, or that a rule has skipped: nobody waits for them to land any more.
pub(crate) async fn resolve_passed_over(db: &mut Db, job: &str, paths: &[&str]) -> Result<()> {
    let keys: Vec<_> = paths.iter().map(|path| values![path_key(path)]).collect();
    if !hold_failures(db, job).await? {
        return Ok(());
    }
    sql("DELETE FROM awaited_files WHERE job = $1 AND path_key IN (VALUES ..)").bind(job).in_batches(keys, db).await?;
    resolve_landed(db, job).await
}

/// Whether the job has any. Locking the first makes two runs of the job that end at once go one after the other.
async fn hold_failures(db: &mut Db, job: &str) -> Result<bool> {
    let first = sql("SELECT run_id FROM failures WHERE job = $1 ORDER BY run_id LIMIT 1");
    Ok(first.bind(job).locking().optional(db).await?.is_some())
}

async fn resolve_landed(db: &mut Db, job: &str) -> Result<()> {
    let landed = sql("DELETE FROM failures WHERE job = $1 AND awaits = 'files'
         AND NOT EXISTS
             (SELECT 1 FROM failure_evidence JOIN awaited_files USING (evidence_id)
             WHERE run_id = failures.run_id AND awaited_files.job || '' = $1)");
    landed.bind(job).execute(db).await.map(drop)
}

/// Resolves the failures of the delivery that `run` has read. Dates count as well as paths, since mending a job often
/// changes its paths.
async fn resolve_delivery(db: &mut Db, run: &Run, job: &Job) -> Result<()> {
    let reader = &job.reader;
    // Otherwise each run reads all of its delivery, so a bad file that it doesn't meet has been replaced.
    let passes_over_files = reader.only_new != OnlyNew::No
        || reader.after_load.is_some()
        || reader.on_bad_file.is_some()
        || reader.success_marker.as_ref().is_some_and(|marker| marker.per_file.is_some());
    let has_data = run.counts.files_read + run.counts.files_skipped > 0;
    // A retry that succeeds has met the run's own files again, unless `onBadFile` took them away.
    let own = sql("DELETE FROM failures WHERE run_id = $1 AND (awaits <> 'files' OR $2 = 0)");
    own.bind(&run.id).bind(reader.on_bad_file.is_some()).execute(db).await?;
    let delete = sql("DELETE FROM failures WHERE job = $1 AND CASE awaits
             WHEN 'files' THEN $2 = 1 AND data_date = $3 ELSE awaits = 'success' OR $4 = 1 END
         AND (paths = (SELECT paths FROM runs WHERE id = $5) OR $6 = 0 OR scheduled_at = $7
             OR (data_date = $3 AND $8 = 0))");
    let delete = delete.bind(&run.job).bind(has_data && !passes_over_files).bind(run.data_date).bind(has_data);
    let delete = delete.bind(&run.id).bind(reader.paths_have_dates()).bind(run.scheduled_at);
    delete.bind(reader.paths_have_times()).execute(db).await.map(drop)
}

/// A run that fails again keeps the files of its earlier failure, which may have been moved away since.
async fn note_failure(db: &mut Db, run: &Run, now: DateTime<Utc>) -> Result<()> {
    let files = unlanded_paths(db, &run.id).await?;
    let awaits = match run.error.as_ref().map(|error| error.code) {
        _ if !files.is_empty() => Awaits::Files,
        Some(ErrorCode::NoFiles | ErrorCode::MarkerTimeout | ErrorCode::TooFewRecords) => Awaits::Data,
        _ => Awaits::Success,
    };
    let upsert =
        sql("INSERT INTO failures (run_id, job, created_at, data_date, scheduled_at, paths, failed_at, awaits)
         SELECT id, job, created_at, data_date, scheduled_at, paths, $2, $3 FROM runs WHERE id = $1
         ON CONFLICT (run_id) DO UPDATE SET failed_at = excluded.failed_at,
             awaits = CASE failures.awaits WHEN 'files' THEN 'files' ELSE excluded.awaits END");
    upsert.bind(&run.id).bind(now).bind(word(&awaits)).execute(db).await?;
    await_files(db, run, files, now).await?;
    // Resolving a commit changes the run's own rows.
    if commit_state(db, &run.id).await?.is_unresolved() { Ok(()) } else { share_evidence(db, run, now).await }
}

/// Without the files that were refused because they have landed, and without the entries of archives, since a corrected
/// archive may name them otherwise.
async fn unlanded_paths(db: &mut Db, run_id: &str) -> Result<Vec<String>> {
    let select = "SELECT path_key, file FROM all_run_files WHERE run_id = $1 AND state IN ('listed', 'read', 'failed')";
    let mut paths: HashSet<String> = HashSet::new();
    for row in sql(select).bind(run_id).all(db).await? {
        if row.json::<RunFile>("file")?.refusal != Some(ErrorCode::AlreadyLoaded) {
            paths.insert(row.get("path_key")?);
        }
    }
    let is_entry = |path: &str| path.match_indices('!').any(|(end, _)| paths.contains(&path[..end]));
    Ok(paths.iter().filter(|path| !is_entry(path)).cloned().collect())
}

impl Store {
    /// Does nothing to a run that has no unresolved failure.
    pub async fn dismiss_failure(&self, run_id: &str) -> Result<()> {
        let run = self.run(run_id).await?;
        let mut tx = self.write().await?;
        if sql("DELETE FROM failures WHERE run_id = $1").bind(run_id).execute(&mut tx).await? > 0 {
            self.audit(&mut tx, AuditAction::Dismiss, Audited::Run(&run), Vec::new()).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Dismisses the job's failures up to that time, and says how many there were.
    pub async fn dismiss_failures(&self, job: &str, until: DateTime<Utc>) -> Result<u64> {
        let mut tx = self.write().await?;
        let created_at: i64 = lock_job(&mut tx, job).await?.get("created_at")?;
        hold_failures(&mut tx, job).await?;
        let delete = sql("DELETE FROM failures WHERE job = $1 AND failed_at <= $2 AND created_at >= $3");
        let dismissed = delete.bind(job).bind(until).bind(created_at).execute(&mut tx).await?;
        let asked = Change::asked(serde_json::json!({"until": until, "failures": dismissed}));
        self.audit(&mut tx, AuditAction::Dismiss, Audited::Job(job), asked).await?;
        tx.commit().await?;
        Ok(dismissed)
    }

    /// The first `limit` files that the run's failure still waits for.
    pub async fn unlanded_files(&self, run_id: &str, limit: u32) -> Result<Vec<String>> {
        let select = sql("SELECT DISTINCT path_key FROM failure_evidence JOIN awaited_files USING (evidence_id)
             WHERE run_id = $1 AND job || '' = (SELECT job FROM runs WHERE id = $1) ORDER BY path_key LIMIT $2");
        let rows = select.bind(run_id).bind(limit).all(&mut *self.read().await?).await?;
        rows.iter().map(|row| row.get("path_key")).collect()
    }
}
