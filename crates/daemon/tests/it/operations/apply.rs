//! Many objects as one whole.

use serde_json::{Value, json};

use crate::client::{Api, DATA_DATE, Reply, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(all_lands_or_nothing, a_prune_deletes_only_the_projects_own, a_renamed_job_keeps_all_that_it_had);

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
