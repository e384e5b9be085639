//! Looking at a source, a feed or a schedule before there is a job.

use longshore_model::DataSource;
use longshore_testkit::{Database, FileServer, PASSWORD, Port};
use serde_json::json;

use crate::client::{Api, DATA_DATE, each, text_of};
use crate::state::State;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_connection_test_says_what_is_wrong() {
    let (api, server, closed) = (Api::start(State::on(None).await, "").await, FileServer::sftp(), Port::reserve());
    let source = json!(DataSource { host_key: None, ..server.source_with_password() });
    let path = format!("/data-sources/{}", server.source.name);
    api.call("POST /data-sources", source.clone()).await.expect(201);
    assert_eq!(api.call(&format!("POST {path}/test"), json!({})).await.expect(200), json!({"ok": true}));
    let saved = api.get(&path).await;
    assert!(text_of(&saved["seenHostKey"]).starts_with("SHA256:"));
    let passed = json!({"ok": true, "hostKey": saved["seenHostKey"]});
    assert_eq!(api.call("POST /test-data-source", saved).await.expect(200), passed);

    for (key, value, code) in [
        ("password", json!("wrong"), "authentication"),
        ("port", json!(closed.number), "connection"),
        ("hostKey", json!(format!("SHA256:{}", "A".repeat(43))), "hostKey"),
    ] {
        let mut changed = source.clone();
        changed[key] = value;
        let reply = api.call("POST /test-data-source", changed).await;
        assert_eq!((&reply.expect(200)["ok"], &reply.expect(200)["error"]["code"]), (&json!(false), &json!(code)));
        assert!(!reply.text.contains(PASSWORD));
    }
}

#[tokio::test]
async fn a_file_is_found_guessed_previewed_and_loaded() {
    let api = Api::start(State::on(None).await, "").await;
    api.deliver("id;code\r\n1;007\r\n2;012\r\n");
    std::fs::create_dir(api.state.inbox().join("old")).unwrap();
    let first = api.get("/data-sources/inbox/files?limit=1").await;
    let second = api.get(&format!("/data-sources/inbox/files?limit=1&cursor={}", text_of(&first["nextCursor"]))).await;
    let mut paths = [text_of(each(&first, "path")[0]), text_of(each(&second, "path")[0])];
    paths.sort();
    assert_eq!(paths, ["/2025-12-24.csv", "/old"]);

    let guess = api.call("POST /guess", json!({"dataSource": "inbox", "path": paths[0]})).await.expect(200);
    let mut reader = guess["reader"].clone();
    reader["path"] = json!("/{TX_DATE}.csv");
    let preview = api.call("POST /preview", json!({"reader": reader, "dataDate": DATA_DATE})).await.expect(200);
    assert_eq!(preview["columns"], json!([{"name": "id", "type": "long"}, {"name": "code", "type": "string"}]));
    assert_eq!(preview["rows"], json!([["1", "007"], ["2", "012"]]));
    let missing = api.call("POST /preview", json!({"reader": reader})).await.expect(422);
    assert!(missing["code"] == "noFiles" && text_of(&missing["detail"]).contains("/2025-12-31.csv"), "{missing}");

    let writer = json!({"dataSource": "warehouse", "table": "orders", "createTable": true});
    api.add_job(json!({"reader": reader, "writer": writer})).await;
    api.run_until("succeeded").await;
    let tables = api.get("/data-sources/warehouse/tables").await;
    assert!(each(&tables, "name").contains(&&json!("orders")), "{tables}");
    api.call("GET /data-sources/warehouse/files", json!({})).await.expect(422);
    api.call("GET /data-sources/inbox/tables", json!({})).await.expect(422);
}

#[tokio::test]
async fn a_guess_fills_in_the_dates_of_its_path() {
    let api = Api::start(State::on(None).await, "").await;
    api.deliver("id;code\r\n1;007\r\n2;012\r\n");
    let mut request =
        json!({"dataSource": "inbox", "path": "/{TX_DATE}.csv", "dataDate": DATA_DATE, "entryFilter": ["*.a", "*.b"]});
    let reader = &api.call("POST /guess", request.clone()).await.expect(200)["reader"];
    assert_eq!((&reader["path"], &reader["fieldDelimiter"]), (&request["path"], &json!(";")));
    assert_eq!(reader["entryFilter"], request["entryFilter"]);
    request["path"] = json!("/{tx_date}.csv");
    assert_eq!(api.call("POST /guess", request).await.pointers(), ["/path"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_table_is_described_under_any_name_that_a_run_would_take() {
    let api = Api::start(State::on(None).await, "").await;
    let database = Database::postgres();
    database.sql("create table x_2025 (id varchar(9) not null, made date not null default now(), tags int[])");
    api.call("POST /data-sources", json!(database.source)).await.expect(201);
    let describe = async |table: &str| {
        let request = json!({"dataSource": database.source.name, "table": table, "dataDate": DATA_DATE});
        api.call("POST /describe-table", request).await
    };
    let columns = json!([
        {"name": "id", "sqlType": "character varying(9)", "type": "string", "required": true},
        {"name": "made", "sqlType": "date", "type": "date", "required": false},
        {"name": "tags", "sqlType": "integer[]", "type": null, "required": false},
    ]);
    for name in ["x_2025", "public.x_2025", "x_{TX_DATE:yyyy}"] {
        assert_eq!(describe(name).await.expect(200), json!({"exists": true, "columns": columns}), "{name}");
    }
    for name in ["X_2025", "elsewhere.x_2025", "it's \"odd\""] {
        assert_eq!(describe(name).await.expect(200), json!({"exists": false, "columns": []}), "{name}");
    }
    assert_eq!(describe(" ").await.pointers(), ["/table"]);
}

#[tokio::test]
async fn a_schedule_shows_its_next_times() {
    let api = Api::start(State::on(None).await, "").await;
    let mut request = json!({
        "schedule": {"type": "daily", "at": "02:30"}, "timezone": "Europe/Berlin", "after": "2026-03-28T00:00:00Z", "count": 3,
    });
    let times = api.call("POST /schedules/preview", request.clone()).await.expect(200);
    assert_eq!(times["times"], json!(["2026-03-28T01:30:00Z", "2026-03-29T01:00:00Z", "2026-03-30T00:30:00Z"]));
    request["count"] = json!(1001);
    assert_eq!(api.call("POST /schedules/preview", request).await.pointers(), ["/count"]);
    let nonsense = json!({"schedule": {"type": "cron", "expression": "every day"}});
    assert_eq!(api.call("POST /schedules/preview", nonsense).await.pointers(), ["/schedule/expression"]);
}
