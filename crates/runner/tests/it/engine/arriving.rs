//! Files that may still be arriving, and a marker for each file.

use std::time::{Duration, SystemTime};

use chrono::TimeDelta;
use longshore_model::{ErrorCode, FileState, Outcome, Trigger};
use longshore_testkit::{FileServer, Landing, numbered_records};
use serde_json::json;

use super::rig::{Rig, ids};

/// As if the files had been watched for that many more seconds.
fn pass(rig: &Rig, seconds: i64) {
    if let Some(watch) = &mut rig.journal.written().watch {
        watch.began_at -= TimeDelta::seconds(seconds);
        watch.changed_at -= TimeDelta::seconds(seconds);
    }
}

fn write_now(rig: &Rig, path: &str, text: impl AsRef<[u8]>) {
    rig.inbox.put_at(path, text, SystemTime::now());
}

async fn asks_to_wait(rig: &Rig) -> Duration {
    match rig.attempt().await {
        Outcome::Unstable(wait) => wait.0,
        other => panic!("expected a wait, but got {other:?}"),
    }
}

#[tokio::test]
async fn a_file_that_was_just_written_must_hold_still_and_an_older_one_need_not() {
    for inbox in [FileServer::local(), FileServer::ftp(), FileServer::sftp()] {
        let mut rig = Rig::between(inbox, Landing::sqlite(), json!({"reader": {"path": "/in/{TX_DATE}"}}));
        rig.inbox.put_at("in/2026-01-02/a.csv", "0,a\n", SystemTime::now() - Duration::from_secs(15 * 60));
        rig.succeeds().await;

        rig.next_run().day = 1;
        write_now(&rig, "in/2026-01-03/a.csv", numbered_records(1..2));
        asks_to_wait(&rig).await;
        write_now(&rig, "in/2026-01-03/a.csv", numbered_records(1..4));
        pass(&rig, 60);
        asks_to_wait(&rig).await;
        pass(&rig, 3);
        rig.succeeds().await;
        assert_eq!(rig.landed(), ids(0..4));
    }
}

#[tokio::test]
async fn a_time_in_the_future_counts_as_just_written() {
    let rig = Rig::new(json!({}));
    rig.inbox.put_at("in/a.csv", "0,a\n", SystemTime::now() + Duration::from_secs(86_400));
    asks_to_wait(&rig).await;
}

#[tokio::test]
async fn a_marker_or_stable_for_zero_turns_the_wait_off() {
    for reader in [json!({"stableFor": "0s"}), json!({"successMarker": {"path": "/ok"}})] {
        let rig = Rig::new(json!({"reader": reader}));
        write_now(&rig, "in/a.csv", "0,a");
        write_now(&rig, "ok", "");
        rig.succeeds().await;
    }
}

#[tokio::test]
async fn a_file_that_would_be_taken_away_is_watched_for_longer() {
    let rig = Rig::new(json!({"reader": {"afterLoad": {"action": "delete"}}}));
    write_now(&rig, "in/a.csv", "0,a\n");
    assert!(asks_to_wait(&rig).await > Duration::from_secs(2));
    pass(&rig, 16);
    rig.succeeds().await;
    assert_eq!(rig.inbox_paths(), [""; 0]);
}

#[tokio::test]
async fn a_load_whose_last_record_is_cut_off_is_undone_when_the_rest_comes() {
    let rig = Rig::new(json!({}));
    write_now(&rig, "in/a.csv", "0,name 0\n1,na");
    asks_to_wait(&rig).await;
    pass(&rig, 3);
    let send_rest = async {
        while rig.progress.counts().records_read < 2 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        write_now(&rig, "in/a.csv", numbered_records(0..3));
    };
    tokio::join!(asks_to_wait(&rig), send_rest);
    asks_to_wait(&rig).await;
    pass(&rig, 3);
    rig.succeeds().await;
    assert_eq!(rig.target.lines("out"), ["0,name 0", "1,name 1", "2,name 2"]);
}

