//! `longshore replay`, into real databases, with a daemon that dies on the way.
#![cfg(debug_assertions)]

use longshore_testkit::{Database, FileServer, eventually};
use serde_json::{Value, json};

use crate::desk::{Desk, assert_has, daily_orders, job_file};

const POINTS: [&str; 5] = ["written", "intent-stored", "committed", "commit-stored", "finished"];

fn each_record_lands_once(target: Database) {
    let (desk, mut daemon) = Desk::with_daemon(&[]);
    let server = FileServer::local();
    target.sql("CREATE TABLE orders (id int, name varchar(9), CHECK (id > 0))");
    let mut job = daily_orders();
    job["limits"] = json!({"dirtyRecords": 9});
    desk.write_json("job.json", &job_file(&server.source, &target.source, job));
    desk.run("apply job.json");
    server.put("2026-03-01.csv", "1,a\n-2,b\n-3,c\n-4,d\n-5,e\n-6,f\n-7,g\n");
    let run = desk.run("trigger orders --date 2026-03-01 --wait --json").json();
    let run = run["id"].as_str().unwrap();

    for point in POINTS {
        let left = desk.run(&format!("replay {run} --print")).stdout;
        let mut records: Vec<Value> = left.lines().map(|line| line.parse().unwrap()).collect();
        records[0]["raw"] = records[0]["raw"].as_str().unwrap()[1..].into();
        daemon.start(&[("LONGSHORE_CRASH_AT", point)]);
        daemon.try_api("POST", &format!("/api/v1/runs/{run}/replay"), "", &json!({"records": records}));
        assert!(!daemon.wait().success(), "{point}");
        daemon.start(&[]);
        let last = || daemon.api("GET", "/runs?limit=1", &Value::Null)["items"][0].take();
        let replay = eventually("the replay ends", || Some(last()).filter(|run| !run["finishedAt"].is_null()));
        assert_eq!(
            [&replay["state"], &replay["recordsWritten"]],
            [&json!("succeeded"), &json!(1)],
            "{point}: {replay}"
        );
    }

    desk.write("last.csv", "\u{feff}file,line,reason,raw\r\n/2026-03-01.csv,7,why,\"'+7,g\"\r\n");
    desk.run(&format!("replay {run} --from last.csv --wait"));
    desk.write("again.jsonl", r#"{"file": "/2026-03-01.csv", "line": 2, "raw": "2,b"}"#);
    assert_has(&desk.expect(1, &format!("replay {run} --from again.jsonl")).stderr, &["can land only once"]);
    assert_eq!(target.rows("SELECT name FROM orders ORDER BY id").concat().concat(), "abcdefg");
}

#[test]
fn each_record_lands_once_in_postgres() {
    each_record_lands_once(Database::postgres());
}

#[test]
fn each_record_lands_once_in_mariadb() {
    each_record_lands_once(Database::mariadb());
}
