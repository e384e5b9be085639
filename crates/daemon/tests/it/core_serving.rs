//! A whole daemon: dispatching, recovery, and taking over.

use chrono::TimeDelta;
use longshore_daemon::Daemon;
use longshore_daemon::config::Config;
use longshore_model::{Run, RunState, Span, Trigger};
use longshore_testkit::{Database, HOST, eventually_async, write_old_file};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::state::{State, on_both_databases};

on_both_databases!(
    a_due_run_waits_loads_is_late_and_is_forgotten,
    slots_are_shared_and_freed_by_a_cancel,
    runs_go_on_after_a_crash_and_a_stop,
);

const LOCK_HOLDER: &str = "SELECT pid FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE locktype = 'advisory' AND granted AND datname = current_database()";

struct Serving(CancellationToken, JoinHandle<anyhow::Result<()>>);

fn config(state: &State) -> Config {
    Config {
        data_dir: state.home.path().to_owned(),
        database_url: state.postgres.as_ref().map(|database| database.url().into()),
        max_active_runs: 1.try_into().unwrap(),
        retention: Span::from_secs(86_400),
        ..Config::default()
    }
}

impl Serving {
    async fn start(state: &State) -> Self {
        let daemon = Daemon::open(config(state), state.clock.clone()).await.unwrap();
        let (listener, shutdown) = (TcpListener::bind((HOST, 0)).await.unwrap(), CancellationToken::new());
        Self(shutdown.clone(), tokio::spawn(daemon.serve(listener, shutdown)))
    }

    async fn stop(self) {
        self.0.cancel();
        self.1.await.unwrap().unwrap();
    }
}

async fn reaches(state: &State, job: &str, wanted: RunState) -> Run {
    let found = async || state.runs_of(job).await.pop().filter(|run| run.state == wanted);
    eventually_async(&format!("the last run of {job} is {wanted}"), found).await
}

/// Queues a run that would take minutes.
async fn queue_slow(state: &State) -> String {
    write_old_file(state.inbox().join("slow.csv"), "1\n".repeat(100_000));
    let keys = json!({"name": "slow", "reader": {"path": "/slow.csv"}, "limits": {"bytesPerSecond": 1000}});
    state.queue(&state.add_job(keys).await, Trigger::Manual, 1).await
}

async fn a_due_run_waits_loads_is_late_and_is_forgotten(state: State) {
    let rule = json!({"on": ["lateStart"], "startBy": "30s", "recipients": ["admin"], "channels": ["inApp"]});
    let schedule = json!({"type": "once", "at": "2026-01-01T01:00:00"});
    state.add_job(json!({"schedule": schedule, "reader": {"successMarker": {"path": "/_ok"}}, "alerts": [rule]})).await;
    let daemon = Serving::start(&state).await;
    state.advance(TimeDelta::hours(1));
    reaches(&state, "orders", RunState::Waiting).await;
    write_old_file(state.inbox().join("2025-12-31.csv"), "1\n2\n");
    write_old_file(state.inbox().join("_ok"), "");
    state.advance(TimeDelta::minutes(1));
    assert_eq!(reaches(&state, "orders", RunState::Succeeded).await.counts.records_written, 2);
    let alert = eventually_async("it is told", async || state.column("SELECT event FROM alerts").pop()).await;
    assert_eq!(alert, "lateStart");
    daemon.stop().await;

    state.advance(TimeDelta::days(2));
    let daemon = Serving::start(&state).await;
    eventually_async("the run is forgotten", async || state.runs_of("orders").await.is_empty().then_some(())).await;
    daemon.stop().await;
}

async fn slots_are_shared_and_freed_by_a_cancel(state: State) {
    let marked = state.add_job(json!({"name": "marked", "reader": {"successMarker": {"path": "/never"}}})).await;
    state.queue(&marked, Trigger::Manual, 1).await;
    let slow = queue_slow(&state).await;
    write_old_file(state.inbox().join("2025-01-02.csv"), "1\n");
    let behind = state.queue(&state.add_job(json!({})).await, Trigger::Manual, 2).await;
    let daemon = Serving::start(&state).await;
    eventually_async("the slow run reads", async || (state.run(&slow).await.counts.bytes_read > 0).then_some(())).await;
    assert_eq!(
        (state.runs_of("marked").await[0].state, state.run(&behind).await.state),
        (RunState::Waiting, RunState::Queued)
    );
    state.store.cancel_run(&slow).await.unwrap();
    reaches(&state, "orders", RunState::Succeeded).await;
    assert_eq!(state.run(&slow).await.state, RunState::Cancelled);
    daemon.stop().await;
}

async fn runs_go_on_after_a_crash_and_a_stop(state: State) {
    let slow = queue_slow(&state).await;
    // All that a crash leaves is a step that never ends.
    state.begin_one().await;
    let daemon = Serving::start(&state).await;
    eventually_async("the run reads", async || (state.run(&slow).await.counts.bytes_read > 0).then_some(())).await;
    daemon.stop().await;
    assert_eq!(state.run(&slow).await.state, RunState::Waiting);
    write_old_file(state.inbox().join("slow.csv"), "1\n");
    let daemon = Serving::start(&state).await;
    let run = reaches(&state, "slow", RunState::Succeeded).await;
    assert_eq!((run.attempt, run.counts.records_written), (1, 1));
    daemon.stop().await;
}

#[tokio::test]
async fn a_second_daemon_on_sqlite_refuses_to_start() {
    let state = State::on(None).await;
    let daemon = Serving::start(&state).await;
    let refusal = Daemon::open(config(&state), state.clock.clone()).await.err().unwrap();
    assert!(refusal.to_string().contains("another daemon"), "{refusal}");
    daemon.stop().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_standby_takes_over() {
    let state = State::on(Some(Database::postgres())).await;
    let slow = queue_slow(&state).await;
    let (active, standby) = (Serving::start(&state).await, Serving::start(&state).await);
    eventually_async("the run reads", async || (state.run(&slow).await.counts.bytes_read > 0).then_some(())).await;
    assert_eq!(state.column("SELECT epoch FROM runs"), ["1"]);
    longshore_testkit::eventually("one daemon holds the lock", || (state.column(LOCK_HOLDER).len() == 1).then_some(()));
    active.stop().await;
    eventually_async("the standby has the run", async || {
        (state.column("SELECT epoch FROM runs") == ["2"]).then_some(())
    })
    .await;
    state.store.cancel_run(&slow).await.unwrap();
    reaches(&state, "slow", RunState::Cancelled).await;
    standby.stop().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_daemon_that_loses_its_lock_steps_down() {
    let state = State::on(Some(Database::postgres())).await;
    let slow = queue_slow(&state).await;
    let daemon = Serving::start(&state).await;
    reaches(&state, "slow", RunState::Running).await;
    state.column(&format!("SELECT pg_terminate_backend(pid) FROM ({LOCK_HOLDER}) AS holder"));
    let is_taken_up_again = async || (state.column("SELECT epoch FROM runs") == ["2"]).then_some(());
    eventually_async("the run is interrupted and, once the lock is back, taken up again", is_taken_up_again).await;
    assert_eq!(state.run(&slow).await.attempt, 1);
    daemon.stop().await;
}
