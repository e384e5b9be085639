//! Routes that manage jobs.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use longshore_model::{HasSecrets, Job, Role, Run, User, Violation};
use longshore_store::{IfMatch, JobFilter, StoredJob};
use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::changes::{Changes, ReplaceOptions};
use super::conditions::{ETag, Idempotency, Precondition, etag};
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes, Services, document};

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
    /// When a run last landed something. A run that found nothing is no delivery.
    last_delivery_at: Option<DateTime<Utc>>,
    /// The next deadline of `expect`.
    next_delivery_by: Option<DateTime<Utc>>,
    /// An expected delivery is missing.
    overdue: bool,
    /// The first deadline that has been missed since the last delivery.
    overdue_since: Option<DateTime<Utc>>,
    /// The jobs that name it in `after`.
    followed_by: Vec<String>,
    /// The project of the `apply` that may prune it.
    project: Option<String>,
    /// Only in the reply to a save: what didn't stop it, but needs attention.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    warnings: Vec<Violation>,
}

impl PartialSchema for SavedJob {
    fn schema() -> RefOr<Schema> {
        document::extended::<Job, JobStatus>()
    }
}

impl ToSchema for SavedJob {}

impl From<StoredJob> for SavedJob {
    fn from(
        StoredJob { job, has_secrets, paused, next_run_at, last_run, feed, followers, project }: StoredJob,
    ) -> Self {
        // Looking for secrets turns the job into JSON, which a long list would feel.
        let secrets_set = if has_secrets { job.secret_names() } else { Vec::new() };
        let status = JobStatus {
            paused,
            next_run_at,
            last_run,
            secrets_set,
            last_delivery_at: feed.last_delivery_at,
            next_delivery_by: feed.due_at,
            overdue: feed.overdue_since.is_some(),
            overdue_since: feed.overdue_since,
            followed_by: followers,
            project,
            warnings: Vec::new(),
        };
        Self { job: if has_secrets { job.without_secrets() } else { job }, status }
    }
}

impl Services {
    async fn with_warnings(&self, stored: StoredJob) -> Result<SavedJob> {
        let warnings = self.job_warnings(&stored.job).await?;
        let SavedJob { job, status } = stored.into();
        Ok(SavedJob { job, status: JobStatus { warnings, ..status } })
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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct JobQuery {
    /// Only the jobs that have this tag.
    tag: Option<String>,
    /// Only the jobs that have missed an expected delivery.
    #[serde(default)]
    overdue: bool,
}

/// List jobs, by name
#[utoipa::path(get, path = "/jobs", params(JobQuery, Paging), responses((status = 200, body = JobList)))]
async fn list_jobs(
    State(app): App,
    Query(query): Query<JobQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<JobList>> {
    let filter = JobFilter { tag: query.tag.filter(|tag| !tag.is_empty()), only_overdue: query.overdue };
    Ok(Json(app.store.jobs_matching(&filter, &paging.into()).await?.into()))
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
        None => {
            let former = app.job_replaced_by(&body).await?.filter(|former| body["name"] != former.name);
            app.store.create_job_once(&app.read_job(body, former.as_ref()).await?, key.as_ref()).await?
        }
    };
    Ok((StatusCode::CREATED, etag(&app.store.job_version(&stored.job)), Json(app.with_warnings(stored).await?)))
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
        app.store.check_job_links(&job).await?;
        return Ok((etag(&version), Json(JobOrChanges::DryRun(Changes::between(&stored, &job)))));
    }
    let saved = app.store.replace_job_if(&job, &condition).await?;
    Ok((etag(&app.store.job_version(&saved.job)), Json(JobOrChanges::Saved(Box::new(app.with_warnings(saved).await?)))))
}

/// Delete a job
///
/// Its runs that have not ended are cancelled, and its loaded files forgotten. Its past runs stay.
/// A job that another follows can't be deleted.
#[utoipa::path(delete, path = "/jobs/{name}", params(("name" = String, Path), Precondition),
    responses((status = 204), (status = 409)))]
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
    let stored = app.job_replaced_by(&body).await?;
    let job = app.read_job(body, stored.as_ref()).await?;
    app.store.check_job_links(&job).await?;
    Ok(Json(JobValidation { warnings: app.job_warnings(&job).await? }))
}
