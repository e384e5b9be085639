//! Users, tokens, and the first admin.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use chrono::TimeDelta;
use longshore_daemon::config::Config;
use serde_json::json;

use crate::client::{ADMIN_TOKEN, Api, Reply, USER_PASSWORD, config_of, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(
    users_are_checked_and_an_admin_always_remains,
    an_admin_who_can_log_in_always_remains,
    a_user_whom_an_alert_rule_names_stays,
    a_token_has_its_users_role_until_it_ends,
    the_first_start_writes_credentials_for_the_owner_alone,
);

async fn status_with(api: &Api, token: &str, line: &str) -> u16 {
    Reply::to(api.anonymous(line).bearer_auth(token)).await.status
}

async fn users_are_checked_and_an_admin_always_remains(state: State) {
    let api = Api::start(state, "").await;
    api.add_user("值班", "viewer").await;
    assert_eq!(api.get("/users/值班").await, json!({"name": "值班", "email": "值班@example.com", "role": "viewer"}));
    api.call("POST /users", json!({"name": "值班", "role": "admin"})).await.expect(409);
    for (user, pointer) in [
        (json!({"name": "a b", "role": "viewer"}), "/name"),
        (json!({"name": "a", "role": "root"}), "/role"),
        (json!({"name": "a", "role": "viewer", "password": "short"}), "/password"),
        (json!({"name": "a", "role": "viewer", "email": "a@example.com\r\nBcc: b@example.com"}), "/email"),
    ] {
        assert_eq!(api.call("POST /users", user).await.pointers(), [pointer]);
    }

    api.call("PUT /users/admin", json!({"role": "viewer"})).await.expect(409);
    api.call("DELETE /users/admin", json!({})).await.expect(409);
    let hash = async || api.state.store.account("值班").await.unwrap().unwrap().password_hash;
    let first_hash = hash().await.unwrap();
    assert!(first_hash.starts_with("$argon2id$") && !first_hash.contains(USER_PASSWORD));
    api.call("PUT /users/值班", json!({"role": "operator"})).await.expect(200);
    assert_eq!(hash().await, Some(first_hash));
    api.call("PUT /users/值班", json!({"role": "operator", "password": null})).await.expect(200);
    assert_eq!(hash().await, None);
    api.call("DELETE /users/值班", json!({})).await.expect(204);
    assert_eq!(each(&api.get("/users").await, "name"), ["admin"]);
}

async fn a_token_has_its_users_role_until_it_ends(state: State) {
    let api = Api::start(state, "").await;
    let lasting = api.add_user("ana", "viewer").await;
    let brief = api.call("POST /tokens", json!({"user": "ana", "name": "ci", "expiresIn": "1h"})).await.expect(201);
    let revoked = api.call("POST /tokens", json!({"user": "ana"})).await.expect(201);
    assert_eq!(api.call("POST /tokens", json!({"user": "nobody"})).await.pointers(), ["/user"]);
    let kept = format!("{} {:?}", api.get("/tokens").await, api.state.column("SELECT digest FROM tokens"));
    assert!(!kept.contains(&lasting), "{kept}");

    assert_eq!(status_with(&api, &lasting, "GET /users").await, 403);
    api.call("PUT /users/ana", json!({"role": "admin"})).await.expect(200);
    for token in [&lasting, text_of(&brief["token"]), text_of(&revoked["token"])] {
        assert_eq!(status_with(&api, token, "GET /users").await, 200);
    }

    api.call(&format!("DELETE /tokens/{}", text_of(&revoked["id"])), json!({})).await.expect(204);
    assert_eq!(status_with(&api, text_of(&revoked["token"]), "GET /me").await, 401);
    api.state.advance(TimeDelta::hours(1));
    assert_eq!(status_with(&api, text_of(&brief["token"]), "GET /me").await, 401);
    api.call("DELETE /users/ana", json!({})).await.expect(204);
    api.add_user("ana", "admin").await;
    assert_eq!(status_with(&api, &lasting, "GET /me").await, 401);
}

async fn the_first_start_writes_credentials_for_the_owner_alone(state: State) {
    let unset = Config { admin_token: None, ..config_of(&state, "") };
    let api = Api::start_with(state, unset.clone()).await;
    let (path, text) = (unset.credentials_file(), fs::read_to_string(unset.credentials_file()).unwrap());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    let value = |label: &str| text.lines().find_map(|line| line.strip_prefix(label)).unwrap();
    let log_in = async |api: &Api, password: &str| {
        let login = json!({"name": "admin", "password": password});
        Reply::to(api.anonymous("POST /login").header("X-Requested-With", "test").json(&login)).await.status
    };
    assert_eq!(status_with(&api, value("token: "), "GET /users").await, 200);
    assert_eq!(log_in(&api, value("password: ")).await, 200);
    fs::remove_file(&path).unwrap();

    let api = Api::start(api.stop().await, "admin_password = 'set by the operator'").await;
    assert_eq!(status_with(&api, ADMIN_TOKEN, "GET /users").await, 200);
    assert_eq!((log_in(&api, value("password: ")).await, log_in(&api, "set by the operator").await), (401, 200));

    let api = Api::start_with(api.stop().await, unset).await;
    assert_eq!(status_with(&api, ADMIN_TOKEN, "GET /users").await, 401);
    assert!(!path.exists());
}

async fn a_user_whom_an_alert_rule_names_stays(state: State) {
    let api = Api::start(state, "").await;
    api.add_user("ana", "viewer").await;
    let alerts = json!([{"on": ["success"], "recipients": ["admin", "ana"], "channels": ["inApp"]}]);
    api.add_job(json!({"alerts": alerts})).await;
    api.add_job(json!({"name": "ana"})).await;
    let refusal = api.call("DELETE /users/ana", json!({})).await.expect(409);
    assert!(refusal["jobs"] == json!(["orders"]) && text_of(&refusal["detail"]).contains("`orders`"), "{refusal}");
    api.call("PUT /jobs/orders", job_with(json!({}))).await.expect(200);
    api.call("DELETE /users/ana", json!({})).await.expect(204);
}

async fn an_admin_who_can_log_in_always_remains(state: State) {
    let api = Api::start(state, "").await;
    api.call("POST /users", json!({"name": "robot", "role": "admin"})).await.expect(201);
    api.call("DELETE /users/admin", json!({})).await.expect(409);
    api.call("PUT /users/admin", json!({"role": "operator"})).await.expect(409);
    let without_password = json!({"role": "admin", "password": null});
    api.call("PUT /users/admin", without_password.clone()).await.expect(409);
    api.add_user("ana", "admin").await;
    api.call("PUT /users/admin", without_password).await.expect(200);
    api.call("DELETE /users/ana", json!({})).await.expect(409);
    api.call("DELETE /users/robot", json!({})).await.expect(204);
}

#[tokio::test]
async fn a_password_that_the_next_start_replaces_is_flagged() {
    let api = Api::start(State::on(None).await, "admin_password = 'set by the operator'").await;
    api.add_user("ana", "admin").await;
    assert_eq!(each(&api.get("/users").await, "passwordIsConfigured"), [&json!(true), &json!(null)]);
    let me = api.get("/me").await;
    assert_eq!(api.call("PUT /users/admin", me).await.expect(200)["passwordIsConfigured"], true);
}
