//! Which days a backfill leaves out.

use chrono::{Datelike, NaiveDate};
use longshore_model::{CommitPhase, ErrorCode, Job, Outcome, RunDates, Trigger};
use longshore_store::Store;
use serde_json::json;

use crate::doubt::commit;
use crate::state::{State, on_both_databases};

on_both_databases!(two_requests_at_once_queue_each_day_once, only_days_that_no_run_covers_are_queued);

/// Asks for 1 to 8 January 2025, and gives the days that were queued.
async fn backfill(store: &Store, job: &Job) -> Vec<u32> {
    let of_day = |day| RunDates::for_data_date(job, NaiveDate::from_ymd_opt(2025, 1, day).unwrap(), store.now());
    let dates: Vec<_> = (1..=8).map(of_day).collect();
    store.backfill_missing(job, &dates, None).await.unwrap().iter().map(|run| run.data_date.day()).collect()
}

async fn two_requests_at_once_queue_each_day_once(state: State) {
    let job = state.add_job(json!({})).await;
    let standby = state.reopen().await;
    let (first, second) = tokio::join!(backfill(&state.store, &job), backfill(&standby, &job));
    assert_eq!([first, second].concat(), [1, 2, 3, 4, 5, 6, 7, 8]);
}

async fn only_days_that_no_run_covers_are_queued(state: State) {
    let job = state.add_job(json!({})).await;
    let failed = |code: ErrorCode| Outcome::Failed(code.because("why"));
    for (day, phase, outcome) in [
        (1, Some(CommitPhase::Finished), Outcome::Succeeded),
        (2, None, Outcome::Succeeded),
        (3, Some(CommitPhase::Abandoned), failed(ErrorCode::BadFile)),
        (4, Some(CommitPhase::Committing), failed(ErrorCode::CommitUnknown)),
        (5, Some(CommitPhase::Committed), failed(ErrorCode::Permission)),
        (6, None, failed(ErrorCode::Connection)),
    ] {
        state.queue(&job, Trigger::Manual, day).await;
        let lease = state.begin_one().await;
        if let Some(phase) = phase {
            state.store.save_commit(&lease, &commit(phase)).await.unwrap();
        }
        state.end(&lease, outcome).await;
    }
    state.queue(&job, Trigger::Manual, 7).await;
    assert_eq!(backfill(&state.store, &job).await, [2, 3, 8]);
}
