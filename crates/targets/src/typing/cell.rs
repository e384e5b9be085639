//! Fitting a value to its column.
//!
//! Databases round, cut and replace values without a word, so whatever a column would change is refused here. That
//! also spares most bad rows a trip to the server.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Offset, SubsecRound, TimeZone, Timelike};
use chrono_tz::Tz;
use longshore_db::{Currency, Kind, Length, Syntax};
use longshore_records::{DateValue, Decimal, Notation, Value};

use super::Rules;
use super::number::{reads_back, rounded};
use super::{interval, json, time};

/// A value that its column holds unchanged.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Float(f64),
    Decimal(Decimal<'a>),
    Boolean(bool),
    Date(NaiveDate),
    /// A time on the job's wall clock.
    Timestamp(NaiveDateTime),
    /// A time in UTC, for a zoned column.
    Instant(NaiveDateTime),
    /// UTF-8.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
}

/// Why a value has no place in its column.
pub enum Misfit {
    /// It is not of the column's type, for this reason.
    Unreadable(String),
    OutOfRange,
    WouldLose(&'static str),
    /// Words that go between the value and the column, such as "is too long for".
    Is(&'static str),
}

impl From<String> for Misfit {
    fn from(reason: String) -> Self {
        Self::Unreadable(reason)
    }
}

/// Room for rewritten values, kept from row to row.
#[derive(Default)]
pub struct Scratch {
    read: String,
    rounded: String,
    text: Vec<u8>,
}

/// Does what [`fit`] does for a value that has its column's type and plainly fits, as most do.
#[inline(always)]
pub fn fit_usual<'a>(value: &Value<'a>, kind: &Kind) -> Option<Cell<'a>> {
    match (value, kind) {
        (Value::Text(text), Kind::Text(Length::Unlimited)) => Some(Cell::Text(text.as_bytes())),
        (Value::Text(text), Kind::Text(Length::Characters(max) | Length::Bytes(max))) if text.len() <= *max => {
            Some(Cell::Text(text.as_bytes()))
        }
        (Value::Long(number), Kind::Integer { min, max }) if (min..=max).contains(&number) => {
            Some(Cell::Integer(*number))
        }
        (Value::Decimal(number), Kind::Decimal { whole, decimals })
            if number.exponent() == 0
                && number.integer().len() as i32 <= *whole
                && number.fraction().len() as i32 <= *decimals =>
        {
            Some(Cell::Decimal(*number))
        }
        (Value::Double(text), Kind::Float { single: false, decimals: None }) => {
            fast_float2::parse(text).ok().filter(|number: &f64| number.is_normal()).map(Cell::Float)
        }
        (Value::Boolean(flag), Kind::Boolean) => Some(Cell::Boolean(*flag)),
        (Value::Date(DateValue { date, time: None, offset: None, .. }), Kind::Date) => Some(Cell::Date(*date)),
        (
            Value::Date(DateValue { date, time: Some(time), offset: None, fraction_digits }),
            Kind::Timestamp { decimals, zoned: false },
        ) if i32::from(*fraction_digits) <= *decimals => Some(Cell::Timestamp(date.and_time(*time))),
        _ => None,
    }
}

