//! A step whose files are loaded in parts. Only workers partition a step, so these tables exist on PostgreSQL alone.

use std::time::Duration;

use longshore_model::machine::Activity;
use longshore_model::{Counts, FileFailure, LogLine, Partitioning, Rate, SourceFile};

use crate::runs::row::append_log;
use crate::sql::{Db, json, sql, values};
use crate::{Lease, Result, Store};

/// Workers' clocks differ, so bookings go by the database's.
const MICROSECONDS_NOW: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)";

impl Store {
    /// Stores the parts, numbered from 0, with the step's progress so far. False if the lease is stale.
    pub async fn partition(
        &self,
        lease: &Lease,
        partitioning: &Partitioning,
        parts: &[Vec<SourceFile>],
        counts: Counts,
        log: &[LogLine],
    ) -> Result<bool> {
        let Some((mut tx, mut row)) = self.write_under(lease).await? else { return Ok(false) };
        let insert = sql("INSERT INTO spreads (run_id, spread) VALUES ($1, $2)");
        insert.bind(&lease.run).bind(json(partitioning)).execute(&mut tx).await?;
        let nothing = json(&Counts::default());
        let rows = (0_u32..).zip(parts).map(|(number, files)| values![lease.run, number, json(files), nothing]);
        sql("INSERT INTO parts (run_id, number, files, counts) VALUES ..").in_batches(rows.collect(), &mut tx).await?;
        append_log(&mut tx, &row.machine.run, log).await?;
        row.machine.run.counts = counts;
        row.machine.control.activity = Activity::Partitioned;
        row.save(&mut tx).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// `None` once the step has ended.
    pub async fn part(&self, run_id: &str, number: u32) -> Result<Option<(Partitioning, Vec<SourceFile>)>> {
        let select =
            sql("SELECT spread, files FROM spreads JOIN parts USING (run_id) WHERE run_id = $1 AND number = $2");
        let row = select.bind(run_id).bind(number).optional(&mut *self.read().await?).await?;
        row.map(|row| Ok((row.json("spread")?, row.json("files")?))).transpose()
    }

    /// Shows one part's progress in its run's. With `failures`, the part has ended. A stale lease's is dropped.
    pub async fn report_part(
        &self,
        lease: &Lease,
        number: u32,
        counts: Option<Counts>,
        failures: Option<&[FileFailure]>,
        log: &[LogLine],
    ) -> Result<()> {
        let Some((mut tx, mut row)) = self.write_under(lease).await? else { return Ok(()) };
        let before = sql("SELECT counts AS value FROM parts WHERE run_id = $1 AND number = $2");
        let before: Counts =
            serde_json::from_str(&before.bind(&lease.run).bind(number).value::<String>(&mut tx).await?)?;
        let counts = counts.unwrap_or(before);
        row.machine.run.counts += counts;
        row.machine.run.counts -= before;
        row.machine.run.count_time(self.now());
        row.save(&mut tx).await?;
        let update = sql("UPDATE parts SET counts = $3, failures = $4 WHERE run_id = $1 AND number = $2");
        let failures = failures.map(|failures| json(&failures));
        update.bind(&lease.run).bind(number).bind(json(&counts)).bind(failures).execute(&mut tx).await?;
        append_log(&mut tx, &row.machine.run, log).await?;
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

pub(crate) async fn forget_partitioning(db: &mut Db, run_id: &str) -> Result<()> {
    sql("DELETE FROM spreads WHERE run_id = $1").bind(run_id).execute(db).await.map(drop)
}
