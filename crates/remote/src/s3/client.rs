//! One request to a store: signed, timed by its progress, and repeated while the store is busy.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use chrono::Utc;
use http_body_util::BodyExt;
use hyper::Method;
use hyper::body::Incoming;
use longshore_model::{DataSource, Error, ErrorCode, Result};
use md5::{Digest, Md5};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};

use super::endpoint::{Endpoint, query_text};
use super::reply::{Refusal, Reply, not_s3};
use super::signature::sign;
use super::transport::{Http, Payload, http};
use crate::connect::lock;
use crate::dial::{Dialer, unreachable_server};
use crate::file_system::IfTaken;
use crate::link::{in_time, lost, stalled};
use crate::tls::{SourceTls, Trust, Verifier, client_config};

/// The waits before each further try of a request that the store was too busy for.
const BUSY_WAITS_MS: [u64; 6] = [50, 200, 500, 1000, 2000, 4000];
/// How many of those tries a broken link gets. One is enough for a kept connection that the store has closed.
const TRIES_AFTER_A_BREAK: usize = 2;
/// Requests that wait for their reply at once, each on a connection of its own.
const MAX_REQUESTS: usize = 32;
/// Far above a page of a listing.
const MAX_TEXT_BYTES: usize = 16 << 20;

pub(super) struct Client {
    pub source: Arc<DataSource>,
    pub endpoint: Endpoint,
    tls: Option<SourceTls>,
    http: Http,
    requests: Semaphore,
}

#[derive(Clone)]
pub(super) struct Request<'a> {
    method: Method,
    /// `None` for the bucket itself.
    path: Option<&'a str>,
    query: Vec<(&'static str, String)>,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
}

impl<'a> Request<'a> {
    pub fn new(method: Method, path: impl Into<Option<&'a str>>) -> Self {
        Self { method, path: path.into(), query: Vec::new(), headers: Vec::new(), body: Bytes::new() }
    }

    /// `None` adds nothing, here and in [`Self::header`].
    pub fn query<'b>(mut self, name: &'static str, value: impl Into<Option<&'b str>>) -> Self {
        self.query.extend(value.into().map(|value| (name, value.to_owned())));
        self
    }

    pub fn header<'b>(mut self, name: &'static str, value: impl Into<Option<&'b str>>) -> Self {
        self.headers.extend(value.into().map(|value| (name, value.to_owned())));
        self
    }

    pub async fn body(self, body: Bytes) -> Result<Self> {
        let content = body.clone();
        let digest = tokio::task::spawn_blocking(move || BASE64_STANDARD.encode(Md5::digest(content))).await;
        let digest = digest.map_err(|error| ErrorCode::Internal.because(error.to_string()))?;
        Ok(Self { body, ..self }.header("content-md5", &*digest))
    }

    /// Starting or completing an upload is not, and nor is a write that fails if its name is taken.
    fn is_idempotent(&self) -> bool {
        self.method != Method::POST && self.headers.iter().all(|(name, _)| *name != "if-none-match")
    }

    fn is_download(&self) -> bool {
        self.method == Method::GET && self.path.is_some() && self.query.is_empty()
    }
}

impl Client {
    pub fn new(source: &Arc<DataSource>, dialer: Arc<dyn Dialer>) -> Result<Self> {
        let endpoint = Endpoint::of(source);
        let tls = (endpoint.scheme == "https").then(|| SourceTls::new(source)).transpose()?;
        let config = tls.as_ref().map_or_else(|| client_config(Verifier::new(Trust::nobody())), SourceTls::config);
        let requests = Semaphore::new(MAX_REQUESTS);
        Ok(Self { source: source.clone(), endpoint, tls, http: http(dialer, config), requests })
    }

    /// For a request that only reads.
    pub async fn ask(&self, request: Request<'_>, action: &str) -> Result<Reply> {
        let outcome = self.send(request, action).await?;
        outcome.map_err(|refusal| refusal.into_error(&self.source, ErrorCode::Connection, action))
    }

    pub async fn change(&self, request: Request<'_>, action: &str) -> Result<Reply> {
        let outcome = self.send(request, action).await?;
        outcome.map_err(|refusal| refusal.into_error(&self.source, ErrorCode::Target, action))
    }

