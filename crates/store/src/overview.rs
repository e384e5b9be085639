//! Summaries over all jobs, for the console's first page and for metrics.

use chrono::{DateTime, Utc};
use longshore_model::{FeedState, Run};

use crate::sql::sql;
use crate::{Result, Store};

/// Every time zone's days begin on a quarter of an hour, so totals by quarter add up to any zone's days.
const QUARTER_MILLIS: i64 = 15 * 60_000;

/// What the runs that ended in one quarter of an hour came to.
#[derive(Clone, Copy, Debug)]
pub struct QuarterTotals {
    pub start: DateTime<Utc>,
    pub records_written: u64,
    pub succeeded: u64,
    pub failed: u64,
}

#[derive(Clone, Debug)]
pub struct JobHealth {
    pub name: String,
    pub paused: bool,
    pub next_run_at: Option<DateTime<Utc>>,
    pub last_success_at: Option<DateTime<Utc>>,
    pub feed: FeedState,
    /// The newest run that succeeded or failed.
    pub last_outcome: Option<Run>,
}

impl Store {
    pub async fn totals_since(&self, since: DateTime<Utc>) -> Result<Vec<QuarterTotals>> {
        let totals = sql(format!(
            "SELECT finished_at / {QUARTER_MILLIS} * {QUARTER_MILLIS} AS start,
                 CAST(SUM(records_written) AS BIGINT) AS records_written,
                 COUNT(*) FILTER (WHERE state = 'succeeded') AS succeeded,
                 COUNT(*) FILTER (WHERE state = 'failed') AS failed
             FROM runs WHERE finished_at >= $1 GROUP BY 1"
        ));
        let rows = totals.bind(since).all(&mut *self.read().await?).await?;
        rows.iter()
            .map(|row| {
                Ok(QuarterTotals {
                    start: row.get("start")?,
                    records_written: row.get("records_written")?,
                    succeeded: row.get("succeeded")?,
                    failed: row.get("failed")?,
                })
            })
            .collect()
    }

    /// How many jobs there are, and how many of them are paused.
    pub async fn job_counts(&self) -> Result<(u64, u64)> {
        let counts = sql("SELECT COUNT(*) AS jobs, COUNT(*) FILTER (WHERE paused = 1) AS paused FROM jobs");
        let row = counts.optional(&mut *self.read().await?).await?.ok_or(sqlx::Error::RowNotFound)?;
        Ok((row.get("jobs")?, row.get("paused")?))
    }

    pub async fn overdue_job_count(&self) -> Result<u64> {
        sql("SELECT COUNT(*) AS value FROM feeds WHERE overdue_since IS NOT NULL").value(&mut *self.read().await?).await
    }

    pub async fn job_health(&self) -> Result<Vec<JobHealth>> {
        let jobs = sql("SELECT name, paused, next_run_at, last_successes.finished_at, feeds.state AS feed,
                 (SELECT run FROM runs WHERE runs.job = jobs.name AND runs.created_at >= jobs.created_at
                  AND runs.state IN ('succeeded', 'failed') ORDER BY id DESC LIMIT 1) AS last_outcome
             FROM jobs JOIN feeds ON feeds.job = name LEFT JOIN last_successes ON last_successes.job = name");
        let rows = jobs.all(&mut *self.read().await?).await?;
        rows.iter()
            .map(|row| {
                Ok(JobHealth {
                    name: row.get("name")?,
                    paused: row.get("paused")?,
                    next_run_at: row.get("next_run_at")?,
                    last_success_at: row.get("finished_at")?,
                    feed: row.json("feed")?,
                    last_outcome: row.json("last_outcome")?,
                })
            })
            .collect()
    }
}
