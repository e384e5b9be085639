//! A run's row: locking it, and writing it back with all that is derived from it.

use chrono::{DateTime, Utc};
use longshore_model::transition::{Landing, News, Standing};
use longshore_model::{FileState, Job, LogLine, Run, RunFile, RunState, Trigger};

use super::failures::follow_ended_run;
use crate::alerts::Alert;
use crate::sql::{Db, Row, Value, json, sql, values, word};
use crate::{Error, Result, Turn};

/// Lanes, in the order in which they are served. A run in one of the first two holds its job's turn.
pub(super) const SETTLING: i64 = 0;
pub(super) const HOLDING: i64 = 1;
pub(super) const ORDINARY: i64 = 2;
pub(super) const BACKFILL: i64 = 3;
pub(super) const CLEARING: i64 = 4;

/// The columns that follow from a standing, in the order of [`standing_values`].
pub(super) const STANDING_COLUMNS: &str = "state, finished_at, records_written, lane, lane_order, due_at, run, tally";
const LOG_LINES_KEPT: i64 = 10_000;

pub(super) fn standing_values(standing: &Standing) -> Vec<Value> {
    let Standing { run, tally } = standing;
    let is_live = standing.is_live();
    let due_at = run.next_check_at.or(tally.clear_at).unwrap_or(DateTime::UNIX_EPOCH);
    let (lane, order) = match run.trigger {
        _ if tally.clear_at.is_some() => (CLEARING, due_at),
        _ if tally.ending.is_some() => (SETTLING, due_at),
        _ if standing.holds_its_jobs_turn() => (HOLDING, due_at),
        Trigger::Backfill => (BACKFILL, run.scheduled_at),
        Trigger::Schedule | Trigger::Manual => (ORDINARY, run.scheduled_at),
    };
    let (lane, order, due_at) =
        (is_live.then_some(lane), is_live.then_some(order), (is_live && !tally.in_turn).then_some(due_at));
    values![word(&run.state), run.finished_at, run.counts.records_written, lane, order, due_at, json(run), json(tally)]
}

/// A run that the present transaction holds.
pub(super) struct RunRow {
    pub standing: Standing,
    pub epoch: i64,
}

impl RunRow {
    pub(super) fn of(row: &Row) -> Result<Self> {
        Ok(Self { standing: Standing { run: row.json("run")?, tally: row.json("tally")? }, epoch: row.get("epoch")? })
    }

    pub(super) async fn lock(db: &mut Db, id: &str) -> Result<Self> {
        let row = sql("SELECT run, tally, epoch FROM runs WHERE id = $1").bind(id).locking().optional(db).await?;
        Self::of(&row.ok_or_else(|| Error::no_such("run", id))?)
    }

    /// The run, if `turn` is still the one under way.
    pub(super) async fn lock_turn(db: &mut Db, turn: &Turn) -> Result<Option<Self>> {
        match Self::lock(db, &turn.run).await {
            Err(Error::NotFound(_)) => Ok(None),
            row => Ok(Some(row?).filter(|row| row.is_in(turn))),
        }
    }

    pub(super) fn is_in(&self, turn: &Turn) -> bool {
        self.epoch == turn.epoch && self.standing.tally.in_turn
    }

    pub(super) fn id(&self) -> &str {
        &self.standing.run.id
    }

    pub(super) async fn save(&self, db: &mut Db) -> Result<()> {
        let update = sql(format!("UPDATE runs SET epoch = $2, ({STANDING_COLUMNS}) = (VALUES ..) WHERE id = $1"));
        update.bind(self.id()).bind(self.epoch).in_batches(vec![standing_values(&self.standing)], db).await.map(drop)
    }

    /// Counts the files of the attempt's list, and those that earlier attempts have landed.
    pub(super) async fn count_files(&mut self, db: &mut Db, files: &[RunFile]) -> Result<()> {
        let listed = files.iter().filter(|file| file.state == FileState::Listed).count() as u64;
        self.standing.run.files_total = Some(listed + landing(db, self.id()).await?.counts.files_read);
        Ok(())
    }

    /// Saves many runs that have ended without ever having a turn.
    pub(super) async fn save_unstarted(rows: &[Self], db: &mut Db) -> Result<()> {
        let row = |Self { standing: Standing { run, tally }, .. }: &Self| {
            values![run.id, word(&run.state), run.finished_at, json(run), json(tally)]
        };
        let update = sql("UPDATE runs SET state = ended.column2, finished_at = ended.column3, run = ended.column4,
             tally = ended.column5, lane = NULL, lane_order = NULL, due_at = NULL
             FROM (VALUES ..) AS ended WHERE id = ended.column1");
        update.in_batches(rows.iter().map(row).collect(), db).await.map(drop)
    }

    /// Saves a step, with its line in the run's log and the alerts that the job's rules ask for.
    pub(super) async fn save_step(&self, db: &mut Db, news: Option<News>, now: DateTime<Utc>) -> Result<()> {
        let run = &self.standing.run;
        self.save(db).await?;
        let level = match news {
            Some(News::RunFailed) => "error",
            Some(News::AttemptFailed) => "warn",
            Some(News::RunSucceeded) | None => "info",
        };
        let line = LogLine { at: now, attempt: run.attempt, level: level.into(), message: run.summary() };
        append_log(db, run, &[line]).await?;
        // A run that was cancelled after it began may have landed files.
        if news.is_none() && !(run.state.has_ended() && run.started_at.is_some()) {
            return Ok(());
        }
        let job: Job = frozen_job(db, &run.id).await?.json("spec")?;
        if run.state.has_ended() {
            follow_ended_run(db, run, &job, now).await?;
        }
        let Some(news) = news else { return Ok(()) };
        sql("UPDATE run_jobs SET watch = NULL WHERE run_id = $1 AND watch IS NOT NULL")
            .bind(&run.id)
            .execute(db)
            .await?;
        if run.state == RunState::Succeeded {
            let upsert = sql("INSERT INTO last_successes (job, finished_at) SELECT name, $2 FROM jobs
                 WHERE name = $1 AND created_at <= $3
                 ON CONFLICT (job) DO UPDATE SET finished_at = excluded.finished_at");
            upsert.bind(&run.job).bind(now).bind(run.created_at).execute(db).await?;
        }
        for rule in &job.alerts {
            if let Some(event) = news.event_for(rule) {
                Alert { run, rule, event, deadline: None }.insert(db, now).await?;
            }
        }
        Ok(())
    }
}

/// The `spec` and `secrets` of the job as the run keeps it.
pub(super) async fn frozen_job(db: &mut Db, run_id: &str) -> Result<Row> {
    let row = sql("SELECT spec, secrets FROM run_jobs WHERE run_id = $1").bind(run_id).optional(db).await?;
    row.ok_or_else(|| Error::no_such("job for the run", run_id))
}

pub(super) async fn landing(db: &mut Db, run_id: &str) -> Result<Landing> {
    let mut landing = Landing::default();
    for row in sql("SELECT unit_key, phase, counts FROM commits WHERE run_id = $1").bind(run_id).all(db).await? {
        landing.add(&row.get::<String>("unit_key")?, row.word("phase")?, row.json("counts")?);
    }
    Ok(landing)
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
