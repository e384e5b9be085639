//! Deliveries that don't come or are unusual, and failures that go on.

use chrono::TimeDelta;
use longshore_daemon::Scheduler;
use longshore_model::{AlertDetail, Counts, ErrorCode, Trigger};
use longshore_store::RunFilter;
use serde_json::json;

use super::{delivery_of, events, fail, inbox, succeed, telling};
use crate::client::{Api, each, text_of};
use crate::state::{EVERYTHING, State, on_both_databases, time};

on_both_databases!(
    one_silence_is_one_alert_until_a_delivery_lands,
    a_deadline_is_judged_by_what_had_landed_at_its_time,
    one_cause_is_told_once_and_then_counted,
    unusual_and_dirty_deliveries_are_told,
    runs_that_found_nothing_are_folded_and_go_early,
);

async fn one_silence_is_one_alert_until_a_delivery_lands(state: State) {
    let api = Api::start(state, "").await;
    api.add_job(json!({"expect": {"every": "4h"}, "alerts": telling(&["noDelivery", "recovered"])})).await;
    api.state.advance(TimeDelta::hours(5));
    api.state.store.check_feeds().await.unwrap();
    let api = Api::start(api.stop().await, "").await;
    api.state.advance(TimeDelta::days(2));
    api.state.store.check_feeds().await.unwrap();

    let notices = api.get("/notifications").await;
    assert_eq!(each(&notices, "runId"), [&json!(null)]);
    let message = text_of(&notices["items"][0]["message"]);
    assert!(message.contains("due by 2026-01-01 04:00:00 +00:00") && message.ends_with("/jobs/orders"), "{message}");
    assert_eq!(api.get("/jobs?overdue=true").await["items"][0]["overdueSince"], "2026-01-01T04:00:00Z");
    assert!(api.metrics().await.contains("longshore_job_overdue{job_name=\"orders\"} 1"));

    api.deliver("1\n");
    api.run_until("succeeded").await;
    let job = api.get("/jobs/orders").await;
    assert_eq!([&job["overdue"], &job["lastDeliveryAt"]], [&json!(false), &json!("2026-01-03T05:00:00Z")]);
    assert_eq!(job["nextDeliveryBy"], "2026-01-03T09:00:00Z");
    api.call("PUT /jobs/orders", job).await.expect(200);

    api.call("POST /jobs/orders/pause", json!({})).await.expect(200);
    api.state.advance(TimeDelta::days(2));
    api.state.store.check_feeds().await.unwrap();
    assert_eq!(events(&api.state).await, "noDelivery recovered");
}

async fn a_deadline_is_judged_by_what_had_landed_at_its_time(state: State) {
    let job = state.add_job(json!({"expect": {"by": "09:00", "files": 2}, "alerts": telling(&["noDelivery"])})).await;
    // No sweep runs in between, as when the daemon is busy catching up.
    for (at, files) in [("01T03:00", 1), ("01T08:59", 1), ("02T08:00", 1), ("02T09:01", 1), ("04T08:00", 2)] {
        state.set_time(time(&format!("2026-01-{at}:00")));
        state.queue(&job, Trigger::Manual, 1).await;
        succeed(&state, delivery_of(files, 5)).await;
    }
    state.set_time(time("2026-01-04T23:00:00"));
    state.store.check_feeds().await.unwrap();
    let miss = |alert: longshore_store::Alert| match alert.detail {
        Some(AlertDetail::Miss(miss)) => format!("{} {}", miss.due_at.format("%d"), miss.files_landed),
        other => panic!("{other:?}"),
    };
    assert_eq!(inbox(&state).await.into_iter().map(miss).collect::<Vec<_>>(), ["02 1", "03 0"]);
}

async fn one_cause_is_told_once_and_then_counted(state: State) {
    let job = state.add_job(json!({"alerts": telling(&["finalFailure", "recovered"])})).await;
    let fail_for = async |day, code| {
        state.advance(TimeDelta::minutes(1));
        state.queue(&job, Trigger::Manual, day).await;
        fail(&state, code).await;
        inbox(&state).await.len()
    };
    for _ in 0..5 {
        assert_eq!(fail_for(1, ErrorCode::BadFile).await, 1);
    }
    for _ in 0..2 {
        state.advance(TimeDelta::hours(1));
        state.store.check_feeds().await.unwrap();
    }
    let since = time("2026-01-01T00:01:00");
    let details: Vec<_> = inbox(&state).await.into_iter().map(|alert| alert.detail).collect();
    assert_eq!(details, [None, Some(AlertDetail::Failures { count: 5, since })]);

    assert_eq!(fail_for(2, ErrorCode::BadFile).await, 3, "another data date");
    assert_eq!(fail_for(2, ErrorCode::Permission).await, 4, "another cause");
    assert_eq!(fail_for(2, ErrorCode::BadFile).await, 4, "a cause that has been told");
    for _ in 0..2 {
        state.queue(&job, Trigger::Manual, 2).await;
        succeed(&state, Counts::default()).await;
    }
    assert_eq!(fail_for(2, ErrorCode::BadFile).await, 6);
    assert!(events(&state).await.ends_with("finalFailure recovered finalFailure"));
}

async fn unusual_and_dirty_deliveries_are_told(state: State) {
    let job = state.add_job(json!({"expect": {"volumeWithin": 0.5}, "alerts": telling(&["warning", "dirty"])})).await;
    let mut warned = Vec::new();
    for records in [100, 1000, 110, 90, 157, 40, 100] {
        state.queue(&job, Trigger::Manual, 1).await;
        let run = succeed(&state, delivery_of(1, records)).await;
        warned.extend(run.warnings.first().map(|warning| (records, warning.contains("median of the last 5 is 110;"))));
    }
    assert_eq!(warned, [(40, true)]);
    state.queue(&job, Trigger::Manual, 1).await;
    succeed(&state, Counts { records_dirty: 1, ..delivery_of(1, 100) }).await;
    assert_eq!(events(&state).await, "warning dirty");
}

async fn runs_that_found_nothing_are_folded_and_go_early(state: State) {
    state.add_job(json!({"schedule": {"type": "hourly", "every": 6}, "reader": {"path": "/in"}})).await;
    let scheduler = Scheduler::new(state.store.clone());
    for poll in 1..=8 {
        state.advance(TimeDelta::hours(6));
        scheduler.sweep().await.unwrap();
        succeed(&state, delivery_of(u64::from(poll == 2), 0)).await;
    }
    let times = async |folds_empty| {
        let runs = state.store.runs(&RunFilter { folds_empty, ..RunFilter::default() }, &EVERYTHING).await.unwrap();
        runs.items.iter().rev().map(|run| run.scheduled_at.format("%d %H").to_string()).collect::<Vec<_>>()
    };
    assert_eq!(times(true).await, ["01 12"]);
    assert_eq!(times(false).await.len(), 8);
    while state.store.forget_empty_runs_before(time("2026-01-02T07:00:00")).await.unwrap() > 0 {}
    assert_eq!(times(false).await, ["01 12", "01 18", "02 12", "02 18", "03 00"]);
}
