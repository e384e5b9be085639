//! Loading PostgreSQL, through `COPY`.

mod copy;
mod duplicates;
mod wire;

use longshore_db::Fault;
use longshore_db::postgres::{PostgresSession, fault};
use longshore_model::ColumnType;
use longshore_records::Field;

use self::copy::Copier;
pub use self::wire::encoder;
use super::batch_queue::BatchReceiver;
use super::bulk;
use super::own_rows::{self, OwnRow};
use super::plan::Plan;

pub fn column_type(field: &Field) -> &'static str {
    match field.kind {
        ColumnType::String => "text",
        ColumnType::Int => "integer",
        ColumnType::Long => "bigint",
        ColumnType::Double => "double precision",
        ColumnType::Decimal => "numeric",
        ColumnType::Boolean => "boolean",
        ColumnType::Date if field.has_time() => "timestamp",
        ColumnType::Date => "date",
        ColumnType::Bytes => "bytea",
    }
}

pub async fn write_rows(session: &mut PostgresSession, plan: &Plan, queue: &mut BatchReceiver) -> Result<(), Fault> {
    let mut copier = Copier::open(session, plan).await?;
    bulk::write_all(&mut copier, plan, queue).await
}

/// The server takes five times as long to parse as many rows of an `INSERT`.
pub async fn copy_own_rows(
    session: &mut PostgresSession,
    table: &str,
    rows: impl Iterator<Item = OwnRow>,
) -> Result<(), Fault> {
    // The server stores some rows while the next are made.
    const ROWS_PER_MESSAGE: usize = 50;
    let PostgresSession { connection, watchdog, is_busy, .. } = session;
    *is_busy = true;
    let statement = format!("COPY {table} FROM STDIN");
    let mut copy = watchdog.watch(connection.copy_in_raw(&statement)).await?.map_err(fault)?;
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let text = own_rows::copy_text(rows.by_ref().take(ROWS_PER_MESSAGE));
        watchdog.watch(copy.send(text)).await?.map_err(fault)?;
    }
    let outcome = watchdog.watch(copy.finish()).await?;
    *is_busy = false;
    outcome.map(drop).map_err(fault)
}
