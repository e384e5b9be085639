//! What a stored value means, and its text.

use std::io::{self, Write};

use chrono::{Datelike, NaiveDate, TimeDelta};
use longshore_model::ColumnType;
use longshore_records::{Detail, Field};
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

const NANOS_A_SECOND: i128 = 1_000_000_000;
const NANOS_A_DAY: i128 = 86_400 * NANOS_A_SECOND;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;
/// Past the 76 digits of the widest decimal in use.
const MAX_DECIMAL_BYTES: usize = 64;
const MAX_SCALE: u32 = 160;

#[derive(Clone, Copy)]
pub(super) enum Stored<'a> {
    Boolean(bool),
    Integer(i64),
    /// The nanoseconds of the day in two halves, and the Julian day.
    Int96(&'a [u32]),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Boolean,
    Int,
    Long,
    Unsigned32,
    Unsigned64,
    Double,
    Decimal {
        precision: u32,
        scale: u32,
    },
    Day,
    /// With the nanoseconds in its unit.
    Time(i64),
    Timestamp {
        unit: i64,
        is_utc: bool,
    },
    Text,
    Uuid,
    Interval,
    Binary,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        let timestamp = |unit, is_utc| Self::Timestamp { unit: nanos(unit), is_utc };
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(time)), ..) => timestamp(&time.unit, time.is_adjusted_to_u_t_c),
            (Some(LogicalType::Time(time)), ..) => Self::Time(nanos(&time.unit)),
            // A column of nulls alone is stored as integers, but the next file may have anything in it.
            (Some(LogicalType::Unknown), ..) => Self::Text,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (Some(LogicalType::Float16), ..) => Self::Double,
            (_, ConvertedType::DECIMAL, _) => Self::Decimal {
                precision: column.type_precision().unsigned_abs(),
                scale: column.type_scale().unsigned_abs(),
            },
            (_, ConvertedType::DATE, _) => Self::Day,
            (_, ConvertedType::TIME_MILLIS, _) => Self::Time(nanos(&TimeUnit::MILLIS)),
            (_, ConvertedType::TIME_MICROS, _) => Self::Time(nanos(&TimeUnit::MICROS)),
            (_, ConvertedType::TIMESTAMP_MILLIS, _) => timestamp(&TimeUnit::MILLIS, true),
            (_, ConvertedType::TIMESTAMP_MICROS, _) => timestamp(&TimeUnit::MICROS, true),
            (_, ConvertedType::UINT_32, _) => Self::Unsigned32,
            (_, ConvertedType::UINT_64, _) => Self::Unsigned64,
            (_, ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON, _) => Self::Text,
            (_, ConvertedType::INTERVAL, _) => Self::Interval,
            (.., Type::BOOLEAN) => Self::Boolean,
            (.., Type::INT32) => Self::Int,
            (.., Type::INT64) => Self::Long,
            // Its writers differ on whether it is in UTC, and don't say.
            (.., Type::INT96) => timestamp(&TimeUnit::NANOS, false),
            (.., Type::FLOAT | Type::DOUBLE) => Self::Double,
            (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => Self::Binary,
        }
    }

    pub fn field(self, name: &str) -> Field {
        let (kind, detail) = match self {
            Self::Boolean => (ColumnType::Boolean, Detail::None),
            Self::Int => (ColumnType::Int, Detail::None),
            Self::Long | Self::Unsigned32 => (ColumnType::Long, Detail::None),
            Self::Unsigned64 => (ColumnType::Decimal, Detail::Digits { precision: 20, scale: 0 }),
            Self::Double => (ColumnType::Double, Detail::None),
            Self::Decimal { precision, scale } => (ColumnType::Decimal, Detail::Digits { precision, scale }),
            Self::Day => (ColumnType::Date, Detail::Day),
            Self::Timestamp { is_utc: true, .. } => (ColumnType::Date, Detail::Instant),
            Self::Timestamp { is_utc: false, .. } => (ColumnType::Date, Detail::WallClock),
            Self::Time(_) | Self::Text | Self::Uuid | Self::Interval => (ColumnType::String, Detail::None),
            Self::Binary => (ColumnType::Bytes, Detail::Binary),
        };
        Field { detail, ..Field::new(name, kind) }
    }

    /// As a field of a typed row.
    #[inline]
    pub fn write_field(self, value: Stored<'_>, out: &mut Vec<u8>) -> io::Result<()> {
        match (self, value) {
            (Self::Text, Stored::Bytes(text)) => write_escaped(text, out),
            (Self::Binary, Stored::Bytes(bytes)) => write!(out, r"\\x{}", hex::encode(bytes))?,
            (_, Stored::Boolean(flag)) => out.push(if flag { b't' } else { b'f' }),
            _ => self.write_plain(value, out)?,
        }
        Ok(())
    }

    pub fn write_json(self, value: Stored<'_>, out: &mut Vec<u8>) -> io::Result<()> {
        match (self, value) {
            (Self::Text, Stored::Bytes(text)) => write_json_string(text, out),
            // Impala and Hive mark no string as one.
            (Self::Binary, Stored::Bytes(text)) if str::from_utf8(text).is_ok() => write_json_string(text, out),
            (Self::Binary, Stored::Bytes(bytes)) => write!(out, r#""\\x{}""#, hex::encode(bytes))?,
            (_, Stored::Boolean(flag)) => write!(out, "{flag}")?,
            _ => {
                let start = out.len();
                self.write_plain(value, out)?;
                if !(self.field("").kind.is_number() && out.last().is_some_and(u8::is_ascii_digit)) {
                    out.insert(start, b'"');
                    out.push(b'"');
                }
            }
        }
        Ok(())
    }

    /// A value whose text needs no escapes.
    fn write_plain(self, value: Stored<'_>, out: &mut Vec<u8>) -> io::Result<()> {
        let mut digits = itoa::Buffer::new();
        match (self, value) {
            (Self::Int | Self::Long, Stored::Integer(number)) => out.write_all(digits.format(number).as_bytes()),
            (Self::Unsigned32, Stored::Integer(number)) => out.write_all(digits.format(number as u32).as_bytes()),
            (Self::Unsigned64, Stored::Integer(number)) => out.write_all(digits.format(number as u64).as_bytes()),
            (Self::Double, Stored::Float(number)) => write_float(number, out),
            (Self::Double, Stored::Double(number)) => write_float(number, out),
            (Self::Double, Stored::Bytes(&[low, high])) => {
                write_float(half::f16::from_le_bytes([low, high]).to_f32(), out)
            }
            (Self::Decimal { scale, .. }, _) if scale > MAX_SCALE => {
                Err(io::Error::other("a decimal's scale is too large"))
            }
            (Self::Decimal { scale, .. }, Stored::Integer(units)) => write_decimal(digits.format(units), scale, out),
            (Self::Decimal { scale, .. }, Stored::Bytes(bytes @ [first, rest @ ..])) if bytes.len() <= 16 => {
                let units = rest.iter().fold(i128::from(*first as i8), |units, byte| units << 8 | i128::from(*byte));
                write_decimal(digits.format(units), scale, out)
            }
            (Self::Decimal { scale, .. }, Stored::Bytes(bytes)) if bytes.len() <= MAX_DECIMAL_BYTES => {
                write_decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale, out)
            }
            (Self::Day, Stored::Integer(days)) if days.abs() == i64::from(i32::MAX) => write_infinity(days, out),
            (Self::Timestamp { unit: 1000.., .. }, Stored::Integer(units)) if units.saturating_abs() == i64::MAX => {
                write_infinity(units, out)
            }
            (Self::Day, Stored::Integer(days)) => write_day(days, out),
            (Self::Time(unit), Stored::Integer(units @ 0..)) => write_time(i128::from(units) * i128::from(unit), out),
            (Self::Timestamp { unit, is_utc }, Stored::Integer(units)) => {
                write_timestamp(i128::from(units) * i128::from(unit), out)?;
                out.write_all(if is_utc { b"+00" } else { b"" })
            }
            (_, Stored::Int96(&[low, high, day])) => {
                let nanos = (u64::from(high) << 32 | u64::from(low)) as i64;
                write_timestamp((i128::from(day as i32) - JULIAN_DAY_OF_1970) * NANOS_A_DAY + i128::from(nanos), out)
            }
            (Self::Uuid, Stored::Bytes(bytes)) if bytes.len() == 16 => out.write_all(
                [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-").as_bytes(),
            ),
            (Self::Interval, Stored::Bytes(bytes)) if bytes.len() == 12 => {
                let [months, days, millis] = [0, 1, 2].map(|part| u32::from_le_bytes(bytes.as_chunks().0[part]));
                write!(out, "P{months}M{days}DT{}.{:03}S", millis / 1000, millis % 1000)
            }
            _ => Err(io::Error::other("a value is not of its column's type")),
        }
    }
}

