//! `longshore files`, and one ledger for `longshore run` and the daemon.

use longshore_testkit::FileServer;
use serde_json::{Value, json};

use crate::desk::{Desk, assert_has, daily_orders, job_file};

const NAMES: &str = "select name from orders order by id";

fn outcomes(list: &Value) -> Value {
    list["items"].as_array().unwrap().iter().map(|file| json!([file["path"], file["outcome"]])).collect()
}

#[test]
fn the_files_of_a_job_file_are_listed_marked_and_forgotten() {
    let (server, desk) = (FileServer::ftp(), Desk::new());
    server.put("2026-03-01.csv", "1,a\n");
    server.put("2026-03-02.csv", "2,b\n");
    desk.write_json("job.json", &job_file(&server.source, &desk.sqlite(), daily_orders()));
    desk.run("run job.json --date 2026-03-01");
    assert_has(&desk.expect(1, "run job.json --date 2026-03-01").stderr, &["alreadyLoaded", "--only-new", "--reload"]);

    assert_has(&desk.run("files mark job.json --date 2026-03-02").stdout, &["marked 1 file"]);
    assert_eq!(desk.run("run job.json --date 2026-03-02 --json").json()["filesSkipped"], 1);
    let listed = desk.run("files job.json --json").json();
    assert_eq!(outcomes(&listed), json!([["/2026-03-02.csv", "marked"], ["/2026-03-01.csv", "loaded"]]));
    assert_has(&desk.run("files job.json --name '*01.csv'").stdout, &["/2026-03-01.csv", "loaded"]);

    desk.run("files forget job.json /2026-03-02.csv");
    desk.run("run job.json --date 2026-03-02");
    assert_eq!(desk.sqlite_rows(NAMES), ["a", "b"]);
}

#[test]
fn the_daemon_knows_what_longshore_run_has_loaded() {
    let (server, (desk, _daemon)) = (FileServer::ftp(), Desk::with_daemon(&[]));
    server.put("2026-03-01.csv", "1,a\n");
    desk.write_json("job.json", &job_file(&server.source, &desk.sqlite(), daily_orders()));
    desk.run("run job.json --date 2026-03-01");
    desk.run("apply job.json");
    let refused = desk.expect(1, "trigger orders --date 2026-03-01 --wait --json").json();
    assert_eq!(refused["error"]["code"], "alreadyLoaded");

    let retry = format!("retry {} --only-new --wait --json", refused["id"].as_str().unwrap());
    assert_eq!(desk.run(&retry).json()["filesSkipped"], 1);
    desk.run("trigger orders --date 2026-03-01 --reload --wait");
    assert_eq!(desk.sqlite_rows(NAMES), ["a", "a"]);
    assert_eq!(outcomes(&desk.run("files orders --json").json()), json!([["/2026-03-01.csv", "loaded"]]));
}
