//! What a step writes as it goes. Each write holds the run's row and checks the epoch, so a step that was given up
//! for dead changes nothing, and a commit and a cancel are always in a definite order.

use std::collections::BTreeMap;

use longshore_model::{Commit, CommitInDoubt, CommitPhase, DirtyRecord, Run, RunFile, Watch};

use super::evidence::{UNLANDED_FILES, UNLANDED_RECORDS};
use super::replay::note_replayed;
use super::row::{RunRow, last_number};
use crate::files::apply_change;
use crate::sql::{Db, Row, Transaction, json, path_key, sql, values, word};
use crate::{Lease, Result, Store};

impl Store {
    pub(super) async fn write_under(&self, lease: &Lease) -> Result<Option<(Transaction, RunRow)>> {
        let mut tx = self.write().await?;
        Ok(RunRow::lock_leased(&mut tx, lease).await?.map(|row| (tx, row)))
    }

    pub async fn commits(&self, run_id: &str) -> Result<Vec<Commit>> {
        commits(&mut *self.read_by_key().await?, run_id).await
    }

    /// False if it is refused: the lease is stale, or the commit would begin after a cancel.
    pub async fn save_commit(&self, lease: &Lease, commit: &Commit) -> Result<bool> {
        let Some((mut tx, row)) = self.write_under(lease).await? else { return Ok(false) };
        if !row.machine.allows(commit.phase) {
            return Ok(false);
        }
        upsert_commit(&mut tx, &row.machine.run, commit).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Those of all runs but `except`.
    pub async fn commits_in_doubt(&self, except: &str) -> Result<Vec<CommitInDoubt>> {
        let in_doubt = sql("SELECT (SELECT job FROM runs WHERE id = run_id) AS job, run_id, record FROM commits
             WHERE phase = 'committing' AND run_id <> $1");
        let rows = in_doubt.bind(except).all(&mut *self.read().await?).await?;
        let doubt = |row: &Row| {
            Ok(CommitInDoubt { job: row.get("job")?, run_id: row.get("run_id")?, commit: row.json("record")? })
        };
        rows.iter().map(doubt).collect()
    }

    pub async fn watch(&self, run_id: &str) -> Result<Option<Watch>> {
        let watch = sql("SELECT watch FROM run_jobs WHERE run_id = $1").bind(run_id);
        watch.optional(&mut *self.read().await?).await?.map_or(Ok(None), |row| row.json("watch"))
    }

    pub async fn save_watch(&self, lease: &Lease, watch: Option<&Watch>) -> Result<()> {
        let Some((mut tx, _)) = self.write_under(lease).await? else { return Ok(()) };
        let update = sql("UPDATE run_jobs SET watch = $2 WHERE run_id = $1").bind(&lease.run).bind(watch.map(json));
        update.execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn save_files(&self, lease: &Lease, files: &[RunFile]) -> Result<()> {
        let Some((mut tx, _)) = self.write_under(lease).await? else { return Ok(()) };
        let on_conflict = "DO UPDATE SET state = excluded.state, file = excluded.file, layout = excluded.layout";
        insert_files(&mut tx, &[(&lease.run, files)], on_conflict).await?;
        Ok(tx.commit().await?)
    }

    /// Keeps at most `limit` for the run, however many workers send them.
    pub async fn save_dirty_records(
        &self,
        lease: &Lease,
        unit: &str,
        records: &[DirtyRecord],
        limit: usize,
    ) -> Result<()> {
        let Some((mut tx, _)) = self.write_under(lease).await? else { return Ok(()) };
        let kept = sql("SELECT COUNT(*) AS value FROM dirty_records WHERE run_id = $1").bind(&lease.run);
        let records = records.iter().take(limit.saturating_sub(kept.value::<u64>(&mut tx).await? as usize));
        let (last, unit) = (last_number(&mut tx, "dirty_records", &lease.run).await?, path_key(unit));
        let rows = (last + 1..).zip(records).map(|(number, record)| values![lease.run, number, unit, json(record)]);
        let insert = sql("INSERT INTO dirty_records (run_id, number, unit_key, record) VALUES ..");
        insert.in_batches(rows.collect(), &mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn drop_dirty_records(&self, lease: &Lease, unit: &str) -> Result<()> {
        let Some((mut tx, _)) = self.write_under(lease).await? else { return Ok(()) };
        let delete = sql("DELETE FROM dirty_records WHERE run_id = $1 AND unit_key = $2");
        delete.bind(&lease.run).bind(path_key(unit)).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn save_warning(&self, lease: &Lease, warning: String) -> Result<()> {
        let Some((mut tx, mut row)) = self.write_under(lease).await? else { return Ok(()) };
        row.machine.warn(warning);
        row.save(&mut tx).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn commits(db: &mut Db, run_id: &str) -> Result<Vec<Commit>> {
    let rows = sql("SELECT record FROM commits WHERE run_id = $1 ORDER BY unit_key").bind(run_id).all(db).await?;
    rows.iter().map(|row| row.json("record")).collect()
}

pub(super) async fn upsert_commit(db: &mut Db, run: &Run, commit: &Commit) -> Result<()> {
    let record = match commit.phase {
        CommitPhase::Committed => json(&commit.after_ledger()),
        // Nothing reads it again, and a poll that keeps failing would store its list each time.
        CommitPhase::Abandoned => json(&Commit { files: Vec::new(), ..commit.clone() }),
        _ => json(commit),
    };
    let row = values![run.id, path_key(&commit.unit), word(&commit.phase), json(&commit.counts), record];
    let upsert = sql("INSERT INTO commits (run_id, unit_key, phase, counts, record) VALUES ..
         ON CONFLICT (run_id, unit_key)
         DO UPDATE SET phase = excluded.phase, counts = excluded.counts, record = excluded.record");
    upsert.in_batches(vec![row], db).await?;
    if commit.phase != CommitPhase::Committed {
        return Ok(());
    }
    if let Some(change) = &commit.ledger {
        apply_change(db, change).await?;
    }
    note_replayed(db, run).await?;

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

/// Gives each run its new list. Earlier attempts' files and dirty records go, except those that have landed.
pub(super) async fn replace_files(db: &mut Db, lists: &[(&str, &[RunFile])]) -> Result<()> {
    for (table, condition) in
        [("run_files", UNLANDED_FILES), ("dirty_records", UNLANDED_RECORDS), ("run_evidence", "TRUE")]
    {
        let ids = lists.iter().map(|(run_id, _)| values![*run_id]).collect();
        sql(format!("DELETE FROM {table} WHERE run_id IN (VALUES ..) AND {condition}")).in_batches(ids, db).await?;
    }
    insert_files(db, lists, "DO NOTHING").await
}

async fn insert_files(db: &mut Db, lists: &[(&str, &[RunFile])], on_conflict: &str) -> Result<()> {
    // PostgreSQL refuses to update one row twice in a statement, so only the last entry for a path is kept.
    let files =
        lists.iter().flat_map(|(run_id, files)| files.iter().map(|file| ((*run_id, path_key(&file.path)), file)));
    let files: BTreeMap<_, _> = files.collect();
    let layout = |file: &RunFile| file.layout.as_ref().filter(|_| file.records_dirty > 0).map(json);
    let rows = files
        .iter()
        .map(|((run_id, key), file)| values![*run_id, key, word(&file.state), json(file), layout(file)])
        .collect();
    let insert =
        "INSERT INTO run_files (run_id, path_key, state, file, layout) VALUES .. ON CONFLICT (run_id, path_key)";
    sql(format!("{insert} {on_conflict}")).in_batches(rows, db).await.map(drop)
}
