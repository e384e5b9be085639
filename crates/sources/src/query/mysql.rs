//! MySQL's and MariaDB's rows, streamed from a prepared statement.
//!
//! Preparing keeps a second statement from running. It also brings values in binary: as text, a `float` has six digits.

use std::io::Write;

use chrono::{LocalResult, NaiveDate, Offset, TimeZone};
use futures_util::TryStreamExt;
use longshore_db::Fault;
use longshore_db::mysql::{self, MysqlSession, SessionZone};
use longshore_model::{ColumnType, ErrorCode};
use longshore_records::{Detail, Field};
use mysql_async::consts::ColumnFlags;
use mysql_async::consts::ColumnType::*;
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Error, Row, Value};

use super::copy_text::{NULL, end_row, write_bytes, write_digits, write_float, write_integer, write_text};
use super::cursor::Wanted;
use super::sink::{Piece, Sink};
use super::statement::no_columns;

const BINARY_CHARACTER_SET: u16 = 63;
const MAX_FRACTION_DIGITS: u32 = 6;

pub(super) async fn fetch(session: &mut MysqlSession, sql: &str, sink: &Sink) -> Result<(), Fault> {
    let zone = session.begin_reading(sql).await?;
    let MysqlSession { connection, watchdog, is_busy, .. } = session;
    *is_busy = true;
    let prepared = watchdog.watch(connection.prep(sql)).await?.map_err(fault)?;
    if prepared.columns().is_empty() {
        return Err(no_columns());
    }
    if prepared.num_params() > 0 {
        return Err(Fault::new(ErrorCode::InvalidConfig, "nothing gives its parameters, such as `?`, a value"));
    }
    if !sink.begin_running() {
        *is_busy = false;
        return sink.send(Piece::Columns(prepared.columns().iter().map(field).collect())).await;
    }
    let rows = watchdog.watch(connection.exec_stream::<Row, _, _>(&prepared, ())).await?.map_err(fault)?;
    let columns = rows.columns();
    let fields: Vec<Field> = columns.iter().map(field).collect();
    sink.send(Piece::Columns(fields.clone())).await?;
    let write = |row: Row, chunk: &mut Vec<u8>| {
        for (position, (column, field)) in columns.iter().zip(&fields).enumerate() {
            let value = row.as_ref(position).unwrap_or(&Value::NULL);
            match value {
                Value::Bytes(bytes) if column.column_type() == MYSQL_TYPE_BIT => write_bits(bytes, column, chunk)?,
                _ => write_value(value, column, field, chunk),
            }
            if field.detail == Detail::Instant {
                write_offset(value, zone, sink.wanted, chunk).ok_or_else(|| ambiguous(field))?;
            }
            chunk.push(b'\t');
        }
        end_row(chunk);
        Ok(())
    };
    sink.send_rows(Box::pin(rows.map_err(fault)), watchdog, write).await?;
    *is_busy = false;
    Ok(())
}

fn field(column: &Column) -> Field {
    const UNSIGNED_LONG: Detail = Detail::Digits { precision: 20, scale: 0 };
    let is_unsigned = column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
    let (kind, detail) = match column.column_type() {
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_YEAR => (ColumnType::Int, Detail::None),
        MYSQL_TYPE_LONG if !is_unsigned => (ColumnType::Int, Detail::None),
        MYSQL_TYPE_LONGLONG if is_unsigned => (ColumnType::Decimal, UNSIGNED_LONG),
        MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG => (ColumnType::Long, Detail::None),
        MYSQL_TYPE_BIT => match column.column_length() {
            1 => (ColumnType::Boolean, Detail::None),
            64.. => (ColumnType::Decimal, UNSIGNED_LONG),
            _ => (ColumnType::Long, Detail::None),
        },
        MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => (ColumnType::Double, Detail::None),
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            let scale = u32::from(column.decimals());
            let marks = u32::from(scale > 0) + u32::from(!is_unsigned);
            let precision = column.column_length().saturating_sub(marks).max(scale).max(1);
            (ColumnType::Decimal, Detail::Digits { precision, scale })
        }
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => (ColumnType::Date, Detail::Day),
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_DATETIME2 => (ColumnType::Date, Detail::WallClock),
        MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => (ColumnType::Date, Detail::Instant),
        MYSQL_TYPE_TIME | MYSQL_TYPE_TIME2 | MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => (ColumnType::String, Detail::None),
        _ if column.character_set() == BINARY_CHARACTER_SET => (ColumnType::Bytes, Detail::Binary),
        _ => (ColumnType::String, Detail::None),
    };
    Field { detail, ..Field::new(column.name_str(), kind) }
}

