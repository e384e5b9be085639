use std::fs;
use std::os::unix::fs::PermissionsExt;

use longshore_store::{Clock, Location, Store};
use longshore_testkit::{eventually_async, temp_folder};

use crate::state::{State, on_both_databases};

on_both_databases!(only_its_own_key_opens_it, a_newer_schema_is_refused, one_daemon_leads);

async fn refusal(state: &State) -> String {
    Store::open(&state.location, &state.key_file(), Clock::system()).await.err().expect("a refusal").to_string()
}

async fn only_its_own_key_opens_it(state: State) {
    assert_eq!(fs::metadata(state.key_file()).unwrap().permissions().mode() & 0o777, 0o600);
    let key = fs::read_to_string(state.key_file()).unwrap();
    fs::write(state.key_file(), "0".repeat(64)).unwrap();
    assert!(refusal(&state).await.contains("wrong key"));
    fs::remove_file(state.key_file()).unwrap();
    assert!(refusal(&state).await.contains("is missing") && !state.key_file().exists());
    fs::write(state.key_file(), key.trim()).unwrap();
    assert_eq!(state.reopen().await.source("inbox").await.unwrap().source.name, "inbox");
}

async fn a_newer_schema_is_refused(state: State) {
    state.column(
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
         SELECT 9999, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1",
    );
    assert!(refusal(&state).await.contains("newer Longshore"));
}

async fn one_daemon_leads(state: State) {
    let (leadership, other) = (state.store.try_lead().await.unwrap().unwrap(), state.reopen().await);
    match other.try_lead().await {
        Ok(second) => assert!(state.postgres.is_some() && second.is_none()),
        Err(refusal) => assert!(state.postgres.is_none() && refusal.to_string().contains("another daemon")),
    }
    drop(leadership);
    eventually_async("the other leads", async || other.try_lead().await.ok().flatten()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn first_starts_that_race_agree_on_schema_and_key() {
    let home = temp_folder();
    let folder = home.path().join("数据 100%?");
    let mut starts = tokio::task::JoinSet::new();
    for _ in 0..4 {
        let (location, key_file) = (Location::Sqlite(folder.join("state.db")), folder.join("key"));
        starts.spawn(async move { Store::open(&location, &key_file, Clock::system()).await });
    }
    for store in starts.join_all().await {
        assert!(store.unwrap().is_own_file(&folder.join("./state.db")));
    }
}

#[tokio::test]
async fn a_deposed_daemon_hands_out_no_step() {
    let state = State::on(Some(longshore_testkit::Database::postgres())).await;
    state.queue(&state.add_job(serde_json::json!({})).await, longshore_model::Trigger::Manual, 1).await;
    let (deposed, successor) = (&state.store, state.reopen().await);
    drop(deposed.try_lead().await.unwrap().unwrap());
    let _held =
        longshore_testkit::eventually_async("the lock is free", async || successor.try_lead().await.unwrap()).await;
    assert!(deposed.begin_steps(1).await.is_err());
    assert_eq!(successor.begin_steps(1).await.unwrap().len(), 1);
    assert!(deposed.open_leases().await.is_err());
}
