//! Has a released binary write what users keep between releases, and saves it for `crates/cli/tests/it/upgrade.rs`.
//! The README beside the fixtures says what they hold. The binary must be a debug build, which has crash points.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use longshore_model::{DataSource, SourceType};
use longshore_testkit::{
    Daemon, Database, FileServer, HOST, PASSWORD, Proxy, USERNAME, command, eventually, numbered_records, temp_folder,
};
use serde_json::{Value, json};

/// 2026-01-01, the time of every source file.
const MODIFIED_AT: u64 = 1_767_225_600;

fn modified_at() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(MODIFIED_AT)
}

fn columns() -> Value {
    json!([{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}])
}

fn save_json(path: &Path, value: &Value) {
    fs::write(path, format!("{value:#}\n")).unwrap();
}

fn save_files(server: &FileServer, folder: &Path) {
    let texts = server.files().into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap()));
    let files = json!({"modifiedAt": MODIFIED_AT, "files": texts.collect::<BTreeMap<_, _>>()});
    save_json(&folder.join("files.json"), &files);
}

/// Leaves out comments and settings, which differ between versions of the server.
fn save_dump(database: &Database, path: &Path) {
    let source = &database.source;
    let port = source.port().to_string();
    let mut dump = command(if source.kind == SourceType::Postgres { "pg_dump" } else { "mariadb-dump" });
    match source.kind {
        SourceType::Postgres => dump.args(["--no-owner", "--no-privileges", "-U", USERNAME, "-p", &port]),
        _ => dump.args(["--no-defaults", "--compact", "-u", USERNAME, "-P", &port]),
    };
    dump.args(["-h", HOST, source.database.as_ref().unwrap()])
        .envs([("PGPASSWORD", PASSWORD), ("MYSQL_PWD", PASSWORD)]);
    let output = dump.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let noise = ["--", "/*", "SET ", "SELECT pg_catalog", "\\restrict", "\\unrestrict"];
    let is_kept = |line: &&str| !line.is_empty() && !noise.iter().any(|start| line.starts_with(start));
    let lines: Vec<_> = str::from_utf8(&output.stdout).unwrap().lines().filter(is_kept).collect();
    fs::write(path, lines.join("\n") + "\n").unwrap();
}

/// `rootPath` is relative to the login folder, so that no folder of this machine is stored.
fn portable(server: &FileServer, name: &str) -> DataSource {
    DataSource { name: name.into(), root_path: Some("drop".into()), host_key: None, ..server.source.clone() }
}

fn define(daemon: &Daemon) {
    let job = |name: &str, reader: Value, more: Value| {
        let mut job = json!({
            "name": name, "timezone": "UTC",
            "reader": {"dataSource": "partner", "path": format!("/{name}"), "column": columns()},
            "writer": {"dataSource": "warehouse", "table": "orders", "createTable": true},
        });
        job["reader"].as_object_mut().unwrap().extend(reader.as_object().unwrap().clone());
        job.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        daemon.api("POST", "/jobs", &job);
    };
    job("loaded", json!({"onlyNew": true, "archivePassword": "open sesame"}), json!({}));
    let by_file = json!({"dataSource": "warehouse", "table": "orders", "commit": "file"});
    let alert = json!({"on": ["finalFailure"], "recipients": ["admin"], "channels": ["inApp"]});
    job("failed", json!({}), json!({"writer": by_file, "alerts": [alert]}));
    job("waiting", json!({"successMarker": {"path": "/ok", "interval": "1s", "retries": 600}}), json!({}));
    job("committed", json!({"afterLoad": {"action": "delete"}}), json!({}));
    job("uncommitted", json!({}), json!({"writer": {"dataSource": "partner", "path": "/out/orders.csv"}}));
    job("paused", json!({"path": "/{TX_DATE}"}), json!({"schedule": {"type": "daily", "at": "02:30"}}));
    daemon.api("POST", "/jobs/paused/pause", &Value::Null);
}

/// The daemon may die before it answers.
fn trigger(daemon: &Daemon, job: &str) {
    daemon.try_api("POST", &format!("/api/v1/jobs/{job}/runs"), "", &json!({"dataDate": "2026-01-01"}));
}

fn run_until(daemon: &Daemon, job: &str, state: &str) -> String {
    trigger(daemon, job);
    eventually(&format!("{job} is {state}"), || {
        let runs = daemon.api("GET", &format!("/runs?job={job}&state={state}"), &Value::Null);
        runs["items"][0]["id"].as_str().map(str::to_owned)
    })
}

