//! The state's ledger of files, and searching it. It outlives runs and jobs, so that a job made anew loads nothing twice.

use std::collections::{BTreeMap, HashSet};

use longshore_model::{
    DeliveredFile, FileOutcome, FileSearch, LedgerChange, LedgerEntry, LoadedFile, Lookup, SourceFile, content_key,
};

use crate::runs::resolve_passed_over;
use crate::sql::{Db, Row, json, path_key, sql, values, word};
use crate::{Page, PageRequest, Result, Store};

/// Starts the cursors that lead into `loaded_files`. It sorts before every `recency`.
const UNDIGESTED: char = '!';

impl Store {
    pub async fn file_stamps(&self, scope: i64, locations: &[i64]) -> Result<HashSet<i64>> {
        let rows = self.counted_files("stamp", scope, Lookup::Locations(locations)).await?;
        rows.iter().map(|row| row.get("stamp")).collect()
    }

    pub async fn file_entries(&self, scope: i64, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        self.counted_files("entry", scope, lookup).await?.iter().map(|row| row.json("entry")).collect()
    }

    async fn counted_files(&self, column: &str, scope: i64, lookup: Lookup<'_>) -> Result<Vec<Row>> {
        // `+ 0` keeps the planner on the index of the contents.
        let (condition, keys) = match lookup {
            Lookup::Locations(keys) => ("scope = $1 AND location_key", keys),
            Lookup::Contents(keys) => ("scope + 0 = $1 AND content_key", keys),
        };
        let select = sql(format!("SELECT {column} FROM files WHERE is_counted = 1 AND {condition} IN (VALUES ..)"));
        select.bind(scope).in_batches(keys.iter().map(|key| values![key]).collect(), &mut *self.read().await?).await
    }

    pub async fn change_files(&self, change: &LedgerChange) -> Result<()> {
        let mut tx = self.write().await?;
        apply_change(&mut tx, change).await?;
        Ok(tx.commit().await?)
    }

