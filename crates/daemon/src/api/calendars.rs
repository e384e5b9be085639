//! Routes that manage calendars.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use longshore_model::{Calendar, Role, User, from_json};
use serde_json::Value;
use utoipa_axum::routes;

use super::access::allow;
use super::conditions::{ETag, Idempotency, Precondition, etag};
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::{Result, refuse_any};
use super::{App, Routes, Services};

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_calendars)))
        .routes(allow(Role::Viewer, routes!(get_calendar)))
        .routes(allow(Role::Operator, routes!(create_calendar)))
        .routes(allow(Role::Operator, routes!(replace_calendar, delete_calendar)))
}

list_of!(CalendarList, Calendar);

pub fn read_calendar(body: &Value) -> Result<Calendar> {
    let calendar: Calendar = from_json(body)?;
    refuse_any(calendar.violations()).map(|()| calendar)
}

/// List calendars, by name
#[utoipa::path(get, path = "/calendars", params(Paging), responses((status = 200, body = CalendarList)))]
async fn list_calendars(State(app): App, Query(paging): Query<Paging>) -> Result<Json<CalendarList>> {
    Ok(Json(app.store.calendars(&paging.into()).await?.into()))
}

/// Create a calendar
#[utoipa::path(post, path = "/calendars", params(Idempotency), request_body = Calendar,
    responses((status = 201, body = Calendar, headers(("ETag" = String))), (status = 409)))]
async fn create_calendar(
    State(app): App,
    Extension(caller): Extension<User>,
    idempotency: Idempotency,
    Body(body): Body,
) -> Result<(StatusCode, ETag, Json<Calendar>)> {
    let key = idempotency.for_creating(&body, &caller, &app.store);
    let calendar = read_calendar(&body)?;
    app.store.create_calendar(&calendar, key.as_ref()).await?;
    let (tag, saved) = app.saved_calendar(&calendar.name).await?;
    Ok((StatusCode::CREATED, tag, saved))
}

/// Read a calendar
#[utoipa::path(get, path = "/calendars/{name}", params(("name" = String, Path)),
    responses((status = 200, body = Calendar, headers(("ETag" = String)))))]
async fn get_calendar(State(app): App, Path(name): Path<String>) -> Result<(ETag, Json<Calendar>)> {
    app.saved_calendar(&name).await
}

/// Replace a calendar
///
/// The next times and deadlines of the jobs that name it move at once.
#[utoipa::path(put, path = "/calendars/{name}", params(("name" = String, Path), Precondition), request_body = Calendar,
    responses((status = 200, body = Calendar, headers(("ETag" = String)))))]
async fn replace_calendar(
    State(app): App,
    Path(name): Path<String>,
    precondition: Precondition,
    body: Body,
) -> Result<(ETag, Json<Calendar>)> {
    app.store.replace_calendar(&read_calendar(&body.named(&name)?)?, &precondition.into()).await?;
    app.saved_calendar(&name).await
}

/// Delete a calendar that no job names
#[utoipa::path(delete, path = "/calendars/{name}", params(("name" = String, Path), Precondition),
    responses((status = 204), (status = 409)))]
async fn delete_calendar(State(app): App, Path(name): Path<String>, precondition: Precondition) -> Result<StatusCode> {
    app.store.delete_calendar(&name, &precondition.into()).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Services {
    async fn saved_calendar(&self, name: &str) -> Result<(ETag, Json<Calendar>)> {
        let calendar = Calendar::clone(&*self.store.calendar(name).await?);
        Ok((etag(&self.store.calendar_version(&calendar)), Json(calendar)))
    }
}
