//! What a commit in doubt needs outlives retention, and the deletion of its job.

use chrono::TimeDelta;
use longshore_model::{Commit, CommitPhase, ErrorCode, Outcome, RunState, Trigger};
use longshore_store::{Error, IfMatch, Lease, RetryAs};
use serde_json::json;

use crate::state::{State, on_both_databases};

on_both_databases!(
    retention_waits_until_a_commit_is_resolved,
    a_deleted_jobs_sources_stay_until_its_commit_is_resolved,
    a_person_rules_on_a_deleted_jobs_commit,
);

pub fn commit(phase: CommitPhase) -> Commit {
    serde_json::from_value(json!({
        "unit": "", "phase": phase, "intent": null, "files": [], "counts": longshore_model::Counts::default(),
    }))
    .unwrap()
}

fn unreachable() -> Outcome {
    Outcome::InDoubt(ErrorCode::Connection.because("no answer"))
}

async fn committing(state: &State) -> Lease {
    state.queue(&state.add_job(json!({})).await, Trigger::Manual, 1).await;
    let lease = state.begin_one().await;
    assert!(state.store.save_commit(&lease, &commit(CommitPhase::Committing)).await.unwrap());
    lease
}

async fn forget_all(state: &State) {
    while state.store.forget_before(state.clock.now() + TimeDelta::days(1)).await.unwrap() > 0 {}
}

async fn assert_sources_are_kept(state: &State, run_id: &str) {
    for name in ["inbox", "warehouse"] {
        let refusal = state.store.delete_source(name, &IfMatch::Any).await;
        assert!(matches!(&refusal, Err(Error::Conflict(why)) if why.contains(run_id)), "{refusal:?}");
    }
}

async fn retention_waits_until_a_commit_is_resolved(state: State) {
    let lease = committing(&state).await;
    state.end(&lease, Outcome::Failed(ErrorCode::CommitUnknown.because("lost"))).await;
    forget_all(&state).await;
    assert_eq!(state.store.commits(&lease.run).await.unwrap(), [commit(CommitPhase::Committing)]);

    state.store.retry_run(&lease.run, RetryAs { committed: Some(true), mode: None }, None).await.unwrap();
    state.end(&state.begin_one().await, Outcome::Succeeded).await;
    forget_all(&state).await;
    assert_eq!(state.runs_of("orders").await, []);
}

async fn a_deleted_jobs_sources_stay_until_its_commit_is_resolved(state: State) {
    let lease = committing(&state).await;
    state.end(&lease, unreachable()).await;
    state.store.delete_job("orders").await.unwrap();
    assert_sources_are_kept(&state, &lease.run).await;
    while state.end(&state.begin_one().await, unreachable()).await.state == RunState::Waiting {
        state.advance(TimeDelta::minutes(1));
    }
    forget_all(&state).await;
    assert_sources_are_kept(&state, &lease.run).await;

    assert_eq!(state.store.retry_run(&lease.run, RetryAs::default(), None).await.unwrap().state, RunState::Waiting);
    let resolving = state.begin_one().await;
    assert!(!state.store.save_commit(&resolving, &commit(CommitPhase::Committing)).await.unwrap());
    assert!(state.store.save_commit(&resolving, &commit(CommitPhase::Finished)).await.unwrap());
    assert_eq!(state.end(&resolving, Outcome::Succeeded).await.state, RunState::Succeeded);
    state.store.delete_source("warehouse", &IfMatch::Any).await.unwrap();
}

async fn a_person_rules_on_a_deleted_jobs_commit(state: State) {
    let lease = committing(&state).await;
    state.end(&lease, Outcome::Failed(ErrorCode::CommitUnknown.because("lost"))).await;
    state.store.delete_job("orders").await.unwrap();
    assert!(matches!(state.store.retry_run(&lease.run, RetryAs::default(), None).await, Err(Error::Invalid(_))));
    state.store.retry_run(&lease.run, RetryAs { committed: Some(false), mode: None }, None).await.unwrap();
    state.store.delete_source("warehouse", &IfMatch::Any).await.unwrap();
    let gone = Outcome::Failed(ErrorCode::InvalidConfig.because("there is no such data source"));
    assert_eq!(state.end(&state.begin_one().await, gone).await.state, RunState::Cancelled);
    assert!(matches!(state.store.retry_run(&lease.run, RetryAs::default(), None).await, Err(Error::Conflict(_))));
}
