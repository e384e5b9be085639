//! PostgreSQL's rows, by `COPY`.

use futures_util::TryStreamExt;
use longshore_db::postgres::{self, PostgresSession};
use longshore_db::{Fault, Session};
use longshore_model::{ColumnType, ErrorCode};
use longshore_records::{Detail, Field};
use sqlx::postgres::PgColumn;
use sqlx::{AssertSqlSafe, Column, Connection, Executor, Row, SqlSafeStr, Statement};

use super::sink::{Piece, Sink};
use super::statement::no_columns;

pub(super) async fn fetch(session: &mut PostgresSession, sql: &str, sink: &Sink) -> Result<(), Fault> {
    session.begin_reading().await?;
    let fields = describe(session, sql).await?;
    sink.send(Piece::Columns(fields)).await?;
    if !sink.begin_running() {
        return Ok(());
    }
    let PostgresSession { connection, watchdog, is_busy, .. } = session;
    *is_busy = true;
    // The server has parsed the statement alone, so it can't reach out of these parentheses.
    let copy = format!("COPY ({sql}\n) TO STDOUT");
    let rows = watchdog.watch(connection.copy_out_raw(&copy)).await?.map_err(fault)?;
    let write = |row: bytes::Bytes, chunk: &mut Vec<u8>| {
        chunk.extend_from_slice(&row);
        Ok(())
    };
    sink.send_rows(rows.map_err(fault), watchdog, write).await?;
    *is_busy = false;
    // A pooler drops a server's connection that is left in a transaction.
    session.execute("ROLLBACK").await
}

async fn describe(session: &mut PostgresSession, sql: &str) -> Result<Vec<Field>, Fault> {
    let PostgresSession { connection, watchdog, is_busy, .. } = session;
    *is_busy = true;
    let preparing = async {
        let prepared = connection.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
        // Behind a pooler, its name would be taken for the next client.
        connection.clear_cached_statements().await.map(|()| prepared)
    };
    let prepared = watchdog.watch(preparing).await?;
    *is_busy = false;
    let columns = match prepared {
        Ok(prepared) => prepared.columns().to_vec(),
        Err(sqlx::Error::ColumnDecode { .. }) => columns_of_unknown_types(session, sql).await?,
        Err(error) => return Err(fault(error)),
    };
    let mut fields: Vec<Field> = columns.iter().map(field).collect();
    if fields.is_empty() {
        return Err(no_columns());
    }
    let origin = |(position, column): (usize, &PgColumn)| {
        Some(format!("({position}, {}::oid, {})", column.relation_id()?.0, column.relation_attribute_no()?))
    };
    let decimals = columns.iter().enumerate().filter(|(at, _)| fields[*at].kind == ColumnType::Decimal);
    let origins: Vec<String> = decimals.filter_map(origin).collect();
    if origins.is_empty() {
        return Ok(fields);
    }
    // The driver hides a result's type modifiers, so only a table's own columns can tell their digits.
    let modifiers = format!(
        "SELECT place, greatest(atttypmod, typtypmod) FROM (VALUES {}) origin (place, relation, number), pg_attribute, \
         pg_type WHERE attrelid = relation AND attnum = number AND pg_type.oid = atttypid",
        origins.join(", ")
    );
    for row in session.query(&modifiers).await? {
        if let Some(field) = row.number(0).and_then(|position: usize| fields.get_mut(position)) {
            field.detail = row.number(1).and_then(digits).unwrap_or_default();
        }
    }
    Ok(fields)
}

/// The server has accepted the statement, but the driver can't describe one of its types, such as a multirange. For a
/// row of nulls it looks up no type.
async fn columns_of_unknown_types(session: &mut PostgresSession, sql: &str) -> Result<Vec<PgColumn>, Fault> {
    let PostgresSession { connection, watchdog, is_busy, .. } = session;
    let nulls = format!(
        "DEALLOCATE ALL; SELECT q.* FROM (SELECT * FROM ({sql}\n) q LIMIT 0) q RIGHT JOIN (SELECT) one ON true"
    );
    *is_busy = true;
    let asking = async {
        connection.clear_cached_statements().await?;
        connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(nulls))).await
    };
    let rows = watchdog.watch(asking).await?;
    *is_busy = false;
    Ok(rows.map_err(fault)?.iter().flat_map(|row| row.columns().to_vec()).collect())
}

fn field(column: &PgColumn) -> Field {
    let (kind, detail) = match column.type_info().oid().map_or(0, |oid| oid.0) {
        oid::INT2 | oid::INT4 => (ColumnType::Int, Detail::None),
        oid::INT8 | oid::OID => (ColumnType::Long, Detail::None),
        oid::FLOAT4 | oid::FLOAT8 => (ColumnType::Double, Detail::None),
        oid::NUMERIC => (ColumnType::Decimal, Detail::None),
        oid::BOOL => (ColumnType::Boolean, Detail::None),
        oid::DATE => (ColumnType::Date, Detail::Day),
        oid::TIMESTAMP => (ColumnType::Date, Detail::WallClock),
        oid::TIMESTAMPTZ => (ColumnType::Date, Detail::Instant),
        oid::BYTEA => (ColumnType::Bytes, Detail::Binary),
        _ => (ColumnType::String, Detail::None),
    };
    Field { detail, ..Field::new(column.name(), kind) }
}

/// None for a `numeric` with no limits, or whose scale is negative or beyond its precision.
fn digits(modifier: i32) -> Option<Detail> {
    const HEADER_BYTES: i32 = 4;
    let packed = u32::try_from(modifier - HEADER_BYTES).ok()?;
    let precision = packed >> 16;
    let scale = packed & 0xffff;
    (scale <= precision).then_some(Detail::Digits { precision, scale })
}

/// Tells the failures that may pass from those that are the statement's own.
fn fault(error: sqlx::Error) -> Fault {
    let state = error.as_database_error().and_then(|error| error.code()).unwrap_or_default().into_owned();
    let fault = postgres::fault(error);
    match (state.get(..2).unwrap_or_default(), state.as_str()) {
        (_, "57014" | "55P03") => Fault { kind: ErrorCode::Timeout.into(), ..fault },
        ("40" | "53" | "57" | "58" | "72", _) => Fault { kind: ErrorCode::Connection.into(), ..fault },
        _ => fault,
    }
}

mod oid {
    pub const BOOL: u32 = 16;
    pub const BYTEA: u32 = 17;
    pub const INT8: u32 = 20;
    pub const INT2: u32 = 21;
    pub const INT4: u32 = 23;
    pub const OID: u32 = 26;
    pub const FLOAT4: u32 = 700;
    pub const FLOAT8: u32 = 701;
    pub const DATE: u32 = 1082;
    pub const TIMESTAMP: u32 = 1114;
    pub const TIMESTAMPTZ: u32 = 1184;
    pub const NUMERIC: u32 = 1700;
}
