//! `commit: "file"`.

use longshore_model::{ErrorCode, FileState};
use longshore_testkit::{Database, FileServer, Landing, numbered_records};
use serde_json::json;

use super::rig::{Rig, ids};

#[tokio::test]
async fn a_bad_file_stops_no_other_and_a_later_attempt_skips_those_that_landed() {
    for target in [Landing::sqlite(), Landing::Database(Database::postgres())] {
        let rig = Rig::between(FileServer::sftp(), target, json!({"writer": {"commit": "file"}}));
        for file in 0..10 {
            rig.deliver(&format!("in/{file}.csv"), file * 10..file * 10 + 10);
        }
        rig.inbox.put("in/0.csv", numbered_records(0..9) + "nine,name 9\n");
        rig.fails(ErrorCode::DirtyLimit, &["line 10 of /in/0.csv"]).await;
        assert_eq!(rig.landed_sorted(), ids(10..100));
        assert_eq!(rig.progress.counts().records_written, 90);
        assert_eq!(rig.journal.written().files["/in/0.csv"].state, FileState::Failed);

        rig.deliver("in/0.csv", 0..10);
        assert_eq!(rig.succeeds().await.records_written, 100);
        assert_eq!(rig.landed_sorted(), ids(0..100));
    }
}

#[tokio::test]
async fn dirty_limits_hold_for_each_file() {
    let rig = Rig::new(json!({"writer": {"commit": "file"}, "limits": {"dirtyRecords": 1}}));
    rig.inbox.put("in/a.csv", "1,a\nx,b\n");
    rig.inbox.put("in/b.csv", "2,a\nx,b\n");
    assert_eq!(rig.succeeds().await.records_dirty, 2);
}

#[tokio::test]
async fn bad_files_are_set_aside_and_good_ones_moved() {
    let rig = Rig::new(json!({
        "reader": {"afterLoad": {"action": "move", "to": "/done"}, "onBadFile": {"action": "move", "to": "/in/bad"}},
        "writer": {"commit": "file"},
    }));
    rig.inbox.put("in/a.csv", "1,\"never closed\n");
    rig.deliver("in/b.csv", 0..2);
    rig.inbox.put("in/c.csv.gz", b"\x1f\x8b\x08\x00cut short");
    rig.fails(ErrorCode::BadFile, &["/in/a.csv", "2 files failed"]).await;
    assert_eq!(rig.inbox_paths(), ["done/b.csv", "in/bad/a.csv", "in/bad/c.csv.gz"]);
    assert_eq!(rig.landed(), ids(0..2));
}

#[tokio::test]
async fn the_last_file_wins_an_upsert_however_many_channels_read() {
    for commit in ["run", "file"] {
        let writer = json!({"commit": commit, "writeMode": "upsert", "keys": ["id"]});
        let keys = json!({"writer": writer, "limits": {"channels": 8}});
        let rig = Rig::between(FileServer::local(), Landing::Database(Database::postgres()), keys);
        rig.inbox.put("in/a.csv", "1,first\n".repeat(50_000));
        rig.inbox.put("in/b.csv", "1,last\n");
        assert_eq!(rig.succeeds().await.records_written, 50_001);
        assert_eq!(rig.target.lines("out"), ["1,last"]);
    }
}

#[tokio::test]
async fn one_connection_is_enough_to_read_check_and_move() {
    for (mut inbox, commit) in [(FileServer::ftp(), "file"), (FileServer::ftp(), "run"), (FileServer::sftp(), "file")] {
        inbox.source.max_connections = Some(1);
        let keys = json!({"reader": {"afterLoad": {"action": "move", "to": "/done"}}, "writer": {"commit": commit}});
        let rig = Rig::between(inbox, Landing::sqlite(), keys);
        (0..5).for_each(|file| rig.deliver(&format!("in/{file}.csv"), file..file + 1));
        assert_eq!(rig.succeeds().await.records_written, 5);
        assert!(rig.inbox_paths().iter().all(|path| path.starts_with("done/")));
    }
}

#[tokio::test]
async fn later_files_of_an_upsert_wait_for_one_that_failed() {
    let rig = Rig::new(json!({"writer": {"commit": "file", "writeMode": "upsert", "keys": ["id"]}}));
    rig.inbox.put("in/a.csv", "1,old\nx,dirty\n");
    rig.inbox.put("in/b.csv", "1,new\n");
    rig.fails(ErrorCode::DirtyLimit, &["/in/a.csv"]).await;
    rig.inbox.put("in/a.csv", "1,old\n");
    rig.succeeds().await;
    assert_eq!(rig.target.lines("out"), ["1,new"]);
}

#[tokio::test]
async fn a_retry_that_would_erase_the_files_that_have_landed_is_refused() {
    let mut rig = Rig::new(json!({"writer": {"commit": "file"}}));
    rig.deliver("in/a.csv", 0..2);
    rig.inbox.put("in/b.csv", "x,dirty\n");
    rig.fails(ErrorCode::DirtyLimit, &[]).await;
    rig.deliver("in/b.csv", 2..4);
    rig.job["writer"] = rig.target.writer("out", json!({"writeMode": "overwrite"}));
    rig.fails(ErrorCode::InvalidConfig, &["overwrite"]).await;
    assert_eq!(rig.landed(), ids(0..2));
}
