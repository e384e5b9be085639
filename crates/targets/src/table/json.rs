//! What a column that takes JSON apart would lose: the first of two equal keys and, in MySQL, digits.
//!
//! Whether the text is JSON at all is for the server to say.

use std::borrow::Cow;

use longshore_records::Decimal;

use super::cell::Misfit;
use super::number::reads_back;

/// With `checks_numbers`, a number must fit a 64-bit integer or a double.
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
    let text = str::from_utf8(number).unwrap_or_default();
    if text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok() {
        return true;
    }
    Decimal::parse(text).zip(text.parse().ok()).is_none_or(|(exact, double)| reads_back(exact, double, false, scratch))
}
