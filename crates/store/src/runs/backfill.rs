//! A backfill that leaves out what other runs cover. It checks and queues under the job's lock, so that two requests at
//! once can't both find a day missing.

use std::collections::HashSet;

use chrono::{DateTime, NaiveDate, Utc};
use longshore_model::{Job, Run, RunDates, Trigger};

use super::create::{paths_digest, remembered};
use crate::jobs::lock_job;
use crate::sql::{Db, sql};
use crate::{Idempotency, Result, Store};

/// A success that found no file covers nothing. Nor does any run of an earlier job of the same name.
const COVERING_RUNS: &str = "SELECT data_date, scheduled_at, paths FROM runs
    WHERE job = $1 AND data_date BETWEEN $2 AND $3 AND created_at >= (SELECT created_at FROM jobs WHERE name = $1)
        AND (finished_at IS NULL OR EXISTS (SELECT 1 FROM commits WHERE run_id = runs.id
            AND (runs.state = 'succeeded' OR phase = 'committing' OR (unit_key = '' AND phase = 'committed'))))";

impl Store {
    /// As [`Self::create_runs`], for those of `dates`, which are in order, that no other run has loaded or is to load.
    pub async fn backfill_missing(
        &self,
        job: &Job,
        dates: &[RunDates],
        once: Option<&Idempotency>,
    ) -> Result<Vec<Run>> {
        let mut tx = self.write().await?;
        lock_job(&mut tx, &job.name).await?;
        if let Some(runs) = remembered(&mut tx, &job.name, once).await? {
            return Ok(runs);
        }
        let missing = not_covered(&mut tx, job, dates).await?;
        self.queue_runs(tx, job, Trigger::Backfill.into(), &missing, once).await
    }
}

/// A run covers a time of its data date if that date has only one, or if it has the same time or paths.
async fn not_covered(db: &mut Db, job: &Job, dates: &[RunDates]) -> Result<Vec<RunDates>> {
    let Some((first, last)) = dates.first().zip(dates.last()) else { return Ok(Vec::new()) };
    let mut days = HashSet::new();
    let mut times = HashSet::new();
    let mut paths = HashSet::new();
    for row in sql(COVERING_RUNS).bind(&job.name).bind(first.data_date).bind(last.data_date).all(db).await? {
        let day: NaiveDate = row.word("data_date")?;
        days.insert(day);
        times.insert(row.get::<DateTime<Utc>>("scheduled_at")?);
        paths.insert((day, row.get::<String>("paths")?));
    }
    let mut missing = Vec::new();
    for day in dates.chunk_by(|a, b| a.data_date == b.data_date) {
        let is_covered = |dates: &RunDates| {
            days.contains(&dates.data_date)
                && (day.len() == 1
                    || times.contains(&dates.scheduled_at)
                    || paths.contains(&(dates.data_date, paths_digest(job, *dates))))
        };
        missing.extend(day.iter().filter(|dates| !is_covered(dates)));
    }
    Ok(missing)
}
