//! What steps write, and what may refuse it.

use chrono::TimeDelta;
use longshore_model::{
    Commit, CommitPhase, Counts, DirtyRecord, EntryKeys, ErrorCode, FileSearch, FileState, LedgerChange, LedgerEntry,
    LogLine, Outcome, RunFile, RunState, SourceFile, Trigger, Watch,
};
use longshore_store::{Error, Lease, LeaseStatus, PageRequest};
use serde_json::json;

use crate::state::{EVERYTHING, State, on_both_databases};

on_both_databases!(
    a_stale_lease_writes_nothing,
    a_cancel_bars_new_commits_and_resolves_open_ones,
    a_new_attempt_keeps_only_what_landed,
    any_text_survives,
    a_person_rules_on_an_unknown_commit,
    an_ended_run_gets_steps_to_clear_what_it_left,
    retention_keeps_loaded_files_and_live_runs,
);

fn commit(path: &str, unit: &str, phase: CommitPhase) -> Commit {
    let files = vec![SourceFile { path: path.into(), size: 1, modified: None, base: "/".into() }];
    let counts = Counts { records_read: 5, records_written: 5, ..Counts::default() };
    let location = path.bytes().fold(0, |hash: i64, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let keys = EntryKeys { location, ..EntryKeys::default() };
    let entry = LedgerEntry { job: "orders".into(), path: path.into(), keys, ..LedgerEntry::default() };
    let ledger = Some(LedgerChange { added: vec![entry], ..LedgerChange::default() });
    Commit { unit: unit.into(), phase, intent: json!(null), files, counts, ledger: ledger.map(Into::into) }
}

async fn paths_in_ledger(state: &State) -> Vec<String> {
    let found = state.store.search_files(&FileSearch::default(), &EVERYTHING).await.unwrap();
    let mut paths: Vec<_> = found.items.into_iter().map(|file| file.path).collect();
    paths.sort();
    paths
}

fn dirty(file: &str) -> DirtyRecord {
    DirtyRecord::new(file, 1, None, "why".into(), "a\0b")
}

async fn begun(state: &State) -> Lease {
    state.queue(&state.add_job(json!({})).await, Trigger::Manual, 1).await;
    state.begin_one().await
}

async fn a_stale_lease_writes_nothing(state: State) {
    let (store, old) = (&state.store, begun(&state).await);
    assert_eq!(store.open_leases().await.unwrap(), std::slice::from_ref(&old));
    state.end(&old, Outcome::Interrupted).await;
    let current = state.begin_one().await;
    let before = state.run(&old.run).await;
    assert_eq!(
        (store.lease_status(&old).await.unwrap(), store.lease_status(&current).await.unwrap()),
        (LeaseStatus::Stale, LeaseStatus::Valid)
    );
    assert!(!store.save_commit(&old, &commit("/a", "", CommitPhase::Committing)).await.unwrap());
    store.begin_reading(&old, &[RunFile::new("/a", FileState::Listed)], 1).await.unwrap();
    store.save_warning(&old, "late".into()).await.unwrap();
    store.report(&old, Some(Counts { files_read: 1, ..Counts::default() }), &[]).await.unwrap();
    assert_eq!(store.end_step(&old, Outcome::Succeeded, None, &[]).await.unwrap(), None);
    assert_eq!((state.run(&old.run).await, store.commits(&old.run).await.unwrap()), (before, vec![]));
    assert_eq!(store.run_files(&old.run, &EVERYTHING).await.unwrap().items, []);
}

async fn a_cancel_bars_new_commits_and_resolves_open_ones(state: State) {
    let (store, lease) = (&state.store, begun(&state).await);
    assert!(store.save_commit(&lease, &commit("/a", "", CommitPhase::Committing)).await.unwrap());
    state.end(&lease, Outcome::Interrupted).await;
    assert_eq!(store.cancel_run(&lease.run).await.unwrap().state, RunState::Waiting);
    let resolving = store.begin_steps(0).await.unwrap().remove(0);
    assert_eq!(store.lease_status(&resolving).await.unwrap(), LeaseStatus::Cancelled);
    assert!(!store.save_commit(&resolving, &commit("/a", "", CommitPhase::Committing)).await.unwrap());
    assert!(store.save_commit(&resolving, &commit("/a", "", CommitPhase::Finished)).await.unwrap());
    let run = state.end(&resolving, Outcome::Succeeded).await;
    assert_eq!((run.state, run.counts.records_written), (RunState::Succeeded, 5));
    assert!(matches!(store.cancel_run(&run.id).await, Err(Error::Conflict(_))));
}

async fn a_new_attempt_keeps_only_what_landed(state: State) {
    let (store, lease, now) = (&state.store, begun(&state).await, state.clock.now());
    let listed = |paths: &[&str]| paths.iter().map(|path| RunFile::new(*path, FileState::Listed)).collect::<Vec<_>>();
    let watch = Watch { began_at: now, changed_at: now, files: vec![] };
    store.save_watch(&lease, Some(&watch)).await.unwrap();
    assert_eq!(store.watch(&lease.run).await.unwrap(), Some(watch));
    store.begin_reading(&lease, &listed(&["/a.zip", "/a.zip 2", "/b"]), 3).await.unwrap();
    store.save_files(&lease, &listed(&["/a.zip!x", "/a.zip!x"])).await.unwrap();
    for unit in ["/a.zip", "/b"] {
        store.save_dirty_records(&lease, unit, &[dirty(unit)], usize::MAX).await.unwrap();
    }
    store.save_commit(&lease, &commit("/a.zip", "/a.zip", CommitPhase::Committed)).await.unwrap();
    let run = state.end(&lease, Outcome::Failed(ErrorCode::Connection.because("cut"))).await;
    assert_eq!((run.counts.records_written, store.watch(&run.id).await.unwrap()), (5, None));
    state.advance(TimeDelta::minutes(1));
    store.begin_reading(&state.begin_one().await, &listed(&["/a.zip", "/c"]), 2).await.unwrap();
    let files = store.run_files(&run.id, &EVERYTHING).await.unwrap().items;
    let files: Vec<_> = files.iter().map(|file| (file.path.as_str(), file.state)).collect();
    assert_eq!(files, [("/a.zip", FileState::Loaded), ("/a.zip!x", FileState::Loaded), ("/c", FileState::Listed)]);
    assert_eq!(store.dirty_records(&run.id, &EVERYTHING).await.unwrap().items, [dirty("/a.zip")]);
}

async fn any_text_survives(state: State) {
    let (store, lease) = (&state.store, begun(&state).await);
    let long: String = (0..3000u32).map(|n| char::from_u32(0x4e00 + n * 7919 % 20_000).unwrap()).collect();
    let paths = ["/a\0b".to_owned(), format!("/{long}1"), format!("/{long}2")];
    for path in &paths {
        store.save_files(&lease, &[RunFile::new(path, FileState::Read)]).await.unwrap();
        store.save_dirty_records(&lease, path, &vec![dirty(path); 4], usize::MAX).await.unwrap();
        store.save_commit(&lease, &commit(path, path, CommitPhase::Committed)).await.unwrap();
    }
    let line = LogLine { at: state.clock.now(), attempt: 0, level: "info".into(), message: "a\0b".into() };
    store.report(&lease, None, std::slice::from_ref(&line)).await.unwrap();
    let run = state.end(&lease, Outcome::Failed(ErrorCode::BadFile.because("a\0b"))).await;
    assert_eq!(state.run(&run.id).await.error.unwrap().message, "a\0b");
    assert_eq!(store.run_logs(&run.id, &EVERYTHING).await.unwrap().items[0], LogLine { attempt: 1, ..line });
    assert_eq!(paths_in_ledger(&state).await, paths);
    let first = store.run_files(&run.id, &PageRequest { limit: 1, cursor: None }).await.unwrap();
    let rest = store.run_files(&run.id, &PageRequest { limit: 9, cursor: first.next_cursor }).await.unwrap();
    assert_eq!((&first.items[0].path, rest.items.len()), (&paths[0], 2));
    let first = store.dirty_records(&run.id, &PageRequest { limit: 9, cursor: None }).await.unwrap();
    let rest = store.dirty_records(&run.id, &PageRequest { limit: 9, cursor: first.next_cursor }).await.unwrap();
    assert_eq!((&first.items[0], rest.items), (&dirty(&paths[0]), vec![dirty(&paths[2]); 3]));
    assert!(matches!(store.run_logs("none", &EVERYTHING).await, Err(Error::NotFound(_))));
}

async fn a_person_rules_on_an_unknown_commit(state: State) {
    let (store, mut lease) = (&state.store, begun(&state).await);
    for (committed, phase) in [(false, CommitPhase::Withdrawn), (true, CommitPhase::Committed)] {
        store.save_commit(&lease, &commit("/a", "", CommitPhase::Committing)).await.unwrap();
        state.end(&lease, Outcome::Failed(ErrorCode::CommitUnknown.because("lost"))).await;
        assert!(matches!(store.retry_run(&lease.run, Default::default(), None).await, Err(Error::Invalid(_))));
        store
            .retry_run(&lease.run, longshore_store::RetryAs { committed: Some(committed), mode: None }, None)
            .await
            .unwrap();
        assert_eq!(store.commits(&lease.run).await.unwrap()[0].phase, phase);
        assert_eq!(paths_in_ledger(&state).await.len(), usize::from(committed));
        lease = state.begin_one().await;
    }
}

async fn an_ended_run_gets_steps_to_clear_what_it_left(state: State) {
    let (store, lease) = (&state.store, begun(&state).await);
    store.save_commit(&lease, &commit("/a", "", CommitPhase::Writing)).await.unwrap();
    let failed = state.end(&lease, Outcome::Failed(ErrorCode::BadFile.because("bad"))).await;
    state.advance(TimeDelta::seconds(1));
    let next = state.queue(&store.job("orders").await.unwrap().job, Trigger::Manual, 2).await;
    assert_eq!(state.begin_one().await.run, next);
    store.cancel_backfills("orders").await.unwrap();
    state.end(&store.open_leases().await.unwrap()[0], Outcome::Succeeded).await;

    let clearing = state.begin_one().await;
    assert!(!store.save_commit(&clearing, &commit("/a", "", CommitPhase::Committing)).await.unwrap());
    assert!(store.save_commit(&clearing, &commit("/a", "", CommitPhase::Abandoned)).await.unwrap());
    assert_eq!(state.end(&clearing, Outcome::Succeeded).await, failed);
    state.advance(TimeDelta::days(1));
    assert_eq!(state.begin_all().await, []);
}

async fn retention_keeps_loaded_files_and_live_runs(state: State) {
    let (store, lease) = (&state.store, begun(&state).await);
    store.save_dirty_records(&lease, "", &vec![dirty("/a"); 2500], usize::MAX).await.unwrap();
    store.save_commit(&lease, &commit("/a", "", CommitPhase::Committed)).await.unwrap();
    state.end(&lease, Outcome::Succeeded).await;
    let live = state.queue(&store.job("orders").await.unwrap().job, Trigger::Manual, 2).await;
    assert_eq!(store.forget_before(state.clock.now()).await.unwrap(), 0);
    let cutoff = state.clock.now() + TimeDelta::seconds(1);
    assert_eq!(store.forget_before(cutoff).await.unwrap(), 2000);
    while store.forget_before(cutoff).await.unwrap() > 0 {}
    assert_eq!(state.column("SELECT id FROM runs"), [live]);
    assert_eq!(state.column("SELECT run_id FROM dirty_records UNION SELECT run_id FROM run_jobs"), [""; 0]);
    assert_eq!(paths_in_ledger(&state).await.len(), 1);
    assert_eq!(store.last_successes().await.unwrap().len(), 1);
}
