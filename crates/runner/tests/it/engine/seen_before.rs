//! A file that was seen before: the same, grown, revised or under another name.

use std::time::{Duration, SystemTime};

use longshore_model::LedgerTask::{Forget, Mark};
use longshore_model::{ErrorCode, FileState, LoadedFile, Outcome, RunMode, SourceFile, Trigger};
use longshore_testkit::{Database, FileServer, Landing, PASSWORD, numbered_records};
use serde_json::{Value, json};

use super::rig::{OUT, Rig, ids};

const ONLY_NEW: RunMode = RunMode { only_new: true, reload: false };

fn tables() -> [Landing; 4] {
    let [postgres, mariadb, mysql] =
        [Database::postgres(), Database::mariadb(), Database::mysql()].map(Landing::Database);
    [Landing::sqlite(), postgres, mariadb, mysql]
}

/// With `/in/a.csv`, which has the ids 0 to 2, loaded.
async fn after_one_load(target: Landing, keys: Value) -> Rig {
    let mut rig = Rig::between(FileServer::local(), target, keys);
    rig.deliver("in/a.csv", 0..3);
    rig.succeeds().await;
    rig.next_run();
    rig
}

fn with_file_column(mut reader: Value) -> Value {
    reader["column"] = json!([
        {"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}, {"name": "file", "meta": "file"},
    ]);
    json!({"reader": reader})
}

#[tokio::test]
async fn a_second_run_is_refused_even_with_the_state_lost_and_the_job_renamed() {
    for target in tables() {
        let mut rig = after_one_load(target, json!({})).await;
        rig.journal.forget_everything();
        rig.job["name"] = json!("renamed");
        rig.inbox.source.name = "renamed".into();
        rig.job["reader"]["dataSource"] = json!("renamed");
        rig.deliver("in/b.csv", 3..5);
        rig.fails(ErrorCode::AlreadyLoaded, &["/in/a.csv", "run-0"]).await;
        assert_eq!(rig.landed_sorted(), ids(0..3));
        assert_eq!(rig.journal.written().files["/in/a.csv"].refusal, Some(ErrorCode::AlreadyLoaded));

        rig.mode = ONLY_NEW;
        let counts = rig.next_run().succeeds().await;
        assert_eq!((counts.files_read, counts.files_skipped), (1, 1));
        assert_eq!(rig.landed_sorted(), ids(0..5));

        rig.mode = RunMode::RELOAD;
        assert_eq!(rig.next_run().succeeds().await.records_written, 5);
    }
}

#[tokio::test]
async fn a_renamed_job_knows_its_files_under_other_constants() {
    let column = json!([{"name": "id", "index": 0, "type": "long"}, {"name": "name", "value": "first"}]);
    let keys = json!({"reader": {"onlyNew": true, "column": column, "allowExtraFields": true}});
    let mut rig = after_one_load(Landing::sqlite(), keys).await;
    rig.job["name"] = json!("sales");
    rig.job["renamedFrom"] = json!("feed");
    rig.job["reader"]["column"][1]["value"] = json!("second");
    rig.deliver("in/b.csv", 3..5);
    assert_eq!(rig.succeeds().await.files_skipped, 1);
    assert_eq!(rig.landed_sorted(), ids(0..5));

    // Without the key, what it has loaded under its present name is still its own.
    std::fs::remove_file(rig.inbox.path("in/a.csv")).unwrap();
    rig.job["renamedFrom"] = Value::Null;
    rig.job["reader"]["column"][1]["value"] = json!("third");
    assert_eq!(rig.next_run().succeeds().await.files_skipped, 1);
    assert_eq!(rig.landed_sorted(), ids(0..5));
}

#[tokio::test]
async fn a_touched_file_is_skipped_and_a_grown_one_gives_its_new_records() {
    for target in tables().into_iter().chain([Landing::Files(FileServer::local())]) {
        let mut rig = after_one_load(target, json!({"reader": {"onlyNew": true}})).await;
        rig.inbox.put_at("in/a.csv", numbered_records(0..3), SystemTime::now() - Duration::from_secs(1800));
        let counts = rig.succeeds().await;
        assert_eq!((counts.records_written, counts.files_skipped), (0, 1));
        for end in [5, 20_000] {
            rig.deliver("in/a.csv", 0..end);
            rig.next_run().succeeds().await;
            assert_eq!(rig.landed_sorted(), ids(0..end));
        }
    }
}

#[tokio::test]
async fn new_records_of_a_grown_file_keep_its_header_and_their_line_numbers() {
    let mut rig = Rig::new(json!({"reader": {"onlyNew": true, "skipHeader": true}, "limits": {"dirtyRecords": 1}}));
    let start = "id,name\n0,\"two\nlines\"\nx,dirty\n";
    rig.inbox.put("in/a.csv", start);
    rig.succeeds().await;
    rig.inbox.put("in/a.csv", format!("{start}1,b\ny,dirty\n"));
    let counts = rig.next_run().succeeds().await;
    assert_eq!((counts.records_written, counts.records_dirty), (1, 1));
    assert_eq!(rig.journal.written().dirty[0].line, 6);
    assert_eq!(rig.landed(), ids(0..2));
}

#[tokio::test]
async fn growth_from_the_middle_of_a_line_or_past_a_footer_is_a_revision() {
    let cases = [
        (json!({}), "0,na", "me 0\n1,name 1\n", "middle of a line"),
        (json!({"skipFooter": 1}), "0,a\nEND\n", "1,b\nEND\n", "footer"),
        (json!({"footerPattern": "^END"}), "0,a\nEND\n", "1,b\nEND\n", "footer"),
    ];
    for (mut reader, start, rest, why) in cases {
        reader["onlyNew"] = json!(true);
        let mut rig = Rig::new(json!({"reader": reader}));
        rig.inbox.put("in/a.csv", start);
        rig.succeeds().await;
        rig.inbox.put("in/a.csv", format!("{start}{rest}"));
        rig.next_run().fails(ErrorCode::FileRevised, &["/in/a.csv", why]).await;
        assert_eq!(rig.landed(), [0]);
    }
}

#[tokio::test]
async fn without_only_new_the_bytes_decide_and_not_size_and_time() {
    let mut rig = Rig::new(json!({}));
    let time = SystemTime::now() - Duration::from_secs(3600);
    rig.inbox.put_at("in/a.csv", "1,a\n", time);
    rig.succeeds().await;
    rig.inbox.put_at("in/a.csv", "2,b\n", time);
    rig.next_run().fails(ErrorCode::FileRevised, &["/in/a.csv", "run-0", "`reader.onRevised`"]).await;
    rig.inbox.put("in/a.csv", "1,a\n2,b\n");
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &["has grown"]).await;
}

