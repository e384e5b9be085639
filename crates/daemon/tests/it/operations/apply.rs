//! Many objects as one whole.

use serde_json::{Value, json};

use crate::client::{Api, DATA_DATE, Reply, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(
    all_lands_or_nothing,
    a_prune_deletes_only_the_projects_own,
    a_change_of_project_is_an_update_on_record,
    a_renamed_job_keeps_all_that_it_had,
    secrets_go_with_a_renamed_job_and_not_with_its_name,
    a_jobs_loaded_files_follow_its_renames,
    an_exports_loaded_dates_follow_its_renames
);

fn named(name: &str, after: &[&str]) -> Value {
    job_with(json!({"name": name, "after": after}))
}

async fn names(api: &Api, list: &str) -> String {
    each(&api.get(list).await, "name").into_iter().map(text_of).collect::<Vec<_>>().join(" ")
}

async fn all_lands_or_nothing(state: State) {
    let api = Api::start(state, "").await;
    let source = json!({"name": "far", "type": "ftp", "host": "ftp.example.com", "password": "sesame"});
    let mut request = json!({"calendars": [{"name": "cn"}], "dataSources": [source]});
    request["jobs"] = json!([named("fine", &[]), named("a", &["b"]), named("b", &["a"])]);
    assert_eq!(api.call("POST /apply", request.clone()).await.pointers(), ["/jobs/1/after"]);
    request["jobs"][2] = job_with(json!({"name": "b", "tags": ["bank"], "expect": {"by": "09:00", "calendar": "cn"}}));
    request["dryRun"] = true.into();
    assert_eq!(each(&api.call("POST /apply", request.clone()).await.expect(200), "action"), ["create"; 5]);
    assert_eq!([names(&api, "/calendars").await, names(&api, "/jobs").await], ["", ""]);
    assert_eq!(api.get("/audit?user=admin").await["items"], json!([]));

    request["dryRun"] = false.into();
    let operator = api.add_user("li", "operator").await;
    Reply::to(api.anonymous("POST /apply").bearer_auth(operator).json(&request)).await.expect(403);
    api.call("POST /apply", request.clone()).await.expect(200);
    request["dataSources"][0].as_object_mut().unwrap().remove("password");
    assert_eq!(each(&api.call("POST /apply", request).await.expect(200), "action"), ["unchanged"; 5]);
    assert_eq!(names(&api, "/jobs?tag=bank").await, "b");
}

async fn a_prune_deletes_only_the_projects_own(state: State) {
    let api = Api::start(state, "").await;
    let apply = async |project: &str, jobs: Value| {
        api.call("POST /apply", json!({"project": project, "prune": true, "jobs": jobs})).await
    };
    apply("ours", json!([named("a", &[]), named("b", &["a"]), named("c", &[])])).await.expect(200);
    apply("theirs", json!([named("d", &[])])).await.expect(200);
    api.add_job(json!({"name": "by-hand", "after": ["c"]})).await;
    assert_eq!(apply("ours", json!([named("new", &[])])).await.expect(409)["jobs"], json!(["by-hand"]));
    assert_eq!(names(&api, "/jobs").await, "a b by-hand c d");
    let pruned = apply("ours", json!([named("c", &[])])).await.expect(200);
    assert_eq!(each(&pruned, "action"), ["unchanged", "delete", "delete"]);
    assert_eq!(names(&api, "/jobs").await, "by-hand c d");
    assert_eq!(api.call("POST /apply", json!({"prune": true})).await.pointers(), ["/prune"]);
}

async fn a_change_of_project_is_an_update_on_record(state: State) {
    let api = Api::start(state, "").await;
    let apply = async |project: Option<&str>, dry_run: bool| {
        let mut request = json!({"project": project, "dryRun": dry_run, "calendars": [{"name": "cn"}]});
        request["dataSources"] = json!([{"name": "far", "type": "ftp", "host": "ftp.example.com"}]);
        request["jobs"] = json!([named("a", &[])]);
        api.call("POST /apply", request).await.expect(200)
    };
    let adopted = json!([{"pointer": "/project", "from": null, "to": "ours"}]);
    let passed = json!([{"pointer": "/project", "from": "ours", "to": "theirs"}]);
    apply(None, false).await;
    for (project, dry_run, changes) in
        [("ours", false, &adopted), ("theirs", true, &passed), ("theirs", false, &passed)]
    {
        let reply = apply(Some(project), dry_run).await;
        assert_eq!(each(&reply, "action"), ["update"; 3]);
        assert_eq!(each(&reply, "changes"), [changes; 3]);
    }
    for project in [Some("theirs"), None] {
        assert_eq!(each(&apply(project, false).await, "action"), ["unchanged"; 3]);
    }
    for object in ["calendars/cn", "data-sources/far", "jobs/a"] {
        let log = api.get(&format!("/audit?object={object}")).await;
        assert_eq!(each(&log, "action"), ["update", "update", "create"]);
        assert_eq!(each(&log, "changes")[..2], [&passed, &adopted]);
    }
}

async fn a_renamed_job_keeps_all_that_it_had(state: State) {
    let api = Api::start(state, "").await;
    let mut job = job_with(json!({"tags": ["bank"]}));
    job["reader"]["onlyNew"] = true.into();
    job["reader"]["archivePassword"] = "sesame".into();
    api.call("POST /apply", json!({"project": "ours", "jobs": [job]})).await.expect(200);
    api.add_job(json!({"name": "follower", "after": ["orders"], "schedule": {"type": "daily", "at": "09:00"}})).await;
    api.deliver("1\n");
    let run = api.run_until("succeeded").await;

    job["name"] = "订单".into();
    job["renamedFrom"] = "orders".into();
    job["reader"].as_object_mut().unwrap().remove("archivePassword");
    for action in ["rename", "unchanged"] {
        let reply = api.call("POST /apply", json!({"project": "ours", "prune": true, "jobs": [job]})).await;
        assert_eq!(each(&reply.expect(200), "action"), [action]);
    }
    let renamed = api.get("/jobs/订单").await;
    assert_eq!([&renamed["secretsSet"][0], &renamed["followedBy"][0]], ["archivePassword", "follower"]);
    assert_eq!([&renamed["lastRun"]["id"], &renamed["lastRun"]["job"]], [&run, "订单"]);
    assert_eq!(api.get("/jobs/follower").await["after"], json!(["订单"]));
    assert_eq!(each(&api.get("/runs?tag=bank").await, "id"), [&run]);
    assert_eq!(each(&api.get("/files?job=订单").await, "job"), ["订单"]);
    let again = api.call("POST /jobs/订单/runs", json!({"dataDate": DATA_DATE})).await.expect(202);
    assert_eq!(api.wait_for(text_of(&again["id"]), "succeeded").await["filesSkipped"], 1);

    api.add_job(json!({})).await;
    assert_eq!(api.call("POST /apply", json!({"jobs": [job]})).await.pointers(), ["/jobs/0/renamedFrom"]);
}

async fn secrets_go_with_a_renamed_job_and_not_with_its_name(state: State) {
    let api = Api::start(state, "").await;
    let mut job = job_with(json!({}));
    job["reader"]["archivePassword"] = "sesame".into();
    api.call("POST /jobs", job).await.expect(201);
    let renamed = |name: &str, former: &str| job_with(json!({"name": name, "renamedFrom": former}));
    let secrets = async |name: &str| api.get(&format!("/jobs/{name}")).await["secretsSet"].clone();

    let request = json!({"jobs": [named("orders", &[]), renamed("sales", "orders"), renamed("copy", "orders")]});
    for actions in [["create", "rename", "create"], ["unchanged"; 3]] {
        assert_eq!(each(&api.call("POST /apply", request.clone()).await.expect(200), "action"), actions);
        assert_eq!(secrets("sales").await, json!(["archivePassword"]));
        assert_eq!([secrets("orders").await, secrets("copy").await], [json!([]), json!([])]);
    }

    let request = json!({"jobs": [renamed("trade", "sales"), renamed("sales", "orders")]});
    assert_eq!(each(&api.call("POST /apply", request).await.expect(200), "action"), ["rename"; 2]);
    assert_eq!([secrets("trade").await, secrets("sales").await], [json!(["archivePassword"]), json!([])]);
}

async fn a_jobs_loaded_files_follow_its_renames(state: State) {
    let api = Api::start(state, "").await;
    api.deliver("1\n");
    let load = async |name: &str, former: Option<&str>, constant: &str| {
        let writer = json!({"dataSource": "warehouse", "table": "t", "createTable": true});
        let mut job = job_with(json!({"name": name, "renamedFrom": former, "writer": writer}));
        job["reader"]["onlyNew"] = true.into();
        job["reader"]["column"] = json!([{"name": "n", "type": "long", "index": 0}, {"name": "c", "value": constant}]);
        api.call("POST /apply", json!({"jobs": [job]})).await.expect(200);
        let run = api.call(&format!("POST /jobs/{name}/runs"), json!({"dataDate": DATA_DATE})).await.expect(202);
        api.wait_for(text_of(&run["id"]), "succeeded").await["recordsWritten"].clone()
    };
    assert_eq!(load("orders", None, "a").await, 1);
    assert_eq!(load("sales", Some("orders"), "b").await, 0);
    assert_eq!(load("trade", Some("sales"), "c").await, 0);
    // A job that takes the old name is another job.
    assert_eq!(load("orders", None, "d").await, 1);
}

async fn an_exports_loaded_dates_follow_its_renames(state: State) {
    let api = Api::start(state, "").await;
    let path = api.state.inbox().join("shop.db");
    let shop = || rusqlite::Connection::open(&path).unwrap();
    shop().execute_batch("create table out (n integer)").unwrap();
    api.call("POST /data-sources", json!({"name": "shop", "type": "sqlite", "path": path})).await.expect(201);
    let export = async |name: &str, former: Option<&str>, number: u32, state: &str| {
        let job = job_with(json!({
            "name": name,
            "renamedFrom": former,
            "reader": {"dataSource": "shop", "query": format!("select {number} as n")},
            "writer": {"dataSource": "shop", "table": "out"},
        }));
        api.call("POST /apply", json!({"jobs": [job]})).await.expect(200);
        let run = api.call(&format!("POST /jobs/{name}/runs"), json!({"dataDate": DATA_DATE})).await.expect(202);
        api.wait_for(text_of(&run["id"]), state).await["error"]["code"].clone()
    };
    export("orders", None, 1, "succeeded").await;
    assert_eq!(export("sales", Some("orders"), 2, "failed").await, "alreadyLoaded");
    assert_eq!(export("trade", Some("sales"), 3, "failed").await, "alreadyLoaded");
    assert_eq!(export("trade", None, 4, "failed").await, "alreadyLoaded");

    // Neither a job that takes the old name nor a copy with a stale key is the first job.
    export("orders", None, 5, "succeeded").await;
    assert_eq!(each(&api.get("/files?job=orders").await, "path"), [&json!(format!("/query/orders~2/{DATA_DATE}"))]);
    Reply::to(api.admin("DELETE /jobs/orders")).await.expect(204);
    export("copy", Some("orders"), 6, "succeeded").await;

    // As after a lost state, where only the key and the target's ledger are left.
    Reply::to(api.admin("DELETE /jobs/trade")).await.expect(204);
    assert_eq!(export("trade", Some("orders"), 7, "failed").await, "alreadyLoaded");
    let landed: String = shop().query_row("select group_concat(n) from out", [], |row| row.get(0)).unwrap();
    assert_eq!(landed, "1,5,6");
}
