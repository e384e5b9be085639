//! Whether the state database can be written to and, if not, why.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::sql::sql;
use crate::{Error, Result, Store};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
/// On SQLite the probe queues behind this process's own writes, some of which are long.
const OWN_WRITES_TIMEOUT: Duration = Duration::from_secs(20);
/// Anyone may ask for a probe, and each is a write.
const VERDICT_TTL: Duration = Duration::from_secs(1);
/// The probe's small write may still fit on a disk that has refused a real one.
const FULL_DISK_TTL: Duration = Duration::from_secs(5);

/// A state of the database that an operator can mend. The messages name nothing, since anyone may read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Outage {
    #[error("the state database's disk is full; free some space on it")]
    DiskFull,
    #[error("the state database can't write to its disk, which may be full or failing")]
    DiskFault,
    #[error("the state database is read-only")]
    ReadOnly,
    #[error("another program has locked the state database")]
    Locked,
    #[error("the state database is out of connections or memory")]
    Exhausted,
    #[error("the state database doesn't answer: it is down, frozen or cut off")]
    NoAnswer,
    #[error("the state database refuses the daemon's queries; the daemon's log says why")]
    Refused,
}

#[derive(Default)]
pub(crate) struct Health {
    verdict: tokio::sync::Mutex<Option<(Instant, Option<Outage>)>>,
    full_at: Mutex<Option<Instant>>,
    /// Since when SQLite's one writer has asked for the database's lock and not got it.
    locked_out_at: Mutex<Option<Instant>>,
}

fn lock(time: &Mutex<Option<Instant>>) -> MutexGuard<'_, Option<Instant>> {
    time.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Outage {
    pub(crate) fn of(error: &sqlx::Error) -> Option<Self> {
        let code = match error {
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut => return Some(Self::NoAnswer),
            sqlx::Error::Database(error) => error.code()?,
            _ => return None,
        };
        // PostgreSQL's codes have five characters. SQLite's are shorter numbers, whose low byte is the kind.
        match code.as_bytes() {
            b"53100" => Some(Self::DiskFull),
            b"58030" => Some(Self::DiskFault),
            b"25006" => Some(Self::ReadOnly),
            b"55P03" => Some(Self::Locked),
            [b'5', b'3', _, _, _] => Some(Self::Exhausted),
            [b'0', b'8', _, _, _] | [b'5', b'7', b'P', _, _] => Some(Self::NoAnswer),
            [_, _, _, _, _] => None,
            _ => match code.parse::<u32>().ok()? & 0xff {
                5 => Some(Self::Locked),
                8 => Some(Self::ReadOnly),
                10 | 14 => Some(Self::DiskFault),
                13 => Some(Self::DiskFull),
                _ => None,
            },
        }
    }

    /// Whether a query would wait for its end, rather than fail.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Locked | Self::NoAnswer)
    }
}

impl Health {
    pub(crate) fn note_asking_for_lock(&self) {
        lock(&self.locked_out_at).get_or_insert_with(Instant::now);
    }

    pub(crate) fn note_got_lock(&self) {
        *lock(&self.locked_out_at) = None;
    }
}

impl Store {
    /// Tries a write, unless one has just been tried.
    pub async fn outage(&self) -> Option<Outage> {
        if lock(&self.health.full_at).is_some_and(|at| at.elapsed() < FULL_DISK_TTL) {
            return Some(Outage::DiskFull);
        }
        let mut verdict = self.health.verdict.lock().await;
        if let Some((_, outage)) = verdict.filter(|(at, _)| at.elapsed() < VERDICT_TTL) {
            return outage;
        }
        let outage = self.probe().await;
        *verdict = Some((Instant::now(), outage));
        outage
    }

    /// For an outage that a caller has met.
    pub fn note_outage(&self, outage: Outage) {
        if outage == Outage::DiskFull {
            *lock(&self.health.full_at) = Some(Instant::now());
        }
    }

    async fn probe(&self) -> Option<Outage> {
        let began = Instant::now();
        let mut writing = std::pin::pin!(self.write_probe());
        loop {
            match timeout(ANSWER_TIMEOUT, &mut writing).await {
                Ok(Ok(())) => return None,
                Ok(Err(Error::Unavailable(outage, _))) => return Some(outage),
                Ok(Err(_)) => return Some(Outage::Refused),
                Err(_) if self.file.is_none() || began.elapsed() >= OWN_WRITES_TIMEOUT => {
                    return Some(Outage::NoAnswer);
                }
                Err(_) => {}
            }
            if lock(&self.health.locked_out_at).is_some_and(|at| at.elapsed() >= ANSWER_TIMEOUT / 2) {
                return Some(Outage::Locked);
            }
        }
    }

    async fn write_probe(&self) -> Result<()> {
        let upsert = sql("INSERT INTO settings (name, value) VALUES ('probe', $1)
             ON CONFLICT (name) DO UPDATE SET value = excluded.value");
        let upsert = upsert.bind(crate::new_id());
        match self.file {
            Some(_) => self.change(upsert).await.map(drop),
            // Not among the writers, where a busy daemon would look like a frozen database.
            None => upsert.execute(&mut *self.read_by_key().await?).await.map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use sqlx::Connection;

    use super::*;
    use crate::sql::Db;

    #[tokio::test]
    async fn sqlite_says_when_it_is_full() {
        sqlx::any::install_default_drivers();
        let mut db = Db::connect("sqlite::memory:").await.unwrap();
        sql("PRAGMA max_page_count = 4").execute(&mut db).await.unwrap();
        let full = sql("CREATE TABLE big AS SELECT zeroblob(100000) AS bytes").execute(&mut db).await;
        assert!(matches!(full, Err(Error::Unavailable(Outage::DiskFull, _))), "{full:?}");
        assert!(matches!(sql("SELECT * FROM missing").execute(&mut db).await, Err(Error::Database(_))));
    }
}
