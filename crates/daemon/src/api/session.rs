//! Routes for the caller's own login.

use std::net::SocketAddr;
use std::time::Duration;

use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::{Extension, Json};
use longshore_model::{AuditAction, Language, Role, Secret, User, Violation};
use longshore_store::{Account, Audited, IfMatch};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::access::{SESSION_COOKIE, actor_at, allow, require_console_header, session_of};
use super::extract::Body;
use super::problem::{Problem, Result};
use super::users::{SavedUser, new_password_hash};
use super::{App, Routes, Services};
use crate::auth::{PasswordCheck, SESSION_LENGTH};

type SetCookie = [(HeaderName, String); 1];

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(log_in))
        .routes(allow(Role::Viewer, routes!(log_out)))
        .routes(allow(Role::Viewer, routes!(get_me)))
        .routes(allow(Role::Viewer, routes!(change_password)))
        .routes(allow(Role::Viewer, routes!(choose_language)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Login {
    name: String,
    password: Secret,
}

/// Log in to the console
///
/// Sets the session cookie, for 7 days. Needs the header `X-Requested-With`, with any value.
#[utoipa::path(post, path = "/login", request_body = Login,
    responses((status = 200, body = User), (status = 401), (status = 403), (status = 429)))]
async fn log_in(
    State(app): App,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Body(login): Body<Login>,
) -> Result<(SetCookie, Json<User>)> {
    require_console_header(&headers)?;
    let user = app.user_with_password(&login.name, &login.password, peer).await?;
    let user = user.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "the name or the password is wrong"))?;
    Ok((actor_at(&user.name, peer).performs(app.open_session(&user)).await?, Json(user)))
}

/// End the console session
#[utoipa::path(post, path = "/logout", responses((status = 204)))]
async fn log_out(State(app): App, headers: HeaderMap) -> Result<(StatusCode, SetCookie)> {
    if let Some(session) = session_of(&headers) {
        app.auth.close_session(session).await?;
    }
    Ok((StatusCode::NO_CONTENT, app.session_cookie("", Duration::ZERO)))
}

/// Read the calling user
#[utoipa::path(get, path = "/me", responses((status = 200, body = SavedUser)))]
async fn get_me(State(app): App, Extension(caller): Extension<User>) -> Json<SavedUser> {
    Json(app.saved_user(caller))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct PasswordChange {
    current_password: Secret,
    /// At least 8 characters.
    password: Secret,
}

/// Change the calling user's password
///
/// Ends all of the user's sessions, and starts a new one.
#[utoipa::path(put, path = "/me/password", request_body = PasswordChange, responses((status = 204), (status = 429)))]
async fn change_password(
    State(app): App,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Extension(caller): Extension<User>,
    Body(change): Body<PasswordChange>,
) -> Result<(StatusCode, SetCookie)> {
    let user = app.user_with_password(&caller.name, &change.current_password, peer).await?;
    let user = user.ok_or_else(|| Violation::new("/currentPassword", "is wrong"))?;
    let account = Account { user, password_hash: Some(new_password_hash(&change.password).await?) };
    app.store.replace_account(&account, &IfMatch::Any).await?;
    Ok((StatusCode::NO_CONTENT, app.open_session(&account.user).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LanguageChoice {
    language: Language,
}

/// Choose the language of the calling user's alerts
#[utoipa::path(put, path = "/me/language", request_body = LanguageChoice, responses((status = 204)))]
async fn choose_language(
    State(app): App,
    Extension(caller): Extension<User>,
    Body(choice): Body<LanguageChoice>,
) -> Result<StatusCode> {
    app.store.set_language(&caller.name, choice.language).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Services {
    async fn user_with_password(&self, name: &str, password: &Secret, peer: SocketAddr) -> Result<Option<User>> {
        match self.auth.check_password(name, password, peer.ip()).await? {
            PasswordCheck::Right(user) => Ok(Some(user)),
            PasswordCheck::Wrong => {
                tracing::warn!(address = %peer.ip(), "a password was refused");
                // No user's name is longer, and a stranger must not fill the log with a longer one.
                let name: String = name.chars().take(100).collect();
                let refusal = self.store.record(AuditAction::FailedLogin, Audited::User(&name), Vec::new());
                actor_at(&name, peer).performs(refusal).await?;
                Ok(None)
            }
            PasswordCheck::TooManyTries { wait } => Err(Problem::too_many_tries(wait)),
        }
    }

    async fn open_session(&self, user: &User) -> Result<SetCookie> {
        Ok(self.session_cookie(self.auth.open_session(user).await?.expose(), SESSION_LENGTH))
    }

    fn session_cookie(&self, value: &str, lasts: Duration) -> SetCookie {
        let secure = if self.config.base_url().starts_with("https:") { "; Secure" } else { "" };
        let (prefix, seconds) = (self.config.path_prefix(), lasts.as_secs());
        let attributes = format!("Path={prefix}/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}");
        [(header::SET_COOKIE, format!("{SESSION_COOKIE}={value}; {attributes}"))]
    }
}
