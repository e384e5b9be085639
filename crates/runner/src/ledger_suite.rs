//! What every [`Ledger`] must do. The cases share one ledger, and each has a scope of its own.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::NaiveDate;
use longshore_engine::{Emptied, Ledger};
use longshore_model::{Content, EntryKeys, FileOutcome, LedgerChange, LedgerEntry, LedgerScope, Lookup, Removal};
use longshore_remote::{HostKeysInMemory, Remotes};
use longshore_targets::Targets;
use longshore_testkit::{Database, Landing};
use serde_json::json;

use crate::{journal_suite, state};

const TARGET: &str = "it's orders";

/// One scope of a ledger.
struct Subject<'a> {
    ledger: &'a dyn Ledger,
    scope: LedgerScope,
}

impl<'a> Subject<'a> {
    fn new(ledger: &'a dyn Ledger, number: i64) -> Self {
        Self { ledger, scope: LedgerScope { in_target: number, in_state: -number } }
    }

    async fn write(&self, retired: &[(i64, u32)], added: &[LedgerEntry]) -> bool {
        let change = LedgerChange { retired: retired.to_vec(), added: added.to_vec(), ..LedgerChange::new(self.scope) };
        self.ledger.write(&change).await.unwrap()
    }

    async fn retire_emptied(&self, spares_due: bool) {
        self.ledger.retire_emptied(self.scope, Emptied { target: TARGET, spares_due }).await.unwrap();
    }

    async fn entries(&self, lookup: Lookup<'_>) -> Vec<LedgerEntry> {
        let mut entries = self.ledger.entries(self.scope, lookup).await.unwrap();
        entries.sort_by_key(LedgerEntry::id);
        entries
    }

    /// The entries and the stamps agree. `expected` is in order of location and version.
    async fn assert_has(&self, locations: &[i64], expected: &[LedgerEntry]) {
        assert_eq!(self.entries(Lookup::Locations(locations)).await, expected);
        let stamps: HashSet<i64> = expected.iter().map(|entry| entry.keys.stamp).collect();
        assert_eq!(self.ledger.stamps(self.scope, locations).await.unwrap(), stamps);
    }
}

/// All have the same content.
fn entry(location: i64, version: u32) -> LedgerEntry {
    let stamp = location.wrapping_mul(10).wrapping_add(version.into());
    LedgerEntry {
        keys: EntryKeys { location, version, stamp, identity: version.into(), ..EntryKeys::default() },
        path: format!("/{location}.csv"),
        content: Some(content('a')),
        job: "orders".into(),
        run_id: Some("run".into()),
        target: TARGET.into(),
        ..LedgerEntry::default()
    }
}

fn content(digit: char) -> Content {
    Content { digest: digit.to_string().repeat(64), length: 7, ends_with_line: true, has_records: true }
}

async fn entries_come_back_whole_by_location_or_content(subject: Subject<'_>) {
    let odd = LedgerEntry {
        path: "/订单😀 'a'\t\\N%.zip".into(),
        member: Some("b\n\".csv".into()),
        content: Some(content('f')),
        ..entry(i64::MAX, u32::MAX)
    };
    let unread = LedgerEntry { content: None, run_id: None, ..entry(2, 1) };
    let all = [entry(-(1 << 60), 1), entry(1, 1), entry(1, 2), unread, odd];
    assert!(subject.write(&[], &all).await);
    subject.assert_has(&[i64::MAX, 2, 1, -(1 << 60)], &all).await;
    subject.assert_has(&[1, 3], &all[1..3]).await;
    subject.assert_has(&[], &[]).await;
    assert_eq!(subject.entries(Lookup::Contents(&[all[0].content_key().unwrap()])).await, &all[..3]);
    assert_eq!(subject.entries(Lookup::Contents(&[1, all[4].content_key().unwrap()])).await, &all[4..]);
}

async fn a_retired_entry_is_never_returned(subject: Subject<'_>) {
    assert!(subject.write(&[], &[entry(1, 1), entry(1, 2), entry(2, 1), entry(3, 1)]).await);
    let rewritten = LedgerEntry { removal: Removal::Done, ..entry(3, 1) };
    assert!(subject.write(&[(1, 1), (3, 1), (4, 1)], std::slice::from_ref(&rewritten)).await);
    let left = [entry(1, 2), entry(2, 1), rewritten];
    subject.assert_has(&[1, 2, 3, 4], &left).await;
    assert_eq!(subject.entries(Lookup::Contents(&[left[0].content_key().unwrap()])).await, left);
}

async fn scopes_are_kept_apart(subject: Subject<'_>, other: Subject<'_>) {
    assert!(subject.write(&[], &[entry(1, 1), entry(2, 1)]).await);
    other.assert_has(&[1, 2], &[]).await;
    assert!(other.entries(Lookup::Contents(&[entry(1, 1).content_key().unwrap()])).await.is_empty());
    assert!(other.write(&[(1, 1)], &[entry(2, 1)]).await);
    other.retire_emptied(false).await;
    subject.assert_has(&[1, 2], &[entry(1, 1), entry(2, 1)]).await;
}