fn write_float<F: Copy + Into<f64> + std::fmt::Debug>(number: F, out: &mut Vec<u8>) -> io::Result<()> {
    match number.into() {
        f64::INFINITY => out.write_all(b"Infinity"),
        f64::NEG_INFINITY => out.write_all(b"-Infinity"),
        _ => write!(out, "{number:?}"),
    }
}

/// DuckDB stores an infinite date as the largest number that there is.
fn write_infinity(sign: i64, out: &mut Vec<u8>) -> io::Result<()> {
    out.write_all(if sign < 0 { b"-infinity" } else { b"infinity" })
}

fn write_decimal(units: &str, scale: u32, out: &mut Vec<u8>) -> io::Result<()> {
    let scale = scale as usize;
    let digits = units.trim_start_matches('-').as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend((digits.len() < units.len()).then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.extend((scale > 0).then_some(b'.'));
    out.resize(out.len() + scale - fraction.len(), b'0');
    out.write_all(fraction)
}

/// Any day at all, counted from 1970. The calendar repeats every 400 years.
fn write_day(days: i64, out: &mut Vec<u8>) -> io::Result<()> {
    const DAYS_A_CYCLE: i64 = 146_097;
    let day = NaiveDate::default() + TimeDelta::days(days.rem_euclid(DAYS_A_CYCLE));
    match i64::from(day.year()) + 400 * days.div_euclid(DAYS_A_CYCLE) {
        year @ 0..10_000 => {
            write_pairs([year as u32 / 100, year as u32 % 100], b"", out);
            out.push(b'-');
        }
        year => write!(out, "{year:+05}-")?,
    }
    write_pairs([day.month(), day.day()], b"-", out);
    Ok(())
}

fn write_time(nanos: i128, out: &mut Vec<u8>) -> io::Result<()> {
    if nanos > NANOS_A_DAY {
        return Err(io::Error::other("a time of day is past midnight"));
    }
    let seconds = (nanos as i64 / NANOS_A_SECOND as i64) as u32;
    write_pairs([seconds / 3600, seconds / 60 % 60, seconds % 60], b":", out);
    match nanos as i64 % NANOS_A_SECOND as i64 {
        0 => Ok(()),
        fraction => write!(out, ".{}", format!("{fraction:09}").trim_end_matches('0')),
    }
}

fn write_timestamp(nanos: i128, out: &mut Vec<u8>) -> io::Result<()> {
    write_day(nanos.div_euclid(NANOS_A_DAY) as i64, out)?;
    out.push(b' ');
    write_time(nanos.rem_euclid(NANOS_A_DAY), out)
}

fn write_pairs<const N: usize>(pairs: [u32; N], separator: &[u8], out: &mut Vec<u8>) {
    for (position, pair) in pairs.into_iter().enumerate() {
        out.extend_from_slice(if position > 0 { separator } else { b"" });
        out.extend([b'0' + (pair / 10) as u8, b'0' + (pair % 10) as u8]);
    }
}

/// Text as a field of a typed row.
#[inline]
pub(super) fn write_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr3(b'\\', b'\t', b'\n', text) {
        let letter = match text[at] {
            b'\t' => b't',
            b'\n' => b'n',
            backslash => backslash,
        };
        out.extend_from_slice(&text[..at]);
        out.extend([b'\\', letter]);
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}

/// Invalid bytes are kept, so that the row turns out dirty.
pub(super) fn write_json_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for chunk in text.utf8_chunks() {
        let quoted = serde_json::Value::from(chunk.valid()).to_string();
        out.extend_from_slice(&quoted.as_bytes()[1..quoted.len() - 1]);
        out.extend_from_slice(chunk.invalid());
    }
    out.push(b'"');
}
