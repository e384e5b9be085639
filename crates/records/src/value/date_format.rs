//! Dates read by a column's Java-style `format`.

use chrono::{DateTime, Datelike, NaiveDate, Offset, Timelike, Utc};
use longshore_model::{DatePart, DatePattern, DateSpelling};

use super::date::{Cursor, Spelled};
use super::month_name::{MONTHS, WEEKDAYS, name};

impl Spelled {
    #[inline]
    pub fn by_format(text: &str, spelling: &DateSpelling, data_date: Option<NaiveDate>) -> Option<Self> {
        match spelling {
            DateSpelling::Pattern(pattern) => Self::by_pattern(text, pattern, data_date),
            DateSpelling::EpochSeconds => Self::since_epoch(text, 0),
            DateSpelling::EpochMillis => Self::since_epoch(text, 3),
        }
    }

    /// A number of units since 1970, of which a second has ten to the power of `unit_digits`.
    fn since_epoch(text: &str, unit_digits: u8) -> Option<Self> {
        const NANOS: i128 = 1_000_000_000;
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let mut rest = Cursor(fraction.as_bytes());
        let (unit_nanos, fraction_digits) = rest.fraction(0, usize::from(9 - unit_digits))?;
        let sign = if whole.starts_with('-') { -1 } else { 1 };
        let units = i128::from(whole.parse::<i64>().ok().filter(|_| rest.0.is_empty())?);
        let nanos = (units * NANOS + sign * i128::from(unit_nanos)) / 10i128.pow(unit_digits.into());
        let time = DateTime::from_timestamp(nanos.div_euclid(NANOS) as i64, nanos.rem_euclid(NANOS) as u32)?;
        Some(Self {
            year: u32::try_from(time.year()).ok().filter(|&year| year <= 9999)?,
            month: time.month(),
            day: time.day(),
            has_time: true,
            hour: time.hour(),
            minute: time.minute(),
            second: time.second(),
            nanos: time.nanosecond(),
            fraction_digits: unit_digits + fraction_digits,
            offset: Some(Utc.fix()),
            weekday: None,
        })
    }

    /// Puts a two-digit year in the hundred years that start 80 before the data date, as Java does.
    fn choose_century(&mut self, data_date: NaiveDate) {
        let first_year = data_date.year().max(81) as u32 - 80;
        self.year += first_year / 100 * 100;
        if (self.year, self.month, self.day) < (first_year, data_date.month(), data_date.day()) {
            self.year += 100;
        }
    }

    /// Reads the whole of `text`. As in Java, what the pattern leaves out is taken from 1970-01-01.
    fn by_pattern(text: &str, pattern: &DatePattern, data_date: Option<NaiveDate>) -> Option<Self> {
        let (parts, mut rest) = (pattern.parts(), Cursor(text.as_bytes()));
        let mut date = Self { year: 1970, month: 1, day: 1, has_time: pattern.has_time(), ..Self::default() };
        let (mut clock_hour, mut afternoon) = (None, false);
        let mut lacks_century = false;
        for (place, part) in parts.iter().enumerate() {
            // Spreadsheets drop leading zeros. That is harmless unless only the widths keep two numbers apart.
            let packed = parts.get(place + 1).is_some_and(is_number) || place > 0 && is_number(&parts[place - 1]);
            let fewest = |width: usize| if packed { width } else { 1 };
            match *part {
                DatePart::Year(2) => (date.year, lacks_century) = (rest.number(2, 2)?, true),
                DatePart::Year(_) => (date.year, lacks_century) = (rest.number(4, 4)?, false),
                DatePart::Month(3..) => date.month = 1 + name(&mut rest, &MONTHS)?,
                DatePart::Month(width) => date.month = rest.number(fewest(width), 2)?,
                DatePart::Day(width) => date.day = rest.number(fewest(width), 2)?,
                DatePart::Weekday(_) => date.weekday = Some(name(&mut rest, &WEEKDAYS)?),
                DatePart::Hour(width) => date.hour = rest.number(fewest(width), 2)?,
                DatePart::ClockHour(width) => {
                    clock_hour = Some(rest.number(fewest(width), 2).filter(|hour| (1..=12).contains(hour))?);
                }
                DatePart::AmPm => {
                    afternoon = ["AM", "上午", "PM", "下午"].iter().position(|half| rest.take(half).is_some())? >= 2;
                }
                DatePart::Minute(width) => date.minute = rest.number(fewest(width), 2)?,
                DatePart::Second(width) => date.second = rest.number(fewest(width), 2)?,
                DatePart::Fraction(width) => {
                    (date.nanos, date.fraction_digits) = rest.fraction(fewest(width), width)?
                }
                DatePart::Offset { .. } => date.offset = Some(rest.offset()?),
                DatePart::Literal(ref literal) => rest.take(literal)?,
            }
        }
        if let Some(hour) = clock_hour {
            date.hour = hour % 12 + 12 * u32::from(afternoon);
        } else if afternoon && date.hour < 12 && pattern.has(|part| matches!(part, DatePart::Hour(_))) {
            // `HH:mm a` would read 3:04 PM as a time in the morning.
            return None;
        }
        if lacks_century {
            date.choose_century(data_date.unwrap_or_else(|| Utc::now().date_naive()));
        }
        (rest.0.is_empty() || date.take_utc(&mut rest)).then_some(date)
    }
}

fn is_number(part: &DatePart) -> bool {
    use DatePart::*;
    matches!(part, Year(_) | Month(..=2) | Day(_) | Hour(_) | ClockHour(_) | Minute(_) | Second(_) | Fraction(_))
}
