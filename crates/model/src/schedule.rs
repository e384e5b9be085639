//! When a job runs.

use std::fmt;

use chrono::{Datelike, NaiveDate, NaiveDateTime};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::openapi::schema::OneOfBuilder;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use crate::TimeOfDay;
use crate::scalars::spelled_as_text;

/// When the daemon runs a job, in the job's time zone.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "camelCase", deny_unknown_fields)]
pub enum Schedule {
    /// Only when asked to, or when the jobs in `after` have succeeded. Its `calendar` is for `previousWorkingDay`.
    Manual { calendar: Option<String> },
    /// At one time, which must still lie ahead when it is set.
    Once { at: LocalTime, missed: Option<Missed> },
    /// Every so many minutes from midnight, optionally `between` two times of day, ends included.
    #[serde(rename_all = "camelCase")]
    Minutely {
        every: Option<u32>,
        between: Option<[TimeOfDay; 2]>,
        missed: Option<Missed>,
        calendar: Option<String>,
        on_holiday: Option<OnHoliday>,
        data_dates: Option<DataDates>,
    },
    /// Every so many hours from midnight, at a `minute` past the hour.
    #[serde(rename_all = "camelCase")]
    Hourly {
        every: Option<u32>,
        minute: Option<u32>,
        between: Option<[TimeOfDay; 2]>,
        missed: Option<Missed>,
        calendar: Option<String>,
        on_holiday: Option<OnHoliday>,
        data_dates: Option<DataDates>,
    },
    /// Every day.
    #[serde(rename_all = "camelCase")]
    Daily {
        at: TimeOfDay,
        missed: Option<Missed>,
        calendar: Option<String>,
        on_holiday: Option<OnHoliday>,
        data_dates: Option<DataDates>,
    },
    /// On these days of the week.
    #[serde(rename_all = "camelCase")]
    Weekly {
        days: Vec<Weekday>,
        at: TimeOfDay,
        missed: Option<Missed>,
        calendar: Option<String>,
        on_holiday: Option<OnHoliday>,
        data_dates: Option<DataDates>,
    },
    /// On these `days` or `workingDays` of the month, where -1 is the last working day. A day that a month lacks
    /// means its last.
    #[serde(rename_all = "camelCase")]
    Monthly {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        days: Vec<MonthDay>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        working_days: Vec<i32>,
        at: TimeOfDay,
        missed: Option<Missed>,
        calendar: Option<String>,
        on_holiday: Option<OnHoliday>,
        data_dates: Option<DataDates>,
    },
    /// Five fields, or six with seconds first. Day of month and weekday combine with OR.
    #[serde(rename_all = "camelCase")]
    Cron {
        expression: String,
        missed: Option<Missed>,
        calendar: Option<String>,
        on_holiday: Option<OnHoliday>,
        data_dates: Option<DataDates>,
    },
}

impl Default for Schedule {
    fn default() -> Self {
        Self::Manual { calendar: None }
    }
}

/// The keys that kinds of schedule share.
#[derive(Default)]
pub(crate) struct SharedKeys<'a> {
    pub missed: Option<Missed>,
    pub calendar: Option<&'a str>,
    pub on_holiday: Option<OnHoliday>,
    pub data_dates: Option<DataDates>,
}

impl Schedule {
    pub fn daily(at: TimeOfDay) -> Self {
        Self::Daily { at, missed: None, calendar: None, on_holiday: None, data_dates: None }
    }

    pub fn is_manual(&self) -> bool {
        matches!(self, Self::Manual { .. })
    }

    pub fn missed(&self) -> Missed {
        self.shared_keys().missed.unwrap_or_default()
    }

    /// The name of its calendar.
    pub fn calendar(&self) -> Option<&str> {
        self.shared_keys().calendar
    }

    pub fn data_dates(&self) -> DataDates {
        self.shared_keys().data_dates.unwrap_or_default()
    }

    pub(crate) fn shared_keys(&self) -> SharedKeys<'_> {
        match self {
            Self::Manual { calendar } => SharedKeys { calendar: calendar.as_deref(), ..SharedKeys::default() },
            Self::Once { missed, .. } => SharedKeys { missed: *missed, ..SharedKeys::default() },
            Self::Minutely { missed, calendar, on_holiday, data_dates, .. }
            | Self::Hourly { missed, calendar, on_holiday, data_dates, .. }
            | Self::Daily { missed, calendar, on_holiday, data_dates, .. }
            | Self::Weekly { missed, calendar, on_holiday, data_dates, .. }
            | Self::Monthly { missed, calendar, on_holiday, data_dates, .. }
            | Self::Cron { missed, calendar, on_holiday, data_dates, .. } => SharedKeys {
                missed: *missed,
                calendar: calendar.as_deref(),
                on_holiday: *on_holiday,
                data_dates: *data_dates,
            },
        }
    }
}

/// What becomes of a time on a day that the schedule's `calendar` doesn't work: it is dropped, or moves to the next or
/// the previous working day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnHoliday {
    #[default]
    Skip,
    Next,
    Previous,
}

/// Whether each time makes one run, or one for each data date since the schedule's last time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum DataDates {
    #[default]
    One,
    SinceLastRun,
}

/// What becomes of times that passed while the daemon was down: each gets its run, or is recorded as skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Missed {
    #[default]
    CatchUp,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weekday {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Weekday {
    pub fn matches(self, day: NaiveDate) -> bool {
        self as u32 == day.weekday().num_days_from_monday()
    }
}

/// A wall-clock time with no offset, such as `2026-12-26T02:30:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, examples("2026-12-26T02:30:00"))]
pub struct LocalTime(pub NaiveDateTime);
spelled_as_text!(LocalTime, "2026-12-26T02:30:00");

impl std::str::FromStr for LocalTime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(day, time): (&str, &str)| {
            let day = day.parse::<NaiveDate>().ok().filter(|_| day.len() <= 10)?;
            Some(Self(day.and_time(time.parse::<TimeOfDay>().ok()?.0)))
        };
        let time = text.split_once(['T', ' ']).and_then(read);
        time.ok_or_else(|| format!("`{text}` is not a time without an offset, such as `2026-12-26T02:30:00`"))
    }
}

impl fmt::Display for LocalTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format("%Y-%m-%dT%H:%M:%S").fmt(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MonthDay {
    Day(u32),
    Last,
}

impl Serialize for MonthDay {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Day(day) => day.serialize(serializer),
            Self::Last => "last".serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for MonthDay {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        match given.as_u64() {
            Some(day @ 1..=31) => Ok(Self::Day(day as u32)),
            _ if given == "last" => Ok(Self::Last),
            _ => Err(de::Error::custom("expected a day from 1 to 31, or \"last\"")),
        }
    }
}

impl PartialSchema for MonthDay {
    fn schema() -> RefOr<Schema> {
        let day = ObjectBuilder::new().schema_type(Type::Integer).minimum(Some(1)).maximum(Some(31));
        let last = ObjectBuilder::new().schema_type(Type::String).enum_values(Some(["last"]));
        OneOfBuilder::new().item(day).item(last).into()
    }
}

impl ToSchema for MonthDay {}
