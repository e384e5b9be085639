//! Routes for the caller's in-app alerts, and for those who write alert rules.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use chrono::{DateTime, NaiveDate, Utc};
use longshore_model::{AlertEvent, AlertRule, RecordText, Role, User};
use longshore_store::{Alert, Page};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::translation::{AskedLanguage, Translated};
use super::{App, Routes, Services};
use crate::alerts::Message;

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_notifications)))
        .routes(allow(Role::Viewer, routes!(count_unread_notifications)))
        .routes(allow(Role::Viewer, routes!(read_notification)))
        .routes(allow(Role::Viewer, routes!(read_all_notifications)))
        .routes(allow(Role::Operator, routes!(get_alert_options)))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Notification {
    id: String,
    event: AlertEvent,
    /// Empty for `calendarEnding` and `mailRefused`.
    job: String,
    /// Null for `noDelivery`, `calendarEnding` and `mailRefused`, which are about no run.
    run_id: Option<String>,
    data_date: Option<NaiveDate>,
    /// Plain text: a heading, what happened, what to do, and a link, each on a line of its own.
    message: String,
    read: bool,
    created_at: DateTime<Utc>,
}

list_of!(NotificationList, Notification);

impl Services {
    fn notification(&self, alert: Alert, reader: &User, asked: AskedLanguage) -> Notification {
        let audience = AskedLanguage(asked.0.or(reader.language)).audience(RecordText::for_role(reader.role));
        let message = Message::about(&alert, &self.config.base_url(), audience).text();
        let Alert { id, event, job, run, read, created_at, .. } = alert;
        let (run_id, data_date) = run.map(|run| (run.id, run.data_date)).unzip();
        Notification { id, event, job, run_id, data_date, message, read, created_at }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct NotificationQuery {
    /// Leave out those that have been read.
    #[serde(default)]
    unread: bool,
}

/// List the caller's in-app alerts, newest first
#[utoipa::path(get, path = "/notifications", params(NotificationQuery, Paging),
    responses((status = 200, body = NotificationList)))]
async fn list_notifications(
    State(app): App,
    Extension(caller): Extension<User>,
    Extension(asked): Extension<AskedLanguage>,
    Query(query): Query<NotificationQuery>,
    Query(paging): Query<Paging>,
) -> Result<(Extension<Translated>, Json<NotificationList>)> {
    let Page { items, next_cursor } = app.store.inbox(&caller.name, query.unread, &paging.into()).await?;
    let items = items.into_iter().map(|alert| app.notification(alert, &caller, asked)).collect();
    Ok((Extension(Translated), Json(NotificationList { items, next_cursor })))
}

#[derive(Serialize, ToSchema)]
struct UnreadCount {
    unread: u64,
}

/// Count the caller's unread in-app alerts
#[utoipa::path(get, path = "/notifications/unread-count", responses((status = 200, body = UnreadCount)))]
async fn count_unread_notifications(State(app): App, Extension(caller): Extension<User>) -> Result<Json<UnreadCount>> {
    Ok(Json(UnreadCount { unread: app.store.unread_count(&caller.name).await? }))
}

/// Mark one of the caller's in-app alerts as read
#[utoipa::path(post, path = "/notifications/{id}/read", params(("id" = String, Path)),
    responses((status = 200, body = Notification)))]
async fn read_notification(
    State(app): App,
    Extension(caller): Extension<User>,
    Extension(asked): Extension<AskedLanguage>,
    Path(id): Path<String>,
) -> Result<(Extension<Translated>, Json<Notification>)> {
    let alert = app.store.mark_read(&caller.name, &id).await?;
    Ok((Extension(Translated), Json(app.notification(alert, &caller, asked))))
}

/// Mark all of the caller's in-app alerts as read
#[utoipa::path(post, path = "/notifications/read", responses((status = 204)))]
async fn read_all_notifications(State(app): App, Extension(caller): Extension<User>) -> Result<StatusCode> {
    app.store.mark_all_read(&caller.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct AlertOptions {
    recipients: Vec<RecipientOption>,
    channels: Vec<ChannelOption>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RecipientOption {
    name: String,
    has_email: bool,
}

#[derive(Serialize, ToSchema)]
struct ChannelOption {
    name: String,
    /// False for `email` while the daemon has no mail server.
    configured: bool,
}

/// List the recipients and channels that an alert rule can name
#[utoipa::path(get, path = "/alert-options", responses((status = 200, body = AlertOptions)))]
async fn get_alert_options(State(app): App) -> Result<Json<AlertOptions>> {
    let recipient = |user: User| RecipientOption { name: user.name, has_email: user.email.is_some() };
    let has_smtp = app.config.smtp.is_some();
    let channel =
        |name: &str| ChannelOption { name: name.to_owned(), configured: has_smtp || name != AlertRule::EMAIL };
    Ok(Json(AlertOptions {
        recipients: app.store.all_users().await?.into_iter().map(recipient).collect(),
        channels: app.config.channels().into_iter().map(channel).collect(),
    }))
}
