//! What becomes of source files, and of a commit whose record can't be stored.

use longshore_model::{CommitPhase, ErrorCode, Outcome};
use longshore_testkit::{Audit, FileServer, Landing};
use serde_json::json;

use super::rig::{OUT, Rig, ids};

#[tokio::test]
async fn a_move_keeps_subfolders_and_numbers_a_taken_name() {
    for inbox in [FileServer::local(), FileServer::ftp(), FileServer::sftp()] {
        let keys = json!({"reader": {"afterLoad": {"action": "move", "to": "/in/done/{TX_DATE}"}}});
        let rig = Rig::between(inbox, Landing::sqlite(), keys);
        rig.deliver("in/a.csv", 0..2);
        rig.deliver("in/north/b.csv", 2..4);
        rig.deliver("in/done/2026-01-01/old.csv", 90..91);
        rig.deliver("in/done/2026-01-02/a.csv", 91..92);
        rig.succeeds().await;
        assert_eq!(rig.landed_sorted(), ids(0..4));
        let done = ["2026-01-01/old.csv", "2026-01-02/a.csv", "2026-01-02/a__2.csv", "2026-01-02/north/b.csv"];
        assert_eq!(rig.inbox_paths(), done.map(|path| format!("in/done/{path}")));
    }
}

#[tokio::test]
async fn files_are_deleted_only_after_a_commit() {
    let mut rig = Rig::new(json!({"reader": {"afterLoad": {"action": "delete"}}}));
    rig.deliver("in/a.csv", 0..2);
    rig.inbox.put("in/b.csv", "x,y\n");
    rig.fails(ErrorCode::DirtyLimit, &[]).await;
    assert_eq!(rig.inbox_paths(), ["in/a.csv", "in/b.csv"]);

    rig.job["limits"] = json!({"dirtyRecords": 1});
    rig.next_run().succeeds().await;
    assert_eq!(rig.inbox_paths(), [""; 0]);
}

#[tokio::test]
async fn a_move_that_fails_is_a_warning_and_its_files_are_not_loaded_again() {
    let mut rig = Rig::new(json!({"reader": {"afterLoad": {"action": "move", "to": "/done/x"}}}));
    rig.deliver("in/a.csv", 0..2);
    rig.inbox.put("done", "a file where the folder should be");
    rig.succeeds().await;
    assert!(rig.journal.written().warnings[0].contains("/in/a.csv"));

    std::fs::remove_file(rig.inbox.path("done")).unwrap();
    assert_eq!(rig.next_run().succeeds().await.records_written, 0);
    assert_eq!(rig.inbox_paths(), ["done/x/a.csv"]);
    assert_eq!(rig.landed(), ids(0..2));
}

#[tokio::test]
async fn a_file_that_changed_since_it_was_listed_stays() {
    let rig = Rig::new(json!({"reader": {"afterLoad": {"action": "delete"}}}));
    rig.deliver("in/a.csv", 0..2);
    rig.journal.written().fails_at = Some(CommitPhase::Committed);
    assert!(matches!(rig.attempt().await, Outcome::InDoubt(_)));
    rig.deliver("in/a.csv", 0..5);
    assert_eq!(rig.succeeds().await.records_written, 2);
    assert_eq!(rig.inbox_paths(), ["in/a.csv"]);
    assert!(rig.journal.written().warnings[0].contains("has changed"));
}

#[tokio::test]
async fn a_run_lands_once_whichever_write_to_the_journal_fails() {
    for phase in [CommitPhase::Committing, CommitPhase::Committed, CommitPhase::Finished] {
        for target in [Landing::sqlite(), Landing::Files(FileServer::local())] {
            let rig = Rig::between(FileServer::local(), target, json!({"reader": {"afterLoad": {"action": "delete"}}}));
            rig.deliver("in/a.csv", 0..5);
            rig.journal.written().fails_at = Some(phase);
            assert_ne!(rig.attempt().await, Outcome::Succeeded, "{phase:?}");
            assert_eq!(rig.succeeds().await.records_written, 5, "{phase:?}");
            assert_eq!(rig.target.audit(OUT, 0..5), Audit::default(), "{phase:?}");
            assert_eq!(rig.inbox_paths(), [""; 0], "{phase:?}");
        }
    }
}

