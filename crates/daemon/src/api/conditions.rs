//! The headers that make a request safe to race (`ETag` and `If-Match`) and safe to repeat (`Idempotency-Key`).

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode, header};
use longshore_model::User;
use longshore_store::{CreationKey, IfMatch, Store};
use serde_json::Value;
use utoipa::IntoParams;

use super::problem::{Problem, Result};

const MAX_KEY_LENGTH: usize = 255;

pub type ETag = [(HeaderName, String); 1];

pub fn etag(version: &str) -> ETag {
    [(header::ETAG, format!("\"{version}\""))]
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Precondition {
    /// The `ETag` of the copy that was read. If the object has changed since, the answer is 412.
    #[param(rename = "If-Match", nullable = false)]
    tags: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Precondition {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let lines = request.headers.get_all(header::IF_MATCH).iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        Ok(Self { tags: (!lines.is_empty()).then(|| lines.join(",")) })
    }
}

impl From<Precondition> for IfMatch {
    fn from(Precondition { tags }: Precondition) -> Self {
        match tags {
            Some(tags) if tags.trim() != "*" => Self::OneOf(tags.split(',').map(version_in).collect()),
            _ => Self::Any,
        }
    }
}

/// A proxy that compresses a reply makes its tag weak or appends `-gzip`. It still names the same version.
fn version_in(tag: &str) -> String {
    let opaque = tag.trim().trim_start_matches("W/").trim_matches('"');
    opaque.split('-').next().unwrap_or_default().to_owned()
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Idempotency {
    /// A request that repeats a key starts or creates nothing, and gets what the first one did.
    #[param(rename = "Idempotency-Key", nullable = false, max_length = 255)]
    pub key: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let given = request.headers.get("idempotency-key").filter(|key| !key.is_empty());
        match given.map(|key| key.to_str()).transpose() {
            Ok(key) if key.is_none_or(|key| key.len() <= MAX_KEY_LENGTH) => Ok(Self { key: key.map(str::to_owned) }),
            _ => {
                let detail = format!("`Idempotency-Key` is limited to {MAX_KEY_LENGTH} ASCII characters");
                Err(Problem::new(StatusCode::BAD_REQUEST, detail))
            }
        }
    }
}

impl Idempotency {
    pub fn for_creating(self, body: &Value, caller: &User, store: &Store) -> Option<CreationKey> {
        let key = self.key?;
        let mut body = body.clone();
        body.sort_all_objects();
        Some(store.creation_key(&caller.name, &key, &body))
    }
}
