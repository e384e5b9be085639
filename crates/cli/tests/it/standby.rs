//! The active daemon freezes in mid-load, with its transaction open, and the standby takes over.

use longshore_testkit::{
    Audit, Daemon, Database, FileServer, Landing, Signal, eventually, numbered_records, temp_folder,
};
use serde_json::{Value, json};

use crate::desk::BINARY;

const RECORDS: u64 = 300;

/// `is_loading` is a query that gives a row once the target has an open load.
fn takes_over_from_a_frozen_daemon(target: Database, commit: &str, is_loading: &str) {
    let state = Database::postgres();
    let home = temp_folder();
    let key_file = home.path().join("secret.key").display().to_string();
    let url = state.url();
    let variables = [("LONGSHORE_DATABASE_URL", url.as_str()), ("LONGSHORE_SECRET_KEY_FILE", &key_file)];
    let mut active = Daemon::new(BINARY);
    active.start(&variables);
    let inbox = FileServer::local();
    inbox.put("in/a.csv", numbered_records(0..RECORDS));
    let target = Landing::Database(target);
    for source in [&inbox.source, &target.source()] {
        active.api("POST", "/data-sources", &json!(source));
    }
    let job = json!({
        "name": "orders",
        "reader": {
            "dataSource": inbox.source.name, "path": "/in",
            "column": [{"name": "id", "index": 0, "type": "long"}, {"name": "name", "index": 1}],
        },
        "writer": target.writer("orders", json!({"commit": commit})),
        "limits": {"recordsPerSecond": 100},
    });
    active.api("POST", "/jobs", &job);
    let mut standby = Daemon::new(BINARY);
    standby.start(&variables);

    let path = format!("/runs/{}", active.api("POST", "/jobs/orders/runs", &json!({}))["id"].as_str().unwrap());
    let Landing::Database(database) = &target else { unreachable!() };
    eventually("records flow", || (active.api("GET", &path, &Value::Null)["recordsRead"] != 0).then_some(()));
    active.signal(Signal::STOP);
    assert!(!database.rows(is_loading).is_empty());
    // The server would do this itself within 30 s.
    state.sql(
        "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database()
         and (state = 'idle in transaction' or pid in (select pid from pg_locks where locktype = 'advisory'))",
    );

    let run = eventually("the run ends", || {
        Some(standby.api("GET", &path, &Value::Null)).filter(|run| run["finishedAt"].is_string())
    });
    assert_eq!(run["state"], "succeeded", "{run:#}");
    assert!(run["warnings"][0].as_str().unwrap().contains("an earlier attempt still held locks"), "{run:#}");
    active.signal(Signal::CONT);
    eventually("the frozen daemon answers", || active.try_api("GET", "/healthz", "", &Value::Null));
    assert_eq!(target.audit("orders", 0..RECORDS), Audit::default());
}

#[test]
fn a_frozen_postgres_session_is_ended() {
    let is_loading = "select 1 from pg_stat_activity where datname = current_database() and backend_xid is not null";
    takes_over_from_a_frozen_daemon(Database::postgres(), "run", is_loading);
}

#[test]
fn a_frozen_mariadb_session_is_ended() {
    let is_loading = "set transaction isolation level read uncommitted; select 1 from longshore_receipts";
    takes_over_from_a_frozen_daemon(Database::mariadb(), "file", is_loading);
}
