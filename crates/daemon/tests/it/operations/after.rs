//! One job after another.

use chrono::TimeDelta;
use longshore_daemon::Scheduler;
use longshore_model::{Counts, ErrorCode, RunState, Trigger, WaitsFor};
use longshore_store::{Error, RetryAs};
use serde_json::json;

use super::{delivery_of, events, succeed, telling};
use crate::state::{State, job, on_both_databases, time};

on_both_databases!(
    a_run_waits_for_each_job_and_holds_nothing,
    a_wait_is_late_then_fails_and_can_be_retried,
    a_success_starts_a_manual_job_once_for_a_date,
    a_poll_that_found_nothing_starts_nobody,
    a_poller_has_one_run_that_waits,
    links_that_cannot_work_are_refused,
);

async fn a_run_waits_for_each_job_and_holds_nothing(state: State) {
    let first = state.add_job(json!({"name": "a"})).await;
    let second = state.add_job(json!({"name": "b"})).await;
    let follower = state.add_job(json!({"after": ["a", "b"], "schedule": {"type": "daily", "at": "09:00"}})).await;
    let waiting = state.queue(&follower, Trigger::Manual, 1).await;
    for (job, day) in [(&first, 1), (&first, 2), (&second, 2)] {
        state.queue(job, Trigger::Manual, day).await;
        succeed(&state, delivery_of(1, 1)).await;
    }
    let later = state.queue(&follower, Trigger::Manual, 2).await;
    assert_eq!(succeed(&state, delivery_of(1, 1)).await.id, later);
    let run = state.store.run_in_context(&waiting).await.unwrap();
    assert_eq!(run.state, RunState::Waiting);
    assert_eq!(run.reason.unwrap(), "waiting for `b` to succeed for 2025-01-01");
    assert_eq!(run.context.waits_for, Some(WaitsFor::Jobs { jobs: vec!["b".into()] }));

    state.queue(&second, Trigger::Manual, 1).await;
    succeed(&state, delivery_of(1, 1)).await;
    assert_eq!(succeed(&state, delivery_of(1, 1)).await.id, waiting);

    let released = state.queue(&follower, Trigger::Manual, 3).await;
    let cancelled = state.queue(&follower, Trigger::Manual, 4).await;
    assert_eq!(state.begin_all().await, []);
    assert_eq!(state.store.cancel_run(&cancelled).await.unwrap().state, RunState::Cancelled);
    state.store.replace_job(&job(json!({}))).await.unwrap();
    assert_eq!(state.begin_one().await.run, released);
}

async fn a_wait_is_late_then_fails_and_can_be_retried(state: State) {
    let first = state.add_job(json!({"name": "a"})).await;
    let mut alerts = telling(&["lateStart", "finalFailure"]);
    alerts[0]["startBy"] = "1h".into();
    let schedule = json!({"type": "once", "at": "2026-01-01T02:00:00"});
    state.add_job(json!({"after": ["a"], "afterTimeout": "3h", "schedule": schedule, "alerts": alerts})).await;
    for (hour, told) in [(2, ""), (4, "lateStart"), (5, "lateStart finalFailure")] {
        state.set_time(time(&format!("2026-01-01T0{hour}:00:00")));
        Scheduler::new(state.store.clone()).sweep().await.unwrap();
        assert_eq!(state.begin_all().await, []);
        state.store.alert_late_runs().await.unwrap();
        assert_eq!(events(&state).await, told);
    }
    let failed = state.runs_of("orders").await.remove(0);
    assert_eq!(failed.error.as_ref().unwrap().code, ErrorCode::Dependency);

    state.store.retry_run(&failed.id, RetryAs::default(), None).await.unwrap();
    state.advance(TimeDelta::hours(2));
    assert_eq!(state.begin_all().await, []);
    state.store.create_runs(&first, Trigger::Manual, &[failed.dates()], None).await.unwrap();
    succeed(&state, delivery_of(1, 1)).await;
    assert_eq!(succeed(&state, delivery_of(1, 1)).await.id, failed.id);
}

async fn a_success_starts_a_manual_job_once_for_a_date(state: State) {
    let first = state.add_job(json!({"name": "a"})).await;
    state.add_job(json!({"name": "b", "after": ["a"]})).await;
    state.add_job(json!({"name": "c", "after": ["a", "b"]})).await;
    state.add_job(json!({"name": "paused", "after": ["a"]})).await;
    state.store.pause_job("paused").await.unwrap();
    state.queue(&first, Trigger::Manual, 7).await;
    for name in ["a", "b", "c"] {
        let run = succeed(&state, delivery_of(1, 1)).await;
        assert_eq!((run.job.as_str(), run.data_date.to_string()), (name, "2025-01-07".to_owned()));
        assert_eq!(run.trigger == Trigger::Dependency, name != "a");
    }
    state.queue(&first, Trigger::Manual, 7).await;
    succeed(&state, delivery_of(1, 1)).await;
    assert_eq!(state.begin_all().await, []);
}

async fn a_poll_that_found_nothing_starts_nobody(state: State) {
    state.add_job(json!({"name": "a", "schedule": {"type": "hourly", "every": 8}})).await;
    state.add_job(json!({"name": "b", "after": ["a"]})).await;
    let scheduler = Scheduler::new(state.store.clone());
    for started in [0, 1] {
        state.advance(TimeDelta::hours(8));
        scheduler.sweep().await.unwrap();
        succeed(&state, Counts::default()).await;
        assert_eq!(state.begin_all().await.len(), started, "only the day's last poll counts");
    }
}

async fn a_poller_has_one_run_that_waits(state: State) {
    state.add_job(json!({"name": "a"})).await;
    state.add_job(json!({"after": ["a"], "schedule": {"type": "hourly"}})).await;
    let scheduler = Scheduler::new(state.store.clone());
    for _ in 0..3 {
        state.advance(TimeDelta::hours(1));
        scheduler.sweep().await.unwrap();
        assert_eq!(state.begin_all().await, []);
    }
    let states: Vec<_> = state.runs_of("orders").await.iter().map(|run| run.state).collect();
    assert_eq!(states, [RunState::Waiting, RunState::Skipped, RunState::Skipped]);
}

async fn links_that_cannot_work_are_refused(state: State) {
    state.add_job(json!({"name": "a"})).await;
    state.add_job(json!({"name": "b", "after": ["a"]})).await;
    state.add_job(json!({"name": "c", "after": ["b"]})).await;
    let cycle = state.store.replace_job(&job(json!({"name": "a", "after": ["c"]}))).await.unwrap_err();
    assert!(cycle.to_string().ends_with("`a` after `c` after `b` after `a`"), "{cycle}");
    let unknown = state.store.create_job(&job(json!({"after": ["a", "nobody"]}))).await.unwrap_err();
    assert_eq!(unknown.to_string(), "/after/1: there is no job `nobody`");
    assert!(matches!(state.store.delete_job("b").await, Err(Error::InUse { jobs, .. }) if jobs == ["c"]));
    let first = state.store.job("a").await.unwrap();
    assert_eq!((first.job.after, first.followers), (vec![], vec!["b".to_owned()]));

    state.add_job(json!({"name": "x"})).await;
    state.add_job(json!({"name": "y"})).await;
    let [one, other] = [("x", "y"), ("y", "x")].map(|(name, after)| job(json!({"name": name, "after": [after]})));
    let (one, other) = tokio::join!(state.store.replace_job(&one), state.store.replace_job(&other));
    assert!(one.is_ok() != other.is_ok());
}