/// `state` is the state database, unless that is SQLite.
fn daemon_state(binary: &Path, folder: &Path, state: Option<Database>, mut target: Database) {
    fs::create_dir_all(folder).unwrap();
    target.sql("create database warehouse");
    target.source.database = Some("warehouse".into());
    target.source.name = "warehouse".into();
    let proxy = Proxy::to(&target.source);
    let partner = FileServer::ftp();
    for (id, path) in (0..).zip(["loaded/a", "failed/a", "waiting/a", "committed/a", "uncommitted/a"]) {
        partner.put_at(format!("drop/{path}.csv"), numbered_records(id..id + 1), modified_at());
    }
    partner.put_at("drop/failed/b.csv", "five,name 5\n", modified_at());
    let sftp = FileServer::sftp();
    sftp.put("drop/a.csv", "");

    let url = state.as_ref().map(Database::url);
    let variables: Vec<_> = url.iter().map(|url| ("LONGSHORE_DATABASE_URL", url.as_str())).collect();
    let mut daemon = Daemon::new(binary);
    daemon.start(&variables);
    for source in [portable(&partner, "partner"), portable(&sftp, "seen"), proxy.source.clone()] {
        daemon.api("POST", "/data-sources", &json!(source));
    }
    daemon.api("POST", "/data-sources/seen/test", &Value::Null);
    define(&daemon);
    daemon.api("POST", "/users", &json!({"name": "ops", "role": "operator", "password": PASSWORD}));
    let token = daemon.api("POST", "/tokens", &json!({"user": "ops", "name": "ci"}))["token"].clone();
    let ended = [run_until(&daemon, "loaded", "succeeded"), run_until(&daemon, "failed", "failed")];
    run_until(&daemon, "waiting", "waiting");
    eventually("the alert arrives", || daemon.api("GET", "/notifications", &Value::Null)["items"].get(0).cloned());

    let lists = ["/data-sources", "/jobs/loaded", "/jobs/failed", "/jobs/paused", "/users", "/notifications"];
    let mut paths = Vec::from(lists.map(String::from));
    for id in ended {
        paths.extend(["", "/files", "/logs", "/dirty-records"].map(|part| format!("/runs/{id}{part}")));
    }
    let replies: BTreeMap<_, _> = paths.iter().map(|path| (path, daemon.api("GET", path, &Value::Null))).collect();
    save_json(&folder.join("replies.json"), &json!({"token": token, "replies": replies}));

    for (job, point) in [("committed", "committed"), ("uncommitted", "intent-stored")] {
        daemon.start(&[&variables[..], &[("LONGSHORE_CRASH_AT", point)]].concat());
        trigger(&daemon, job);
        assert!(!daemon.wait().success());
        // The first commit must stay in doubt while the daemon runs for the second.
        proxy.refuse(true);
    }
    match &state {
        Some(state) => save_dump(state, &folder.join("state.sql")),
        None => {
            let state = rusqlite::Connection::open(daemon.data_dir().join("longshore.db")).unwrap();
            state.execute("VACUUM INTO ?", [folder.join("longshore.db").to_str()]).unwrap();
        }
    }
    fs::copy(daemon.data_dir().join("secret.key"), folder.join("secret.key")).unwrap();
    save_dump(&target, &folder.join("target.sql"));
    save_files(&partner, folder);
}

/// The job file's paths are relative, so the data sources stay the same wherever the folder is put.
fn foreground(binary: &Path, folder: &Path) {
    let home = temp_folder();
    let inbox = FileServer::local();
    std::os::unix::fs::symlink(&inbox.folder, home.path().join("inbox")).unwrap();
    let sources = json!([
        {"name": "from", "type": "local", "rootPath": "inbox"}, {"name": "to", "type": "sqlite", "path": "target.db"},
    ]);
    let job = json!({
        "name": "orders", "timezone": "UTC",
        "reader": {"dataSource": "from", "path": "/in", "onlyNew": true, "column": columns()},
        "writer": {"dataSource": "to", "table": "orders", "createTable": true},
    });
    save_json(&home.path().join("job.json"), &json!({"dataSources": sources, "jobs": [job]}));
    for (id, crash_at) in (0..).zip(["", "committed"]) {
        inbox.put_at(format!("in/{id}.csv"), numbered_records(id..id + 1), modified_at());
        let mut run = Command::new(binary);
        run.args(["run", "job.json"]).current_dir(home.path());
        run.envs([("LONGSHORE_DATA_DIR", "."), ("LONGSHORE_CRASH_AT", crash_at)]);
        assert_eq!(run.output().unwrap().status.success(), crash_at.is_empty());
    }
    fs::create_dir_all(folder).unwrap();
    let mut copy = command("cp");
    copy.args(["-R", "job.json", "target.db", "foreground"]).arg(folder).current_dir(home.path());
    assert!(copy.status().unwrap().success());
    save_files(&inbox, folder);
}

fn main() {
    let paths: Vec<_> = std::env::args().skip(1).map(|path| std::path::absolute(path).unwrap()).collect();
    let [binary, folder] = paths.as_slice() else { panic!("usage: upgrade_fixtures BINARY NEW_FOLDER") };
    fs::create_dir(folder).expect("a new folder: a release's fixtures are never rewritten");
    daemon_state(binary, &folder.join("sqlite"), None, Database::postgres());
    daemon_state(binary, &folder.join("postgres"), Some(Database::postgres()), Database::mariadb());
    foreground(binary, &folder.join("run"));
}
