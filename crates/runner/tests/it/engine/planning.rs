//! Whether files are ready, and which of them a run takes.

use std::fs::File;
use std::time::{Duration, SystemTime};

use chrono::TimeDelta;
use longshore_model::{ErrorCode, FileState, Outcome};
use longshore_testkit::{FileServer, Landing, Proxy};
use serde_json::json;

use super::rig::{Rig, ids};

#[tokio::test]
async fn nothing_is_listed_before_the_marker_and_the_marker_is_no_data() {
    let marker = json!({"path": "/in/{TX_DATE}/_success.csv"});
    let rig = Rig::new(json!({"reader": {"path": "/in/{TX_DATE}/*.csv", "successMarker": marker}}));
    rig.deliver("in/2026-01-02/a.csv", 0..2);
    assert_eq!(rig.attempt().await, Outcome::NoMarker(None));
    assert!(rig.journal.written().files.is_empty());

    rig.deliver("in/2026-01-02/b.csv", 2..4);
    rig.inbox.put("in/2026-01-02/_success.csv", "done\n");
    assert_eq!(rig.succeeds().await.files_read, 2);
    assert_eq!(rig.landed_sorted(), ids(0..4));
}

#[tokio::test]
async fn a_marker_check_that_cannot_connect_is_one_more_wait() {
    let mut inbox = FileServer::sftp();
    let proxy = Proxy::to(&inbox.source);
    inbox.source = proxy.source.clone();
    proxy.refuse(true);
    let rig = Rig::between(inbox, Landing::sqlite(), json!({"reader": {"successMarker": {"path": "/ok"}}}));
    let outcome = rig.attempt().await;
    assert!(matches!(&outcome, Outcome::NoMarker(Some(error)) if error.code.is_retryable()), "{outcome:?}");
}

#[tokio::test]
async fn a_named_file_that_is_missing_fails_the_run_or_is_skipped() {
    let mut rig = Rig::new(json!({"reader": {"path": ["/in/*.csv", "/{TX_DATE:yyyyMMdd}.csv"]}}));
    rig.deliver("in/a.csv", 0..2);
    rig.fails(ErrorCode::NoFiles, &["/20260102.csv", "`reader.path`"]).await;

    rig.job["reader"]["onNoFiles"] = json!("succeed");
    assert_eq!(rig.succeeds().await.records_written, 2);
    assert_eq!(rig.journal.written().files["/20260102.csv"].state, FileState::Skipped);
}

#[tokio::test]
async fn with_no_files_the_target_is_untouched_and_no_sql_runs() {
    let mut rig = Rig::new(json!({"reader": {"onNoFiles": "succeed"}}));
    rig.deliver("in/a.csv", 0..2);
    rig.succeeds().await;
    std::fs::remove_file(rig.inbox.path("in/a.csv")).unwrap();
    rig.job["writer"]["preSql"] = json!(["delete from out"]);
    assert_eq!(rig.next_run().succeeds().await.files_read, 0);
    assert_eq!(rig.landed(), ids(0..2));
}

#[tokio::test]
async fn one_channel_writes_files_in_byte_order_of_path() {
    let rig = Rig::new(json!({"limits": {"channels": 1}}));
    for (position, path) in ["in/10.csv", "in/9.csv", "in/B.csv", "in/a.csv", "in/a/z.csv"].iter().enumerate().rev() {
        rig.deliver(path, position as u64 * 3..position as u64 * 3 + 3);
    }
    rig.succeeds().await;
    assert_eq!(rig.landed(), ids(0..15));
}

#[tokio::test]
async fn a_job_never_reads_its_own_output_of_any_date() {
    let (mut inbox, outbox) = (FileServer::local(), FileServer::local());
    (inbox.folder, inbox.source.root_path) = (outbox.folder.clone(), outbox.source.root_path.clone());
    let rig = Rig::between(inbox, Landing::Files(outbox), json!({"reader": {"path": "/"}}));
    for own in ["out/2025-12-31/out.csv", "out/2026-01-02/out__2.csv", "out/2025-12-31/_SUCCESS"] {
        rig.deliver(own, 100..101);
    }
    rig.deliver("out/2025-12-31/other.csv", 0..2);
    assert_eq!(rig.succeeds().await.records_written, 2);
}

