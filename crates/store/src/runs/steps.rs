//! Leasing a run for one step, and showing how that step goes.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use longshore_model::machine::{Activity, CommitState, RunMachine};
use longshore_model::{Counts, Job, LogLine, RunFile, RunState, WaitsFor};
use serde::{Deserialize, Serialize};

use super::after::hold_back;
use super::queue::{Capacity, next_runs};
use super::row::{RunRow, append_log, commit_state};
use crate::sql::{Db, json, path_key, sql, values};
use crate::{Result, Store};

/// The right to execute one step of a run. It holds nothing but ids, so it can be handed to another process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub run: String,
    /// A fencing token: only the run's latest lease may write.
    pub epoch: i64,
}

/// What a step starts from.
pub struct StepInput {
    pub machine: RunMachine,
    /// As the run keeps it, with its secrets.
    pub job: Job,
    /// As in [`Store::ledger_name`].
    pub ledger_name: String,
    pub commits: CommitState,
}

/// Whether a step should go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaseStatus {
    Valid,
    /// The run is to load nothing more.
    Cancelled,
    /// The run has a newer lease, or none.
    Stale,
}

impl Store {
    /// Begins the steps of some of the runs that are next, while fewer than `slots` are at work: call it until it
    /// returns none. Only the active daemon calls this.
    pub async fn begin_steps(&self, slots: usize) -> Result<Vec<Lease>> {
        self.lease_steps(Capacity { slots, shares_connections: true }, RunMachine::begin_step).await
    }

    pub(super) async fn lease_steps(
        &self,
        capacity: Capacity,
        begin: fn(&mut RunMachine, &Job, DateTime<Utc>),
    ) -> Result<Vec<Lease>> {
        self.release_followers().await?;
        loop {
            if let Some(leases) = self.lease_batch(capacity, begin).await? {
                return Ok(leases);
            }
        }
    }

    /// `None` if it has only held runs back, which may have let others move up.
    async fn lease_batch(
        &self,
        capacity: Capacity,
        begin: fn(&mut RunMachine, &Job, DateTime<Utc>),
    ) -> Result<Option<Vec<Lease>>> {
        let now = self.now();
        let ids = next_runs(&mut *self.read_by_key().await?, capacity, now).await?;
        if ids.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let mut tx = self.write_by_key().await?;
        self.check_term(&mut tx).await?;
        let mut locked = RunRow::lock_free(&mut tx, ids.iter()).await?;
        let mut rows: Vec<_> = ids.iter().filter_map(|id| locked.remove(id)).collect();
        rows.retain(|row| row.machine.is_live() && !row.machine.control.is_leased());
        let jobs = freeze_jobs(&mut tx, &rows).await?;
        rows.retain(|row| jobs.contains_key(row.id()));
        let has_rows = !rows.is_empty();
        let mut leased = Vec::new();
        for mut row in rows {
            let job = &jobs[row.id()];
            if !hold_back(&mut tx, &mut row, job, now).await? {
                begin(&mut row.machine, job, now);
                row.epoch += 1;
                leased.push(row);
            }
        }
        RunRow::save_all(&leased.iter().collect::<Vec<_>>(), &mut tx).await?;
        tx.commit().await?;
        let leases: Vec<_> =
            leased.into_iter().map(|row| Lease { run: row.machine.run.id, epoch: row.epoch }).collect();
        Ok(Some(leases).filter(|leases| !leases.is_empty() || !has_rows))
    }

    /// The earliest time after `time` at which a waiting run is due.
    pub async fn next_check_after(&self, time: DateTime<Utc>) -> Result<Option<DateTime<Utc>>> {
        let earliest = sql("SELECT MIN(due_at) AS value FROM runs WHERE due_at > $1").bind(time);
        earliest.value(&mut *self.read_by_key().await?).await
    }

    /// The leases of the steps that have begun and not ended.
    pub async fn open_leases(&self) -> Result<Vec<Lease>> {
        let open = sql("SELECT id, epoch FROM runs WHERE lane IS NOT NULL AND due_at IS NULL");
        let mut db = self.read().await?;
        let rows = open.all(&mut db).await?;
        self.check_term(&mut db).await?;
        rows.iter().map(|row| Ok(Lease { run: row.get("id")?, epoch: row.get("epoch")? })).collect()
    }

