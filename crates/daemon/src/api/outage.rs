//! Answering a request that would otherwise wait for as long as the state database is frozen.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use longshore_store::Outage;
use tokio::time::sleep;

use super::App;
use super::problem::{Problem, Result};

/// Only a request that has taken this long costs a probe.
const SLOW_REQUEST: Duration = Duration::from_secs(2);

pub async fn answer_in_outage(State(app): App, request: Request, next: Next) -> Result<Response> {
    let blocked = async {
        loop {
            sleep(SLOW_REQUEST).await;
            if let Some(outage) = app.store.outage().await.filter(|outage| outage.blocks()) {
                return outage;
            }
        }
    };
    let response = tokio::select! {
        response = next.run(request) => response,
        outage = blocked => return Err(Problem::unavailable(outage.to_string())),
    };
    if let Some(outage) = response.extensions().get::<Outage>() {
        app.store.note_outage(*outage);
    }
    Ok(response)
}
