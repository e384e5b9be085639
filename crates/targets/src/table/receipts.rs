//! `longshore_receipts`: one row for each load, written in the load's own transaction.
//!
//! The row is there if and only if the load committed. Doubt is resolved by inserting its key again, because that
//! waits for a transaction that is still open, which a `SELECT` would take for one that failed.

use aws_lc_rs::digest::{SHA256, digest};
use chrono::{SecondsFormat, Utc};
use longshore_db::{Dialect, Fault, FaultKind, Row, Session, TableName};
use longshore_model::{Counts, Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};

use super::TableTarget;

const NAME: &str = "longshore_receipts";
const COLUMNS: &str = "run_id varchar(100) NOT NULL, unit_hash char(64) NOT NULL, unit text, job text, \
    target_table text, files_read bigint, bytes_read bigint, records_read bigint, records_written bigint, \
    records_dirty bigint, committed_at varchar(32), PRIMARY KEY (run_id, unit_hash)";

/// Stored before a commit. It names the table of receipts because the job may be edited before the commit is resolved.
#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub receipts: Option<TableName>,
}

impl Intent {
    pub fn receipts_of(stored: &serde_json::Value) -> Option<TableName> {
        Self::deserialize(stored).ok()?.receipts
    }
}

pub async fn find_or_create(session: &mut dyn Session, dialect: &Dialect, table: &TableName) -> Result<TableName> {
    find_or_create_own(session, dialect, table, NAME, COLUMNS).await.map_err(failed)
}

/// Looks for one of Longshore's own tables in the default schema and in that of `beside`. Creating comes last, so that
/// an account that can't create tables can use one made for it.
pub async fn find_or_create_own(
    session: &mut dyn Session,
    dialect: &Dialect,
    beside: &TableName,
    name: &str,
    columns: &str,
) -> Result<TableName, Fault> {
    let schemas = [None].into_iter().chain(beside.schema.clone().map(Some));
    let candidates: Vec<TableName> = schemas.map(|schema| TableName { schema, name: name.to_owned() }).collect();
    let is_out_of_reach =
        |fault: &Fault| matches!(fault.kind, FaultKind::Missing | FaultKind::Failed(ErrorCode::Permission));
    for candidate in candidates.iter().rev() {
        match find(session, dialect, candidate).await {
            Err(fault) if is_out_of_reach(&fault) => {}
            found => return found,
        }
    }
    let mut refusal = String::new();
    for candidate in &candidates {
        let create = format!("CREATE TABLE {} ({columns}){}", dialect.table(candidate), dialect.table_options);
        let found = match session.execute(&create).await {
            Err(fault) if fault.kind != FaultKind::Duplicate => Err(fault),
            _ => find(session, dialect, candidate).await,
        };
        match found {
            Err(fault) if is_out_of_reach(&fault) => refusal = fault.message,
            found => return found,
        }
    }
    Err(Fault::new(ErrorCode::Permission, refusal))
}

/// The table's name with its schema, which holds whatever a user's statement does to the search path.
async fn find(session: &mut dyn Session, dialect: &Dialect, candidate: &TableName) -> Result<TableName, Fault> {
    let table = dialect.table(candidate);
    let query = format!("SELECT {}, (SELECT run_id FROM {table} WHERE 1 = 0)", (dialect.schema_of)(&table));
    let rows = session.query(&query).await?;
    let schema = candidate.schema.as_deref().or_else(|| rows.first()?.get(0));
    Ok(TableName { schema: schema.map(str::to_owned), name: candidate.name.clone() })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Made,
    AlreadyLanded(Counts),
}

/// The receipt of one unit of one run.
pub struct Receipt {
    table: String,
    /// The condition that finds its row.
    key: String,
    values: String,
}

impl Receipt {
    pub fn new(target: &TableTarget, receipts: &TableName, unit: &str) -> Self {
        let dialect = target.database.dialect();
        // A path may be longer than an index allows, and a collation may take two paths for one.
        let hash = hex::encode(digest(&SHA256, unit.as_bytes()));
        let values = [&target.run_id, &hash, unit, &target.job.name, &target.writer.table].map(dialect.literal);
        let key = format!("run_id = {} AND unit_hash = {}", values[0], values[1]);
        Self { table: dialect.table(receipts), key, values: values.join(", ") }
    }

    /// Writes the receipt in the transaction just begun or, finding it there already, ends that transaction.
    pub async fn claim(&self, session: &mut dyn Session) -> Result<Claim> {
        self.insert(session).await.map_err(failed)
    }

    /// Tells whether the receipt could be written, and writes nothing.
    pub async fn try_claim(&self, session: &mut dyn Session) -> Result<Claim> {
        let attempt = async {
            session.begin().await?;
            let claim = self.insert(session).await?;
            if claim == Claim::Made {
                session.execute("ROLLBACK").await?;
            }
            Ok(claim)
        };
        attempt.await.map_err(|fault: Fault| match fault.kind {
            FaultKind::Missing => failed(Fault { kind: ErrorCode::CommitUnknown.into(), ..fault }),
            _ => failed(fault),
        })
    }

    async fn insert(&self, session: &mut dyn Session) -> Result<Claim, Fault> {
        let Self { table, key, values } = self;
        let insert = format!("INSERT INTO {table} (run_id, unit_hash, unit, job, target_table) VALUES ({values})");
        match session.execute(&insert).await {
            Err(fault) if fault.kind == FaultKind::Duplicate => session.execute("ROLLBACK").await?,
            outcome => return outcome.map(|()| Claim::Made),
        }
        let columns = "files_read, bytes_read, records_read, records_written, records_dirty";
        let rows = session.query(&format!("SELECT {columns} FROM {table} WHERE {key}")).await?;
        rows.first().and_then(counts).map(Claim::AlreadyLanded).ok_or_else(|| {
            let message =
                "this run's receipt has no counts, so a statement in `preSql` or `postSql` committed it early";
            Fault::new(ErrorCode::CommitUnknown, message)
        })
    }

    pub async fn complete(&self, session: &mut dyn Session, counts: Counts) -> Result<()> {
        let Counts { files_read, bytes_read, records_read, records_written, records_dirty, .. } = counts;
        let update = format!(
            "UPDATE {} SET files_read = {files_read}, bytes_read = {bytes_read}, records_read = {records_read}, \
             records_written = {records_written}, records_dirty = {records_dirty}, committed_at = '{}' WHERE {}",
            self.table,
            Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            self.key
        );
        session.execute(&update).await.map_err(failed)
    }
}

fn counts(row: &Row) -> Option<Counts> {
    Some(Counts {
        files_read: row.number(0)?,
        bytes_read: row.number(1)?,
        records_read: row.number(2)?,
        records_written: row.number(3)?,
        records_dirty: row.number(4)?,
        ..Counts::default()
    })
}

fn failed(mut fault: Fault) -> Error {
    if fault.kind == ErrorCode::Permission.into() {
        fault.message += "; let this account read, insert and update that table, or set `writer.receipts` to false";
    }
    fault.during(format_args!("using the table `{NAME}`"))
}
