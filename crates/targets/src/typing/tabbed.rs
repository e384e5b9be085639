//! Cells as the tab-separated text that PostgreSQL's `COPY` and MySQL's `LOAD DATA` both read.

use std::io::Write;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use chrono_tz::Tz;
use longshore_records::{DateValue, Decimal};

use super::cell::Cell;

/// Appends one field and its tab. An instant is written with no offset.
#[inline]
pub fn write_tabbed(cell: Cell<'_>, out: &mut Vec<u8>) {
    match cell {
        Cell::Null => out.extend_from_slice(b"\\N"),
        Cell::Integer(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Cell::Float(number) => drop(write!(out, "{number:e}")),
        Cell::Decimal(number) => write_decimal(number, out),
        Cell::Boolean(flag) => out.push(b'0' + u8::from(flag)),
        Cell::Date(date) => write_date(date, None, out),
        Cell::Timestamp(time) | Cell::Instant(time) => write_timestamp(time, out),
        Cell::Text(text) | Cell::Bytes(text) => write_escaped(text, out),
    }
    out.push(b'\t');
}

/// Turns the tab after a row's last field into its line end.
#[inline]
pub fn close_tabbed_row(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}

fn write_decimal(number: Decimal<'_>, out: &mut Vec<u8>) {
    // Zero may come with any exponent at all, and servers refuse large ones.
    let is_odd_zero = number.exponent() != 0 && number.powers().is_none();
    out.extend_from_slice(if is_odd_zero { b"0" } else { number.text().as_bytes() });
}

fn write_timestamp(time: NaiveDateTime, out: &mut Vec<u8>) {
    write_date(time.date(), Some(time.time()), out);
}

fn write_date(date: NaiveDate, time: Option<NaiveTime>, out: &mut Vec<u8>) {
    let fraction_digits = if time.is_some_and(|time| time.nanosecond() != 0) { 6 } else { 0 };
    DateValue { date, time, fraction_digits, offset: None }.write_text(Tz::UTC, out);
}

#[inline]
fn write_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r' | 0)) {
        let letter = match text[at] {
            b'\t' => b't',
            b'\n' => b'n',
            b'\r' => b'r',
            0 => b'0',
            backslash => backslash,
        };
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(&[b'\\', letter]);
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}
