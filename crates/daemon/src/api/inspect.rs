//! Routes that look at a data source, a feed or a schedule, and change nothing.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use longshore_model::{
    DataDateOffset, DataSource, Error, FolderEntry, Guess, Job, Preview, Reader, ReaderFormat, ReaderPgp, Role,
    RunDates, Schedule, Secret, Sheet, Strings, TableInfo, TargetColumn, Violation, instant_of,
};
use longshore_runner::{Inspector, machine_timezone};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::definitions::if_exists;
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::{Problem, Result, refuse_any};
use super::{App, Routes, Services};
use crate::launch::check_year;

const MAX_TIMES: usize = 1000;

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Operator, routes!(test_data_source)))
        .routes(allow(Role::Admin, routes!(test_unsaved_data_source)))
        .routes(allow(Role::Viewer, routes!(list_files)))
        .routes(allow(Role::Viewer, routes!(list_tables)))
        .routes(allow(Role::Operator, routes!(describe_table)))
        .routes(allow(Role::Operator, routes!(preview)))
        .routes(allow(Role::Operator, routes!(guess)))
        .routes(allow(Role::Viewer, routes!(preview_schedule)))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query, rename_all = "camelCase")]
struct Vantage {
    /// With Temporal: the workers that connect. By default those of the first job that uses the data source.
    worker_group: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ConnectionTest {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    error: Option<Error>,
    /// From `/test-data-source`, for SFTP with no `hostKey`: the key that was tested. Save it as `hostKey` to pin it.
    #[serde(rename = "hostKey", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    host_key: Option<String>,
}

impl From<longshore_model::Result<()>> for ConnectionTest {
    fn from(outcome: longshore_model::Result<()>) -> Self {
        Self { ok: outcome.is_ok(), error: outcome.err(), host_key: None }
    }
}

/// Test a data source's connection
///
/// A failed test is also a 200. A passed one lifts the pause that follows a refused login.
#[utoipa::path(post, path = "/data-sources/{name}/test", params(("name" = String, Path), Vantage),
    responses((status = 200, body = ConnectionTest), (status = 422)))]
async fn test_data_source(
    State(app): App,
    Path(name): Path<String>,
    Query(vantage): Query<Vantage>,
) -> Result<Json<ConnectionTest>> {
    let source = app.store.source(&name).await?.source;
    Ok(Json(app.inspector_at(vantage)?.test(&source).await.into()))
}

/// Test a data source without saving it
///
/// If one of that name exists, secrets that are left out are taken from it, as a replace would.
#[utoipa::path(post, path = "/test-data-source", params(Vantage), request_body = DataSource,
    responses((status = 200, body = ConnectionTest)))]
async fn test_unsaved_data_source(
    State(app): App,
    Query(vantage): Query<Vantage>,
    Body(body): Body,
) -> Result<Json<ConnectionTest>> {
    let stored = if_exists(app.store.source(body["name"].as_str().unwrap_or_default()).await)?;
    let source = app.read_source(body, stored.as_ref().map(|stored| &stored.source)).await?;
    let outcome = app.test_with_host_key(&*app.inspector_at(vantage)?, source, stored.is_some()).await;
    Ok(Json(ConnectionTest { host_key: outcome.clone().ok().flatten(), ..outcome.map(drop).into() }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Folder {
    /// The folder, from the data source's `rootPath`. By default `/`.
    path: Option<String>,
}

list_of!(FolderEntryList, FolderEntry);
list_of!(TableList, TableInfo);

/// List a folder of a data source
#[utoipa::path(get, path = "/data-sources/{name}/files", params(("name" = String, Path), Folder, Vantage, Paging),
    responses((status = 200, body = FolderEntryList)))]
async fn list_files(
    State(app): App,
    Path(name): Path<String>,
    Query(folder): Query<Folder>,
    Query(vantage): Query<Vantage>,
    Query(paging): Query<Paging>,
) -> Result<Json<FolderEntryList>> {
    let source = app.store.source(&name).await?.source;
    let entries = app.inspector_at(vantage)?.browse(&source, folder.path.as_deref().unwrap_or("/")).await;
    Ok(Json(paging.slice(entries.map_err(|error| Problem::failure_at("/path", error))?)?.into()))
}

/// List the tables of a data source, with their columns
#[utoipa::path(get, path = "/data-sources/{name}/tables", params(("name" = String, Path), Vantage, Paging),
    responses((status = 200, body = TableList)))]
