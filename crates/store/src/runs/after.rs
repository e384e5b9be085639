//! One job after another. A success only notes its date, since it can't lock another job after its own run. The
//! dispatcher then wakes and starts the followers. It is also the one that makes runs wait, so no success is missed.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use longshore_model::{Job, Run, RunDates, Trigger};

use super::create::{NewRun, insert_runs};
use super::row::RunRow;
use crate::calendars::Calendars;
use crate::jobs::{Reference, lock_job, referring_jobs};
use crate::sql::{Db, sql, values};
use crate::{Result, Store};

const SAME_WAIT: &str = "an earlier scheduled run waits to read the same paths";

/// A poll that found nothing counts only as the last of its data date, since a later one may still find the files.
pub(super) async fn note_successes(db: &mut Db, successes: &[(&Run, &Job)]) -> Result<()> {
    let mut calendars = Calendars::default();
    let mut newest = BTreeMap::new();
    for &(run, job) in successes {
        if run.trigger == Trigger::Schedule && !run.has_delivery() {
            let job = calendars.complete(db, job.clone()).await?;
            let next = job.timetable().next_after(run.scheduled_at);
            if next.is_some_and(|time| RunDates::scheduled(&job, time).data_date == run.data_date) {
                continue;
            }
        }
        let created_at = newest.entry((&run.job, run.data_date)).or_insert(run.created_at);
        *created_at = run.created_at.max(*created_at);
    }
    let rows = newest.iter().map(|((job, data_date), created_at)| values![job, data_date, created_at]).collect();
    let upsert = sql("INSERT INTO succeeded_dates (job, data_date, is_news)
         SELECT column1, column2,
             COALESCE((SELECT 1 FROM job_references WHERE kind = 'after' AND name = column1 LIMIT 1), 0)
         FROM (VALUES ..) AS ended WHERE (SELECT created_at FROM jobs WHERE name = column1) <= column3
         ON CONFLICT (job, data_date) DO UPDATE SET is_news = 1 WHERE excluded.is_news = 1");
    upsert.in_batches(rows, db).await.map(drop)
}

/// The jobs in `after` that have not succeeded for the date.
async fn missing_jobs(db: &mut Db, job: &Job, data_date: NaiveDate) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    for name in &job.after {
        let found = sql("SELECT job FROM succeeded_dates WHERE job = $1 AND data_date = $2");
        if found.bind(name).bind(data_date).optional(db).await?.is_none() {
            missing.push(name.clone());
        }
    }
    Ok(missing)
}

/// True if the run may not begin, and has been saved as waiting, failed or skipped.
pub(super) async fn hold_back(db: &mut Db, row: &mut RunRow, job: &Job, now: DateTime<Utc>) -> Result<bool> {
    if !row.machine.heeds_after() {
        return Ok(false);
    }
    let missing = missing_jobs(db, job, row.machine.run.data_date).await?;
    if missing.is_empty() {
        row.machine.stop_awaiting_jobs();
        return Ok(false);
    }
    let is_new_poll = row.epoch == 0
        && row.machine.run.trigger == Trigger::Schedule
        && row.machine.control.awaits_jobs_since.is_none();
    if is_new_poll && has_waiting_twin(db, &row.machine.run).await? {
        row.machine.skip(SAME_WAIT, now);
        return row.save(db).await.map(|()| true);
    }
    let event = row.machine.await_jobs(job, &missing, now);
    row.save_transition(db, event, now).await.map(|()| true)
}

/// Otherwise a poller would pile up a run for each of its times, and then fail them all.
async fn has_waiting_twin(db: &mut Db, run: &Run) -> Result<bool> {
    let twins = sql("SELECT COUNT(*) AS value FROM runs WHERE job = $1 AND lane IS NOT NULL AND data_date = $2
         AND state || '' = 'waiting' AND triggered_by || '' = 'schedule'
         AND paths = (SELECT paths FROM runs WHERE id = $3)");
    twins.bind(&run.job).bind(run.data_date).bind(&run.id).value(db).await
}

/// Has the job's runs that wait for other jobs, of one data date or of all, looked at again.
pub(crate) async fn wake_waiting_followers(db: &mut Db, job: &str, data_date: Option<NaiveDate>) -> Result<()> {
    // Queued runs are locked too: the dispatcher may be about to make one wait.
    let live = sql("SELECT run, tally, epoch FROM runs WHERE job = $1 AND lane IS NOT NULL AND due_at IS NOT NULL");
    for row in live.bind(job).append("AND data_date =", data_date).locking().all(db).await? {
        let mut row = RunRow::of(&row)?;
        if row.machine.awaits_jobs() {
            row.machine.recheck_jobs();
            row.save(db).await?;
        }
    }
    Ok(())
}

impl Store {
    /// Wakes or starts the followers of each job that has succeeded since the last call.
    pub(super) async fn release_followers(&self) -> Result<()> {
        let news = sql("SELECT job, data_date FROM succeeded_dates WHERE is_news = 1");
        let news = news.all(&mut *self.read().await?).await?;
        for success in news {
            let job: String = success.get("job")?;
            let data_date: NaiveDate = success.get("data_date")?;
            let mut tx = self.write().await?;
            self.lock_references(&mut tx).await?;
            let clear = sql("UPDATE succeeded_dates SET is_news = 0 WHERE job = $1 AND data_date = $2");
            clear.bind(&job).bind(data_date).execute(&mut tx).await?;
            for follower in referring_jobs(&mut tx, Reference::After, &job).await? {
                self.start_follower(&mut tx, &follower, data_date).await?;
                wake_waiting_followers(&mut tx, &follower, Some(data_date)).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Gives a job with no schedule of its own its one run for the date, once all that it follows have succeeded.
    async fn start_follower(&self, db: &mut Db, name: &str, data_date: NaiveDate) -> Result<()> {
        let row = lock_job(db, name).await?;
        let job: Job = row.json("spec")?;
        if !job.schedule.is_manual()
            || row.get::<bool>("paused")?
            || !missing_jobs(db, &job, data_date).await?.is_empty()
        {
            return Ok(());
        }
        let earlier =
            sql("SELECT (SELECT COUNT(*) FROM succeeded_dates WHERE job = $1 AND data_date = $2) + COUNT(*) AS value
             FROM runs WHERE job = $1 AND data_date = $2 AND created_at >= $3
                 AND (finished_at IS NULL OR triggered_by || '' = 'dependency')");
        if earlier.bind(name).bind(data_date).bind(row.get::<i64>("created_at")?).value(db).await? {
            return Ok(());
        }
        let job = Calendars::default().complete(db, job).await?;
        let now = self.now();
        let run = NewRun::new(&job, Trigger::Dependency, RunDates::for_data_date(&job, data_date, now), now);
        insert_runs(db, std::iter::once(&run)).await.map(drop)
    }
}
