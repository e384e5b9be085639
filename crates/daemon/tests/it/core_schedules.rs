//! Which runs the scheduler and backfills make.

use std::collections::BTreeSet;

use chrono::{DateTime, Datelike, NaiveDateTime, TimeDelta, Timelike, Utc, Weekday};
use chrono_tz::Tz;
use longshore_daemon::Scheduler;
use longshore_daemon::launch::{self, Backfill, ManualRun};
use longshore_model::{Commit, CommitPhase, Counts, Outcome, Run, RunState};
use longshore_store::Error;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::state::{State, on_both_databases, time};

on_both_databases!(
    a_year_with_restarts_gives_each_time_one_run,
    missed_times_are_caught_up_skipped_or_collapsed,
    only_the_last_thousand_missed_times_run,
    two_schedulers_at_once_double_nothing,
    backfills_follow_the_schedule,
    manual_runs_take_either_date,
);

const STEP: TimeDelta = TimeDelta::minutes(30);

/// A schedule, whether it runs again in a repeated hour, and the wall-clock times that it means.
type Meaning = (Value, bool, fn(NaiveDateTime) -> bool);

fn meanings() -> [Meaning; 7] {
    fn hm(wall: NaiveDateTime) -> u32 {
        wall.hour() * 100 + wall.minute()
    }
    [
        (json!({"type": "once", "at": "2026-03-29T02:30:00"}), false, |t| t.to_string() == "2026-03-29 02:30:00"),
        (json!({"type": "minutely", "every": 30, "between": ["01:30", "02:30"]}), true, |t| {
            (130..=230).contains(&hm(t))
        }),
        (json!({"type": "hourly", "every": 2, "minute": 30, "between": ["00:00", "03:00"]}), true, |t| {
            matches!(hm(t), 30 | 230)
        }),
        (json!({"type": "daily", "at": "02:00"}), false, |t| hm(t) == 200),
        (json!({"type": "weekly", "days": ["sun", "wed"], "at": "01:30"}), false, |t| {
            hm(t) == 130 && matches!(t.weekday(), Weekday::Sun | Weekday::Wed)
        }),
        (json!({"type": "monthly", "days": [29, 31, "last"], "at": "02:30"}), false, |t| {
            hm(t) == 230 && (t.day() == 29 || (t + TimeDelta::days(1)).day() == 1)
        }),
        (json!({"type": "cron", "expression": "30 2 13 * 0"}), false, |t| {
            hm(t) == 230 && (t.day() == 13 || t.weekday() == Weekday::Sun)
        }),
    ]
}

/// Watches the zone's clock every half hour, which shares nothing with how the daemon finds a next time.
fn expected_times(meaning: &Meaning, zone: Tz, start: DateTime<Utc>, end: DateTime<Utc>) -> Vec<DateTime<Utc>> {
    let &(_, repeats, means) = meaning;
    let (mut times, mut now, mut latest_shown) = (Vec::new(), start, start.with_timezone(&zone).naive_local());
    while now + STEP <= end {
        now += STEP;
        let wall = now.with_timezone(&zone).naive_local();
        let mut is_due = repeats && means(wall);
        while latest_shown < wall {
            latest_shown += STEP;
            is_due |= means(latest_shown);
        }
        times.extend(is_due.then_some(now));
    }
    times
}

async fn a_year_with_restarts_gives_each_time_one_run(state: State) {
    let (start, end) = (state.clock.now(), time("2027-01-01T00:00:00"));
    let mut jobs = Vec::new();
    for zone in [Tz::Europe__Berlin, Tz::America__New_York, Tz::Australia__Lord_Howe] {
        for meaning in meanings() {
            let name = format!("job{}", jobs.len());
            let reader = json!({"path": "/{RUN_TIME:yyyyMMddHHmmXXX}"});
            state.add_job(json!({"name": name, "timezone": zone, "schedule": meaning.0, "reader": reader})).await;
            jobs.push((name, zone, meaning));
        }
    }
    let (mut random, mut scheduler) = (StdRng::seed_from_u64(2026), Scheduler::new(state.store.clone()));
    while state.clock.now() < end {
        state.set_time(end.min(state.clock.now() + TimeDelta::seconds(random.random_range(1..12 * 86_400))));
        if random.random_ratio(1, 4) {
            // A crash: the sweep is dropped at one of its waits.
            let crash = async {
                for _ in 0..random.random_range(0..2000) {
                    tokio::task::yield_now().await;
                }
            };
            tokio::select! { swept = scheduler.sweep() => swept.unwrap(), () = crash => {} }
            scheduler = Scheduler::new(state.reopen().await);
        }
        scheduler.sweep().await.unwrap();
    }
    for (name, zone, meaning) in jobs {
        let runs = state.runs_of(&name).await;
        let times: Vec<_> = runs.iter().map(|run| run.scheduled_at).collect();
        assert_eq!(times, expected_times(&meaning, zone, start, end), "{} in {zone}", meaning.0);
        for run in runs {
            let day_before = run.scheduled_at.with_timezone(&zone).date_naive().pred_opt();
            assert_eq!((run.state, Some(run.data_date)), (RunState::Queued, day_before));
        }
    }
}

fn states(runs: &[Run]) -> String {
    runs.iter().map(|run| run.state.to_string()).collect::<Vec<_>>().join(" ")
}

