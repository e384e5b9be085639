//! Which failures stay, and what is said of a run beyond its own row.

use chrono::TimeDelta;
use longshore_model::{
    AlertEvent, Concern, Counts, ErrorCode, FileState, Job, Outcome, RunContext, RunFile, Trigger, WaitsFor,
};
use longshore_store::{Error, Plan, RetryAs, RunFilter};
use serde_json::json;

use crate::state::{EVERYTHING, State, job, on_both_databases, time};

on_both_databases!(
    a_rejected_file_stays_until_it_lands,
    a_date_stays_until_it_lands_whatever_its_path,
    an_hour_is_not_mended_by_another,
    an_outage_ends_with_the_next_poll,
    a_dismissal_spares_later_failures,
    a_refusal_ends_with_a_success_that_only_skips,
    a_queued_run_says_what_it_waits_for_and_until_when,
    duration_leaves_out_waits,
    a_new_job_of_the_same_name_has_no_past,
);

/// Ends the next run in line, with these files.
async fn end_next(state: &State, outcome: Outcome, files: &[(&str, FileState)]) -> String {
    state.advance(TimeDelta::seconds(1));
    let lease = state.begin_one().await;
    let files: Vec<_> = files.iter().map(|(path, state)| RunFile::new(*path, *state)).collect();
    state.store.begin_reading(&lease, &files, 0).await.unwrap();
    let files_read = files.iter().filter(|file| file.state == FileState::Loaded).count() as u64;
    state.store.end_step(&lease, outcome, Some(Counts { files_read, ..Counts::default() }), &[]).await.unwrap();
    lease.run
}

async fn fail(state: &State, job: &Job, day: u32, code: ErrorCode, paths: &[&str]) -> String {
    state.queue(job, Trigger::Manual, day).await;
    let files: Vec<_> = paths.iter().map(|path| (*path, FileState::Failed)).collect();
    end_next(state, Outcome::Failed(code.because("no")), &files).await
}

async fn load(state: &State, job: &Job, day: u32, paths: &[&str]) {
    state.queue(job, Trigger::Backfill, day).await;
    let files: Vec<_> = paths.iter().map(|path| (*path, FileState::Loaded)).collect();
    end_next(state, Outcome::Succeeded, &files).await;
}

/// Oldest first.
async fn unresolved(state: &State) -> Vec<String> {
    let filter = RunFilter { unresolved: true, ..RunFilter::default() };
    state.store.runs(&filter, &EVERYTHING).await.unwrap().items.into_iter().rev().map(|run| run.id).collect()
}

async fn concerns(state: &State) -> Vec<(Concern, u64)> {
    let all = state.store.job_concerns(None).await.unwrap();
    assert_eq!(state.store.job_concerns(Some("orders")).await.unwrap(), all);
    assert_eq!(state.store.job_concerns(Some("other")).await.unwrap(), []);
    all.iter().map(|found| (found.concern, found.runs)).collect()
}

async fn context(state: &State, id: &str) -> RunContext {
    state.store.run_in_context(id).await.unwrap().context
}

async fn a_rejected_file_stays_until_it_lands(state: State) {
    let reader = json!({"path": "/in", "onlyNew": true, "onBadFile": {"action": "move", "to": "/bad"}});
    let poller = state.add_job(json!({"reader": reader})).await;
    let id = fail(&state, &poller, 1, ErrorCode::BadFile, &["/in/a.zip", "/in/a.zip!old.csv", "/in/b.csv"]).await;
    load(&state, &poller, 1, &[]).await;
    load(&state, &poller, 1, &["/in/b.csv", "/in/c.csv"]).await;
    assert_eq!(concerns(&state).await, [(Concern::Failed, 1)]);

    state.store.retry_run(&id, Default::default(), None).await.unwrap();
    assert_eq!(concerns(&state).await, [(Concern::Queued, 1)]);
    end_next(&state, Outcome::Succeeded, &[]).await;
    assert_eq!(concerns(&state).await, [(Concern::Failed, 1)]);
    assert_eq!(state.store.unlanded_files(&id, 9).await.unwrap(), ["/in/a.zip"]);

    load(&state, &poller, 2, &["/in/a.zip"]).await;
    assert_eq!(concerns(&state).await, []);
}

