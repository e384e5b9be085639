//! What is true of a run now, but follows from other rows: its job, its deadlines and the runs ahead of it. It is
//! worked out when the run is read, with a few queries for a whole page, so it can't go stale.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, FixedOffset, TimeDelta, Utc};
use longshore_model::{Job, Run, RunDeadline, RunState, Trigger, WaitsFor};

use super::queue::source_loads;
use super::row::HOLDING;
use crate::sql::{Db, Value, sql, values};
use crate::{Result, Store};

/// Runs closer together than this can share a data date. A day has 23 hours when the clocks go forward.
const MIN_DAY_LENGTH: TimeDelta = TimeDelta::hours(23);

struct KnownJob {
    job: Job,
    created_at: DateTime<Utc>,
    runs_within_a_day: bool,
}

impl Store {
    /// Fills in the runs' [`longshore_model::RunContext`].
    pub async fn add_context(&self, runs: &mut [Run]) -> Result<()> {
        let now = self.now();
        let mut db = self.read().await?;
        let jobs = jobs_of(&mut db, runs, now).await?;
        let unresolved = sql("SELECT run_id FROM failures WHERE run_id IN (VALUES ..)");
        let unresolved = unresolved.in_batches(ids(runs, |_| true), &mut db).await?;
        let unresolved = unresolved.iter().map(|row| row.get("run_id")).collect::<Result<HashSet<String>>>()?;
        let mut deadlines = deadlines_of(&mut db, runs, now).await?;
        let mut waits = waits_of(&mut db, runs).await?;
        waits.extend(awaited_jobs_of(&mut db, runs).await?.into_iter().map(|(id, jobs)| (id, WaitsFor::Jobs { jobs })));
        for run in runs {
            let own_job = jobs.get(&run.job).filter(|known| known.created_at <= run.created_at);
            let context = &mut run.context;
            context.job_deleted = own_job.is_none();
            context.unresolved = own_job.is_some() && unresolved.contains(&run.id);
            context.local_time = own_job
                .filter(|known| known.runs_within_a_day)
                .map(|known| run.scheduled_at.with_timezone(&known.job.zone()).fixed_offset());
            context.deadline = deadlines.remove(&run.id);
            context.waits_for = waits.remove(&run.id);
            run.reason = run.reason.take().or(context.waits_for.as_ref().map(WaitsFor::to_string));
        }
        Ok(())
    }

    pub async fn run_in_context(&self, id: &str) -> Result<Run> {
        let mut run = self.run(id).await?;
        self.add_context(std::slice::from_mut(&mut run)).await?;
        Ok(run)
    }
}

fn ids(runs: &[Run], is_wanted: fn(&Run) -> bool) -> Vec<Vec<Value>> {
    runs.iter().filter(|run| is_wanted(run)).map(|run| values![run.id]).collect()
}

async fn jobs_of(db: &mut Db, runs: &[Run], now: DateTime<Utc>) -> Result<HashMap<String, KnownJob>> {
    let names: BTreeSet<_> = runs.iter().map(|run| &run.job).collect();
    let names = names.into_iter().map(|name| values![name]).collect();
    let mut jobs = HashMap::new();
    for row in sql("SELECT spec, created_at FROM jobs WHERE name IN (VALUES ..)").in_batches(names, db).await? {
        let job: Job = row.json("spec")?;
        let times: Vec<_> = job.timetable().after(now).take(3).collect();
        let runs_within_a_day =
            job.reader.paths_have_times() || times.windows(2).any(|pair| pair[1] - pair[0] < MIN_DAY_LENGTH);
        jobs.insert(job.name.clone(), KnownJob { job, created_at: row.get("created_at")?, runs_within_a_day });
    }
    Ok(jobs)
}

