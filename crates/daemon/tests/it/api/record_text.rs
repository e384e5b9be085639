//! Who gets to read the records that messages quote.

use longshore_testkit::{Database, eventually_async};
use serde_json::{Value, json};

use crate::client::{Api, Reply, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(each_failure_that_quotes_a_record_hides_it_from_viewers, so_do_messages_stored_without_marks);

const RECORD: &str = "Jane Doe";

struct Readers {
    api: Api,
    viewer: String,
    operator: String,
}

impl Readers {
    async fn start(state: State) -> Self {
        let api = Api::start(state, "").await;
        let viewer = api.add_user("vic", "viewer").await;
        let operator = api.add_user("olga", "operator").await;
        api.add_job(json!({})).await;
        Self { api, viewer, operator }
    }

    /// Runs the job with `keys` on that file, until its first attempt has failed. Returns the run's id.
    async fn fail(&self, mut keys: Value, content: &str) -> String {
        keys["alerts"] = json!([{"on": ["everyFailure"], "recipients": ["vic", "olga"], "channels": ["inApp"]}]);
        self.api.call("PUT /jobs/orders", job_with(keys)).await.expect(200);
        self.api.deliver(content);
        let id = self.api.trigger().await;
        let has_failed = async || self.api.get(&format!("/runs/{id}")).await["error"].as_object().map(drop);
        eventually_async("an attempt fails", has_failed).await;
        id
    }

    async fn read(&self, token: &str, path: &str) -> String {
        let reply = Reply::to(self.api.anonymous(&format!("GET {path}")).bearer_auth(token)).await;
        assert_eq!(reply.status, 200, "{path}");
        assert!(!reply.text.contains(['\u{FDD0}', '\u{FDD1}']), "{path}: {}", reply.text);
        reply.text
    }

    async fn assert_only_operators_read(&self, id: &str) {
        let of_run = |part| format!("/runs/{id}{part}");
        for path in [of_run(""), of_run("/logs"), "/notifications?limit=1".to_owned()] {
            let reply = self.read(&self.operator, &path).await;
            assert!(reply.contains(RECORD), "{path}: {reply}");
        }
        let lists = ["/runs", "/jobs", "/jobs/orders", "/overview", "/attention", "/notifications"].map(str::to_owned);
        for path in lists.into_iter().chain(["", "/files", "/logs"].map(of_run)) {
            let reply = self.read(&self.viewer, &path).await;
            assert!(!reply.contains(RECORD) && reply.parse::<Value>().is_ok(), "{path}: {reply}");
        }
    }
}

fn reading(keys: Value) -> Value {
    let mut reader = json!({"dataSource": "inbox", "path": "/{TX_DATE}.csv"});
    reader.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    json!({"reader": reader})
}

/// The keys of a job, and a file that makes it fail with a message that quotes [`RECORD`].
fn failures() -> Vec<(Value, &'static str)> {
    let mut missing_header = reading(json!({"skipHeader": true}));
    missing_header["writer"] = json!({"dataSource": "warehouse", "table": "people", "setupSql": ["create table if not exists people (id, name)"]});
    vec![(json!({}), "\"Jane Doe \"\"\\\"\n"), (missing_header, "Jane Doe,1\nJoe,2\n")]
}

async fn each_failure_that_quotes_a_record_hides_it_from_viewers(state: State) {
    let readers = Readers::start(state).await;
    for (keys, content) in failures() {
        let id = readers.fail(keys, content).await;
        readers.assert_only_operators_read(&id).await;
        let events = format!("/runs/{id}/events");
        assert!(readers.read(&readers.operator, &events).await.contains(RECORD));
        let for_viewer = readers.read(&readers.viewer, &events).await;
        assert!(for_viewer.contains("[record text hidden]") && !for_viewer.contains(RECORD), "{for_viewer}");
    }
}

#[tokio::test]
async fn a_databases_own_messages_are_hidden_too() {
    let readers = Readers::start(State::on(None).await).await;
    for (name, database) in [("pg", Database::postgres()), ("my", Database::mariadb())] {
        database.rows("create table people (name varchar(20)); create table seen (name varchar(20) primary key)");
        database.rows("insert into seen values ('Jane Doe')");
        let mut source = json!(database.source);
        source["name"] = name.into();
        readers.api.call("POST /data-sources", source).await.expect(201);
        let mut keys = reading(json!({"column": [{"name": "name", "index": 0}]}));
        keys["writer"] =
            json!({"dataSource": name, "table": "people", "postSql": ["insert into seen select * from people"]});
        keys["retry"] = json!({"attempts": 2, "interval": "1h"});
        let id = readers.fail(keys, "Jane Doe\n").await;
        readers.assert_only_operators_read(&id).await;
        readers.api.call(&format!("POST /runs/{id}/cancel"), json!({})).await.expect(200);
    }
}

async fn so_do_messages_stored_without_marks(state: State) {
    let readers = Readers::start(state).await;
    let mut messages = Vec::new();
    for (keys, content) in failures() {
        let id = readers.fail(keys, content).await;
        let run = readers.api.get(&format!("/runs/{id}")).await;
        messages.push((id, text_of(&run["error"]["message"]).to_owned()));
    }
    let state = &readers.api.state;
    for (table, column) in [("runs", "run"), ("alerts", "run"), ("run_logs", "line"), ("run_files", "file")] {
        state.column(&format!(
            "UPDATE {table} SET {column} = replace(replace({column}, '\u{FDD0}', ''), '\u{FDD1}', '')"
        ));
    }
    assert!(readers.read(&readers.viewer, "/runs").await.contains(RECORD));

    let migration = match state.postgres {
        Some(_) => include_str!("../../../../../migrations/postgres/0005_access.sql"),
        None => include_str!("../../../../../migrations/sqlite/0005_access.sql"),
    };
    for statement in migration.split(";\n").filter(|statement| statement.contains("UPDATE ")) {
        state.column(&statement[statement.find("UPDATE ").unwrap()..]);
    }
    for (id, message) in messages {
        readers.assert_only_operators_read(&id).await;
        assert_eq!(readers.api.get(&format!("/runs/{id}")).await["error"]["message"], message);
    }
}
