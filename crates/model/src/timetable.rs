//! The instants at which a schedule is due.
//!
//! Each kind of schedule only says which wall-clock time comes next. Holidays and clock changes are handled
//! once, above that.

use std::sync::Arc;

use chrono::{
    DateTime, Datelike, Days, LocalResult, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Timelike, Utc,
};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};

use crate::{
    Calendar, DataDateOffset, DataDates, Deadline, MonthDay, OnHoliday, Schedule, TimeOfDay, instant_of, limits,
};

/// How far a search for a time goes: past two leap days.
const MAX_SEARCH_DAYS: usize = 3000;

/// A schedule in a time zone, ready to be asked for its times.
#[derive(Clone, Debug)]
pub struct Timetable {
    schedule: Schedule,
    cron: Option<Box<Cron>>,
    zone: Tz,
    calendar: Option<Arc<Calendar>>,
}

pub(crate) fn parse_cron(expression: &str) -> Result<Cron, String> {
    let parser = CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed).sloppy_ranges(true).build();
    parser.parse(expression).map_err(|error| error.to_string())
}

impl Schedule {
    /// `calendar` is the one that the schedule names.
    pub fn timetable(&self, zone: Tz, calendar: Option<Arc<Calendar>>) -> Timetable {
        let cron = match self {
            Self::Cron { expression, .. } => parse_cron(expression).ok().map(Box::new),
            _ => None,
        };
        Timetable { schedule: self.clone(), cron, zone, calendar }
    }

    /// Whether this is a `once` whose time has come and gone.
    pub fn is_past(&self, zone: Tz, now: DateTime<Utc>) -> bool {
        matches!(self, Self::Once { at, .. } if instant_of(at.0, zone) <= now)
    }
}

impl Timetable {
    /// The first due time that is later than `after`.
    pub fn next_after(&self, after: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let now = after.with_timezone(&self.zone).naive_local();
        let repeats = self.runs_through_repeats();
        // In an hour that the clocks will repeat, times that they have already shown still lie ahead.
        let mut wall = match self.zone.from_local_datetime(&now) {
            LocalResult::Ambiguous(first, second) if repeats => now - (second - first),
            _ => now,
        };
        let mut soonest: Option<DateTime<Utc>> = None;
        while let Some(next) = self.next_wall_time(wall) {
            wall = next;
            let again = self.zone.from_local_datetime(&wall).latest().filter(|_| repeats).map(|time| time.to_utc());
            let ahead = [Some(instant_of(wall, self.zone)), again].into_iter().flatten().filter(|time| *time > after);
            soonest = ahead.chain(soonest).min();
            if wall > now && soonest.is_some() {
                break;
            }
        }
        soonest.filter(|time| time.year() <= 9999)
    }

    /// Every due time that is later than `after`, in order.
    pub fn after(&self, after: DateTime<Utc>) -> impl Iterator<Item = DateTime<Utc>> {
        std::iter::successors(self.next_after(after), |&time| self.next_after(time))
    }

    /// The data dates that get a run at `time`, oldest first. `last` is that of the run before them, if it is known.
    pub fn data_dates(&self, offset: DataDateOffset, time: DateTime<Utc>, last: Option<NaiveDate>) -> Vec<NaiveDate> {
        let date_of = |time: DateTime<Utc>| {
            offset.data_date(time.with_timezone(&self.zone).date_naive(), self.calendar.as_deref())
        };
        let own = date_of(time);
        if self.schedule.data_dates() == DataDates::One {
            return vec![own];
        }
        let first = last.or_else(|| self.last_before(time).map(date_of)).and_then(|last| last.succ_opt());
        let first = first.unwrap_or(own).clamp(own - Days::new(limits::DATA_DATES_AT_ONCE - 1), own);
        first.iter_days().take_while(|&date| date <= own).collect()
    }

    /// The last due time that is earlier than `before`.
    fn last_before(&self, before: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let has_time_within =
            |seconds: i64| self.next_after(before - TimeDelta::seconds(seconds)).filter(|time| *time < before);
        // Bisects for the shortest span that holds a time, so a schedule of seconds costs no more than one of years.
        let mut empty = 0;
        let mut holding = MAX_SEARCH_DAYS as i64 * 86_400;
        while holding - empty > 1 {
            let middle = empty.midpoint(holding);
            if has_time_within(middle).is_some() { holding = middle } else { empty = middle }
        }
        has_time_within(holding)
    }

    /// Schedules that name no hour of their own keep running when an hour comes twice.
    fn runs_through_repeats(&self) -> bool {
        match &self.schedule {
            Schedule::Minutely { .. } | Schedule::Hourly { .. } => true,
            Schedule::Cron { expression, .. } => {
                expression.split_whitespace().rev().nth(3).map_or(expression == "@hourly", |hour| hour.starts_with('*'))
            }
            _ => false,
        }
    }

