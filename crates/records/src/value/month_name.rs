//! Dates that name their month in English, and so can be read in only one way with no `format`.

use super::date::{Cursor, Spelled};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

impl Spelled {
    /// `2 Jan 2026`, `02-JAN-2026`, `02Jan2026`, `2026-Jan-02` or `Fri, January 2nd, 2026`, with any time after it.
    #[cold]
    pub fn month_named(text: &str) -> Option<Self> {
        let mut rest = Cursor(text.as_bytes());
        let mut date = Self { weekday: name(&mut rest, &WEEKDAYS), ..Self::default() };
        if date.weekday.is_some() {
            skip_marks(&mut rest);
        }
        if let Some(year) = rest.number(4, 4) {
            date.year = year;
            skip_marks(&mut rest);
            date.month = month(&mut rest)?;
            date.day = rest.number(1, 2)?;
            return date.with_ending(rest);
        }
        (date.day, date.month) = match month(&mut rest) {
            Some(month) => (day(&mut rest)?, month),
            None => (day(&mut rest)?, month(&mut rest)?),
        };
        date.year = rest.number(4, 4)?;
        rest.take(",");
        date.with_ending(rest)
    }
}

fn month(rest: &mut Cursor) -> Option<u32> {
    const SEPTEMBER: u32 = 9;
    let month = 1 + name(rest, &MONTHS)?;
    if month == SEPTEMBER {
        rest.take("t");
    }
    skip_marks(rest);
    Some(month)
}

/// A digit right after it would leave open where the day ends.
fn day(rest: &mut Cursor) -> Option<u32> {
    let day = rest.number(1, 2).filter(|_| !rest.0.first().is_some_and(u8::is_ascii_digit))?;
    ["st", "nd", "rd", "th"].iter().find_map(|ending| rest.take(ending));
    skip_marks(rest);
    Some(day)
}

fn skip_marks(rest: &mut Cursor) {
    ["-", "/", ".", ","].iter().find_map(|mark| rest.take(mark));
    rest.spaces();
}

/// The place in `names` of the next word, whole or cut to three letters.
pub(super) fn name(rest: &mut Cursor, names: &[&str]) -> Option<u32> {
    let place = names.iter().position(|name| rest.take(name).or_else(|| rest.take(&name[..3])).is_some())?;
    Some(place as u32)
}
