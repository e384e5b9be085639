//! The route that saves many objects as one whole.

use std::collections::{HashMap, HashSet};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use longshore_model::{Applied, Calendar, DataSource, Job, ObjectKind, Role, User, Violation};
use longshore_store::{Application, IfMatch};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::access::allow;
use super::calendars::read_calendar;
use super::definitions::if_exists;
use super::extract::{BULK_REQUEST_BYTES, Body};
use super::problem::{Problem, Result, refuse_any};
use super::{App, Routes, Services};

pub fn routes() -> Routes {
    Routes::default().routes(allow(Role::Operator, routes!(apply))).layer(DefaultBodyLimit::max(BULK_REQUEST_BYTES))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct ApplyRequest {
    #[schema(value_type = Vec<Calendar>)]
    calendars: Vec<Value>,
    /// These need the role `admin`.
    #[schema(value_type = Vec<DataSource>)]
    data_sources: Vec<Value>,
    #[schema(value_type = Vec<Job>)]
    jobs: Vec<Value>,
    /// The objects become this project's.
    project: Option<String>,
    /// Delete the project's other objects.
    prune: bool,
    /// Answer as usual, and save nothing.
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
struct ApplyReply {
    items: Vec<Applied>,
    warnings: Vec<Violation>,
}

/// Create or replace calendars, data sources and jobs, all or none
///
/// Secrets that are left out are kept, as in a replace. The body may have up to 64 MiB.
#[utoipa::path(post, path = "/apply", request_body = ApplyRequest,
    responses((status = 200, body = ApplyReply), (status = 409), (status = 412)))]
async fn apply(
    State(app): App,
    Extension(caller): Extension<User>,
    Body(request): Body<ApplyRequest>,
) -> Result<Json<ApplyReply>> {
    let is_admin = caller.role == Role::Admin;
    if !is_admin && !request.data_sources.is_empty() {
        let detail = format!("data sources need the role `admin`, and `{}` is a `{}`", caller.name, caller.role);
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    let application = Application { prunes_data_sources: is_admin, ..app.read_application(request).await? };
    let mut warnings = Vec::new();
    for (index, (job, _)) in application.jobs.iter().enumerate() {
        warnings.extend(app.job_warnings(job).await?.into_iter().map(|it| it.under(&format!("/jobs/{index}"))));
    }
    let outcome = app.store.apply(&application).await?;
    warnings.extend(outcome.warnings);
    Ok(Json(ApplyReply { items: outcome.items, warnings }))
}

/// All that is wrong with a request, so that one reply names it all.
#[derive(Default)]
struct Faults {
    violations: Vec<Violation>,
    names: HashSet<(ObjectKind, String)>,
}

impl Faults {
    /// The object's name.
    fn admit(&mut self, kind: ObjectKind, index: usize, body: &Value) -> String {
        let name = body["name"].as_str().unwrap_or_default().to_owned();
        if !self.names.insert((kind, name.clone())) {
            self.violations.push(Violation::new(format!("/{}/{index}/name", kind.key()), "is taken by an earlier one"));
        }
        name
    }

    fn keep<T>(&mut self, kind: ObjectKind, index: usize, read: Result<T>) -> Result<Option<T>> {
        let violations = match read {
            Ok(object) => return Ok(Some(object)),
            Err(problem) => problem.into_violations()?,
        };
        self.violations.extend(violations.into_iter().map(|it| it.under(&format!("/{}/{index}", kind.key()))));
        Ok(None)
    }
}

impl Services {
    async fn read_application(&self, request: ApplyRequest) -> Result<Application> {
        let ApplyRequest { calendars, data_sources, jobs, project, prune, dry_run } = request;
        if prune && project.is_none() {
            return Err(Violation::new("/prune", "needs `project`, which says what may be deleted").into());
        }
        let misnamed = project.as_deref().map(Job::group_violations).unwrap_or_default();
        refuse_any(misnamed.into_iter().map(|violation| violation.under("/project")).collect())?;
        let mut application = Application { project, prune, dry_run, ..Application::default() };
        let mut faults = Faults::default();
        let only = |version: Option<String>| version.map_or(IfMatch::Any, |version| IfMatch::OneOf(vec![version]));
        for (index, body) in calendars.iter().enumerate() {
            faults.admit(ObjectKind::Calendar, index, body);
            application.calendars.extend(faults.keep(ObjectKind::Calendar, index, read_calendar(body))?);
        }
        for (index, body) in data_sources.into_iter().enumerate() {
            let name = faults.admit(ObjectKind::DataSource, index, &body);
            let stored = if_exists(self.store.source(&name).await)?.map(|stored| stored.source);
            let source = faults.keep(ObjectKind::DataSource, index, self.read_source(body, stored.as_ref()).await)?;
            let condition = only(stored.map(|stored| self.store.source_version(&stored)));
            application.data_sources.extend(source.map(|source| (source, condition)));
        }
        // Jobs would only repeat that what they name is missing.
        refuse_any(std::mem::take(&mut faults.violations))?;
        let saved = self.saved_jobs_after_renames(&jobs).await?;
        for (index, body) in jobs.into_iter().enumerate() {
            let stored = saved.get(&faults.admit(ObjectKind::Job, index, &body));
            let job = faults.keep(ObjectKind::Job, index, self.read_job_beside(&application, body, stored).await)?;
            let condition = only(stored.map(|stored| self.store.job_version(stored)));
            application.jobs.extend(job.map(|job| (job, condition)));
        }
        refuse_any(faults.violations).map(|()| application)
    }

    /// The jobs that `bodies` replace, by the names that they have once the store has made the renames, in this order.
    async fn saved_jobs_after_renames(&self, bodies: &[Value]) -> Result<HashMap<String, Job>> {
        let mut saved = HashMap::new();
        for body in bodies {
            for key in ["name", "renamedFrom"] {
                let Some(name) = body[key].as_str() else { continue };
                if let Some(stored) = if_exists(self.store.job(name).await)? {
                    saved.insert(name.to_owned(), stored.job);
                }
            }
        }
        for body in bodies {
            if let (Some(from), Some(to)) = (body["renamedFrom"].as_str(), body["name"].as_str())
                && !saved.contains_key(to)
                && let Some(job) = saved.remove(from)
            {
                saved.insert(to.to_owned(), job);
            }
        }
        Ok(saved)
    }
}
