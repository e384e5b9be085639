//! Routes that manage jobs.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use longshore_model::{HasSecrets, Job, Role, Run, User, Violation};
use longshore_store::{IfMatch, StoredJob};
use serde::Serialize;
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::changes::{Changes, ReplaceOptions};
use super::conditions::{ETag, Idempotency, Precondition, etag};
use super::definitions::if_exists;
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes, document};

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_jobs)))
        .routes(allow(Role::Viewer, routes!(get_job)))
        .routes(allow(Role::Operator, routes!(create_job)))
        .routes(allow(Role::Operator, routes!(replace_job, delete_job)))
        .routes(allow(Role::Operator, routes!(pause_job)))
        .routes(allow(Role::Operator, routes!(resume_job)))
        .routes(allow(Role::Operator, routes!(validate_job)))
}

#[derive(Serialize)]
struct SavedJob {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    status: JobStatus,
}

/// A job without its secrets, and with read-only keys that a replace ignores.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct JobStatus {
    paused: bool,
    next_run_at: Option<DateTime<Utc>>,
    last_run: Option<Run>,
    /// The secrets that are stored: `archivePassword`, and any other by its keys, joined with dots.
    secrets_set: Vec<String>,
}

impl PartialSchema for SavedJob {
    fn schema() -> RefOr<Schema> {
        document::extended::<Job, JobStatus>()
    }
}

impl ToSchema for SavedJob {}

impl From<StoredJob> for SavedJob {
    fn from(StoredJob { job, paused, next_run_at, last_run }: StoredJob) -> Self {
        let secrets_set = job.secret_names();
        Self { job: job.without_secrets(), status: JobStatus { paused, next_run_at, last_run, secrets_set } }
    }
}

list_of!(JobList, SavedJob);

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum JobOrChanges {
    Saved(Box<SavedJob>),
    DryRun(Changes),
}

#[derive(Serialize, ToSchema)]
struct JobValidation {
    /// What doesn't stop the job from being saved, but needs attention.
    warnings: Vec<Violation>,
}

/// List jobs, by name
#[utoipa::path(get, path = "/jobs", params(Paging), responses((status = 200, body = JobList)))]
async fn list_jobs(State(app): App, Query(paging): Query<Paging>) -> Result<Json<JobList>> {
    Ok(Json(app.store.jobs(&paging.into()).await?.into()))
}

/// Create a job
#[utoipa::path(post, path = "/jobs", params(Idempotency), request_body = Job,
    responses((status = 201, body = SavedJob, headers(("ETag" = String))), (status = 409)))]
async fn create_job(
    State(app): App,
    Extension(caller): Extension<User>,
    idempotency: Idempotency,
    Body(body): Body,
) -> Result<(StatusCode, ETag, Json<SavedJob>)> {
    let key = idempotency.for_creating(&body, &caller, &app.store);
    // A repeat isn't checked again: the time of a schedule that runs once may have passed meanwhile.
    let stored = match app.store.job_created_by(key.as_ref()).await? {
        Some(earlier) => earlier,
        None => app.store.create_job_once(&app.read_job(body, None).await?, key.as_ref()).await?,
    };
    Ok((StatusCode::CREATED, etag(&app.store.job_version(&stored.job)), Json(stored.into())))
}

/// Read a job
#[utoipa::path(get, path = "/jobs/{name}", params(("name" = String, Path)),
    responses((status = 200, body = SavedJob, headers(("ETag" = String)))))]
async fn get_job(State(app): App, Path(name): Path<String>) -> Result<(ETag, Json<SavedJob>)> {
    let stored = app.store.job(&name).await?;
    Ok((etag(&app.store.job_version(&stored.job)), Json(stored.into())))
}

/// Replace a job
///
/// A secret that is left out is kept, and `null` clears it. Runs that have started keep the job as it was.
#[utoipa::path(put, path = "/jobs/{name}", params(("name" = String, Path), ReplaceOptions, Precondition),
    request_body = Job, responses((status = 200, body = JobOrChanges, headers(("ETag" = String)))))]
async fn replace_job(
    State(app): App,
    Path(name): Path<String>,
    Query(options): Query<ReplaceOptions>,
    precondition: Precondition,
    body: Body,
) -> Result<(ETag, Json<JobOrChanges>)> {
    let condition = IfMatch::from(precondition);
    let stored = app.store.job(&name).await?.job;
    let version = app.store.job_version(&stored);
    condition.check(&version, "job", &name)?;
    let job = app.read_job(body.named(&name)?, Some(&stored)).await?;
    if options.dry_run {
        return Ok((etag(&version), Json(JobOrChanges::DryRun(Changes::between(&stored, &job)))));
    }
    let saved = app.store.replace_job_if(&job, &condition).await?;
    Ok((etag(&app.store.job_version(&saved.job)), Json(JobOrChanges::Saved(Box::new(saved.into())))))
}

/// Delete a job
///
/// Its runs that have not ended are cancelled, and its loaded files forgotten. Its past runs stay.
#[utoipa::path(delete, path = "/jobs/{name}", params(("name" = String, Path), Precondition),
    responses((status = 204)))]
async fn delete_job(State(app): App, Path(name): Path<String>, precondition: Precondition) -> Result<StatusCode> {
    let version = app.store.job_version(&app.store.job(&name).await?.job);
    IfMatch::from(precondition).check(&version, "job", &name)?;
    app.store.delete_job(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Stop a job's schedule
#[utoipa::path(post, path = "/jobs/{name}/pause", params(("name" = String, Path)),
    responses((status = 200, body = SavedJob)))]
async fn pause_job(State(app): App, Path(name): Path<String>) -> Result<Json<SavedJob>> {
    Ok(Json(app.store.pause_job(&name).await?.into()))
}

/// Restart a job's schedule, from now
#[utoipa::path(post, path = "/jobs/{name}/resume", params(("name" = String, Path)),
    responses((status = 200, body = SavedJob)))]
async fn resume_job(State(app): App, Path(name): Path<String>) -> Result<Json<SavedJob>> {
    Ok(Json(app.store.resume_job(&name).await?.into()))
}

/// Check a job without saving it
///
/// It is judged as a replace if a job of that name exists. An invalid one gets the 422 that saving it would.
#[utoipa::path(post, path = "/validate-job", request_body = Job, responses((status = 200, body = JobValidation)))]
async fn validate_job(State(app): App, Body(body): Body) -> Result<Json<JobValidation>> {
    let stored = if_exists(app.store.job(body["name"].as_str().unwrap_or_default()).await)?;
    let job = app.read_job(body, stored.map(|stored| stored.job).as_ref()).await?;
    Ok(Json(JobValidation { warnings: app.mail_warnings(&job).await? }))
}