async fn a_date_stays_until_it_lands_whatever_its_path(state: State) {
    let wrong = state.add_job(json!({"retry": {"attempts": 1}})).await;
    let older = fail(&state, &wrong, 1, ErrorCode::NoFiles, &[]).await;
    let newer = fail(&state, &wrong, 1, ErrorCode::NoFiles, &[]).await;
    let bad = fail(&state, &wrong, 2, ErrorCode::BadFile, &["/2025-01-02.csv"]).await;
    load(&state, &wrong, 1, &[]).await;
    load(&state, &wrong, 3, &["/2025-01-03.csv"]).await;
    assert_eq!(unresolved(&state).await, [older.as_str(), &newer, &bad]);

    let mended = state.store.replace_job(&job(json!({"reader": {"path": "/{TX_DATE}.txt"}}))).await.unwrap().job;
    state.store.retry_run(&older, Default::default(), None).await.unwrap();
    end_next(&state, Outcome::Succeeded, &[("/2025-01-01.txt", FileState::Loaded)]).await;
    assert_eq!(unresolved(&state).await, [bad]);
    load(&state, &mended, 2, &["/2025-01-02.txt"]).await;
    assert_eq!(concerns(&state).await, []);
}

async fn an_hour_is_not_mended_by_another(state: State) {
    let keys =
        json!({"timezone": "Asia/Shanghai", "reader": {"path": "/{RUN_TIME:yyyyMMddHH}"}, "retry": {"attempts": 1}});
    let hourly = state.add_job(keys).await;
    let id = fail(&state, &hourly, 1, ErrorCode::NoFiles, &[]).await;
    assert_eq!(context(&state, &id).await.local_time.unwrap().to_rfc3339(), "2025-01-02T08:00:00+08:00");
    state.advance(TimeDelta::hours(1));
    load(&state, &hourly, 1, &["/2025010209"]).await;
    assert_eq!(unresolved(&state).await, [id]);
    state.advance(TimeDelta::hours(23));
    load(&state, &hourly, 1, &["/2025010208"]).await;
    assert_eq!(concerns(&state).await, []);
}

async fn an_outage_ends_with_the_next_poll(state: State) {
    let poller = state.add_job(json!({"reader": {"path": "/in", "onlyNew": true}, "retry": {"attempts": 1}})).await;
    for day in [1, 1, 2] {
        fail(&state, &poller, day, ErrorCode::Connection, &[]).await;
    }
    assert_eq!(concerns(&state).await, [(Concern::Failed, 3)]);
    load(&state, &poller, 2, &[]).await;
    assert_eq!(concerns(&state).await, []);
}

async fn a_refusal_ends_with_a_success_that_only_skips(state: State) {
    let job = state.add_job(json!({})).await;
    let mut ids = Vec::new();
    for (day, code) in [(1, ErrorCode::AlreadyLoaded), (2, ErrorCode::FileRevised)] {
        ids.push(state.queue(&job, Trigger::Manual, day).await);
        let lease = state.begin_one().await;
        let refused = RunFile { refusal: Some(code), ..RunFile::new(format!("/{day}"), FileState::Failed) };
        state.store.begin_reading(&lease, &[refused, RunFile::new("/old", FileState::Skipped)], 0).await.unwrap();
        state.end(&lease, Outcome::Failed(code.because("seen before"))).await;
        let failed = state.store.run_files_in(Some(FileState::Failed), &lease.run, &EVERYTHING).await.unwrap();
        assert_eq!(failed.items.iter().map(|file| file.refusal).collect::<Vec<_>>(), [Some(code)]);
    }
    load(&state, &job, 1, &[]).await;
    load(&state, &job, 2, &[]).await;
    assert_eq!(unresolved(&state).await, ids[1..]);
    state.store.retry_run(&ids[1], RetryAs::default(), None).await.unwrap();
    end_next(&state, Outcome::Succeeded, &[]).await;
    assert_eq!(concerns(&state).await, []);
}

