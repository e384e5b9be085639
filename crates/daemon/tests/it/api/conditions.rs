//! Requests that race or are repeated.

use chrono::TimeDelta;
use futures_util::future::join_all;
use longshore_testkit::HOST;
use serde_json::{Value, json};

use crate::client::{Api, Reply, USER_PASSWORD, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(
    of_editors_with_one_copy_only_one_saves,
    a_repeated_create_makes_one_object,
    a_repeated_token_request_leaves_one_token_that_works,
);

/// For each list, an object to create in it, and a key that can be edited.
fn objects() -> [(&'static str, Value, &'static str); 3] {
    [
        ("/jobs", job_with(json!({})), "description"),
        ("/data-sources", json!({"name": "bank", "type": "ftp", "host": HOST, "password": "first"}), "password"),
        ("/users", json!({"name": "ana", "role": "viewer"}), "email"),
    ]
}

async fn call_with(api: &Api, line: &str, (header, value): (&str, &str), body: &Value) -> Reply {
    Reply::to(api.admin(line).header(header, value).json(body)).await
}

async fn tag_of(api: &Api, path: &str) -> String {
    Reply::to(api.admin(&format!("GET {path}"))).await.header("etag").to_owned()
}

async fn of_editors_with_one_copy_only_one_saves(state: State) {
    let api = Api::start(state, "").await;
    for (list, object, key) in objects() {
        let path = format!("{list}/{}", text_of(&object["name"]));
        let first = api.call(&format!("POST {list}"), object.clone()).await.header("etag").to_owned();
        assert_eq!(tag_of(&api, &path).await, first);
        let edit = async |tag: &str, number: u32| {
            let mut edited = object.clone();
            edited[key] = format!("editor{number}@example.com").into();
            call_with(&api, &format!("PUT {path}"), ("If-Match", tag), &edited).await
        };

        let replies = join_all((0..4).map(|number| edit(&first, number))).await;
        let (saved, stale): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
        assert_eq!(saved.len(), 1, "{path}");
        stale.iter().for_each(|reply| drop(reply.expect(412)));
        let second = tag_of(&api, &path).await;
        assert_eq!(saved[0].header("etag"), second);
        call_with(&api, &format!("DELETE {path}"), ("If-Match", &first), &json!({})).await.expect(412);

        let through_a_proxy = format!("{first}, W/{}-gzip\"", second.trim_end_matches('"'));
        edit(&through_a_proxy, 4).await.expect(200);
        edit("", 5).await.expect(412);
        edit("*", 5).await.expect(200);
        let last = tag_of(&api, &path).await;
        call_with(&api, &format!("DELETE {path}"), ("If-Match", &last), &json!({})).await.expect(204);
    }
}

#[tokio::test]
async fn pausing_or_running_a_job_makes_no_copy_stale() {
    let api = Api::start(State::on(None).await, "").await;
    api.add_job(json!({})).await;
    let tag = tag_of(&api, "/jobs/orders").await;
    api.call("POST /jobs/orders/pause", json!({})).await.expect(200);
    api.run_until("failed").await;
    assert_eq!(tag_of(&api, "/jobs/orders").await, tag);
}

async fn a_repeated_create_makes_one_object(state: State) {
    let api = Api::start(state, "").await;
    let other_admin = api.add_user("bo", "admin").await;
    for (list, object, _) in objects() {
        let line = format!("POST {list}");
        let replies = join_all((0..3).map(|_| call_with(&api, &line, ("Idempotency-Key", "k1"), &object))).await;
        assert!(replies.iter().all(|reply| reply.expect(201) == replies[0].expect(201)));

        call_with(&api, &line, ("Idempotency-Key", "k2"), &object).await.expect(409);
        let by_another = api.anonymous(&line).bearer_auth(&other_admin).header("Idempotency-Key", "k1");
        Reply::to(by_another.json(&object)).await.expect(409);
        let mut renamed = object.clone();
        renamed["name"] = "second".into();
        call_with(&api, &line, ("Idempotency-Key", "k1"), &renamed).await.expect(422);
        api.call(&format!("GET {list}/second"), json!({})).await.expect(404);
    }
}

#[tokio::test]
async fn a_create_can_be_repeated_after_its_only_time_has_passed() {
    let api = Api::start(State::on(None).await, "").await;
    let job = job_with(json!({"schedule": {"type": "once", "at": "2026-01-01T00:01:00"}}));
    call_with(&api, "POST /jobs", ("Idempotency-Key", "k"), &job).await.expect(201);
    api.state.advance(TimeDelta::minutes(2));
    call_with(&api, "POST /jobs", ("Idempotency-Key", "k"), &job).await.expect(201);
}

async fn a_repeated_token_request_leaves_one_token_that_works(state: State) {
    let api = Api::start(state, "").await;
    let request = json!({"name": "ci"});
    let lost = call_with(&api, "POST /tokens", ("Idempotency-Key", "k"), &request).await.expect(201);
    let received = call_with(&api, "POST /tokens", ("Idempotency-Key", "k"), &request).await.expect(201);
    assert_eq!(each(&api.get("/tokens").await, "id"), [&received["id"]]);
    for (token, status) in [(lost, 401), (received, 200)] {
        Reply::to(api.anonymous("GET /me").bearer_auth(text_of(&token["token"]))).await.expect(status);
    }
}

#[tokio::test]
async fn a_tab_that_shows_another_user_is_turned_away() {
    let api = Api::start(State::on(None).await, "").await;
    api.call("POST /users", json!({"name": "值@a", "role": "viewer", "password": USER_PASSWORD})).await.expect(201);
    let login = json!({"name": "值@a", "password": USER_PASSWORD});
    let login = Reply::to(api.anonymous("POST /login").header("X-Requested-With", "test").json(&login)).await;
    let cookie = login.header("set-cookie").split(';').next().unwrap();
    for (shown, status) in [("%E5%80%BC%40a", 200), ("admin", 401)] {
        let request = api.anonymous("GET /notifications").header("cookie", cookie);
        Reply::to(request.header("Longshore-Expected-User", shown)).await.expect(status);
    }
}
