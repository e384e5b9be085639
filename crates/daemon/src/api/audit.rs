//! Routes that say who did what.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Days, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};
use futures_util::{StreamExt, stream};
use longshore_model::{AuditEntry, Job, Role, Violation};
use longshore_store::{AuditFilter, JobRevision};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::csv::Format;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes, csv};

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Admin, routes!(list_audit_entries)))
        .routes(allow(Role::Viewer, routes!(list_job_history)))
}

list_of!(AuditEntryList, AuditEntry);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AuditQuery {
    user: Option<String>,
    /// A path such as `jobs/orders`, or a bare name. A job's entries include those of its runs and its former names.
    object: Option<String>,
    /// The earliest time, or a date in UTC.
    from: Option<String>,
    /// The latest time, or the last date in UTC.
    to: Option<String>,
    /// `csv` downloads all of them at once.
    #[param(inline)]
    format: Option<Format>,
}

/// The first instant of a time or a date, and the first after it.
fn period(pointer: &str, text: &str) -> Result<[DateTime<Utc>; 2], Violation> {
    // The `+` of an offset arrives as a space unless it was escaped.
    let time = text.parse::<DateTime<Utc>>().or_else(|_| text.replace(' ', "+").parse()).ok();
    let of_time = time.and_then(|time| Some([time, time.checked_add_signed(TimeDelta::milliseconds(1))?]));
    let midnight = text.parse::<NaiveDate>().ok().map(|date| date.and_time(NaiveTime::MIN).and_utc());
    let of_date = midnight.and_then(|start| Some([start, start.checked_add_days(Days::new(1))?]));
    of_time.or(of_date).ok_or_else(|| Violation::new(pointer, "write `2026-03-01` or `2026-03-01T08:00:00Z`"))
}

/// List changes, commands, logins and downloads, newest first
#[utoipa::path(get, path = "/audit", params(AuditQuery, Paging),
    responses((status = 200, content((AuditEntryList = "application/json"), (String = "text/csv")))))]
async fn list_audit_entries(
    State(app): App,
    Query(query): Query<AuditQuery>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let filter = AuditFilter {
        user: given(query.user),
        object: given(query.object),
        from: given(query.from).map(|text| period("/from", &text)).transpose()?.map(|[start, _]| start),
        before: given(query.to).map(|text| period("/to", &text)).transpose()?.map(|[_, end]| end),
    };
    if query.format != Some(Format::Csv) {
        return Ok(Json(AuditEntryList::from(app.store.audit_log(&filter, &paging.into()).await?)).into_response());
    }
    let read_page = move |page| {
        let (app, filter) = (app.clone(), filter.clone());
        async move { app.store.audit_log(&filter, &page).await }
    };
    let cells = |entry: AuditEntry| {
        let at = entry.at.to_rfc3339_opts(SecondsFormat::Millis, true);
        let [user, token, address] = [entry.user, entry.token, entry.address].map(Option::unwrap_or_default);
        [at, user, token, address, entry.action.to_string(), entry.object, json!(entry.changes).to_string()]
    };
    let header = csv::header(["at", "user", "token", "address", "action", "object", "changes"]).await;
    Ok(csv::download("audit.csv", Body::from_stream(stream::iter([header]).chain(csv::paged_rows(read_page, cells)))))
}

/// One change to a job.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct JobChange {
    id: String,
    at: DateTime<Utc>,
    user: Option<String>,
    action: longshore_model::AuditAction,
    changes: Vec<longshore_model::Change>,
    /// Of an update: the job as it was before, without secrets. Send it as a replace to go back.
    earlier_job: Option<Job>,
}

list_of!(JobChangeList, JobChange);

/// List the changes to a job, newest first
#[utoipa::path(get, path = "/jobs/{name}/history", params(("name" = String, Path), Paging),
    responses((status = 200, body = JobChangeList)))]
async fn list_job_history(
    State(app): App,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<JobChangeList>> {
    let page = app.store.job_history(&name, &paging.into()).await?;
    let change = |JobRevision { entry, earlier_job }| {
        let AuditEntry { id, at, user, action, changes, .. } = entry;
        let earlier_job = earlier_job.map(|job: Job| Job { name: name.clone(), ..job });
        JobChange { id, at, user, action, changes, earlier_job }
    };
    Ok(Json(JobChangeList { items: page.items.into_iter().map(change).collect(), next_cursor: page.next_cursor }))
}
