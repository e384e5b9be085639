//! What a PostgreSQL `interval` column would drop: all that is finer than its last field or its precision.
//!
//! The server still reads the text itself. It is added up here only to see what would be left over.

use longshore_db::Unit;

use super::cell::Misfit;
use super::number::has_decimals_beyond;

/// Amounts are kept in billionths.
const ONE: i128 = 1_000_000_000;

/// The three parts that the server keeps apart.
#[derive(Default)]
struct Sum {
    months: i128,
    days: i128,
    microseconds: i128,
}

impl Sum {
    fn add(&mut self, amount: i128, unit: Unit) {
        match unit {
            Unit::Months(size) => self.months += amount * i128::from(size),
            Unit::Microseconds(size) => self.microseconds += amount * i128::from(size),
            Unit::Days(size) => {
                let days = amount * i128::from(size);
                self.days += days / ONE;
                self.microseconds += days % ONE * 86_400_000_000;
            }
        }
    }

    fn is_whole_in(&self, unit: Unit) -> bool {
        let divides = |size: u32, amount: i128| amount % (i128::from(size) * ONE) == 0;
        match unit {
            Unit::Months(size) => divides(size, self.months) && self.days == 0 && self.microseconds == 0,
            Unit::Days(_) => divides(1, self.months) && self.microseconds == 0,
            Unit::Microseconds(size) => divides(1, self.months) && divides(size, self.microseconds),
        }
    }
}

/// `last_field` is the unit of a number that has none, and `decimals` are those of a second.
pub fn check(text: &[u8], last_field: Unit, decimals: i32, rounding: bool) -> Result<(), Misfit> {
    // The server takes a comma for a space, and `1,5 hours` for a day and five hours.
    if text.windows(3).any(|part| part[1] == b',' && part[0].is_ascii_digit() && part[2].is_ascii_digit()) {
        return Err(Misfit::Is("has a comma in a number, which is not allowed in"));
    }
    let has_seconds = last_field == Unit::SECOND;
    if rounding || has_seconds && decimals == 6 && !text.contains(&b'.') {
        return Ok(());
    }
    let finest = if has_seconds { Unit::Microseconds(10_u32.pow(6 - decimals.clamp(0, 6) as u32)) } else { last_field };
    match sum(&String::from_utf8_lossy(text).to_lowercase().replace(',', " "), last_field) {
        Some(sum) if sum.is_whole_in(finest) => Ok(()),
        None if has_seconds && !has_decimals_beyond(text, decimals) => Ok(()),
        Some(_) => Err(Misfit::WouldLose("its smaller parts")),
        None => Err(Misfit::Is("is not an interval such as `1 day 02:00` or `P1DT2H`, as it must be in")),
    }
}

fn sum(text: &str, last_field: Unit) -> Option<Sum> {
    // In ISO 8601, an `M` before the `T` is a month.
    let spaced = text.strip_prefix('p').map(|iso| {
        let (date, time) = iso.split_once('t').unwrap_or((iso, ""));
        format!("{} {time}", date.replace('m', "mon"))
    });
    let mut rest = spaced.as_deref().unwrap_or(text).trim_end_matches("ago").trim_start_matches('@').trim();
    let mut sum = Sum::default();
    while !rest.is_empty() {
        let number = take(&mut rest, |letter| letter.is_ascii_digit() || "+-.:".contains(letter));
        let word = take(&mut rest, |letter| letter.is_ascii_alphabetic());
        let sign = if number.starts_with('-') { -1 } else { 1 };
        let number = number.strip_prefix(['+', '-']).unwrap_or(number);
        let precedes_clock = rest.split(' ').next().is_some_and(|next| next.contains(':'));
        let units: &[Unit] = match (number.matches(':').count(), number.contains('-')) {
            (0, false) if !word.is_empty() => &[Unit::named(word)?],
            _ if !word.is_empty() || spaced.is_some() => return None,
            (0, false) if precedes_clock => &[Unit::Days(1)],
            (0, false) => &[last_field],
            (0, true) => &[Unit::Months(12), Unit::Months(1)],
            (1, false) if number.contains('.') => &[Unit::MINUTE, Unit::SECOND],
            _ => &[Unit::HOUR, Unit::MINUTE, Unit::SECOND],
        };
        for (at, part) in number.split([':', '-']).enumerate() {
            sum.add(sign * billionths(part)?, *units.get(at)?);
        }
    }
    Some(sum)
}

/// Cuts off the letters that fit, and the spaces after them.
fn take<'a>(text: &mut &'a str, fits: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|letter| !fits(letter)).unwrap_or(text.len()));
    *text = rest.trim_start();
    taken
}

fn billionths(number: &str) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let is_short = !number.is_empty() && whole.len() <= 12 && fraction.len() <= 9;
    format!("{whole}{fraction:0<9}").parse().ok().filter(|_| is_short)
}
