//! What a column that takes JSON apart would lose: the first of two equal keys and, in MySQL, digits.
//!
//! Whether the text is JSON at all is for the server to say.

use std::borrow::Cow;

use longshore_records::Decimal;

use super::cell::Misfit;
use super::number::reads_back;

/// With `checks_numbers`, a number must fit a 64-bit integer, or come back from MySQL as the same double.
pub fn check(json: &[u8], checks_numbers: bool, scratch: &mut String) -> Result<(), Misfit> {
    // The keys of all open objects, and where each object's begin.
    let mut keys: Vec<Cow<'_, [u8]>> = Vec::new();
    let mut starts = Vec::new();
    let mut last_string: &[u8] = &[];
    let mut rest = json;
    while let Some(&first) = rest.first() {
        let length = match first {
            b'"' => string_length(rest),
            b'-' | b'0'..=b'9' => rest.iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count(),
            _ => 1,
        };
        let token;
        (token, rest) = rest.split_at(length);
        match first {
            b'"' => last_string = token,
            b':' => keys.push(unescaped(last_string)),
            b'{' => starts.push(keys.len()),
            b'}' => {
                let start = starts.pop().unwrap_or_default();
                keys[start..].sort_unstable();
                if keys[start..].windows(2).any(|pair| pair[0] == pair[1]) {
                    return Err(Misfit::Is("has one key twice, and only the last would be kept in"));
                }
                keys.truncate(start);
            }
            b'-' | b'0'..=b'9' if checks_numbers && !is_kept(token, scratch) => {
                return Err(Misfit::WouldLose("digits"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// With its quotes.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    text.len()
}

fn unescaped(string: &[u8]) -> Cow<'_, [u8]> {
    let decoded = string.contains(&b'\\').then(|| serde_json::from_slice::<String>(string).ok()).flatten();
    decoded.map_or(Cow::Borrowed(string), |text| Cow::Owned(format!("\"{text}\"").into_bytes()))
}

fn is_kept(number: &[u8], scratch: &mut String) -> bool {
    /// A double that is printed has no more.
    const MAX_DIGITS: i32 = 17;
    let is_short = number.len() <= f64::DIGITS as usize && !number.iter().any(|byte| b"eE".contains(byte));
    let text = str::from_utf8(number).unwrap_or_default();
    if is_short || text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok() {
        return true;
    }
    let Some((exact, double)) = Decimal::parse(text).zip(text.parse::<f64>().ok()) else { return true };
    exact.powers().is_none_or(|(first, last)| first - last < MAX_DIGITS)
        && reads_back(exact, double, false, scratch)
        && as_mysql_reads(exact) == double.abs()
}

/// The size of the double that MySQL's JSON parser arrives at. It rounds at each step, so it may miss the nearest.
fn as_mysql_reads(number: Decimal<'_>) -> f64 {
    const MAX_EXACT: u64 = (1 << f64::MANTISSA_DIGITS) - 1;
    const MAX_COUNTED: usize = 17;
    let appended = |whole: u64, digit: &u8| whole.checked_mul(10)?.checked_add(u64::from(digit - b'0'));
    let mut integer = number.integer();
    let mut fraction = number.fraction();
    let mut whole = 0;
    let mut counted = integer.len().saturating_sub(1);
    while let Some(next) = integer.first().and_then(|digit| appended(whole, digit)) {
        whole = next;
        integer = &integer[1..];
    }
    while let Some(next) = fraction.first().filter(|_| whole <= MAX_EXACT).and_then(|digit| appended(whole, digit)) {
        whole = next;
        counted += usize::from(whole != 0);
        fraction = &fraction[1..];
    }
    let (used, dropped) = fraction.split_at(MAX_COUNTED.saturating_sub(counted).min(fraction.len()));
    let digits = integer.iter().chain(used).fold(whole as f64, |sum, digit| sum * 10.0 + f64::from(digit - b'0'));
    let power = number.exponent() - (number.fraction().len() - dropped.len()) as i32;
    match power {
        0.. => digits * power_of_ten(power),
        -308..0 => digits / power_of_ten(-power),
        _ => digits / 1e308 / power_of_ten(-power - 308),
    }
}

/// The nearest double, which `powi` does not promise.
fn power_of_ten(power: i32) -> f64 {
    match 10_u128.checked_pow(power.unsigned_abs()) {
        Some(exact) => exact as f64,
        None => format!("1e{power}").parse().unwrap_or(f64::INFINITY),
    }
}
