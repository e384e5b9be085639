//! One value in Parquet's plain encoding. None is ever rounded: what its column can't hold is refused.

use chrono::{NaiveTime, Timelike};
use chrono_tz::Tz;
use longshore_records::{DateValue, Decimal, Notation, Value, quote};

use super::types::Kind;

/// Appends a value that is not null. A boolean takes a byte until its page is made.
#[inline(always)]
pub fn write(
    kind: Kind,
    value: Value<'_>,
    notation: &Notation,
    zone: Tz,
    scratch: &mut String,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    match kind {
        Kind::Boolean => out.push(notation.to_boolean(value, scratch)?.into()),
        Kind::Int32 => {
            let number = notation.to_long(value, scratch)?;
            let too_large = |_| format!("{number} is out of range for an `int`; use the `sqlType` `bigint`");
            out.extend_from_slice(&i32::try_from(number).map_err(too_large)?.to_le_bytes());
        }
        Kind::Int64 => out.extend_from_slice(&notation.to_long(value, scratch)?.to_le_bytes()),
        Kind::Double => out.extend_from_slice(&notation.to_double(value, scratch)?.to_le_bytes()),
        Kind::Decimal { precision, scale, bytes } => {
            let units = units(notation.to_decimal(value, scratch)?, precision, scale)?;
            // A copy of a known size is quicker, so all 16 bytes are written and the surplus is taken back.
            out.extend_from_slice(&(units << (128 - 8 * bytes)).to_be_bytes());
            out.truncate(out.len() - (16 - bytes));
        }
        Kind::Date => out.extend_from_slice(&days(notation.to_date(value, scratch)?, zone)?.to_le_bytes()),
        Kind::Timestamp { digits, is_instant } => {
            out.extend_from_slice(&ticks(notation.to_date(value, scratch)?, digits, is_instant, zone)?.to_le_bytes());
        }
        Kind::Text | Kind::Binary => {
            if let (Kind::Text, Value::Bytes(bytes)) = (kind, value) {
                str::from_utf8(bytes).map_err(|_| "holds bytes that are not text; use the `sqlType` `binary`")?;
            }
            let start = out.len() + 4;
            out.extend_from_slice(&[0; 4]);
            value.write_text(zone, out);
            let length = (out.len() - start) as u32;
            out[start - 4..start].copy_from_slice(&length.to_le_bytes());
        }
    }
    Ok(())
}

/// The number times ten to the power of `scale`.
#[inline(always)]
fn units(number: Decimal<'_>, precision: u8, scale: u8) -> Result<i128, String> {
    const DIGITS_IN_A_WORD: u8 = 18;
    let integer = number.integer();
    let fraction = number.fraction();
    let fits_a_word = integer.len() + usize::from(scale) <= usize::from(precision.min(DIGITS_IN_A_WORD));
    let size = if number.exponent() == 0 && fraction.len() <= scale.into() && fits_a_word {
        let grow = |sum: u64, digit: &u8| sum * 10 + u64::from(digit - b'0');
        let digits = fraction.iter().fold(integer.iter().fold(0, grow), grow);
        i128::from(digits * 10u64.pow(u32::from(scale) - fraction.len() as u32))
    } else {
        unusual_size(number, precision.into(), scale.into())?
    };
    Ok(if number.is_negative() { -size } else { size })
}

fn unusual_size(number: Decimal<'_>, precision: i32, scale: i32) -> Result<i128, String> {
    let Some((first, last)) = number.powers() else { return Ok(0) };
    if last < -scale || first >= precision - scale {
        let number = quote(number.text());
        return Err(format!("{number} does not fit a decimal({precision},{scale}); give the column a wider `sqlType`"));
    }
    Ok((-scale..=first).rev().fold(0, |sum, power| sum * 10 + i128::from(number.digit(power))))
}

#[inline]
fn days(date: DateValue, zone: Tz) -> Result<i32, String> {
    let time = date.wall_clock(zone);
    if time.time() != NaiveTime::MIN {
        return Err(format!("`{time}` has a time of day, which a date would lose; use the `sqlType` `timestamp`"));
    }
    Ok(time.and_utc().timestamp().div_euclid(86_400) as i32)
}

/// Units of ten to the minus `digits` seconds since 1970.
#[inline(always)]
fn ticks(date: DateValue, digits: u8, is_instant: bool, zone: Tz) -> Result<i64, String> {
    let time = if is_instant { date.instant(zone) } else { date.wall_clock(zone).and_utc() };
    let (per_second, fraction, lost) = match (digits, time.nanosecond()) {
        (3, nanos) => (1000, nanos / 1_000_000, nanos % 1_000_000),
        (6, nanos) => (1_000_000, nanos / 1000, nanos % 1000),
        (_, nanos) => (1_000_000_000, nanos, 0),
    };
    if lost > 0 {
        let time = date.wall_clock(zone);
        return Err(format!("`{time}` has more than {digits} decimals of a second; use the `sqlType` `timestamp(9)`"));
    }
    let ticks = time.timestamp().checked_mul(per_second).and_then(|whole| whole.checked_add(fraction.into()));
    ticks.ok_or_else(|| {
        let time = date.wall_clock(zone);
        format!("`{time}` is outside the years 1678 to 2261 that nanoseconds reach; use the `sqlType` `timestamp(6)`")
    })
}