    fn next_wall_time(&self, after: NaiveDateTime) -> Option<NaiveDateTime> {
        let Some(calendar) = &self.calendar else { return self.next_named_time(after) };
        calendar.working_days_from(after.date()).take(MAX_SEARCH_DAYS).find_map(|day| {
            let first_named_on = |named_day: NaiveDate| {
                let start = match day == after.date() {
                    true => named_day.and_time(after.time()),
                    false => named_day.and_time(NaiveTime::MIN) - TimeDelta::seconds(1),
                };
                self.next_named_time(start).filter(|time| time.date() == named_day).map(|time| time.time())
            };
            self.days_served_by(day, calendar).filter_map(first_named_on).min().map(|time| day.and_time(time))
        })
    }

    /// A working day, and the days off whose times move to it.
    fn days_served_by(&self, day: NaiveDate, calendar: &Calendar) -> impl Iterator<Item = NaiveDate> + use<> {
        let (first, end) = match self.schedule.shared_keys().on_holiday.unwrap_or_default() {
            OnHoliday::Skip => (day, day.succ_opt()),
            OnHoliday::Next => (calendar.working_day_before(day).succ_opt().unwrap_or(day), day.succ_opt()),
            OnHoliday::Previous => (day, Some(calendar.working_day_after(day))),
        };
        first.iter_days().take_while(move |&served| Some(served) < end)
    }

    /// The next time that the schedule's own keys name, whether or not its day is worked.
    fn next_named_time(&self, after: NaiveDateTime) -> Option<NaiveDateTime> {
        match &self.schedule {
            Schedule::Manual { .. } => None,
            Schedule::Once { at, .. } => Some(at.0).filter(|&at| at > after),
            Schedule::Minutely { every, between, .. } => next_slot(after, 0, every.unwrap_or(1), *between),
            Schedule::Hourly { every, minute, between, .. } => {
                next_slot(after, minute.unwrap_or(0), every.unwrap_or(1).saturating_mul(60), *between)
            }
            Schedule::Daily { at, .. } => next_day(after, *at, |_| true),
            Schedule::Weekly { days, at, .. } => {
                next_day(after, *at, |day| days.iter().any(|named| named.matches(day)))
            }
            Schedule::Monthly { days, working_days, at, .. } => next_day(after, *at, |day| {
                let last = u32::from(day.num_days_in_month());
                let calendar = Calendar::or_weekdays(self.calendar.as_deref());
                calendar.is_working_day_numbered(day, working_days)
                    || days.iter().any(|named| match *named {
                        MonthDay::Day(number) => number.min(last) == day.day(),
                        MonthDay::Last => last == day.day(),
                    })
            }),
            Schedule::Cron { .. } => {
                let whole_second = after.with_nanosecond(0)?.and_utc();
                self.cron.as_ref()?.find_next_occurrence(&whole_second, false).ok().map(|time| time.naive_utc())
            }
        }
    }
}

fn next_day(after: NaiveDateTime, at: TimeOfDay, is_due: impl Fn(NaiveDate) -> bool) -> Option<NaiveDateTime> {
    let days = after.date().iter_days().take(63);
    days.filter(|&day| is_due(day)).map(|day| day.and_time(at.0)).find(|&time| time > after)
}

/// The next of the times `first`, `first + step`, … minutes from a midnight. A window may span midnight.
fn next_slot(after: NaiveDateTime, first: u32, step: u32, between: Option<[TimeOfDay; 2]>) -> Option<NaiveDateTime> {
    let is_open = |time: &NaiveTime| match between {
        Some([from, to]) if from <= to => (from.0..=to.0).contains(time),
        Some([from, to]) => *time >= from.0 || *time <= to.0,
        None => true,
    };
    let first_from = |minute: u32| {
        let start = first + minute.saturating_sub(first).next_multiple_of(step.max(1));
        let slots = (start..24 * 60).step_by(step.max(1) as usize);
        slots.filter_map(|slot| NaiveTime::from_hms_opt(slot / 60, slot % 60, 0)).find(is_open)
    };
    match first_from(after.num_seconds_from_midnight() / 60 + 1) {
        Some(time) => Some(after.date().and_time(time)),
        None => Some(after.date().succ_opt()?.and_time(first_from(0)?)),
    }
}

impl Deadline {
    /// When this deadline falls for a run that is scheduled at `scheduled_at`.
    pub fn instant(self, scheduled_at: DateTime<Utc>, zone: Tz) -> DateTime<Utc> {
        let instant = match self {
            Self::After(span) => {
                TimeDelta::from_std(span.0).ok().and_then(|wait| scheduled_at.checked_add_signed(wait))
            }
            Self::At(at) => Schedule::daily(at).timetable(zone, None).next_after(scheduled_at),
        };
        instant.unwrap_or(scheduled_at)
    }
}