async fn missed_times_are_caught_up_skipped_or_collapsed(state: State) {
    let daily = |missed| json!({"type": "daily", "at": "02:00", "missed": missed});
    state.add_job(json!({"name": "dated", "schedule": daily("catchUp")})).await;
    state.add_job(json!({"name": "skips", "schedule": daily("skip")})).await;
    state.add_job(json!({"name": "plain", "schedule": daily("catchUp"), "reader": {"path": "/in.csv"}})).await;
    state.set_time(time("2026-01-02T02:00:01"));
    let scheduler = Scheduler::new(state.store.clone());
    scheduler.sweep().await.unwrap();
    state.begin_all().await;
    for day in ["2026-01-03T02:00:01", "2026-01-04T02:00:01"] {
        state.set_time(time(day));
        scheduler.sweep().await.unwrap();
    }
    assert_eq!(states(&state.runs_of("dated").await), "running queued queued queued");
    assert_eq!(states(&state.runs_of("skips").await), "skipped skipped queued queued");
    assert_eq!(states(&state.runs_of("plain").await), "skipped running skipped queued");
}

async fn only_the_last_thousand_missed_times_run(state: State) {
    let schedule = json!({"type": "cron", "expression": "*/2 * * * * *"});
    state.add_job(json!({"schedule": schedule, "reader": {"path": "/{RUN_TIME}"}})).await;
    state.advance(TimeDelta::days(365));
    Scheduler::new(state.store.clone()).sweep().await.unwrap();
    let (runs, now) = (state.runs_of("orders").await, state.clock.now());
    assert_eq!((runs.len(), states(&runs[..2])), (1001, "skipped queued".into()));
    assert_eq!((runs[1].scheduled_at, runs[1000].scheduled_at), (now - TimeDelta::seconds(1998), now));
}

async fn two_schedulers_at_once_double_nothing(state: State) {
    for number in 0..60 {
        state.add_job(json!({"name": format!("job{number}"), "schedule": {"type": "daily", "at": "02:00"}})).await;
    }
    state.advance(TimeDelta::days(20));
    let (one, other) = (Scheduler::new(state.store.clone()), Scheduler::new(state.reopen().await));
    tokio::try_join!(one.sweep(), other.sweep()).unwrap();
    let runs = state.column("SELECT job || data_date FROM runs");
    assert_eq!((runs.len(), runs.iter().collect::<BTreeSet<_>>().len()), (1200, 1200));
}

async fn load_next(state: &State) {
    let (lease, phase) = (state.begin_one().await, CommitPhase::Finished);
    let commit = Commit {
        unit: String::new(),
        phase,
        intent: Value::Null,
        files: vec![],
        counts: Counts::default(),
        ledger: None,
    };
    state.store.save_commit(&lease, &commit).await.unwrap();
    state.end(&lease, Outcome::Succeeded).await;
}

async fn backfills_follow_the_schedule(state: State) {
    let backfill = async |job, from: &str, to: &str, skip_succeeded| {
        let range = Backfill { from: from.parse().unwrap(), to: to.parse().unwrap(), skip_succeeded };
        let runs = launch::backfill(&state.store, job, range, None).await?;
        Ok::<_, Error>(runs.iter().map(|run| run.scheduled_at.format("%m-%d %H").to_string()).collect::<Vec<_>>())
    };
    let (schedule, reader) = (json!({"type": "hourly", "every": 12}), json!({"path": "/{RUN_TIME}"}));
    state.add_job(json!({"name": "twice", "timezone": "Asia/Shanghai", "schedule": schedule, "reader": reader})).await;
    let times = backfill("twice", "2024-02-28", "2024-02-29", true).await.unwrap();
    assert_eq!(times, ["02-28 16", "02-29 04", "02-29 16", "03-01 04"]);
    load_next(&state).await;
    // A success that found no file has loaded nothing, and the last two times are still queued.
    state.end(&state.begin_one().await, Outcome::Succeeded).await;
    assert_eq!(backfill("twice", "2024-02-28", "2024-02-29", true).await.unwrap(), times[1..2]);
    assert_eq!(backfill("twice", "2024-02-28", "2024-02-29", false).await.unwrap(), times);
    state.store.cancel_backfills("twice").await.unwrap();

    state.add_job(json!({"name": "manual", "dataDateOffset": 0})).await;
    assert_eq!(backfill("manual", "2024-02-28", "2024-02-29", true).await.unwrap(), ["02-28 00", "02-29 00"]);
    load_next(&state).await;
    state.advance(TimeDelta::hours(5));
    assert_eq!(backfill("manual", "2024-02-28", "2024-02-29", true).await.unwrap(), [""; 0]);
    state.store.cancel_backfills("manual").await.unwrap();
    assert_eq!(backfill("manual", "2024-02-28", "2024-02-29", true).await.unwrap(), ["02-29 05"]);

    state.add_job(json!({"name": "plain", "reader": {"path": "/in.csv"}})).await;
    for (job, from) in [("plain", "2024-01-01"), ("manual", "2025-01-01"), ("manual", "1950-01-01")] {
        assert!(matches!(backfill(job, from, "2024-02-29", true).await, Err(Error::Invalid(_))), "{job} {from}");
    }
}

async fn manual_runs_take_either_date(state: State) {
    state.add_job(json!({"timezone": "Asia/Shanghai"})).await;
    for (request, data_date, scheduled_at) in [
        (json!({}), "2025-12-31", "2026-01-01T00:00:00"),
        (json!({"dataDate": "2025-06-01"}), "2025-06-01", "2025-06-02T00:00:00"),
        (json!({"scheduledAt": "2025-06-01T17:00:00Z"}), "2025-06-01", "2025-06-01T17:00:00"),
    ] {
        let request: ManualRun = serde_json::from_value(request).unwrap();
        let run = launch::manual(&state.store, "orders", request, None).await.unwrap();
        assert_eq!((run.data_date, run.scheduled_at), (data_date.parse().unwrap(), time(scheduled_at)));
    }
}
