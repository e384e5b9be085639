//! Reading requests.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use longshore_model::{Violation, from_json};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::csv::BYTE_ORDER_MARK;
use super::problem::{Problem, Result};

/// The largest request body.
pub const REQUEST_BYTES: usize = 2 << 20;
/// The same for an `apply`, which holds many jobs, and for a replay.
pub const BULK_REQUEST_BYTES: usize = 64 << 20;

/// A JSON object, whatever the request's content type says. No body means an empty object.
pub struct Body<T = Value>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let bytes = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        Self::parse(&bytes).map_err(IntoResponse::into_response)
    }
}

impl<T: DeserializeOwned> Body<T> {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let value = if bytes.is_empty() { Ok(Value::Null) } else { serde_json::from_slice::<Value>(bytes) };
        match value {
            Ok(Value::Null) => Ok(Self(from_json(&Map::new().into())?)),
            Ok(object @ Value::Object(_)) => Ok(Self(from_json(&object)?)),
            Ok(_) => Err(Violation::new("", "expected an object").into()),
            Err(error) => Err(Problem::new(StatusCode::BAD_REQUEST, format!("the body is not JSON: {error}"))),
        }
    }
}

impl Body {
    /// The object that replaces the one called `name`. It may leave its name out, but can't change it.
    pub fn named(self, name: &str) -> Result<Value> {
        let mut object = self.0;
        match object.get("name") {
            None => object["name"] = name.into(),
            Some(given) if given == name => {}
            Some(_) => return Err(Violation::new("/name", format!("must be `{name}`: a name can't be changed")).into()),
        }
        Ok(object)
    }
}

/// Drops keys that replies add to an object, so that what was read can be sent back.
pub fn without_keys(mut object: Value, read_only: &[&str]) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|key, _| !read_only.contains(&key.as_str()));
    }
    object
}
