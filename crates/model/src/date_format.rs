//! A date column's `format`: every way in which its values may be spelled.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::date_pattern::parts_of;
use crate::{DatePart, DatePattern, Strings, limits};

/// One way to spell a date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DateSpelling {
    Pattern(DatePattern),
    EpochSeconds,
    EpochMillis,
}

/// A pattern, `epochSeconds` or `epochMillis`, or a list of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Strings", into = "Strings")]
pub struct DateFormat {
    texts: Strings,
    spellings: Vec<DateSpelling>,
}

impl DateFormat {
    /// In the order in which they are tried. A pattern with optional parts is here once for each choice of them.
    pub fn spellings(&self) -> &[DateSpelling] {
        &self.spellings
    }

    /// Whether some value may have a time of day.
    pub fn has_time(&self) -> bool {
        !self.is_always(|pattern| !pattern.has_time())
    }

    pub fn has_fraction(&self) -> bool {
        !self.is_always(|pattern| !pattern.has(|part| matches!(part, DatePart::Fraction(_))))
    }

    /// Whether every value has a year.
    pub fn has_year(&self) -> bool {
        self.spellings.iter().all(|spelling| match spelling {
            DateSpelling::Pattern(pattern) => pattern.has(|part| matches!(part, DatePart::Year(_))),
            DateSpelling::EpochSeconds | DateSpelling::EpochMillis => true,
        })
    }

    /// Whether every value is a time with no date and no offset.
    pub fn is_time_of_day(&self) -> bool {
        use DatePart::*;
        self.is_always(|pattern| {
            pattern.has(|part| matches!(part, Hour(_) | ClockHour(_)))
                && !pattern.has(|part| matches!(part, Year(_) | Month(_) | Day(_) | Weekday(_) | Offset { .. }))
        })
    }

    fn is_always(&self, test: impl Fn(&DatePattern) -> bool) -> bool {
        self.spellings.iter().all(|spelling| matches!(spelling, DateSpelling::Pattern(pattern) if test(pattern)))
    }
}

fn spellings_of(text: &str) -> Result<Vec<DateSpelling>, String> {
    match text {
        "epochSeconds" => return Ok(vec![DateSpelling::EpochSeconds]),
        "epochMillis" => return Ok(vec![DateSpelling::EpochMillis]),
        _ => {}
    }
    let with_plain_brackets = text.parse()?;
    let patterns = choices(text).unwrap_or_else(|| vec![with_plain_brackets]);
    Ok(patterns.into_iter().map(DateSpelling::Pattern).collect())
}

/// The patterns that the optional parts allow, the fullest first. None where the brackets can only be plain text:
/// they don't pair up, or they enclose the whole date, as in a web server's log.
fn choices(text: &str) -> Option<Vec<DatePattern>> {
    // For the pattern and each bracket that is open in it: the choices so far.
    let mut open: Vec<Vec<Vec<DatePart>>> = vec![vec![Vec::new()]];
    let mut is_quoted = false;
    let mut piece_start = 0;
    let is_bracket = |&(_, character): &(usize, char)| {
        is_quoted ^= character == '\'';
        !is_quoted && matches!(character, '[' | ']')
    };
    for (at, bracket) in text.char_indices().filter(is_bracket).chain([(text.len(), ' ')]) {
        let parts = parts_of(&text[piece_start..at], text).ok()?;
        piece_start = at + 1;
        open.last_mut()?.iter_mut().for_each(|choice| choice.extend_from_slice(&parts));
        if bracket == '[' {
            open.push(vec![Vec::new()]);
        } else if bracket == ']' {
            let mut endings = open.pop()?;
            endings.push(Vec::new());
            let starts = open.pop().filter(|starts| starts.len() * endings.len() <= limits::DATE_PATTERN_VARIANTS)?;
            let joined = starts.iter().flat_map(|start| endings.iter().map(move |end| [&start[..], end].concat()));
            open.push(joined.collect());
        }
    }
    let [choices] = <[_; 1]>::try_from(open).ok()?;
    DatePattern::new(text, choices.last()?.clone()).ok()?;
    // `HH:mm[:ss][.SSS]` also allows a fraction with no seconds, which no file has.
    Some(choices.into_iter().filter_map(|parts| DatePattern::new(text, parts).ok()).collect())
}

impl TryFrom<Strings> for DateFormat {
    type Error = String;

    fn try_from(texts: Strings) -> Result<Self, String> {
        if texts.is_empty() {
            return Err("can't be an empty list".to_owned());
        }
        let spellings = texts.iter().map(|text| spellings_of(text)).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Self { texts, spellings })
    }
}

impl From<DateFormat> for Strings {
    fn from(format: DateFormat) -> Self {
        format.texts
    }
}

impl FromStr for DateFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Strings::of(&[text]).try_into()
    }
}

impl fmt::Display for DateFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.texts.join("` or `"))
    }
}

impl PartialSchema for DateFormat {
    fn schema() -> RefOr<Schema> {
        Strings::schema()
    }
}

impl ToSchema for DateFormat {}
