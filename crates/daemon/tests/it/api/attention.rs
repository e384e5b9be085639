//! What the overview says, and what replies say of what they leave out.

use serde_json::json;

use crate::client::{Api, each};
use crate::state::{State, on_both_databases};

on_both_databases!(
    a_job_is_listed_once_until_its_failures_are_dismissed,
    dirty_records_say_when_they_are_not_all,
    a_backfill_counts_the_days_that_the_schedule_lacks,
);

async fn a_job_is_listed_once_until_its_failures_are_dismissed(state: State) {
    let api = Api::start(state, "").await;
    api.add_job(json!({})).await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(api.run_until("failed").await);
    }
    let listed = api.get("/attention").await;
    assert_eq!(each(&listed, "runs"), [3]);
    assert_eq!(listed["items"][0]["run"]["id"], ids[2]);
    assert_eq!(api.get("/attention?concern=late").await["items"], json!([]));
    let failed = &api.get("/overview").await["failed"];
    assert_eq!([&failed["count"], &failed["jobs"]], [3, 1]);

    api.call(&format!("POST /runs/{}/dismiss", ids[1]), json!({})).await.expect(204);
    assert_eq!(each(&api.get("/runs?job=orders&unresolved=true").await, "id"), [ids[2].as_str(), &ids[0]]);
    assert_eq!(api.call("POST /jobs/orders/failures/dismiss", json!({})).await.expect(200)["dismissed"], 2);
    assert_eq!(api.get("/attention").await["items"], json!([]));
}

async fn dirty_records_say_when_they_are_not_all(state: State) {
    let api = Api::start(state, "dirty_records_kept = 2").await;
    api.add_job(json!({"limits": {"dirtyRatio": 0.5}})).await;
    api.deliver("1\nx\ny\nz\n");
    let path = format!("/runs/{}/dirty-records", api.run_until("failed").await);
    let list = api.get(&path).await;
    assert_eq!([&list["kept"], &list["stoppedEarly"]], [&json!(2), &json!(false)]);
    let download = api.call(&format!("GET {path}?format=csv"), json!({})).await;
    assert!(download.header("content-disposition").contains("-first-2.csv"));

    api.call("PUT /jobs/orders", crate::client::job_with(json!({}))).await.expect(200);
    let id = api.run_until("failed").await;
    assert_eq!(api.get(&format!("/runs/{id}/dirty-records")).await["stoppedEarly"], true);
}

async fn a_backfill_counts_the_days_that_the_schedule_lacks(state: State) {
    let api = Api::start(state, "").await;
    api.add_job(json!({"schedule": {"type": "weekly", "days": ["mon"], "at": "02:00"}})).await;
    for (to, runs, lacking) in [("2025-12-20", 0, 3), ("2025-12-22", 1, 4)] {
        let range = json!({"from": "2025-12-18", "to": to});
        let reply = api.call("POST /jobs/orders/backfills", range).await.expect(202);
        assert_eq!((each(&reply, "id").len(), &reply["daysNotScheduled"]), (runs, &json!(lacking)));
    }
}
