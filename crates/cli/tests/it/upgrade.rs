//! What a release has stored opens whole in this build, and goes on working. `tests/fixtures/README.md` says what is there.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use longshore_testkit::{Daemon, Database, FileServer, PASSWORD, command, eventually, numbered_records};
use serde_json::{Value, json};

use crate::desk::{BINARY, Desk, assert_has};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0").join(name)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Gives the server the fixture's files, and returns their time.
fn restore_files(folder: &Path, server: &FileServer) -> SystemTime {
    let saved = read_json(&folder.join("files.json"));
    let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(saved["modifiedAt"].as_u64().unwrap());
    for (path, text) in saved["files"].as_object().unwrap() {
        server.put_at(path, text.as_str().unwrap(), modified);
    }
    modified
}

/// Every field of the old reply is in the new one with its value, but for the ports that the test has changed.
fn assert_kept(old: &Value, new: &Value, at: &str) {
    match old {
        Value::Object(fields) => {
            for (key, old) in fields.iter().filter(|(key, _)| *key != "port") {
                let new = new.get(key).unwrap_or_else(|| panic!("{at}/{key} is gone"));
                assert_kept(old, new, &format!("{at}/{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(new.as_array().map(Vec::len), Some(items.len()), "the length of {at}");
            items.iter().enumerate().for_each(|(index, old)| assert_kept(old, &new[index], &format!("{at}/{index}")));
        }
        // An alert's text is put together when it is read, with a link to this daemon.
        _ if at.starts_with("/notifications") && at.ends_with("/message") => {
            assert_has(new.as_str().unwrap(), &["dirtyLimit", "/failed/b.csv"]);
        }
        _ => assert_eq!(new, old, "{at}"),
    }
}

/// Starts a daemon on the fixture's state, which is in SQLite unless `state` is given.
fn start_on(folder: &Path, state: Option<&Database>, ports: [(&str, u16); 2]) -> Daemon {
    let mut daemon = Daemon::new(BINARY);
    fs::create_dir(daemon.data_dir()).unwrap();
    fs::copy(folder.join("secret.key"), daemon.data_dir().join("secret.key")).unwrap();
    if let Some(state) = state {
        state.sql(&fs::read_to_string(folder.join("state.sql")).unwrap());
        for (name, port) in ports {
            let spec = format!("jsonb_set(spec::jsonb, '{{port}}', '{port}')");
            state.sql(&format!("update data_sources set spec = {spec} where name = '{name}'"));
        }
    } else {
        let file = daemon.data_dir().join("longshore.db");
        fs::copy(folder.join("longshore.db"), &file).unwrap();
        let state = rusqlite::Connection::open(file).unwrap();
        for source in ports {
            state
                .execute("update data_sources set spec = json_set(spec, '$.port', ?2) where name = ?1", source)
                .unwrap();
        }
    }
    let url = state.map(Database::url);
    // The fixture's runs grow older with every day.
    let mut variables = vec![("LONGSHORE_RETENTION", "876000h")];
    variables.extend(url.as_deref().map(|url| ("LONGSHORE_DATABASE_URL", url)));
    daemon.start(&variables);
    daemon
}

/// Waits for the job's newest run to succeed, and gives its `recordsWritten`.
#[track_caller]
fn written_by(daemon: &Daemon, job: &str) -> Value {
    let newest = || daemon.api("GET", &format!("/runs?job={job}"), &Value::Null)["items"][0].take();
    let run = eventually("the run ends", || Some(newest()).filter(|run| run["finishedAt"].is_string()));
    assert_eq!(run["state"], "succeeded", "{run:#}");
    run["recordsWritten"].clone()
}

fn a_daemons_state_goes_on(name: &str, state: Option<Database>, mut target: Database) {
    let folder = fixture(name);
    target.sql("create database warehouse");
    target.source.database = Some("warehouse".into());
    target.sql(&fs::read_to_string(folder.join("target.sql")).unwrap());
    let partner = FileServer::ftp();
    let modified = restore_files(&folder, &partner);
    let ports = [("partner", partner.source.port()), ("warehouse", target.source.port())];
    let daemon = start_on(&folder, state.as_ref(), ports);

    let saved = read_json(&folder.join("replies.json"));
    for (path, reply) in saved["replies"].as_object().unwrap() {
        assert_kept(reply, &daemon.api("GET", path, &Value::Null), path);
    }
    let login = json!({"name": "ops", "password": PASSWORD});
    assert_eq!(daemon.try_api("POST", "/api/v1/login", "X-Requested-With: test\r\n", &login).unwrap().0, 200);
    let ops =
        Desk::new().with("LONGSHORE_URL", &daemon.url()).with("LONGSHORE_TOKEN", saved["token"].as_str().unwrap());

    assert_eq!(written_by(&daemon, "committed"), 1);
    assert!(!partner.path("drop/committed/a.csv").exists());
    assert_eq!(written_by(&daemon, "uncommitted"), 1);
    let output: Vec<_> = fs::read_dir(partner.path("drop/out")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(output, [partner.path("drop/out/orders.csv")]);
    assert_eq!(fs::read_to_string(&output[0]).unwrap(), numbered_records(4..5));

    partner.put_at("drop/ok", "", modified);
    assert_eq!(written_by(&daemon, "waiting"), 1);

    partner.put_at("drop/failed/b.csv", numbered_records(5..6), modified);
    let failed = daemon.api("GET", "/runs?job=failed", &Value::Null)["items"][0]["id"].take();
    ops.run(&format!("retry {}", failed.as_str().unwrap()));
    assert_eq!(written_by(&daemon, "failed"), 2);

    partner.put_at("drop/loaded/b.csv", numbered_records(6..7), modified);
    for new_records in [1, 0] {
        ops.run("trigger loaded");
        assert_eq!(written_by(&daemon, "loaded"), new_records);
    }
    assert_eq!(target.rows("select id from orders order by id").concat(), ["0", "1", "2", "3", "5", "6"]);
}

#[test]
fn a_state_in_sqlite_with_receipts_in_postgres() {
    a_daemons_state_goes_on("sqlite", None, Database::postgres());
}

#[test]
fn a_state_in_postgres_with_receipts_in_mariadb() {
    a_daemons_state_goes_on("postgres", Some(Database::postgres()), Database::mariadb());
}

#[test]
fn a_foreground_folder_with_receipts_in_sqlite() {
    let folder = fixture("run");
    let desk = Desk::new().with("LONGSHORE_DATA_DIR", ".");
    assert!(command("cp").arg("-R").arg(folder.join(".")).arg(desk.path("")).status().unwrap().success());
    let inbox = FileServer::local();
    std::os::unix::fs::symlink(&inbox.folder, desk.path("inbox")).unwrap();
    let modified = restore_files(&folder, &inbox);

    inbox.put_at("in/2.csv", numbered_records(2..3), modified);
    let reply = desk.run("run job.json --json");
    assert_has(&reply.stdout, &["was cut off after it had committed 1 records"]);
    desk.run("run job.json");
    assert_eq!(desk.sqlite_rows("select name from orders order by id"), ["name 0", "name 1", "name 2"]);
}
