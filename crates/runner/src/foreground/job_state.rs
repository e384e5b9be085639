//! One job's foreground database: the commits that its last run has left open.
//!
//! A command that takes a tenth of a second can't afford the state database's schema, pools and key. This is three
//! tables behind one connection, which a file lock gives to one run at a time.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use longshore_model::{Commit, CommitPhase, LoadedFile, Result};
use longshore_store::digest_of;
use rusqlite::OptionalExtension;

use super::database::{Database, Fallible, create_private_folder, set_vital};
use super::leftover::OpenRun;
use super::unusable;

/// `loaded_files` gets no more rows: each moves to the ledger when a run next lists its file.
const SCHEMA: &str = "CREATE TABLE open_run (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE open_commits (unit TEXT NOT NULL PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE loaded_files (path TEXT NOT NULL PRIMARY KEY, file TEXT NOT NULL, left_behind INTEGER) WITHOUT ROWID";
const LOCK_POLL: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(super) struct JobState(Database);

impl JobState {
    /// Waits for the job's lock, calling `on_wait` while another run has it.
    pub(super) async fn open(folder: &Path, job: &str, on_wait: impl Fn()) -> Result<Self> {
        loop {
            if let Some(state) = Self::open_if_free(folder, job)? {
                return Ok(state);
            }
            on_wait();
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    pub(super) fn open_if_free(folder: &Path, job: &str) -> Result<Option<Self>> {
        let path = folder.join(digest_of(job)).with_extension("db");
        let open = || -> Fallible<Option<Self>> {
            create_private_folder(folder)?;
            let lock = File::create(path.with_extension("lock"))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                locked => locked?,
            }
            Ok(Some(Self(Database::open(path.clone(), "PRAGMA locking_mode = EXCLUSIVE", SCHEMA, Some(lock))?)))
        };
        open().map_err(|error| unusable(folder, error))
    }

    /// The last run, if it left commits open.
    pub(super) async fn leftover(&self) -> Result<Option<(OpenRun, Vec<Commit>)>> {
        let reading = self.0.with(|db| {
            let mut select = db.prepare("SELECT record FROM open_commits")?;
            let records = select.query_map([], |row| row.get::<_, String>(0))?;
            let commits = records.map(|record| Ok(serde_json::from_str(&record?)?)).collect::<Fallible<Vec<_>>>()?;
            if commits.is_empty() {
                return Ok(None);
            }
            let run: String = db.query_row("SELECT record FROM open_run", [], |row| row.get(0))?;
            Ok(Some((serde_json::from_str(&run)?, commits)))
        });
        reading.await
    }

    pub(super) async fn forget_leftover(&self) -> Result<()> {
        self.0.with(|db| Ok(db.execute_batch("DELETE FROM open_commits")?)).await
    }

    pub(super) async fn begin(&self, run: &OpenRun) -> Result<()> {
        let record = serde_json::to_string(run);
        self.0.with(|db| Ok(db.execute("REPLACE INTO open_run VALUES (1, ?)", [record?]).map(drop)?)).await
    }

    pub(super) async fn save_commit(&self, commit: Arc<Commit>) -> Result<()> {
        let saving = self.0.with(move |db| {
            // Whatever else a power cut takes can be found out again.
            set_vital(db, matches!(commit.phase, CommitPhase::Committing | CommitPhase::Withdrawn))?;
            if matches!(commit.phase, CommitPhase::Finished | CommitPhase::Abandoned) {
                db.execute("DELETE FROM open_commits WHERE unit = ?", [&commit.unit])?;
            } else {
                let record = serde_json::to_string(&*commit)?;
                db.execute("REPLACE INTO open_commits VALUES (?, ?)", [&commit.unit, &record])?;
            }
            Ok(())
        });
        saving.await
    }

    pub(super) async fn has_undigested(&self) -> Result<bool> {
        self.0.with(|db| Ok(db.prepare("SELECT 1 FROM loaded_files")?.exists([])?)).await
    }

    /// What the job loaded of these paths before there was a ledger.
    pub(super) async fn undigested(&self, paths: &[String]) -> Result<Vec<LoadedFile>> {
        let paths = paths.to_vec();
        let reading = self.0.with(|db| {
            let tx = db.transaction()?;
            let mut select = tx.prepare("SELECT file, left_behind FROM loaded_files WHERE path = ?")?;
            let mut files = Vec::new();
            for path in paths {
                let found = select.query_row([path], |row| <(String, bool)>::try_from(row)).optional()?;
                if let Some((file, left_behind)) = found {
                    files.push(LoadedFile { file: serde_json::from_str(&file)?, left_behind });
                }
            }
            Ok(files)
        });
        reading.await
    }

    pub(super) async fn drop_undigested(&self, paths: &[String]) -> Result<()> {
        let paths = paths.to_vec();
        let deleting = self.0.with(move |db| {
            let tx = db.transaction()?;
            for path in paths {
                tx.prepare_cached("DELETE FROM loaded_files WHERE path = ?")?.execute([path])?;
            }
            Ok(tx.commit()?)
        });
        deleting.await
    }

    /// For a table that was found empty.
    pub(super) async fn drop_all_undigested(&self) -> Result<()> {
        self.0.with(|db| Ok(db.execute_batch("DELETE FROM loaded_files WHERE NOT left_behind")?)).await
    }
}
