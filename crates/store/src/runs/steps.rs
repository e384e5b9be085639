//! Leasing a run for one step, and ending that step.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use longshore_model::machine::{Activity, CommitState, RunMachine};
use longshore_model::{Counts, Job, LogLine, Outcome, Run, RunFile, RunState};
use serde::{Deserialize, Serialize};

use super::after::hold_back;
use super::row::{CLEANING_UP, HOLDING, RESOLVING, RunRow, append_log, commit_state, frozen_job};
use super::workers::forget_partitioning;
use crate::sql::{Db, Sql, json, path_key, sql};
use crate::{Result, Store};

const MAX_LEASES_PER_BATCH: usize = 64;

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

/// The runs that may have a step now, first in line first, up to the lane `$2`.
fn next_in_line(now: DateTime<Utc>, last_lane: i64) -> Sql {
    let holders = format!("FROM runs AS holder WHERE holder.job = runs.job AND holder.lane <= {HOLDING}");
    // `+ 0` keeps the planner on the index that gives the order.
    let text = format!(
        "SELECT id, job, lane FROM runs WHERE due_at IS NOT NULL AND due_at + 0 <= $1 AND lane <= $2
         AND (lane <= {HOLDING} OR (
             (SELECT COUNT(*) {holders}) < (SELECT max_active_runs FROM jobs WHERE name = runs.job)
             AND (SELECT COUNT(*) {holders} AND (holder.data_date = runs.data_date
                 OR (holder.paths = runs.paths AND (SELECT takes_files_once FROM jobs WHERE name = runs.job) = 1))) = 0))
         ORDER BY lane, lane_order, id LIMIT {MAX_LEASES_PER_BATCH}"
    );
    sql(text).bind(now).bind(last_lane)
}

impl Store {
    /// Begins the steps of some of the runs that are next in line: call it until it returns none. At most `slots` of
    /// them load; a run that only has to resolve its commits needs no slot. Only the active daemon calls this.
    pub async fn begin_steps(&self, slots: usize) -> Result<Vec<Lease>> {
        self.lease_steps(slots, RunMachine::begin_step).await
    }

    pub(super) async fn lease_steps(
        &self,
        slots: usize,
        begin: fn(&mut RunMachine, &Job, DateTime<Utc>),
    ) -> Result<Vec<Lease>> {
        self.release_followers().await?;
        loop {
            if let Some(leases) = self.lease_batch(slots, begin).await? {
                return Ok(leases);
            }
        }
    }

    /// `None` if it has only held runs back, which may have let others move up.
    async fn lease_batch(
        &self,
        slots: usize,
        begin: fn(&mut RunMachine, &Job, DateTime<Utc>),
    ) -> Result<Option<Vec<Lease>>> {
        let now = self.now();
        let last_lane = if slots == 0 { RESOLVING } else { CLEANING_UP };
        let line = next_in_line(now, last_lane).all(&mut *self.read().await?).await?;
        if line.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let mut tx = self.write().await?;
        self.check_term(&mut tx).await?;
        let (mut leases, mut jobs) = (Vec::new(), HashSet::new());
        let mut has_held_back = false;
        for next in line {
            let (lane, is_first_of_job) = (next.get::<i64>("lane")?, jobs.insert(next.get::<String>("job")?));
            if lane != RESOLVING && leases.len() >= slots {
                break;
            }
            // The query judged it before this transaction gave its job's lock away.
            if lane > HOLDING && !is_first_of_job {
                continue;
            }
            let mut row = RunRow::lock(&mut tx, &next.get::<String>("id")?).await?;
            if !row.machine.is_live() || row.machine.control.is_leased() {
                continue;
            }
            if row.machine.run.state == RunState::Queued || row.machine.awaits_jobs() {
                freeze_job(&mut tx, &row.machine.run).await?;
            }
            let job = frozen_job(&mut tx, row.id()).await?.json("spec")?;
            if hold_back(&mut tx, &mut row, &job, now).await? {
                has_held_back = true;
                continue;
            }
            begin(&mut row.machine, &job, now);
            row.epoch += 1;
            row.save(&mut tx).await?;
            leases.push(Lease { run: row.machine.run.id, epoch: row.epoch });
        }
        tx.commit().await?;
        Ok(Some(leases).filter(|leases| !leases.is_empty() || !has_held_back))
    }

    /// The earliest time after `time` at which a waiting run is due.
    pub async fn next_check_after(&self, time: DateTime<Utc>) -> Result<Option<DateTime<Utc>>> {
        sql("SELECT MIN(due_at) AS value FROM runs WHERE due_at > $1").bind(time).value(&mut *self.read().await?).await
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
        let mut db = self.read().await?;
        let Some(machine) = current(&mut db, lease).await? else { return Ok(None) };
        let job = self.job_of(&frozen_job(&mut db, &lease.run).await?)?;
        // Parts resolve nothing, and each would read the commits of all the others.
        let is_partitioned = machine.control.activity == Activity::Partitioned;
        let commits = if is_partitioned { CommitState::default() } else { commit_state(&mut db, &lease.run).await? };
        Ok(Some(StepInput { machine, job, commits }))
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

    /// Applies a step's outcome, with its last progress. Returns the run, or `None` if the lease is stale.
    pub async fn end_step(
        &self,
        lease: &Lease,
        outcome: Outcome,
        counts: Option<Counts>,
        log: &[LogLine],
    ) -> Result<Option<Run>> {
        let mut tx = self.write().await?;
        let Some(mut row) = RunRow::lock_leased(&mut tx, lease).await? else { return Ok(None) };
        append_log(&mut tx, &row.machine.run, log).await?;
        let job = frozen_job(&mut tx, &lease.run).await?.json::<Job>("spec")?;
        let (commits, now) = (commit_state(&mut tx, &lease.run).await?, self.now());
        row.machine.run.counts = counts.unwrap_or(row.machine.run.counts);
        let had_ended = row.machine.run.state.has_ended();
        if row.machine.control.activity == Activity::Partitioned {
            forget_partitioning(&mut tx, &lease.run).await?;
        }
        let event = row.machine.end_step(&job, outcome, &commits, now);
        match had_ended {
            true => row.save(&mut tx).await?,
            false => row.save_transition(&mut tx, event, now).await?,
        }
        self.commit_and_wake(tx).await?;
        Ok(Some(row.machine.run))
    }
}

/// Gives the run its own copy of the job as it is now.
async fn freeze_job(db: &mut Db, run: &Run) -> Result<()> {
    let copy = sql("INSERT INTO run_jobs (run_id, spec, secrets) SELECT $1, spec, secrets FROM jobs WHERE name = $2
         ON CONFLICT (run_id) DO UPDATE SET spec = excluded.spec, secrets = excluded.secrets, watch = NULL");
    copy.bind(&run.id).bind(&run.job).execute(db).await.map(drop)
}

pub(super) async fn current(db: &mut Db, lease: &Lease) -> Result<Option<RunMachine>> {
    let row = sql("SELECT run, tally, epoch FROM runs WHERE id = $1").bind(&lease.run).optional(db).await?;
    Ok(row.as_ref().map(RunRow::of).transpose()?.filter(|row| row.is_leased_by(lease)).map(|row| row.machine))
}
