//! Puts a reply's messages into the language that the request asks for. It is done here for every route.

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::TryStreamExt;
use longshore_messages::Audience;
use longshore_model::{Language, RecordText};
use serde_json::Value;

use super::problem::{self, Result};

/// The language that a request asks for, if it names one that there is.
#[derive(Clone, Copy)]
pub struct AskedLanguage(pub Option<Language>);

/// On a reply whose messages are in the reader's language already.
#[derive(Clone, Copy)]
pub struct Translated;

impl AskedLanguage {
    /// A browser's downloads and event streams can't be given a header, so the parameter `language` overrides it.
    fn of(request: &Request) -> Self {
        let mut parameters = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        let named = parameters.find(|(name, _)| name == "language").and_then(|(_, tag)| Language::of_tag(&tag));
        Self(named.or_else(|| preferred(request.headers().get(header::ACCEPT_LANGUAGE)?.to_str().ok()?)))
    }

    pub fn audience(self, record_text: RecordText) -> Audience {
        Audience { language: self.0.unwrap_or_default(), record_text }
    }
}

/// The first of the heaviest in a list such as `fr, zh-CN;q=0.9, en;q=0.8`.
fn preferred(accepted: &str) -> Option<Language> {
    let weighed = accepted.rsplit(',').filter_map(|choice| {
        let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
        let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
        Some((Language::of_tag(tag)?, weight)).filter(|_| weight > 0.0)
    });
    weighed.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(language, _)| language)
}

/// Tells the routes the language, and translates the refusals that are made before the caller is known.
pub async fn negotiate(mut request: Request, next: Next) -> Result<Response> {
    let asked = AskedLanguage::of(&request);
    request.extensions_mut().insert(asked);
    let mut response = apply(asked.audience(RecordText::Hidden), next.run(request).await).await?;
    if is_json(&response) {
        response.headers_mut().append(header::VARY, HeaderValue::from_static("accept-language"));
    }
    Ok(response)
}

fn has_type(response: &Response, media_type: &str) -> bool {
    response.headers().get(header::CONTENT_TYPE).is_some_and(|given| given == media_type)
}

fn is_json(response: &Response) -> bool {
    has_type(response, "application/json") || has_type(response, problem::MEDIA_TYPE)
}

/// It must come before the redaction, which takes away the marks that keep record text from being translated.
pub async fn apply(audience: Audience, mut response: Response) -> Result<Response> {
    if audience.language == Language::En || response.extensions_mut().insert(Translated).is_some() {
        return Ok(response);
    }
    if has_type(&response, "text/event-stream") {
        let translate = move |event| in_event(audience, event);
        return Ok(response.map(|body| Body::from_stream(body.into_data_stream().map_ok(translate))));
    }
    if !is_json(&response) {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    head.headers.remove(header::CONTENT_LENGTH);
    let json = axum::body::to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?;
    // A page can hold a thousand messages.
    let translated = tokio::task::spawn_blocking(move || in_json(audience, &json).map_or(json, Bytes::from));
    Ok(Response::from_parts(head, translated.await.map_err(anyhow::Error::from)?.into()))
}

fn in_event(audience: Audience, event: Bytes) -> Bytes {
    let translated = event.strip_prefix(b"data: ").and_then(|json| in_json(audience, json));
    translated.map_or(event, |json| format!("data: {json}\n\n").into())
}

/// Nothing if it has no message.
fn in_json(audience: Audience, json: &[u8]) -> Option<String> {
    let mut reply = serde_json::from_slice(json).ok()?;
    translate_messages(audience, &mut reply, false).then(|| reply.to_string())
}

/// The keys whose text, in any reply, is a message.
const MESSAGE_KEYS: [&str; 6] = ["detail", "hint", "message", "note", "reason", "warnings"];

/// Returns whether it has found any.
fn translate_messages(audience: Audience, value: &mut Value, is_message: bool) -> bool {
    let mut has_found = false;
    match value {
        Value::String(message) if is_message => {
            *message = audience.show(message);
            has_found = true;
        }
        Value::Array(items) => {
            for item in items {
                has_found |= translate_messages(audience, item, is_message);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                has_found |= translate_messages(audience, member, MESSAGE_KEYS.contains(&key.as_str()));
            }
        }
        _ => {}
    }
    has_found
}
