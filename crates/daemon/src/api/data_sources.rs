//! Routes that manage data sources.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use longshore_model::{DataSource, HasSecrets, Role, User};
use longshore_store::{IfMatch, StoredSource};
use serde::Serialize;
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};
use utoipa_axum::routes;

use super::access::allow;
use super::changes::{Changes, ReplaceOptions};
use super::conditions::{ETag, Idempotency, Precondition, etag};
use super::extract::Body;
use super::paging::{Paging, list_of};
use super::problem::Result;
use super::{App, Routes, Services, document};

pub fn routes() -> Routes {
    Routes::default()
        .routes(allow(Role::Viewer, routes!(list_data_sources)))
        .routes(allow(Role::Viewer, routes!(get_data_source)))
        .routes(allow(Role::Admin, routes!(create_data_source)))
        .routes(allow(Role::Admin, routes!(replace_data_source, delete_data_source)))
}

#[derive(Serialize)]
struct SavedDataSource {
    #[serde(flatten)]
    source: DataSource,
    #[serde(flatten)]
    status: SourceStatus,
}

/// A data source without its secrets, and with read-only keys that a replace ignores.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SourceStatus {
    /// SFTP: the fingerprint that the server showed first. It is the accepted one while there is no `hostKey`.
    seen_host_key: Option<String>,
    /// After a refused login: until when runs fail without connecting.
    locked_until: Option<DateTime<Utc>>,
    /// The secrets that are stored, such as `password`. Dots join the keys of a nested one.
    secrets_set: Vec<String>,
}

impl PartialSchema for SavedDataSource {
    fn schema() -> RefOr<Schema> {
        document::extended::<DataSource, SourceStatus>()
    }
}

impl ToSchema for SavedDataSource {}

impl From<StoredSource> for SavedDataSource {
    fn from(StoredSource { source, seen_host_key, locked_until }: StoredSource) -> Self {
        let secrets_set = source.secret_names();
        Self { source: source.without_secrets(), status: SourceStatus { seen_host_key, locked_until, secrets_set } }
    }
}

list_of!(DataSourceList, SavedDataSource);

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum DataSourceOrChanges {
    Saved(Box<SavedDataSource>),
    DryRun(Changes),
}

/// List data sources, by name
#[utoipa::path(get, path = "/data-sources", params(Paging), responses((status = 200, body = DataSourceList)))]
async fn list_data_sources(State(app): App, Query(paging): Query<Paging>) -> Result<Json<DataSourceList>> {
    Ok(Json(app.store.sources(&paging.into()).await?.into()))
}

/// Create a data source
#[utoipa::path(post, path = "/data-sources", params(Idempotency), request_body = DataSource,
    responses((status = 201, body = SavedDataSource, headers(("ETag" = String))), (status = 409)))]
async fn create_data_source(
    State(app): App,
    Extension(caller): Extension<User>,
    idempotency: Idempotency,
    Body(body): Body,
) -> Result<(StatusCode, ETag, Json<SavedDataSource>)> {
    let key = idempotency.for_creating(&body, &caller, &app.store);
    let source = app.read_source(body, None).await?;
    app.store.create_source_once(&source, key.as_ref()).await?;
    let (tag, saved) = app.saved_source(&source.name).await?;
    Ok((StatusCode::CREATED, tag, Json(saved)))
}

/// Read a data source
#[utoipa::path(get, path = "/data-sources/{name}", params(("name" = String, Path)),
    responses((status = 200, body = SavedDataSource, headers(("ETag" = String)))))]
async fn get_data_source(State(app): App, Path(name): Path<String>) -> Result<(ETag, Json<SavedDataSource>)> {
    let (tag, saved) = app.saved_source(&name).await?;
    Ok((tag, Json(saved)))
}

/// Replace a data source
///
/// A secret that is left out is kept, unless the address or account that it is sent to has changed. `null` clears it.
/// A new `privateKey` doesn't keep the old one's `passphrase`.
/// The `type` can't change while a job uses the data source.
#[utoipa::path(put, path = "/data-sources/{name}", params(("name" = String, Path), ReplaceOptions, Precondition),
    request_body = DataSource,
    responses((status = 200, body = DataSourceOrChanges, headers(("ETag" = String))), (status = 409)))]
async fn replace_data_source(
    State(app): App,
    Path(name): Path<String>,
    Query(options): Query<ReplaceOptions>,
    precondition: Precondition,
    body: Body,
) -> Result<(ETag, Json<DataSourceOrChanges>)> {
    let condition = IfMatch::from(precondition);
    let stored = app.store.source(&name).await?.source;
    let version = app.store.source_version(&stored);
    condition.check(&version, "data source", &name)?;
    let source = app.read_source(body.named(&name)?, Some(&stored)).await?;
    if options.dry_run {
        app.store.check_source_type(&stored, source.kind).await?;
        return Ok((etag(&version), Json(DataSourceOrChanges::DryRun(Changes::between(&stored, &source)))));
    }
    app.store.replace_source_if(&source, &condition).await?;
    let (tag, saved) = app.saved_source(&name).await?;
    Ok((tag, Json(DataSourceOrChanges::Saved(Box::new(saved)))))
}

/// Delete a data source that no job uses
#[utoipa::path(delete, path = "/data-sources/{name}", params(("name" = String, Path), Precondition),
    responses((status = 204), (status = 409)))]
async fn delete_data_source(
    State(app): App,
    Path(name): Path<String>,
    precondition: Precondition,
) -> Result<StatusCode> {
    app.store.delete_source(&name, &precondition.into()).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Services {
    async fn saved_source(&self, name: &str) -> Result<(ETag, SavedDataSource)> {
        let stored = self.store.source(name).await?;
        Ok((etag(&self.store.source_version(&stored.source)), stored.into()))
    }
}
