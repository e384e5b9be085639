//! Typed values that borrow from the block in which they were read.
//!
//! Numbers with decimals stay text, so their digits reach a decimal column or a file exactly as read.

mod boolean;
mod date;
mod date_format;
mod decimal;
mod month_name;
mod notation;
mod number;
mod total;
mod usual;
mod word;

use chrono_tz::Tz;

pub use date::DateValue;
pub use decimal::Decimal;
pub use notation::Notation;
pub use total::Total;
pub use usual::{Fill, Usual};
pub use word::{Window, Words};

/// One value of a row. An `int` column gives `Long`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Text(&'a str),
    Long(i64),
    /// The digits as read, with `.` and no grouping; or `NaN`, `Infinity` or `-Infinity`.
    Double(&'a str),
    Decimal(Decimal<'a>),
    Boolean(bool),
    Date(DateValue),
    Bytes(&'a [u8]),
}

impl Value<'_> {
    /// Appends the value's usual text, which is UTF-8. A null has none. A date with an offset becomes the wall-clock
    /// time in `zone`.
    #[inline(always)]
    pub fn write_text(&self, zone: Tz, out: &mut Vec<u8>) {
        match *self {
            Self::Null => {}
            Self::Text(text) | Self::Double(text) => word::append(text.as_bytes(), out),
            Self::Long(number) => word::write_number(number, out),
            Self::Decimal(number) => word::append(number.text().as_bytes(), out),
            Self::Boolean(flag) => boolean::write(flag, out),
            Self::Date(date) => date.write_text(zone, out),
            Self::Bytes(bytes) => out.extend_from_slice(bytes),
        }
    }

    /// Whether a column of any type but `string` takes this as null.
    #[inline]
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => trim(text).is_empty(),
            _ => false,
        }
    }
}

/// Drops outer white space, the full-width and non-breaking kinds included.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

/// The start of a user's text, fit to quote in a message.
pub fn quote(text: &str) -> String {
    const SHOWN: usize = 80;
    let mut quoted = String::from('`');
    for character in text.chars().take(SHOWN) {
        if character.is_control() { quoted.extend(character.escape_default()) } else { quoted.push(character) }
    }
    quoted + if text.chars().nth(SHOWN).is_some() { "…`" } else { "`" }
}
