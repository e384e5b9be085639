//! Handing out turns and taking them back.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use longshore_model::transition::{Handover, Landing, Standing};
use longshore_model::{Counts, Job, LogLine, Outcome, Run, RunFile, RunState};
use serde::{Deserialize, Serialize};

use super::parts::forget_spread;
use super::row::{CLEARING, HOLDING, RunRow, SETTLING, append_log, frozen_job, landing};
use crate::sql::{Db, Sql, json, path_key, sql};
use crate::{Result, Store};

const TURNS_AT_ONCE: usize = 64;

/// One call of the engine on one run. It holds nothing but ids, so it can be handed to another process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub run: String,
    /// Only the run's latest turn may write.
    pub epoch: i64,
}

/// What a turn starts from.
pub struct Brief {
    pub standing: Standing,
    /// As the run keeps it, with its secret.
    pub job: Job,
    pub landing: Landing,
}

/// Whether a turn is still wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    GoOn,
    /// The run is to load nothing more.
    Stop,
    /// A newer turn has the run, or it has ended.
    Stale,
}

/// The runs that may have a turn now, first in line first, up to the lane `$2`.
fn next_in_line(now: DateTime<Utc>, last_lane: i64) -> Sql {
    let holders = format!("FROM runs AS holder WHERE holder.job = runs.job AND holder.lane <= {HOLDING}");
    // `+ 0` keeps the planner on the index that gives the order.
    let text = format!(
        "SELECT id, job, lane FROM runs WHERE due_at IS NOT NULL AND due_at + 0 <= $1 AND lane <= $2
         AND (lane <= {HOLDING} OR (
             (SELECT COUNT(*) {holders}) < (SELECT max_active_runs FROM jobs WHERE name = runs.job)
             AND (SELECT COUNT(*) {holders} AND (holder.data_date = runs.data_date
                 OR (holder.paths = runs.paths AND (SELECT takes_files_once FROM jobs WHERE name = runs.job) = 1))) = 0))
         ORDER BY lane, lane_order, id LIMIT {TURNS_AT_ONCE}"
    );
    sql(text).bind(now).bind(last_lane)
}

impl Store {
    /// Begins the turns of some of the runs that are next in line: call it until it returns none. At most `places` of
    /// them load; a run that only has to settle its commits needs no place. Only the active daemon calls this.
    pub async fn begin_turns(&self, places: usize) -> Result<Vec<Turn>> {
        self.hand_out(places, Standing::begin_turn).await
    }

    /// As [`Self::begin_turns`], for turns that begin only when a worker takes them up.
    pub async fn offer_turns(&self, places: usize) -> Result<Vec<Turn>> {
        self.hand_out(places, |standing, _, _| standing.offer_turn()).await
    }

    async fn hand_out(&self, places: usize, begin: fn(&mut Standing, &Job, DateTime<Utc>)) -> Result<Vec<Turn>> {
        let now = self.now();
        let last_lane = if places == 0 { SETTLING } else { CLEARING };
        let line = next_in_line(now, last_lane).all(&mut *self.read().await?).await?;
        if line.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.write().await?;
        self.check_term(&mut tx).await?;
        let (mut turns, mut jobs) = (Vec::new(), HashSet::new());
        for next in line {
            let (lane, is_first_of_job) = (next.get::<i64>("lane")?, jobs.insert(next.get::<String>("job")?));
            if lane != SETTLING && turns.len() >= places {
                break;
            }
            // The query judged it before this transaction gave its job's turn away.
            if lane > HOLDING && !is_first_of_job {
                continue;
            }
            let mut row = RunRow::lock(&mut tx, &next.get::<String>("id")?).await?;
            if !row.standing.is_live() || row.standing.tally.in_turn {
                continue;
            }
            if row.standing.run.state == RunState::Queued {
                freeze_job(&mut tx, &row.standing.run).await?;
            }
            let job = frozen_job(&mut tx, row.id()).await?.json("spec")?;
            begin(&mut row.standing, &job, now);
            row.epoch += 1;
            row.save(&mut tx).await?;
            turns.push(Turn { run: row.standing.run.id, epoch: row.epoch });
        }
        tx.commit().await?;
        Ok(turns)
    }

    /// The earliest time after `time` at which a waiting run is due.
    pub async fn next_check_after(&self, time: DateTime<Utc>) -> Result<Option<DateTime<Utc>>> {
        sql("SELECT MIN(due_at) AS value FROM runs WHERE due_at > $1").bind(time).value(&mut *self.read().await?).await
    }