#[tokio::test]
async fn on_revised_loads_or_skips() {
    for (policy, landed) in [("load", vec![0, 1, 2, 7, 8]), ("skip", ids(0..3))] {
        let mut rig =
            after_one_load(Landing::sqlite(), json!({"reader": {"onlyNew": true, "onRevised": policy}})).await;
        rig.deliver("in/a.csv", 7..9);
        rig.succeeds().await;
        assert_eq!(rig.next_run().succeeds().await.records_written, 0);
        assert_eq!(rig.landed(), landed);
    }
}

#[tokio::test]
async fn replace_swaps_the_rows_of_that_file_alone_or_changes_nothing() {
    for target in tables() {
        let mut rig = after_one_load(target, with_file_column(json!({"onlyNew": true, "onRevised": "replace"}))).await;
        rig.deliver("in/A.csv", 3..5);
        rig.succeeds().await;
        rig.inbox.put("in/a.csv", "5,name 5\nx,y\n");
        rig.next_run().fails(ErrorCode::DirtyLimit, &[]).await;
        assert_eq!(rig.landed_sorted(), ids(0..5));
        rig.deliver("in/a.csv", 5..7);
        rig.next_run().succeeds().await;
        assert_eq!(rig.landed_sorted(), ids(3..7));
    }
}

#[tokio::test]
async fn a_copy_is_refused_in_the_same_run_or_a_later_one_packed_or_not() {
    let mut rig = Rig::new(json!({"reader": {"onlyNew": true}}));
    rig.deliver("in/a.csv", 0..3);
    rig.deliver("in/b.csv", 0..3);
    rig.fails(ErrorCode::DuplicateFile, &["/in/a.csv", "/in/b.csv", "`reader.onDuplicate`"]).await;
    std::fs::remove_file(rig.inbox.path("in/b.csv")).unwrap();
    rig.next_run().succeeds().await;

    rig.inbox.put("in/c.csv.zst", zstd::encode_all(numbered_records(0..3).as_bytes(), 1).unwrap());
    rig.next_run().fails(ErrorCode::DuplicateFile, &["/in/c.csv.zst", "/in/a.csv", "run-1"]).await;
    rig.job["reader"]["onDuplicate"] = json!("skip");
    assert_eq!(rig.next_run().succeeds().await.files_skipped, 2);
    assert_eq!(rig.landed(), ids(0..3));

    rig.deliver("in/d.csv", 0..3);
    rig.job["reader"]["onDuplicate"] = json!("load");
    assert_eq!(rig.next_run().succeeds().await.records_written, 3);
}

