//! Partners that hang hold up nobody else.

use longshore_model::DataSource;
use longshore_testkit::{Act, Direction, Ending, Proxy, ScriptedFtp, Transfer, eventually_async};
use serde_json::{Value, json};

use crate::client::{Api, DATA_DATE, text_of};
use crate::state::State;

fn server() -> ScriptedFtp {
    let server = ScriptedFtp::start();
    server.put("in.csv", "1\n".repeat(1000));
    server
}

fn hung_server(ending: Ending) -> ScriptedFtp {
    let server = server();
    server.always("RETR", Act::Transfer(Transfer { max_bytes: 100, ending, ..Transfer::USUAL }));
    server
}

/// Adds the source, which never times out, and starts that many jobs on it.
async fn start_jobs(api: &Api, source: DataSource, jobs: usize, writer: impl Fn(&str) -> Value) -> Vec<String> {
    let source = DataSource { timeout: Some(longshore_model::Span::from_secs(3600)), ..source };
    api.state.store.create_source(&source).await.unwrap();
    let mut ids = Vec::new();
    for number in 0..jobs {
        let name = format!("{}_{number}", source.name);
        let column = json!([{"name": "n", "type": "long", "index": 0}]);
        let reader = json!({"dataSource": source.name, "path": "/in.csv", "column": column});
        api.add_job(json!({"name": name, "reader": reader, "writer": writer(&name)})).await;
        let run = api.call(&format!("POST /jobs/{name}/runs"), json!({"dataDate": DATA_DATE})).await.expect(202);
        ids.push(text_of(&run["id"]).to_owned());
    }
    ids
}

fn own_file(job: &str) -> Value {
    json!({"dataSource": "inbox", "path": format!("/out/{job}.csv")})
}

/// The kinds of their waits, sorted, once they are those of `expected`. Each names its data source.
async fn expect_waits(api: &Api, ids: &[String], expected: &[&str]) {
    eventually_async(&format!("the runs wait for {expected:?}"), async || {
        let mut kinds = Vec::new();
        for id in ids {
            let run = api.get(&format!("/runs/{id}")).await;
            assert!(run["finishedAt"].is_null(), "{run}");
            let source = run["waitsFor"]["dataSource"].as_str()?;
            assert!(text_of(&run["reason"]).contains(source), "{run}");
            kinds.push(text_of(&run["waitsFor"]["kind"]).to_owned());
        }
        kinds.sort();
        kinds.dedup();
        (kinds == expected).then_some(())
    })
    .await;
}

async fn a_healthy_run_succeeds(api: &Api) {
    api.deliver("1\n2\n");
    api.add_job(json!({})).await;
    api.run_until("succeeded").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_healthy_run_gets_past_a_hundred_stalled_ones() {
    let api = Api::start(State::on(None).await, "max_active_runs = 4\nmemory_budget = '32MiB'").await;
    let [narrow, hung, unconfirmed] = [Ending::Stall, Ending::Stall, Ending::Silence].map(hung_server);
    let one_connection = DataSource { max_connections: Some(1), ..narrow.source.clone() };
    let on_narrow = start_jobs(&api, one_connection, 34, own_file).await;
    let on_hung = start_jobs(&api, hung.source.clone(), 33, own_file).await;
    let on_unconfirmed = start_jobs(&api, unconfirmed.source.clone(), 33, own_file).await;
    expect_waits(&api, &on_narrow, &["connection", "data"]).await;
    expect_waits(&api, &on_hung, &["data", "stalledRuns"]).await;
    expect_waits(&api, &on_unconfirmed, &["data", "stalledRuns"]).await;
    a_healthy_run_succeeds(&api).await;
    assert_eq!(hung.heard("RETR").len(), 4);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn runs_behind_a_stalled_run_s_lock_hold_no_slot() {
    let api = Api::start(State::on(None).await, "max_active_runs = 3").await;
    let hung = hung_server(Ending::Stall);
    let table = |job: &str| json!({"dataSource": "warehouse", "table": job, "createTable": true});
    let ids = start_jobs(&api, hung.source.clone(), 3, table).await;
    expect_waits(&api, &ids, &["data", "target"]).await;
    a_healthy_run_succeeds(&api).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn stalled_runs_go_on_when_their_source_does() {
    let api = Api::start(State::on(None).await, "max_active_runs = 2\nmemory_budget = '32MiB'").await;
    let server = server();
    let proxy = Proxy::to(&server.source);
    proxy.stall_after(Direction::ToClient, 1);
    let ids = start_jobs(&api, proxy.source.clone(), 5, own_file).await;
    expect_waits(&api, &ids, &["connection"]).await;
    a_healthy_run_succeeds(&api).await;
    proxy.resume();
    for id in ids {
        let run = api.wait_for(&id, "succeeded").await;
        assert_eq!(
            (&run["recordsWritten"], &run["attempt"], &run["waitsFor"]),
            (&json!(1000), &json!(1), &Value::Null)
        );
    }
}
