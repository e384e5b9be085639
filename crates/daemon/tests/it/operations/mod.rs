mod after;
mod apply;
mod audit;
mod calendars;
mod deliveries;
mod replay;
mod tls;
mod year;

use longshore_model::{Counts, ErrorCode, Outcome, Run};
use longshore_store::Alert;
use serde_json::{Value, json};

use crate::state::{EVERYTHING, State};

/// An alert rule for these events.
fn telling(events: &[&str]) -> Value {
    json!([{"on": events, "recipients": ["admin"], "channels": ["inApp"]}])
}

/// Oldest first.
async fn inbox(state: &State) -> Vec<Alert> {
    state.store.inbox("admin", false, &EVERYTHING).await.unwrap().items.into_iter().rev().collect()
}

async fn events(state: &State) -> String {
    inbox(state).await.iter().map(|alert| alert.event.to_string()).collect::<Vec<_>>().join(" ")
}

fn delivery_of(files: u64, records: u64) -> Counts {
    Counts { files_read: files, records_read: records, records_written: records, ..Counts::default() }
}

/// Lets the one run that may start succeed with these counts.
async fn succeed(state: &State, counts: Counts) -> Run {
    let lease = state.begin_one().await;
    state.store.end_step(&lease, Outcome::Succeeded, Some(counts), &[]).await.unwrap().unwrap()
}

async fn fail(state: &State, code: ErrorCode) -> Run {
    state.end(&state.begin_one().await, Outcome::Failed(code.because("it broke"))).await
}
