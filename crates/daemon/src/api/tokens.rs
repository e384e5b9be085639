//! Routes that manage API tokens.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use longshore_model::{Role, Secret, Span, Token, User, Violation, from_json};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::access::allow;
use super::conditions::Idempotency;
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes};
use crate::auth::Credential;

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Admin, routes!(list_tokens, create_token)))
        .routes(allow(Role::Admin, routes!(delete_token)))
}

list_of!(TokenList, Token);

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TokenRequest {
    /// What it is for, in up to 100 characters.
    #[serde(default)]
    name: String,
    /// Whose role it has. By default the caller's.
    user: Option<String>,
    /// By default it never expires.
    expires_in: Option<Span>,
}

#[derive(Serialize, ToSchema)]
struct NewToken {
    #[serde(flatten)]
    details: Token,
    /// Shown only here.
    token: Secret,
}

/// List tokens, oldest first
#[utoipa::path(get, path = "/tokens", params(Paging), responses((status = 200, body = TokenList)))]
async fn list_tokens(State(app): App, Query(paging): Query<Paging>) -> Result<Json<TokenList>> {
    Ok(Json(app.store.tokens(&paging.into()).await?.into()))
}

/// Create a token
///
/// A request that repeats an `Idempotency-Key` gets the same token with a new text, and the earlier text stops working.
#[utoipa::path(post, path = "/tokens", params(Idempotency), request_body = TokenRequest,
    responses((status = 201, body = NewToken)))]
async fn create_token(
    State(app): App,
    Extension(caller): Extension<User>,
    idempotency: Idempotency,
    Body(body): Body,
) -> Result<(StatusCode, Json<NewToken>)> {
    let key = idempotency.for_creating(&body, &caller, &app.store);
    let request: TokenRequest = from_json(&body)?;
    if request.name.chars().count() > 100 {
        return Err(Violation::new("/name", "is limited to 100 characters").into());
    }
    let (user, credential) = (request.user.unwrap_or(caller.name), Credential::generate()?);
    let expires_at = request.expires_in.map(|span| app.store.now() + span.0);
    let details = app.store.create_token(&credential.digest, &request.name, &user, expires_at, key.as_ref()).await?;
    Ok((StatusCode::CREATED, Json(NewToken { details, token: credential.text })))
}

/// Revoke a token
#[utoipa::path(delete, path = "/tokens/{id}", params(("id" = String, Path)), responses((status = 204)))]
async fn delete_token(State(app): App, Path(id): Path<String>) -> Result<StatusCode> {
    app.store.delete_token(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}
