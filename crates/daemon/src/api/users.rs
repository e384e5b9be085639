//! Routes that manage users.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use longshore_model::{Language, Role, Secret, User, Violation, from_json};
use longshore_store::{Account, Page};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::access::allow;
use super::conditions::{ETag, Idempotency, Precondition, etag};
use super::extract::{Body, without_keys};
use super::paging::{Paging, list_of};
use super::problem::{Problem, Result, refuse_any};
use super::{App, Routes, Services};
use crate::auth::{ADMIN, hash_password};

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Admin, routes!(list_users, create_user)))
        .routes(allow(Role::Admin, routes!(get_user, replace_user, delete_user)))
}

/// A user, with a read-only key that a replace ignores.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavedUser {
    #[serde(flatten)]
    user: User,
    /// The daemon's `admin_password` replaces this user's password at every start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    password_is_configured: bool,
}

list_of!(UserList, SavedUser);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UserRequest {
    /// 1 to 100 letters, digits, `_`, `-`, `.` or `@`, starting with a letter or digit.
    name: String,
    email: Option<String>,
    role: Role,
    /// Of the user's alerts.
    language: Option<Language>,
    /// At least 8 characters. Without one the user can't log in, but can have tokens and get alerts.
    password: Option<Secret>,
}

async fn read_account(body: Value) -> Result<Account> {
    let UserRequest { name, email, role, language, password } =
        from_json(&without_keys(body, &["passwordIsConfigured"]))?;
    let mut violations = Vec::new();
    let is_allowed = |character: char| character.is_alphanumeric() || "_-.@".contains(character);
    if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_allowed) || name.chars().count() > 100 {
        let rule = "must be 1 to 100 letters, digits, `_`, `-`, `.` or `@`, starting with a letter or digit";
        violations.push(Violation::new("/name", rule));
    }
    let is_address = |email: &String| !email.contains(char::is_control) && email.parse::<lettre::Address>().is_ok();
    if !email.as_ref().is_none_or(is_address) {
        violations.push(Violation::new("/email", "is not a mail address such as `oncall@example.com`"));
    }
    refuse_any(violations)?;
    let password_hash = match password {
        Some(password) => Some(new_password_hash(&password).await?),
        None => None,
    };
    Ok(Account { user: User { name, email, role, language }, password_hash })
}

pub async fn new_password_hash(password: &Secret) -> Result<String> {
    if !(8..=1024).contains(&password.expose().chars().count()) {
        return Err(Violation::new("/password", "must be 8 to 1,024 characters long").into());
    }
    Ok(hash_password(password).await?)
}

/// List users, by name
#[utoipa::path(get, path = "/users", params(Paging), responses((status = 200, body = UserList)))]
async fn list_users(State(app): App, Query(paging): Query<Paging>) -> Result<Json<UserList>> {
    let Page { items, next_cursor } = app.store.users(&paging.into()).await?;
    Ok(Json(UserList { items: items.into_iter().map(|user| app.saved_user(user)).collect(), next_cursor }))
}

/// Create a user
#[utoipa::path(post, path = "/users", params(Idempotency), request_body = UserRequest,
    responses((status = 201, body = SavedUser, headers(("ETag" = String))), (status = 409)))]
async fn create_user(
    State(app): App,
    Extension(caller): Extension<User>,
    idempotency: Idempotency,
    Body(body): Body,
) -> Result<(StatusCode, ETag, Json<SavedUser>)> {
    let key = idempotency.for_creating(&body, &caller, &app.store);
    let account = read_account(body).await?;
    app.store.create_account(&account, key.as_ref()).await?;
    let (tag, user) = app.tagged_user(app.account(&account.user.name).await?);
    Ok((StatusCode::CREATED, tag, user))
}

/// Read a user
#[utoipa::path(get, path = "/users/{name}", params(("name" = String, Path)),
    responses((status = 200, body = SavedUser, headers(("ETag" = String)))))]
async fn get_user(State(app): App, Path(name): Path<String>) -> Result<(ETag, Json<SavedUser>)> {
    Ok(app.tagged_user(app.account(&name).await?))
}

/// Replace a user
///
/// A `password` or `language` that is left out is kept, and `null` clears it. A change of password ends the user's
/// sessions. The last admin who can log in can't be given another role, or lose their password.
#[utoipa::path(put, path = "/users/{name}", params(("name" = String, Path), Precondition), request_body = UserRequest,
    responses((status = 200, body = SavedUser, headers(("ETag" = String))), (status = 409)))]
async fn replace_user(
    State(app): App,
    Path(name): Path<String>,
    precondition: Precondition,
    body: Body,
) -> Result<(ETag, Json<SavedUser>)> {
    let stored = app.account(&name).await?;
    let body = body.named(&name)?;
    let keeps_password = body.get("password").is_none();
    let keeps_language = body.get("language").is_none();
    let mut account = read_account(body).await?;
    if keeps_language {
        account.user.language = stored.user.language;
    }
    if keeps_password {
        account.password_hash = stored.password_hash;
    }
    app.store.replace_account(&account, &precondition.into()).await?;
    Ok(app.tagged_user(account))
}

/// Delete a user, with their tokens, sessions and alerts
///
/// Neither the last admin who can log in nor a user whom an alert rule names can be deleted.
#[utoipa::path(delete, path = "/users/{name}", params(("name" = String, Path), Precondition),
    responses((status = 204), (status = 409)))]
async fn delete_user(State(app): App, Path(name): Path<String>, precondition: Precondition) -> Result<StatusCode> {
    app.store.delete_account(&name, &precondition.into()).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Services {
    async fn account(&self, name: &str) -> Result<Account> {
        let account = self.store.account(name).await?;
        account.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no user `{name}`")))
    }

    pub(super) fn saved_user(&self, user: User) -> SavedUser {
        SavedUser { password_is_configured: user.name == ADMIN && self.config.admin_password.is_some(), user }
    }

    fn tagged_user(&self, account: Account) -> (ETag, Json<SavedUser>) {
        (etag(&self.store.account_version(&account)), Json(self.saved_user(account.user)))
    }
}