fn write_value(value: &Value, column: &Column, field: &Field, out: &mut Vec<u8>) {
    match value {
        Value::NULL => out.extend_from_slice(NULL),
        Value::Bytes(bytes) if field.kind == ColumnType::Bytes => write_bytes(bytes, out),
        Value::Bytes(text) => write_text(text, out),
        Value::Int(number) => write_integer(*number, out),
        Value::UInt(number) => write_integer(*number, out),
        Value::Float(number) => write_float(*number, out),
        Value::Double(number) => write_float(*number, out),
        &Value::Date(year, month, day, hour, minute, second, micros) => {
            write_digits(year, 4, out);
            write_pairs(b'-', [month, day], out);
            if field.detail != Detail::Day {
                write_pairs(b' ', [hour], out);
                write_pairs(b':', [minute, second], out);
                write_fraction(micros, column, out);
            }
        }
        &Value::Time(is_negative, days, hours, minutes, seconds, micros) => {
            let hours = days * 24 + u32::from(hours);
            out.extend(is_negative.then_some(b'-'));
            write_digits(hours, if hours < 100 { 2 } else { 3 }, out);
            write_pairs(b':', [minutes, seconds], out);
            write_fraction(micros, column, out);
        }
    }
}

/// A table's column comes as its bits. An expression, such as `coalesce(flags, 0)`, may come as decimal digits instead.
fn write_bits(bytes: &[u8], column: &Column, out: &mut Vec<u8>) -> Result<(), Fault> {
    let width = column.column_length();
    let bits = bytes.iter().fold(0_u64, |number, &byte| number << 8 | u64::from(byte));
    let may_be_bits = bytes.len() as u32 == width.div_ceil(8) && bits.checked_shr(width).unwrap_or(0) == 0;
    let may_be_digits = bytes.iter().all(u8::is_ascii_digit);
    if may_be_digits && (!may_be_bits || column.flags().contains(ColumnFlags::BINARY_FLAG)) {
        out.extend_from_slice(bytes);
    } else if may_be_digits && column.org_table_ref().is_empty() {
        let name = column.name_str();
        let message = format!("the server doesn't say whether `{name}` holds bits or digits; cast it to `unsigned`");
        return Err(Fault::new(ErrorCode::InvalidConfig, message));
    } else {
        write_integer(bits, out);
    }
    Ok(())
}

fn write_pairs<const N: usize>(mark: u8, numbers: [u8; N], out: &mut Vec<u8>) {
    for number in numbers {
        out.push(mark);
        write_digits(number, 2, out);
    }
}

/// As many decimals as the column declares. An expression may declare none.
fn write_fraction(micros: u32, column: &Column, out: &mut Vec<u8>) {
    let digits = match u32::from(column.decimals()) {
        digits @ ..=MAX_FRACTION_DIGITS => digits,
        _ if micros == 0 => 0,
        _ => MAX_FRACTION_DIGITS,
    };
    if digits > 0 {
        out.push(b'.');
        write_digits(micros / 10_u32.pow(MAX_FRACTION_DIGITS - digits), digits, out);
    }
}

/// None if the offset is needed and can't be known. A null or a zero date gets none.
fn write_offset(value: &Value, zone: SessionZone, wanted: Wanted, out: &mut Vec<u8>) -> Option<()> {
    let &Value::Date(year, month, day, hour, minute, second, _) = value else { return Some(()) };
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
    let Some(time) = date.and_then(|date| date.and_hms_opt(hour.into(), minute.into(), second.into())) else {
        return Some(());
    };
    let offset = match zone {
        SessionZone::Fixed(offset) => offset,
        SessionZone::Named(zone) => match zone.offset_from_local_datetime(&time) {
            LocalResult::Single(offset) => offset.fix(),
            _ => return (wanted != Wanted::Values).then_some(()),
        },
    };
    write!(out, "{offset}").ok()
}

fn ambiguous(field: &Field) -> Fault {
    let message = format!(
        "the column `{}` has a time in the hour that the job's zone repeats, and the server doesn't say which of the two \
         it is; set the job's `timezone` to `UTC`, or cast the column to `datetime`",
        field.name
    );
    Fault::new(ErrorCode::InvalidConfig, message)
}

/// Tells the failures that may pass from those that are the statement's own.
fn fault(error: Error) -> Fault {
    let code = if let Error::Server(error) = &error { error.code } else { 0 };
    let fault = mysql::fault(error);
    match code {
        // A lock, or the statement, took too long.
        1205 | 1969 | 3024 => Fault { kind: ErrorCode::Timeout.into(), ..fault },
        // No disk or memory, a deadlock, or a table that was altered meanwhile.
        1021 | 1037 | 1041 | 1114 | 1213 | 1412 | 1615 => Fault { kind: ErrorCode::Connection.into(), ..fault },
        _ => fault,
    }
}