    /// `None` if the lease is stale.
    pub async fn step_input(&self, lease: &Lease) -> Result<Option<StepInput>> {
        let mut db = self.read_by_key().await?;
        let select = sql("SELECT run, tally, epoch, spec, secrets,
             (SELECT MIN(unit_key) FROM commits WHERE run_id = $1) AS first_unit,
             (SELECT ledger_name FROM jobs WHERE name = runs.job) AS ledger_name
             FROM runs CROSS JOIN run_jobs WHERE id = $1 AND run_id = $1");
        let Some(found) = select.bind(&lease.run).optional(&mut db).await? else { return Ok(None) };
        let row = RunRow::of(&found)?;
        if !row.is_leased_by(lease) {
            return Ok(None);
        }
        let machine = row.machine;
        let job = self.job_of(&found)?;
        // A deleted job's run may still have a commit to resolve.
        let ledger_name = found.get::<Option<String>>("ledger_name")?.unwrap_or_else(|| job.name.clone());
        // Parts resolve nothing, and each would read the commits of all the others.
        let commits = match found.get::<Option<String>>("first_unit")? {
            Some(_) if machine.control.activity != Activity::Partitioned => commit_state(&mut db, &lease.run).await?,
            _ => CommitState::default(),
        };
        Ok(Some(StepInput { machine, job, ledger_name, commits }))
    }

    pub async fn lease_status(&self, lease: &Lease) -> Result<LeaseStatus> {
        Ok(match current(&mut *self.read().await?, lease).await? {
            None => LeaseStatus::Stale,
            Some(machine) if !machine.control.is_loading() => LeaseStatus::Cancelled,
            Some(_) => LeaseStatus::Valid,
        })
    }

    /// Shows a step's progress. A stale lease's is dropped.
    pub async fn report(&self, lease: &Lease, counts: Option<Counts>, log: &[LogLine]) -> Result<()> {
        let mut tx = self.write().await?;
        let Some(mut row) = RunRow::lock_leased(&mut tx, lease).await? else { return Ok(()) };
        append_log(&mut tx, &row.machine.run, log).await?;
        if let Some(counts) = counts {
            row.machine.run.counts = counts;
            row.machine.run.count_time(self.now());
            row.save(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Shows how far these files are. One whose load has stored its outcome meanwhile keeps that.
    pub async fn report_files(&self, lease: &Lease, files: &[RunFile]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let Some((mut tx, _)) = self.write_under(lease).await? else { return Ok(()) };
        for file in files {
            let update = sql("UPDATE run_files SET file = $3 WHERE run_id = $1 AND path_key = $2 AND state = 'listed'");
            update.bind(&lease.run).bind(path_key(&file.path)).bind(json(file)).execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Shows what a stalled step waits for, which frees its slot. With `None` it is at work again.
    pub async fn report_stall(&self, lease: &Lease, waits_for: Option<&WaitsFor>) -> Result<()> {
        let mut tx = self.write().await?;
        let update = sql("UPDATE runs SET waits_for = $3 WHERE id = $1 AND epoch = $2 AND due_at IS NULL");
        update.bind(&lease.run).bind(lease.epoch).bind(waits_for.map(json)).execute(&mut tx).await?;
        self.commit_and_wake(tx).await
    }
}

/// Gives each run that has not begun its own copy of its job as it is now, and returns the copies of all, by run.
async fn freeze_jobs(db: &mut Db, rows: &[RunRow]) -> Result<HashMap<String, Job>> {
    let mut queued = Vec::new();
    let mut begun = Vec::new();
    for RunRow { machine, .. } in rows {
        let run = &machine.run;
        match run.state == RunState::Queued || machine.awaits_jobs() {
            true => queued.push(values![run.id, run.job]),
            false => begun.push(values![run.id]),
        }
    }
    let copy = sql("INSERT INTO run_jobs (run_id, spec, secrets)
         SELECT column1, spec, secrets FROM (VALUES ..) AS queued CROSS JOIN jobs WHERE name = column2
         ON CONFLICT (run_id) DO UPDATE SET spec = excluded.spec, secrets = excluded.secrets, watch = NULL
         RETURNING run_id, spec");
    let mut copies = copy.in_batches(queued, db).await?;
    copies.extend(sql("SELECT run_id, spec FROM run_jobs WHERE run_id IN (VALUES ..)").in_batches(begun, db).await?);
    copies.iter().map(|row| Ok((row.get("run_id")?, row.json("spec")?))).collect()
}

pub(super) async fn current(db: &mut Db, lease: &Lease) -> Result<Option<RunMachine>> {
    let row = sql("SELECT run, tally, epoch FROM runs WHERE id = $1").bind(&lease.run).optional(db).await?;
    Ok(row.as_ref().map(RunRow::of).transpose()?.filter(|row| row.is_leased_by(lease)).map(|row| row.machine))
}
