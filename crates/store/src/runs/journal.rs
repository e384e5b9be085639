//! What a turn writes as it goes. Each write holds the run's row and checks the epoch, so a turn that was given up
//! for dead changes nothing, and a commit and a cancel are always in a definite order.

use std::collections::BTreeMap;

use longshore_model::{Commit, CommitPhase, DirtyRecord, LoadedFile, Run, RunFile, SourceFile, Watch};

use super::row::{RunRow, last_number};
use crate::sql::{Db, Transaction, json, path_key, sql, values, word};
use crate::{Result, Store, Turn};

impl Store {
    pub(super) async fn write_turn(&self, turn: &Turn) -> Result<Option<(Transaction, RunRow)>> {
        let mut tx = self.write().await?;
        Ok(RunRow::lock_turn(&mut tx, turn).await?.map(|row| (tx, row)))
    }

    pub async fn commits(&self, run_id: &str) -> Result<Vec<Commit>> {
        commits(&mut *self.read().await?, run_id).await
    }

    /// False if it is refused: the turn is stale, or the commit would begin after a cancel.
    pub async fn save_commit(&self, turn: &Turn, commit: &Commit) -> Result<bool> {
        let Some((mut tx, row)) = self.write_turn(turn).await? else { return Ok(false) };
        if row.standing.tally.ending.is_some() && matches!(commit.phase, CommitPhase::Writing | CommitPhase::Committing)
        {
            return Ok(false);
        }
        upsert_commit(&mut tx, &row.standing.run, commit).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// What `job` remembers having loaded of these paths.
    pub async fn loaded_files(&self, job: &str, paths: &[String]) -> Result<Vec<LoadedFile>> {
        let keys = paths.iter().map(|path| values![path_key(path)]).collect();
        let known =
            sql("SELECT file, left_behind FROM loaded_files WHERE job = $1 AND path_key IN (VALUES ..)").bind(job);
        let rows = known.in_batches(keys, &mut *self.read().await?).await?;
        rows.iter()
            .map(|row| Ok(LoadedFile { file: row.json("file")?, left_behind: row.get("left_behind")? }))
            .collect()
    }

    /// The commits in doubt of the job's runs other than `except`, as the run's id and the files.
    pub async fn files_in_doubt(&self, job: &str, except: &str) -> Result<Vec<(String, Vec<SourceFile>)>> {
        let in_doubt = sql("SELECT run_id, record FROM commits WHERE phase = 'committing' AND run_id <> $2
             AND (SELECT job FROM runs WHERE id = run_id
                  AND created_at >= (SELECT created_at FROM jobs WHERE name = $1)) = $1");
        let rows = in_doubt.bind(job).bind(except).all(&mut *self.read().await?).await?;
        rows.iter().map(|row| Ok((row.get("run_id")?, row.json::<Commit>("record")?.files))).collect()
    }

    pub async fn mark_left_behind(&self, turn: &Turn, paths: &[String], left_behind: bool) -> Result<()> {
        let Some((mut tx, row)) = self.write_turn(turn).await? else { return Ok(()) };
        set_left_behind(&mut tx, &row.standing.run.job, paths, left_behind).await?;
        Ok(tx.commit().await?)
    }

    pub async fn watch(&self, run_id: &str) -> Result<Option<Watch>> {
        let watch = sql("SELECT watch FROM run_jobs WHERE run_id = $1").bind(run_id);
        watch.optional(&mut *self.read().await?).await?.map_or(Ok(None), |row| row.json("watch"))
    }

    pub async fn save_watch(&self, turn: &Turn, watch: Option<&Watch>) -> Result<()> {
        let Some((mut tx, _)) = self.write_turn(turn).await? else { return Ok(()) };
        let update = sql("UPDATE run_jobs SET watch = $2 WHERE run_id = $1").bind(&turn.run).bind(watch.map(json));
        update.execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// The list is fixed. Earlier attempts' files and dirty records go, except those that have landed.
    pub async fn begin_reading(&self, turn: &Turn, files: &[RunFile], bytes_total: u64) -> Result<()> {
        let Some((mut tx, mut row)) = self.write_turn(turn).await? else { return Ok(()) };
        for statement in [
            "DELETE FROM run_files WHERE run_id = $1 AND state NOT IN ('loaded', 'written', 'removed')",
            "DELETE FROM dirty_records WHERE run_id = $1 AND unit_key NOT IN
             (SELECT unit_key FROM commits WHERE run_id = $1 AND phase IN ('committed', 'finished'))",
        ] {
            sql(statement).bind(&turn.run).execute(&mut tx).await?;
        }
        insert_files(&mut tx, &turn.run, files, "DO NOTHING").await?;
        row.standing.begin_reading(self.now());
        row.standing.run.bytes_total = Some(bytes_total);
        row.count_files(&mut tx, files).await?;
        row.save(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn save_files(&self, turn: &Turn, files: &[RunFile]) -> Result<()> {
        let Some((mut tx, _)) = self.write_turn(turn).await? else { return Ok(()) };
        insert_files(&mut tx, &turn.run, files, "DO UPDATE SET state = excluded.state, file = excluded.file").await?;
        Ok(tx.commit().await?)
    }

    /// Keeps at most `most` for the run, however many workers send them.
    pub async fn save_dirty_records(
        &self,
        turn: &Turn,
        unit: &str,
        records: &[DirtyRecord],
        most: usize,
    ) -> Result<()> {
        let Some((mut tx, _)) = self.write_turn(turn).await? else { return Ok(()) };
        let kept = sql("SELECT COUNT(*) AS value FROM dirty_records WHERE run_id = $1").bind(&turn.run);
        let records = records.iter().take(most.saturating_sub(kept.value::<u64>(&mut tx).await? as usize));
        let (last, unit) = (last_number(&mut tx, "dirty_records", &turn.run).await?, path_key(unit));
        let rows = (last + 1..).zip(records).map(|(number, record)| values![turn.run, number, unit, json(record)]);
        let insert = sql("INSERT INTO dirty_records (run_id, number, unit_key, record) VALUES ..");
        insert.in_batches(rows.collect(), &mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn save_warning(&self, turn: &Turn, warning: String) -> Result<()> {
        let Some((mut tx, mut row)) = self.write_turn(turn).await? else { return Ok(()) };
        row.standing.warn(warning);
        row.save(&mut tx).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn commits(db: &mut Db, run_id: &str) -> Result<Vec<Commit>> {
    let rows = sql("SELECT record FROM commits WHERE run_id = $1 ORDER BY unit_key").bind(run_id).all(db).await?;
    rows.iter().map(|row| row.json("record")).collect()
}

/// A run that ends between a commit and its `afterLoad` leaves those files for the job's next run to take away.
pub(super) async fn leave_unfinished_behind(db: &mut Db, run: &Run) -> Result<()> {
    let unfinished = commits(db, &run.id).await?.into_iter().filter(|commit| commit.phase == CommitPhase::Committed);
    let paths: Vec<_> = unfinished.flat_map(|commit| commit.files).map(|file| file.path).collect();
    set_left_behind(db, &run.job, &paths, true).await
}

async fn set_left_behind(db: &mut Db, job: &str, paths: &[String], left_behind: bool) -> Result<()> {
    let keys = paths.iter().map(|path| values![path_key(path)]).collect();
    let mark = sql("UPDATE loaded_files SET left_behind = $2 WHERE job = $1 AND path_key IN (VALUES ..)");
    mark.bind(job).bind(left_behind).in_batches(keys, db).await.map(drop)
}

pub(super) async fn upsert_commit(db: &mut Db, run: &Run, commit: &Commit) -> Result<()> {
    let row = values![run.id, path_key(&commit.unit), word(&commit.phase), json(&commit.counts), json(commit)];
    let upsert = sql("INSERT INTO commits (run_id, unit_key, phase, counts, record) VALUES ..
         ON CONFLICT (run_id, unit_key)
         DO UPDATE SET phase = excluded.phase, counts = excluded.counts, record = excluded.record");
    upsert.in_batches(vec![row], db).await?;
    if commit.phase != CommitPhase::Committed {
        return Ok(());
    }
    let files = commit.files.iter().map(|file| values![run.job, path_key(&file.path), json(file)]).collect();
    let remember = sql("INSERT INTO loaded_files (job, path_key, file) VALUES ..
         ON CONFLICT (job, path_key) DO UPDATE SET file = excluded.file, left_behind = 0");
    remember.in_batches(files, db).await?;

    const MARK: &str = "UPDATE run_files SET state = 'loaded' WHERE run_id = $1 AND state IN ('listed', 'read')";
    let mark = || sql(MARK).bind(&run.id);
    if commit.unit.is_empty() {
        return mark().execute(db).await.map(drop);
    }
    // An archive's entries are `archive!entry`, and `"` is the character after `!`.
    let key = path_key(&commit.unit);
    mark().append("AND path_key =", Some(&key)).execute(db).await?;
    let entries = mark().append("AND path_key >", Some(format!("{key}!")));
    entries.append("AND path_key <", Some(format!("{key}\""))).execute(db).await.map(drop)
}

async fn insert_files(db: &mut Db, run_id: &str, files: &[RunFile], on_conflict: &str) -> Result<()> {
    // PostgreSQL refuses to update one row twice in a statement, so the last word on a path stands.
    let files: BTreeMap<_, _> = files.iter().map(|file| (path_key(&file.path), file)).collect();
    let rows = files.iter().map(|(key, file)| values![run_id, key, word(&file.state), json(file)]).collect();
    let insert = "INSERT INTO run_files (run_id, path_key, state, file) VALUES .. ON CONFLICT (run_id, path_key)";
    sql(format!("{insert} {on_conflict}")).in_batches(rows, db).await.map(drop)
}
