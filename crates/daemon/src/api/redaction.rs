//! Shows or hides the record text in a reply's messages. It is done here for every route, so that none can forget it.

use axum::body::{Body, Bytes, HttpBody};
use axum::http::header;
use axum::response::Response;
use futures_util::TryStreamExt;
use longshore_model::RecordText;

use super::problem::Result;

/// A body that is streamed must not split a message between two chunks.
pub async fn apply(record_text: RecordText, response: Response) -> Result<Response> {
    let (mut head, body) = response.into_parts();
    let rewrite = move |chunk: Bytes| match str::from_utf8(&chunk).map(|text| record_text.apply_to_json(text)) {
        Ok(std::borrow::Cow::Owned(text)) => text.into(),
        _ => chunk,
    };
    head.headers.remove(header::CONTENT_LENGTH);
    let body = match body.size_hint().exact() {
        Some(_) => rewrite(axum::body::to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?).into(),
        None => Body::from_stream(body.into_data_stream().map_ok(rewrite)),
    };
    Ok(Response::from_parts(head, body))
}
