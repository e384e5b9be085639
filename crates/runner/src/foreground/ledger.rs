//! The ledger of all foreground runs. It is apart from each job's own database, so that renaming a job changes nothing.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{Emptied, Ledger, StateLedger};
use longshore_model::{
    Commit, CommitPhase, DeliveredFile, FileOutcome, FileSearch, LedgerChange, LedgerEntry, LedgerScope, LoadedFile,
    Lookup, Result, content_key,
};
use rusqlite::{Connection, TransactionBehavior, params};
use serde_json::json;

use super::database::{Database, Fallible, create_private_folder, set_vital};
use super::job_state::JobState;
use super::unusable;

/// `files` is as in the state database. `open_commits` tells a job that it has to resolve a commit which it left open
/// under another name.
const SCHEMA: &str = "CREATE TABLE files (scope INTEGER NOT NULL, location_key INTEGER NOT NULL,
        identity_key INTEGER NOT NULL, version INTEGER NOT NULL, content_key INTEGER, stamp INTEGER NOT NULL,
        is_counted INTEGER NOT NULL, is_copy INTEGER NOT NULL, entry TEXT NOT NULL,
        PRIMARY KEY (scope, location_key, identity_key));
    CREATE INDEX own_files ON files (scope) WHERE is_counted AND NOT is_copy;
    CREATE INDEX files_by_content ON files (content_key);
    CREATE TABLE open_commits (route TEXT NOT NULL, job TEXT NOT NULL, unit TEXT NOT NULL, PRIMARY KEY (route, job, unit))";
const UPSERT: &str = "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    version = excluded.version, stamp = excluded.stamp, is_counted = excluded.is_counted,
    is_copy = excluded.is_copy, entry = excluded.entry";
/// Entries are large, and a run may add thousands.
const SETTINGS: &str = "PRAGMA busy_timeout = 60000; PRAGMA page_size = 16384";

#[derive(Clone)]
pub(super) struct SharedLedger(Database);

/// The shared ledger, as one job's run uses it.
#[derive(Clone)]
pub(crate) struct JobLedger {
    pub(super) shared: SharedLedger,
    pub(super) state: JobState,
    pub job: String,
    /// Equal for jobs that load from one source into one table or file.
    pub route: String,
}

