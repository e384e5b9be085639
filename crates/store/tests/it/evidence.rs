//! What failed runs leave is stored once, and each of them still shows all of it.

use chrono::TimeDelta;
use longshore_model::{Commit, CommitPhase, Counts, DirtyRecord, ErrorCode, FileState, Outcome, RunFile, Trigger};
use longshore_store::{Lease, PageRequest};
use serde_json::json;

use crate::state::{EVERYTHING, State, on_both_databases};

on_both_databases!(
    the_same_evidence_is_stored_once,
    a_retry_replaces_only_its_own_evidence,
    evidence_goes_with_its_last_run,
    what_landed_stays_beside_what_is_shared,
);

const FILES: usize = 2000;
const RECORDS: usize = 3000;
const TABLES: [&str; 5] = ["run_files", "shared_files", "awaited_files", "dirty_records", "shared_dirty_records"];

fn files(count: usize) -> Vec<RunFile> {
    (0..count).map(|number| RunFile::new(format!("/{number:05}.csv"), FileState::Listed)).collect()
}

fn records(file: &str, count: usize) -> Vec<DirtyRecord> {
    (1..=count).map(|line| DirtyRecord::new(file, line as u64, None, "not a number".into(), "x")).collect()
}

fn stored_rows(state: &State) -> usize {
    let count = |table| state.column(&format!("SELECT CAST(COUNT(*) AS TEXT) FROM {table}"))[0].parse::<usize>();
    TABLES.into_iter().map(|table| count(table).unwrap()).sum()
}

async fn begin_poll(state: &State) -> Lease {
    if state.store.job("orders").await.is_err() {
        state.add_job(json!({"reader": {"path": "/*.csv", "onlyNew": true}})).await;
    }
    state.queue(&state.store.job("orders").await.unwrap().job, Trigger::Manual, 1).await;
    state.begin_one().await
}

async fn fail(state: &State, lease: &Lease, files: &[RunFile], records: &[DirtyRecord]) {
    state.store.begin_reading(lease, files, 1).await.unwrap();
    state.store.save_dirty_records(lease, "", records, usize::MAX).await.unwrap();
    state.end(lease, Outcome::Failed(ErrorCode::DirtyLimit.because("too many"))).await;
}

async fn failed_poll(state: &State, files: &[RunFile], records: &[DirtyRecord]) -> Lease {
    let lease = begin_poll(state).await;
    fail(state, &lease, files, records).await;
    lease
}

/// Reads the dirty records in pages, whose ends fall inside the pieces.
async fn shown(state: &State, lease: &Lease) -> (Vec<RunFile>, Vec<DirtyRecord>) {
    let mut records = Vec::new();
    let mut cursor = None;
    loop {
        let page = state.store.dirty_records(&lease.run, &PageRequest { limit: 700, cursor }).await.unwrap();
        records.extend(page.items);
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    assert_eq!(state.store.dirty_records_kept(&lease.run).await.unwrap(), records.len() as u64);
    (state.store.run_files(&lease.run, &EVERYTHING).await.unwrap().items, records)
}

async fn the_same_evidence_is_stored_once(state: State) {
    let dirty = records("/00001.csv", RECORDS);
    let first = failed_poll(&state, &files(FILES), &dirty).await;
    let once = stored_rows(&state);
    assert_eq!(once, 2 * FILES + RECORDS);
    let reversed: Vec<_> = dirty.iter().rev().cloned().collect();
    let second = failed_poll(&state, &files(FILES), &reversed).await;
    assert_eq!(stored_rows(&state), once);
    let third = failed_poll(&state, &files(FILES + 1), &dirty).await;
    assert!(stored_rows(&state) < once + FILES, "one more file has cost {} rows", stored_rows(&state) - once);
    for (lease, count) in [(&first, FILES), (&second, FILES), (&third, FILES + 1)] {
        assert!(shown(&state, lease).await == (files(count), dirty.clone()));
        assert_eq!(state.store.unlanded_files(&lease.run, u32::MAX).await.unwrap().len(), count);
    }

    let mended = begin_poll(&state).await;
    let loaded: Vec<_> = files(FILES).into_iter().map(|file| RunFile { state: FileState::Loaded, ..file }).collect();
    state.store.begin_reading(&mended, &loaded, 1).await.unwrap();
    state.end(&mended, Outcome::Succeeded).await;
    assert_eq!(state.column("SELECT run_id FROM failures"), [third.run]);
}

async fn a_retry_replaces_only_its_own_evidence(state: State) {
    let first = failed_poll(&state, &files(50), &records("/a", 50)).await;
    let second = failed_poll(&state, &files(50), &records("/a", 50)).await;
    state.store.retry_run(&first.run, Default::default(), None).await.unwrap();
    fail(&state, &state.begin_one().await, &files(2), &records("/b", 20)).await;
    assert_eq!(shown(&state, &first).await, (files(2), records("/b", 20)));
    assert_eq!(shown(&state, &second).await, (files(50), records("/a", 50)));
}

async fn evidence_goes_with_its_last_run(state: State) {
    let forget_all_so_far = async |days_spared| {
        let cutoff = state.clock.now() + TimeDelta::seconds(1) - TimeDelta::days(days_spared);
        while state.store.forget_before(cutoff).await.unwrap() > 0 {}
    };
    let first = failed_poll(&state, &files(50), &records("/a", 50)).await;
    state.advance(TimeDelta::days(2));
    let second = failed_poll(&state, &files(50), &records("/a", 50)).await;
    forget_all_so_far(1).await;
    assert!(state.store.run(&first.run).await.is_err());
    assert_eq!(shown(&state, &second).await, (files(50), records("/a", 50)));
    forget_all_so_far(0).await;
    assert_eq!((stored_rows(&state), state.column("SELECT id FROM evidence").len()), (0, 0));
}

async fn what_landed_stays_beside_what_is_shared(state: State) {
    let store = &state.store;
    let lease = begin_poll(&state).await;
    let mut listed = files(20);
    store.begin_reading(&lease, &listed, 1).await.unwrap();
    let good = listed[7].path.clone();
    store.save_dirty_records(&lease, "/bad", &records("/bad", 30), usize::MAX).await.unwrap();
    store.save_dirty_records(&lease, &good, &records(&good, 5), usize::MAX).await.unwrap();
    for phase in [CommitPhase::Committed, CommitPhase::Finished] {
        let counts = Counts::default();
        let commit = Commit { unit: good.clone(), phase, intent: json!(null), files: Vec::new(), counts, ledger: None };
        store.save_commit(&lease, &commit).await.unwrap();
    }
    state.end(&lease, Outcome::Failed(ErrorCode::BadFile.because("bad"))).await;
    listed[7].state = FileState::Loaded;
    assert_eq!(shown(&state, &lease).await, (listed.clone(), [records(&good, 5), records("/bad", 30)].concat()));

    store.retry_run(&lease.run, Default::default(), None).await.unwrap();
    store.begin_reading(&state.begin_one().await, &[], 0).await.unwrap();
    assert_eq!(shown(&state, &lease).await, (vec![listed.remove(7)], records(&good, 5)));
}