async fn a_dismissal_spares_later_failures(state: State) {
    let job = state.add_job(json!({})).await;
    let first = fail(&state, &job, 1, ErrorCode::BadFile, &["/1"]).await;
    let seen = state.store.job_concerns(None).await.unwrap()[0].last_at;
    let second = fail(&state, &job, 2, ErrorCode::BadFile, &["/2"]).await;
    assert_eq!(state.store.dismiss_failures("orders", seen).await.unwrap(), 1);
    assert!(!context(&state, &first).await.unresolved && context(&state, &second).await.unresolved);
    state.store.dismiss_failure(&second).await.unwrap();
    assert_eq!(concerns(&state).await, []);

    state.store.retry_run(&first, Default::default(), None).await.unwrap();
    end_next(&state, Outcome::Failed(ErrorCode::BadFile.because("again")), &[]).await;
    assert_eq!(unresolved(&state).await, [first]);
}

async fn a_queued_run_says_what_it_waits_for_and_until_when(state: State) {
    let rules = json!([{"on": ["lateStart", "lateFinish"], "startBy": "10m", "finishBy": "1h", "channels": ["ops"]}]);
    let job = state.add_job(json!({"schedule": {"type": "daily", "at": "02:00"}, "alerts": rules})).await;
    let ahead = state.queue(&job, Trigger::Manual, 1).await;
    assert_eq!(context(&state, &ahead).await.waits_for, Some(WaitsFor::Slot));
    let lease = state.begin_one().await;
    state.set_time(time("2026-01-01T02:00:00"));
    let plan = |_: &_, due| Plan { times: vec![(due, None)], next_run_at: None };
    state.store.schedule_due(state.clock.now(), plan).await.unwrap();
    let id = state.runs_of("orders").await.remove(1).id;
    let deadline = async || {
        let deadline = context(&state, &id).await.deadline.unwrap();
        (deadline.event, deadline.at.to_utc(), deadline.missed)
    };
    assert_eq!(context(&state, &id).await.waits_for, Some(WaitsFor::Run { run_id: ahead }));
    assert_eq!(deadline().await, (AlertEvent::LateStart, time("2026-01-01T02:10:00"), false));

    state.advance(TimeDelta::minutes(11));
    state.store.alert_late_runs().await.unwrap();
    assert_eq!(deadline().await, (AlertEvent::LateStart, time("2026-01-01T02:10:00"), true));
    assert_eq!(concerns(&state).await, [(Concern::Late, 1), (Concern::Running, 1), (Concern::Queued, 1)]);
    state.end(&lease, Outcome::Succeeded).await;
    assert_eq!(context(&state, &id).await.waits_for, Some(WaitsFor::Slot));
}

async fn duration_leaves_out_waits(state: State) {
    let job = state.add_job(json!({"retry": {"attempts": 2, "interval": "1h"}})).await;
    let id = state.queue(&job, Trigger::Manual, 1).await;
    let lease = state.begin_one().await;
    state.advance(TimeDelta::seconds(2));
    state.end(&lease, Outcome::Failed(ErrorCode::Connection.because("down"))).await;

    state.advance(TimeDelta::hours(1));
    let crashed = state.begin_one().await;
    state.advance(TimeDelta::seconds(3));
    state.store.report(&crashed, Some(Counts::default()), &[]).await.unwrap();
    state.advance(TimeDelta::hours(1));
    state.end(&crashed, Outcome::Interrupted).await;

    let lease = state.begin_one().await;
    state.advance(TimeDelta::seconds(4));
    state.end(&lease, Outcome::Succeeded).await;
    assert_eq!(state.run(&id).await.duration_ms, Some(9000));
}

async fn a_new_job_of_the_same_name_has_no_past(state: State) {
    let old = state.add_job(json!({})).await;
    let id = fail(&state, &old, 1, ErrorCode::BadFile, &["/1"]).await;
    state.store.delete_job("orders").await.unwrap();
    assert_eq!(state.runs_of("orders").await.len(), 1);
    assert!(context(&state, &id).await.job_deleted);

    state.add_job(json!({})).await;
    assert_eq!(state.runs_of("orders").await, []);
    assert_eq!(concerns(&state).await, []);
    assert_eq!(context(&state, &id).await, RunContext { job_deleted: true, ..RunContext::default() });
    assert!(matches!(state.store.retry_run(&id, Default::default(), None).await, Err(Error::Conflict(_))));
}
