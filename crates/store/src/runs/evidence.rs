//! What failed runs leave, stored once. A poll that meets the same bad file every minute would otherwise store the same
//! dirty records and the same list of files each time.
//!
//! A list is cut into pieces, and each piece is stored under a digest of its rows. Where the cuts fall depends only on
//! the rows beside them, so two lists that differ in one file still share all the other pieces.

use chrono::{DateTime, Utc};
use longshore_model::{DirtyRecord, Run};

use super::row::last_number;
use crate::Result;
use crate::sql::{Db, Row, digest_of, json, sql, values};

/// The rows of a run that its next attempt replaces.
pub(super) const UNLANDED_FILES: &str = "state NOT IN ('loaded', 'written', 'removed')";
pub(super) const UNLANDED_RECORDS: &str =
    "NOT EXISTS (SELECT 1 FROM commits WHERE commits.run_id = dirty_records.run_id
    AND commits.unit_key = dirty_records.unit_key AND phase IN ('committed', 'finished'))";

const MEAN_FILES_PER_PIECE: u32 = 256;
const MEAN_RECORDS_PER_PIECE: u32 = 1024;
/// A few rows take no more room than a link to them.
const MIN_SHARED_ROWS: usize = 4;

/// Moves the unlanded rows of a failed run to the shared tables. It must have no commit left to resolve.
pub(super) async fn share_evidence(db: &mut Db, run: &Run, now: DateTime<Utc>) -> Result<()> {
    share_files(db, run, now).await?;
    share_dirty_records(db, run, now).await
}

async fn share_files(db: &mut Db, run: &Run, now: DateTime<Utc>) -> Result<()> {
    let select = sql(format!(
        "SELECT path_key, state, file FROM run_files WHERE run_id = $1 AND {UNLANDED_FILES} ORDER BY path_key"
    ));
    let columns = |row: &Row| Ok([row.get::<String>("path_key")?, row.get("state")?, row.get("file")?]);
    let files = select.bind(&run.id).all(db).await?.iter().map(columns).collect::<Result<Vec<_>>>()?;
    if files.len() < MIN_SHARED_ROWS {
        return Ok(());
    }
    for piece in files.split_inclusive(|[path, ..]| ends_piece(path, MEAN_FILES_PER_PIECE)) {
        let id = digest_of(&json(&("files", &run.job, piece)));
        if claim(db, &id, now).await? {
            let rows = piece.iter().map(|[path, state, file]| values![id, path, state, file]).collect();
            sql("INSERT INTO shared_files (evidence_id, path_key, state, file) VALUES ..").in_batches(rows, db).await?;
        }
        link(db, run, &id, 0).await?;
    }
    sql(format!("DELETE FROM run_files WHERE run_id = $1 AND {UNLANDED_FILES}"))
        .bind(&run.id)
        .execute(db)
        .await
        .map(drop)
}

async fn share_dirty_records(db: &mut Db, run: &Run, now: DateTime<Utc>) -> Result<()> {
    let select = sql(format!(
        "SELECT unit_key, record FROM dirty_records WHERE run_id = $1 AND {UNLANDED_RECORDS} ORDER BY number"
    ));
    let columns = |row: &Row| {
        let DirtyRecord { file, line, .. } = row.json("record")?;
        Ok(((file, line), [row.get::<String>("unit_key")?, row.get("record")?]))
    };
    let mut records = select.bind(&run.id).all(db).await?.iter().map(columns).collect::<Result<Vec<_>>>()?;
    if records.len() < MIN_SHARED_ROWS {
        return Ok(());
    }
    // Channels interleave their files differently in each run.
    records.sort();
    let records: Vec<_> = records.into_iter().map(|(_, columns)| columns).collect();
    let mut base = last_number(db, "dirty_records", &run.id).await?;
    for piece in records.split_inclusive(|[_, record]| ends_piece(record, MEAN_RECORDS_PER_PIECE)) {
        let id = digest_of(&json(&("records", &run.job, piece)));
        if claim(db, &id, now).await? {
            let rows = (1_i64..).zip(piece).map(|(number, [unit, record])| values![id, number, unit, record]).collect();
            let insert = sql("INSERT INTO shared_dirty_records (evidence_id, number, unit_key, record) VALUES ..");
            insert.in_batches(rows, db).await?;
        }
        link(db, run, &id, base).await?;
        base += piece.len() as i64;
    }
    sql(format!("DELETE FROM dirty_records WHERE run_id = $1 AND {UNLANDED_RECORDS}"))
        .bind(&run.id)
        .execute(db)
        .await
        .map(drop)
}

/// Adds `paths` to the files that the run's failure waits for.
pub(super) async fn await_files(db: &mut Db, run: &Run, mut paths: Vec<String>, now: DateTime<Utc>) -> Result<()> {
    paths.sort();
    for piece in paths.split_inclusive(|path| ends_piece(path, MEAN_FILES_PER_PIECE)) {
        let id = digest_of(&json(&("awaited", &run.job, piece)));
        claim(db, &id, now).await?;
        // A file that has landed since an earlier failure has left the piece.
        let count = sql("SELECT COUNT(*) AS value FROM awaited_files WHERE evidence_id = $1 AND job = $2");
        let count = count.bind(&id).bind(&run.job);
        if count.value::<u64>(db).await? < piece.len() as u64 {
            let insert = sql("INSERT INTO awaited_files (evidence_id, job, path_key) VALUES .. ON CONFLICT DO NOTHING");
            insert.in_batches(piece.iter().map(|path| values![id, run.job, path]).collect(), db).await?;
        }
        let link = sql("INSERT INTO failure_evidence (run_id, evidence_id) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        link.bind(&run.id).bind(&id).execute(db).await?;
    }
    Ok(())
}

fn ends_piece(text: &str, mean_length: u32) -> bool {
    u32::from_str_radix(&digest_of(text)[..8], 16).is_ok_and(|hash| hash.is_multiple_of(mean_length))
}

/// Keeps retention away from the piece. True if it is new, and its rows are still to be stored.
async fn claim(db: &mut Db, id: &str, now: DateTime<Utc>) -> Result<bool> {
    if sql("UPDATE evidence SET used_at = $2 WHERE id = $1").bind(id).bind(now).execute(db).await? > 0 {
        return Ok(false);
    }
    let insert = sql("INSERT INTO evidence (id, used_at) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    Ok(insert.bind(id).bind(now).execute(db).await? > 0)
}

async fn link(db: &mut Db, run: &Run, id: &str, number_base: i64) -> Result<()> {
    let insert =
        sql("INSERT INTO run_evidence (run_id, evidence_id, number_base) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    insert.bind(&run.id).bind(id).bind(number_base).execute(db).await.map(drop)
}
