//! One small SQLite file in the foreground folder, used from async code.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use longshore_model::Result;
use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::unusable;

const SCHEMA_VERSION: i64 = 1;

pub(super) type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone)]
pub(super) struct Database(Arc<Open>);

struct Open {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// Declared last, so that it is released after the database is closed.
    _lock: Option<File>,
}

pub(super) fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

impl Database {
    /// `settings` are pragmas. `lock` is held for as long as the database is open.
    pub(super) fn open(path: PathBuf, settings: &str, schema: &str, lock: Option<File>) -> Fallible<Self> {
        let connection = Connection::open(&path)?;
        connection.execute_batch(&format!("{settings}; PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL"))?;
        match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => {
                connection.execute_batch(&format!("BEGIN; {schema}; PRAGMA user_version = {SCHEMA_VERSION}; COMMIT"))?
            }
            SCHEMA_VERSION => {}
            _ => return Err("a newer Longshore has written there".into()),
        }
        Ok(Self(Arc::new(Open { path, connection: Mutex::new(connection), _lock: lock })))
    }

    pub(super) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Fallible<T> + Send + 'static,
    ) -> Result<T> {
        let open = self.0.clone();
        let done =
            spawn_blocking(move || work(&mut open.connection.lock().unwrap_or_else(PoisonError::into_inner))).await;
        done.unwrap_or_else(|panic| Err(panic.into())).map_err(|error| unusable(&self.0.path, error))
    }
}

/// Has the next transaction outlast a power cut, or not wait for the disk.
pub(super) fn set_vital(connection: &Connection, is_vital: bool) -> rusqlite::Result<()> {
    connection.pragma_update(None, "synchronous", if is_vital { "FULL" } else { "NORMAL" })
}
