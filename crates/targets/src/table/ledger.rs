//! `longshore_files`: one row for each file that has landed, written in the load's own transaction.
//!
//! Loads take no lock on it. Each inserts the version and the claim that follow from what it read there, and the unique
//! indexes turn down the later of two that read the same. Both indexes are of integers, since comparing text under a
//! collation would cost a load of many small files more than its rows do.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use async_trait::async_trait;
use longshore_model::{Error, ErrorCode, LedgerChange, LedgerEntry, LedgerScope, Lookup, Result};
use serde_json::json;

use super::TableTarget;
use super::database::{Dialect, Row, Session};
use super::fault::{Fault, FaultKind};
use super::receipts::find_or_create_own;
use super::shape::TableName;
use super::statements::Syntax;
use crate::{Emptied, Ledger, crash_point};

const NAME: &str = "longshore_files";
const COLUMNS: &str = "target_key bigint NOT NULL, location_key bigint NOT NULL, version bigint NOT NULL, \
    content_key bigint, claim bigint, stamp bigint NOT NULL, target_table text, path text, digest varchar(64), \
    run_id varchar(100), outcome varchar(20), removal varchar(20), entry text, \
    PRIMARY KEY (target_key, location_key, version), UNIQUE (target_key, content_key, claim)";
const KEYS_AT_ONCE: usize = 10_000;
/// Under the smallest `max_allowed_packet` that MySQL has had as its default.
const STATEMENT_BYTES: usize = 512 << 10;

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
        for statement in self.deletions(change).into_iter().chain(self.insertions(change)) {
            match session.execute(&statement).await {
                Ok(()) => {}
                // Two loads that meet in both indexes may also deadlock there.
                Err(fault) if fault.kind == FaultKind::Duplicate || fault.message.contains("eadlock") => {
                    return Ok(false);
                }
                Err(fault) => return Err(failed(fault)),
            }
        }
        Ok(true)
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

    /// In the order of the primary key, so that two loads of the same files meet at the first and don't deadlock.
    fn insertions(&self, change: &LedgerChange) -> impl Iterator<Item = String> {
        let mut entries: Vec<_> = change.added.iter().collect();
        entries.sort_unstable_by_key(|entry| entry.id());
        let mut rows = entries.into_iter().map(|entry| self.row(change.scope, entry)).peekable();
        std::iter::from_fn(move || {
            let mut statement = format!("INSERT INTO {} VALUES {}", self.table, rows.next()?);
            while let Some(row) = rows.next_if(|_| statement.len() < STATEMENT_BYTES) {
                statement.push(',');
                statement.push_str(&row);
            }
            Some(statement)
        })
    }

    fn row(&self, scope: LedgerScope, entry: &LedgerEntry) -> String {
        let number = |value: Option<i64>| value.map_or_else(|| "NULL".to_owned(), |value| value.to_string());
        let text = |value: Option<&str>| value.map_or_else(|| "NULL".to_owned(), self.dialect.literal);
        let values = [
            number(Some(scope.in_target)),
            number(Some(entry.keys.location)),
            number(Some(entry.keys.version.into())),
            number(entry.content_key()),
            number(entry.keys.claim),
            number(Some(entry.keys.stamp)),
            text(Some(&entry.target)),
            text(Some(&entry.full_path())),
            text(entry.digest()),
            text(entry.run_id.as_deref()),
            text(json!(entry.outcome).as_str()),
            text(json!(entry.removal).as_str()),
            text(serde_json::to_string(entry).ok().as_deref()),
        ];
        format!("({})", values.join(","))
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
        let rows = self.table.select(lease.session(), "stamp", scope, Lookup::Locations(locations)).await?;
        lease.give_back();
        Ok(rows.iter().filter_map(|row| row.number(0)).collect())
    }

    async fn entries(&self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        let mut lease = self.target.sessions.lease().await?;
        let entries = self.table.entries(lease.session(), scope, lookup).await?;
        lease.give_back();
        Ok(entries)
    }

    async fn write(&self, change: &LedgerChange) -> Result<bool> {
        let mut lease = self.target.sessions.lease().await?;
        lease.session().begin().await.map_err(failed)?;
        if !self.table.write(lease.session(), change).await? {
            return Ok(false);
        }
        lease.session().execute("COMMIT").await.map_err(failed)?;
        lease.give_back();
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
        lease.give_back();
        Ok(())
    }
}

fn failed(fault: Fault) -> Error {
    fault.during(format_args!("using the table `{NAME}`"))
}
