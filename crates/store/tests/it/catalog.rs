use chrono::TimeDelta;
use longshore_model::{DataSource, Outcome, RunState, Trigger};
use longshore_store::{Error, IfMatch, PageRequest, RunFilter};
use longshore_testkit::{PASSWORD, data_source};
use serde_json::json;

use crate::state::{State, job, on_both_databases, time};

on_both_databases!(
    secrets_are_sealed,
    names_are_unique_and_sources_in_use_stay,
    host_keys_belong_to_an_address,
    a_lock_out_ends_by_time_test_or_replacement,
    editing_and_resuming_start_from_now,
    lists_come_in_pages,
    deleting_a_job_cancels_its_runs,
);

fn bank() -> DataSource {
    data_source(json!({"name": "银行", "type": "sftp", "host": "bank.test", "username": "u", "password": PASSWORD}))
}

async fn secrets_are_sealed(state: State) {
    state.store.create_source(&bank()).await.unwrap();
    let job = state.add_job(json!({"reader": {"archivePassword": PASSWORD}})).await;
    state.queue(&job, Trigger::Manual, 1).await;
    let lease = state.begin_one().await;
    assert_eq!(state.store.source("银行").await.unwrap().source, bank());
    let frozen = state.store.step_input(&lease).await.unwrap().unwrap().job;
    assert_eq!(frozen.reader.archive_password, Some(PASSWORD.into()));
    for table in ["data_sources", "jobs", "run_jobs"] {
        let stored = state.column(&format!("SELECT spec || secrets FROM {table}")).concat();
        assert!(!stored.is_empty() && !stored.contains(PASSWORD), "{table}");
    }
}

async fn names_are_unique_and_sources_in_use_stay(state: State) {
    let store = &state.store;
    let orders = state.add_job(json!({})).await;
    assert!(matches!(store.create_job(&orders).await, Err(Error::Conflict(_))));
    assert!(matches!(
        store.create_source(&DataSource { name: "inbox".into(), ..bank() }).await,
        Err(Error::Conflict(_))
    ));
    assert!(matches!(store.replace_source(&bank()).await, Err(Error::NotFound(_))));
    assert!(matches!(store.job("a\0b").await, Err(Error::NotFound(_))));
    let orphan = job(json!({"name": "orphan", "writer": {"dataSource": "none"}}));
    assert!(matches!(store.create_job(&orphan).await, Err(Error::Invalid(v)) if v.pointer == "/writer/dataSource"));
    assert!(
        matches!(store.delete_source("inbox", &IfMatch::Any).await, Err(Error::InUse { jobs, .. }) if jobs == ["orders"])
    );
    store.delete_job("orders").await.unwrap();
    store.delete_source("inbox", &IfMatch::Any).await.unwrap();
    assert!(matches!(store.source("inbox").await, Err(Error::NotFound(_))));
}

async fn host_keys_belong_to_an_address(state: State) {
    let store = &state.store;
    store.create_source(&bank()).await.unwrap();
    assert_eq!(store.first_seen_host_key(&bank(), "SHA256:a").await.unwrap(), "SHA256:a");
    assert_eq!(store.first_seen_host_key(&bank(), "SHA256:b").await.unwrap(), "SHA256:a");
    assert_eq!(store.source("银行").await.unwrap().seen_host_key.as_deref(), Some("SHA256:a"));
    let moved = DataSource { port: Some(2222), ..bank() };
    store.replace_source(&moved).await.unwrap();
    assert_eq!(store.source("银行").await.unwrap().seen_host_key, None);
    assert_eq!(store.first_seen_host_key(&moved, "SHA256:b").await.unwrap(), "SHA256:b");
}

async fn a_lock_out_ends_by_time_test_or_replacement(state: State) {
    let store = &state.store;
    let is_locked = async || store.source("银行").await.unwrap().locked_until.is_some();
    let mended = DataSource { password: Some("other".into()), ..bank() };
    store.create_source(&bank()).await.unwrap();
    store.set_lock_out(&bank(), true).await.unwrap();
    state.advance(TimeDelta::minutes(14));
    store.set_lock_out(&mended, false).await.unwrap();
    assert!(is_locked().await);
    state.advance(TimeDelta::minutes(1));
    assert!(!is_locked().await);
    store.set_lock_out(&bank(), true).await.unwrap();
    store.set_lock_out(&bank(), false).await.unwrap();
    assert!(!is_locked().await);
    store.set_lock_out(&bank(), true).await.unwrap();
    store.replace_source(&mended).await.unwrap();
    store.set_lock_out(&bank(), true).await.unwrap();
    assert!(!is_locked().await);
}