#[tokio::test]
async fn a_skipped_copy_that_grows_gives_only_its_new_records() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"onlyNew": true, "onDuplicate": "skip"}})).await;
    for end in [3, 5, 6] {
        rig.deliver("in/b.csv", 0..end);
        rig.next_run().succeeds().await;
        assert_eq!(rig.landed(), ids(0..end));
    }
}

#[tokio::test]
async fn a_copy_is_named_as_one_where_a_unique_key_refuses_its_rows() {
    let setup = "create table if not exists out (id integer primary key, name text)";
    let keys = json!({"reader": {"onlyNew": true}, "writer": {"createTable": false, "setupSql": [setup]}});
    let rig = after_one_load(Landing::sqlite(), keys).await;
    rig.deliver("in/b.csv", 0..3);
    rig.fails(ErrorCode::DuplicateFile, &["/in/b.csv"]).await;
}

#[tokio::test]
async fn of_copies_that_load_at_once_one_lands() {
    for target in tables() {
        let keys = json!({"reader": {"onDuplicate": "skip"}, "writer": {"commit": "file"}, "limits": {"channels": 6}});
        let rig = Rig::between(FileServer::local(), target, keys);
        (0..6).for_each(|copy| rig.deliver(&format!("in/{copy}.csv"), 0..500));
        let counts = rig.succeeds().await;
        assert_eq!((counts.files_read, counts.files_skipped), (1, 5));
        assert_eq!(rig.landed_sorted(), ids(0..500));
    }
}

#[tokio::test]
async fn of_two_machines_that_load_at_once_one_lands() {
    for target in tables() {
        let rig = after_one_load(target, json!({"reader": {"path": "/in/*.csv"}})).await;
        std::fs::remove_file(rig.inbox.path("in/a.csv")).unwrap();
        rig.deliver("in/b.csv", 3..20_000);
        let (here, there) = tokio::join!(rig.attempt(), rig.attempt_elsewhere());
        let is_refusal =
            |outcome: &Outcome| matches!(outcome, Outcome::Failed(error) if error.code == ErrorCode::AlreadyLoaded);
        assert!(is_refusal(&here) != is_refusal(&there), "{here:?} and {there:?}");
        assert_eq!(rig.landed_sorted(), ids(0..20_000));
    }
}

#[tokio::test]
async fn files_without_records_are_exempt() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"skipLines": 1}})).await;
    std::fs::remove_file(rig.inbox.path("in/a.csv")).unwrap();
    rig.inbox.put("in/b.csv", "title\n");
    rig.inbox.put("in/c.csv", "title\n");
    rig.succeeds().await;
    assert_eq!(rig.next_run().succeeds().await.files_read, 2);
}

#[tokio::test]
async fn the_users_own_ways_to_reload_work_and_a_copy_is_only_a_warning_there() {
    let writers = [
        json!({"writeMode": "overwrite"}),
        json!({"writeMode": "upsert", "keys": ["id"]}),
        json!({"preSql": ["delete from out"]}),
        json!({"setupSql": ["drop table if exists out"]}),
    ];
    for writer in writers {
        let mut rig = after_one_load(Landing::sqlite(), json!({"writer": writer})).await;
        assert_eq!(rig.succeeds().await.records_written, 3, "{writer}");
        std::fs::rename(rig.inbox.path("in/a.csv"), rig.inbox.path("in/b.csv")).unwrap();
        rig.next_run().succeeds().await;
        assert!(rig.journal.written().warnings[0].contains("same bytes as /in/a.csv"), "{writer}");
        assert_eq!(rig.landed_sorted(), ids(0..3), "{writer}");
    }
}

