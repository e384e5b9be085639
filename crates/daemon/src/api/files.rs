//! Routes that ask and tell the ledger of files.

use axum::Json;
use axum::extract::{Path, Query, State};
use chrono::NaiveDate;
use longshore_model::{
    AmendedFiles, AuditAction, Change, DeliveredFile, FileSearch, LedgerOrder, LedgerTask, Role, Violation,
};
use longshore_store::Audited;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::{Problem, Result};
use super::{App, Routes, Services};
use crate::launch::check_year;

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(search_files)))
        .routes(allow(Role::Operator, routes!(mark_files)))
        .routes(allow(Role::Operator, routes!(forget_files)))
}

list_of!(DeliveredFileList, DeliveredFile);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileQuery {
    job: Option<String>,
    /// Part of a path or, with `*` or `?`, a pattern for a name or a whole path. Letter case doesn't count.
    name: Option<String>,
    /// The SHA-256 of the unpacked bytes, in hexadecimal.
    digest: Option<String>,
}

/// Search the files that were loaded, skipped, refused or marked
///
/// Newest first. They outlive `retention`.
#[utoipa::path(get, path = "/files", params(FileQuery, Paging), responses((status = 200, body = DeliveredFileList)))]
async fn search_files(
    State(app): App,
    Query(query): Query<FileQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<DeliveredFileList>> {
    let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let search = FileSearch { job: given(query.job), name: given(query.name), digest: given(query.digest) };
    Ok(Json(app.store.search_files(&search, &paging.into()).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MarkRequest {
    /// By default all the files that the job would read.
    paths: Option<Vec<String>>,
    /// Fills in the job's dates. By default today plus its `dataDateOffset`.
    data_date: Option<NaiveDate>,
}

/// Take files as loaded without loading them
///
/// The job's runs skip them until their bytes change, and `afterLoad` leaves them in place.
#[utoipa::path(post, path = "/jobs/{name}/files/mark", params(("name" = String, Path)),
    request_body = Option<MarkRequest>, responses((status = 200, body = AmendedFiles)))]
async fn mark_files(
    State(app): App,
    Path(name): Path<String>,
    Body(MarkRequest { paths, data_date }): Body<MarkRequest>,
) -> Result<Json<AmendedFiles>> {
    check_year("/dataDate", data_date)?;
    app.amend_ledger(&name, LedgerOrder { task: LedgerTask::Mark, paths, data_date }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ForgetRequest {
    paths: Vec<String>,
}

/// Forget files, so that the next run loads them as new
///
/// Their rows stay in the target.
#[utoipa::path(post, path = "/jobs/{name}/files/forget", params(("name" = String, Path)),
    request_body = ForgetRequest, responses((status = 200, body = AmendedFiles)))]
async fn forget_files(
    State(app): App,
    Path(name): Path<String>,
    Body(ForgetRequest { paths }): Body<ForgetRequest>,
) -> Result<Json<AmendedFiles>> {
    app.amend_ledger(&name, LedgerOrder { task: LedgerTask::Forget, paths: Some(paths), data_date: None }).await
}

impl Services {
    async fn amend_ledger(&self, job: &str, order: LedgerOrder) -> Result<Json<AmendedFiles>> {
        let job = self.store.job(job).await?.job;
        if order.paths.as_ref().is_some_and(Vec::is_empty) {
            return Err(Violation::new("/paths", "can't be an empty list").into());
        }
        // A worker gets the job without its calendar, so the date is worked out here.
        let order = LedgerOrder { data_date: Some(order.dates(&job, self.store.now()).data_date), ..order };
        let action = if order.task == LedgerTask::Mark { AuditAction::MarkFiles } else { AuditAction::ForgetFiles };
        let asked = Change::asked(serde_json::json!({"paths": order.paths, "dataDate": order.data_date}));
        let amended =
            self.inspector.amend_ledger(&job, order).await.map_err(|error| Problem::failure_at("/paths", error))?;
        self.store.record(action, Audited::Job(&job.name), asked).await?;
        Ok(Json(amended))
    }
}
