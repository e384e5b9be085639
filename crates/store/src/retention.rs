//! Forgetting what is old, a bounded batch at a time, so that no other writer waits long.

use chrono::{DateTime, Utc};

use crate::sql::sql;
use crate::{Result, Store};

const RUNS_AT_ONCE: i64 = 100;
const PIECES_AT_ONCE: i64 = 10;
const ROWS_AT_ONCE: i64 = 2000;

/// Tables with many rows to a run, and the rest of each one's key.
const DETAILS: [(&str, &str); 4] =
    [("run_files", "path_key"), ("dirty_records", "number"), ("run_logs", "number"), ("commits", "unit_key")];

impl Store {
    /// Looks at one batch of the runs that found nothing before `cutoff`, and says how many: call it until that is 0.
    /// The last run of each data date stays, so that every date still shows that it was looked at.
    pub async fn forget_empty_runs_before(&self, cutoff: DateTime<Utc>) -> Result<usize> {
        let old = sql("SELECT id, CASE WHEN data_date = (SELECT data_date FROM runs AS next
                 WHERE next.job = runs.job AND next.id > runs.id ORDER BY next.id LIMIT 1) THEN id END AS superseded
             FROM runs WHERE found_nothing = 1 AND finished_at < $1 AND lane IS NULL ORDER BY finished_at LIMIT $2");
        let old = old.bind(cutoff).bind(RUNS_AT_ONCE).all(&mut *self.read().await?).await?;
        if old.is_empty() {
            return Ok(0);
        }
        let mut tx = self.write().await?;
        for row in &old {
            let statement = match row.get::<Option<String>>("superseded")? {
                None => "UPDATE runs SET found_nothing = 2 WHERE id = $1",
                Some(_) => "DELETE FROM runs WHERE id = $1",
            };
            sql(statement).bind(row.get::<String>("id")?).execute(&mut tx).await?;
        }
        tx.commit().await?;
        Ok(old.len())
    }

    /// Deletes one batch of what ended before `cutoff`, and says how many rows that was: call it until that is 0.
    /// Loaded files and undelivered alerts stay, and so do runs that have a commit to resolve or something to clear away.
    pub async fn forget_before(&self, cutoff: DateTime<Utc>) -> Result<u64> {
        let old_runs = format!(
            "SELECT id FROM runs WHERE finished_at < $1 AND lane IS NULL
                 AND NOT EXISTS (SELECT 1 FROM commits WHERE run_id = runs.id AND phase = 'committing')
             ORDER BY finished_at LIMIT {RUNS_AT_ONCE}"
        );
        let details = DETAILS.map(|(table, key)| {
            let batch = format!("SELECT run_id, {key} FROM {table} WHERE run_id IN ({old_runs}) LIMIT {ROWS_AT_ONCE}");
            format!("DELETE FROM {table} WHERE (run_id, {key}) IN ({batch})")
        });
        let rest = [
            format!("DELETE FROM runs WHERE finished_at < $1 AND id IN ({old_runs})"),
            format!(
                "DELETE FROM evidence WHERE used_at < $1 AND id IN (SELECT id FROM evidence WHERE used_at < $1
                     AND NOT EXISTS (SELECT 1 FROM run_evidence WHERE evidence_id = evidence.id)
                     AND NOT EXISTS (SELECT 1 FROM failure_evidence WHERE evidence_id = evidence.id)
                 LIMIT {PIECES_AT_ONCE})"
            ),
            format!(
                "DELETE FROM alerts WHERE id IN
                 (SELECT id FROM alerts WHERE created_at < $1 AND next_try_at IS NULL LIMIT {ROWS_AT_ONCE})"
            ),
            format!(
                "DELETE FROM idempotency_keys WHERE (job, key_digest) IN
                 (SELECT job, key_digest FROM idempotency_keys WHERE created_at < $1 LIMIT {ROWS_AT_ONCE})"
            ),
        ];
        let (mut tx, mut deleted) = (self.write().await?, 0);
        for statement in details.into_iter().chain(rest) {
            deleted += sql(statement).bind(cutoff).execute(&mut tx).await?;
            if deleted >= ROWS_AT_ONCE as u64 {
                break;
            }
        }
        tx.commit().await?;
        Ok(deleted)
    }
}
