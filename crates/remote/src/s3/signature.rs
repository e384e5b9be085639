//! AWS Signature Version 4, with the data source's own keys and no others.

use aws_lc_rs::{digest, hmac};
use chrono::{DateTime, Utc};
use longshore_model::DataSource;

/// A body is covered by its `Content-MD5`, which is signed. Stores compute that digest anyway.
const PAYLOAD: &str = "UNSIGNED-PAYLOAD";

/// Adds the headers that authorise a request. With no keys it stays anonymous. Header names must be in lower case.
pub(super) fn sign(
    source: &DataSource,
    method: &str,
    resource: &str,
    query: &str,
    headers: &mut Vec<(&'static str, String)>,
    now: DateTime<Utc>,
) {
    let (Some(key_id), Some(secret)) = (&source.access_key_id, &source.secret_access_key) else { return };
    let time = now.format("%Y%m%dT%H%M%SZ").to_string();
    headers.push(("x-amz-date", time.clone()));
    headers.push(("x-amz-content-sha256", PAYLOAD.to_owned()));
    headers.extend(source.session_token.iter().map(|token| ("x-amz-security-token", token.expose().to_owned())));
    headers.sort();

    let names = headers.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(";");
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{}\n", value.trim())).collect();
    let request = format!("{method}\n{resource}\n{query}\n{lines}\n{names}\n{PAYLOAD}");
    let scope = [&time[..8], source.region(), "s3", "aws4_request"];
    let request_digest = hex::encode(digest::digest(&digest::SHA256, request.as_bytes()));
    let to_sign = format!("AWS4-HMAC-SHA256\n{time}\n{}\n{request_digest}", scope.join("/"));

    let step = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    let signing_key = scope.into_iter().fold(format!("AWS4{}", secret.expose()).into_bytes(), step);
    let signature = hex::encode(step(signing_key, &to_sign));
    let credential = format!("{key_id}/{}", scope.join("/"));
    let value = format!("AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={names}, Signature={signature}");
    headers.push(("authorization", value));
}