impl SharedLedger {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("files.db");
        let open = || -> Fallible<Database> {
            create_private_folder(folder)?;
            // SQLite refuses, and doesn't wait, when two connections set a new file up at once.
            let setting_up = File::create(path.with_extension("lock"))?;
            setting_up.lock()?;
            Database::open(path.clone(), SETTINGS, SCHEMA, None)
        };
        open().map(Self).map_err(|error| unusable(folder, error))
    }

    /// The other jobs on this route that have left a commit open.
    pub(super) async fn jobs_with_open_commits(&self, route: String, except: String) -> Result<Vec<String>> {
        let reading = self.0.with(move |db| {
            let mut select = db.prepare("SELECT DISTINCT job FROM open_commits WHERE route = ? AND job <> ?")?;
            Ok(select.query_map([route, except], |row| row.get(0))?.collect::<Result<_, _>>()?)
        });
        reading.await
    }

    pub(super) async fn forget_open_commits(&self, job: String) -> Result<()> {
        self.0.with(move |db| Ok(db.execute("DELETE FROM open_commits WHERE job = ?", [job]).map(drop)?)).await
    }

    /// Newest first.
    pub(super) async fn search(&self, search: FileSearch, limit: usize) -> Result<Vec<DeliveredFile>> {
        let searching = self.0.with(move |db| {
            let mut select = db.prepare(
                r"SELECT entry FROM files WHERE (?1 IS NULL OR entry ->> 'job' = ?1)
                  AND (?2 IS NULL OR (entry ->> 'path') || COALESCE('!' || (entry ->> 'member'), '') LIKE ?2 ESCAPE '\')
                  AND (?3 IS NULL OR (content_key = ?4 AND entry ->> '$.content.digest' = ?3))
                  ORDER BY entry ->> 'recordedAt' DESC LIMIT ?5",
            )?;
            let digest = search.digest.as_ref().map(|digest| digest.to_ascii_lowercase());
            let key = digest.as_deref().and_then(content_key);
            let limit = i64::try_from(limit).unwrap_or(i64::MAX);
            let rows =
                select.query_map(params![search.job, search.like_pattern(), digest, key, limit], |row| row.get(0))?;
            rows.map(|text: Result<String, _>| Ok(serde_json::from_str::<LedgerEntry>(&text?)?.into())).collect()
        });
        searching.await
    }

    async fn select<T, Found>(&self, column: &'static str, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Found>
    where
        T: rusqlite::types::FromSql,
        Found: FromIterator<T> + Send + 'static,
    {
        // `+` keeps the planner on the index of the contents.
        let (condition, keys) = match lookup {
            Lookup::Locations(keys) => ("scope = ? AND location_key", json!(keys).to_string()),
            Lookup::Contents(keys) => ("+scope = ? AND content_key", json!(keys).to_string()),
        };
        let query =
            format!("SELECT {column} FROM files WHERE is_counted AND {condition} IN (SELECT value FROM json_each(?))");
        let reading = self.0.with(move |db| {
            Ok(db.prepare(&query)?.query_map((scope.in_state, keys), |row| row.get(0))?.collect::<Result<_, _>>()?)
        });
        reading.await
    }
}

impl JobLedger {
    /// The ledger is written first, so that a crash in between leaves the commit to be resolved again.
    pub(super) async fn save_commit(&self, commit: Arc<Commit>) -> Result<()> {
        let is_decided_here = commit.ledger.iter().flat_map(|change| &change.added).any(|entry| !entry.is_in_target);
        let key = [self.route.clone(), self.job.clone(), commit.unit.clone()];
        let shared = commit.clone();
        let writing = self.shared.0.with(move |db| {
            match (shared.phase, &shared.ledger) {
                (CommitPhase::Committing, _) if is_decided_here => {
                    set_vital(db, true)?;
                    db.execute("REPLACE INTO open_commits VALUES (?, ?, ?)", key)?;
                }
                (CommitPhase::Committed, Some(change)) => apply(db, change)?,
                (CommitPhase::Finished | CommitPhase::Abandoned, _) => {
                    set_vital(db, false)?;
                    db.execute("DELETE FROM open_commits WHERE route = ? AND job = ? AND unit = ?", key)?;
                }
                _ => {}
            }
            Ok(())
        });
        writing.await?;
        let is_entered = commit.phase == CommitPhase::Committed;
        self.state.save_commit(if is_entered { commit.after_ledger().into() } else { commit }).await
    }
}

fn apply(db: &mut Connection, change: &LedgerChange) -> Fallible<()> {
    set_vital(db, change.added.iter().any(|entry| !entry.is_in_target))?;
    let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let scope = change.scope.in_state;
    for (location, version) in &change.retired {
        let retire = "UPDATE files SET is_counted = 0 WHERE scope = ? AND location_key = ? AND version = ?";
        tx.prepare_cached(retire)?.execute((scope, location, version))?;
    }
    let mut upsert = tx.prepare(UPSERT)?;
    for entry in &change.added {
        let keys = entry.keys;
        let is_counted = entry.outcome != FileOutcome::Refused;
        let text = serde_json::to_string(entry)?;
        let row = (
            scope,
            keys.location,
            keys.identity,
            keys.version,
            entry.content_key(),
            keys.stamp,
            is_counted,
            entry.is_in_target,
            text,
        );
        upsert.execute(row)?;
    }
    drop(upsert);
    Ok(tx.commit()?)
}

#[async_trait]
impl Ledger for JobLedger {
    async fn stamps(&self, scope: LedgerScope, locations: &[i64]) -> Result<HashSet<i64>> {
        self.shared.select("stamp", scope, Lookup::Locations(locations)).await
    }

    async fn entries(&self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        let texts: Vec<String> = self.shared.select("entry", scope, lookup).await?;
        let unreadable = |error| unusable(Path::new("files.db"), error);
        texts.iter().map(|text| serde_json::from_str(text).map_err(unreadable)).collect()
    }

    async fn write(&self, change: &LedgerChange) -> Result<bool> {
        let change = change.clone();
        self.shared.0.with(move |db| apply(db, &change)).await.map(|()| true)
    }

    async fn retire_emptied(&self, scope: LedgerScope, emptied: Emptied<'_>) -> Result<()> {
        let values = (scope.in_state, emptied.target.to_owned(), emptied.spares_due);
        let retire = "UPDATE files SET is_counted = 0 WHERE scope = ? AND is_counted AND entry ->> 'target' = ?
            AND entry ->> 'outcome' IS NOT 'marked' AND NOT (? AND entry ->> 'removal' IS 'due')";
        self.shared.0.with(move |db| Ok(db.execute(retire, values).map(drop)?)).await?;
        self.state.drop_all_undigested().await
    }
}

#[async_trait]
impl StateLedger for JobLedger {
    async fn has_only_copies(&self, scope: LedgerScope) -> Result<bool> {
        let own = "SELECT 1 FROM files INDEXED BY own_files WHERE scope = ? AND is_counted AND NOT is_copy";
        let has_own = self.shared.0.with(move |db| Ok(db.prepare(own)?.exists([scope.in_state])?)).await?;
        Ok(!has_own && !self.state.has_undigested().await?)
    }

    async fn undigested(&self, paths: &[String]) -> Result<Vec<LoadedFile>> {
        self.state.undigested(paths).await
    }

    async fn drop_undigested(&self, paths: &[String]) -> Result<()> {
        self.state.drop_undigested(paths).await
    }

    async fn erase(&self, scope: LedgerScope, location: i64, path: &str) -> Result<()> {
        let values = (scope.in_state, location, path.to_owned());
        let delete = "DELETE FROM files WHERE scope = ? AND location_key = ? AND NOT is_counted
            AND (entry ->> 'path') || COALESCE('!' || (entry ->> 'member'), '') = ?";
        self.shared.0.with(move |db| Ok(db.execute(delete, values).map(drop)?)).await
    }
}
