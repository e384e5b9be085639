//! Routes that list and follow runs.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use chrono::NaiveDate;
use futures_util::{StreamExt, stream};
use longshore_model::{Role, Run, RunState};
use longshore_store::{RunFilter, Store};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::access::allow;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes};

/// Progress is read from the state database, so that a standby can show it too.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_runs)))
        .routes(allow(Role::Viewer, routes!(get_run)))
        .routes(allow(Role::Viewer, routes!(follow_run)))
}

list_of!(RunList, Run);

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct RunQuery {
    /// While a job has this name, the runs of earlier jobs that had it are left out.
    job: Option<String>,
    /// Empty means any.
    #[serde(default, deserialize_with = "unless_empty")]
    state: Option<RunState>,
    /// The earliest data date.
    data_date_from: Option<NaiveDate>,
    /// The latest data date.
    data_date_to: Option<NaiveDate>,
    /// Only the runs whose failure still needs attention.
    #[serde(default)]
    unresolved: bool,
    /// Only the runs of jobs that have this tag.
    tag: Option<String>,
    /// Leave out the scheduled runs that found nothing to load.
    #[serde(default)]
    fold_empty: bool,
}

fn unless_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<RunState>, D::Error> {
    let text = Some(String::deserialize(deserializer)?).filter(|text| !text.is_empty());
    text.map(|text| RunState::deserialize(serde::de::value::StringDeserializer::new(text))).transpose()
}

/// List runs, newest first
#[utoipa::path(get, path = "/runs", params(RunQuery, Paging), responses((status = 200, body = RunList)))]
async fn list_runs(
    State(app): App,
    Query(query): Query<RunQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<RunList>> {
    let filter = RunFilter {
        job: query.job.filter(|job| !job.is_empty()),
        state: query.state,
        from: query.data_date_from,
        to: query.data_date_to,
        unresolved: query.unresolved,
        tag: query.tag.filter(|tag| !tag.is_empty()),
        folds_empty: query.fold_empty,
    };
    let mut page = app.store.runs(&filter, &paging.into()).await?;
    app.store.add_context(&mut page.items).await?;
    Ok(Json(page.into()))
}

/// Read a run
#[utoipa::path(get, path = "/runs/{id}", params(("id" = String, Path)), responses((status = 200, body = Run)))]
async fn get_run(State(app): App, Path(id): Path<String>) -> Result<Json<Run>> {
    Ok(Json(app.store.run_in_context(&id).await?))
}

/// Follow a run
///
/// Server-sent events. Each one's data is the run as JSON: once at the start, then whenever it changes. The stream
/// closes after the run has ended.
#[utoipa::path(get, path = "/runs/{id}/events", params(("id" = String, Path)),
    responses((status = 200, content_type = "text/event-stream")))]
async fn follow_run(State(app): App, Path(id): Path<String>) -> Result<impl IntoResponse> {
    let (store, first) = (app.store.clone(), app.store.run_in_context(&id).await?);
    let later = stream::unfold((store, first.clone()), |(store, last)| async move {
        let run = next_change(&store, &last).await?;
        Some((run.clone(), (store, run)))
    });
    let runs = stream::iter([first]).chain(later).take_until(app.stop.clone().cancelled_owned());
    let events = Sse::new(runs.map(|run| Event::default().json_data(run))).keep_alive(KeepAlive::default());
    // nginx would otherwise hold the events back.
    Ok(([("x-accel-buffering", "no")], events))
}

/// Nothing once the run has ended, or if it can't be read: a client that wants more connects again.
async fn next_change(store: &Store, last: &Run) -> Option<Run> {
    while !last.state.has_ended() {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let run = store.run_in_context(&last.id).await.ok()?;
        if run != *last {
            return Some(run);
        }
    }
    None
}
