//! Errors, as RFC 9457 problems.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use longshore_model::{ErrorCode, Violation};
use longshore_store::Outage;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{BULK_REQUEST_BYTES, REQUEST_BYTES};

pub const MEDIA_TYPE: &str = "application/problem+json";
const RETRY_UNAVAILABLE_AFTER: Duration = Duration::from_secs(5);

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Problem {
    body: Box<ProblemBody>,
    retry_after: Option<Duration>,
    /// Passed on as an extension of the response.
    outage: Option<Outage>,
}

/// An error, as in RFC 9457.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemBody {
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'static str,
    status: u16,
    detail: String,
    /// With 422: each key at fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Violation>,
    /// Where a data source or a file was at fault: the kind of failure, as a run would report it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    code: Option<ErrorCode>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    hint: Option<String>,
    /// With 409: the jobs that depend on what would be removed or changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<String>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let body = ProblemBody {
            kind: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
            errors: Vec::new(),
            code: None,
            hint: None,
            jobs: Vec::new(),
        };
        Self { body: Box::new(body), retry_after: None, outage: None }
    }

    pub fn unavailable(detail: String) -> Self {
        Self { retry_after: Some(RETRY_UNAVAILABLE_AFTER), ..Self::new(StatusCode::SERVICE_UNAVAILABLE, detail) }
    }

    /// The keys at fault, if that is what it is about.
    pub fn into_violations(self) -> Result<Vec<Violation>> {
        if self.body.errors.is_empty() { Err(self) } else { Ok(self.body.errors) }
    }

    pub fn too_many_tries(wait: Duration) -> Self {
        let wait = Duration::from_secs(wait.as_secs() + 1);
        let detail = format!("too many attempts with a password; try again in {} s", wait.as_secs());
        Self { retry_after: Some(wait), ..Self::new(StatusCode::TOO_MANY_REQUESTS, detail) }
    }

    /// A failure of a data source or a file. It is the request's fault or the partner's, so never a 5xx.
    pub fn failure_at(pointer: &str, error: longshore_model::Error) -> Self {
        let mut problem = Self::from(Violation::new(pointer, &error.message));
        (problem.body.detail, problem.body.code, problem.body.hint) =
            (error.message, Some(error.code), Some(error.hint));
        problem
    }
}

/// Passes if there is nothing to object to.
pub fn refuse_any(violations: Vec<Violation>) -> Result<()> {
    if violations.is_empty() { Ok(()) } else { Err(violations.into()) }
}

impl From<Vec<Violation>> for Problem {
    fn from(violations: Vec<Violation>) -> Self {
        let detail = violations.iter().map(Violation::to_string).collect::<Vec<_>>().join("; ");
        let mut problem = Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail);
        problem.body.errors = violations;
        problem
    }
}

impl From<Violation> for Problem {
    fn from(violation: Violation) -> Self {
        vec![violation].into()
    }
}

impl From<longshore_store::Error> for Problem {
    fn from(error: longshore_store::Error) -> Self {
        match error {
            longshore_store::Error::NotFound(detail) => Self::new(StatusCode::NOT_FOUND, detail),
            longshore_store::Error::Conflict(detail) => Self::new(StatusCode::CONFLICT, detail),
            longshore_store::Error::InUse { detail, jobs } => {
                let mut problem = Self::new(StatusCode::CONFLICT, detail);
                problem.body.jobs = jobs;
                problem
            }
            longshore_store::Error::Stale(detail) => Self::new(StatusCode::PRECONDITION_FAILED, detail),
            longshore_store::Error::Invalid(violation) => violation.into(),
            other => anyhow::Error::from(other).into(),
        }
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("a request failed: {error:#}");
        if let Some(&longshore_store::Error::Unavailable(outage, _)) = error.downcast_ref() {
            return Self { outage: Some(outage), ..Self::unavailable(outage.to_string()) };
        }
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the request failed; the daemon's log says why")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.body.status).unwrap_or_default();
        let mut response = (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self.body)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(outage) = self.outage {
            response.extensions_mut().insert(outage);
        }
        if let Some(wait) = self.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().into());
        }
        response
    }
}

/// Rewrites the refusals that axum's router and extractors make in plain text.
pub async fn from_plain_refusal(response: Response) -> Response {
    let is_problem = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == MEDIA_TYPE);
    if is_problem || response.status() < StatusCode::BAD_REQUEST {
        return response;
    }
    let (head, body) = response.into_parts();
    let detail = match head.status {
        StatusCode::PAYLOAD_TOO_LARGE => format!(
            "a request's size is limited to {} MiB, and that of an apply or a replay to {} MiB",
            REQUEST_BYTES >> 20,
            BULK_REQUEST_BYTES >> 20
        ),
        StatusCode::METHOD_NOT_ALLOWED => "this path doesn't take that method".to_owned(),
        _ => String::from_utf8_lossy(&axum::body::to_bytes(body, REQUEST_BYTES).await.unwrap_or_default()).into_owned(),
    };
    let allow = head.headers.get(header::ALLOW).map(|methods| [(header::ALLOW, methods.clone())]);
    (allow, Problem::new(head.status, detail)).into_response()
}
