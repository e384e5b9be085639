//! SQLite's rows, stepped through on the connection's own thread.
//!
//! A value may be of any type, whatever its column declares, and an expression declares none. Such a column takes the
//! type of its first values.

use std::time::Instant;

use longshore_db::Fault;
use longshore_db::sqlite::{self, SqliteSession};
use longshore_model::{ColumnType, ErrorCode};
use longshore_records::{Detail, Field};
use rusqlite::types::{Type, ValueRef};
use rusqlite::{Connection, Row, Rows};

use super::copy_text::{NULL, end_row, write_bytes, write_float, write_integer, write_text};
use super::sink::{CHUNK_BYTES, MAX_GATHERING, Piece, Sink, new_chunk};
use super::statement::no_columns;

pub(super) async fn fetch(session: &mut SqliteSession, sql: &str, sink: &Sink) -> Result<(), Fault> {
    let sql = sql.to_owned();
    let sink = sink.clone();
    session.run(move |connection| Ok(step_through(connection, &sql, &sink))).await?
}

/// A column, and what its values have shown so far.
struct Column {
    name: String,
    declared: Option<(ColumnType, Detail)>,
    seen: Option<ColumnType>,
    /// Whether the column's type has been sent on.
    is_fixed: bool,
}

fn step_through(connection: &Connection, sql: &str, sink: &Sink) -> Result<(), Fault> {
    connection.execute_batch("PRAGMA query_only = ON").map_err(fault)?;
    let mut statement = connection.prepare(sql).map_err(fault)?;
    let new_column = |column: rusqlite::Column<'_>| Column {
        name: column.name().to_owned(),
        declared: column.decl_type().and_then(declared_type),
        seen: None,
        is_fixed: false,
    };
    let mut columns: Vec<Column> = statement.columns().map(new_column).collect();
    if columns.is_empty() {
        return Err(no_columns());
    }
    if !statement.readonly() {
        return Err(Fault::new(ErrorCode::InvalidConfig, "it would write, and the transaction is read-only"));
    }
    if !sink.begin_running() {
        return sink.blocking_send(Piece::Columns(columns.iter().map(Column::field).collect()));
    }
    let mut rows = statement.query([]).map_err(fault)?;
    let mut chunk = next_chunk(&mut rows, &mut columns)?;
    sink.blocking_send(Piece::Columns(columns.iter().map(Column::field).collect()))?;
    columns.iter_mut().for_each(|column| column.is_fixed = true);
    while !chunk.is_empty() {
        sink.blocking_send(Piece::Rows(chunk))?;
        chunk = next_chunk(&mut rows, &mut columns)?;
    }
    Ok(())
}

/// Empty after the last row.
fn next_chunk(rows: &mut Rows<'_>, columns: &mut [Column]) -> Result<Vec<u8>, Fault> {
    // The types that the first chunk shows must not depend on how fast it came.
    let may_be_short = columns.iter().all(|column| column.is_fixed || column.declared.is_some());
    let began = Instant::now();
    let mut chunk = new_chunk();
    while let Some(row) = rows.next().map_err(fault)? {
        write_row(row, columns, &mut chunk)?;
        if chunk.len() >= CHUNK_BYTES || (may_be_short && began.elapsed() > MAX_GATHERING) {
            break;
        }
    }
    Ok(chunk)
}

fn write_row(row: &Row<'_>, columns: &mut [Column], out: &mut Vec<u8>) -> Result<(), Fault> {
    for (position, column) in columns.iter_mut().enumerate() {
        let value = row.get_ref(position).map_err(fault)?;
        let is_binary = matches!(column.declared, Some((ColumnType::Bytes, _)));
        if column.declared.is_none() {
            column.see(value.data_type())?;
        }
        match value {
            ValueRef::Null => out.extend_from_slice(NULL),
            ValueRef::Blob(bytes) => write_bytes(bytes, out),
            ValueRef::Text(text) if is_binary => write_bytes(text, out),
            ValueRef::Text(text) => write_text(text, out),
            ValueRef::Integer(number) => write_integer(number, out),
            ValueRef::Real(number) => write_float(number, out),
        }
        out.push(b'\t');
    }
    end_row(out);
    Ok(())
}

impl Column {
    fn field(&self) -> Field {
        let (kind, detail) = self.declared.unwrap_or(match self.seen.unwrap_or_default() {
            ColumnType::Bytes => (ColumnType::Bytes, Detail::Binary),
            kind => (kind, Detail::None),
        });
        Field { detail, ..Field::new(&self.name, kind) }
    }

    /// Widens the column's type to take this value. Once it is fixed, text such as `007` must not pass for a number.
    fn see(&mut self, value: Type) -> Result<(), Fault> {
        let kind = match value {
            Type::Null => return Ok(()),
            Type::Integer => ColumnType::Long,
            Type::Real => ColumnType::Double,
            Type::Text => ColumnType::String,
            Type::Blob => ColumnType::Bytes,
        };
        let widened = match self.seen {
            Some(seen) if seen == kind => kind,
            Some(seen) if seen.is_number() && kind.is_number() => ColumnType::Double,
            None if !self.is_fixed => kind,
            _ => ColumnType::String,
        };
        if !self.is_fixed {
            self.seen = Some(widened);
        } else if widened == ColumnType::String && self.seen.unwrap_or_default() != widened {
            let name = &self.name;
            let message = format!("the values of `{name}` change their type half-way; select `cast(… as text)` for it");
            return Err(Fault::new(ErrorCode::InvalidConfig, message));
        }
        Ok(())
    }
}

/// Follows SQLite's rules of affinity, in their order. None for a column that declares no type.
fn declared_type(declared: &str) -> Option<(ColumnType, Detail)> {
    let declared = declared.to_ascii_uppercase();
    let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
    Some(match declared.as_str() {
        "" | "ANY" => return None,
        _ if has(&["INT"]) => (ColumnType::Long, Detail::None),
        _ if has(&["CHAR", "CLOB", "TEXT"]) => (ColumnType::String, Detail::None),
        _ if has(&["BLOB"]) => (ColumnType::Bytes, Detail::Binary),
        _ if has(&["REAL", "FLOA", "DOUB"]) => (ColumnType::Double, Detail::None),
        _ if has(&["BOOL"]) => (ColumnType::Boolean, Detail::None),
        _ if has(&["DATETIME", "TIMESTAMP"]) => (ColumnType::Date, Detail::WallClock),
        _ if has(&["DATE"]) => (ColumnType::Date, Detail::Day),
        // It enforces no declared digits.
        _ if has(&["NUM", "DEC", "MONEY"]) => (ColumnType::Decimal, Detail::None),
        _ => (ColumnType::String, Detail::None),
    })
}

fn fault(error: rusqlite::Error) -> Fault {
    use rusqlite::ErrorCode::{DatabaseBusy, DiskFull, SystemIoFailure};
    match error.sqlite_error_code() {
        Some(DatabaseBusy | DiskFull | SystemIoFailure) => Fault::new(ErrorCode::Connection, error),
        _ => sqlite::fault(error),
    }
}
