//! Routes for what a run leaves to be looked at.

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use longshore_messages::translate;
use longshore_model::{AuditAction, DirtyRecord, FileState, LogLine, Role, RunFile};
use longshore_store::{Audited, Page};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::csv::Format;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::translation::AskedLanguage;
use super::{App, Routes, csv};

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_run_files)))
        .routes(allow(Role::Viewer, routes!(list_run_logs)))
        .routes(allow(Role::Operator, routes!(list_dirty_records)))
}

list_of!(RunFileList, RunFile);
list_of!(LogLineList, LogLine);

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DirtyRecordList {
    items: Vec<DirtyRecord>,
    /// Pass it as `cursor` to get the next page. Null on the last one.
    next_cursor: Option<String>,
    /// How many are stored. Past the daemon's `dirty_records_kept`, the run's `recordsDirty` only counts them.
    kept: u64,
    /// The run ended before it had read all of its files, so they may hold more.
    stopped_early: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RunFileQuery {
    state: Option<FileState>,
}

/// List the files that a run read, skipped, wrote or removed
#[utoipa::path(get, path = "/runs/{id}/files", params(("id" = String, Path), RunFileQuery, Paging),
    responses((status = 200, body = RunFileList)))]
async fn list_run_files(
    State(app): App,
    Path(id): Path<String>,
    Query(query): Query<RunFileQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<RunFileList>> {
    Ok(Json(app.store.run_files_in(query.state, &id, &paging.into()).await?.into()))
}

/// List a run's log, oldest first
#[utoipa::path(get, path = "/runs/{id}/logs", params(("id" = String, Path), Paging),
    responses((status = 200, body = LogLineList)))]
async fn list_run_logs(
    State(app): App,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<LogLineList>> {
    Ok(Json(app.store.run_logs(&id, &paging.into()).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DirtyRecordOptions {
    /// `csv` downloads all of them at once. A cell that a spreadsheet would run as a formula gets a leading `'`.
    #[param(inline)]
    format: Option<Format>,
}

/// List a run's dirty records
#[utoipa::path(get, path = "/runs/{id}/dirty-records", params(("id" = String, Path), DirtyRecordOptions, Paging),
    responses((status = 200, content((DirtyRecordList = "application/json"), (String = "text/csv")))))]
async fn list_dirty_records(
    State(app): App,
    Path(id): Path<String>,
    Extension(AskedLanguage(language)): Extension<AskedLanguage>,
    Query(options): Query<DirtyRecordOptions>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let run = app.store.run(&id).await?;
    let kept = app.store.dirty_records_kept(&id).await?;
    let stopped_early = run.stopped_early();
    if options.format != Some(Format::Csv) {
        let Page { items, next_cursor } = app.store.dirty_records(&id, &paging.into()).await?;
        return Ok(Json(DirtyRecordList { items, next_cursor, kept, stopped_early }).into_response());
    }
    // The file is passed on without the page that explains it.
    let is_partial = stopped_early || kept < run.counts.records_dirty;
    let part = if is_partial { format!("-first-{kept}") } else { String::new() };
    let name = format!("dirty-records-{}{part}.csv", run.id);
    let header = csv::header(["file", "line", "column", "reason", "raw"]).await;
    app.store.record(AuditAction::DownloadDirtyRecords, Audited::Run(&run), Vec::new()).await?;
    let read_page = move |page| {
        let (app, id) = (app.clone(), id.clone());
        async move {
            app.store.dirty_records(&id, &page).await.map(|mut page| {
                for record in &mut page.items {
                    record.reason = translate(&record.reason, language.unwrap_or_default()).into_owned();
                }
                page
            })
        }
    };
    let cells = |record: DirtyRecord| {
        [record.file, record.line.to_string(), record.column.unwrap_or_default(), record.reason, record.raw]
    };
    Ok(csv::download(&name, Body::from_stream(stream::iter([header]).chain(csv::paged_rows(read_page, cells)))))
}
