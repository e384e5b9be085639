//! `run`, `check`, `preview` and `guess`.

use longshore_testkit::{FileServer, PASSWORD, eventually};
use serde_json::{Value, json};

use crate::desk::{Desk, assert_has, daily_orders, job_file};

const NAMES: &str = "select name from orders order by id";

fn desk_with(server: &FileServer, job: Value) -> Desk {
    let desk = Desk::new();
    desk.write_json("job.json", &job_file(&server.source, &desk.sqlite(), job));
    desk
}

#[test]
fn a_run_reports_to_people_and_to_programs() {
    let (server, mut job) = (FileServer::ftp(), daily_orders());
    server.put("2026-03-01.csv", "1,甲\nx,乙\n3,丙\n");
    job["limits"] = json!({"dirtyRecords": 1});
    let desk = desk_with(&server, job);

    let reply = desk.run("run job.json --date 2026-03-01");
    assert_has(&reply.stdout, &["orders 2026-03-01 succeeded: 2 records written, 1 dirty, from 1 file"]);
    assert_has(&reply.stderr, &["dirty: /2026-03-01.csv:2: "]);
    assert_eq!(desk.sqlite_rows(NAMES), ["甲", "丙"]);

    let run = desk.run("run job.json --date 20260301 --reload --json --dirty-file dirty.jsonl").json();
    assert_eq!([&run["recordsRead"], &run["recordsWritten"], &run["recordsDirty"]], [3, 2, 1]);
    let dirty: Value = serde_json::from_str(&desk.read("dirty.jsonl")).unwrap();
    assert_eq!(json!([dirty["line"], dirty["column"], dirty["raw"]]), json!([2, "id", "x,乙"]));
}

#[test]
fn a_failed_run_exits_with_1_after_one_attempt() {
    let server = FileServer::local();
    let reply = desk_with(&server, daily_orders()).expect(1, "run job.json --date 2026-03-01 --json");
    let run = reply.json();
    assert_eq!(json!([run["state"], run["attempt"], run["error"]["code"]]), json!(["failed", 1, "noFiles"]));
    assert_has(&reply.stderr, &["error: noFiles: ", "/2026-03-01.csv", "hint: "]);
}

#[test]
fn errors_are_in_the_language_of_the_variable_but_json_is_not() {
    let server = FileServer::local();
    let desk = desk_with(&server, daily_orders()).with("LONGSHORE_LANGUAGE", "zh_CN.UTF-8");
    let reply = desk.expect(1, "run job.json --date 2026-03-01 --json");
    assert_has(&reply.stderr, &["error: noFiles：`from` 上没有 /2026-03-01.csv", "hint: 请检查 `reader.path`"]);
    assert!(reply.stdout.is_ascii(), "{}", reply.stdout);
}

#[test]
fn a_dirty_file_that_cannot_be_written_stops_the_run_before_it_loads() {
    let server = FileServer::local();
    server.put("2026-03-01.csv", "1,a\n");
    let desk = desk_with(&server, daily_orders());
    let reply = desk.expect(1, "run job.json --date 2026-03-01 --json --dirty-file no/such/folder");
    assert_has(reply.json()["error"]["message"].as_str().unwrap(), &["--dirty-file"]);
    assert!(!desk.path("target.db").exists());
}

#[test]
fn a_waiting_run_says_why_and_an_interrupt_cancels_it() {
    let (server, mut job) = (FileServer::local(), daily_orders());
    job["reader"]["successMarker"] = json!({"path": "/_ok", "interval": "1h"});
    let desk = desk_with(&server, job);
    let mut process = desk.start("run job.json --json");
    eventually("the run waits", || process.log().contains("waiting: ").then_some(()));
    assert_eq!(process.interrupt().code(), Some(1));
    assert_has(&process.log(), &["/_ok", r#""state": "cancelled""#]);
}

#[test]
fn runs_of_one_job_take_turns_and_remember_loaded_files() {
    let (server, mut job) = (FileServer::local(), daily_orders());
    server.put("2026-03-01.csv", "1,a\n2,b\n");
    job["reader"]["onlyNew"] = true.into();
    let desk = desk_with(&server, job);
    let processes = [(); 4].map(|()| desk.start("run job.json --date 2026-03-01"));
    for mut process in processes {
        assert!(process.wait().success(), "{}", process.log());
    }
    assert_eq!(desk.sqlite_rows(NAMES), ["a", "b"]);
}

#[test]
fn check_tests_every_connection() {
    let (server, desk) = (FileServer::sftp(), Desk::new());
    let mut file = job_file(&server.source_with_password(), &desk.sqlite(), daily_orders());
    desk.write_json("job.json", &file);
    assert_has(&desk.run("check job.json").stdout, &["job.json is valid: 2 data sources, 1 job", "sftp    ok"]);

    file["dataSources"][0]["password"] = format!("not-{PASSWORD}").into();
    desk.write_json("job.json", &file);
    desk.run("check --offline job.json");
    let reply = desk.expect(1, "check job.json --json");
    let sources = &reply.json()["dataSources"];
    assert_eq!(json!([sources[0]["error"]["code"], sources[1]["ok"]]), json!(["authentication", true]));
    assert!(!format!("{reply:?}").contains(PASSWORD));
}

#[test]
fn preview_shows_records_as_text_and_loads_nothing() {
    let server = FileServer::ftp();
    server.put("2026-03-01.csv", "007,甲\nx,乙\n3,\\N\n4,\u{1b}[2J\n");
    let desk = desk_with(&server, daily_orders());
    let table = desk.run("preview job.json --date 2026-03-01").stdout;
    assert_has(&table, &["(long)  (string)", "7       甲", "3       (null)", "\\u{1b}[2J", "x,乙"]);
    assert_eq!(desk.run("preview job.json --date 2026-03-01 --json -n 1").json()["rows"], json!([["7", "甲"]]));
    assert!(!desk.path("target.db").exists());
    assert_has(&desk.expect(1, "preview job.json --date 2026-03-02").stderr, &["noFiles", "hint: "]);
}

#[test]
fn a_guessed_reader_loads_its_file() {
    let server = FileServer::ftp();
    server.put("2026-03-01.csv", encoding_rs::GBK.encode("id;name\n1;青岛海风商贸有限公司\n2;厦门鹭江书店\n").0);
    let (desk, mut job) = (desk_with(&server, daily_orders()), daily_orders());
    assert_has(&desk.run("guess job.json /2026-03-01.csv --yaml").stdout, &["reader:", "path: /2026-03-01.csv"]);

    job["reader"] = desk.run("guess job.json --date 2026-03-01").json()["reader"].take();
    assert_eq!(job["reader"]["path"], "/{TX_DATE}.csv");
    desk.write_json("job.json", &job_file(&server.source, &desk.sqlite(), job));
    desk.run("run job.json --date 2026-03-01");
    assert_eq!(desk.sqlite_rows(NAMES), ["青岛海风商贸有限公司", "厦门鹭江书店"]);
}

#[test]
fn the_preview_of_a_copy_lists_its_files() {
    let desk = Desk::new();
    let server = FileServer::local();
    server.put("in/a.pdf", "1");
    server.put("in/b.pdf", "2");
    let job = json!({"reader": {"path": "/in", "fileFormat": "binary"}, "writer": {"path": "/out"}});
    desk.write_json("job.json", &job_file(&server.source, &FileServer::local().source, job));
    assert_has(&desk.run("preview job.json").stdout, &["/in/a.pdf\n/in/b.pdf", "copied as they are"]);
}
