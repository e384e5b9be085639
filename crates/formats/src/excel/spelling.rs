//! How each kind of cell is spelled.

use std::io::Write;

use calamine::{DataRef, ExcelDateTime};
use chrono::{NaiveDate, NaiveTime, TimeDelta};
use longshore_records::DateValue;

use super::workbook::Cell;
use crate::cells::{NO_RESULT, UNUSUAL, is_text, write_text};

/// What a spreadsheet keeps of a number.
const DIGITS: usize = 15;
const FIRST_TOO_LONG: f64 = 1e15;
const MILLION: u64 = 1_000_000;
const MILLIS_A_DAY: i64 = 86_400_000;

#[inline]
pub(super) fn write_cell(cell: Cell<'_>, counts_from_1904: bool, out: &mut Vec<u8>) {
    match cell {
        None => write_unusual(NO_RESULT, out),
        Some(DataRef::Empty) => {}
        Some(DataRef::SharedString(text)) => write_text(text, out),
        Some(DataRef::String(text)) => write_text(text, out),
        Some(DataRef::Int(number)) => write_number(*number as f64, out),
        Some(DataRef::Float(number)) => write_number(*number, out),
        Some(DataRef::Bool(flag)) => write_text(if *flag { "true" } else { "false" }, out),
        Some(DataRef::DateTime(date)) => write_date(date, counts_from_1904, out),
        Some(DataRef::DateTimeIso(text)) => write_iso_date(text, out),
        Some(DataRef::DurationIso(text)) => match iso_duration_millis(text) {
            Some(millis) => write_duration(millis, out),
            None => write_text(text, out),
        },
        Some(DataRef::Error(error)) => write_unusual(&error.to_string(), out),
    }
}

fn write_unusual(text: &str, out: &mut Vec<u8>) {
    out.push(UNUSUAL);
    out.extend(text.bytes().filter(|byte| !matches!(byte, b',' | b'"' | b'\\' | b'\r' | b'\n')));
}

#[inline]
fn write_number(number: f64, out: &mut Vec<u8>) {
    if number.abs() < FIRST_TOO_LONG && number.fract() == 0.0 {
        return out.extend_from_slice(itoa::Buffer::new().format(number as i64).as_bytes());
    }
    // A number with few decimals needs no search for the shortest digits.
    let millionths = (number * MILLION as f64).round();
    if millionths.abs() < FIRST_TOO_LONG && millionths / MILLION as f64 == number {
        let millionths = millionths.abs() as u64;
        out.extend((number < 0.0).then_some(b'-'));
        out.extend_from_slice(itoa::Buffer::new().format(millionths / MILLION).as_bytes());
        out.push(b'.');
        let mut decimals = itoa::Buffer::new();
        let decimals = decimals.format(MILLION + millionths % MILLION).trim_end_matches('0');
        return out.extend_from_slice(&decimals.as_bytes()[1..]);
    }
    let rounded: f64 = format!("{number:.0$E}", DIGITS - 1).parse().unwrap_or(number);
    match rounded.abs() {
        size if !size.is_finite() => write_unusual("#NUM!", out),
        FIRST_TOO_LONG.. => write_unusual(&format!("{rounded:E}").replace('E', "E+"), out),
        ..1e-20 => out.extend(format!("{rounded:E}").bytes()),
        _ => out.extend(rounded.to_string().bytes()),
    }
}

/// The library would move a date that is out of range to the nearest that is not.
fn write_date(date: &ExcelDateTime, counts_from_1904: bool, out: &mut Vec<u8>) {
    const LEAP_DAY_1900: i64 = 60;
    let serial = date.as_f64();
    let millis = (serial * MILLIS_A_DAY as f64).round() as i64;
    if serial.abs() < 1e9 && (date.is_duration() || (0..MILLIS_A_DAY).contains(&millis)) {
        return write_duration(millis, out);
    }
    let days = millis / MILLIS_A_DAY;
    // Excel counts a 29 February 1900, which there never was.
    let day_zero = match (counts_from_1904, days) {
        (true, _) => NaiveDate::from_ymd_opt(1904, 1, 1),
        (false, ..LEAP_DAY_1900) => NaiveDate::from_ymd_opt(1899, 12, 31),
        (false, LEAP_DAY_1900) => None,
        (false, _) => NaiveDate::from_ymd_opt(1899, 12, 30),
    };
    let day = day_zero.filter(|_| days > 0).and_then(|zero| zero.checked_add_signed(TimeDelta::try_days(days)?));
    let Some(date) = day.filter(|day| Some(*day) < NaiveDate::from_ymd_opt(10_000, 1, 1)) else {
        return write_unusual(&format!("#DATE({serial})"), out);
    };
    let time = Some(millis % MILLIS_A_DAY).filter(|&millis| millis > 0);
    let value = DateValue {
        date,
        time: time.map(|millis| NaiveTime::MIN + TimeDelta::milliseconds(millis)),
        fraction_digits: if millis % 1000 == 0 { 0 } else { 3 },
        offset: None,
    };
    value.write_text(chrono_tz::UTC, out);
}

/// A time of day, or a span such as `36:00:00`.
fn write_duration(millis: i64, out: &mut Vec<u8>) {
    let sign = if millis < 0 { "-" } else { "" };
    let seconds = millis.abs() / 1000;
    let fraction = if millis % 1000 == 0 { String::new() } else { format!(".{:03}", millis.abs() % 1000) };
    let written = write!(out, "{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    written.expect("a Vec takes any bytes");
}

fn write_iso_date(text: &str, out: &mut Vec<u8>) {
    let spaced = text.trim_end_matches('Z').replacen('T', " ", 1);
    let spaced = spaced.strip_suffix(".000").unwrap_or(&spaced);
    let spaced = spaced.strip_suffix(" 00:00:00").unwrap_or(spaced).trim_start();
    if is_text(spaced) || spaced.starts_with(UNUSUAL as char) {
        write_text(text, out)
    } else {
        out.extend(spaced.bytes())
    }
}

/// Reads `PT08H30M00.5S` and `P1DT2H`.
fn iso_duration_millis(text: &str) -> Option<i64> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (days, time) = unsigned.strip_prefix('P')?.split_once('T')?;
    let mut millis =
        if days.is_empty() { 0.0 } else { days.strip_suffix('D')?.parse::<f64>().ok()? * MILLIS_A_DAY as f64 };
    let mut rest = time;
    for (letter, unit) in [('H', 3_600_000.0), ('M', 60_000.0), ('S', 1000.0)] {
        if let Some((count, after)) = rest.split_once(letter) {
            millis += count.parse::<f64>().ok()? * unit;
            rest = after;
        }
    }
    (rest.is_empty() && millis.abs() < FIRST_TOO_LONG).then_some((sign * millis).round() as i64)
}
