//! What callers are told while the state database can't be used.

use longshore_testkit::{Database, Direction, Proxy, eventually_async};
use serde_json::json;

use crate::client::{Api, Reply, config_of, job_with, text_of};
use crate::state::State;

async fn readiness(api: &Api) -> Reply {
    Reply::to(api.bare("GET /readyz")).await
}

async fn becomes_ready(api: &Api) {
    eventually_async("it is ready", async || (readiness(api).await.status == 200).then_some(())).await;
}

/// A write and `/readyz` both name the cause, while the process stays healthy.
async fn reports(api: &Api, cause: &str) {
    let write = api.call("POST /jobs", job_with(json!({"name": "refused"}))).await;
    for reply in [write, readiness(api).await] {
        assert!(text_of(&reply.expect(503)["detail"]).contains(cause), "{}", reply.text);
        assert_eq!(reply.header("retry-after"), "5");
    }
    assert_eq!(Reply::to(api.bare("GET /healthz")).await.status, 200);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_database_that_is_down() {
    let api = Api::start(State::on(Some(Database::private_postgres(&[]))).await, "").await;
    let database = api.state.postgres.as_ref().unwrap();
    database.stop();
    reports(&api, "doesn't answer").await;
    database.restart();
    becomes_ready(&api).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_database_that_is_frozen() {
    let state = State::on(Some(Database::postgres())).await;
    let database = state.postgres.as_ref().unwrap();
    let proxy = Proxy::to(&database.source);
    let [direct, proxied] = [&database.source, &proxy.source].map(|source| format!(":{}/", source.port()));
    let mut config = config_of(&state, "");
    config.database_url = Some(database.url().replace(&direct, &proxied).into());
    let api = Api::start_with(state, config).await;
    becomes_ready(&api).await;
    proxy.stall_after(Direction::ToServer, 1);
    eventually_async("the link is silent", async || (proxy.faults() > 0).then_some(())).await;
    reports(&api, "doesn't answer").await;
    proxy.resume();
    becomes_ready(&api).await;
    api.add_job(json!({})).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_disk_that_is_too_full_for_a_request_but_not_for_the_probe() {
    let api = Api::start(State::on(Some(Database::postgres())).await, "").await;
    let database = api.state.postgres.as_ref().unwrap();
    database.sql(
        "CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
         CREATE TRIGGER no_space BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION no_space()",
    );
    reports(&api, "disk is full").await;
    api.get("/jobs").await;
    database.sql("DROP TRIGGER no_space ON jobs");
    becomes_ready(&api).await;
    api.add_job(json!({})).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_sqlite_file_that_another_program_has_locked() {
    let api = Api::start(State::on(None).await, "").await;
    let other = rusqlite::Connection::open(api.state.home.path().join("longshore.db")).unwrap();
    other.execute_batch("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE").unwrap();
    reports(&api, "another program has locked").await;
    other.execute_batch("ROLLBACK").unwrap();
    becomes_ready(&api).await;
    api.add_job(json!({})).await;
}
