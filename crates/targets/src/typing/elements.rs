//! Arrays, ranges and shapes, whose elements follow the rules of a column of their type.
//!
//! PostgreSQL would round them, drop their offsets, and read `01/02/2026` month first. So each is fitted here and
//! written again in a spelling that has one reading. The brackets around them are the server's to judge.

use longshore_db::{Elements, Kind};
use longshore_records::{Notation, Value};

use super::Rules;
use super::cell::{Cell, Misfit, Scratch, fit};
use super::tabbed::write_tabbed;

pub fn rewrite_elements(
    text: &str,
    elements: Elements,
    rules: &Rules,
    scratch: &mut Scratch,
) -> Result<Vec<u8>, Misfit> {
    let marks = if elements.is_array { "{}," } else { "{}[]()<>," };
    // An array may begin with its bounds, as in `[0:1]={1,2}`.
    let (bounds, mut rest) = text.split_at(text.find('{').filter(|_| elements.is_array).unwrap_or(0));
    let mut out = bounds.as_bytes().to_vec();
    let notation = Notation::default();
    while let Some(first) = rest.chars().next() {
        if marks.contains(first) || first.is_ascii_whitespace() {
            out.push(first as u8);
            rest = &rest[1..];
            continue;
        }
        let (element, length) = unquoted(rest, marks);
        let written = &rest[..length];
        rest = &rest[length..];
        let cell = match is_keyword(written.trim_end(), &element, elements.kind) {
            true => Cell::Null,
            false => fit(Value::Text(&element), elements.kind, &notation, rules, scratch)?,
        };
        let is_only_checked =
            matches!(elements.kind, Kind::Float { .. } | Kind::Text(_) | Kind::Interval { .. } | Kind::Json { .. });
        if is_only_checked || matches!(cell, Cell::Null) {
            out.extend_from_slice(written.as_bytes());
        } else {
            out.push(b'"');
            write_tabbed(cell, &mut out);
            out.pop();
            out.extend_from_slice(if matches!(cell, Cell::Instant(_)) { b"Z\"" } else { b"\"" });
        }
    }
    Ok(out)
}

/// The element with which `text` starts, and its length as written.
fn unquoted(text: &str, marks: &str) -> (String, usize) {
    let mut element = String::new();
    let mut is_quoted = false;
    let mut is_escaped = false;
    // Spaces at the end count only if they are quoted or escaped.
    let mut counted = 0;
    let mut length = text.len();
    for (at, letter) in text.char_indices() {
        let is_literal = std::mem::take(&mut is_escaped);
        match letter {
            '\\' if !is_literal => is_escaped = true,
            '"' if !is_literal => is_quoted = !is_quoted,
            _ if !is_literal && !is_quoted && marks.contains(letter) => {
                length = at;
                break;
            }
            _ => {
                element.push(letter);
                if is_literal || is_quoted || !letter.is_ascii_whitespace() {
                    counted = element.len();
                }
            }
        }
    }
    element.truncate(counted);
    (element, length)
}

fn is_keyword(written: &str, element: &str, kind: Kind) -> bool {
    let is_special = |word: &&str| element.eq_ignore_ascii_case(word);
    written.eq_ignore_ascii_case("null")
        || !matches!(kind, Kind::Text(_)) && ["empty", "infinity", "-infinity", "nan"].iter().any(is_special)
}
