//! Routes that start and stop runs.

use axum::Json;
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use longshore_model::{MendedRecord, Role, Run};
use longshore_store::RetryAs;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::extract::{BULK_REQUEST_BYTES, Body};
use super::paging::whole;
use super::problem::{Problem, Result};
use super::runs::RunList;
use super::{App, Routes};
use crate::launch::{self, Backfill, ManualRun};

const MAX_KEY_LENGTH: usize = 255;

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Operator, routes!(start_run)))
        .routes(allow(Role::Operator, routes!(start_backfill)))
        .routes(allow(Role::Operator, routes!(cancel_backfills)))
        .routes(allow(Role::Operator, routes!(cancel_run)))
        .routes(allow(Role::Operator, routes!(retry_run)))
        .merge(
            Routes::default()
                .routes(allow(Role::Operator, routes!(replay_run)))
                .layer(DefaultBodyLimit::max(BULK_REQUEST_BYTES)),
        )
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
struct Idempotency {
    /// A request that repeats a key starts nothing, and gets the runs that the first one started.
    #[param(rename = "Idempotency-Key", nullable = false, max_length = 255)]
    key: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let given = request.headers.get("idempotency-key").filter(|key| !key.is_empty());
        match given.map(|key| key.to_str()).transpose() {
            Ok(key) if key.is_none_or(|key| key.len() <= MAX_KEY_LENGTH) => Ok(Self { key: key.map(str::to_owned) }),
            _ => {
                let detail = format!("`Idempotency-Key` is limited to {MAX_KEY_LENGTH} ASCII characters");
                Err(Problem::new(StatusCode::BAD_REQUEST, detail))
            }
        }
    }
}

/// Run a job now
#[utoipa::path(post, path = "/jobs/{name}/runs", params(("name" = String, Path), Idempotency),
    request_body = Option<ManualRun>, responses((status = 202, body = Run), (status = 409)))]
async fn start_run(
    State(app): App,
    Path(name): Path<String>,
    Idempotency { key }: Idempotency,
    Body(request): Body<ManualRun>,
) -> Result<(StatusCode, Json<Run>)> {
    Ok((StatusCode::ACCEPTED, Json(launch::manual(&app.store, &name, request, key.as_deref()).await?)))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct BackfillRuns {
    #[serde(flatten)]
    runs: RunList,
    /// The data dates in the range that the job's schedule has no time for. They get no run.
    days_not_scheduled: u64,
}

/// Run a job for a range of data dates
///
/// The reply lists all the runs, oldest first.
#[utoipa::path(post, path = "/jobs/{name}/backfills", params(("name" = String, Path), Idempotency),
    request_body = Backfill, responses((status = 202, body = BackfillRuns), (status = 409)))]
async fn start_backfill(
    State(app): App,
    Path(name): Path<String>,
    Idempotency { key }: Idempotency,
    Body(request): Body<Backfill>,
) -> Result<(StatusCode, Json<BackfillRuns>)> {
    let runs = launch::backfill(&app.store, &name, request, key.as_deref()).await?;
    let days_not_scheduled = launch::days_not_scheduled(&app.store, &name, request).await?;
    Ok((StatusCode::ACCEPTED, Json(BackfillRuns { runs: whole(runs).into(), days_not_scheduled })))
}

/// Cancel a job's backfill runs that have not started
#[utoipa::path(post, path = "/jobs/{name}/backfills/cancel", params(("name" = String, Path)),
    responses((status = 200, body = RunList)))]
async fn cancel_backfills(State(app): App, Path(name): Path<String>) -> Result<Json<RunList>> {
    Ok(Json(whole(app.store.cancel_backfills(&name).await?).into()))
}

/// Cancel a run
///
/// No commit begins after this. A run that is under way ends within 2 s.
#[utoipa::path(post, path = "/runs/{id}/cancel", params(("id" = String, Path)),
    responses((status = 200, body = Run), (status = 409)))]
async fn cancel_run(State(app): App, Path(id): Path<String>) -> Result<Json<Run>> {
    Ok(Json(app.store.cancel_run(&id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RetryRequest {
    /// For a run that failed with `commitUnknown`: whether its records are in the target.
    committed: Option<bool>,
    /// Skip the files that have been loaded before.
    only_new: Option<bool>,
    /// Load the files again that have been loaded before.
    reload: Option<bool>,
}

/// Go on with a run that has ended
///
/// It keeps its dates and receipts, and takes the job as it is now.
#[utoipa::path(post, path = "/runs/{id}/retry", params(("id" = String, Path), Idempotency),
    request_body = Option<RetryRequest>, responses((status = 202, body = Run), (status = 409)))]
async fn retry_run(
    State(app): App,
    Path(id): Path<String>,
    Idempotency { key }: Idempotency,
    Body(request): Body<RetryRequest>,
) -> Result<(StatusCode, Json<Run>)> {
    let how = RetryAs { committed: request.committed, mode: launch::mode(request.only_new, request.reload)? };
    Ok((StatusCode::ACCEPTED, Json(app.store.retry_run(&id, how, key.as_deref()).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReplayRequest {
    /// By default all the dirty records that have not been replayed, as they are stored.
    records: Option<Vec<MendedRecord>>,
}

/// Load a succeeded run's dirty records, as stored or as corrected
///
/// The replay is a run of the job as it is now, with the first run's dates and file names. It runs no `preSql` and
/// overwrites nothing. A record that has been replayed is refused, and so are those of a run whose data has been replaced.
#[utoipa::path(post, path = "/runs/{id}/replay", params(("id" = String, Path), Idempotency),
    request_body = Option<ReplayRequest>, responses((status = 202, body = Run), (status = 409)))]
async fn replay_run(
    State(app): App,
    Path(id): Path<String>,
    Idempotency { key }: Idempotency,
    Body(request): Body<ReplayRequest>,
) -> Result<(StatusCode, Json<Run>)> {
    Ok((StatusCode::ACCEPTED, Json(app.store.replay_run(&id, request.records.as_deref(), key.as_deref()).await?)))
}
