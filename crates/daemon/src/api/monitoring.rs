//! Routes outside `/api/v1`: health, metrics and the API's own description.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use longshore_model::Role;
use utoipa_axum::routes;

use super::access::allow;
use super::problem::{Problem, Result};
use super::{App, Routes, openapi_yaml};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(check_health))
        .routes(routes!(check_readiness))
        .routes(routes!(get_openapi))
        .routes(allow(Role::Viewer, routes!(get_metrics)))
}

/// Check that the process answers
#[utoipa::path(get, path = "/healthz", responses((status = 200, body = String)))]
async fn check_health() -> &'static str {
    "ok\n"
}

/// Check that the state database takes writes
///
/// If it doesn't, `detail` says why. A standby is ready too: it serves the whole API.
#[utoipa::path(get, path = "/readyz", responses((status = 200, body = String), (status = 503)))]
async fn check_readiness(State(app): App) -> Result<&'static str> {
    app.store.outage().await.map_or(
        Ok("ok
"),
        |outage| Err(Problem::unavailable(outage.to_string())),
    )
}

/// Read this document
#[utoipa::path(get, path = "/openapi.yaml", responses((status = 200, content_type = "application/yaml")))]
async fn get_openapi() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/yaml")], openapi_yaml())
}

/// Read metrics, as Prometheus text
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String)))]
async fn get_metrics(State(app): App) -> Result<impl IntoResponse> {
    let text = crate::metrics::render(&app.store, &app.config).await?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