#[tokio::test]
async fn only_new_remembers_files_and_not_a_newest_time() {
    let mut rig = Rig::new(json!({"reader": {"onlyNew": true}}));
    rig.deliver("in/b.csv", 0..2);
    assert_eq!(rig.succeeds().await.records_written, 2);
    assert_eq!(rig.next_run().succeeds().await.records_written, 0);

    rig.deliver("in/a.csv", 2..4);
    let last_year = SystemTime::now() - Duration::from_secs(365 * 86_400);
    File::open(rig.inbox.path("in/a.csv")).unwrap().set_modified(last_year).unwrap();
    assert_eq!(rig.next_run().succeeds().await.files_read, 1);
    assert_eq!(rig.landed(), ids(0..4));
}

#[tokio::test]
async fn a_set_is_reloaded_whole_or_not_at_all() {
    let mut rig = Rig::new(json!({"reader": {"onlyNew": "set"}, "writer": {"writeMode": "overwrite"}}));
    rig.deliver("in/a.csv", 0..2);
    rig.succeeds().await;
    assert_eq!(rig.next_run().succeeds().await.files_read, 0);
    assert_eq!(rig.landed(), ids(0..2));

    rig.deliver("in/b.csv", 2..4);
    assert_eq!(rig.next_run().succeeds().await.files_read, 2);
    assert_eq!(rig.landed_sorted(), ids(0..4));
}

#[tokio::test]
async fn a_failed_run_remembers_no_file() {
    let mut rig = Rig::new(json!({"reader": {"onlyNew": true}}));
    rig.deliver("in/a.csv", 0..2);
    rig.inbox.put("in/b.csv", "x,y\n");
    rig.fails(ErrorCode::DirtyLimit, &["/in/b.csv"]).await;
    rig.deliver("in/b.csv", 2..4);
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed_sorted(), ids(0..4));
}

/// One look for `stableFor`, as if that many minutes had passed since the last.
async fn look_after(rig: &Rig, minutes: i64) -> Outcome {
    if let Some(watch) = &mut rig.journal.written().watch {
        watch.began_at -= TimeDelta::minutes(minutes);
        watch.changed_at -= TimeDelta::minutes(minutes);
    }
    rig.attempt().await
}

#[tokio::test]
async fn stable_for_waits_until_the_list_holds_still() {
    let rig = Rig::new(json!({"reader": {"stableFor": "10m"}}));
    rig.deliver("in/a.csv", 0..2);
    assert!(matches!(look_after(&rig, 0).await, Outcome::Unstable(_)));
    assert!(matches!(look_after(&rig, 9).await, Outcome::Unstable(left) if left.0 < Duration::from_secs(61)));
    rig.deliver("in/b.csv", 2..4);
    assert!(matches!(look_after(&rig, 2).await, Outcome::Unstable(_)));
    assert_eq!(look_after(&rig, 10).await, Outcome::Succeeded);
    assert_eq!(rig.landed_sorted(), ids(0..4));
}

#[tokio::test]
async fn a_file_that_never_holds_still_fails_the_run() {
    let rig = Rig::new(json!({"reader": {"stableFor": "10m", "stableTimeout": "15m"}}));
    for size in 1..3 {
        rig.deliver("in/a.csv", 0..size);
        assert!(matches!(look_after(&rig, 10).await, Outcome::Unstable(_)));
    }
    rig.deliver("in/a.csv", 0..3);
    let Outcome::Failed(error) = look_after(&rig, 10).await else { panic!("it should have failed") };
    assert_eq!(error.code, ErrorCode::FileChanged);
    assert!(error.message.contains("/in/a.csv") && error.message.contains("`stableTimeout`"), "{error}");
}

#[tokio::test]
async fn with_only_new_a_changing_file_is_left_for_the_next_run() {
    let rig = Rig::new(json!({"reader": {"stableFor": "10m", "onlyNew": true}}));
    rig.deliver("in/a.csv", 0..2);
    rig.deliver("in/b.csv", 2..3);
    look_after(&rig, 0).await;
    rig.deliver("in/b.csv", 2..4);
    assert_eq!(look_after(&rig, 10).await, Outcome::Succeeded);
    assert_eq!(rig.landed(), ids(0..2));
    assert_eq!(rig.journal.written().files["/in/b.csv"].state, FileState::Skipped);
}
