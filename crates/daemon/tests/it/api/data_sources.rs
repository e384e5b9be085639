//! Data sources: their secrets, and the roots that confine local ones.

use std::fs;

use longshore_testkit::{FileServer, HOST, PASSWORD, temp_folder};
use serde_json::{Value, json};

use crate::client::{Api, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(
    a_secret_is_never_shown_and_stays_with_its_account,
    a_source_in_use_stays,
    a_source_in_use_keeps_its_type
);

/// Nothing connects to it.
fn bank(keys: Value) -> Value {
    let mut source = json!({"name": "银行", "type": "ftp", "host": HOST, "port": 2121, "username": "acme"});
    source.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    source
}

async fn a_secret_is_never_shown_and_stays_with_its_account(state: State) {
    let api = Api::start(state, "").await;
    let stored =
        async || api.state.store.source("银行").await.unwrap().source.password.map(|it| it.expose().to_owned());
    let with_password = bank(json!({"password": PASSWORD}));
    let created = api.call("POST /data-sources", with_password.clone()).await.expect(201);
    assert_eq!(created["secretsSet"], json!(["password"]));
    let dry_run = api.call("PUT /data-sources/银行?dryRun=true", bank(json!({"password": "new"}))).await.expect(200);
    assert_eq!(dry_run, json!({"changed": ["/password"]}));
    let refused = api.call("POST /data-sources", bank(json!({"password": [PASSWORD]}))).await.expect(422);
    let replaced = api.call("PUT /data-sources/银行", created.clone()).await.expect(200);
    assert_eq!(stored().await.as_deref(), Some(PASSWORD));
    for reply in [created, refused, replaced, api.get("/data-sources").await, api.get("/data-sources/银行").await] {
        assert!(!reply.to_string().contains(PASSWORD), "{reply}");
    }

    for change in
        [json!({"host": "localhost"}), json!({"port": 21}), json!({"username": "b"}), json!({"password": null})]
    {
        api.call("PUT /data-sources/银行", with_password.clone()).await.expect(200);
        api.call("PUT /data-sources/银行", bank(change.clone())).await.expect(200);
        assert_eq!(stored().await, None, "after {change}");
    }
}

async fn a_source_in_use_stays(state: State) {
    let api = Api::start(state, "").await;
    api.call("POST /data-sources", bank(json!({"name": "inbox"}))).await.expect(409);
    assert_eq!(api.call("PUT /data-sources/inbox", bank(json!({}))).await.pointers(), ["/name"]);
    api.call("PUT /data-sources/银行", bank(json!({}))).await.expect(404);
    api.add_job(json!({})).await;
    let refusal = api.call("DELETE /data-sources/inbox", json!({})).await;
    assert!(refusal.expect(409).to_string().contains("orders"));
    api.call("DELETE /jobs/orders", json!({})).await.expect(204);
    api.call("DELETE /data-sources/inbox", json!({})).await.expect(204);
    assert_eq!(each(&api.get("/data-sources").await, "name"), ["warehouse"]);
}

#[tokio::test]
async fn local_sources_stay_inside_the_roots() {
    let (api, outside) = (Api::start(State::on(None).await, "").await, temp_folder());
    let (home, inbox) = (api.state.home.path(), api.state.inbox());
    fs::write(outside.path().join("private.csv"), "1\n").unwrap();
    std::os::unix::fs::symlink(outside.path(), inbox.join("link")).unwrap();
    for folder in [outside.path(), home, &inbox.join(".."), &inbox.join("link"), &inbox.join("new/../..")] {
        let local = json!({"name": "other", "type": "local", "rootPath": folder});
        assert_eq!(api.call("POST /data-sources", local.clone()).await.pointers(), ["/rootPath"]);
        assert_eq!(api.call("POST /test-data-source", local).await.pointers(), ["/rootPath"]);
        let sqlite = json!({"name": "other", "type": "sqlite", "path": folder.join("longshore.db")});
        assert_eq!(api.call("POST /data-sources", sqlite).await.pointers(), ["/path"]);
    }

    let reader = json!({"dataSource": "inbox", "path": "/link/private.csv"});
    api.call("POST /preview", json!({"reader": reader})).await.expect(422);
    api.call("POST /guess", reader).await.expect(422);
    for path in ["/link", "/.."] {
        api.call(&format!("GET /data-sources/inbox/files?path={path}"), json!({})).await.expect(422);
    }
}

#[tokio::test]
async fn the_daemons_own_files_are_out_of_reach_even_inside_a_root() {
    let state = State::on(None).await;
    let (home, around) = (state.home.path().to_owned(), state.home.path().parent().unwrap().to_owned());
    let api = Api::start(state, &format!("local_roots = [{around:?}]")).await;
    api.call("POST /data-sources", json!({"name": "all", "type": "local", "rootPath": around})).await.expect(201);
    let folder = home.file_name().unwrap().display();
    for file in ["secret.key", "admin-credentials.txt", "longshore.toml"] {
        assert!(home.join(file).exists());
        let reader = json!({"dataSource": "all", "path": format!("/{folder}/{file}")});
        assert_eq!(api.call("POST /preview", json!({"reader": reader})).await.expect(422)["code"], "permission");
    }
}

#[tokio::test]
async fn an_archive_password_is_kept_and_never_shown() {
    let api = Api::start(State::on(None).await, "").await;
    let reader =
        |password: Value| json!({"reader": {"dataSource": "inbox", "path": "/a.zip", "archivePassword": password}});
    let saved = api.add_job(reader(PASSWORD.into())).await;
    let replaced = api.call("PUT /jobs/orders", saved.clone()).await.expect(200);
    assert_eq!(replaced["secretsSet"], json!(["archivePassword"]));
    let id = api.run_until("failed").await;
    for reply in [saved, replaced, api.get("/jobs").await, api.get(&format!("/runs/{id}/logs")).await] {
        assert!(!reply.to_string().contains(PASSWORD), "{reply}");
    }
    for file in fs::read_dir(api.state.home.path()).unwrap() {
        let path = file.unwrap().path();
        let content = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        assert!(!content.contains(PASSWORD), "it is in {}", path.display());
    }
    let cleared = api.call("PUT /jobs/orders", job_with(reader(Value::Null))).await.expect(200);
    assert_eq!(cleared["secretsSet"], json!([]));
}

async fn a_source_in_use_keeps_its_type(state: State) {
    let api = Api::start(state, "").await;
    api.add_job(json!({})).await;
    for line in ["PUT /data-sources/inbox?dryRun=true", "PUT /data-sources/inbox"] {
        assert_eq!(api.call(line, bank(json!({"name": "inbox"}))).await.expect(409)["jobs"], json!(["orders"]));
    }
    assert_eq!(api.get("/data-sources/inbox").await["type"], "local");
    api.call("PUT /data-sources/warehouse", bank(json!({"name": "warehouse"}))).await.expect(200);
}

#[tokio::test]
async fn only_a_key_that_can_be_read_replaces_the_stored_one() {
    let api = Api::start(State::on(None).await, "").await;
    let server = FileServer::sftp();
    let locked = json!(server.source_with_key(&["-t", "ed25519", "-a", "1"], "open sesame"));
    let path = format!("/data-sources/{}", text_of(&locked["name"]));
    let saved = api.call("POST /data-sources", locked.clone()).await.expect(201);
    let replace_key = async |key: &str| {
        let mut source = saved.clone();
        source["privateKey"] = key.into();
        api.call(&format!("PUT {path}"), source).await
    };
    let whole = text_of(&locked["privateKey"]);
    for unreadable in ["", " \n", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 me@example.com", &whole[..100]] {
        assert_eq!(replace_key(unreadable).await.pointers(), ["/privateKey"], "{unreadable}");
    }
    assert_eq!(replace_key(whole).await.expect(200)["secretsSet"], json!(["privateKey", "passphrase"]));
    let also_locked = json!(server.source_with_key(&["-t", "ed25519", "-a", "1"], "another"));
    assert_eq!(replace_key(text_of(&also_locked["privateKey"])).await.pointers(), ["/passphrase"]);

    let plain = json!(server.source_with_key(&["-t", "ed25519"], ""));
    assert_eq!(replace_key(text_of(&plain["privateKey"])).await.expect(200)["secretsSet"], json!(["privateKey"]));
    assert_eq!(api.call(&format!("POST {path}/test"), json!({})).await.expect(200), json!({"ok": true}));
}

#[tokio::test]
async fn a_test_tells_the_host_key_that_it_met() {
    let api = Api::start(State::on(None).await, "").await;
    let server = FileServer::sftp();
    let mut source = json!(server.source);
    let host_key = source["hostKey"].take();
    let passed = json!({"ok": true, "hostKey": host_key});
    assert_eq!(api.call("POST /test-data-source", source.clone()).await.expect(200), passed);
    api.call("POST /data-sources", source.clone()).await.expect(201);
    assert_eq!(api.call("POST /test-data-source", source.clone()).await.expect(200), passed);

    source["hostKey"] = "SHA256:other".into();
    assert_eq!(api.call("POST /test-data-source", source).await.expect(200)["error"]["hostKey"], host_key);
}
