//! A year of many feeds, on a clock that the test moves. Loads are played by the test; all else is the daemon's own.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate, TimeDelta, TimeZone};
use chrono_tz::Tz;
use longshore_daemon::Scheduler;
use longshore_model::{AlertDetail, Calendar, Counts, Outcome};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::{delivery_of, inbox, telling};
use crate::state::{State, on_both_databases};

on_both_databases!(one_feed_of_each_kind_loads_each_date_once_and_tells_each_miss_once);

/// Its clocks change in March and in October.
const ZONE: Tz = Tz::Europe__Berlin;
/// The mainland's public holidays of 2026, as month, first day and last day, and the weekend days that make up for them.
const HOLIDAYS: [(u32, u32, u32); 7] =
    [(1, 1, 3), (2, 15, 23), (4, 4, 6), (5, 1, 5), (6, 19, 21), (9, 25, 27), (10, 1, 7)];
const WORKDAYS: [(u32, u32); 6] = [(1, 4), (2, 14), (2, 28), (5, 9), (9, 20), (10, 10)];

fn date(month: u32, day: u32) -> NaiveDate {
    NaiveDate::from_ymd_opt(2026, month, day).unwrap()
}

fn holidays() -> impl Iterator<Item = NaiveDate> {
    HOLIDAYS.into_iter().flat_map(|(month, first, last)| (first..=last).map(move |day| date(month, day)))
}

/// Shares nothing with the daemon's own reckoning.
fn is_worked(day: NaiveDate) -> bool {
    let is_weekday = day.weekday().number_from_monday() <= 5;
    WORKDAYS.contains(&(day.month(), day.day())) || (is_weekday && holidays().all(|holiday| holiday != day))
}

/// The data dates that a feed of this number loads on `day`, if it runs then. `last_worked` is the working day before.
fn dates_due(feed: usize, day: NaiveDate, last_worked: NaiveDate) -> Vec<NaiveDate> {
    match feed % 20 {
        0 => vec![day.pred_opt().unwrap()],
        _ if !is_worked(day) => Vec::new(),
        1 => last_worked.iter_days().take_while(|&date| date < day).collect(),
        _ => vec![last_worked],
    }
}

async fn add_feed(state: &State, feed: usize) {
    let mut keys = json!({
        "name": feed.to_string(), "timezone": ZONE, "alerts": telling(&["noDelivery"]), "maxActiveRuns": 20,
        "schedule": {"type": "daily", "at": "02:30"}, "expect": {"by": "09:00"},
    });
    if !feed.is_multiple_of(20) {
        keys["schedule"]["calendar"] = "cn".into();
        keys["expect"]["calendar"] = "cn".into();
    }
    match feed % 20 {
        0 => {}
        1 => keys["schedule"]["dataDates"] = "sinceLastRun".into(),
        _ => keys["dataDateOffset"] = "previousWorkingDay".into(),
    }
    state.add_job(keys).await;
}

async fn play_a_year(mut state: State, feeds: usize) {
    let workdays = WORKDAYS.into_iter().map(|(month, day)| date(month, day)).collect();
    let calendar = Calendar { holidays: holidays().collect(), workdays, ..Calendar::named("cn") };
    state.store.create_calendar(&calendar, None).await.unwrap();
    for feed in 0..feeds {
        add_feed(&state, feed).await;
    }
    let mut random = StdRng::seed_from_u64(2026);
    let mut last_worked = date(1, 1).pred_opt().unwrap();
    let mut due = Vec::new();
    let mut loaded = Vec::new();
    let mut misses = BTreeSet::new();
    for day in date(1, 1).iter_days().take(365) {
        // On some days the daemon is down until after the deadline, and on others a partner sends nothing.
        let is_down = random.random_ratio(1, 40);
        let silent: Vec<bool> = (0..feeds).map(|_| random.random_ratio(1, 50)).collect();
        for (feed, &is_silent) in silent.iter().enumerate() {
            let dates = dates_due(feed, day, last_worked);
            misses.extend((!dates.is_empty() && (is_down || is_silent)).then_some((feed, day)));
            due.extend(dates.into_iter().map(|date| (feed, date)));
        }
        if is_worked(day) {
            last_worked = day;
        }
        let morning = ZONE.from_local_datetime(&day.and_hms_opt(4, 0, 0).unwrap()).unwrap().to_utc();
        state.set_time(morning + TimeDelta::hours(if is_down { 6 } else { 0 }));
        if is_down {
            state.store = state.reopen().await;
        }
        Scheduler::new(state.store.clone()).sweep().await.unwrap();
        while let leases @ [_, ..] = &state.begin_all().await[..] {
            for lease in leases {
                let run = state.run(&lease.run).await;
                let feed: usize = run.job.parse().unwrap();
                let counts = if silent[feed] { Counts::default() } else { delivery_of(1, 10) };
                state.store.end_step(lease, Outcome::Succeeded, Some(counts), &[]).await.unwrap();
                loaded.push((feed, run.data_date));
            }
        }
        state.set_time(morning + TimeDelta::hours(7));
        while state.store.check_feeds().await.unwrap() > 0 {}
    }
    due.sort_unstable();
    loaded.sort_unstable();
    assert!(loaded == due, "{:?}", loaded.iter().zip(&due).find(|(loaded, due)| loaded != due));
    let mut alerted = Vec::new();
    for alert in inbox(&state).await {
        let Some(AlertDetail::Miss(miss)) = alert.detail else { panic!("{alert:?}") };
        assert_eq!(miss.due_at.format("%R").to_string(), "09:00");
        alerted.push((alert.job.parse().unwrap(), miss.due_at.date_naive()));
    }
    alerted.sort_unstable();
    assert!(misses.len() > feeds && alerted == Vec::from_iter(misses), "{} alerts", alerted.len());
}

async fn one_feed_of_each_kind_loads_each_date_once_and_tells_each_miss_once(state: State) {
    play_a_year(state, 3).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "its 50,000 runs take minutes; run it with `--ignored`"]
async fn two_hundred_feeds_load_each_date_once_and_tell_each_miss_once() {
    play_a_year(State::on(None).await, 200).await;
}
