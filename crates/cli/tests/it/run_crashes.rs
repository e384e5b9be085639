//! `longshore run` dies at each named point and is run again. Every record must land exactly once.
#![cfg(debug_assertions)]

use longshore_testkit::{Audit, Database, FileServer, Landing, numbered_records};
use serde_json::{Value, json};

use crate::crashes::points_of;
use crate::desk::{Desk, assert_has, job_file};

const RUN: &str = "run job.json --date 2026-01-02 --json";

fn desk_for(inbox: &FileServer, target: &Landing, name: &str, mut reader: Value, writer_keys: Value) -> Desk {
    reader["path"] = json!(name);
    reader["column"] = json!([{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}]);
    if reader["onRevised"] == "replace" {
        reader["column"].as_array_mut().unwrap().push(json!({"name": "file", "meta": "file"}));
    }
    let job = json!({"reader": reader, "writer": target.writer(name, writer_keys)});
    let desk = Desk::new();
    desk.write_json("job.json", &job_file(&inbox.source, &target.source(), job));
    desk
}

fn crash_at(desk: Desk, point: &str) -> Desk {
    let desk = desk.with("LONGSHORE_CRASH_AT", point);
    assert_has(&desk.try_run(RUN).stderr, &[&format!("crashing at {point}")]);
    desk.with("LONGSHORE_CRASH_AT", "")
}

fn survives_every_point(target: Landing, writer_keys: Value) {
    let inbox = FileServer::local();
    for point in points_of(&target) {
        let name = format!("at_{}", point.replace('-', "_"));
        (0..3).for_each(|file| inbox.put(format!("{name}/{file}.csv"), numbered_records(file * 10..file * 10 + 10)));
        let reader = json!({"afterLoad": {"action": "delete"}, "onNoFiles": "succeed"});
        crash_at(desk_for(&inbox, &target, &name, reader, writer_keys.clone()), point).run(RUN);
        assert_eq!(target.audit(&name, 0..30), Audit::default(), "{point}");
        assert_eq!(inbox.files().len(), 0, "{point}: files are left");
    }
}

#[test]
fn into_postgres() {
    survives_every_point(Landing::Database(Database::postgres()), json!({}));
}

#[test]
fn into_mysql_by_file() {
    survives_every_point(Landing::Database(Database::mysql()), json!({"commit": "file"}));
}

#[test]
fn into_sqlite() {
    survives_every_point(Landing::sqlite(), json!({}));
}

#[test]
fn into_a_file() {
    survives_every_point(Landing::Files(FileServer::sftp()), json!({}));
}

#[test]
fn as_plain_copies() {
    let inbox = FileServer::local();
    let targets = [(FileServer::sftp(), "append"), (FileServer::s3(), "append"), (FileServer::s3(), "replace")];
    for (target, mode) in targets.map(|(server, mode)| (Landing::Files(server), mode)) {
        for point in points_of(&target) {
            let name = format!("at_{}", point.replace('-', "_"));
            (0..3)
                .for_each(|file| inbox.put(format!("{name}/{file}.csv"), numbered_records(file * 10..file * 10 + 10)));
            let job = json!({
                "reader": {"path": name, "fileFormat": "binary", "afterLoad": {"action": "delete"}, "onNoFiles": "succeed"},
                "writer": {"path": name, "writeMode": mode},
                "limits": {"channels": 1},
            });
            let desk = Desk::new();
            desk.write_json("job.json", &job_file(&inbox.source, &target.source(), job));
            crash_at(desk, point).run(RUN);
            assert_eq!(target.audit(&name, 0..30), Audit::default(), "{point}");
            assert_eq!(inbox.files().len(), 0, "{point}: files are left");
        }
    }
}

#[test]
fn with_no_key_set_the_next_run_loads_or_says_that_the_file_has_landed() {
    let (inbox, target) = (FileServer::local(), Landing::sqlite());
    for (point, status) in [("ledger-written", 0), ("intent-stored", 0), ("committed", 1), ("finished", 1)] {
        let name = format!("at_{}", point.replace('-', "_"));
        inbox.put(format!("{name}/a.csv"), numbered_records(0..10));
        let run = crash_at(desk_for(&inbox, &target, &name, json!({}), json!({})), point).expect(status, RUN).json();
        assert_eq!(run["error"]["code"] == "alreadyLoaded", status == 1, "{run}");
        assert_eq!(target.audit(&name, 0..10), Audit::default(), "{point}");
    }
}

#[test]
fn while_a_revision_replaces_its_rows() {
    let (inbox, target) = (FileServer::local(), Landing::Database(Database::postgres()));
    inbox.put("out/a.csv", numbered_records(0..5));
    let desk = desk_for(&inbox, &target, "out", json!({"onRevised": "replace"}), json!({}));
    desk.run(RUN);
    inbox.put("out/a.csv", numbered_records(5..8));
    let desk = crash_at(desk, "rows-replaced");
    assert_eq!(target.audit("out", 0..5), Audit::default());
    desk.run(RUN);
    assert_eq!(target.audit("out", 5..8), Audit::default());
}

#[test]
fn while_the_entries_of_an_emptied_table_are_dropped() {
    let (inbox, target) = (FileServer::local(), Landing::sqlite());
    inbox.put("out/a.csv", numbered_records(0..5));
    let desk = desk_for(&inbox, &target, "out", json!({}), json!({}));
    desk.run(RUN);
    target.execute("delete from out");
    crash_at(desk, "ledger-emptied").run(RUN);
    assert_eq!(target.audit("out", 0..5), Audit::default());
}

#[test]
fn a_step_after_the_commit_that_cannot_be_done_does_not_hold_up_later_runs() {
    let (inbox, outbox) = (FileServer::local(), FileServer::local());
    inbox.put("out/a.csv", numbered_records(0..5));
    outbox.put("markers", "a file where the folder should be");
    let (marker_folder, target) = (outbox.path("markers"), Landing::Files(outbox));
    let writer_keys = json!({"successMarker": {"path": "/markers/ok"}});
    let desk = desk_for(&inbox, &target, "out", json!({"onlyNew": true}), writer_keys);
    desk.try_run(RUN);
    std::fs::remove_file(&marker_folder).unwrap();
    inbox.put("out/b.csv", numbered_records(5..8));
    desk.run(RUN);
    assert_eq!(target.audit("out", 0..8), Audit::default());
    assert!(marker_folder.join("ok").exists());
}
