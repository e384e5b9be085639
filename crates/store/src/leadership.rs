//! One active daemon per database: a file lock on SQLite, a session's advisory lock on PostgreSQL.
//!
//! Both end with their process, so there is no lease to renew. A daemon may learn a moment late that it has lost the
//! lock. Its term then stops it from leasing runs, and epochs and the unique key on scheduled times do the rest.

use std::fs::{File, TryLockError};
use std::time::Duration;

use sqlx::Connection;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use crate::open::unusable_file;
use crate::sql::{Db, sql};
use crate::{Error, Result, Store, new_id};

const ADVISORY_KEY: i64 = i64::from_be_bytes(*b"Longshor");
const PING_EVERY: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// The server ends the session of a daemon that has frozen or been cut off, which frees the lock for a standby.
const SESSION_TIMEOUT: &str =
    "SELECT set_config(name, '20s', false) FROM pg_settings WHERE name = 'idle_session_timeout'";

/// The right to be the active daemon, until it is dropped or lost.
pub struct Leadership(Lock);

enum Lock {
    File {
        _held: File,
    },
    /// The mutex is never locked: it only lets the lock's holder be shared between threads.
    Session(Mutex<Db>),
}

impl Store {
    /// `None` means that another daemon is active and this one may stand by. On SQLite that is an error instead.
    pub async fn try_lead(&self) -> Result<Option<Leadership>> {
        let Some(database) = self.file.as_deref() else {
            let mut db = self.read().await?.detach();
            let lock = sql("SELECT CAST(CASE WHEN pg_try_advisory_lock($1) THEN 1 ELSE 0 END AS BIGINT) AS value");
            if !lock.bind(ADVISORY_KEY).value::<bool>(&mut db).await? {
                db.close().await?;
                return Ok(None);
            }
            sql(SESSION_TIMEOUT).execute(&mut db).await?;
            let begin = sql("INSERT INTO settings (name, value) VALUES ('term', $1)
                 ON CONFLICT (name) DO UPDATE SET value = excluded.value");
            let term = new_id();
            begin.bind(&term).execute(&mut db).await?;
            self.term.send_replace(Some(term));
            return Ok(Some(Leadership(Lock::Session(Mutex::new(db)))));
        };
        let path = database.with_extension("lock");
        let file = File::create(&path).map_err(|error| unusable_file(&path, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Leadership(Lock::File { _held: file }))),
            Err(TryLockError::Error(error)) => Err(unusable_file(&path, error)),
            Err(TryLockError::WouldBlock) => Err(Error::Unusable(format!(
                "another daemon is already using {}; stop it, or give this one its own `data_dir`",
                database.display()
            ))),
        }
    }

    /// Refuses once another daemon has taken over from this one. Inside a transaction, a take-over waits for its end.
    pub(crate) async fn check_term(&self, db: &mut Db) -> Result<()> {
        let Some(ours) = self.term.borrow().clone() else { return Ok(()) };
        let current = sql("SELECT value FROM settings WHERE name = 'term'").locking().value::<String>(db).await?;
        if current == ours { Ok(()) } else { Err(Error::Conflict("another daemon has taken over".to_owned())) }
    }
}

impl Leadership {
    /// Keeps the lock alive, and returns once it can no longer be vouched for.
    pub async fn lost(&mut self) {
        let Lock::Session(db) = &mut self.0 else { return std::future::pending().await };
        while let Ok(Ok(_)) = timeout(PING_TIMEOUT, sql("SELECT 1").execute(db.get_mut())).await {
            sleep(PING_EVERY).await;
        }
    }
}
