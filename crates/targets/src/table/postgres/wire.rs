//! Rows as `COPY` reads them.
//!
//! The binary format spares the server all parsing, and loads about twice as fast. One `COPY` has one format, so a
//! single column of a type that is not spelled here puts the whole load on text.

use std::sync::Arc;

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};
use longshore_db::Column;
use longshore_db::postgres::NUMERIC_DECIMALS;
use longshore_records::{Decimal, Encoder};

use crate::table::encoder::{self, Wire};
use crate::table::plan::Plan;
use crate::typing::{Cell, Misfit, close_tabbed_row, write_tabbed};

pub const BINARY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

pub fn encoder(plan: Arc<Plan>) -> Box<dyn Encoder> {
    match layouts(&plan) {
        Some(layouts) => encoder::encoder(plan, Binary { layouts }),
        None => encoder::encoder(plan, Text),
    }
}

pub fn is_binary(plan: &Plan) -> bool {
    layouts(plan).is_some()
}

/// What a cell alone does not tell about its binary form.
#[derive(Clone, Copy)]
enum Layout {
    Plain,
    TwoBytes,
    FourBytes,
    Jsonb,
    Uuid,
}

fn layouts(plan: &Plan) -> Option<Vec<Layout>> {
    let layout = |base_type: &str| match base_type {
        "int2" => Some(Layout::TwoBytes),
        "int4" | "float4" => Some(Layout::FourBytes),
        "jsonb" => Some(Layout::Jsonb),
        "uuid" => Some(Layout::Uuid),
        "int8" | "float8" | "numeric" | "bool" | "date" | "timestamp" | "timestamptz" | "text" | "varchar"
        | "bpchar" | "bytea" | "json" | "anyenum" => Some(Layout::Plain),
        _ => None,
    };
    plan.slots.iter().map(|slot| layout(&slot.column.base_type)).collect()
}

struct Binary {
    layouts: Vec<Layout>,
}

impl Wire for Binary {
    #[inline]
    fn open_row(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&(self.layouts.len() as u16).to_be_bytes());
    }

    #[inline(always)]
    fn cell(&self, slot: usize, _: &Column, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Misfit> {
        match (cell, self.layouts[slot]) {
            (Cell::Null, _) => out.extend_from_slice(&(-1i32).to_be_bytes()),
            (Cell::Integer(number), Layout::TwoBytes) => field(&(number as i16).to_be_bytes(), out),
            (Cell::Integer(number), Layout::FourBytes) => field(&(number as i32).to_be_bytes(), out),
            (Cell::Integer(number), _) => field(&number.to_be_bytes(), out),
            (Cell::Float(number), Layout::FourBytes) => field(&(number as f32).to_be_bytes(), out),
            (Cell::Float(number), _) => field(&number.to_be_bytes(), out),
            (Cell::Decimal(number), _) => numeric(number, out),
            (Cell::Boolean(flag), _) => field(&[flag.into()], out),
            (Cell::Date(date), _) => field(&days(date).to_be_bytes(), out),
            (Cell::Timestamp(time) | Cell::Instant(time), _) => field(&microseconds(time).to_be_bytes(), out),
            (Cell::Text(text), Layout::Uuid) => {
                field(&uuid(text).ok_or(Misfit::Is("is not a UUID, as it must be in"))?, out)
            }
            (Cell::Text(text), Layout::Jsonb) => {
                const VERSION: u8 = 1;
                out.extend_from_slice(&(text.len() as u32 + 1).to_be_bytes());
                out.push(VERSION);
                out.extend_from_slice(without_nul(text)?);
            }
            (Cell::Text(text), _) => field(without_nul(text)?, out),
            (Cell::Bytes(bytes), _) => field(bytes, out),
        }
        Ok(())
    }
}

/// The fields of a binary row, each with its length in front, as an array holds its elements too.
pub fn fields(row: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = &row[2..];
    std::iter::from_fn(move || {
        let length = i32::from_be_bytes(*rest.first_chunk()?).max(0) as usize;
        rest.split_off(..4 + length)
    })
}

#[inline(always)]
fn field(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
    out.extend_from_slice(bytes);
}

