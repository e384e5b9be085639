//! `longshore_files`: one row for each file that has landed, written in the load's own transaction.
//!
//! Loads take no lock on it. Each inserts the version and the claim that follow from what it read there, and the unique
//! indexes turn down the later of two that read the same. Both indexes are of integers, since comparing text under a
//! collation would cost a load of many small files more than its rows do.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use async_trait::async_trait;
use longshore_db::{Dialect, Fault, FaultKind, Row, Session, Syntax, TableName};
use longshore_engine::{Emptied, Ledger, crash_point};
use longshore_model::{Error, ErrorCode, LedgerChange, LedgerEntry, LedgerScope, Lookup, Result};
use serde_json::{Value, json};

use super::TableTarget;
use super::own_rows::{self, OwnRow};
use super::receipts::find_or_create_own;

const NAME: &str = "longshore_files";
const COLUMNS: &str = "target_key bigint NOT NULL, location_key bigint NOT NULL, version bigint NOT NULL, \
    content_key bigint, claim bigint, stamp bigint NOT NULL, target_table text, path text, digest varchar(64), \
    run_id varchar(100), outcome varchar(20), removal varchar(20), entry text, \
    PRIMARY KEY (target_key, location_key, version), UNIQUE (target_key, content_key, claim)";
const KEYS_AT_ONCE: usize = 10_000;
const ROWS_AT_ONCE: usize = 2000;
/// A scope's stamps are read whole if it has fewer than this many for each file that is asked about.
const STAMPS_PER_FILE: usize = 4;

/// The table, and the statements on it.
#[derive(Clone)]
pub struct LedgerTable {
    dialect: &'static Dialect,
    table: String,
}

impl LedgerTable {
    /// None if the account may not make the table, or may not use it fully.
    pub async fn open(
        session: &mut dyn Session,
        dialect: &'static Dialect,
        beside: &TableName,
    ) -> Result<Option<Self>> {
        let opening = async {
            let table = dialect.table(&find_or_create_own(session, dialect, beside, NAME, COLUMNS).await?);
            // SQLite has no accounts, and there these statements would wait for other loads.
            if dialect.syntax != Syntax::Sqlite {
                let none = "target_key = 0 AND location_key = 0 AND version = -1";
                let rights =
                    format!("DELETE FROM {table} WHERE {none}; INSERT INTO {table} SELECT * FROM {table} WHERE 1 = 0");
                session.execute(&rights).await?;
            }
            Ok::<_, Fault>(table)
        };
        match opening.await {
            Ok(table) => Ok(Some(Self { dialect, table })),
            Err(fault) if fault.kind == ErrorCode::Permission.into() => {
                tracing::info!("this account can't keep `{NAME}`, so Longshore's state remembers the files");
                Ok(None)
            }
            Err(fault) => Err(failed(fault)),
        }
    }

    async fn select(
        &self,
        session: &mut dyn Session,
        column: &str,
        scope: LedgerScope,
        lookup: Lookup<'_>,
    ) -> Result<Vec<Row>> {
        let (key, values) = match lookup {
            Lookup::Locations(values) => ("location_key", values),
            Lookup::Contents(values) => ("content_key", values),
        };
        let mut rows = Vec::new();
        for values in values.chunks(KEYS_AT_ONCE) {
            let condition = format!("target_key = {} AND {key} {}", scope.in_target, self.among(values));
            let query = format!("SELECT {column} FROM {} WHERE {condition}", self.table);
            rows.extend(session.query(&query).await.map_err(failed)?);
        }
        Ok(rows)
    }

    pub async fn entries(
        &self,
        session: &mut dyn Session,
        scope: LedgerScope,
        lookup: Lookup<'_>,
    ) -> Result<Vec<LedgerEntry>> {
        let unreadable = |error| ErrorCode::Target.because(format!("a row of `{NAME}` has been altered: {error}"));
        let rows = self.select(session, "entry", scope, lookup).await?;
        rows.iter().map(|row| serde_json::from_str(row.text(0)).map_err(unreadable)).collect()
    }

    /// Inside a transaction, which must be rolled back if this returns false.
    pub async fn write(&self, session: &mut dyn Session, change: &LedgerChange) -> Result<bool> {
        let writing = async {
            for statement in self.deletions(change) {
                session.execute(&statement).await?;
            }
            // In the order of the primary key, so that two loads of the same files meet at the first and don't deadlock.
            let mut entries: Vec<_> = change.added.iter().collect();
            entries.sort_unstable_by_key(|entry| entry.id());
            for entries in entries.chunks(ROWS_AT_ONCE) {
                let rows = (0..entries.len()).map(|index| row(change.scope, entries[index]));
                own_rows::insert(session, self.dialect, &self.table, rows).await?;
            }
            Ok::<_, Fault>(())
        };
        match writing.await {
            Ok(()) => Ok(true),
            // Two loads that meet in both indexes may also deadlock there.
            Err(fault) if fault.kind == FaultKind::Duplicate || fault.message.contains("eadlock") => Ok(false),
            Err(fault) => Err(failed(fault)),
        }
    }

