//! Java-style date patterns such as `yyyy-MM-dd HH:mm:ss`, which DataX users already type.

use std::fmt::{self, Write};
use std::str::FromStr;

use chrono::{Datelike, FixedOffset, NaiveDateTime, Timelike};
use utoipa::ToSchema;

use crate::scalars::spelled_as_text;

/// One part of a pattern. A number is how many times its letter was repeated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DatePart {
    /// `yy` is read as the year within 80 before and 20 after the data date.
    Year(usize),
    /// `MMM` is `Jan`, and `MMMM` is `January`.
    Month(usize),
    Day(usize),
    /// `EEE` is `Mon`, and `EEEE` is `Monday`.
    Weekday(usize),
    Hour(usize),
    /// `h`: 1 to 12, with `a`.
    ClockHour(usize),
    AmPm,
    Minute(usize),
    Second(usize),
    /// `S`: that many decimals of a second.
    Fraction(usize),
    /// `Z` and `XX` are `+0800`; `XXX` is `+08:00`.
    Offset {
        colon: bool,
    },
    Literal(String),
}

/// A Java-style pattern such as `yyyy-MM-dd HH:mm:ss`. Letters that are plain text stand in single quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DatePattern {
    text: String,
    parts: Vec<DatePart>,
}
spelled_as_text!(DatePattern, "yyyy-MM-dd");

impl utoipa::PartialSchema for DatePattern {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        let meaning = "A Java-style pattern such as `yyyy-MM-dd HH:mm:ss`.";
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .description(Some(meaning))
            .into()
    }
}

impl ToSchema for DatePattern {}

impl DatePattern {
    pub(crate) fn new(text: &str, parts: Vec<DatePart>) -> Result<Self, String> {
        if parts.iter().all(|part| matches!(part, DatePart::Literal(_))) {
            return Err(not_a_pattern(text));
        }
        Self { text: text.to_owned(), parts }.refuse_slips()
    }

    pub fn parts(&self) -> &[DatePart] {
        &self.parts
    }

    pub fn has_time(&self) -> bool {
        use DatePart::*;
        self.has(|part| matches!(part, Hour(_) | ClockHour(_) | Minute(_) | Second(_) | Fraction(_)))
    }

    pub fn has(&self, wanted: impl Fn(&DatePart) -> bool) -> bool {
        self.parts.iter().any(wanted)
    }

    /// Writes a wall-clock time, which is `offset` from UTC.
    pub fn write(&self, time: NaiveDateTime, offset: FixedOffset, out: &mut impl Write) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match *part {
            DatePart::Year(2) => write!(out, "{:02}", time.year().rem_euclid(100)),
            DatePart::Year(width) => write!(out, "{:0width$}", time.year()),
            DatePart::Month(3) => write!(out, "{}", time.format("%b")),
            DatePart::Month(4..) => write!(out, "{}", time.format("%B")),
            DatePart::Month(width) => write!(out, "{:0width$}", time.month()),
            DatePart::Day(width) => write!(out, "{:0width$}", time.day()),
            DatePart::Weekday(length) => write!(out, "{}", time.format(if length < 4 { "%a" } else { "%A" })),
            DatePart::Hour(width) => write!(out, "{:0width$}", time.hour()),
            DatePart::ClockHour(width) => write!(out, "{:0width$}", time.hour12().1),
            DatePart::AmPm => out.write_str(if time.hour12().0 { "PM" } else { "AM" }),
            DatePart::Minute(width) => write!(out, "{:0width$}", time.minute()),
            DatePart::Second(width) => write!(out, "{:0width$}", time.second()),
            DatePart::Fraction(width) => write!(out, "{:0width$}", time.nanosecond() / 10u32.pow(9 - width as u32)),
            DatePart::Offset { colon } => {
                let (minutes, colon) = (offset.local_minus_utc() / 60, if colon { ":" } else { "" });
                let sign = if minutes < 0 { '-' } else { '+' };
                write!(out, "{sign}{:02}{colon}{:02}", minutes.abs() / 60, minutes.abs() % 60)
            }
            DatePart::Literal(ref text) => out.write_str(text),
        })
    }

    /// Refuses the slips that Java accepts and then misreads.
    fn refuse_slips(self) -> Result<Self, String> {
        use DatePart::*;
        let has_hour = self.has(|part| matches!(part, Hour(_) | ClockHour(_)));
        let has_date = self.has(|part| matches!(part, Year(_) | Day(_)));
        let months = self.parts.iter().filter(|part| matches!(part, Month(_))).count();
        let has_minute = self.has(|part| matches!(part, Minute(_)));
        let mut fields = self.parts.iter().filter(|part| !matches!(part, Literal(_))).peekable();
        let month_follows_hour = std::iter::from_fn(|| Some((fields.next()?, *fields.peek()?)))
            .any(|pair| matches!(pair, (Hour(_), Month(..=2))));
        let slip = if has_minute && has_date && (!has_hour || months == 0) {
            "`mm` is the minute; the month is `MM`"
        } else if month_follows_hour && !has_minute && (months > 1 || !has_date) {
            "`MM` is the month; the minute is `mm`"
        } else if self.has(|part| matches!(part, ClockHour(_))) && !self.has(|part| *part == AmPm) {
            "`hh` runs from 1 to 12 and needs `a`; the hour of the day is `HH`"
        } else if self.has(|part| matches!(part, Fraction(_)))
            && has_minute
            && !self.has(|part| matches!(part, Second(_)))
        {
            "`SS` is a fraction of a second; the second is `ss`"
        } else {
            return Ok(self);
        };
        Err(format!("in the pattern `{}`, {slip}", self.text))
    }
}