#[tokio::test]
async fn under_other_constants_the_same_file_is_another_delivery() {
    let column = json!([{"name": "id", "index": 0, "type": "long"}, {"name": "name", "value": "{TX_DATE}"}]);
    let mut rig =
        after_one_load(Landing::sqlite(), json!({"reader": {"column": column, "allowExtraFields": true}})).await;
    rig.fails(ErrorCode::AlreadyLoaded, &[]).await;
    rig.day = 1;
    assert_eq!(rig.next_run().succeeds().await.records_written, 3);
}

#[tokio::test]
async fn a_column_with_the_time_of_loading_does_not_let_a_file_load_twice() {
    for (value, is_refused) in
        [("{RUN_TIME}", true), ("{RUN_TIME:yyyy-MM-dd HH:mm:ss}", true), ("{RUN_TIME:yyyyMMddHH}", false)]
    {
        let column = json!([{"name": "id", "index": 0, "type": "long"}, {"name": "name", "value": value}]);
        let mut rig =
            after_one_load(Landing::sqlite(), json!({"reader": {"column": column, "allowExtraFields": true}})).await;
        rig.day = 1;
        match is_refused {
            true => rig.next_run().fails(ErrorCode::AlreadyLoaded, &[]).await,
            false => assert_eq!(rig.next_run().succeeds().await.records_written, 3),
        }
    }
}

#[tokio::test]
async fn a_fixed_name_brings_a_new_delivery_on_another_date_or_schedule() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"path": "/in/a.csv"}})).await;
    rig.deliver("in/a.csv", 3..5);
    rig.fails(ErrorCode::FileRevised, &[]).await;
    rig.day = 1;
    rig.next_run().succeeds().await;
    rig.day = 2;
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &["2026-01-03"]).await;
    rig.deliver("in/a.csv", 3..6);
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &["has grown"]).await;
    rig.deliver("in/a.csv", 5..8);
    rig.trigger = Trigger::Schedule;
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), ids(0..8));
}

#[tokio::test]
async fn a_scheduled_run_whose_date_has_landed_succeeds_with_a_warning() {
    let mut rig = after_one_load(Landing::sqlite(), json!({})).await;
    rig.journal.forget_everything();
    rig.trigger = Trigger::Schedule;
    assert_eq!(rig.succeeds().await.records_written, 0);
    assert!(rig.journal.written().warnings[0].contains("already been loaded for 2026-01-02"));
}

#[tokio::test]
async fn a_table_that_is_empty_or_missing_has_loaded_nothing() {
    for target in tables() {
        let mut rig = after_one_load(target, json!({})).await;
        for emptying in ["delete from", "drop table"] {
            rig.target.execute(&format!("{emptying} {}", rig.target.quoted(OUT)));
            assert_eq!(rig.next_run().succeeds().await.records_written, 3, "{emptying}");
        }
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &[]).await;
    }
}

#[tokio::test]
async fn a_target_that_falls_back_loads_again_what_it_lost() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"onlyNew": true}})).await;
    rig.deliver("in/b.csv", 3..5);
    rig.succeeds().await;
    rig.target.execute("delete from out where id > 2; delete from longshore_files where path = '/in/b.csv'");
    assert_eq!(rig.next_run().succeeds().await.files_read, 1);
    assert_eq!(rig.landed_sorted(), ids(0..5));
}

#[tokio::test]
async fn the_state_decides_for_a_table_without_receipts() {
    let rig = after_one_load(Landing::sqlite(), json!({"writer": {"receipts": false}})).await;
    rig.fails(ErrorCode::AlreadyLoaded, &["/in/a.csv"]).await;
    rig.target.execute("create table longshore_files (id integer)");
}

#[tokio::test]
async fn the_state_decides_for_an_account_that_has_only_the_receipts() {
    let database = Database::postgres();
    let user = format!("{}_loader", database.source.name);
    let mut rig = after_one_load(Landing::Database(database), json!({})).await;
    rig.target.execute(&format!(
        "drop table longshore_files; revoke create on schema public from public;
         create user {user} password '{PASSWORD}'; grant select, insert, update on out, longshore_receipts to {user}"
    ));
    let Landing::Database(database) = &mut rig.target else { unreachable!() };
    let owner = database.source.username.replace(user);
    std::fs::remove_file(rig.inbox.path("in/a.csv")).unwrap();
    rig.deliver("in/b.csv", 3..5);
    rig.succeeds().await;
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &["/in/b.csv"]).await;

    let Landing::Database(database) = &mut rig.target else { unreachable!() };
    database.source.username = owner;
    rig.next_run().fails(ErrorCode::AlreadyLoaded, &["/in/b.csv"]).await;
}