#[tokio::test]
async fn a_changing_file_is_left_only_if_the_next_run_looks_in_the_same_place() {
    for stable_for in [json!(null), json!("1m")] {
        for (path, is_left) in [("/in/2026-01-02", true), ("/in/{TX_DATE}", false)] {
            let rig = Rig::new(json!({"reader": {"path": path, "onlyNew": true, "stableFor": stable_for}}));
            rig.deliver("in/2026-01-02/a.csv", 0..2);
            write_now(&rig, "in/2026-01-02/b.csv", numbered_records(2..3));
            asks_to_wait(&rig).await;
            write_now(&rig, "in/2026-01-02/b.csv", numbered_records(2..4));
            pass(&rig, 61);
            if !is_left {
                asks_to_wait(&rig).await;
                pass(&rig, 61);
            }
            rig.succeeds().await;
            assert_eq!(rig.landed_sorted(), ids(0..if is_left { 2 } else { 4 }), "{path}");
        }
    }
}

#[tokio::test]
async fn each_file_waits_for_its_own_marker_which_goes_where_it_goes() {
    for (pattern, marker) in [("{file}.ok", "csv.ok"), ("{stem}.done", "done")] {
        let reader = json!({"successMarker": {"perFile": pattern}, "afterLoad": {"action": "move", "to": "/old"}});
        let mut rig = Rig::new(json!({"reader": reader}));
        rig.deliver("in/a.csv", 0..2);
        rig.deliver("in/b.csv", 2..4);
        assert_eq!(rig.attempt().await, Outcome::NoMarker(None));

        rig.inbox.put(format!("in/b.{marker}"), "not,data\n");
        rig.succeeds().await;
        assert_eq!(rig.landed(), ids(2..4));
        assert_eq!(rig.journal.written().files["/in/a.csv"].state, FileState::Skipped);
        assert_eq!(rig.inbox_paths(), ["in/a.csv", "old/b.csv", &format!("old/b.{marker}")]);
        assert_eq!(rig.next_run().attempt().await, Outcome::NoMarker(None));
    }
}

#[tokio::test]
async fn a_scheduled_run_of_a_dated_folder_waits_for_every_marker() {
    let mut rig = Rig::new(json!({"reader": {"path": "/{TX_DATE}", "successMarker": {"perFile": "{file}.ok"}}}));
    rig.trigger = Trigger::Schedule;
    rig.deliver("2026-01-02/a.csv", 0..2);
    rig.deliver("2026-01-02/b.csv", 2..4);
    rig.inbox.put("2026-01-02/a.csv.ok", "");
    assert_eq!(rig.attempt().await, Outcome::NoMarker(None));
    rig.inbox.put("2026-01-02/b.csv.ok", "");
    assert_eq!(rig.succeeds().await.records_written, 4);
}

#[tokio::test]
async fn the_counts_and_totals_in_the_files_own_markers_are_added_up() {
    let reconcile = json!({
        "recordCount": {"from": "marker", "pattern": "count=(\\d+)"},
        "totals": [{"column": "id", "from": "marker", "pattern": "sum=(\\d+)"}],
    });
    let rig = Rig::new(json!({"reader": {"successMarker": {"perFile": "{file}.ok"}, "reconcile": reconcile}}));
    rig.deliver("in/a.csv", 0..2);
    rig.deliver("in/b.csv", 2..5);
    rig.inbox.put("in/a.csv.ok", "count=2 sum=1");
    for (marker, key) in [("count=4 sum=9", "recordCount"), ("count=3 sum=8", "totals")] {
        rig.inbox.put("in/b.csv.ok", marker);
        rig.fails(ErrorCode::Reconcile, &[key]).await;
    }
    rig.inbox.put("in/b.csv.ok", "count=3 sum=9");
    assert_eq!(rig.succeeds().await.records_written, 5);
}
