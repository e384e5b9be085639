//! A run's row: locking it, and writing it back with all that is derived from it.

use std::collections::HashMap;

use chrono::DateTime;
use longshore_model::machine::{CommitState, Policy, RunMachine};
use longshore_model::{LogLine, Run, Trigger};

use crate::sql::{Db, Row, Value, json, sql, values, word};
use crate::{Error, Lease, Result};

/// Lanes, in the order in which they are served. A run in one of the first two holds its job's lock.
pub(super) const RESOLVING: i64 = 0;
pub(super) const HOLDING: i64 = 1;
pub(super) const ORDINARY: i64 = 2;
pub(super) const BACKFILL: i64 = 3;
pub(super) const CLEANING_UP: i64 = 4;

/// The columns that follow from a [`RunMachine`], in the order of [`machine_values`].
pub(super) const MACHINE_COLUMNS: &str = "state, finished_at, records_written, lane, lane_order, due_at, run, tally";
const LOG_LINES_KEPT: i64 = 10_000;

pub(super) fn machine_values(machine: &RunMachine) -> Vec<Value> {
    let RunMachine { run, control, .. } = machine;
    let is_live = machine.is_live();
    let due_at = run.next_check_at.or(control.cleanup_due_at()).unwrap_or(DateTime::UNIX_EPOCH);
    let (lane, position) = match run.trigger {
        _ if control.cleanup_due_at().is_some() => (CLEANING_UP, due_at),
        _ if !control.is_loading() => (RESOLVING, due_at),
        _ if machine.holds_job_lock() => (HOLDING, due_at),
        Trigger::Backfill => (BACKFILL, run.scheduled_at),
        Trigger::Schedule | Trigger::Manual | Trigger::Dependency | Trigger::Replay => (ORDINARY, run.scheduled_at),
    };
    values![
        word(&run.state),
        run.finished_at,
        run.counts.records_written,
        is_live.then_some(lane),
        is_live.then_some(position),
        (is_live && !control.is_leased()).then_some(due_at),
        json(run),
        json(control),
    ]
}

/// A run that the present transaction holds.
pub(super) struct RunRow {
    pub machine: RunMachine,
    pub epoch: i64,
}

impl RunRow {
    pub(super) fn of(row: &Row) -> Result<Self> {
        Ok(Self {
            machine: RunMachine { run: row.json("run")?, control: row.json("tally")?, policy: &Policy::DAEMON },
            epoch: row.get("epoch")?,
        })
    }

    pub(super) async fn lock(db: &mut Db, id: &str) -> Result<Self> {
        let row = sql("SELECT run, tally, epoch FROM runs WHERE id = $1").bind(id).locking().optional(db).await?;
        Self::of(&row.ok_or_else(|| Error::no_such("run", id))?)
    }

    /// Those of the runs that no other transaction holds, by id. It never waits, so it can't deadlock.
    pub(super) async fn lock_free(db: &mut Db, ids: impl Iterator<Item = &String>) -> Result<HashMap<String, Self>> {
        let select = sql("SELECT id, run, tally, epoch FROM runs WHERE id IN (VALUES ..)").locking_free_rows();
        let rows = select.in_batches(ids.map(|id| values![id]).collect(), db).await?;
        rows.iter().map(|row| Ok((row.get("id")?, Self::of(row)?))).collect()
    }

    /// The run, if `lease` is still valid.
    pub(super) async fn lock_leased(db: &mut Db, lease: &Lease) -> Result<Option<Self>> {
        match Self::lock(db, &lease.run).await {
            Err(Error::NotFound(_)) => Ok(None),
            row => Ok(Some(row?).filter(|row| row.is_leased_by(lease))),
        }
    }

    pub(super) fn is_leased_by(&self, lease: &Lease) -> bool {
        self.epoch == lease.epoch && self.machine.control.is_leased()
    }

    pub(super) fn id(&self) -> &str {
        &self.machine.run.id
    }

    pub(super) async fn save(&self, db: &mut Db) -> Result<()> {
        let update = sql(format!("UPDATE runs SET epoch = $2, ({MACHINE_COLUMNS}) = (VALUES ..) WHERE id = $1"));
        update.bind(self.id()).bind(self.epoch).in_batches(vec![machine_values(&self.machine)], db).await.map(drop)
    }

    /// As [`Self::save`], for runs that are not stalled.
    pub(super) async fn save_all(rows: &[&Self], db: &mut Db) -> Result<()> {
        let row = |row: &&Self| {
            [values![row.id(), row.epoch, row.machine.run.found_nothing()], machine_values(&row.machine)].concat()
        };
        let columns = MACHINE_COLUMNS.split(", ").zip(4..).map(|(name, number)| format!("{name} = new.column{number}"));
        let columns = columns.collect::<Vec<_>>().join(", ");
        let update = sql(format!(
            "UPDATE runs SET epoch = new.column2, found_nothing = new.column3, {columns}, waits_for = NULL
             FROM (VALUES ..) AS new WHERE id = new.column1"
        ));
        update.in_batches(rows.iter().map(row).collect(), db).await.map(drop)
    }
}

/// The `spec` and `secrets` of the job as the run keeps it.
pub(super) async fn frozen_job(db: &mut Db, run_id: &str) -> Result<Row> {
    let row = sql("SELECT spec, secrets FROM run_jobs WHERE run_id = $1").bind(run_id).optional(db).await?;
    row.ok_or_else(|| Error::no_such("job for the run", run_id))
}

pub(super) async fn commit_state(db: &mut Db, run_id: &str) -> Result<CommitState> {
    let mut commits = CommitState::default();
    for row in sql("SELECT unit_key, phase, counts FROM commits WHERE run_id = $1").bind(run_id).all(db).await? {
        commits.add(&row.get::<String>("unit_key")?, row.word("phase")?, row.json("counts")?);
    }
    Ok(commits)
}

/// The highest number that the run has in `table`, or 0.
pub(super) async fn last_number(db: &mut Db, table: &str, run_id: &str) -> Result<i64> {
    let last = sql(format!("SELECT MAX(number) AS value FROM {table} WHERE run_id = $1")).bind(run_id);
    Ok(last.value::<Option<i64>>(db).await?.unwrap_or(0))
}

pub(super) async fn append_log(db: &mut Db, run: &Run, lines: &[LogLine]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let last = last_number(db, "run_logs", &run.id).await?;
    append_logs(db, &[(run, last, lines.to_vec())]).await
}

/// Each run comes with the number of its last line. The newest lines are kept, since they say how the run ended.
pub(super) async fn append_logs(db: &mut Db, logs: &[(&Run, i64, Vec<LogLine>)]) -> Result<()> {
    let mut rows = Vec::new();
    for (run, last, lines) in logs {
        let stamped = lines.iter().map(|line| LogLine { attempt: run.attempt, ..line.clone() });
        rows.extend((last + 1..).zip(stamped).map(|(number, line)| values![run.id, number, json(&line)]));
    }
    sql("INSERT INTO run_logs (run_id, number, line) VALUES ..").in_batches(rows, db).await?;
    for (run, last, lines) in logs {
        let excess = last + lines.len() as i64 - LOG_LINES_KEPT;
        if excess > 0 {
            let delete = sql("DELETE FROM run_logs WHERE run_id = $1 AND number <= $2");
            delete.bind(&run.id).bind(excess).execute(db).await?;
        }
    }
    Ok(())
}