fn field(letter: char, count: usize) -> Result<DatePart, String> {
    Ok(match (letter, count) {
        ('y' | 'u', ..=4) => DatePart::Year(count),
        ('M', ..=4) => DatePart::Month(count),
        ('d', ..=2) => DatePart::Day(count),
        ('E', ..=4) => DatePart::Weekday(count),
        ('H', ..=2) => DatePart::Hour(count),
        ('h', ..=2) => DatePart::ClockHour(count),
        ('a', 1) => DatePart::AmPm,
        ('m', ..=2) => DatePart::Minute(count),
        ('s', ..=2) => DatePart::Second(count),
        ('S', ..=9) => DatePart::Fraction(count),
        ('Z' | 'X', ..=3) => DatePart::Offset { colon: (letter, count) == ('X', 3) },
        ('T', 1) => DatePart::Literal("T".to_owned()),
        ('Y', _) => return Err("`YYYY` is the year of the week; the calendar year is `yyyy`".to_owned()),
        ('D', _) => return Err("`DD` is the day of the year; the day of the month is `dd`".to_owned()),
        _ => {
            let letters = letter.to_string().repeat(count);
            return Err(format!("`{letters}` is not one of yyyy MM dd HH mm ss SSS; put plain text in single quotes"));
        }
    })
}

/// The parts of `piece`, which is all or some of `pattern`.
pub(crate) fn parts_of(piece: &str, pattern: &str) -> Result<Vec<DatePart>, String> {
    let mut parts = Vec::new();
    let mut quoted = false;
    let mut characters = piece.chars().peekable();
    while let Some(character) = characters.next() {
        if character == '\'' && characters.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if character.is_ascii_alphabetic() && !quoted {
            let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
            parts.push(field(character, count).map_err(|slip| format!("in the pattern `{pattern}`, {slip}"))?);
        } else if let Some(DatePart::Literal(literal)) = parts.last_mut() {
            literal.push(character);
        } else {
            parts.push(DatePart::Literal(character.to_string()));
        }
    }
    if quoted { Err(not_a_pattern(pattern)) } else { Ok(parts) }
}

fn not_a_pattern(text: &str) -> String {
    format!("`{text}` is not a date pattern such as `yyyy-MM-dd`")
}

impl FromStr for DatePattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::new(text, parts_of(text, text)?)
    }
}

impl fmt::Display for DatePattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