#[inline(always)]
pub fn fit<'a>(
    value: Value<'a>,
    kind: Kind,
    notation: &Notation,
    rules: &Rules,
    scratch: &'a mut Scratch,
) -> Result<Cell<'a>, Misfit> {
    let rounding = rules.allow_rounding;
    Ok(match (kind, value) {
        (_, Value::Null) => Cell::Null,
        (Kind::Text(length), _) => Cell::Text(within(length, text_of(value, rules, &mut scratch.text))?),
        (Kind::Any, Value::Text(text)) => Cell::Text(text.as_bytes()),
        _ if value.is_blank() => Cell::Null,
        (Kind::Integer { min, max }, _) => in_range(integer(value, notation, rounding, scratch)?, min, max)?,
        (Kind::Flag { min, max }, _) => match notation.to_boolean(value, &mut scratch.read) {
            Ok(flag) => Cell::Integer(flag.into()),
            Err(_) => in_range(integer(value, notation, rounding, scratch)?, min, max)?,
        },
        (Kind::Float { single, decimals }, _) => {
            Cell::Float(float(value, single, decimals, notation, rounding, scratch)?)
        }
        (Kind::Decimal { whole, decimals }, _) => {
            Cell::Decimal(decimal(value, whole, decimals, notation, rounding, scratch)?)
        }
        (Kind::Number, _) => number(value, notation, rounding, scratch)?,
        (Kind::Boolean, _) => Cell::Boolean(notation.to_boolean(value, &mut scratch.read)?),
        (Kind::Date, _) => match notation.to_date(value, &mut scratch.read)?.wall_clock(rules.zone) {
            time if rounding || time.time() == NaiveTime::MIN => Cell::Date(time.date()),
            _ => return Err(Misfit::WouldLose("its time of day")),
        },
        (Kind::Timestamp { decimals, zoned }, _) => {
            let date = notation.to_date(value, &mut scratch.read)?;
            if zoned {
                Cell::Instant(to_precision(in_utc(date, rules.zone)?, decimals, rounding)?)
            } else {
                Cell::Timestamp(to_precision(date.wall_clock(rules.zone), decimals, rounding)?)
            }
        }
        (Kind::DateText, _) => {
            Cell::Text(text_of(Value::Date(notation.to_date(value, &mut scratch.read)?), rules, &mut scratch.text))
        }
        (Kind::Bytes(length), Value::Text(text)) if rules.decode_hex => {
            Cell::Bytes(within(length, from_hex(text, &mut scratch.text)?)?)
        }
        (Kind::Bytes(length), _) => Cell::Bytes(within(length, text_of(value, rules, &mut scratch.text))?),
        (Kind::Any, Value::Long(number)) => Cell::Integer(number),
        (Kind::Any, Value::Double(_)) => Cell::Float(notation.to_double(value, &mut scratch.read)?),
        (Kind::Any, Value::Boolean(flag)) => Cell::Boolean(flag),
        (Kind::Any, Value::Bytes(bytes)) => Cell::Bytes(bytes),
        (Kind::Any, _) => Cell::Text(text_of(value, rules, &mut scratch.text)),
        (Kind::Time { decimals, clock }, _) => {
            Cell::Text(time::fit(value, decimals, clock, notation, rules, &mut scratch.text)?)
        }
        (Kind::Money(currency), _) => Cell::Text(money(value, currency, notation, rounding, scratch)?),
        (Kind::Interval { last_field, decimals }, _) => {
            let text = text_of(value, rules, &mut scratch.text).trim_ascii();
            interval::check(text, last_field, decimals, rounding)?;
            Cell::Text(text)
        }
        (Kind::Json { has_doubles }, _) => {
            let text = text_of(value, rules, &mut scratch.text).trim_ascii();
            json::check(text, has_doubles && !rounding, &mut scratch.read)?;
            Cell::Text(text)
        }
        // SQLite stores the text itself, spaces and all.
        (Kind::Other, _) if rules.syntax == Syntax::Sqlite => Cell::Text(text_of(value, rules, &mut scratch.text)),
        (Kind::Other, _) => Cell::Text(text_of(value, rules, &mut scratch.text).trim_ascii()),
    })
}

/// A time with no offset is read in `zone`. One that clocks showed twice is the earlier.
#[inline]
fn in_utc(date: DateValue, zone: Tz) -> Result<NaiveDateTime, Misfit> {
    let Some(time) = date.time.filter(|_| date.offset.is_none()) else { return Ok(date.instant(zone).naive_utc()) };
    let local = date.date.and_time(time);
    let offset = zone
        .offset_from_local_datetime(&local)
        .earliest()
        .ok_or_else(|| format!("{local} never was in {zone}, whose clocks skipped it; check the job's `timezone`"))?;
    Ok(local - offset.fix())
}

/// Spelled for the server's locale, which would take any other mark for a separator of thousands.
fn money<'a>(
    value: Value<'_>,
    currency: Currency,
    notation: &Notation,
    rounding: bool,
    scratch: &'a mut Scratch,
) -> Result<&'a [u8], Misfit> {
    const DIGITS: i32 = 19;
    let bare = match (value, currency.symbol) {
        (Value::Text(text), Some(symbol)) if text.contains(symbol) => Some(text.replacen(symbol, "", 1)),
        _ => None,
    };
    let mut text = std::mem::take(&mut scratch.text);
    let value = bare.as_deref().map_or(value, Value::Text);
    let amount = decimal(value, DIGITS, currency.decimals, notation, rounding, scratch)?;
    text.clear();
    // Brackets mean a negative amount in every locale.
    text.extend(amount.is_negative().then_some(b'('));
    for power in (-currency.decimals..=amount.powers().map_or(0, |(first, _)| first.max(0))).rev() {
        text.extend((power == -1).then_some(currency.decimal_mark));
        text.push(b'0' + amount.digit(power));
    }
    text.extend(amount.is_negative().then_some(b')'));
    scratch.text = text;
    Ok(&scratch.text)
}

#[inline]
fn text_of<'a>(value: Value<'a>, rules: &Rules, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    if let Value::Text(text) = value {
        return text.as_bytes();
    }
    scratch.clear();
    value.write_text(rules.zone, scratch);
    scratch
}

