//! Mending dirty records.

use longshore_model::{Commit, CommitPhase, Counts, DirtyRecord, ErrorCode, Outcome, Trigger};
use longshore_store::{Error, RetryAs};
use serde_json::{Value, json};

use crate::client::{Api, DATA_DATE, Reply, each, text_of};
use crate::state::{EVERYTHING, State, on_both_databases};

on_both_databases!(
    each_record_lands_once_in_the_columns_that_its_file_had,
    a_mended_job_takes_the_records_as_stored_and_erases_nothing,
    what_could_land_wrong_or_twice_is_refused,
    a_file_target_gets_a_file_of_its_own_for_the_first_runs_date,
    a_replay_in_doubt_keeps_its_records,
);

const FILE: &str = "/2025-12-24.csv";

fn job(columns: Value, writer: Value) -> Value {
    let mut job = json!({
        "name": "orders", "timezone": "UTC", "limits": {"dirtyRecords": 10},
        "reader": {"dataSource": "inbox", "path": "/{TX_DATE}.csv", "column": columns},
        "writer": {"dataSource": "warehouse", "table": "t", "createTable": true},
    });
    job["writer"].as_object_mut().unwrap().extend(writer.as_object().unwrap().clone());
    job
}

fn id_and_name() -> Value {
    json!([{"name": "id", "type": "long"}, {"name": "name"}])
}

