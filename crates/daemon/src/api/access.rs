//! Who is calling, and whether their role is enough.
//!
//! A browser attaches the session cookie by itself, so a request that changes anything must also carry a header that
//! only the console's own scripts can add: other origins would need a CORS preflight, and none is ever granted.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use longshore_model::{RecordText, Role, User};
use longshore_store::Actor;
use utoipa_axum::router::{UtoipaMethodRouter, UtoipaMethodRouterExt};

use super::problem::{Problem, Result};
use super::translation::{self, AskedLanguage};
use super::{App, Services, document, redaction};

pub const SESSION_COOKIE: &str = "longshore_session";
pub const CONSOLE_HEADER: &str = "X-Requested-With";
/// The user whose name a console's tab shows, URL-encoded. A login in another tab changes the cookie of them all.
const EXPECTED_USER_HEADER: &str = "Longshore-Expected-User";

type Handlers = UtoipaMethodRouter<Arc<Services>>;

/// Opens `handlers` to `role` and those above it. They can take the caller as `Extension<User>`.
pub fn allow(role: Role, mut handlers: Handlers) -> Handlers {
    document::require_role(&mut handlers.1, role);
    handlers.map(|router| router.route_layer(from_fn(move |request, next| check_role(role, request, next))))
}

async fn check_role(role: Role, request: Request, next: Next) -> Result<Response> {
    let caller: &User = request.extensions().get().ok_or_else(unidentified)?;
    if caller.role < role {
        let detail = format!("this needs the role `{role}`, and `{}` is a `{}`", caller.name, caller.role);
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    Ok(next.run(request).await)
}

fn unidentified() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "send a valid token as `Authorization: Bearer TOKEN`, or log in")
}

/// Finds the user behind a request to the API, and turns strangers away. Health checks and pages cost no look-up.
pub async fn identify(
    State(app): App,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Extension(language): Extension<AskedLanguage>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let (path, headers) = (request.uri().path(), request.headers());
    let is_guarded = path.strip_prefix(super::PREFIX).map_or(path == "/metrics", |route| route != "/login");
    if !is_guarded {
        return Ok(next.run(request).await);
    }
    let caller = if let Some(token) = bearer_token(headers) {
        app.auth.user_of_token(token).await?.map(|(user, id)| (user, Some(id)))
    } else if let Some(session) = session_of(headers) {
        if !request.method().is_safe() {
            require_console_header(headers)?;
        }
        app.auth.user_of_session(session).await?.filter(|user| is_expected(user, headers)).map(|user| (user, None))
    } else {
        None
    };
    let (user, token) = caller.ok_or_else(unidentified)?;
    let actor = Actor { token, ..actor_at(&user.name, peer) };
    let record_text = RecordText::for_role(user.role);
    request.extensions_mut().insert(user);
    let response = actor.performs(next.run(request)).await;
    redaction::apply(record_text, translation::apply(language.audience(record_text), response).await?).await
}

pub fn actor_at(name: &str, peer: SocketAddr) -> Actor {
    Actor { user: Some(name.to_owned()), token: None, address: Some(peer.ip().to_canonical().to_string()) }
}

fn is_expected(user: &User, headers: &HeaderMap) -> bool {
    let encoded = || url::form_urlencoded::byte_serialize(user.name.as_bytes()).collect::<String>();
    headers.get(EXPECTED_USER_HEADER).is_none_or(|expected| *expected == encoded())
}

pub fn require_console_header(headers: &HeaderMap) -> Result<()> {
    match headers.contains_key(CONSOLE_HEADER) {
        true => Ok(()),
        false => Err(Problem::new(StatusCode::FORBIDDEN, format!("a session needs the header `{CONSOLE_HEADER}`"))),
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Read as bytes: other applications on the same host may have set cookies that are not ASCII.
pub fn session_of(headers: &HeaderMap) -> Option<&str> {
    let cookies = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    let mut pairs = cookies.filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='));
    pairs.find_map(|(name, value)| (name == SESSION_COOKIE).then_some(value))
}
