//! Dates, and the year-first spellings that need no `format`.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta};
use chrono::{TimeZone, Timelike, Utc};
use chrono_tz::Tz;

use super::word::{self, Words};

/// A date, as precise as it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateValue {
    pub date: NaiveDate,
    pub time: Option<NaiveTime>,
    /// How many decimals of a second were read: 0 to 9.
    pub fraction_digits: u8,
    pub offset: Option<FixedOffset>,
}

impl DateValue {
    /// The date and time as read, at midnight if there was no time.
    #[inline]
    fn as_read(&self) -> NaiveDateTime {
        self.date.and_time(self.time.unwrap_or(NaiveTime::MIN))
    }

    /// For a column with no zone: the time as read or, if it has an offset, what clocks in `zone` showed then.
    #[inline]
    pub fn wall_clock(&self, zone: Tz) -> NaiveDateTime {
        match self.offset {
            None => self.as_read(),
            Some(offset) => zone.from_utc_datetime(&(self.as_read() - offset)).naive_local(),
        }
    }

    /// For a zoned column. With no offset the time is read in `zone`: one that clocks showed twice is the earlier,
    /// and one that they skipped keeps the offset from before the change.
    pub fn instant(&self, zone: Tz) -> DateTime<Utc> {
        let local = self.as_read();
        let offset = self.offset.unwrap_or_else(|| {
            let before_the_change = || zone.offset_from_utc_datetime(&(local - TimeDelta::days(1)));
            zone.offset_from_local_datetime(&local).earliest().unwrap_or_else(before_the_change).fix()
        });
        (local - offset).and_utc()
    }

    /// Appends the wall-clock time as `2026-01-02`, `2026-01-02 03:04:05` or that with the decimals read.
    #[inline]
    pub fn write_text(&self, zone: Tz, out: &mut Vec<u8>) {
        let time = self.wall_clock(zone);
        let year = time.year().unsigned_abs();
        if year > 9999 {
            out.push(b'1');
        }
        out.extend_from_slice(&[year / 1000, year / 100].map(|digit| b'0' + (digit % 10) as u8));
        word::push(word::spell_three_pairs([year % 100, time.month(), time.day()], b'-'), 8, out);
        if self.time.is_some() || self.offset.is_some() {
            out.push(b' ');
            word::push(word::spell_three_pairs([time.hour(), time.minute(), time.second()], b':'), 8, out);
            if self.fraction_digits > 0 {
                write_fraction(time.nanosecond(), self.fraction_digits, out);
            }
        }
    }
}

fn write_fraction(nanos: u32, digits: u8, out: &mut Vec<u8>) {
    let mut text = itoa::Buffer::new();
    // The leading 1 keeps the zeros after it.
    let text = text.format(1_000_000_000 + nanos).as_bytes();
    out.push(b'.');
    out.extend_from_slice(&text[1..=usize::from(digits.min(9))]);
}

/// The numbers of a date, not yet checked against the calendar.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelled {
    pub year: u32,
    pub month: u32,
    pub day: u32,
    pub has_time: bool,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub nanos: u32,
    pub fraction_digits: u8,
    pub offset: Option<FixedOffset>,
    /// Counted from Monday.
    pub weekday: Option<u32>,
}

impl Spelled {
    #[inline(always)]
    pub fn checked(self) -> Option<DateValue> {
        let date = NaiveDate::from_ymd_opt(self.year as i32, self.month, self.day).filter(|_| self.year > 0)?;
        let time = NaiveTime::from_hms_nano_opt(self.hour, self.minute, self.second, self.nanos)?;
        let (time, fraction_digits) = (self.has_time.then_some(time), self.fraction_digits);
        let agrees = self.weekday.is_none_or(|weekday| weekday == date.weekday().num_days_from_monday());
        agrees.then_some(DateValue { date, time, fraction_digits, offset: self.offset })
    }