fn rows(api: &Api, columns: &str) -> Vec<String> {
    let db = rusqlite::Connection::open(api.state.inbox().join("warehouse.db")).unwrap();
    let mut select = db.prepare(&format!("SELECT '' || {columns} FROM t ORDER BY id")).unwrap();
    select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

async fn ask(api: &Api, run: &str, records: &[(u64, &str)]) -> Reply {
    let records: Vec<_> = records.iter().map(|(line, raw)| json!({"file": FILE, "line": line, "raw": raw})).collect();
    api.call(&format!("POST /runs/{run}/replay"), json!({"records": Some(records).filter(|it| !it.is_empty())})).await
}

async fn replay(api: &Api, run: &str, records: &[(u64, &str)]) -> Value {
    api.wait_for(text_of(&ask(api, run, records).await.expect(202)["id"]), "succeeded").await
}

async fn each_record_lands_once_in_the_columns_that_its_file_had(state: State) {
    let api = Api::start(state, "").await;
    let mut columns = id_and_name();
    let more =
        json!([{"name": "f", "meta": "file"}, {"name": "l", "meta": "line"}, {"name": "d", "value": "{TX_DATE}"}]);
    columns.as_array_mut().unwrap().extend(more.as_array().unwrap().clone());
    api.call("POST /jobs", job(columns, json!({}))).await.expect(201);
    api.deliver(b"Report\nname;id\na;1\nb;O2\nc;3;3\nd;x\n\xff;5\n");
    let run = api.run_until("succeeded").await;

    let unchanged = replay(&api, &run, &[]).await;
    assert_eq!([&unchanged["recordsWritten"], &unchanged["recordsDirty"]], [0, 4]);
    let first = replay(&api, &run, &[(4, "\"b;b\";2"), (6, "d;4\ne;9")]).await;
    assert_eq!([&first["trigger"], &first["replayOf"], &first["dataDate"]], ["replay", &run, DATA_DATE]);
    let still_dirty = api.get(&format!("/runs/{}/dirty-records", text_of(&first["id"]))).await;
    assert!(text_of(&still_dirty["items"][0]["reason"]).contains("2 records"), "{still_dirty}");
    ask(&api, &run, &[(6, "d;4"), (4, "b;2")]).await.expect(409);
    ask(&api, text_of(&first["id"]), &[(6, "d;4")]).await.expect(409);
    let (one, other) = tokio::join!(ask(&api, &run, &[(6, "d;4")]), ask(&api, &run, &[(6, "d;4")]));
    assert_eq!(one.status + other.status, 202 + 409);
    let second = if one.status == 202 { one } else { other }.expect(202);
    api.wait_for(text_of(&second["id"]), "succeeded").await;

    let expected = ["1 a 3", "2 b;b 4", "4 d 6"].map(|row| format!("{row} {FILE} {DATA_DATE}"));
    assert_eq!(rows(&api, "concat_ws(' ', id, name, l, f, d)"), expected);
    let dirty = api.get(&format!("/runs/{run}/dirty-records")).await;
    assert_eq!(each(&dirty, "replayedBy"), [&first["id"], &Value::Null, &second["id"], &Value::Null]);
    assert_eq!(each(&api.get("/files").await, "runId"), [&run]);
    assert_eq!(api.get(&format!("/audit?object={run}")).await["items"][0]["action"], "replay");
}

async fn a_mended_job_takes_the_records_as_stored_and_erases_nothing(state: State) {
    let api = Api::start(state, "").await;
    let mut job = job(id_and_name(), json!({"writeMode": "overwrite", "preSql": ["DELETE FROM t"]}));
    api.call("POST /jobs", job.clone()).await.expect(201);
    api.deliver("id,name\n1,a\n2,b,extra\nx,c\n");
    let run = api.run_until("succeeded").await;
    job["reader"]["allowExtraFields"] = true.into();
    api.call("PUT /jobs/orders", job.clone()).await.expect(200);
    std::fs::remove_file(api.state.inbox().join(&FILE[1..])).unwrap();
    for _ in 0..2 {
        replay(&api, &run, &[]).await;
        assert_eq!(rows(&api, "name"), ["a", "b"]);
    }

    longshore_testkit::write_old_file(api.state.inbox().join("2025-12-25.csv"), "id,name\n7,z\nx,y\n");
    let later = api.call("POST /jobs/orders/runs", json!({"dataDate": "2025-12-25"})).await.expect(202);
    api.wait_for(text_of(&later["id"]), "succeeded").await;
    assert!(ask(&api, &run, &[(4, "3,c")]).await.expect(409)["detail"].to_string().contains("out of date"));
    job["writer"]["postSql"] = json!(["INSERT INTO history SELECT * FROM t"]);
    api.call("PUT /jobs/orders", job).await.expect(200);
    assert!(ask(&api, text_of(&later["id"]), &[]).await.expect(409)["detail"].to_string().contains("copied twice"));
}

async fn what_could_land_wrong_or_twice_is_refused(state: State) {
    let api = Api::start(state, "").await;
    api.call("POST /jobs", job(id_and_name(), json!({}))).await.expect(201);
    let long = "n".repeat(5000);
    api.deliver(format!("id,name\n1,a\nx,{long}\ny,b\n"));
    let run = api.run_until("succeeded").await;
    let stored = api.get(&format!("/runs/{run}/dirty-records")).await["items"][0].take();
    assert_eq!(stored["truncated"], true);
    assert_eq!(ask(&api, &run, &[]).await.pointers(), ["/records"]);
    assert_eq!(ask(&api, &run, &[(3, text_of(&stored["raw"]))]).await.pointers(), ["/records/0/raw"]);
    assert_eq!(ask(&api, &run, &[(2, "9,z")]).await.pointers(), ["/records/0"]);
    assert_eq!(ask(&api, &run, &[(4, "3,b"), (4, "3,b")]).await.pointers(), ["/records/1"]);
    replay(&api, &run, &[(3, &format!("2,{long}"))]).await;
    assert_eq!(rows(&api, "length(name)"), ["1", "5000"]);

    let reload = api.call("POST /jobs/orders/runs", json!({"dataDate": DATA_DATE, "reload": true})).await.expect(202);
    api.wait_for(text_of(&reload["id"]), "succeeded").await;
    ask(&api, &run, &[(4, "3,b")]).await.expect(409);
    ask(&api, &api.run_until("failed").await, &[]).await.expect(409);
    api.call("DELETE /jobs/orders", json!({})).await.expect(204);
    ask(&api, text_of(&reload["id"]), &[(4, "3,b")]).await.expect(409);
}

async fn a_file_target_gets_a_file_of_its_own_for_the_first_runs_date(state: State) {
    let api = Api::start(state, "").await;
    let reader = json!({"dataSource": "inbox", "path": FILE, "column": id_and_name()});
    let writer = json!({"dataSource": "inbox", "path": "/out/{TX_DATE}/a.csv", "writeMode": "overwrite"});
    api.add_job(json!({"reader": reader, "writer": writer, "limits": {"dirtyRecords": 1}})).await;
    api.deliver("id,name\n1,a\nx,b\n");
    let run = api.run_until("succeeded").await;
    api.deliver("id,name\n7,next day\n");
    let later = api.call("POST /jobs/orders/runs", json!({"dataDate": "2025-12-25"})).await.expect(202);
    api.wait_for(text_of(&later["id"]), "succeeded").await;

    api.wait_for(text_of(&ask(&api, &run, &[]).await.expect(202)["id"]), "failed").await;
    assert_eq!(replay(&api, &run, &[(3, "2,b")]).await["bytesRead"], 3);
    let written = ["a.csv", "a__2.csv"].map(|name| api.state.inbox().join(format!("out/{DATA_DATE}/{name}")));
    assert_eq!(written.map(|path| std::fs::read_to_string(path).unwrap()), ["1,a\n", "2,b\n"]);
}

async fn a_replay_in_doubt_keeps_its_records(state: State) {
    let store = &state.store;
    let run = state.queue(&state.add_job(json!({})).await, Trigger::Manual, 1).await;
    let lease = state.begin_one().await;
    store.save_dirty_records(&lease, "", &[DirtyRecord::new(FILE, 1, None, "why".into(), "x")], 10).await.unwrap();
    state.end(&lease, Outcome::Succeeded).await;
    let is_refused = async || matches!(store.replay_run(&run, None, None).await, Err(Error::Conflict(_)));

    let cancelled = store.replay_run(&run, None, Some("key")).await.unwrap();
    assert_eq!(store.replay_run(&run, None, Some("key")).await.unwrap().id, cancelled.id);
    assert!(is_refused().await);
    store.cancel_run(&cancelled.id).await.unwrap();
    let replay = store.replay_run(&run, None, None).await.unwrap();
    assert!(matches!(store.retry_run(&cancelled.id, RetryAs::default(), None).await, Err(Error::Conflict(_))));

    let lease = state.begin_one().await;
    let phase = CommitPhase::Committing;
    let commit = Commit {
        unit: String::new(),
        phase,
        intent: Value::Null,
        files: vec![],
        counts: Counts::default(),
        ledger: None,
    };
    assert!(store.save_commit(&lease, &commit).await.unwrap());
    state.end(&lease, Outcome::Failed(ErrorCode::CommitUnknown.because("no answer"))).await;
    assert!(is_refused().await);
    store.retry_run(&replay.id, RetryAs { committed: Some(true), mode: None }, None).await.unwrap();
    assert_eq!(store.dirty_records(&run, &EVERYTHING).await.unwrap().items[0].replayed_by, Some(replay.id));
}
