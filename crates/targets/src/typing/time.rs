//! Times of day, and MySQL's spans of hours.
//!
//! They are read here because servers guess: MySQL takes `0830` for eight and a half minutes, PostgreSQL takes
//! `08:30.5` for the same, and PostgreSQL drops an offset.

use std::io::Write;

use chrono::{Offset, Timelike, Utc};
use longshore_db::Clock;
use longshore_records::{Notation, Value};

use super::Rules;
use super::cell::Misfit;

const SECOND: i64 = 1_000_000_000;
const HOUR: i64 = 3600 * SECOND;
const DAY: i64 = 24 * HOUR;

struct Time<'a> {
    nanoseconds: i64,
    /// As written, or empty.
    offset: &'a str,
}

/// Spells the value as `08:30:00`, perhaps with decimals, which every server reads in one way.
pub fn fit<'a>(
    value: Value<'a>,
    decimals: i32,
    clock: Clock,
    notation: &Notation,
    rules: &Rules,
    out: &'a mut Vec<u8>,
) -> Result<&'a [u8], Misfit> {
    if let Value::Text(text) = value
        && clock != Clock::ZonedDay
        && is_plain(text.as_bytes(), decimals)
    {
        return Ok(text.as_bytes());
    }
    let mut text = Vec::new();
    value.write_text(rules.zone, &mut text);
    let text = String::from_utf8_lossy(&text);
    let time = match read(text.trim(), clock) {
        Some(time) => time,
        None => of_date(value, notation, rules)?,
    };
    if !time.offset.is_empty() && clock != Clock::ZonedDay {
        return Err(Misfit::Is("has an offset, which has no place in"));
    }
    let step = 10_i64.pow(9 - decimals.clamp(0, 6) as u32);
    let size = (time.nanoseconds.abs() + step / 2) / step * step;
    if size != time.nanoseconds.abs() && !rules.allow_rounding {
        return Err(Misfit::WouldLose("decimals of a second"));
    }
    if size > DAY && clock != Clock::Span {
        return Err(Misfit::OutOfRange);
    }
    let sign = if time.nanoseconds < 0 { "-" } else { "" };
    let seconds = size / SECOND;
    out.clear();
    write!(out, "{sign}{:02}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60, size % SECOND / 1000)
        .ok();
    match (clock, time.offset) {
        (Clock::ZonedDay, "") => write!(out, "{}", Utc::now().with_timezone(&rules.zone).offset().fix()).ok(),
        (_, offset) => write!(out, "{offset}").ok(),
    };
    Ok(out)
}

/// Whether it is so spelled already, and fits.
fn is_plain(text: &[u8], decimals: i32) -> bool {
    let [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', rest @ ..] = text
    else {
        return false;
    };
    let fits =
        |fraction: &[u8]| (1..=decimals as usize).contains(&fraction.len()) && fraction.iter().all(u8::is_ascii_digit);
    text < b"24".as_slice() && (rest.is_empty() || rest.strip_prefix(b".").is_some_and(fits))
}

fn of_date(value: Value<'_>, notation: &Notation, rules: &Rules) -> Result<Time<'static>, Misfit> {
    let date = notation.to_date(value, &mut String::new());
    let date = date.map_err(|_| Misfit::Is("is not a time such as `08:30` or `08:30:00`, as it must be in"))?;
    if !rules.allow_rounding {
        return Err(Misfit::WouldLose("its date"));
    }
    let time = date.wall_clock(rules.zone).time();
    let nanoseconds = i64::from(time.num_seconds_from_midnight()) * SECOND + i64::from(time.nanosecond());
    Ok(Time { nanoseconds, offset: "" })
}

fn read(text: &str, clock: Clock) -> Option<Time<'_>> {
    if clock != Clock::Span {
        return read_unsigned(text);
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let with_days = unsigned.split_once(' ').and_then(|(days, rest)| Some((digits(days, 2)?, rest)));
    let (days, rest) = with_days.unwrap_or((0, unsigned));
    let time = read_unsigned(rest)?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some(Time { nanoseconds: sign * (days * DAY + time.nanoseconds), ..time })
}

/// `8:30`, `08:30:00.5` or `083000`, then perhaps `AM` or `PM`, then perhaps an offset.
fn read_unsigned(text: &str) -> Option<Time<'_>> {
    let end = text.find(|letter: char| !letter.is_ascii_digit() && !":.".contains(letter)).unwrap_or(text.len());
    let (numbers, rest) = text.split_at(end);
    let (whole, fraction) = numbers.split_once('.').unwrap_or((numbers, "0"));
    let [hours, minutes, seconds] = match whole.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, seconds] => [hours, minutes, seconds],
        [hours, minutes] if whole == numbers => [hours, minutes, "0"],
        [compact] if compact.len() == 6 => [&compact[..2], &compact[2..4], &compact[4..]],
        _ => return None,
    };
    let sixtieths = |text| digits(text, 2).filter(|&number| number < 60);
    let seconds = sixtieths(minutes)? * 60 + sixtieths(seconds)?;
    let nanoseconds = digits(fraction, 9)? * 10_i64.pow(9 - fraction.len() as u32);

    let rest = rest.trim_start();
    let hours = digits(hours, 3)?;
    let (hours, offset) = match rest.get(..2).map(str::to_ascii_uppercase).as_deref() {
        Some("AM" | "PM") if !(1..=12).contains(&hours) => return None,
        Some("AM") => (hours % 12, rest[2..].trim_start()),
        Some("PM") => (hours % 12 + 12, rest[2..].trim_start()),
        _ => (hours, rest),
    };
    let is_offset = match offset.strip_prefix(['+', '-']) {
        Some(size) => size.split(':').all(|part| digits(part, 4).is_some()),
        None => matches!(offset, "" | "Z" | "UTC"),
    };
    is_offset.then_some(Time { nanoseconds: hours * HOUR + seconds * SECOND + nanoseconds, offset })
}

fn digits(text: &str, max: usize) -> Option<i64> {
    let is_plain = text.len() <= max && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| is_plain)
}