    /// The turns that have begun and not ended.
    pub async fn open_turns(&self) -> Result<Vec<Turn>> {
        let open = sql("SELECT id, epoch FROM runs WHERE lane IS NOT NULL AND due_at IS NULL");
        let mut db = self.read().await?;
        let rows = open.all(&mut db).await?;
        self.check_term(&mut db).await?;
        rows.iter().map(|row| Ok(Turn { run: row.get("id")?, epoch: row.get("epoch")? })).collect()
    }

    /// `None` if the turn is stale.
    pub async fn brief(&self, turn: &Turn) -> Result<Option<Brief>> {
        let mut db = self.read().await?;
        let Some(standing) = current(&mut db, turn).await? else { return Ok(None) };
        let job = self.job_of(&frozen_job(&mut db, &turn.run).await?)?;
        // Parts settle nothing, and each would read the commits of all the others.
        let is_spread = standing.tally.handover == Some(Handover::Spread);
        let landing = if is_spread { Landing::default() } else { landing(&mut db, &turn.run).await? };
        Ok(Some(Brief { standing, job, landing }))
    }

    pub async fn verdict(&self, turn: &Turn) -> Result<Verdict> {
        Ok(match current(&mut *self.read().await?, turn).await? {
            None => Verdict::Stale,
            Some(standing) if standing.tally.ending.is_some() => Verdict::Stop,
            Some(_) => Verdict::GoOn,
        })
    }

    /// Shows a turn's progress. A stale turn's is dropped.
    pub async fn report(&self, turn: &Turn, counts: Option<Counts>, log: &[LogLine]) -> Result<()> {
        let mut tx = self.write().await?;
        let Some(mut row) = RunRow::lock_turn(&mut tx, turn).await? else { return Ok(()) };
        append_log(&mut tx, &row.standing.run, log).await?;
        if let Some(counts) = counts {
            row.standing.run.counts = counts;
            row.standing.run.count_time(self.now());
            row.save(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Shows how far these files are. One whose load has stored its outcome meanwhile keeps that.
    pub async fn report_files(&self, turn: &Turn, files: &[RunFile]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let Some((mut tx, _)) = self.write_turn(turn).await? else { return Ok(()) };
        for file in files {
            let update = sql("UPDATE run_files SET file = $3 WHERE run_id = $1 AND path_key = $2 AND state = 'listed'");
            update.bind(&turn.run).bind(path_key(&file.path)).bind(json(file)).execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Applies a turn's outcome, with its last progress. Returns the run, or `None` if the turn is stale.
    pub async fn end_turn(
        &self,
        turn: &Turn,
        outcome: Outcome,
        counts: Option<Counts>,
        log: &[LogLine],
    ) -> Result<Option<Run>> {
        let mut tx = self.write().await?;
        let Some(mut row) = RunRow::lock_turn(&mut tx, turn).await? else { return Ok(None) };
        append_log(&mut tx, &row.standing.run, log).await?;
        let job = frozen_job(&mut tx, &turn.run).await?.json::<Job>("spec")?;
        let (landing, now) = (landing(&mut tx, &turn.run).await?, self.now());
        row.standing.run.counts = counts.unwrap_or(row.standing.run.counts);
        let had_ended = row.standing.run.state.has_ended();
        if row.standing.tally.handover == Some(Handover::Spread) {
            forget_spread(&mut tx, &turn.run).await?;
        }
        let news = row.standing.end_turn(&job, outcome, &landing, now);
        match had_ended {
            true => row.save(&mut tx).await?,
            false => row.save_step(&mut tx, news, now).await?,
        }
        self.commit_and_wake(tx).await?;
        Ok(Some(row.standing.run))
    }
}

/// Gives the run its own copy of the job as it is now.
async fn freeze_job(db: &mut Db, run: &Run) -> Result<()> {
    let copy = sql("INSERT INTO run_jobs (run_id, spec, secrets) SELECT $1, spec, secrets FROM jobs WHERE name = $2
         ON CONFLICT (run_id) DO UPDATE SET spec = excluded.spec, secrets = excluded.secrets, watch = NULL");
    copy.bind(&run.id).bind(&run.job).execute(db).await.map(drop)
}

pub(super) async fn current(db: &mut Db, turn: &Turn) -> Result<Option<Standing>> {
    let row = sql("SELECT run, tally, epoch FROM runs WHERE id = $1").bind(&turn.run).optional(db).await?;
    Ok(row.as_ref().map(RunRow::of).transpose()?.filter(|row| row.is_in(turn)).map(|row| row.standing))
}
