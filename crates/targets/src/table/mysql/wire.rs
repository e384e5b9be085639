//! Rows as `LOAD DATA` reads them.

use chrono::FixedOffset;
use longshore_db::mysql::THREE_BYTE;
use longshore_db::{Column, Kind};

use crate::table::encoder::Wire;
use crate::table::plan::Plan;
use crate::typing::{Cell, Misfit, close_tabbed_row, write_tabbed};

pub struct Tabbed {
    /// The session's time zone.
    offset: FixedOffset,
    /// For each slot that is an `ENUM` or a `SET`, its values.
    choices: Vec<Option<Choices>>,
}

impl Tabbed {
    pub fn new(plan: &Plan, offset: FixedOffset) -> Self {
        Self { offset, choices: plan.slots.iter().map(|slot| Choices::of(&slot.column)).collect() }
    }
}

impl Wire for Tabbed {
    #[inline]
    fn cell(&self, slot: usize, column: &Column, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Misfit> {
        match cell {
            Cell::Float(number) if !number.is_finite() => return Err(Misfit::OutOfRange),
            Cell::Text(text) if column.base_type.ends_with(THREE_BYTE) && text.iter().any(|&byte| byte >= 0xf0) => {
                return Err(Misfit::Is("has a character that is missing from utf8mb3, the character set of"));
            }
            Cell::Text(text) if self.choices[slot].as_ref().is_some_and(|choices| !choices.allow(text)) => {
                return Err(Misfit::Is("is not a value of"));
            }
            Cell::Instant(time) => write_tabbed(Cell::Timestamp(time + self.offset), out),
            _ => write_tabbed(cell, out),
        }
        Ok(())
    }

    fn close_row(&self, out: &mut Vec<u8>) {
        close_tabbed_row(out);
    }
}

pub fn fields(row: &[u8]) -> impl Iterator<Item = &[u8]> {
    row[..row.len() - 1].split(|&byte| byte == b'\t')
}

/// Appends a field as SQL. Its escapes are also those of a string literal, all but the quote's.
pub fn write_literal(column: &Column, field: &[u8], sql: &mut Vec<u8>) {
    if field == b"\\N" {
        sql.extend_from_slice(b"NULL");
    } else if matches!(column.kind, Kind::Integer { .. } | Kind::Flag { .. } | Kind::Boolean) {
        sql.extend_from_slice(field);
    } else {
        for part in field.split(|&byte| byte == b'\'') {
            sql.push(b'\'');
            sql.extend_from_slice(part);
            sql.push(b'\'');
        }
    }
}

/// The server takes a number for a position in the list, and other text for the value that its collation finds equal.
struct Choices {
    values: Vec<String>,
    is_set: bool,
}

impl Choices {
    /// From a type such as `enum('a','it''s')`.
    fn of(column: &Column) -> Option<Self> {
        let (name, list) = column.sql_type.split_once("('").filter(|(name, _)| ["enum", "set"].contains(name))?;
        let mut values = vec![String::new()];
        let mut letters = list.chars().peekable();
        while let Some(letter) = letters.next() {
            let letter = match letter {
                '\'' if letters.next_if_eq(&'\'').is_some() => '\'',
                '\'' if letters.nth(1) == Some('\'') => {
                    values.push(String::new());
                    continue;
                }
                '\'' => break,
                '\\' => match letters.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    '0' => '\0',
                    other => other,
                },
                other => other,
            };
            values.last_mut()?.push(letter);
        }
        Some(Self { values, is_set: name == "set" })
    }

    fn allow(&self, text: &[u8]) -> bool {
        let is_listed = |given: &str| self.values.iter().any(|value| value == given);
        // The catalog shows a character past U+FFFF as a question mark.
        let is_value = |given: &str| is_listed(given) || is_listed(&given.replace(|letter| letter > '\u{ffff}', "?"));
        str::from_utf8(text).is_ok_and(|text| if self.is_set { text.split(',').all(is_value) } else { is_value(text) })
    }
}
