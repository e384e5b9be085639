//! Values as Excel's cells, and the bytes in which those go from the encoder to the sheet.

use std::sync::Arc;

use chrono::{Datelike, NaiveDate, Timelike};
use chrono_tz::Tz;
use longshore_records::{DateValue, Decimal, Encoder, Refusal, Value};

use crate::output::OutputColumn;

/// Excel keeps no more of a number.
pub const MAX_DIGITS: u8 = 15;
pub const MAX_TEXT_UNITS: usize = 32_767;
/// Day 0, for days after February 1900. Excel takes that year for a leap year, so earlier days go as text.
const EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1899, 12, 30).unwrap();
const FIRST_SOUND_DAY: i32 = 61;

/// A number's style is its count of decimals, or one of these.
pub const GENERAL: u8 = MAX_DIGITS + 1;
pub const DAY: u8 = GENERAL + 1;
pub const SECONDS: u8 = GENERAL + 2;
pub const MILLISECONDS: u8 = GENERAL + 3;
const EMPTY: u8 = 252;
const FALSE: u8 = 253;
const TRUE: u8 = 254;
const TEXT: u8 = 255;

pub enum Cell<'a> {
    Empty,
    Boolean(bool),
    Text(&'a str),
    Number { value: f64, style: u8 },
}

impl<'a> Cell<'a> {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Empty => out.push(EMPTY),
            Self::Boolean(flag) => out.push(if flag { TRUE } else { FALSE }),
            Self::Text(text) => {
                out.push(TEXT);
                out.extend_from_slice(&(text.len() as u32).to_le_bytes());
                out.extend_from_slice(text.as_bytes());
            }
            Self::Number { value, style } => {
                out.push(style);
                out.extend_from_slice(&value.to_le_bytes());
            }
        }
    }

    /// Takes the first cell off what an encoder wrote.
    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        Some(match *bytes.split_off_first()? {
            EMPTY => Self::Empty,
            tag @ (FALSE | TRUE) => Self::Boolean(tag == TRUE),
            TEXT => {
                let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
                Self::Text(str::from_utf8(bytes.split_off(..length as usize)?).ok()?)
            }
            style => Self::Number { value: f64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?), style },
        })
    }
}

pub struct CellEncoder {
    pub columns: Arc<[OutputColumn]>,
    pub zone: Tz,
    pub spelled: Vec<u8>,
}

impl Encoder for CellEncoder {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        for column in self.columns.iter() {
            let value = row[column.position];
            let cell = match typed(value, self.zone) {
                Some(cell) => cell,
                None => {
                    self.spelled.clear();
                    value.write_text(self.zone, &mut self.spelled);
                    Cell::Text(column.as_text(&self.spelled)?)
                }
            };
            if matches!(cell, Cell::Text(text) if is_too_long(text)) {
                let reason = "is longer than the 32,767 characters of an Excel cell; write CSV or Parquet instead";
                return Err(column.refusal(reason));
            }
            cell.write(out);
        }
        Ok(())
    }
}

pub fn is_too_long(text: &str) -> bool {
    text.len() > MAX_TEXT_UNITS && text.encode_utf16().count() > MAX_TEXT_UNITS
}

/// None for a value that only text keeps whole.
fn typed(value: Value<'_>, zone: Tz) -> Option<Cell<'_>> {
    const LARGEST_POWER: i32 = 300;
    match value {
        Value::Null => Some(Cell::Empty),
        Value::Text(text) => Some(Cell::Text(text)),
        Value::Boolean(flag) => Some(Cell::Boolean(flag)),
        Value::Long(number) if number.unsigned_abs() < 10u64.pow(MAX_DIGITS.into()) => {
            Some(Cell::Number { value: number as f64, style: 0 })
        }
        Value::Decimal(number) => {
            let decimals = u8::try_from(number.fraction().len()).ok();
            let style = decimals.filter(|&decimals| decimals <= MAX_DIGITS && number.exponent() == 0);
            exact(number, i32::from(MAX_DIGITS), style.unwrap_or(GENERAL))
        }
        Value::Double(text) => exact(Decimal::parse(text)?, LARGEST_POWER, GENERAL),
        Value::Date(date) => serial(date, zone),
        Value::Long(_) | Value::Bytes(_) => None,
    }
}

/// A number below ten to the power `limit`, whose digits Excel keeps.
fn exact(number: Decimal<'_>, limit: i32, style: u8) -> Option<Cell<'static>> {
    const SMALLEST_POWER: i32 = -300;
    let (first, last) = number.powers().unwrap_or_default();
    let fits = first - last < i32::from(MAX_DIGITS) && first < limit && last >= SMALLEST_POWER;
    Some(Cell::Number { value: number.text().parse().ok().filter(|_| fits)?, style })
}

/// Days and their fraction. A double has room for microseconds in the years around ours, and for no more.
fn serial(date: DateValue, zone: Tz) -> Option<Cell<'static>> {
    const MICROSECONDS_A_DAY: f64 = 86_400e6;
    let time = date.wall_clock(zone);
    let day = time.num_days_from_ce() - EPOCH.num_days_from_ce();
    let nanos = time.nanosecond();
    let step = if day < 1 << 16 { 1000 } else { 1_000_000 };
    if day < FIRST_SOUND_DAY || time.year() > 9999 || !nanos.is_multiple_of(step) {
        return None;
    }
    let micros = f64::from(time.num_seconds_from_midnight()) * 1e6 + f64::from(nanos / 1000);
    let style = match nanos {
        _ if date.time.is_none() && date.offset.is_none() => DAY,
        0 => SECONDS,
        _ => MILLISECONDS,
    };
    Some(Cell::Number { value: f64::from(day) + micros / MICROSECONDS_A_DAY, style })
}
