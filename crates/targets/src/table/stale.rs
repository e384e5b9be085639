//! Sessions that an earlier attempt of a run still holds.
//!
//! A frozen process answers TCP keepalives, so the server keeps its transaction and locks for good. Each load therefore
//! tags its session with a lock named after its run, by which the run's next attempt finds the session and ends it.
//! That is safe at any moment: a commit that was under way is resolved by its receipt, like any other.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use longshore_db::{Fault, Session, Syntax};
use longshore_model::{ErrorCode, Result};
use tokio::time::{Instant, sleep};

use super::TableTarget;

/// A session whose process has just died ends by itself. A caller that is itself stale learns so in this time, too.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

/// Tags a session whose transaction has just begun.
pub async fn tag_session(target: &TableTarget, session: &mut dyn Session) -> Result<()> {
    let Some(tag) = Tag::of(target) else { return Ok(()) };
    match session.execute(&tag.take()).await {
        // A Galera cluster has no named locks, and the refusal leaves the transaction as it was.
        Err(fault) if matches!(tag, Tag::Mysql(_)) && !fault.is_unanswered() => Ok(()),
        outcome => outcome.map_err(|fault| fault.during(format_args!("writing to the table {}", target.name))),
    }
}

/// Returns the ids of the sessions that it ended.
pub async fn end_sessions(target: &TableTarget) -> Result<Vec<u64>> {
    let Some(tag) = Tag::of(target) else { return Ok(Vec::new()) };
    let failed = |fault: Fault| fault.during("ending the session of an earlier attempt");
    let mut lease = target.sessions.lease().await?;
    let session = lease.session();
    let deadline = Instant::now() + GRACE;
    let mut stale = tag.holders(session).await.map_err(failed)?;
    while !stale.is_empty() && Instant::now() < deadline {
        sleep(POLL).await;
        let holders = tag.holders(session).await.map_err(failed)?;
        stale.retain(|id| holders.contains(id));
    }
    for &id in &stale {
        if let Err(fault) = session.execute(&tag.kill(id)).await
            && tag.holders(session).await.map_err(failed)?.contains(&id)
        {
            let address = target.database.address();
            let message = format!("an earlier attempt's session {id} holds locks in {address}: {}", fault.message);
            return Err(ErrorCode::Target.because(message).with_hint("End that session, or the process that has it."));
        }
    }
    lease.release();
    Ok(stale)
}

/// A run's lock. SQLite has no sessions to end.
enum Tag {
    /// The key of a shared advisory lock.
    Postgres(i64),
    /// Expressions for names. A named lock has one holder, so there is one for each load that may be open.
    Mysql(Vec<String>),
}

impl Tag {
    fn of(target: &TableTarget) -> Option<Self> {
        let hash = digest(&SHA256, target.run_id.as_bytes());
        let key = i64::from_be_bytes(*hash.as_ref().first_chunk()?) & i64::MAX;
        let dialect = target.database.dialect();
        let name = |slot| format!("CONCAT('longshore run {key:x} {slot} ', CRC32(DATABASE()))");
        match dialect.syntax {
            Syntax::Postgres => Some(Self::Postgres(key)),
            Syntax::Mysql => {
                let loads = dialect.max_loads.min(target.job.limits.channels as usize);
                Some(Self::Mysql((0..loads).map(name).collect()))
            }
            Syntax::Sqlite => None,
        }
    }

    fn take(&self) -> String {
        match self {
            Self::Postgres(key) => format!("SELECT pg_advisory_xact_lock_shared({key})"),
            Self::Mysql(names) => {
                // A session keeps its name from one load to the next, and must not take a second.
                let held = names.iter().map(|name| format!("IS_USED_LOCK({name}) <=> CONNECTION_ID()"));
                let first_free = names.iter().map(|name| format!("GET_LOCK({name}, 0)"));
                format!("DO {}", held.chain(first_free).collect::<Vec<_>>().join(" OR "))
            }
        }
    }

    async fn holders(&self, session: &mut dyn Session) -> Result<Vec<u64>, Fault> {
        let query = match self {
            Self::Postgres(key) => format!("SELECT pid {}", advisory_locks(*key)),
            Self::Mysql(names) => {
                let holders: Vec<_> = names.iter().map(|name| format!("IS_USED_LOCK({name})")).collect();
                format!("SELECT {}", holders.join(", "))
            }
        };
        match session.query(&query).await {
            Ok(rows) => {
                Ok(rows.iter().flat_map(|row| row.0.iter().flatten()).filter_map(|id| id.parse().ok()).collect())
            }
            Err(fault) if fault.is_unanswered() => Err(fault),
            // A server that doesn't show its locks can still be loaded.
            Err(_) => Ok(Vec::new()),
        }
    }

    fn kill(&self, id: u64) -> String {
        match self {
            // Behind a connection pooler the process may since have gone to someone else.
            Self::Postgres(key) => format!("SELECT pg_terminate_backend(pid) {} AND pid = {id}", advisory_locks(*key)),
            Self::Mysql(_) => format!("KILL CONNECTION {id}"),
        }
    }
}

fn advisory_locks(key: i64) -> String {
    format!(
        "FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND classid::bigint = {} AND objid::bigint = {} \
         AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
        key >> 32,
        key & 0xffff_ffff
    )
}
