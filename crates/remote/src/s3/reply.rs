//! A store's replies, and the errors that its refusals stand for.

use hyper::HeaderMap;
use hyper::body::Incoming;
use longshore_model::{DataSource, Error, ErrorCode, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::link::server;

pub(super) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Empty for a download, whose bytes are in `stream`.
    pub text: Vec<u8>,
    pub stream: Option<Incoming>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct Refusal {
    #[serde(skip)]
    pub status: u16,
    /// Empty in the reply to a `HEAD`, which has no body.
    pub code: String,
    message: String,
    region: Option<String>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn parse<T: DeserializeOwned>(&self, action: &str) -> Result<T> {
        quick_xml::de::from_reader(&self.text[..]).map_err(|error| not_s3(action, error))
    }

    /// A copy or a completion that takes long gets its `200` first, and may still fail in the body.
    pub fn into_result(self) -> Result<Self, Refusal> {
        let has_error = self.text.windows(7).take(1024).any(|window| window == b"<Error>");
        if (200..300).contains(&self.status) && !has_error {
            return Ok(self);
        }
        let refusal: Refusal = quick_xml::de::from_reader(&self.text[..]).unwrap_or_default();
        let status = match refusal.code.as_str() {
            "InternalError" => 500,
            "SlowDown" => 503,
            _ => self.status,
        };
        let region = self.header("x-amz-bucket-region").map(str::to_owned).or(refusal.region);
        Err(Refusal { status, region, ..refusal })
    }
}

pub(super) fn not_s3(action: &str, cause: impl std::fmt::Display) -> Error {
    ErrorCode::Connection
        .because(format!("can't {action}: the reply is not that of an S3 service ({cause}); check `endpoint`"))
        .with_hint("Set `endpoint` to the address of the store's S3 API, not of its web console.")
}

impl Refusal {
    /// The store did not act on the request, and asks for it again later.
    pub fn is_busy(&self) -> bool {
        matches!(self.status, 429 | 503) || self.code == "ConditionalRequestConflict"
    }

    /// The store may or may not have acted on it.
    pub fn is_fault(&self) -> bool {
        matches!(self.status, 500 | 502 | 504) || self.code == "RequestTimeout"
    }

    pub fn into_error(self, source: &DataSource, otherwise: ErrorCode, action: &str) -> Error {
        use ErrorCode::{Authentication, Connection, FileChanged, FileMissing, InvalidConfig, Permission};
        let bucket = source.bucket.as_deref().unwrap_or_default();
        let other_region = self.region.as_deref().filter(|region| !["", source.region()].contains(region));
        let (code, advice) = match (self.code.as_str(), self.status) {
            ("InvalidAccessKeyId", _) => (Authentication, "check `accessKeyId`".to_owned()),
            ("SignatureDoesNotMatch", _) => (Authentication, "check `secretAccessKey`".to_owned()),
            ("ExpiredToken" | "InvalidToken" | "InvalidTokenId" | "InvalidSecurityToken", _) => {
                (Authentication, "check `sessionToken`".to_owned())
            }
            ("NoSuchBucket" | "InvalidBucketName", _) => (InvalidConfig, format!("it has no `bucket` named {bucket}")),
            ("RequestTimeTooSkewed", _) => (InvalidConfig, "set this machine's clock".to_owned()),
            ("SecondLevelDomainForbidden" | "PathStyleDomainForbidden", _) => {
                (InvalidConfig, "set `virtualHosted` to true".to_owned())
            }
            ("AuthorizationHeaderMalformed" | "InvalidRegion", _) | (_, 300..=399) => match other_region {
                Some(region) => (InvalidConfig, format!("set `region` to {region}, and any `endpoint` to match")),
                None => (InvalidConfig, "check `endpoint` and `region`".to_owned()),
            },
            (_, 401 | 403) if source.access_key_id.is_none() => {
                (Authentication, "set `accessKeyId` and `secretAccessKey`".to_owned())
            }
            (_, 401 | 403) => (Permission, String::new()),
            (_, 404) if otherwise == Connection => (FileMissing, String::new()),
            (_, 412 | 416) if otherwise == Connection => (FileChanged, "it has been replaced".to_owned()),
            _ if self.is_busy() || self.is_fault() => (Connection, String::new()),
            _ => (otherwise, String::new()),
        };
        let said = format!("{} {} {}", self.status, self.code, self.message);
        let advice = if advice.is_empty() { advice } else { format!("; {advice}") };
        let error = code.because(format!("can't {action}: {} said \"{}\"{advice}", server(source), said.trim_end()));
        match code {
            Authentication => error.with_hint("Correct the data source's keys, then test it."),
            Connection => error.with_hint("Check the data source's `endpoint`, and whether the store is well."),
            _ => error,
        }
    }
}