async fn editing_and_resuming_start_from_now(state: State) {
    let store = &state.store;
    let daily = |at| job(json!({"schedule": {"type": "daily", "at": at}}));
    store.create_job(&daily("02:00")).await.unwrap();
    state.set_time(time("2026-01-03T12:00:00"));
    assert_eq!(store.replace_job(&daily("02:00")).await.unwrap().next_run_at, Some(time("2026-01-01T02:00:00")));
    assert_eq!(store.replace_job(&daily("03:00")).await.unwrap().next_run_at, Some(time("2026-01-04T03:00:00")));
    assert_eq!(store.pause_job("orders").await.unwrap().next_run_at, None);
    assert_eq!(store.replace_job(&daily("04:00")).await.unwrap().next_run_at, None);
    state.set_time(time("2026-01-09T12:00:00"));
    assert_eq!(store.resume_job("orders").await.unwrap().next_run_at, Some(time("2026-01-10T04:00:00")));

    let once = job(json!({"name": "once", "schedule": {"type": "once", "at": "2026-01-10T00:00:00"}}));
    store.create_job(&once).await.unwrap();
    state.advance(TimeDelta::days(1));
    store.replace_job(&once).await.unwrap();
    let past = longshore_model::Job { name: "orders".into(), ..once };
    assert!(matches!(store.replace_job(&past).await, Err(Error::Invalid(v)) if v.pointer == "/schedule/at"));
}

async fn lists_come_in_pages(state: State) {
    let (store, mut ids) = (&state.store, Vec::new());
    for name in ["b", "Z", "a-1", "甲", "a_1"] {
        ids.insert(0, state.queue(&state.add_job(json!({"name": name})).await, Trigger::Manual, 1).await);
    }
    store.cancel_run(&ids[1]).await.unwrap();
    let (mut names, mut runs) = (Vec::new(), Vec::new());
    let (mut job_page, mut run_page) = (PageRequest { limit: 2, cursor: None }, PageRequest { limit: 2, cursor: None });
    for _ in 0..3 {
        let (jobs, page) =
            (store.jobs(&job_page).await.unwrap(), store.runs(&RunFilter::default(), &run_page).await.unwrap());
        names.extend(jobs.items.into_iter().map(|stored| stored.last_run.unwrap().job));
        runs.extend(page.items.into_iter().map(|run| run.id));
        (job_page.cursor, run_page.cursor) = (jobs.next_cursor, page.next_cursor);
    }
    assert_eq!((names.join(" "), &runs), ("Z a-1 a_1 b 甲".into(), &ids));
    assert_eq!((job_page.cursor, run_page.cursor), (None, None));
    let day = "2025-01-01".parse().ok();
    let cancelled = RunFilter {
        job: Some("甲".into()),
        state: Some(RunState::Cancelled),
        from: day,
        to: day,
        ..RunFilter::default()
    };
    assert_eq!(store.runs(&cancelled, &PageRequest::default()).await.unwrap().items[0].id, ids[1]);
    assert_eq!(store.live_run_counts().await.unwrap()[0], (RunState::Queued, 4));
    assert_eq!(store.sources(&PageRequest { limit: 2, cursor: None }).await.unwrap().next_cursor, None);
    assert!(matches!(store.jobs(&PageRequest { limit: 2, cursor: Some("?".into()) }).await, Err(Error::Invalid(_))));
}

async fn deleting_a_job_cancels_its_runs(state: State) {
    let job = state.add_job(json!({})).await;
    state.queue(&job, Trigger::Manual, 1).await;
    let queued = state.queue(&job, Trigger::Manual, 2).await;
    let lease = state.begin_one().await;
    state.store.delete_job("orders").await.unwrap();
    assert_eq!(state.run(&queued).await.state, RunState::Cancelled);
    assert_eq!(state.end(&lease, Outcome::Interrupted).await.state, RunState::Cancelled);
    assert!(matches!(state.store.retry_run(&queued, Default::default(), None).await, Err(Error::Conflict(_))));
    state.advance(TimeDelta::seconds(1));
    assert_eq!(state.store.create_job(&job).await.unwrap().last_run, None);
}