#[tokio::test]
async fn no_commit_begins_without_leave() {
    let rig = Rig::between(FileServer::local(), Landing::Files(FileServer::local()), json!({}));
    rig.deliver("in/a.csv", 0..5);
    rig.journal.written().refuses_to_commit = true;
    assert_eq!(rig.attempt().await, Outcome::Interrupted);
    assert_eq!(rig.target.audit(OUT, 0..0), Audit::default());
    assert_eq!(rig.progress.counts().records_written, 0);
}

#[tokio::test]
async fn a_name_that_was_taken_away_brings_a_new_delivery_and_the_same_bytes_do_not() {
    let mut rig = Rig::new(json!({"reader": {"afterLoad": {"action": "delete"}}}));
    for (sent, written) in [(0..2, 2), (2..5, 3), (0..2, 0)] {
        rig.deliver("in/a.csv", sent);
        assert_eq!(rig.next_run().succeeds().await.records_written, written);
        assert_eq!(rig.inbox_paths(), [""; 0]);
    }
    assert_eq!(rig.landed(), ids(0..5));
}

#[tokio::test]
async fn a_run_that_a_restore_brings_back_deletes_no_file_that_it_did_not_load() {
    let rig = Rig::new(json!({"reader": {"afterLoad": {"action": "delete"}}}));
    rig.deliver("in/a.csv", 0..2);
    rig.succeeds().await;
    rig.journal.forget_everything();
    rig.deliver("in/a.csv", 2..4);
    rig.fails(ErrorCode::AlreadyLoaded, &["/in/a.csv", "restore"]).await;
    assert_eq!((rig.landed(), rig.inbox_paths()), (ids(0..2), vec!["in/a.csv".to_owned()]));
}

#[tokio::test]
async fn a_destination_that_links_back_to_the_inbox_doubles_nothing() {
    for inbox in [FileServer::local(), FileServer::ftp(), FileServer::sftp()] {
        let keys = json!({"reader": {"afterLoad": {"action": "move", "to": "/done"}}});
        let mut rig = Rig::between(inbox, Landing::sqlite(), keys);
        rig.deliver("in/a.csv", 0..2);
        std::os::unix::fs::symlink("in", rig.inbox.path("done")).unwrap();
        for _ in 0..2 {
            rig.next_run().succeeds().await;
            assert!(rig.journal.written().warnings[0].contains("leads back"));
        }
        assert_eq!(rig.landed(), ids(0..2));
        assert!(rig.inbox.path("in/a.csv").exists());
    }
}

#[tokio::test]
async fn a_commit_of_empty_files_that_is_cut_off_needs_no_asking() {
    for reader in [json!({}), json!({"column": []})] {
        let rig = Rig::new(json!({"reader": reader, "writer": {"receipts": false}}));
        rig.inbox.put("in/a.csv", "");
        rig.journal.written().fails_at = Some(CommitPhase::Committed);
        assert!(matches!(rig.attempt().await, Outcome::InDoubt(_)));
        assert_eq!(rig.succeeds().await.files_read, 1);
    }
}

#[tokio::test]
async fn a_run_goes_on_after_its_own_deletes_have_removed_a_buckets_folder() {
    let keys = json!({"reader": {"afterLoad": {"action": "delete"}}, "writer": {"commit": "file"}});
    let rig = Rig::between(longshore_testkit::FileServer::s3(), longshore_testkit::Landing::sqlite(), keys);
    rig.deliver("in/a.csv", 0..3);
    rig.succeeds().await;
    // As after a crash between the last file's end and the run's.
    rig.succeeds().await;
    assert_eq!(rig.landed(), [0, 1, 2]);
}
