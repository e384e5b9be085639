//! Jobs that are kept in files.

use std::time::{Duration, Instant};

use longshore_testkit::{FileServer, HOST, Port};
use serde_json::{Value, json};

use crate::desk::{Desk, assert_has, daily_orders, job_file};

/// The folder `feeds`, with the data sources in one file and the job `orders` in another.
fn write_feeds(desk: &Desk, server: &FileServer) -> Value {
    let mut file = job_file(&server.source, &desk.sqlite(), daily_orders());
    desk.write_json("feeds/sources.json", &json!({"dataSources": file["dataSources"]}));
    desk.write_json("feeds/sales/orders.json", &json!({"jobs": file["jobs"]}));
    desk.write("feeds/.github/ci.yml", "on: push");
    desk.write("feeds/job.schema.json", "{\"title\": \"no job file\"}");
    file["jobs"][0].take()
}

#[test]
fn a_folder_is_applied_checked_and_pruned() {
    let (desk, _daemon) = Desk::with_daemon(&[]);
    let mut job = write_feeds(&desk, &FileServer::local());
    desk.write(
        "feeds/more.yaml",
        "jobs:\n  - {name: more, reader: {dataSource: from, path: /a}, writer: {dataSource: to, table: t}}",
    );
    let apply = |status, more: &str| desk.expect(status, &format!("apply feeds --project feeds --prune {more}"));
    apply(1, "--check");
    apply(0, "");
    apply(0, "--check");
    assert_has(&desk.expect(1, "apply feeds --project other --check").stdout, &[r#"/project: "feeds" -> "other""#]);

    std::fs::remove_file(desk.path("feeds/more.yaml")).unwrap();
    job["limits"] = json!({"channels": 2});
    job["tags"] = json!(["sales"]);
    job["after"] = json!(["nobody"]);
    desk.write_json("feeds/sales/orders.json", &json!({"jobs": [job]}));
    assert_has(&apply(2, "").stderr, &["feeds/sales/orders.json:", "/jobs/0/after/0: there is no job `nobody`"]);
    job["after"] = json!([]);
    desk.write_json("feeds/sales/orders.json", &json!({"jobs": [job]}));
    assert_has(&apply(1, "--check").stdout, &["would be deleted", "/limits/channels: 4 -> 2"]);
    apply(0, "");
    assert_eq!(desk.run("jobs --tag sales --json").json()["items"][0]["project"], "feeds");
    assert_has(&desk.run("audit more").stdout, &["delete", "jobs/more", "admin"]);

    std::fs::create_dir(desk.path("empty")).unwrap();
    assert_has(&desk.expect(2, "apply empty --project feeds --prune").stderr, &["has no .yaml"]);
}

#[test]
fn local_commands_take_several_files_and_their_calendars() {
    let (desk, server) = (Desk::new(), FileServer::local());
    let mut job = write_feeds(&desk, &server);
    job["dataDateOffset"] = "previousWorkingDay".into();
    job["schedule"] = json!({"type": "daily", "at": "09:00", "calendar": "cn"});
    desk.write_json("feeds/sales/orders.json", &json!({"jobs": [job]}));
    assert_has(&desk.expect(2, "check --offline feeds").stderr, &["orders.json:", "no calendar called `cn`"]);

    desk.write_json("2026.json", &json!({"year": 2026, "days": [{"date": "2026-10-01", "isOffDay": true}]}));
    desk.write("feeds/cn.yaml", desk.run("calendars import cn 2026.json --print --yaml").stdout);
    server.put("2026-09-30.csv", "1,a\n");
    let files = "feeds/sources.json feeds/sales/orders.json feeds/cn.yaml";
    assert_has(&desk.run(&format!("check {files}")).stdout, &["2 data sources, 1 job"]);
    assert_has(&desk.run("preview feeds --date 2026-09-30").stdout, &["2026-09-30.csv"]);
    let run = desk.run(&format!("run {files} --scheduled-at 2026-10-02T09:00:00Z --json")).json();
    assert_eq!([&run["dataDate"], &run["recordsWritten"]], [&json!("2026-09-30"), &json!(1)]);
}

#[test]
fn an_import_adds_to_a_calendar() {
    let (desk, _daemon) = Desk::with_daemon(&[]);
    for year in [2026, 2027] {
        let days = json!([{"date": format!("{year}-01-01"), "isOffDay": true}]);
        desk.write_json(&format!("{year}.json"), &json!({"year": year, "days": days}));
    }
    desk.run("calendars import cn 2027.json");
    desk.run("calendars import --name cn 2026.json");
    let calendar = desk.run("export").json()["calendars"][0].take();
    assert_eq!(
        [&calendar["holidays"], &calendar["through"]],
        [&json!(["2026-01-01", "2027-01-01"]), &json!("2027-12-31")]
    );
    assert_has(&desk.run("calendars").stdout, &["sat,sun"]);
}

#[test]
fn a_client_waits_for_a_daemon_that_is_not_listening_yet() {
    let port = Port::reserve();
    let began = Instant::now();
    let reply = Desk::new().expect(1, &format!("jobs --token t --url http://{HOST}:{}", port.number));
    assert!(began.elapsed() >= Duration::from_secs(5), "{reply:?}");
}