    /// All the scope's stamps, unless it has `limit` or more. Reading them all is far quicker than looking each one up.
    async fn all_stamps(
        &self,
        session: &mut dyn Session,
        scope: LedgerScope,
        limit: usize,
    ) -> Result<Option<Vec<i64>>> {
        let mut query =
            format!("SELECT stamp FROM {} WHERE target_key = {} LIMIT {limit}", self.table, scope.in_target);
        if self.dialect.syntax == Syntax::Postgres {
            query = format!("SELECT string_agg(stamp::text, ',') FROM ({query}) stamps");
        }
        let rows = session.query(&query).await.map_err(failed)?;
        let stamps: Vec<_> =
            rows.iter().flat_map(|row| row.text(0).split(',')).filter_map(|it| it.parse().ok()).collect();
        Ok((stamps.len() < limit).then_some(stamps))
    }

    fn deletions(&self, change: &LedgerChange) -> Vec<String> {
        let mut by_version: BTreeMap<u32, Vec<i64>> = BTreeMap::new();
        change.retired.iter().for_each(|&(location, version)| by_version.entry(version).or_default().push(location));
        let delete = |version: u32, locations: &[i64]| {
            let key = format!("target_key = {} AND location_key {}", change.scope.in_target, self.among(locations));
            format!("DELETE FROM {} WHERE {key} AND version = {version}", self.table)
        };
        let groups =
            by_version.iter().flat_map(|(&version, all)| all.chunks(KEYS_AT_ONCE).map(move |some| (version, some)));
        groups.map(|(version, locations)| delete(version, locations)).collect()
    }

    /// PostgreSQL reads one array far faster than it parses a list.
    fn among(&self, keys: &[i64]) -> String {
        let mut list = String::new();
        keys.iter().for_each(|key| write!(list, "{key},").expect("a string takes any text"));
        list.pop();
        match self.dialect.syntax {
            Syntax::Postgres => format!("= ANY ('{{{list}}}'::bigint[])"),
            Syntax::Mysql | Syntax::Sqlite => format!("IN ({list})"),
        }
    }
}

/// The ledger as it is used between loads.
pub struct TableLedger {
    pub target: TableTarget,
    pub table: LedgerTable,
}

#[async_trait]
impl Ledger for TableLedger {
    async fn stamps(&self, scope: LedgerScope, locations: &[i64]) -> Result<HashSet<i64>> {
        let mut lease = self.target.sessions.lease().await?;
        let all = match locations.len() {
            ..KEYS_AT_ONCE => None,
            files => self.table.all_stamps(lease.session(), scope, files * STAMPS_PER_FILE).await?,
        };
        let stamps = match all {
            Some(all) => all.into_iter().collect(),
            None => {
                let rows = self.table.select(lease.session(), "stamp", scope, Lookup::Locations(locations)).await?;
                rows.iter().filter_map(|row| row.number(0)).collect()
            }
        };
        lease.release();
        Ok(stamps)
    }

    async fn entries(&self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        let mut lease = self.target.sessions.lease().await?;
        let entries = self.table.entries(lease.session(), scope, lookup).await?;
        lease.release();
        Ok(entries)
    }

    async fn write(&self, change: &LedgerChange) -> Result<bool> {
        let mut lease = self.target.sessions.lease().await?;
        lease.session().begin().await.map_err(failed)?;
        if !self.table.write(lease.session(), change).await? {
            return Ok(false);
        }
        lease.session().execute("COMMIT").await.map_err(failed)?;
        lease.release();
        Ok(true)
    }

    /// Another machine may commit a load at any moment. So only the entries of runs that had committed before the table
    /// was seen empty once more are deleted.
    async fn retire_emptied(&self, scope: LedgerScope, emptied: Emptied<'_>) -> Result<()> {
        let LedgerTable { dialect, table } = &self.table;
        let target = (dialect.literal)(emptied.target);
        let mut condition = format!("target_key = {} AND target_table = {target}", scope.in_target);
        condition += " AND outcome <> 'marked'";
        condition += if emptied.spares_due { " AND removal <> 'due'" } else { "" };
        let mut lease = self.target.sessions.lease().await?;
        let session = lease.session();
        let run = "COALESCE(run_id, '')";
        let runs = session.query(&format!("SELECT DISTINCT {run} FROM {table} WHERE {condition}")).await;
        let runs: Vec<_> = runs.map_err(failed)?.iter().map(|row| (dialect.literal)(row.text(0))).collect();
        if !runs.is_empty() && self.target.has_no_rows(session).await? {
            for runs in runs.chunks(KEYS_AT_ONCE / 2) {
                let delete = format!("DELETE FROM {table} WHERE {condition} AND {run} IN ({})", runs.join(","));
                session.execute(&delete).await.map_err(failed)?;
            }
            crash_point("ledger-emptied");
        }
        lease.release();
        Ok(())
    }
}

fn row(scope: LedgerScope, entry: &LedgerEntry) -> OwnRow {
    let keys = entry.keys;
    let word = |value: Value| value.as_str().map(str::to_owned);
    OwnRow {
        integers: vec![
            Some(scope.in_target),
            Some(keys.location),
            Some(keys.version.into()),
            entry.content_key(),
            keys.claim,
            Some(keys.stamp),
        ],
        texts: vec![
            Some(entry.target.clone()),
            Some(entry.full_path()),
            entry.digest().map(str::to_owned),
            entry.run_id.clone(),
            word(json!(entry.outcome)),
            word(json!(entry.removal)),
            serde_json::to_string(entry).ok(),
        ],
    }
}

fn failed(fault: Fault) -> Error {
    fault.during(format_args!("using the table `{NAME}`"))
}
