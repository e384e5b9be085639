//! Separate processes write to one path on an FTP server.

use longshore_testkit::{FileServer, numbered_records};
use serde_json::json;

use crate::desk::{Desk, job_file};

/// A machine of its own, with one record to send to `/out.csv`.
fn writer(server: &FileServer, id: u64) -> (Desk, FileServer) {
    let inbox = FileServer::local();
    inbox.put("in.csv", numbered_records(id..id + 1));
    let job = json!({"reader": {"path": "/in.csv"}, "writer": {"path": "/out.csv"}});
    let desk = Desk::new();
    desk.write_json("job.json", &job_file(&inbox.source, &server.source, job));
    (desk, inbox)
}

/// The folder has one file for each of `ids`, and nothing else, not even an empty folder.
#[track_caller]
fn assert_holds_one_file_each(server: &FileServer, ids: std::ops::Range<u64>) {
    let mut contents: Vec<_> = server.files().into_values().collect();
    contents.sort();
    assert_eq!(String::from_utf8(contents.concat()).unwrap(), numbered_records(ids.clone()));
    assert_eq!(std::fs::read_dir(&server.folder).unwrap().count(), ids.count());
}

#[test]
fn four_processes_at_once_leave_four_files() {
    let server = FileServer::ftp();
    let writers: Vec<_> = (0..4).map(|id| writer(&server, id)).collect();
    let processes: Vec<_> = writers.iter().map(|(desk, _)| desk.start("run job.json")).collect();
    for mut process in processes {
        assert!(process.wait().success(), "{}", process.log());
    }
    assert_holds_one_file_each(&server, 0..4);
}

#[cfg(debug_assertions)]
#[test]
fn a_process_that_dies_around_the_lock_leaves_nothing_once_it_has_run_again() {
    for point in ["file-lock-prepared", "file-folder-locked"] {
        let server = FileServer::ftp();
        let (desk, _inbox) = writer(&server, 0);
        let desk = desk.with("LONGSHORE_CRASH_AT", point);
        assert!(desk.try_run("run job.json").stderr.contains("crashing at"));
        desk.with("LONGSHORE_CRASH_AT", "").run("run job.json");
        assert_holds_one_file_each(&server, 0..1);
    }
}

#[cfg(debug_assertions)]
#[test]
fn a_process_that_dies_after_its_rename_holds_up_no_other() {
    let server = FileServer::ftp();
    let (dead, _inbox) = writer(&server, 0);
    assert!(dead.with("LONGSHORE_CRASH_AT", "committed").try_run("run job.json").stderr.contains("crashing at"));
    assert!(server.path(".longshore-lock").exists());
    let (next, _inbox) = writer(&server, 1);
    next.run("run job.json");
    assert_holds_one_file_each(&server, 0..2);
}