#[tokio::test]
async fn a_file_from_before_there_were_digests_matches_by_size_and_time() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"onlyNew": true}})).await;
    let listed = rig.journal.written().ledger[0].entry.clone();
    rig.journal.forget_everything();
    rig.target.execute("drop table longshore_files");
    let file = SourceFile { path: listed.path, size: listed.size, modified: listed.modified, base: String::new() };
    rig.journal.written().undigested.insert(file.path.clone(), LoadedFile { file, left_behind: false });
    assert_eq!(rig.succeeds().await.files_skipped, 1);
    rig.deliver("in/a.csv", 0..4);
    rig.next_run().fails(ErrorCode::FileRevised, &["another size or time"]).await;
}

#[tokio::test]
async fn by_file_a_refused_file_fails_alone_and_is_set_aside() {
    let reader = json!({"onlyNew": true, "onBadFile": {"action": "move", "to": "/bad"}});
    let rig = after_one_load(Landing::sqlite(), json!({"reader": reader, "writer": {"commit": "file"}})).await;
    rig.deliver("in/b.csv", 0..3);
    rig.deliver("in/c.csv", 3..5);
    rig.fails(ErrorCode::DuplicateFile, &["/in/b.csv"]).await;
    assert_eq!(rig.landed_sorted(), ids(0..5));
    assert_eq!(rig.inbox_paths(), ["bad/b.csv", "in/a.csv", "in/c.csv"]);
    assert_eq!(rig.journal.written().files["/in/b.csv"].state, FileState::Failed);
}

#[tokio::test]
async fn a_marked_file_is_skipped_and_kept_until_it_is_forgotten() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"afterLoad": {"action": "delete"}}})).await;
    rig.deliver("in/b.csv", 3..5);
    assert_eq!(rig.tell(Mark, &["/in/none.csv"]).await.unwrap_err().code, ErrorCode::NoFiles);
    assert_eq!(rig.tell(Mark, &[]).await.unwrap(), 1);
    assert_eq!(rig.succeeds().await.files_skipped, 1);
    assert_eq!((rig.landed(), rig.inbox_paths()), (ids(0..3), vec!["in/b.csv".to_owned()]));

    assert_eq!(rig.tell(Forget, &["in/b.csv"]).await.unwrap(), 1);
    rig.next_run().succeeds().await;
    assert_eq!((rig.landed(), rig.inbox_paths()), (ids(0..5), vec![]));
}

#[tokio::test]
async fn a_poll_that_finds_nothing_new_stores_nothing() {
    let mut rig = after_one_load(Landing::sqlite(), json!({"reader": {"onlyNew": true}})).await;
    rig.target.execute("create trigger frozen before insert on longshore_files begin select raise(abort, 'no'); end");
    assert_eq!(rig.next_run().succeeds().await.files_skipped, 1);
    let written = rig.journal.written();
    assert_eq!((written.ledger.len(), written.commits.len(), written.files.len()), (1, 0, 0));
}

#[tokio::test]
async fn a_poll_of_many_files_finds_the_one_that_is_new() {
    const FILES: u64 = 10_001;
    let inbox = FileServer::local();
    (0..FILES).for_each(|id| inbox.put(format!("in/{id}.csv"), numbered_records(id..id + 1)));
    let mut rig = Rig::between(inbox, Landing::Database(Database::postgres()), json!({"reader": {"onlyNew": true}}));
    rig.succeeds().await;
    rig.journal.forget_everything();
    rig.deliver("in/new.csv", FILES..FILES + 1);
    let counts = rig.next_run().succeeds().await;
    assert_eq!((counts.files_read, counts.files_skipped), (1, FILES));
}

#[tokio::test]
async fn any_file_name_stays_text_in_the_ledger() {
    for target in tables() {
        let mut rig = Rig::between(FileServer::local(), target, json!({}));
        let name = "in/订单'\"\\N\t\n;.csv";
        rig.deliver(name, 0..2);
        rig.succeeds().await;
        rig.journal.forget_everything();
        rig.next_run().fails(ErrorCode::AlreadyLoaded, &[name]).await;
    }
}
