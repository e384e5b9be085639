//! Who is next.

use chrono::TimeDelta;
use longshore_model::{ErrorCode, Outcome, RunDates, RunState, Trigger};
use longshore_store::{Error, Idempotency, Lease};
use serde_json::json;

use crate::state::{State, job, on_both_databases};

on_both_databases!(
    oldest_goes_first_and_backfills_last,
    max_active_runs_never_pairs_a_date,
    files_that_load_once_have_one_reader,
    a_long_queue_loses_its_oldest,
    a_waiting_run_keeps_its_job_lock_but_no_slot,
    a_waiting_backfill_gives_way,
    a_run_keeps_its_job_until_it_is_retried,
    a_key_makes_runs_once,
);

fn runs(leases: &[Lease]) -> Vec<&String> {
    leases.iter().map(|lease| &lease.run).collect()
}

async fn oldest_goes_first_and_backfills_last(state: State) {
    let job = state.add_job(json!({})).await;
    let mut ids = Vec::new();
    for (trigger, day) in [(Trigger::Backfill, 2), (Trigger::Manual, 9), (Trigger::Backfill, 1), (Trigger::Schedule, 8)]
    {
        ids.push(state.queue(&job, trigger, day).await);
    }
    for expected in [3, 1, 2, 0] {
        let lease = state.begin_one().await;
        assert_eq!(lease.run, ids[expected]);
        state.end(&lease, Outcome::Succeeded).await;
    }
    assert_eq!(state.store.last_successes().await.unwrap(), [("orders".to_owned(), state.clock.now())]);
}

async fn max_active_runs_never_pairs_a_date(state: State) {
    let job = state.add_job(json!({"maxActiveRuns": 2})).await;
    let mut ids = Vec::new();
    for day in [1, 1, 2, 3] {
        ids.push(state.queue(&job, Trigger::Manual, day).await);
    }
    let leases = state.begin_all().await;
    assert_eq!(runs(&leases), [&ids[0], &ids[2]]);
    state.end(&leases[1], Outcome::Succeeded).await;
    assert_eq!(state.begin_one().await.run, ids[3]);
    state.end(&leases[0], Outcome::Succeeded).await;
    assert_eq!(state.begin_one().await.run, ids[1]);
}

async fn files_that_load_once_have_one_reader(state: State) {
    for (name, reader, at_once) in [
        ("plain", json!({"path": "/inbox"}), 2),
        ("dated", json!({"onlyNew": true}), 2),
        ("new", json!({"path": "/inbox", "onlyNew": true}), 1),
        ("moved", json!({"path": "/{TX_DATE:yyyyMM}", "afterLoad": {"action": "delete"}}), 1),
    ] {
        let job = state.add_job(json!({"name": name, "maxActiveRuns": 2, "reader": reader})).await;
        for day in [1, 2] {
            state.queue(&job, Trigger::Manual, day).await;
        }
        assert_eq!(state.begin_all().await.len(), at_once, "{name}");
    }
}

async fn a_long_queue_loses_its_oldest(state: State) {
    let job = state.add_job(json!({})).await;
    state.queue(&job, Trigger::Manual, 1).await;
    for day in 2..=5 {
        state.queue(&job, Trigger::Schedule, day).await;
    }
    assert_eq!((state.store.trim_queues(2).await.unwrap(), state.store.trim_queues(2).await.unwrap()), (2, 0));
    let skipped: Vec<_> = state.runs_of("orders").await.iter().map(|run| run.state == RunState::Skipped).collect();
    assert_eq!(skipped, [false, true, true, false, false]);
}

async fn a_waiting_run_keeps_its_job_lock_but_no_slot(state: State) {
    let store = &state.store;
    let marked = state.add_job(json!({"reader": {"successMarker": {"path": "/_ok", "retries": 1}}})).await;
    let waiting = state.queue(&marked, Trigger::Manual, 1).await;
    let behind = state.queue(&marked, Trigger::Manual, 2).await;
    let other = state.queue(&state.add_job(json!({"name": "other"})).await, Trigger::Manual, 3).await;
    assert_eq!(store.begin_steps(0).await.unwrap(), []);
    let first = store.begin_steps(1).await.unwrap();
    assert_eq!(runs(&first), [&waiting]);
    let next_check_at = state.end(&first[0], Outcome::NoMarker(None)).await.next_check_at;
    assert_eq!(store.next_check_after(state.clock.now()).await.unwrap(), next_check_at);
    assert_eq!(state.begin_one().await.run, other);
    state.advance(TimeDelta::minutes(1));
    let last_check = state.begin_one().await;
    let run = state.reopen().await.end_step(&last_check, Outcome::NoMarker(None), None, &[]).await.unwrap().unwrap();
    assert_eq!(run.error.unwrap().code, ErrorCode::MarkerTimeout);
    assert_eq!(state.begin_one().await.run, behind);
}

async fn a_waiting_backfill_gives_way(state: State) {
    let job = state.add_job(json!({"reader": {"successMarker": {"path": "/_ok"}}})).await;
    let backfill = state.queue(&job, Trigger::Backfill, 1).await;
    state.end(&state.begin_one().await, Outcome::NoMarker(None)).await;
    state.queue(&job, Trigger::Manual, 2).await;
    let manual = state.begin_one().await;
    state.advance(TimeDelta::minutes(1));
    assert_eq!(state.begin_all().await, []);
    state.end(&manual, Outcome::Succeeded).await;
    let lease = state.begin_one().await;
    assert_eq!(lease.run, backfill);
    state.store.begin_reading(&lease, &[], 0).await.unwrap();
    let queued = state.queue(&job, Trigger::Backfill, 3).await;
    let dropped = state.store.cancel_backfills("orders").await.unwrap();
    assert_eq!(dropped.iter().map(|run| (&run.id, run.state)).collect::<Vec<_>>(), [(&queued, RunState::Cancelled)]);
}

async fn a_run_keeps_its_job_until_it_is_retried(state: State) {
    let store = &state.store;
    let described = |description| job(json!({"description": description}));
    let seen_by = async |lease| store.step_input(lease).await.unwrap().unwrap().job;
    let id = state.queue(&store.create_job(&described("queued")).await.unwrap().job, Trigger::Manual, 1).await;
    store.replace_job(&described("started")).await.unwrap();
    state.end(&state.begin_one().await, Outcome::Interrupted).await;
    store.replace_job(&described("edited")).await.unwrap();
    let resumed = state.begin_one().await;
    assert_eq!(seen_by(&resumed).await, described("started"));
    assert!(matches!(store.retry_run(&id, Default::default(), None).await, Err(Error::Conflict(_))));
    state.end(&resumed, Outcome::Failed(ErrorCode::BadFile.because("bad"))).await;
    for _ in 0..2 {
        assert_eq!(store.retry_run(&id, Default::default(), Some("key")).await.unwrap().attempt, 2);
    }
    let retried = state.begin_one().await;
    assert_eq!(seen_by(&retried).await, described("edited"));
}

async fn a_key_makes_runs_once(state: State) {
    let job = state.add_job(json!({})).await;
    let dates = [RunDates::scheduled(&job, state.clock.now()); 70];
    let create = async |request: &str| {
        let once = Idempotency { key: "key".into(), request: request.into() };
        state.store.create_runs(&job, Trigger::Backfill, &dates, Some(&once)).await
    };
    let (first, second) = tokio::join!(create("a"), create("a"));
    assert_eq!(first.unwrap(), second.unwrap());
    assert!(matches!(create("b").await, Err(Error::Invalid(_))));
    assert_eq!(state.runs_of("orders").await.len(), 70);
}