    /// For a table that was found empty.
    pub async fn retire_files(&self, scope: i64, job: &str, target: &str, spares_due: bool) -> Result<()> {
        let mut tx = self.write().await?;
        let retire = sql("UPDATE files SET is_counted = 0 WHERE scope = $1 AND is_counted = 1 AND target = $2
             AND outcome <> 'marked' AND (removal <> 'due' OR $3 = 0)");
        retire.bind(scope).bind(target).bind(spares_due).execute(&mut tx).await?;
        sql("DELETE FROM loaded_files WHERE job = $1 AND left_behind = 0").bind(job).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn erase_retired_file(&self, scope: i64, location: i64, path: &str) -> Result<()> {
        let delete = sql("DELETE FROM files WHERE scope = $1 AND location_key = $2 AND path = $3 AND is_counted = 0");
        self.change(delete.bind(scope).bind(location).bind(path)).await.map(drop)
    }

    /// What `job` loaded of these paths before there was a ledger.
    pub async fn undigested_files(&self, job: &str, paths: &[String]) -> Result<Vec<LoadedFile>> {
        let mut db = self.read().await?;
        if sql("SELECT job FROM loaded_files WHERE job = $1 LIMIT 1").bind(job).optional(&mut db).await?.is_none() {
            return Ok(Vec::new());
        }
        let keys = paths.iter().map(|path| values![path_key(path)]).collect();
        let known = sql("SELECT file, left_behind FROM loaded_files WHERE job = $1 AND path_key IN (VALUES ..)");
        let rows = known.bind(job).in_batches(keys, &mut db).await?;
        rows.iter()
            .map(|row| Ok(LoadedFile { file: row.json("file")?, left_behind: row.get("left_behind")? }))
            .collect()
    }

    pub async fn drop_undigested_files(&self, job: &str, paths: &[String]) -> Result<()> {
        let mut tx = self.write().await?;
        let keys = paths.iter().map(|path| values![path_key(path)]).collect();
        let delete = sql("DELETE FROM loaded_files WHERE job = $1 AND path_key IN (VALUES ..)");
        delete.bind(job).in_batches(keys, &mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Newest first. Files from before there was a ledger have no time, and come last.
    pub async fn search_files(&self, search: &FileSearch, page: &PageRequest) -> Result<Page<DeliveredFile>> {
        let after = page.after::<String>()?;
        let pattern = search.like_pattern().unwrap_or_else(|| "%".to_owned());
        let digest = search.digest.as_ref().map(|digest| digest.to_ascii_lowercase());
        let mut db = self.read().await?;
        let select = sql(r"SELECT recency, entry FROM files WHERE LOWER(path) LIKE LOWER($1) ESCAPE '\'")
            .bind(&pattern)
            .append("AND job =", search.job.as_ref())
            .append("AND content_key =", digest.as_deref().map(|digest| content_key(digest).unwrap_or(-1)))
            .append("AND entry LIKE", digest.as_ref().map(|digest| format!("%{digest}%")))
            .append("AND recency <", after.as_ref())
            .append("ORDER BY recency DESC LIMIT", Some(page.fetch_limit()));
        let mut rows = select.all(&mut db).await?;
        let room = page.fetch_limit() - rows.len() as i64;
        if room > 0 && digest.is_none() {
            let last = after.as_ref().and_then(|after| after.strip_prefix(UNDIGESTED)?.split_once(' '));
            let (job, path) = last.unwrap_or_default();
            let select = sql(format!(
                r"SELECT '{UNDIGESTED}' || job || ' ' || path_key AS recency, job, file FROM loaded_files
                  WHERE LOWER(path_key) LIKE LOWER($1) ESCAPE '\' AND (job, path_key) > ($2, $3)"
            ));
            let select = select.bind(&pattern).bind(job).bind(path).append("AND job =", search.job.as_ref());
            rows.extend(select.append("ORDER BY job, path_key LIMIT", Some(room)).all(&mut db).await?);
        }
        Page::of(rows, page, "recency", |row| {
            if !row.get::<String>("recency")?.starts_with(UNDIGESTED) {
                return Ok(row.json::<LedgerEntry>("entry")?.into());
            }
            let SourceFile { path, size, .. } = row.json("file")?;
            Ok(LedgerEntry { job: row.get("job")?, path, size, ..LedgerEntry::default() }.into())
        })
    }
}

pub(crate) async fn apply_change(db: &mut Db, change: &LedgerChange) -> Result<()> {
    let scope = change.scope.in_state;
    let mut by_version: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    change
        .retired
        .iter()
        .for_each(|(location, version)| by_version.entry(*version).or_default().push(values![location]));
    for (version, locations) in by_version {
        let retire =
            sql("UPDATE files SET is_counted = 0 WHERE scope = $1 AND version = $2 AND location_key IN (VALUES ..)");
        retire.bind(scope).bind(version).in_batches(locations, db).await?;
    }
    // PostgreSQL refuses to update one row twice in a statement.
    let entries: BTreeMap<_, _> = change.added.iter().map(|it| ((it.keys.location, it.keys.identity), it)).collect();
    let row = |entry: &LedgerEntry| {
        let keys = entry.keys;
        values![
            scope,
            keys.location,
            keys.identity,
            keys.version,
            entry.content_key(),
            keys.stamp,
            entry.outcome != FileOutcome::Refused,
            entry.target,
            word(&entry.outcome),
            word(&entry.removal),
            entry.job,
            entry.full_path(),
            entry.recency(change.scope),
            json(entry),
        ]
    };
    let upsert = sql("INSERT INTO files (scope, location_key, identity_key, version, content_key, stamp, is_counted,
             target, outcome, removal, job, path, recency, entry) VALUES ..
         ON CONFLICT (scope, location_key, identity_key) DO UPDATE SET version = excluded.version,
             stamp = excluded.stamp, is_counted = excluded.is_counted, target = excluded.target,
             removal = excluded.removal, job = excluded.job, path = excluded.path, recency = excluded.recency,
             entry = excluded.entry");
    upsert.in_batches(entries.into_values().map(row).collect(), db).await?;

    let passed_over = change.added.iter().filter(|it| matches!(it.outcome, FileOutcome::Marked | FileOutcome::Skipped));
    let passed_over: Vec<_> = passed_over.collect();
    match passed_over.first() {
        Some(first) => {
            resolve_passed_over(
                db,
                &first.job,
                &passed_over.iter().map(|entry| entry.path.as_str()).collect::<Vec<_>>(),
            )
            .await
        }
        None => Ok(()),
    }
}