async fn an_emptied_table_keeps_its_marked_files_and_on_request_those_due(subject: Subject<'_>) {
    let all = [
        LedgerEntry { outcome: FileOutcome::Marked, ..entry(1, 1) },
        LedgerEntry { target: "another date's table".into(), ..entry(2, 1) },
        LedgerEntry { removal: Removal::Due, ..entry(3, 1) },
        LedgerEntry { outcome: FileOutcome::Skipped, run_id: None, ..entry(4, 1) },
        entry(5, 1),
    ];
    assert!(subject.write(&[], &all).await);
    for (spares_due, kept) in [(true, 3), (false, 2)] {
        subject.retire_emptied(spares_due).await;
        subject.assert_has(&[1, 2, 3, 4, 5], &all[..kept]).await;
    }
}

/// A table's ledger takes 2,000 rows or 10,000 keys in one statement.
async fn a_change_may_need_several_statements(subject: Subject<'_>) {
    let locations: Vec<i64> = (0..10_500).collect();
    let all: Vec<_> = locations.iter().step_by(5).map(|&location| entry(location, 1)).collect();
    assert!(subject.write(&[], &all).await);
    subject.assert_has(&locations, &all).await;
    let retired: Vec<(i64, u32)> = locations[1..].iter().map(|&location| (location, 1)).collect();
    assert!(subject.write(&retired, &[]).await);
    subject.assert_has(&locations, &all[..1]).await;
}

async fn a_refused_file_does_not_count(subject: Subject<'_>) {
    assert!(subject.write(&[], &[entry(1, 1), LedgerEntry { outcome: FileOutcome::Refused, ..entry(1, 2) }]).await);
    subject.assert_has(&[1], &[entry(1, 1)]).await;
}

/// Another machine has loaded the table since it was found empty.
async fn a_table_that_has_rows_again_keeps_its_entries(subject: Subject<'_>, database: &Landing) {
    assert!(subject.write(&[], &[entry(1, 1)]).await);
    database.execute("create table orders (id int); insert into orders values (1)");
    subject.retire_emptied(false).await;
    subject.assert_has(&[1], &[entry(1, 1)]).await;
}

async fn a_taken_version_or_claim_changes_nothing(subject: Subject<'_>) {
    let claiming = |location: i64| {
        let mut claimant = entry(location, 1);
        claimant.keys.claim = Some(7);
        claimant
    };
    let first = [entry(1, 1), entry(3, 1), claiming(4)];
    assert!(subject.write(&[], &first).await);
    for rival in [LedgerEntry { run_id: Some("rival".into()), ..entry(3, 1) }, claiming(5)] {
        assert!(!subject.write(&[(1, 1)], &[entry(2, 1), rival]).await);
        subject.assert_has(&[1, 2, 3, 4, 5], &first).await;
    }
}

async fn run_suite(ledger: &dyn Ledger) {
    entries_come_back_whole_by_location_or_content(Subject::new(ledger, 1)).await;
    a_retired_entry_is_never_returned(Subject::new(ledger, 2)).await;
    scopes_are_kept_apart(Subject::new(ledger, 3), Subject::new(ledger, 4)).await;
    an_emptied_table_keeps_its_marked_files_and_on_request_those_due(Subject::new(ledger, 5)).await;
    a_change_may_need_several_statements(Subject::new(ledger, 6)).await;
}

/// Only the state is told of refused files.
async fn in_state(step: journal_suite::Subject) {
    let ledger: &dyn Ledger = &*step.attempt.ledger;
    run_suite(ledger).await;
    a_refused_file_does_not_count(Subject::new(ledger, 7)).await;
}

/// Only a table's ledger decides between runs that race.
async fn in_table(database: Landing) {
    let targets = Targets::new(Remotes::new(Arc::new(HostKeysInMemory::default()), None), None, std::env::temp_dir());
    let source = database.source();
    let target = targets.open(&state::job(json!({})), NaiveDate::default(), &source, &source, "run", false).unwrap();
    let ledger = target.open_ledger().await.unwrap().ledger.unwrap();
    run_suite(&*ledger).await;
    a_table_that_has_rows_again_keeps_its_entries(Subject::new(&*ledger, 7), &database).await;
    a_taken_version_or_claim_changes_nothing(Subject::new(&*ledger, 8)).await;
}

macro_rules! suites {
    ($($name:ident: $suite:expr,)*) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn $name() {
            $suite.await;
        }
    )*};
}

suites! {
    postgres_table: in_table(Landing::Database(Database::postgres())),
    mysql_table: in_table(Landing::Database(Database::mysql())),
    mariadb_table: in_table(Landing::Database(Database::mariadb())),
    sqlite_table: in_table(Landing::sqlite()),
    postgres_state: in_state(journal_suite::Subject::stored(Some(Database::postgres())).await),
    sqlite_state: in_state(journal_suite::Subject::stored(None).await),
    foreground: in_state(journal_suite::Subject::foreground().await),
}