    /// `2026-01-02` and `2026-01-02 03:04:05`, the usual spellings, in which every digit has its place.
    #[inline(always)]
    pub fn fixed<'a>(text: impl Words<'a>) -> Option<Self> {
        let [hour, minute, second] = match text.len() {
            10 => [0; 3],
            19 if matches!(text.word(10) as u8, b' ' | b'T') => word::three_pairs(text.word(11), b':')?,
            _ => return None,
        };
        let [year, month, day] = word::three_pairs(text.word(2), if text.word(4) as u8 == b'/' { b'/' } else { b'-' })?;
        let year = word::number(text.word(0), 2)? as u32 * 100 + year;
        Some(Self { year, month, day, has_time: text.len() > 10, hour, minute, second, ..Self::default() })
    }

    pub fn year_first(text: &str) -> Option<Self> {
        let mut rest = Cursor(text.as_bytes());
        let mut date = Self { year: rest.number(4, 4)?, ..Self::default() };
        if let Some(mark) = ["-", "/", "."].into_iter().find(|mark| rest.take(mark).is_some()) {
            (date.month, _, date.day) = (rest.number(1, 2)?, rest.take(mark)?, rest.number(1, 2)?);
        } else if rest.take("年").is_some() {
            (date.month, _, date.day, _) = (rest.number(1, 2)?, rest.take("月")?, rest.number(1, 2)?, rest.take("日")?);
        } else {
            (date.month, date.day) = (rest.number(2, 2)?, rest.number(2, 2)?);
            if let Some(time) = rest.number(6, 6) {
                (date.has_time, date.hour, date.minute, date.second) =
                    (true, time / 10_000, time / 100 % 100, time % 100);
            }
        }
        date.with_ending(rest)
    }

    /// Reads what may follow the day: a time, an offset, or `UTC`.
    #[inline]
    pub fn with_ending(mut self, mut rest: Cursor) -> Option<Self> {
        if !rest.0.is_empty() && !self.take_utc(&mut rest) {
            if self.has_time || !(rest.spaces() || rest.take("T").is_some()) {
                return None;
            }
            self.read_time(&mut rest)?;
        }
        rest.0.is_empty().then_some(self)
    }

    /// Takes a last ` UTC`. A day with no time stays that day in every zone.
    pub fn take_utc(&mut self, rest: &mut Cursor) -> bool {
        let is_utc = [b" UTC", b" GMT"].iter().any(|name| rest.0.eq_ignore_ascii_case(*name));
        if is_utc {
            rest.0 = &[];
            self.offset = self.offset.or(self.has_time.then_some(Utc.fix()));
        }
        is_utc
    }

    fn read_time(&mut self, rest: &mut Cursor) -> Option<()> {
        (self.has_time, self.hour, _, self.minute) = (true, rest.number(1, 2)?, rest.take(":")?, rest.number(2, 2)?);
        if rest.take(":").is_some() {
            self.second = rest.number(2, 2)?;
            if rest.take(".").is_some() {
                (self.nanos, self.fraction_digits) = rest.fraction(1, 9)?;
                while rest.take("0").is_some() {}
            }
        }
        rest.spaces();
        if let Some(half) = ["AM", "PM"].iter().position(|half| rest.take(half).is_some()) {
            self.hour = Some(self.hour).filter(|hour| (1..=12).contains(hour))? % 12 + 12 * half as u32;
            rest.spaces();
        }
        if !rest.0.is_empty() {
            self.offset = Some(rest.offset()?);
            self.take_utc(rest);
        }
        Some(())
    }
}

/// The part of a date's text that is still to be read.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl Cursor<'_> {
    #[inline]
    pub fn take(&mut self, text: &str) -> Option<()> {
        let (head, rest) = self.0.split_at_checked(text.len())?;
        head.eq_ignore_ascii_case(text.as_bytes()).then(|| self.0 = rest)
    }

    pub fn spaces(&mut self) -> bool {
        std::iter::from_fn(|| self.take(" ")).count() > 0
    }

    #[inline]
    pub fn number(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let length = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = Some(self.0.split_at(length)).filter(|_| length >= fewest)?;
        self.0 = rest;
        Some(digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')))
    }

    /// Decimals of a second, as nanoseconds and the number of digits.
    pub fn fraction(&mut self, fewest: usize, most: usize) -> Option<(u32, u8)> {
        let before = self.0.len();
        let number = self.number(fewest, most)?;
        let digits = (before - self.0.len()) as u8;
        Some((number * 10u32.pow(9 - u32::from(digits)), digits))
    }

    /// `Z`, `UTC`, `+08`, `+0800`, `+08:00` or `GMT+08:00`.
    pub fn offset(&mut self) -> Option<FixedOffset> {
        let is_named = self.take("UTC").or_else(|| self.take("GMT")).is_some();
        if self.take("Z").is_some() || is_named && !matches!(self.0.first(), Some(b'+' | b'-')) {
            return FixedOffset::east_opt(0);
        }
        let sign = self.take("+").map(|()| 1).or_else(|| self.take("-").map(|()| -1))?;
        let hours = self.number(2, 2).filter(|hours| *hours <= 18)?;
        let minutes = if self.take(":").is_some() { self.number(2, 2)? } else { self.number(2, 2).unwrap_or(0) };
        // Local mean times, from before there were zones, have seconds.
        let seconds = if self.take(":").is_some() { self.number(2, 2)? } else { 0 };
        FixedOffset::east_opt(sign * (hours * 3600 + minutes * 60 + seconds) as i32)
            .filter(|_| minutes.max(seconds) < 60)
    }
}
