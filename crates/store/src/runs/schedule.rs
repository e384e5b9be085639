//! Making scheduled runs, in the transaction that moves their jobs' next times on.

use std::collections::HashSet;

use chrono::{DateTime, NaiveDate, Utc};
use longshore_model::{DataDates, Job, RunState, Trigger};

use super::create::{NewRun, insert_runs};
use super::row::{ORDINARY, RunRow};
use crate::alerts::{deadlines_of, insert_deadlines};
use crate::calendars::Calendars;
use crate::sql::{Db, sql, values};
use crate::{Result, Store};

/// One transaction takes this many jobs, or stops early once it has this many runs.
const JOBS_AT_ONCE: i64 = 500;
const RUNS_AT_ONCE: usize = 1000;
const COLLAPSED: &str = "a later scheduled run reads the same paths";

/// What becomes of a job's times that have come.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Oldest first, each with the reason why it is skipped, if it is.
    pub times: Vec<(DateTime<Utc>, Option<String>)>,
    pub next_run_at: Option<DateTime<Utc>>,
}

impl Store {
    /// Makes the runs of one batch of the jobs due by `now`, and returns how many jobs that was. `plan` is given each
    /// job and its earliest time without a run.
    pub async fn schedule_due(&self, now: DateTime<Utc>, plan: impl Fn(&Job, DateTime<Utc>) -> Plan) -> Result<usize> {
        let mut tx = self.write().await?;
        let due = sql(format!(
            "SELECT spec, next_run_at, last_data_date,
                 (SELECT COUNT(*) FROM runs WHERE job = jobs.name AND lane = {ORDINARY}) AS queued
             FROM jobs WHERE next_run_at <= $1 ORDER BY next_run_at LIMIT $2"
        ));
        let mut jobs_with_a_queue: HashSet<String> = HashSet::new();
        let (mut batch, mut moves, mut count) = (Vec::new(), Vec::new(), 0);
        let mut calendars = Calendars::default();
        for row in due.bind(now).bind(JOBS_AT_ONCE).locking().all(&mut tx).await? {
            let job = calendars.complete(&mut tx, row.json("spec")?).await?;
            let Plan { times, next_run_at } = plan(&job, row.get("next_run_at")?);
            if row.get::<i64>("queued")? > 0 {
                jobs_with_a_queue.insert(job.name.clone());
            }
            let mut last_data_date = row.get("last_data_date")?;
            let runs = planned_runs(&job, times, &mut last_data_date, now);
            let last_data_date = last_data_date.filter(|_| job.schedule.data_dates() == DataDates::SinceLastRun);
            moves.push(values![job.name, next_run_at, last_data_date]);
            count += runs.len();
            batch.push((runs, job));
            if count >= RUNS_AT_ONCE {
                break;
            }
        }
        if batch.is_empty() {
            return Ok(0);
        }
        let inserted = insert_runs(&mut tx, batch.iter().flat_map(|(runs, _)| runs)).await?;
        let (mut deadlines, mut queued) = (Vec::new(), Vec::new());
        for (runs, job) in &batch {
            let is_queued =
                |new: &&NewRun| new.machine.run.state == RunState::Queued && inserted.contains(&new.machine.run.id);
            for new in runs.iter().filter(is_queued) {
                deadlines.extend(deadlines_of(&new.machine.run, job));
                queued.push(new);
            }
        }
        insert_deadlines(&mut tx, deadlines).await?;
        // Few jobs have a queue, and in a burst PostgreSQL's stale statistics make the search slow.
        queued.retain(|new| jobs_with_a_queue.contains(&new.machine.run.job));
        collapse_into(&mut tx, &queued, now).await?;
        let update = sql("UPDATE jobs SET next_run_at = moves.column2, last_data_date = moves.column3
             FROM (VALUES ..) AS moves WHERE name = moves.column1");
        update.in_batches(moves, &mut tx).await?;
        self.commit_and_wake(tx).await?;
        Ok(batch.len())
    }

    /// Skips one batch of the oldest scheduled runs of each job that has more than `limit` of them yet to start, as a
    /// job does whose runs take longer than its schedule allows. Returns how many: call it until that is 0.
    pub async fn trim_queues(&self, limit: u64) -> Result<usize> {
        let unstarted = format!("FROM runs WHERE lane = {ORDINARY} AND epoch = 0 AND triggered_by || '' = 'schedule'");
        let long = sql(format!("SELECT job, COUNT(*) AS count {unstarted} GROUP BY job HAVING COUNT(*) > $1"));
        let long = long.bind(limit).all(&mut *self.read().await?).await?;
        let reason = format!("{limit} later scheduled runs are queued behind it; a backfill can load it");
        let mut skipped = 0;
        for queue in long {
            let excess = (queue.get::<u64>("count")? - limit).min(RUNS_AT_ONCE as u64);
            let oldest = sql(format!("SELECT run, tally, epoch {unstarted} AND job = $1 ORDER BY lane_order LIMIT $2"));
            let mut tx = self.write().await?;
            let oldest = oldest.bind(queue.get::<String>("job")?).bind(excess).locking().all(&mut tx).await?;
            let mut rows = oldest.iter().map(RunRow::of).collect::<Result<Vec<_>>>()?;
            rows.iter_mut().for_each(|row| row.machine.skip(&reason, self.now()));
            RunRow::save_all(&rows.iter().collect::<Vec<_>>(), &mut tx).await?;
            tx.commit().await?;
            skipped += rows.len();
        }
        Ok(skipped)
    }
}

/// Moves `last_data_date` on to that of the last run.
fn planned_runs(
    job: &Job,
    times: Vec<(DateTime<Utc>, Option<String>)>,
    last_data_date: &mut Option<NaiveDate>,
    now: DateTime<Utc>,
) -> Vec<NewRun> {
    let mut runs = Vec::new();
    let mut reasons = Vec::new();
    for (time, reason) in times {
        for dates in job.scheduled_runs(time, *last_data_date) {
            *last_data_date = Some(dates.data_date);
            runs.push(NewRun::new(job, Trigger::Schedule, dates, now));
            reasons.push(reason.clone());
        }
    }
    let mut read_later = HashSet::new();
    for (new, reason) in runs.iter_mut().zip(reasons).rev() {
        if let Some(reason) = reason.or_else(|| (!read_later.insert(new.paths.clone())).then(|| COLLAPSED.to_owned())) {
            new.machine.skip(reason, now);
        }
    }
    runs
}

/// Skips the older scheduled runs that have had no step and would read what one of `newest` reads.
async fn collapse_into(db: &mut Db, newest: &[&NewRun], now: DateTime<Utc>) -> Result<()> {
    let keys = newest.iter().map(|new| values![new.machine.run.job, new.paths, new.machine.run.id]).collect();
    // `CROSS JOIN` and `|| ''` keep SQLite on the index of live runs, rather than walking a job's whole past.
    let older = sql(format!(
        "SELECT id FROM (VALUES ..) AS newest CROSS JOIN runs
         WHERE job = newest.column1 AND lane = {ORDINARY} AND paths = newest.column2 AND id <> newest.column3
             AND epoch = 0 AND triggered_by || '' = 'schedule'"
    ));
    for older in older.in_batches(keys, db).await? {
        let mut row = RunRow::lock(db, &older.get::<String>("id")?).await?;
        if row.epoch == 0 && row.machine.run.state == RunState::Queued {
            row.machine.skip(COLLAPSED, now);
            row.save(db).await?;
        }
    }
    Ok(())
}
