use chrono_tz::Tz;
use longshore_model::{Deadline, Schedule, from_json};
use serde_json::{Value, json};

fn assert_times(schedule: Value, zone: Tz, after: &str, expected: &[&str]) {
    let timetable = from_json::<Schedule>(&schedule).unwrap().timetable(zone, None);
    let times = timetable.after(format!("2026-{after}:00Z").parse().unwrap()).take(expected.len());
    assert_eq!(times.map(|time| time.format("%m-%dT%H:%M").to_string()).collect::<Vec<_>>(), expected, "{schedule}");
}

#[test]
fn a_time_of_day_runs_once_through_clock_changes() {
    for schedule in [json!({"type": "daily", "at": "02:30"}), json!({"type": "cron", "expression": "30 2 * * *"})] {
        assert_times(
            schedule.clone(),
            Tz::Europe__Berlin,
            "03-28T00:00",
            &["03-28T01:30", "03-29T01:00", "03-30T00:30"],
        );
        assert_times(schedule.clone(), Tz::Europe__Berlin, "10-24T12:00", &["10-25T00:30", "10-26T01:30"]);
        assert_times(schedule, Tz::Europe__Berlin, "10-25T01:10", &["10-26T01:30"]);
    }
}

#[test]
fn intervals_keep_running_through_a_repeated_hour() {
    for schedule in [json!({"type": "minutely", "every": 30}), json!({"type": "cron", "expression": "*/30 * * * *"})] {
        let autumn = ["10-25T00:30", "10-25T01:00", "10-25T01:30", "10-25T02:00"];
        assert_times(schedule.clone(), Tz::Europe__Berlin, "10-25T00:10", &autumn);
        assert_times(schedule, Tz::Europe__Berlin, "03-29T00:10", &["03-29T00:30", "03-29T01:00", "03-29T01:30"]);
    }
}

#[test]
fn intervals_count_from_midnight_within_their_window() {
    assert_times(json!({"type": "minutely", "every": 7}), Tz::UTC, "01-01T23:50", &["01-01T23:55", "01-02T00:00"]);
    let window = json!({"type": "hourly", "every": 6, "minute": 15, "between": ["06:15", "12:15"]});
    assert_times(window, Tz::UTC, "01-01T00:00", &["01-01T06:15", "01-01T12:15", "01-02T06:15"]);
    let night = json!({"type": "hourly", "between": ["23:00", "00:00"]});
    assert_times(night, Tz::UTC, "01-01T00:00", &["01-01T23:00", "01-02T00:00", "01-02T23:00"]);
}

#[test]
fn days_of_the_week_and_month() {
    let monthly = json!({"type": "monthly", "days": [30, 31, "last"], "at": "08:00"});
    assert_times(monthly, Tz::UTC, "02-01T00:00", &["02-28T08:00", "03-30T08:00", "03-31T08:00", "04-30T08:00"]);
    let weekly = json!({"type": "weekly", "days": ["sun", "mon"], "at": "09:00"});
    assert_times(weekly, Tz::UTC, "01-01T00:00", &["01-04T09:00", "01-05T09:00", "01-11T09:00"]);
    let either = json!({"type": "cron", "expression": "0 0 2 * 1"});
    assert_times(either, Tz::UTC, "01-01T00:00", &["01-02T00:00", "01-05T00:00"]);
}

#[test]
fn a_deadline_is_the_next_such_time_or_a_wait() {
    let due = |text: &str| {
        text.parse::<Deadline>().unwrap().instant("2026-01-01T14:00:00Z".parse().unwrap(), Tz::Asia__Shanghai)
    };
    assert_eq!(due("06:00").to_rfc3339(), "2026-01-01T22:00:00+00:00");
    assert_eq!(due("90m").to_rfc3339(), "2026-01-01T15:30:00+00:00");
}
