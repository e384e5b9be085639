//! Calendars through the API.

use serde_json::{Value, json};

use super::{events, inbox};
use crate::client::{Api, each, job_with, text_of};
use crate::state::{State, on_both_databases, time};

on_both_databases!(a_calendar_moves_the_times_of_its_jobs, the_end_of_a_calendar_is_told_once_and_later_runs_warn);

fn new_year(holidays: &[&str]) -> Value {
    json!({"name": "cn", "holidays": holidays, "through": "2026-03-31"})
}

async fn a_calendar_moves_the_times_of_its_jobs(state: State) {
    let api = Api::start(state, "").await;
    let schedule = json!({"type": "daily", "at": "09:00", "calendar": "cn"});
    let keys = json!({"schedule": schedule, "expect": {"by": "10:00", "calendar": "cn"}});
    let refusal = api.call("POST /jobs", job_with(keys.clone())).await;
    assert_eq!(refusal.pointers(), ["/schedule/calendar", "/expect/calendar"]);
    let bad = json!({"name": "cn", "holidays": ["2026-01-03"], "workdays": ["2026-01-03"]});
    assert_eq!(api.call("POST /calendars", bad).await.pointers(), ["/workdays"]);
    assert_eq!(api.call("POST /calendars", new_year(&["2026-02-30"])).await.pointers(), ["/holidays/0"]);

    api.call("POST /calendars", new_year(&["2026-01-01"])).await.expect(201);
    let job = api.add_job(keys).await;
    assert_eq!(job["nextRunAt"], "2026-01-02T09:00:00Z");
    assert!(text_of(&job["warnings"][0]["detail"]).contains("sinceLastRun"), "{job}");
    api.call("PUT /calendars/cn", new_year(&["2026-01-01", "2026-01-02"])).await.expect(200);
    let job = api.get("/jobs/orders").await;
    assert_eq!([&job["nextRunAt"], &job["nextDeliveryBy"]], ["2026-01-05T09:00:00Z", "2026-01-05T10:00:00Z"]);
    assert_eq!(api.call("DELETE /calendars/cn", json!({})).await.expect(409)["jobs"], json!(["orders"]));

    let schedule = json!({"type": "daily", "at": "09:00", "calendar": "cn", "dataDates": "sinceLastRun"});
    let preview =
        api.call("POST /schedules/preview", json!({"schedule": schedule, "timezone": "UTC", "count": 2})).await;
    let days = ["2025-12-31", "2026-01-01", "2026-01-02", "2026-01-03", "2026-01-04"];
    assert_eq!(preview.expect(200)["dataDates"], json!([days, ["2026-01-05"]]));
    api.call("PUT /jobs/orders", job_with(json!({"schedule": schedule}))).await.expect(200);
    let backfill = api.call("POST /jobs/orders/backfills", json!({"from": days[1], "to": days[3]})).await.expect(202);
    assert_eq!(each(&backfill, "dataDate"), days[1..4]);
}

async fn the_end_of_a_calendar_is_told_once_and_later_runs_warn(state: State) {
    let api = Api::start(state, "").await;
    api.call("POST /calendars", new_year(&[])).await.expect(201);
    for (day, told) in [("02-28", 0), ("03-01", 1), ("03-02", 1)] {
        api.state.set_time(time(&format!("2026-{day}T12:00:00")));
        api.call("PUT /calendars/cn", new_year(&[&format!("2026-{day}")])).await.expect(200);
        api.state.store.announce_ending_calendars(false).await.unwrap();
        assert_eq!(inbox(&api.state).await.len(), told, "{day}");
    }
    assert_eq!(events(&api.state).await, "calendarEnding");
    assert!(text_of(&api.get("/notifications").await["items"][0]["message"]).contains("cn ends on 2026-03-31"));

    api.add_job(json!({"dataDateOffset": "previousWorkingDay", "schedule": {"type": "manual", "calendar": "cn"}}))
        .await;
    longshore_testkit::write_old_file(api.state.inbox().join("2026-03-31.csv"), "1\n");
    let run = api.call("POST /jobs/orders/runs", json!({"scheduledAt": "2026-04-01T09:00:00Z"})).await.expect(202);
    let run = api.wait_for(text_of(&run["id"]), "succeeded").await;
    assert!(text_of(&run["warnings"][0]).contains("`cn` ended on 2026-03-31"), "{run}");
}