    /// `None` if the name is taken. A store that has no conditional writes, and says so, is sent a plain one.
    pub async fn write_unless_taken(
        &self,
        request: Request<'_>,
        if_taken: IfTaken,
        action: &str,
    ) -> Result<Option<Reply>> {
        if if_taken == IfTaken::Refuse {
            match self.send(request.clone().header("if-none-match", "*"), action).await? {
                Ok(reply) => return Ok(Some(reply)),
                Err(refusal) if refusal.status == 412 || refusal.code == "PreconditionFailed" => return Ok(None),
                Err(refusal) if refusal.status == 501 || refusal.code == "NotImplemented" => {}
                Err(refusal) => return Err(refusal.into_error(&self.source, ErrorCode::Target, action)),
            }
        }
        self.change(request, action).await.map(Some)
    }

    /// The outer error means that no answer came.
    pub async fn send(&self, request: Request<'_>, action: &str) -> Result<Result<Reply, Refusal>> {
        for (tries, wait) in BUSY_WAITS_MS.into_iter().enumerate() {
            match self.send_once(&request, action).await {
                Ok(Err(refusal)) if refusal.is_busy() || (refusal.is_fault() && request.is_idempotent()) => {}
                Err(error)
                    if error.code == ErrorCode::Connection
                        && request.is_idempotent()
                        && tries < TRIES_AFTER_A_BREAK => {}
                outcome => return outcome,
            }
            sleep(Duration::from_millis(wait)).await;
        }
        self.send_once(&request, action).await
    }

    async fn send_once(&self, request: &Request<'_>, action: &str) -> Result<Result<Reply, Refusal>> {
        let _permit = self.requests.acquire().await;
        let last_progress = Arc::new(Mutex::new(Instant::now()));
        let payload = Payload { bytes: request.body.clone(), last_progress: last_progress.clone() };
        let mut pending = self.http.request(self.build(request, payload, action)?);
        let response = loop {
            let time_left = self.source.timeout().checked_sub(lock(&last_progress).elapsed());
            let time_left = time_left.ok_or_else(|| stalled(&self.source, action))?;
            if let Ok(response) = timeout(time_left, &mut pending).await {
                break response.map_err(|error| self.link_error(&error, action))?;
            }
        };
        let (head, mut body) = response.into_parts();
        let mut reply = Reply { status: head.status.as_u16(), headers: head.headers, text: Vec::new(), stream: None };
        if request.is_download() && head.status.is_success() {
            return Ok(Ok(Reply { stream: Some(body), ..reply }));
        }
        while let Some(chunk) = self.next_chunk(&mut body, action).await? {
            reply.text.extend_from_slice(&chunk);
            if reply.text.len() > MAX_TEXT_BYTES {
                return Err(not_s3(action, "it has no end"));
            }
        }
        Ok(reply.into_result())
    }

    pub async fn next_chunk(&self, body: &mut Incoming, action: &str) -> Result<Option<Bytes>> {
        let frame = in_time(&self.source, action, body.frame()).await?.transpose();
        let frame = frame.map_err(|error| self.link_error(&error, action))?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    fn build(&self, request: &Request<'_>, payload: Payload, action: &str) -> Result<hyper::Request<Payload>> {
        let Endpoint { scheme, authority, .. } = &self.endpoint;
        let resource = self.endpoint.resource(request.path);
        let query = query_text(&request.query);
        let mut headers = request.headers.clone();
        headers.push(("host", authority.clone()));
        sign(&self.source, request.method.as_str(), &resource, &query, &mut headers, Utc::now());
        if matches!(request.method, Method::PUT | Method::POST) {
            headers.push(("content-length", request.body.len().to_string()));
        }
        let mark = if query.is_empty() { "" } else { "?" };
        let url = format!("{scheme}://{authority}{resource}{mark}{query}");
        let builder = hyper::Request::builder().method(request.method.clone()).uri(url);
        let builder = headers.into_iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        builder.body(payload).map_err(|error| {
            ErrorCode::InvalidConfig.because(format!("can't {action}: {error}; check `endpoint` and the keys"))
        })
    }

    fn link_error(&self, error: &(dyn std::error::Error + 'static), action: &str) -> Error {
        let causes = || std::iter::successors(Some(error), |error| error.source());
        if let Some(of_dialer) = causes().find_map(|cause| cause.downcast_ref::<Error>()) {
            return unreachable_server(&self.source, of_dialer.clone());
        }
        let cause = causes().last().unwrap_or(error).to_string();
        let of_tls = self.tls.as_ref().and_then(|tls| tls.explain(&self.source, &cause));
        let hint = "Check the data source's `endpoint`, with its `http://` or `https://`.";
        of_tls.unwrap_or_else(|| lost(&self.source, action, cause).with_hint(hint))
    }
}
