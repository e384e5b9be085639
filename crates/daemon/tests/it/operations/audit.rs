//! Who did what.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::client::{Api, Reply, USER_PASSWORD, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(changes_commands_and_logins_are_on_record, a_job_can_go_back_to_a_version);

fn lines(log: &Value) -> Vec<String> {
    let line = |entry: &Value| format!("{} {}", text_of(&entry["action"]), text_of(&entry["object"]));
    log["items"].as_array().unwrap().iter().rev().map(line).collect()
}

async fn changes_commands_and_logins_are_on_record(state: State) {
    let api = Api::start(state, "").await;
    let token = api.add_user("li", "operator").await;
    api.state.advance(TimeDelta::days(1));
    let as_li = async |line: &str, body: Value| Reply::to(api.anonymous(line).bearer_auth(&token).json(&body)).await;
    let mut job = job_with(json!({"limits": {"dirtyRecords": 1}}));
    job["reader"]["archivePassword"] = "first-sesame".into();
    as_li("POST /jobs", job.clone()).await.expect(201);
    job["limits"]["dirtyRecords"] = 7.into();
    job["reader"]["archivePassword"] = "second-sesame".into();
    for _ in 0..2 {
        as_li("PUT /jobs/orders", job.clone()).await.expect(200);
    }
    as_li("PUT /jobs/orders", job_with(json!({"after": ["nobody"]}))).await.expect(422);
    let run = as_li("POST /jobs/orders/runs", json!({})).await.expect(202);
    let run = format!("runs/{}", text_of(&run["id"]));
    api.wait_for(&run[5..], "failed").await;
    as_li(&format!("POST /{run}/dismiss"), json!({})).await.expect(204);
    as_li(&format!("GET /{run}/dirty-records?format=csv"), json!({})).await.expect(200);
    as_li(&format!("POST /{run}/retry"), json!({})).await.expect(202);
    as_li("POST /jobs/orders/pause", json!({})).await.expect(200);
    for (name, password) in [("li", "wrong"), ("li", USER_PASSWORD), ("=1+1", "wrong")] {
        let login = api.anonymous("POST /login").header("X-Requested-With", "test");
        Reply::to(login.json(&json!({"name": name, "password": password}))).await;
    }

    let log = api.get("/audit?user=li").await;
    let expected = format!(
        "create jobs/orders,update jobs/orders,run {run},dismiss {run},downloadDirtyRecords {run},retry {run},\
         pause jobs/orders,failedLogin users/li,login users/li"
    );
    assert_eq!(lines(&log).join(","), expected);
    let update = &log["items"][7];
    let changes = json!([
        {"pointer": "/reader/archivePassword", "from": null, "to": null},
        {"pointer": "/limits/dirtyRecords", "from": 1, "to": 7},
    ]);
    assert_eq!([&update["changes"], &update["address"]], [&changes, &json!(longshore_testkit::HOST)]);
    assert!(each(&api.get("/tokens").await, "id").contains(&&update["token"]));
    assert_eq!(lines(&api.get("/audit?object=orders").await).len(), 7);
    assert_eq!(lines(&api.get("/audit?from=2026-01-02&to=2026-01-02T00:00:00Z").await).len(), 10);
    assert!(lines(&api.get("/audit?to=2026-01-01").await).contains(&"create users/li".to_owned()));
    assert_eq!(Reply::to(api.admin("GET /audit?from=soon")).await.pointers(), ["/from"]);

    let csv = Reply::to(api.admin("GET /audit?format=csv")).await.text;
    assert!(csv.contains(",'=1+1,") && csv.contains("/password"), "{csv}");
    assert!(["sesame", "argon2", USER_PASSWORD, &token].iter().all(|secret| !csv.contains(secret)), "{csv}");
    while api.state.store.forget_audit_before(api.state.clock.now()).await.unwrap() > 0 {}
    assert_eq!(lines(&api.get("/audit").await).len(), 10);
}

async fn a_job_can_go_back_to_a_version(state: State) {
    let api = Api::start(state, "").await;
    api.add_job(json!({"description": "of an earlier job"})).await;
    api.call("DELETE /jobs/orders", json!({})).await.expect(204);
    api.add_job(json!({"description": "first"})).await;
    api.call("PUT /jobs/orders", job_with(json!({"description": "second"}))).await.expect(200);
    api.add_job(json!({"name": "sales", "renamedFrom": "orders", "description": "second"})).await;

    let history = api.get("/jobs/sales/history").await;
    assert_eq!(each(&history, "action"), ["rename", "update", "create"]);
    let restored = api.call("PUT /jobs/sales", history["items"][1]["earlierJob"].clone()).await.expect(200);
    assert_eq!(restored["description"], "first");
}