#[inline]
fn without_nul(text: &[u8]) -> Result<&[u8], Misfit> {
    if memchr::memchr(0, text).is_some() { Err(Misfit::Is("holds a NUL, which can't be stored in")) } else { Ok(text) }
}

/// Since 2000-01-01.
#[inline]
fn days(date: NaiveDate) -> i32 {
    date.num_days_from_ce() - 730_120
}

#[inline]
fn microseconds(time: NaiveDateTime) -> i64 {
    let seconds = i64::from(days(time.date())) * 86_400 + i64::from(time.num_seconds_from_midnight());
    seconds * 1_000_000 + i64::from(time.nanosecond() / 1000)
}

/// Digits in base 10,000. The server drops zero groups at either end.
#[inline]
fn numeric(number: Decimal<'_>, out: &mut Vec<u8>) {
    const SHORT: usize = 100;
    if number.exponent() != 0 || number.text().len() > SHORT {
        return any_numeric(number, out);
    }
    let integer = number.integer().rchunks(4);
    let fraction = number.fraction().chunks(4);
    numeric_head(number, (integer.len() + fraction.len()) as i32, integer.len() as i32 - 1, out);
    let group = |digits: &[u8]| digits.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0'));
    for digits in integer.rev() {
        out.extend_from_slice(&group(digits).to_be_bytes());
    }
    for digits in fraction {
        out.extend_from_slice(&(group(digits) * [1000, 100, 10, 1][digits.len() - 1]).to_be_bytes());
    }
}

fn any_numeric(number: Decimal<'_>, out: &mut Vec<u8>) {
    let (first, last) = number.powers().map_or((0, 1), |(first, last)| (first.div_euclid(4), last.div_euclid(4)));
    numeric_head(number, first - last + 1, first, out);
    for group in (last..=first).rev() {
        let digits = [3, 2, 1, 0].map(|place| u16::from(number.digit(4 * group + place)));
        out.extend_from_slice(&digits.into_iter().fold(0, |sum, digit| sum * 10 + digit).to_be_bytes());
    }
}

/// The field's length, the count of groups, the power of the first, the sign and the decimals shown.
#[inline]
fn numeric_head(number: Decimal<'_>, groups: i32, first: i32, out: &mut Vec<u8>) {
    const NEGATIVE: i32 = 0x4000;
    let sign = if number.is_negative() { NEGATIVE } else { 0 };
    let shown = (number.fraction().len() as i32 - number.exponent()).clamp(0, NUMERIC_DECIMALS);
    out.extend_from_slice(&(8 + 2 * groups).to_be_bytes());
    out.extend_from_slice([groups, first, sign, shown].map(|part| (part as u16).to_be_bytes()).as_flattened());
}

/// 32 hexadecimal digits, with the hyphens and braces that PostgreSQL allows.
fn uuid(text: &[u8]) -> Option<[u8; 16]> {
    let bare = text.strip_prefix(b"{").and_then(|inside| inside.strip_suffix(b"}")).unwrap_or(text);
    let mut digits = bare.iter().filter(|&&byte| byte != b'-').map(|&byte| char::from(byte).to_digit(16));
    let number = (0..32).try_fold(0u128, |number, _| Some(number << 4 | u128::from(digits.next()??)))?;
    digits.next().is_none().then(|| number.to_be_bytes())
}

struct Text;

impl Wire for Text {
    #[inline]
    fn cell(&self, _: usize, _: &Column, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Misfit> {
        match cell {
            Cell::Instant(_) => {
                write_tabbed(cell, out);
                out.insert(out.len() - 1, b'Z');
            }
            Cell::Float(f64::INFINITY) => write_tabbed(Cell::Text(b"Infinity"), out),
            Cell::Float(f64::NEG_INFINITY) => write_tabbed(Cell::Text(b"-Infinity"), out),
            Cell::Text(text) => write_tabbed(Cell::Text(without_nul(text)?), out),
            Cell::Bytes(bytes) => {
                let digit = |half: u8| b"0123456789abcdef"[usize::from(half)];
                out.extend_from_slice(br"\\x");
                out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
                out.push(b'\t');
            }
            _ => write_tabbed(cell, out),
        }
        Ok(())
    }

    fn close_row(&self, out: &mut Vec<u8>) {
        close_tabbed_row(out);
    }
}