async fn list_tables(
    State(app): App,
    Path(name): Path<String>,
    Query(vantage): Query<Vantage>,
    Query(paging): Query<Paging>,
) -> Result<Json<TableList>> {
    let source = app.store.source(&name).await?.source;
    let tables = app.inspector_at(vantage)?.tables(&source).await;
    Ok(Json(paging.slice(tables.map_err(|error| Problem::failure_at("", error))?)?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TableRequest {
    data_source: String,
    /// As in a writer. It may hold dates.
    table: String,
    /// By default yesterday.
    data_date: Option<NaiveDate>,
    /// By default the machine's.
    #[schema(value_type = Option<String>)]
    timezone: Option<Tz>,
    /// As in a job. By default -1.
    data_date_offset: Option<DataDateOffset>,
    /// The calendar for `previousWorkingDay`.
    calendar: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct TableDescription {
    exists: bool,
    /// Those that a job can write.
    columns: Vec<TargetColumn>,
}

/// Describe the table that a writer names
///
/// The name is looked up as a run would look it up.
#[utoipa::path(post, path = "/describe-table", params(Vantage), request_body = TableRequest,
    responses((status = 200, body = TableDescription)))]
async fn describe_table(
    State(app): App,
    Query(vantage): Query<Vantage>,
    Body(request): Body<TableRequest>,
) -> Result<Json<TableDescription>> {
    let zone = request.timezone.unwrap_or_else(machine_timezone);
    let dates =
        app.sample_dates(request.data_date, request.data_date_offset, request.calendar.as_deref(), zone).await?;
    let table = dates.fill(&request.table, zone).map_err(|detail| Violation::new("/table", detail))?;
    if table.trim().is_empty() || table.contains('\0') {
        return Err(Violation::new("/table", "can't be empty or hold a NUL").into());
    }
    let source = app.named_source("/dataSource", &request.data_source).await?;
    let columns = app.inspector_at(vantage)?.columns(&source, &table).await;
    let columns = columns.map_err(|error| Problem::failure_at("/table", error))?;
    Ok(Json(TableDescription { exists: columns.is_some(), columns: columns.unwrap_or_default() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct PreviewRequest {
    reader: Reader,
    /// By default yesterday.
    data_date: Option<NaiveDate>,
    /// By default the machine's.
    #[schema(value_type = Option<String>)]
    timezone: Option<Tz>,
    /// As in a job: it gives `{RUN_TIME}` its day. By default -1.
    data_date_offset: Option<DataDateOffset>,
    /// The calendar for `previousWorkingDay`.
    calendar: Option<String>,
    /// A saved job whose secrets are used where the reader has none.
    job: Option<String>,
}

/// Show the first records of a feed, as a run would read them
#[utoipa::path(post, path = "/preview", params(Vantage), request_body = PreviewRequest,
    responses((status = 200, body = Preview)))]
async fn preview(
    State(app): App,
    Query(vantage): Query<Vantage>,
    Body(mut request): Body<PreviewRequest>,
) -> Result<Json<Preview>> {
    let zone = request.timezone.unwrap_or_else(machine_timezone);
    let dates =
        app.sample_dates(request.data_date, request.data_date_offset, request.calendar.as_deref(), zone).await?;
    request.reader = app.with_saved_secrets(request.reader, request.job.as_deref()).await?;
    refuse_any(request.reader.violations().into_iter().map(|violation| violation.under("/reader")).collect())?;
    let source = match request.reader.is_query() {
        true => app.named_source("/reader/dataSource", &request.reader.data_source).await?,
        false => app.file_source("/reader/dataSource", &request.reader.data_source).await?,
    };
    let reader = request.reader.with_dates(dates, zone);
    let preview = app.inspector_at(vantage)?.preview(&source, &reader, zone).await;
    preview.map(Json).map_err(|error| Problem::failure_at("/reader", error))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct GuessRequest {
    data_source: String,
    /// As in a reader. The first file that it finds is sampled.
    path: String,
    include: Option<Strings>,
    exclude: Option<Strings>,
    entry_filter: Option<Strings>,
    /// By default the file shows its format. `fixed` proposes columns for a file that would be taken for other text.
    file_format: Option<ReaderFormat>,
    /// By default a workbook's first visible sheet with cells.
    sheet: Option<Sheet>,
    /// By default a JSON document's first array of objects.
    records_at: Option<String>,
    /// The password of a zip. It is not returned.
    archive_password: Option<Secret>,
    /// As in a reader. It is not returned.
    pgp: Option<ReaderPgp>,
    /// By default yesterday.
    data_date: Option<NaiveDate>,
    /// By default the machine's.
    #[schema(value_type = Option<String>)]
    timezone: Option<Tz>,
    /// As in a job: it gives `{RUN_TIME}` its day. By default -1.
    data_date_offset: Option<DataDateOffset>,
    /// The calendar for `previousWorkingDay`.
    calendar: Option<String>,
    /// A saved job whose secrets are used where none are given.
    job: Option<String>,
}

/// Propose a reader for a file
#[utoipa::path(post, path = "/guess", params(Vantage), request_body = GuessRequest,
    responses((status = 200, body = Guess)))]
async fn guess(
    State(app): App,
    Query(vantage): Query<Vantage>,
    Body(request): Body<GuessRequest>,
) -> Result<Json<Guess>> {
    let source = app.file_source("/dataSource", &request.data_source).await?;
    let zone = request.timezone.unwrap_or_else(machine_timezone);
    let dates =
        app.sample_dates(request.data_date, request.data_date_offset, request.calendar.as_deref(), zone).await?;
    let mut given = Reader {
        data_source: request.data_source,
        path: Strings(vec![request.path]),
        include: request.include,
        exclude: request.exclude,
        entry_filter: request.entry_filter.unwrap_or_else(|| Reader::default().entry_filter),
        sheet: request.sheet,
        records_at: request.records_at,
        archive_password: request.archive_password,
        pgp: request.pgp,
        ..Reader::default()
    };
    given = app.with_saved_secrets(given, request.job.as_deref()).await?;
    refuse_any(given.violations())?;
    // A reader of this format may need the very keys that are to be guessed.
    given.file_format = request.file_format.unwrap_or_default();
    let dated = given.with_dates(dates, zone);
    let guess = app.inspector_at(vantage)?.guess(&source, &dated).await;
    let mut guess = guess.map_err(|error| Problem::failure_at("/path", error))?;
    // The proposal keeps the placeholders, so that it reads other days too.
    if guess.reader.entry_filter == dated.entry_filter {
        guess.reader.entry_filter = given.entry_filter;
    }
    if guess.reader.sheet.is_some() && guess.reader.sheet == dated.sheet {
        guess.reader.sheet = given.sheet;
    }
    guess.reader = Reader { path: given.path, include: given.include, exclude: given.exclude, ..guess.reader };
    Ok(Json(guess))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SchedulePreviewRequest {
    schedule: Schedule,
    /// As in a job. By default -1.
    data_date_offset: Option<DataDateOffset>,
    /// By default the machine's.
    #[schema(value_type = Option<String>)]
    timezone: Option<Tz>,
    /// By default now.
    after: Option<DateTime<Utc>>,
    /// By default 5.
    #[schema(minimum = 1, maximum = 1000)]
    count: Option<usize>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SchedulePreview {
    times: Vec<DateTime<Utc>>,
    /// For each time, the data dates that it loads.
    data_dates: Vec<Vec<NaiveDate>>,
}

/// List a schedule's next times
#[utoipa::path(post, path = "/schedules/preview", request_body = SchedulePreviewRequest,
    responses((status = 200, body = SchedulePreview)))]
async fn preview_schedule(
    State(app): App,
    Body(request): Body<SchedulePreviewRequest>,
) -> Result<Json<SchedulePreview>> {
    check_year("/after", request.after.map(|time| time.date_naive()))?;
    refuse_any(request.schedule.violations().into_iter().map(|violation| violation.under("/schedule")).collect())?;
    let count = request.count.unwrap_or(5);
    if !(1..=MAX_TIMES).contains(&count) {
        return Err(Violation::new("/count", format!("must be from 1 to {MAX_TIMES}")).into());
    }
    let calendar = app.named_calendar("/schedule/calendar", request.schedule.calendar()).await?;
    let timetable = request.schedule.timetable(request.timezone.unwrap_or_else(machine_timezone), calendar);
    let times = timetable.after(request.after.unwrap_or_else(|| app.store.now()));
    let times: Vec<_> = times.take(count).collect();
    let offset = checked(request.data_date_offset)?;
    let mut data_dates: Vec<Vec<NaiveDate>> = Vec::new();
    for &time in &times {
        let last = data_dates.last().and_then(|dates| dates.last().copied());
        data_dates.push(timetable.data_dates(offset, time, last));
    }
    Ok(Json(SchedulePreview { times, data_dates }))
}

fn checked(offset: Option<DataDateOffset>) -> Result<DataDateOffset, Violation> {
    match offset.unwrap_or_default() {
        DataDateOffset::Days(days) if i16::try_from(days).is_err() => {
            Err(Violation::new("/dataDateOffset", "is too large"))
        }
        offset => Ok(offset),
    }
}

impl Services {
    fn inspector_at(&self, vantage: Vantage) -> Result<Arc<dyn Inspector>> {
        let Some(group) = vantage.worker_group else { return Ok(self.inspector.clone()) };
        refuse_any(Job::group_violations(&group).into_iter().map(|found| found.under("/workerGroup")).collect())?;
        let no_workers =
            || Violation::new("/workerGroup", "this daemon has no `[temporal]` section, and so no workers");
        Ok(self.inspector.in_group(&group).ok_or_else(no_workers)?)
    }

    /// The dates of a manual run for `data_date`, in a job of that offset and zone.
    async fn sample_dates(
        &self,
        data_date: Option<NaiveDate>,
        offset: Option<DataDateOffset>,
        calendar: Option<&str>,
        zone: Tz,
    ) -> Result<RunDates> {
        check_year("/dataDate", data_date)?;
        let offset = checked(offset)?;
        let calendar = self.named_calendar("/calendar", calendar).await?;
        let wall = self.store.now().with_timezone(&zone).naive_local();
        let data_date = data_date.unwrap_or(offset.data_date(wall.date(), calendar.as_deref()));
        let day = offset.run_day(data_date, calendar.as_deref());
        Ok(RunDates { data_date, scheduled_at: instant_of(day.and_time(wall.time()), zone) })
    }

    /// An editor never sees a saved job's secrets, and so can't send them.
    async fn with_saved_secrets(&self, reader: Reader, job: Option<&str>) -> Result<Reader> {
        let Some(job) = job else { return Ok(reader) };
        let Some(stored) = if_exists(self.store.job(job).await)? else { return Ok(reader) };
        Ok(reader.borrow_secrets(&stored.job)?)
    }

    async fn named_source(&self, pointer: &str, name: &str) -> Result<DataSource> {
        let stored = if_exists(self.store.source(name).await)?;
        Ok(stored.ok_or_else(|| Violation::new(pointer, format!("there is no data source `{name}`")))?.source)
    }

    async fn file_source(&self, pointer: &str, name: &str) -> Result<DataSource> {
        let source = self.named_source(pointer, name).await?;
        if !source.kind.holds_files() {
            let detail = format!("`{name}` is a {} database, and holds no files", source.kind);
            return Err(Violation::new(pointer, detail).into());
        }
        Ok(source)
    }
}
