//! A job's `limits`, cancels, and the memory budget.

use std::cell::RefCell;
use std::collections::BTreeMap;

use longshore_model::{ErrorCode, Outcome};
use longshore_runner::EngineSettings;
use longshore_testkit::{Audit, FileServer, Landing, eventually_async, numbered_records};
use serde_json::{Value, json};

use super::rig::{OUT, Rig, engine, ids};

/// Ten records, of which the last two are dirty.
fn with_two_dirty(limits: Value) -> Rig {
    let rig = Rig::new(json!({"limits": limits}));
    rig.inbox.put("in/a.csv", numbered_records(0..8) + "8.5,a\nnine,b\n");
    rig
}

#[tokio::test]
async fn a_count_and_a_share_of_dirty_records_both_hold() {
    for limits in [json!({"dirtyRecords": 2}), json!({"dirtyRatio": 0.2})] {
        assert_eq!(with_two_dirty(limits).succeeds().await.records_dirty, 2);
    }
    let first = "line 9 of /in/a.csv, column `id`";
    for (limits, key) in [
        (json!({}), "dirtyRecords"),
        (json!({"dirtyRecords": 1, "dirtyRatio": 0.5}), "dirtyRecords"),
        (json!({"dirtyRecords": 5, "dirtyRatio": 0.19}), "dirtyRatio"),
    ] {
        let rig = with_two_dirty(limits);
        rig.fails(ErrorCode::DirtyLimit, &[key, first]).await;
        assert_eq!(rig.progress.counts().records_written, 0);
        assert_eq!(rig.journal.written().dirty[0].raw, "8.5,a");
    }
}

#[tokio::test]
async fn rows_that_the_target_refuses_at_the_end_count_against_the_share() {
    let rig = Rig::new(json!({"limits": {"dirtyRatio": 0.2}}));
    rig.target.execute("CREATE TABLE out (id integer CHECK (id < 7), name text)");
    rig.deliver("in/a.csv", 0..10);
    rig.fails(ErrorCode::DirtyLimit, &["3 of 10 records", "dirtyRatio"]).await;
    assert!(rig.landed().is_empty());
}

#[tokio::test]
async fn dirty_records_past_the_cap_are_counted_but_not_kept() {
    let mut rig = with_two_dirty(json!({"dirtyRatio": 1}));
    rig.engine = engine(EngineSettings { dirty_records_kept: 1, ..EngineSettings::default() });
    assert_eq!(rig.succeeds().await.records_dirty, 2);
    assert_eq!(rig.journal.written().dirty.len(), 1);
}

#[tokio::test]
async fn an_empty_delivery_wipes_nothing_unless_that_is_allowed() {
    let mut rig = Rig::new(json!({"writer": {"writeMode": "overwrite"}}));
    rig.deliver("in/a.csv", 0..2);
    rig.succeeds().await;
    rig.inbox.put("in/a.csv", "");
    rig.next_run().fails(ErrorCode::TooFewRecords, &["`limits.minRecords`"]).await;
    assert_eq!(rig.landed(), ids(0..2));

    rig.job["limits"] = json!({"minRecords": 0});
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), ids(0..0));
}

/// A run that would take many minutes.
fn slow(limits: Value) -> Rig {
    let rig = Rig::between(FileServer::local(), Landing::Files(FileServer::local()), json!({"limits": limits}));
    rig.deliver("in/a.csv", 0..100_000);
    rig
}

#[tokio::test]
async fn an_attempt_that_outlasts_its_timeout_leaves_nothing() {
    for rate in ["bytesPerSecond", "recordsPerSecond"] {
        let rig = slow(json!({rate: 100, "timeout": "300ms"}));
        rig.fails(ErrorCode::Timeout, &["`limits.timeout`"]).await;
        assert_eq!(rig.target.audit(OUT, 0..0), Audit::default());
    }
}

#[tokio::test]
async fn a_cancel_in_mid_load_leaves_nothing() {
    let rig = slow(json!({"recordsPerSecond": 100}));
    let cancel = async {
        eventually_async("records flow", async || (rig.progress.counts().records_read > 0).then_some(())).await;
        rig.cancel.cancel();
    };
    assert_eq!(tokio::join!(rig.attempt(), cancel).0, Outcome::Interrupted);
    assert_eq!(rig.target.audit(OUT, 0..0), Audit::default());
}

#[tokio::test]
async fn a_listed_file_that_vanishes_or_grows_fails_the_run() {
    for code in [ErrorCode::FileMissing, ErrorCode::FileChanged] {
        let rig = Rig::between(
            FileServer::ftp(),
            Landing::sqlite(),
            json!({"limits": {"channels": 1, "bytesPerSecond": 20_000}}),
        );
        rig.deliver("in/a.csv", 0..4000);
        rig.deliver("in/b.csv", 4000..4001);
        let meddle = async {
            eventually_async("the list is fixed", async || rig.journal.written().files.keys().next().cloned()).await;
            match code {
                ErrorCode::FileMissing => std::fs::remove_file(rig.inbox.path("in/b.csv")).unwrap(),
                _ => rig.deliver("in/b.csv", 4000..4002),
            }
        };
        tokio::join!(rig.fails(code, &["/in/b.csv"]), meddle);
    }
}

#[tokio::test]
async fn no_more_files_are_read_at_once_than_channels() {
    for channels in [1, 3] {
        // At this rate no file ends, so every file that has given records is still being read.
        let rig = Rig::new(json!({"limits": {"channels": channels, "recordsPerSecond": 1000}}));
        (0..6).for_each(|file| rig.deliver(&format!("in/{file}.csv"), file * 50_000..(file + 1) * 50_000));
        let records = RefCell::new(BTreeMap::new());
        let watch = async {
            let have_all_read_a_while = async || {
                let mut records = records.borrow_mut();
                records.extend(rig.progress.take_files(6).into_iter().map(|file| (file.path, file.records_read)));
                (records.values().filter(|&&read| read >= 300).count() >= channels).then_some(())
            };
            eventually_async("each channel has read a while", have_all_read_a_while).await;
            rig.cancel.cancel();
        };
        assert_eq!(tokio::join!(rig.attempt(), watch).0, Outcome::Interrupted);
        assert_eq!(records.borrow().len(), channels);
    }
}

#[tokio::test]
async fn large_records_on_many_channels_get_through_a_tiny_budget() {
    let mut rig = Rig::new(json!({"limits": {"channels": 1000}}));
    rig.engine = engine(EngineSettings { memory_budget: 1 << 20, ..EngineSettings::default() });
    (0..3).for_each(|id| rig.inbox.put(format!("in/{id}.csv"), format!("{id},{}\n", "x".repeat(5 << 20))));
    rig.succeeds().await;
    assert_eq!(rig.landed_sorted(), ids(0..3));
}