fn from_hex<'a>(text: &str, out: &'a mut Vec<u8>) -> Result<&'a [u8], Misfit> {
    let text = text.trim();
    let digits = text.strip_prefix("\\x").or_else(|| text.strip_prefix("0x")).unwrap_or(text);
    out.resize(digits.len() / 2, 0);
    hex::decode_to_slice(digits, out).map_err(|_| Misfit::Is("is not hexadecimal, as `decodeHex` demands for"))?;
    Ok(out)
}

#[inline]
fn within(length: Length, text: &[u8]) -> Result<&[u8], Misfit> {
    let characters = || text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
    match length {
        Length::Characters(max) if text.len() > max && characters() > max => Err(Misfit::Is("is too long for")),
        Length::Bytes(max) if text.len() > max => Err(Misfit::Is("is too long for")),
        Length::Exactly(length) if text.len() != length => Err(Misfit::Is("does not have the exact length of")),
        _ => Ok(text),
    }
}

#[inline]
fn in_range(number: i64, min: i64, max: i64) -> Result<Cell<'static>, Misfit> {
    if (min..=max).contains(&number) { Ok(Cell::Integer(number)) } else { Err(Misfit::OutOfRange) }
}

#[inline]
fn integer(value: Value<'_>, notation: &Notation, rounding: bool, scratch: &mut Scratch) -> Result<i64, Misfit> {
    const DIGITS: i32 = 19;
    notation
        .to_long(value, &mut scratch.read)
        .or_else(|_| decimal(value, DIGITS, 0, notation, rounding, scratch)?.truncated().ok_or(Misfit::OutOfRange))
}

#[inline]
fn decimal<'a>(
    value: Value<'a>,
    whole: i32,
    decimals: i32,
    notation: &Notation,
    rounding: bool,
    scratch: &'a mut Scratch,
) -> Result<Decimal<'a>, Misfit> {
    let mut number = notation.to_decimal(value, &mut scratch.read)?;
    // A double is a measure, so it is no id that a spreadsheet has cut short.
    if decimals <= 0 && !matches!(value, Value::Double(_)) {
        number.check_all_digits_given()?;
    }
    let mut powers = number.powers();
    if powers.is_some_and(|(_, last)| last < -decimals) {
        if !rounding {
            return Err(Misfit::WouldLose("decimals"));
        }
        number = rounded(number, decimals, &mut scratch.rounded);
        powers = number.powers();
    }
    if powers.is_some_and(|(first, _)| first >= whole) { Err(Misfit::OutOfRange) } else { Ok(number) }
}

#[inline]
fn float(
    value: Value<'_>,
    single: bool,
    decimals: Option<i32>,
    notation: &Notation,
    rounding: bool,
    scratch: &mut Scratch,
) -> Result<f64, Misfit> {
    let double = notation.to_double(value, &mut scratch.read)?;
    let stored = if single { f64::from(double as f32) } else { double };
    if stored.is_finite() != double.is_finite() || (stored == 0.0) != (double == 0.0) {
        return Err(Misfit::OutOfRange);
    }
    let has_fine_digits = match value {
        // What is read as a double means the nearest double.
        Value::Double(_) => false,
        Value::Text(text) => text.len() > f64::DIGITS as usize || double.is_subnormal(),
        _ => true,
    };
    let may_lose = single || decimals.is_some() || has_fine_digits;
    if may_lose && !rounding && double.is_finite() {
        let exact = notation.to_decimal(value, &mut scratch.read)?;
        let too_fine = decimals.zip(exact.powers()).is_some_and(|(decimals, (_, last))| last < -decimals);
        if too_fine || !reads_back(exact, stored, single, &mut scratch.rounded) {
            return Err(Misfit::WouldLose("digits"));
        }
    }
    Ok(stored)
}

fn number(
    value: Value<'_>,
    notation: &Notation,
    rounding: bool,
    scratch: &mut Scratch,
) -> Result<Cell<'static>, Misfit> {
    if let Value::Double(_) = value {
        return Ok(Cell::Float(notation.to_double(value, &mut scratch.read)?));
    }
    let exact = notation.to_decimal(value, &mut scratch.read)?;
    if let Some(whole) = exact.is_whole().then(|| exact.truncated()).flatten() {
        exact.check_all_digits_given()?;
        return Ok(Cell::Integer(whole));
    }
    let double = notation.to_double(Value::Decimal(exact), &mut scratch.rounded)?;
    if rounding || reads_back(exact, double, false, &mut scratch.rounded) {
        Ok(Cell::Float(double))
    } else {
        Err(Misfit::WouldLose("digits"))
    }
}

#[inline]
fn to_precision(time: NaiveDateTime, decimals: i32, rounding: bool) -> Result<NaiveDateTime, Misfit> {
    if time.nanosecond() == 0 {
        return Ok(time);
    }
    let kept = time.round_subsecs(decimals as u16);
    if rounding || kept == time { Ok(kept) } else { Err(Misfit::WouldLose("decimals of a second")) }
}
