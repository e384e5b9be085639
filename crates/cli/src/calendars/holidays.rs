//! Reads published lists of holidays. What can't be read for certain is refused, since a missing holiday shows only
//! when a run fails on it.

use std::collections::BTreeMap;

use chrono::{Datelike, Days, NaiveDate};
use ical::parser::ical::component::IcalEvent;
use longshore_model::Calendar;
use serde::Deserialize;

/// The longest holiday. A longer event is something else, such as a school term.
const MAX_EVENT_DAYS: i64 = 31;
/// Chinese calendars list the weekend days that are worked beside the holidays, with one of these in their titles.
const WORKDAY_MARKS: [&str; 5] = ["补班", "上班", "（班）", "(班)", "補班"];

/// The days of one file, and whether each is off.
pub struct Listing {
    days: BTreeMap<NaiveDate, bool>,
    /// The last year that it covers.
    year: i32,
}

#[derive(Deserialize)]
struct HolidayCn {
    year: Option<i32>,
    days: Vec<HolidayCnDay>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HolidayCnDay {
    date: NaiveDate,
    is_off_day: bool,
}

impl Listing {
    /// An error is the rest of a sentence that starts with the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut days = BTreeMap::new();
        let mut year = None;
        if text.trim_start().starts_with('{') {
            let file: HolidayCn =
                serde_json::from_str(text).map_err(|error| format!("is not holiday-cn's JSON: {error}"))?;
            days.extend(file.days.iter().map(|day| (day.date, day.is_off_day)));
            year = file.year;
        } else {
            for calendar in ical::IcalParser::new(text.as_bytes()) {
                let calendar =
                    calendar.map_err(|error| format!("is neither iCalendar nor holiday-cn's JSON: {error}"))?;
                for event in &calendar.events {
                    add_event(event, &mut days)?;
                }
            }
        }
        // holiday-cn has an empty file for a year that is yet to be announced, which must not move `through`.
        let last = days.keys().next_back().ok_or("lists no holiday")?;
        Ok(Self { year: year.unwrap_or(last.year()), days })
    }

    pub fn add_to(&self, calendar: &mut Calendar) {
        for (&day, &is_off) in &self.days {
            calendar.holidays.remove(&day);
            calendar.workdays.remove(&day);
            if is_off {
                calendar.holidays.insert(day);
            } else if calendar.is_weekend(day) {
                calendar.workdays.insert(day);
            }
        }
        calendar.through = calendar.through.max(NaiveDate::from_ymd_opt(self.year, 12, 31));
    }
}

fn add_event(event: &IcalEvent, days: &mut BTreeMap<NaiveDate, bool>) -> Result<(), String> {
    let value = |name: &str| event.properties.iter().find(|it| it.name.eq_ignore_ascii_case(name))?.value.as_deref();
    let title = value("SUMMARY").unwrap_or_default();
    let refusal = |problem: &str| format!("has the event `{title}`, which {problem}");
    // Google's calendars list days that are marked but worked as observances.
    if value("STATUS") == Some("CANCELLED") || value("DESCRIPTION").is_some_and(|text| text.starts_with("Observance")) {
        return Ok(());
    }
    if value("RRULE").is_some() || value("RDATE").is_some() {
        return Err(refusal("repeats by a rule; use a file that lists each year's dates"));
    }
    let is_off = !WORKDAY_MARKS.iter().any(|mark| title.contains(mark));
    let date = |text: &str| NaiveDate::parse_from_str(text.get(..8)?, "%Y%m%d").ok();
    let is_whole_day = |text: &str| matches!(text.get(8..), Some("" | "T000000"));
    let start = value("DTSTART").ok_or_else(|| refusal("has no DTSTART"))?;
    let first = date(start).ok_or_else(|| refusal("has no date as its DTSTART"))?;
    // A worked day is often given with its office hours.
    if is_off && !is_whole_day(start) {
        return Err(refusal("starts at a time of day; only whole days can be holidays"));
    }
    let length = match (value("DTEND"), value("DURATION")) {
        (Some(end), _) => date(end).map(|last| (last - first).num_days() + i64::from(!is_whole_day(end))),
        (None, Some(duration)) => whole_days(duration),
        (None, None) => Some(1),
    };
    let length = length.filter(|length| (0..=MAX_EVENT_DAYS).contains(length));
    let length = length.ok_or_else(|| refusal(&format!("doesn't last from 1 to {MAX_EVENT_DAYS} whole days")))?;
    days.extend((0..length.max(1) as u64).map(|offset| (first + Days::new(offset), is_off)));
    Ok(())
}

/// Of `P3D` or `P1W`.
fn whole_days(duration: &str) -> Option<i64> {
    let amount = duration.strip_prefix('P')?;
    match amount.strip_suffix('W') {
        Some(weeks) => Some(i64::from(weeks.parse::<u16>().ok()?) * 7),
        None => amount.strip_suffix('D')?.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn imported(text: &str) -> Result<serde_json::Value, String> {
        let mut calendar = Calendar::named("cn");
        Listing::parse(text)?.add_to(&mut calendar);
        Ok(json!([calendar.holidays, calendar.workdays, calendar.through]))
    }

    fn ical(events: &[&str]) -> String {
        let events: String = events.iter().map(|event| format!("BEGIN:VEVENT\n{event}\nEND:VEVENT\n")).collect();
        format!("BEGIN:VCALENDAR\nVERSION:2.0\n{events}END:VCALENDAR\n").replace('\n', "\r\n")
    }

    #[test]
    fn both_formats_give_the_same_calendar() {
        let expected = json!([["2026-10-01", "2026-10-02", "2026-10-05"], ["2026-10-10"], "2026-12-31"]);
        let day = |date: &str, is_off: bool| json!({"name": "国庆节", "date": date, "isOffDay": is_off});
        let days = [("01", true), ("02", true), ("05", true), ("09", false), ("10", false)];
        let file = json!({"year": 2026, "days": days.map(|(date, is_off)| day(&format!("2026-10-{date}"), is_off))});
        assert_eq!(imported(&file.to_string()), Ok(expected.clone()));
        let events = [
            "SUMMARY:国庆节\nDTSTART;VALUE=DATE:20261001\nDTEND;VALUE=DATE:20261003",
            "SUMMARY:A long\n  title\nDTSTART;VALUE=DATE:20261005\nDURATION:P1D",
            "SUMMARY:Called off\nDTSTART;VALUE=DATE:20261006\nSTATUS:CANCELLED",
            "SUMMARY:国庆节 补班\nDTSTART:20261010T090000\nDTEND:20261010T180000",
        ];
        assert_eq!(imported(&ical(&events)), Ok(expected));
    }

    #[test]
    fn what_is_not_certain_is_refused() {
        for (text, problem) in [
            (ical(&["DTSTART;VALUE=DATE:20260101\nRRULE:FREQ=YEARLY"]), "repeats by a rule"),
            (ical(&["DTSTART:20260930T160000Z"]), "time of day"),
            (ical(&["DTSTART;VALUE=DATE:20260101\nDTEND;VALUE=DATE:20270101"]), "whole days"),
            (ical(&["DTSTART;VALUE=DATE:20260230"]), "no date"),
            (r#"{"year": 2030, "days": []}"#.to_owned(), "lists no holiday"),
            ("date,name\n".to_owned(), "is neither"),
        ] {
            assert!(imported(&text).unwrap_err().contains(problem), "{text}");
        }
    }
}
