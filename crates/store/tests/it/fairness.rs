//! Sharing the slots between data sources.

use chrono::{Days, NaiveDate};
use longshore_model::{Outcome, RunDates, RunState, Trigger, WaitsFor};
use longshore_store::Lease;
use longshore_testkit::data_source;
use serde_json::json;
use tokio::task::JoinSet;

use crate::state::{State, job, on_both_databases};

on_both_databases!(
    a_free_slot_goes_to_the_least_busy_source,
    a_stalled_step_frees_its_slot_for_other_sources,
    a_source_with_no_free_connection_starts_no_more,
    stalled_steps_are_limited,
    a_long_queue_hides_no_other_job,
    queued_runs_follow_their_job_to_another_source,
    steps_that_end_together_are_all_stored,
);

/// Adds the source, and queues one run each of that many jobs on it.
async fn queue_on(state: &State, source: &str, jobs: usize) -> Vec<String> {
    let folder = data_source(json!({"name": source, "type": "local", "rootPath": state.inbox()}));
    state.store.create_source(&folder).await.unwrap();
    let mut ids = Vec::new();
    for number in 0..jobs {
        let job = state.add_job(json!({"name": format!("{source}{number}"), "reader": {"dataSource": source}})).await;
        ids.push(state.queue(&job, Trigger::Manual, 1).await);
    }
    ids
}

async fn jobs_of(state: &State, leases: &[Lease]) -> Vec<String> {
    let mut jobs = Vec::new();
    for lease in leases {
        jobs.push(state.run(&lease.run).await.job);
    }
    jobs
}

async fn waits_for(state: &State, id: &str) -> Option<WaitsFor> {
    state.store.run_in_context(id).await.unwrap().context.waits_for
}

async fn stall(state: &State, leases: &[Lease], waits_for: &WaitsFor) {
    for lease in leases {
        state.store.report_stall(lease, Some(waits_for)).await.unwrap();
    }
}

async fn a_free_slot_goes_to_the_least_busy_source(state: State) {
    queue_on(&state, "big", 6).await;
    queue_on(&state, "small", 2).await;
    let leases = state.store.begin_steps(3).await.unwrap();
    assert_eq!(jobs_of(&state, &leases).await, ["big0", "small0", "big1"]);
    assert_eq!(state.store.begin_steps(3).await.unwrap(), []);
    for (ended, next) in [(1, "small1"), (0, "big2")] {
        state.end(&leases[ended], Outcome::Succeeded).await;
        assert_eq!(jobs_of(&state, &state.store.begin_steps(3).await.unwrap()).await, [next]);
    }
}

async fn a_stalled_step_frees_its_slot_for_other_sources(state: State) {
    let store = &state.store;
    let hung = queue_on(&state, "hung", 3).await;
    let leases = store.begin_steps(2).await.unwrap();
    let healthy = queue_on(&state, "healthy", 3).await;
    stall(&state, &leases, &WaitsFor::Memory).await;
    assert_eq!(store.begin_steps(2).await.unwrap(), []);
    assert_eq!(waits_for(&state, &healthy[0]).await, Some(WaitsFor::Slot));

    stall(&state, &leases, &WaitsFor::Data { data_source: "hung".into() }).await;
    let started = store.begin_steps(2).await.unwrap();
    assert_eq!(jobs_of(&state, &started).await, ["healthy0", "healthy1"]);
    assert_eq!(store.run_in_context(&hung[0]).await.unwrap().reason.unwrap(), "waiting for data from `hung`");
    assert_eq!(waits_for(&state, &hung[2]).await, Some(WaitsFor::StalledRuns { data_source: "hung".into() }));

    store.report_stall(&leases[0], None).await.unwrap();
    assert_eq!(waits_for(&state, &hung[0]).await, None);
    state.end(&started[0], Outcome::Succeeded).await;
    assert_eq!(store.begin_steps(2).await.unwrap(), []);
    state.end(&leases[1], Outcome::Interrupted).await;
    assert_eq!(waits_for(&state, &hung[1]).await, None);
}

async fn a_source_with_no_free_connection_starts_no_more(state: State) {
    let ids = queue_on(&state, "narrow", 3).await;
    let leases = state.store.begin_steps(2).await.unwrap();
    let connection = WaitsFor::Connection { data_source: "narrow".into() };
    stall(&state, &leases[1..], &connection).await;
    assert_eq!(state.begin_all().await, []);
    assert_eq!(waits_for(&state, &ids[2]).await, Some(connection));
    state.store.report_stall(&leases[1], None).await.unwrap();
    assert_eq!(state.begin_one().await.run, ids[2]);
}

async fn stalled_steps_are_limited(state: State) {
    for number in 0..10 {
        queue_on(&state, &format!("hung{number}-"), 8).await;
    }
    while let leases @ [_, ..] = &state.store.begin_steps(8).await.unwrap()[..] {
        stall(&state, leases, &WaitsFor::Data { data_source: "hung".into() }).await;
    }
    assert_eq!(state.store.open_leases().await.unwrap().len(), 64 + 8);
}

async fn a_long_queue_hides_no_other_job(state: State) {
    let long = state.add_job(json!({"name": "long"})).await;
    let first = NaiveDate::from_ymd_opt(2020, 1, 1).unwrap();
    let dates = |day| RunDates::for_data_date(&long, first + Days::new(day), state.clock.now());
    let dates: Vec<_> = (0..500).map(dates).collect();
    let queued = state.store.create_runs(&long, Trigger::Backfill, &dates, None).await.unwrap();
    for (name, day) in [("a", 2), ("z", 1)] {
        state.queue(&state.add_job(json!({"name": name})).await, Trigger::Backfill, day).await;
    }
    let leases = state.store.begin_steps(3).await.unwrap();
    assert_eq!(jobs_of(&state, &leases).await, ["long", "z", "a"]);
    state.end(&leases[0], Outcome::Succeeded).await;
    assert_eq!(state.begin_one().await.run, queued[1].id);
}

async fn queued_runs_follow_their_job_to_another_source(state: State) {
    let ids = queue_on(&state, "hung", 2).await;
    let leases = state.store.begin_steps(1).await.unwrap();
    stall(&state, &leases, &WaitsFor::Connection { data_source: "hung".into() }).await;
    state.store.replace_job(&job(json!({"name": "hung1"}))).await.unwrap();
    assert_eq!(state.begin_one().await.run, ids[1]);
}

async fn steps_that_end_together_are_all_stored(state: State) {
    queue_on(&state, "many", 40).await;
    let leases = state.begin_all().await;
    let mut ends = JoinSet::new();
    for lease in leases.iter().chain(&leases[..5]) {
        let store = state.store.clone();
        let lease = lease.clone();
        ends.spawn(async move {
            store.begin_reading(&lease, &[], 7).await.unwrap();
            store.end_step(&lease, Outcome::Succeeded, None, &[]).await.unwrap().map(|run| (lease.run, run))
        });
    }
    let ended: Vec<_> = ends.join_all().await.into_iter().flatten().collect();
    assert_eq!(ended.len(), 40);
    for (id, run) in ended {
        assert_eq!((run.state, run.bytes_total), (RunState::Succeeded, Some(7)));
        assert_eq!(state.run(&id).await, run);
    }
    assert_eq!(state.column("SELECT run_id FROM run_logs").len(), 40);
    assert_eq!(state.store.last_successes().await.unwrap().len(), 40);
}
