use std::collections::HashSet;

use chrono::{DateTime, Datelike};
use chrono_tz::Tz;

use super::Findings;
use crate::timetable::parse_cron;
use crate::{Calendar, Schedule, Violation, limits};

impl Schedule {
    /// All that is wrong whatever the time is now. See also [`Schedule::is_past`].
    pub fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        let never_due = || self.timetable(Tz::UTC, None).next_after(DateTime::default()).is_none();
        match self {
            Self::Manual { .. } | Self::Once { .. } | Self::Daily { .. } => {}
            Self::Minutely { every, .. } => found.within("/every", *every, 1..=1440),
            Self::Hourly { every, minute, .. } => {
                found.within("/every", *every, 1..=24);
                found.within("/minute", *minute, 0..=59);
            }
            Self::Weekly { days, .. } => found.refuse_if(days.is_empty(), "/days", "needs at least one day"),
            Self::Monthly { days, working_days, .. } => {
                found.refuse_if(days.is_empty() && working_days.is_empty(), "/days", "needs at least one day");
                let is_wrong = working_days.iter().any(|number| !(1..=31).contains(&number.unsigned_abs()));
                found.refuse_if(
                    is_wrong,
                    "/workingDays",
                    "must be from 1 to 31, or from -1 to -31 to count from the end",
                );
            }
            Self::Cron { expression, .. } => match parse_cron(expression) {
                Ok(_) => found.refuse_if(never_due(), "/expression", "names a day that never comes"),
                Err(problem) => {
                    found.refuse("/expression", format!("needs five fields, or six with seconds first: {problem}"))
                }
            },
        }
        if found.0.is_empty() && matches!(self, Self::Minutely { .. } | Self::Hourly { .. }) {
            found.refuse_if(never_due(), "/between", "holds none of the schedule's times");
        }
        let keys = self.shared_keys();
        found.refuse_if(keys.on_holiday.is_some() && keys.calendar.is_none(), "/onHoliday", "needs `calendar`");
        found.0
    }
}

impl Calendar {
    pub fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        found.name("/name", &self.name, &['_', '-']);
        found.description(self.description.as_deref());
        let days_off: HashSet<u8> = self.weekend.iter().map(|&day| day as u8).collect();
        found.refuse_if(days_off.len() == 7, "/weekend", "leaves no working day");
        let is_in_range = |date: &chrono::NaiveDate| (1900..=9000).contains(&date.year());
        let years = "the year must be from 1900 to 9000";
        for (pointer, dates) in [("/holidays", &self.holidays), ("/workdays", &self.workdays)] {
            if dates.len() > limits::CALENDAR_DATES {
                found.refuse(pointer, format!("can have at most {} dates", limits::CALENDAR_DATES));
            }
            found.refuse_if(!dates.iter().all(is_in_range), pointer, years);
        }
        found.refuse_if(!self.through.iter().all(is_in_range), "/through", years);
        if let Some(date) = self.workdays.intersection(&self.holidays).next() {
            found.refuse("/workdays", format!("{date} is among `holidays` too"));
        }
        found.0
    }
}
