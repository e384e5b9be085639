//! A turn whose files are loaded in parts. Only workers spread a turn, so these tables exist on PostgreSQL alone.

use std::time::Duration;

use longshore_model::transition::Handover;
use longshore_model::{Counts, FileFailure, LogLine, Rate, SourceFile, Spread};

use super::row::append_log;
use crate::sql::{Db, json, sql, values};
use crate::{Result, Store, Turn};

/// Workers' clocks differ, so bookings go by the database's.
const MICROSECONDS_NOW: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)";

impl Store {
    /// Stores the parts, numbered from 0, with the turn's progress so far. False if the turn is stale.
    pub async fn spread(
        &self,
        turn: &Turn,
        spread: &Spread,
        parts: &[Vec<SourceFile>],
        counts: Counts,
        log: &[LogLine],
    ) -> Result<bool> {
        let Some((mut tx, mut row)) = self.write_turn(turn).await? else { return Ok(false) };
        let insert = sql("INSERT INTO spreads (run_id, spread) VALUES ($1, $2)");
        insert.bind(&turn.run).bind(json(spread)).execute(&mut tx).await?;
        let nothing = json(&Counts::default());
        let rows = (0_u32..).zip(parts).map(|(number, files)| values![turn.run, number, json(files), nothing]);
        sql("INSERT INTO parts (run_id, number, files, counts) VALUES ..").in_batches(rows.collect(), &mut tx).await?;
        append_log(&mut tx, &row.standing.run, log).await?;
        (row.standing.run.counts, row.standing.tally.handover) = (counts, Some(Handover::Spread));
        row.save(&mut tx).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// `None` once the turn has ended.
    pub async fn part(&self, run_id: &str, number: u32) -> Result<Option<(Spread, Vec<SourceFile>)>> {
        let select =
            sql("SELECT spread, files FROM spreads JOIN parts USING (run_id) WHERE run_id = $1 AND number = $2");
        let row = select.bind(run_id).bind(number).optional(&mut *self.read().await?).await?;
        row.map(|row| Ok((row.json("spread")?, row.json("files")?))).transpose()
    }

    /// Shows one part's progress in its run's. With `failures`, the part has ended. A stale turn's is dropped.
    pub async fn report_part(
        &self,
        turn: &Turn,
        number: u32,
        counts: Counts,
        failures: Option<&[FileFailure]>,
        log: &[LogLine],
    ) -> Result<()> {
        let Some((mut tx, mut row)) = self.write_turn(turn).await? else { return Ok(()) };
        let before = sql("SELECT counts AS value FROM parts WHERE run_id = $1 AND number = $2");
        let before: String = before.bind(&turn.run).bind(number).value(&mut tx).await?;
        row.standing.run.counts += counts;
        row.standing.run.counts -= serde_json::from_str(&before)?;
        row.standing.run.count_time(self.now());
        row.save(&mut tx).await?;
        let update = sql("UPDATE parts SET counts = $3, failures = $4 WHERE run_id = $1 AND number = $2");
        let failures = failures.map(|failures| json(&failures));
        update.bind(&turn.run).bind(number).bind(json(&counts)).bind(failures).execute(&mut tx).await?;
        append_log(&mut tx, &row.standing.run, log).await?;
        Ok(tx.commit().await?)
    }

    /// Each part's failures, or `None` for a part that has not ended.
    pub async fn part_failures(&self, run_id: &str) -> Result<Vec<Option<Vec<FileFailure>>>> {
        let select = sql("SELECT failures FROM parts WHERE run_id = $1 ORDER BY number").bind(run_id);
        select.all(&mut *self.read().await?).await?.iter().map(|row| row.json("failures")).collect()
    }

    /// Books the next `time` of one of the run's rate limits, from at most `slack` ago, and says how long it is until
    /// that is over. It is a single statement, so a worker that freezes holds no lock.
    pub async fn book(&self, run_id: &str, rate: Rate, time: Duration, slack: Duration) -> Result<Duration> {
        let until = match rate {
            Rate::Bytes => "bytes_booked_until",
            Rate::Records => "records_booked_until",
        };
        let update = sql(format!(
            "UPDATE spreads SET {until} = GREATEST({until}, {MICROSECONDS_NOW} - $2) + $3 WHERE run_id = $1
             RETURNING GREATEST({until} - {MICROSECONDS_NOW}, 0) AS value"
        ));
        let update = update.bind(run_id).bind(slack.as_micros() as u64).bind(time.as_micros() as u64);
        Ok(Duration::from_micros(update.value(&mut *self.writers.acquire().await?).await?))
    }
}

pub(super) async fn forget_spread(db: &mut Db, run_id: &str) -> Result<()> {
    sql("DELETE FROM spreads WHERE run_id = $1").bind(run_id).execute(db).await.map(drop)
}
