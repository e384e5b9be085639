//! Routes for the jobs that need a look, and for dismissing their failures.

use std::collections::{HashMap, HashSet};

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use longshore_model::{Concern, Role, Run, RunState, User};
use longshore_store::{JobConcern, Page};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes};

const FILES_SHOWN: u32 = 3;

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_attention)))
        .routes(allow(Role::Operator, routes!(dismiss_job_failures)))
        .routes(allow(Role::Operator, routes!(dismiss_run_failure)))
}

/// A job that needs a look.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Attention {
    job: String,
    concern: Concern,
    /// How many of the job's runs have this concern.
    runs: u64,
    /// The newest of them that failed or, for the other concerns, the oldest.
    run: Run,
    /// When the first of them failed or, for the other concerns, was made.
    first_at: DateTime<Utc>,
    /// The same of the last.
    last_at: DateTime<Utc>,
    /// If the run was retried and has no error now: up to three files of its failure that have still not landed.
    unlanded_files: Vec<String>,
}

list_of!(AttentionList, Attention);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AttentionQuery {
    /// By default each job is listed under its worst.
    concern: Option<Concern>,
    job: Option<String>,
}

/// List the jobs that need attention
///
/// Each job once, worst first and then by name. A failure stays until its files or its data date have landed, or it is
/// dismissed.
#[utoipa::path(get, path = "/attention", params(AttentionQuery, Paging),
    responses((status = 200, body = AttentionList)))]
async fn list_attention(
    State(app): App,
    Query(query): Query<AttentionQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<AttentionList>> {
    let mut concerns = app.store.job_concerns(query.job.as_deref()).await?;
    let mut listed = HashSet::new();
    concerns.retain(|found| {
        query.concern.is_none_or(|concern| concern == found.concern) && listed.insert(found.job.clone())
    });
    let page = paging.slice(concerns)?;
    let ids: Vec<_> = page.items.iter().map(|found| found.run_id.clone()).collect();
    let found_runs = app.store.runs_by_id(&ids).await?;
    let mut found_runs: HashMap<_, _> = found_runs.into_iter().map(|run| (run.id.clone(), run)).collect();
    let mut items = Vec::new();
    for JobConcern { job, concern, runs, run_id, first_at, last_at } in page.items {
        let Some(run) = found_runs.remove(&run_id) else { continue };
        let unlanded_files = match concern == Concern::Failed && run.state != RunState::Failed {
            true => app.store.unlanded_files(&run_id, FILES_SHOWN).await?,
            false => Vec::new(),
        };
        items.push(Attention { job, concern, runs, run, first_at, last_at, unlanded_files });
    }
    Ok(Json(Page { items, next_cursor: page.next_cursor }.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Dismissal {
    /// Later failures stay. Pass the `lastAt` that you saw; by default it is now.
    until: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
struct Dismissed {
    dismissed: u64,
}

/// Dismiss a job's failures
///
/// They no longer need attention. Their runs stay as they are.
#[utoipa::path(post, path = "/jobs/{name}/failures/dismiss", params(("name" = String, Path)),
    request_body = Option<Dismissal>, responses((status = 200, body = Dismissed)))]
async fn dismiss_job_failures(
    State(app): App,
    Extension(caller): Extension<User>,
    Path(name): Path<String>,
    Body(Dismissal { until }): Body<Dismissal>,
) -> Result<Json<Dismissed>> {
    let dismissed = app.store.dismiss_failures(&name, until.unwrap_or_else(|| app.store.now())).await?;
    tracing::info!(job = %name, user = %caller.name, "{dismissed} failures were dismissed");
    Ok(Json(Dismissed { dismissed }))
}

/// Dismiss a run's failure
///
/// It needs attention again only if the run is retried and fails.
#[utoipa::path(post, path = "/runs/{id}/dismiss", params(("id" = String, Path)), responses((status = 204)))]
async fn dismiss_run_failure(
    State(app): App,
    Extension(caller): Extension<User>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    app.store.dismiss_failure(&id).await?;
    tracing::info!(run = %id, user = %caller.name, "a failure was dismissed");
    Ok(StatusCode::NO_CONTENT)
}
