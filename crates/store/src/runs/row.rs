//! A run's row: locking it, and writing it back with all that is derived from it.

use chrono::{DateTime, Utc};
use longshore_model::machine::{CommitState, Policy, RunEvent, RunMachine};
use longshore_model::{Job, LogLine, Run, RunState, Trigger};

use super::after::note_success;
use super::failures::follow_ended_run;
use crate::alerts::{About, Alert};
use crate::feeds::{FeedNews, follow_run};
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

    /// Saves many runs that have ended without ever having a step.
    pub(super) async fn save_unstarted(rows: &[Self], db: &mut Db) -> Result<()> {
        let row = |Self { machine: RunMachine { run, control, .. }, .. }: &Self| {
            values![run.id, word(&run.state), run.finished_at, json(run), json(control)]
        };
        let update = sql("UPDATE runs SET state = ended.column2, finished_at = ended.column3, run = ended.column4,
             tally = ended.column5, lane = NULL, lane_order = NULL, due_at = NULL
             FROM (VALUES ..) AS ended WHERE id = ended.column1");
        update.in_batches(rows.iter().map(row).collect(), db).await.map(drop)
    }

    /// Saves a transition, with its line in the run's log and the alerts that the job's rules ask for.
    pub(super) async fn save_transition(
        &mut self,
        db: &mut Db,
        event: Option<RunEvent>,
        now: DateTime<Utc>,
    ) -> Result<()> {
        let run = &self.machine.run;
        // A run that was cancelled after it began may have landed files.
        if event.is_none() && !(run.state.has_ended() && run.started_at.is_some()) {
            return self.save_and_log(db, event, now).await;
        }
        let job: Job = frozen_job(db, &run.id).await?.json("spec")?;
        let mut news = match run.state.has_ended() {
            true => follow_run(db, run, &job.alerts, now).await?,
            false => FeedNews::default(),
        };
        news.warnings.drain(..).for_each(|warning| self.machine.warn(warning));
        self.save_and_log(db, event, now).await?;
        let run = &self.machine.run;
        // A replay says nothing about the delivery of its data date.
        if run.state.has_ended() && run.trigger != Trigger::Replay {
            follow_ended_run(db, run, &job, now).await?;
            if run.state == RunState::Succeeded {
                record_success(db, run, &job, now).await?;
            }
        }
        let Some(event) = event else { return Ok(()) };
        sql("UPDATE run_jobs SET watch = NULL WHERE run_id = $1 AND watch IS NOT NULL")
            .bind(&run.id)
            .execute(db)
            .await?;
        for rule in &job.alerts {
            for (event, detail) in news.alerts_for(event, rule) {
                Alert { detail, ..Alert::new(About::Run(run), rule, event) }.insert(db, now).await?;
            }
        }
        Ok(())
    }

    async fn save_and_log(&self, db: &mut Db, event: Option<RunEvent>, now: DateTime<Utc>) -> Result<()> {
        let run = &self.machine.run;
        self.save(db).await?;
        let level = match event {
            Some(RunEvent::RunFailed) => "error",
            Some(RunEvent::AttemptFailed) => "warn",
            Some(RunEvent::RunSucceeded) | None => "info",
        };
        let line = LogLine { at: now, attempt: run.attempt, level: level.into(), message: run.summary() };
        append_log(db, run, &[line]).await
    }
}

async fn record_success(db: &mut Db, run: &Run, job: &Job, now: DateTime<Utc>) -> Result<()> {
    let upsert = sql("INSERT INTO last_successes (job, finished_at) SELECT name, $2 FROM jobs
         WHERE name = $1 AND created_at <= $3
         ON CONFLICT (job) DO UPDATE SET finished_at = excluded.finished_at");
    upsert.bind(&run.job).bind(now).bind(run.created_at).execute(db).await?;
    if run.found_nothing() {
        sql("UPDATE runs SET found_nothing = 1 WHERE id = $1").bind(&run.id).execute(db).await?;
    }
    note_success(db, run, job).await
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

/// Keeps the newest lines, which say how the run ended.
pub(super) async fn append_log(db: &mut Db, run: &Run, lines: &[LogLine]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let run_id = run.id.as_str();
    let last = last_number(db, "run_logs", run_id).await?;
    let stamped = lines.iter().map(|line| LogLine { attempt: run.attempt, ..line.clone() });
    let rows = (last + 1..).zip(stamped).map(|(number, line)| values![run_id, number, json(&line)]).collect();
    sql("INSERT INTO run_logs (run_id, number, line) VALUES ..").in_batches(rows, db).await?;
    let excess = last + lines.len() as i64 - LOG_LINES_KEPT;
    if excess > 0 {
        sql("DELETE FROM run_logs WHERE run_id = $1 AND number <= $2").bind(run_id).bind(excess).execute(db).await?;
    }
    Ok(())
}
