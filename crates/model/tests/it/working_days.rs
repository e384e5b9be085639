use std::sync::Arc;

use chrono::{DateTime, Utc};
use longshore_model::{Calendar, Job, RunDates, from_json};
use serde_json::{Value, json};

use crate::job;

fn october() -> Calendar {
    let keys =
        json!({"name": "cn", "holidays": ["2026-10-01", "2026-10-02", "2026-10-05"], "workdays": ["2026-10-10"]});
    from_json(&keys).unwrap()
}

fn on_calendar(mut schedule: Value, offset: Value) -> Job {
    schedule["calendar"] = "cn".into();
    let keys = json!({"/schedule": schedule, "/dataDateOffset": offset, "/reader/path": "/{TX_DATE}.csv"});
    Job { calendar: Some(Arc::new(october())), ..job(keys) }
}

fn noon(day: &str) -> DateTime<Utc> {
    format!("2026-{day}T12:00:00Z").parse().unwrap()
}

#[test]
fn times_on_days_off_are_dropped_or_moved() {
    let monthly = |on_holiday: &str| json!({"type": "monthly", "days": [1, 3], "at": "09:00", "onHoliday": on_holiday});
    for (schedule, expected) in [
        (
            json!({"type": "daily", "at": "09:00"}),
            "09-30 09, 10-06 09, 10-07 09, 10-08 09, 10-09 09, 10-10 09, 10-12 09",
        ),
        (json!({"type": "daily", "at": "09:00", "onHoliday": "next"}), "09-30 09, 10-06 09, 10-07 09"),
        (json!({"type": "hourly", "every": 12}), "09-30 00, 09-30 12, 10-06 00"),
        (json!({"type": "weekly", "days": ["sat"], "at": "09:00"}), "10-10 09"),
        (json!({"type": "cron", "expression": "0 8,20 4 * *", "onHoliday": "next"}), "10-06 08, 10-06 20, 11-04 08"),
        (monthly("skip"), "11-03 09, 12-01 09"),
        (monthly("next"), "10-06 09, 11-02 09, 11-03 09"),
        (monthly("previous"), "09-30 09, 10-30 09, 11-03 09"),
        (
            json!({"type": "monthly", "workingDays": [1, -1, 31], "at": "09:00"}),
            "09-30 09, 10-06 09, 10-30 09, 11-02 09",
        ),
    ] {
        let timetable = on_calendar(schedule.clone(), json!(-1)).timetable();
        let times = timetable.after(noon("09-29")).take(expected.split(',').count());
        let times: Vec<_> = times.map(|time| time.format("%m-%d %H").to_string()).collect();
        assert_eq!(times.join(", "), expected, "{schedule}");
    }
}

#[test]
fn the_first_run_after_days_off_loads_what_it_is_told_to() {
    let dates = |data_dates: &str, offset: Value| {
        let job = on_calendar(json!({"type": "daily", "at": "12:00", "dataDates": data_dates}), offset);
        let runs = job.scheduled_runs(noon("10-06"), None);
        runs.iter().map(|run| run.data_date.format("%d").to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(dates("one", json!(-1)), "05");
    assert_eq!(dates("one", json!("previousWorkingDay")), "30");
    assert_eq!(dates("sinceLastRun", json!(-1)), "30 01 02 03 04 05");

    let weekdays = job(json!({"/dataDateOffset": "previousWorkingDay"}));
    let friday = RunDates::scheduled(&weekdays, noon("10-12")).data_date;
    assert_eq!(friday.to_string(), "2026-10-09");
    assert_eq!(RunDates::for_data_date(&weekdays, friday, noon("12-01")).scheduled_at, noon("10-12"));
}

#[test]
fn only_a_job_that_would_leave_days_unread_is_warned_about() {
    let weekdays = json!({"type": "cron", "expression": "*/5 9 * * 1-5"});
    let warnings = |changes: Value| {
        let mut keys = json!({"/schedule": weekdays, "/reader/path": "/{TX_DATE}.csv"});
        keys.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        job(keys).warnings(noon("09-29"))
    };
    let detail = &warnings(json!({}))[0].detail;
    assert!(
        ["Friday 2026-10-02", "sinceLastRun", "previousWorkingDay"].iter().all(|part| detail.contains(part)),
        "{detail}"
    );
    for mended in [
        json!({"/dataDateOffset": "previousWorkingDay"}),
        json!({"/schedule/dataDates": "sinceLastRun"}),
        json!({"/reader/path": "/{TX_DATE:yyyyMM}/*.csv"}),
        json!({"/reader/path": "/inbox"}),
        json!({"/schedule": {"type": "daily", "at": "02:30"}, "/timezone": "Europe/Berlin"}),
    ] {
        assert_eq!(warnings(mended.clone()), [], "{mended}");
    }
}

#[test]
fn keys_that_would_do_nothing_are_refused() {
    let rule = |keys: Value| json!([{"on": keys, "channels": ["ops"], "repeatAfter": "2h"}]);
    for (keys, pointer) in [
        (json!({"/schedule": {"type": "daily", "at": "09:00", "onHoliday": "next"}}), "/schedule/onHoliday"),
        (json!({"/schedule": {"type": "monthly", "at": "09:00", "workingDays": [0]}}), "/schedule/workingDays"),
        (json!({"/schedule": {"type": "manual", "calendar": "cn"}}), "/schedule/calendar"),
        (json!({"/expect": {}}), "/expect"),
        (json!({"/expect": {"by": "09:00", "every": "1h"}}), "/expect/every"),
        (json!({"/expect": {"every": "1h", "files": 2}}), "/expect/files"),
        (json!({"/afterTimeout": "1h"}), "/afterTimeout"),
        (json!({"/after": ["订单-1"]}), "/after"),
        (json!({"/tags": ["a", "a"]}), "/tags/1"),
        (json!({"/alerts": rule(json!(["success"]))}), "/alerts/0/repeatAfter"),
    ] {
        let pointers: Vec<_> = job(keys.clone()).violations().into_iter().map(|found| found.pointer).collect();
        assert_eq!(pointers, [pointer], "{keys}");
    }
}
