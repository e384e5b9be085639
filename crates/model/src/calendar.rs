//! Which days are worked.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Weekday;

/// The working days of a country, an exchange or a partner. No holidays are built in.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Calendar {
    /// 1 to 100 Chinese or Latin letters, digits, `_` or `-`.
    pub name: String,
    /// Up to 200 characters.
    pub description: Option<String>,
    /// The days of the week that are not worked.
    #[serde(default = "saturday_and_sunday")]
    #[schema(default = saturday_and_sunday)]
    pub weekend: Vec<Weekday>,
    /// Dates that are not worked.
    #[serde(default)]
    pub holidays: BTreeSet<NaiveDate>,
    /// Weekend dates that are worked.
    #[serde(default)]
    pub workdays: BTreeSet<NaiveDate>,
    /// The last date for which the two lists are complete. Admins are told 30 days before it, and later runs warn.
    pub through: Option<NaiveDate>,
}

fn saturday_and_sunday() -> Vec<Weekday> {
    vec![Weekday::Sat, Weekday::Sun]
}

impl Calendar {
    /// Monday to Friday are worked, and there are no holidays.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: None,
            weekend: saturday_and_sunday(),
            holidays: BTreeSet::new(),
            workdays: BTreeSet::new(),
            through: None,
        }
    }

    /// What "working day" means to a job that names no calendar.
    pub fn or_weekdays(calendar: Option<&Self>) -> &Self {
        static WEEKDAYS: LazyLock<Calendar> = LazyLock::new(|| Calendar::named("weekdays"));
        calendar.unwrap_or(&WEEKDAYS)
    }

    pub fn is_weekend(&self, day: NaiveDate) -> bool {
        self.weekend.iter().any(|weekday| weekday.matches(day))
    }

    pub fn is_working_day(&self, day: NaiveDate) -> bool {
        self.workdays.contains(&day) || !(self.is_weekend(day) || self.holidays.contains(&day))
    }

    /// From `day` on. Validation leaves a working day in each week, so only the listed holidays can lie between two.
    pub fn working_days_from(&self, day: NaiveDate) -> impl Iterator<Item = NaiveDate> {
        day.iter_days().filter(|&day| self.is_working_day(day))
    }

    pub fn working_day_after(&self, day: NaiveDate) -> NaiveDate {
        self.working_days_from(day).find(|&later| later > day).unwrap_or(day)
    }

    pub fn working_day_before(&self, day: NaiveDate) -> NaiveDate {
        std::iter::successors(day.pred_opt(), NaiveDate::pred_opt)
            .find(|&earlier| self.is_working_day(earlier))
            .unwrap_or(day)
    }

    /// Whether `day` is its month's working day of one of these numbers: 1 is the first, and -1 the last. A number
    /// that the month lacks means the nearest.
    pub(crate) fn is_working_day_numbered(&self, day: NaiveDate, numbers: &[i32]) -> bool {
        if numbers.is_empty() || !self.is_working_day(day) {
            return false;
        }
        let month = (1..=31).filter_map(|number| day.with_day(number));
        let worked: Vec<_> = month.filter(|&other| self.is_working_day(other)).collect();
        let count = worked.len() as i32;
        let position = |number: i32| if number > 0 { number - 1 } else { count + number };
        numbers.iter().any(|&number| worked[position(number).clamp(0, count - 1) as usize] == day)
    }

    /// The warning for a run on `day`, if the calendar doesn't reach it.
    pub fn expiry_warning(&self, day: NaiveDate) -> Option<String> {
        let through = self.through.filter(|&through| through < day)?;
        Some(format!(
            "the calendar `{}` ended on {through}, so later holidays count as working days; add them, and move \
             `through` on",
            self.name
        ))
    }
}
