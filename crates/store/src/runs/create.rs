//! Making runs on request, once per idempotency key.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use longshore_model::machine::RunMachine;
use longshore_model::{AuditAction, Change, Job, Run, RunDates, RunMode, Trigger};

use super::row::{MACHINE_COLUMNS, machine_values};
use crate::jobs::lock_job;
use crate::sql::{Db, Transaction, digest_of, json, sql, values, word};
use crate::{Audited, Error, Result, Store, new_id};

/// A caller's key for a request that starts runs, and what was asked under it.
#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: String,
    pub request: String,
}

/// Why runs are made, and what they do with files that have been loaded before.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub trigger: Trigger,
    pub mode: RunMode,
}

impl From<Trigger> for Launch {
    fn from(trigger: Trigger) -> Self {
        Self { trigger, mode: RunMode::default() }
    }
}

/// Equal for two runs of a job exactly when they would read the same paths.
pub fn paths_digest(job: &Job, dates: RunDates) -> String {
    let reader = job.reader.with_dates(dates, job.zone());
    if reader.is_query() {
        return digest_of(&json(&(&reader.query, &reader.table, &reader.condition)));
    }
    let files = json(&(&reader.path, &reader.include, &reader.exclude, &reader.entry_filter));
    digest_of(&(files + &reader.sheet.as_ref().map(json).unwrap_or_default()))
}

pub(super) struct NewRun {
    pub machine: RunMachine,
    pub paths: String,
    source: String,
}

impl NewRun {
    pub(super) fn new(job: &Job, launch: impl Into<Launch>, dates: RunDates, now: DateTime<Utc>) -> Self {
        let Launch { trigger, mode } = launch.into();
        let mut machine = RunMachine::queued(new_id(), &job.name, trigger, dates, now);
        machine.run.mode = mode;
        Self { machine, paths: paths_digest(job, dates), source: job.reader.data_source.clone() }
    }
}

/// Returns the ids of the runs that were inserted: a time that already has its scheduled run gets no other.
pub(super) async fn insert_runs(db: &mut Db, runs: impl Iterator<Item = &NewRun>) -> Result<HashSet<String>> {
    let row = |NewRun { machine, paths, source }: &NewRun| {
        let run = &machine.run;
        let mut row = values![
            run.id,
            run.job,
            word(&run.trigger),
            run.data_date,
            run.scheduled_at,
            run.created_at,
            paths,
            source
        ];
        row.extend(machine_values(machine));
        row
    };
    let insert = sql(format!(
        "INSERT INTO runs (id, job, triggered_by, data_date, scheduled_at, created_at, paths, source, {MACHINE_COLUMNS})
         VALUES .. ON CONFLICT DO NOTHING RETURNING id"
    ));
    let rows = runs.map(row).collect();
    insert.in_batches(rows, db).await?.iter().map(|row| row.get("id")).collect()
}

impl Store {
    /// Queues a run for each of `dates`, in that order. A key seen before gives the runs that it made then.
    pub async fn create_runs(
        &self,
        job: &Job,
        launch: impl Into<Launch>,
        dates: &[RunDates],
        once: Option<&Idempotency>,
    ) -> Result<Vec<Run>> {
        let mut tx = self.write().await?;
        lock_job(&mut tx, &job.name).await?;
        if let Some(runs) = remembered(&mut tx, &job.name, once).await? {
            return Ok(runs);
        }
        self.queue_runs(tx, job, launch.into(), dates, once).await
    }

    /// Ends a transaction that holds the job's lock.
    pub(super) async fn queue_runs(
        &self,
        mut tx: Transaction,
        job: &Job,
        launch: Launch,
        dates: &[RunDates],
        once: Option<&Idempotency>,
    ) -> Result<Vec<Run>> {
        let now = self.now();
        let runs: Vec<_> = dates.iter().map(|dates| NewRun::new(job, launch, *dates, now)).collect();
        insert_runs(&mut tx, runs.iter()).await?;
        let runs: Vec<_> = runs.into_iter().map(|new| new.machine.run).collect();
        remember(&mut tx, &job.name, once, &runs, now).await?;
        let RunMode { only_new, reload } = launch.mode;
        let mut asked = serde_json::json!({"onlyNew": only_new.then_some(true), "reload": reload.then_some(true)});
        let (action, object) = match (launch.trigger, &runs[..]) {
            (Trigger::Manual, [run]) => {
                asked["dataDate"] = run.data_date.to_string().into();
                (AuditAction::Run, Audited::Run(run))
            }
            _ => {
                asked["from"] = runs.first().map(|run| run.data_date.to_string()).into();
                asked["to"] = runs.last().map(|run| run.data_date.to_string()).into();
                (AuditAction::Backfill, Audited::Job(&job.name))
            }
        };
        self.audit(&mut tx, action, object, Change::asked(asked)).await?;
        self.commit_and_wake(tx).await?;
        Ok(runs)
    }
}

/// The runs of an earlier request with this key, as they are now. The caller holds the job's lock.
pub(super) async fn remembered(db: &mut Db, job: &str, once: Option<&Idempotency>) -> Result<Option<Vec<Run>>> {
    let Some(once) = once else { return Ok(None) };
    let earlier = sql("SELECT request, run_ids FROM idempotency_keys WHERE job = $1 AND key_digest = $2");
    let Some(earlier) = earlier.bind(job).bind(digest_of(&once.key)).optional(db).await? else { return Ok(None) };
    if earlier.get::<String>("request")? != once.request {
        return Err(Error::invalid("", "this `Idempotency-Key` was used for a different request; send a new one"));
    }
    let ids = earlier.json::<Vec<String>>("run_ids")?.iter().map(|id| values![id]).collect();
    let rows = sql("SELECT run FROM runs WHERE id IN (VALUES ..) ORDER BY id").in_batches(ids, db).await?;
    rows.iter().map(|row| row.json("run")).collect::<Result<_>>().map(Some)
}

pub(super) async fn remember(
    db: &mut Db,
    job: &str,
    once: Option<&Idempotency>,
    runs: &[Run],
    now: DateTime<Utc>,
) -> Result<()> {
    let Some(once) = once else { return Ok(()) };
    let ids: Vec<_> = runs.iter().map(|run| &run.id).collect();
    let row = values![job, digest_of(&once.key), once.request, json(&ids), now];
    let insert = sql("INSERT INTO idempotency_keys (job, key_digest, request, run_ids, created_at) VALUES ..");
    insert.in_batches(vec![row], db).await.map(drop)
}
