//! Asking and telling the ledger of files.

use serde_json::json;

use crate::client::{Api, DATA_DATE, each, job_with, text_of};
use crate::state::{State, on_both_databases};

on_both_databases!(files_are_found_by_job_name_and_digest, a_refused_file_is_listed_and_can_be_marked_or_forgotten);

/// The SHA-256 of `1\n2\n`.
const DIGEST: &str = "a6e2b7a040683432de03a18fd8a1939a2fdf82585b364bfc874bdd4095c4cae1";

async fn api_with_one_load(state: State) -> (Api, String) {
    let api = Api::start(state, "").await;
    let mut reader = job_with(json!({}))["reader"].take();
    reader["onlyNew"] = json!(true);
    api.add_job(json!({"reader": reader})).await;
    api.deliver("1\n2\n");
    let run = api.run_until("succeeded").await;
    (api, run)
}

async fn files_are_found_by_job_name_and_digest(state: State) {
    let (api, run) = api_with_one_load(state).await;
    let file = &api.get("/files").await["items"][0];
    let shown =
        ["job", "path", "size", "digest", "runId", "dataDate", "recordsWritten", "outcome"].map(|key| &file[key]);
    assert_eq!(json!(shown), json!(["orders", "/2025-12-24.csv", 4, DIGEST, run, DATA_DATE, 2, "loaded"]));
    let digest = format!("digest={}", DIGEST.to_uppercase());
    let searches =
        [("job=orders", 1), ("job=other", 0), ("name=12-24", 1), ("name=*.CSV", 1), ("name=%25", 0), (&digest, 1)];
    for (query, count) in searches {
        assert_eq!(each(&api.get(&format!("/files?{query}")).await, "path").len(), count, "{query}");
    }
}

async fn a_refused_file_is_listed_and_can_be_marked_or_forgotten(state: State) {
    let (api, _) = api_with_one_load(state).await;
    api.deliver("3\n4\n5\n");
    let refused = api.run_until("failed").await;
    let files = api.get(&format!("/runs/{refused}/files")).await;
    assert_eq!(each(&files, "refusal"), ["fileRevised"]);
    assert_eq!(each(&api.get("/files").await, "outcome"), ["refused", "loaded"]);

    let paths = json!({"paths": [text_of(&files["items"][0]["path"])]});
    assert_eq!(api.call("POST /jobs/orders/files/mark", paths.clone()).await.expect(200)["count"], 1);
    api.call(&format!("POST /runs/{refused}/retry"), json!({})).await.expect(202);
    assert_eq!(api.wait_for(&refused, "succeeded").await["filesSkipped"], 1);

    api.call("POST /jobs/orders/files/forget", paths).await.expect(200);
    assert_eq!(api.wait_for(&api.trigger().await, "succeeded").await["recordsWritten"], 3);
    let both = json!({"onlyNew": true, "reload": true});
    assert_eq!(api.call("POST /jobs/orders/runs", both).await.pointers(), ["/reload"]);
    assert_eq!(api.call("POST /jobs/orders/files/mark", json!({"paths": []})).await.pointers(), ["/paths"]);
}