/// A deadline is a row of `deadlines` until it has passed, and then, if it was missed, one of `alerts`.
async fn deadlines_of(db: &mut Db, runs: &[Run], now: DateTime<Utc>) -> Result<HashMap<String, RunDeadline>> {
    let by_id: HashMap<_, _> = runs.iter().map(|run| (&run.id, run)).collect();
    let mut earliest: HashMap<String, RunDeadline> = HashMap::new();
    for table in ["deadlines", "alerts"] {
        let select =
            format!("SELECT run_id, event, deadline FROM {table} WHERE run_id IN (VALUES ..) AND deadline IS NOT NULL");
        for row in sql(select).in_batches(ids(runs, |run| run.trigger == Trigger::Schedule), db).await? {
            let id: String = row.get("run_id")?;
            let at: DateTime<FixedOffset> = row.json("deadline")?;
            let deadline = RunDeadline { event: row.word("event")?, at, missed: at <= now };
            let is_unmet = by_id.get(&id).is_some_and(|run| run.was_late(deadline.event, at.to_utc()));
            if is_unmet && earliest.get(&id).is_none_or(|other| at < other.at) {
                earliest.insert(id, deadline);
            }
        }
    }
    Ok(earliest)
}

/// Follows the rules by which the queue holds a run back.
async fn waits_of(db: &mut Db, runs: &[Run]) -> Result<HashMap<String, WaitsFor>> {
    let holders = format!("FROM runs AS holder WHERE holder.job = runs.job AND holder.lane <= {HOLDING}");
    let select = sql(format!(
        "SELECT id, source, COALESCE(
             (SELECT MIN(holder.id || '') {holders} AND (holder.data_date = runs.data_date
                 OR (holder.paths = runs.paths AND (SELECT takes_files_once FROM jobs WHERE name = runs.job) = 1))),
             (SELECT MIN(holder.id || '') {holders}
                 HAVING COUNT(*) >= (SELECT max_active_runs FROM jobs WHERE name = runs.job))) AS ahead
         FROM runs WHERE id IN (VALUES ..) AND lane + 0 > {HOLDING}"
    ));
    let queued = select.in_batches(ids(runs, |run| run.state == RunState::Queued), db).await?;
    let loads = if queued.is_empty() { HashMap::new() } else { source_loads(db).await? };
    let mut waits = HashMap::new();
    for row in queued {
        let data_source: String = row.get("source")?;
        let load = loads.get(&data_source).copied().unwrap_or_default();
        let waits_for = match row.get("ahead")? {
            Some(run_id) => WaitsFor::Run { run_id },
            None if load.lacks_connections => WaitsFor::Connection { data_source },
            None if load.stalled > 0 => WaitsFor::StalledRuns { data_source },
            None => WaitsFor::Slot,
        };
        waits.insert(row.get("id")?, waits_for);
    }
    let stalled = sql("SELECT id, waits_for FROM runs WHERE id IN (VALUES ..) AND waits_for IS NOT NULL");
    for row in stalled.in_batches(ids(runs, |run| !run.state.has_ended()), db).await? {
        waits.insert(row.get("id")?, row.json("waits_for")?);
    }
    Ok(waits)
}

async fn awaited_jobs_of(db: &mut Db, runs: &[Run]) -> Result<HashMap<String, Vec<String>>> {
    let select =
        sql("SELECT id, link.name FROM runs JOIN job_references AS link ON link.job = runs.job AND kind = 'after'
         WHERE id IN (VALUES ..) AND NOT EXISTS (SELECT 1 FROM succeeded_dates AS success
             WHERE success.job = link.name AND success.data_date = runs.data_date)
         ORDER BY link.name");
    let has_not_begun = |run: &Run| run.state == RunState::Waiting && run.started_at.is_none();
    let mut awaited: HashMap<String, Vec<String>> = HashMap::new();
    for row in select.in_batches(ids(runs, has_not_begun), db).await? {
        awaited.entry(row.get("id")?).or_default().push(row.get("name")?);
    }
    Ok(awaited)
}
