//! From the time of a run to the dates whose data it loads.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use utoipa::openapi::schema::OneOfBuilder;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use crate::{Calendar, DataDates, Job, RunDates, Timetable, Violation, instant_of};

const PREVIOUS_WORKING_DAY: &str = "previousWorkingDay";
/// How many of a schedule's next times are looked at for days that none of them reads.
const TIMES_SAMPLED: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataDateOffset {
    Days(i32),
    PreviousWorkingDay,
}

impl Default for DataDateOffset {
    fn default() -> Self {
        Self::Days(-1)
    }
}

impl DataDateOffset {
    /// The data date of a run on `day`.
    pub fn data_date(self, day: NaiveDate, calendar: Option<&Calendar>) -> NaiveDate {
        match self {
            Self::Days(days) => add_days(day, days.into()),
            Self::PreviousWorkingDay => Calendar::or_weekdays(calendar).working_day_before(day),
        }
    }

    /// The day whose run loads `data_date`.
    pub fn run_day(self, data_date: NaiveDate, calendar: Option<&Calendar>) -> NaiveDate {
        match self {
            Self::Days(days) => add_days(data_date, -i64::from(days)),
            Self::PreviousWorkingDay => Calendar::or_weekdays(calendar).working_day_after(data_date),
        }
    }
}

fn add_days(day: NaiveDate, days: i64) -> NaiveDate {
    day.checked_add_signed(TimeDelta::days(days)).unwrap_or(day)
}

impl Serialize for DataDateOffset {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Days(days) => days.serialize(serializer),
            Self::PreviousWorkingDay => PREVIOUS_WORKING_DAY.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for DataDateOffset {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        match given.as_i64().map(i32::try_from) {
            Some(Ok(days)) => Ok(Self::Days(days)),
            _ if given == PREVIOUS_WORKING_DAY => Ok(Self::PreviousWorkingDay),
            _ => Err(de::Error::custom("invalid type: expected a whole number of days, or \"previousWorkingDay\"")),
        }
    }
}

impl PartialSchema for DataDateOffset {
    fn schema() -> RefOr<Schema> {
        let days = ObjectBuilder::new().schema_type(Type::Integer);
        let word = ObjectBuilder::new().schema_type(Type::String).enum_values(Some([PREVIOUS_WORKING_DAY]));
        OneOfBuilder::new().item(days).item(word).into()
    }
}

impl ToSchema for DataDateOffset {}

impl RunDates {
    /// The dates of a run that is scheduled at `scheduled_at`.
    pub fn scheduled(job: &Job, scheduled_at: DateTime<Utc>) -> Self {
        let day = scheduled_at.with_timezone(&job.zone()).date_naive();
        Self { data_date: job.data_date_offset.data_date(day, job.calendar.as_deref()), scheduled_at }
    }

    /// The dates of a manual run for `data_date`: the present time of day, on the day that gives that date.
    pub fn for_data_date(job: &Job, data_date: NaiveDate, now: DateTime<Utc>) -> Self {
        let day = job.data_date_offset.run_day(data_date, job.calendar.as_deref());
        let time = day.and_time(now.with_timezone(&job.zone()).time());
        Self { data_date, scheduled_at: instant_of(time, job.zone()) }
    }
}

impl Job {
    pub fn timetable(&self) -> Timetable {
        self.schedule.timetable(self.zone(), self.calendar.clone())
    }

    /// The runs that the schedule makes at `time`, oldest data date first. `last` is the data date of the scheduled run
    /// before them, if there was one.
    pub fn scheduled_runs(&self, time: DateTime<Utc>, last: Option<NaiveDate>) -> Vec<RunDates> {
        let own = RunDates::scheduled(self, time);
        if self.schedule.data_dates() == DataDates::One {
            return vec![own];
        }
        let dates = self.timetable().data_dates(self.data_date_offset, time, last);
        dates.into_iter().map(|data_date| RunDates { data_date, ..own }).collect()
    }

    /// A warning if the reader's paths name a day that no scheduled run would read.
    pub(crate) fn unread_days_warning(&self, now: DateTime<Utc>) -> Option<Violation> {
        let DataDateOffset::Days(_) = self.data_date_offset else { return None };
        if self.schedule.data_dates() == DataDates::SinceLastRun || !self.reader.paths_have_dates() {
            return None;
        }
        let paths_of = |dates: RunDates| {
            let reader = self.reader.with_dates(dates, self.zone());
            (reader.path, reader.include, reader.query, reader.table, reader.condition)
        };
        let timetable = self.timetable();
        let next_day = |time: &DateTime<Utc>| timetable.next_after(*time + TimeDelta::hours(22));
        let times = std::iter::successors(timetable.next_after(now), next_day).take(TIMES_SAMPLED);
        let runs: Vec<_> = times.map(|time| RunDates::scheduled(self, time)).collect();
        let unread = runs.windows(2).find_map(|pair| {
            let read = [paths_of(pair[0]), paths_of(pair[1])];
            let mut between = pair[0].data_date.iter_days().skip(1).take_while(|&date| date < pair[1].data_date);
            between.find(|&date| !read.contains(&paths_of(RunDates::for_data_date(self, date, pair[0].scheduled_at))))
        })?;
        let detail = format!(
            "no run would read the files of {}. To load every date, set `schedule.dataDates: sinceLastRun`; if files \
             come only on working days, set `dataDateOffset: previousWorkingDay`",
            unread.format("%A %F")
        );
        Some(Violation::new("/schedule", detail))
    }
}
