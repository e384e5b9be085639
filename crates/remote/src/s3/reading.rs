//! Reading an object. A big one is fetched in several ranges at once, all pinned to the first one's ETag.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use hyper::Method;
use hyper::body::Incoming;
use longshore_model::{ErrorCode, Result};
use tokio_util::task::AbortOnDropHandle;

use super::client::{Client, Request};
use super::reply::not_s3;
use crate::file_system::{Reading, Wanted};

const RANGES_AT_ONCE: usize = 4;
/// Smaller ranges cost more in requests than they gain.
const MIN_RANGE_BYTES: u64 = 2 << 20;

pub(super) struct ObjectReading {
    object: Object,
    /// The first range, which is passed on as it arrives.
    first: Option<Incoming>,
    fetched: std::vec::IntoIter<Bytes>,
    ahead: VecDeque<AbortOnDropHandle<Result<Vec<Bytes>>>>,
    /// Where the next new range starts.
    asked_to: u64,
    range_bytes: u64,
}

#[derive(Clone)]
struct Object {
    client: Arc<Client>,
    path: String,
    action: String,
    size: u64,
    etag: Option<String>,
}

impl ObjectReading {
    pub async fn open(client: Arc<Client>, path: &str, wanted: Wanted<'_>) -> Result<Self> {
        let etag = wanted.version.map(str::to_owned);
        let mut object =
            Object { client, path: path.to_owned(), action: format!("read {path}"), size: wanted.size, etag };
        let range_bytes = (wanted.buffer_bytes / RANGES_AT_ONCE) as u64;
        let asked_to =
            if range_bytes < MIN_RANGE_BYTES { wanted.size } else { wanted.size.min(wanted.offset + range_bytes) };
        let first = Some(object.get(wanted.offset..asked_to).await?);
        Ok(Self { object, first, fetched: Default::default(), ahead: VecDeque::new(), asked_to, range_bytes })
    }

    fn fetch_ahead(&mut self) {
        while self.ahead.len() + 1 < RANGES_AT_ONCE && self.asked_to < self.object.size {
            let range = self.asked_to..self.object.size.min(self.asked_to + self.range_bytes);
            self.asked_to = range.end;
            self.ahead.push_back(AbortOnDropHandle::new(tokio::spawn(self.object.clone().fetch(range))));
        }
    }
}

impl Object {
    async fn get(&mut self, range: Range<u64>) -> Result<Incoming> {
        let action = &self.action;
        let is_whole = range == (0..self.size);
        let bytes = (!is_whole).then(|| format!("bytes={}-{}", range.start, range.end - 1));
        let request = Request::new(Method::GET, &*self.path).header("range", bytes.as_deref());
        let reply = self.client.ask(request.header("if-match", self.etag.as_deref()), action).await?;
        let length = reply.header("content-length");
        let size = reply.header("content-range").map_or(length, |range| range.rsplit('/').next());
        let etag = reply.header("etag").map(str::to_owned);
        // Some stores ignore `If-Match`.
        if size.is_some_and(|size| size.parse() != Ok(self.size)) || (self.etag.is_some() && etag != self.etag) {
            return Err(ErrorCode::FileChanged.because(format!("{} has been replaced since it was listed", self.path)));
        }
        if !is_whole && length.and_then(|length| length.parse().ok()) != Some(range.end - range.start) {
            return Err(not_s3(action, "it is not the range that was asked for"));
        }
        self.etag = etag;
        reply.stream.ok_or_else(|| not_s3(action, "it has no body"))
    }

    async fn fetch(mut self, range: Range<u64>) -> Result<Vec<Bytes>> {
        let mut body = self.get(range).await?;
        let mut chunks = Vec::new();
        while let Some(chunk) = self.client.next_chunk(&mut body, &self.action).await? {
            chunks.push(chunk);
        }
        Ok(chunks)
    }
}

#[async_trait]
impl Reading for ObjectReading {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        self.fetch_ahead();
        if let Some(first) = &mut self.first {
            if let Some(chunk) = self.object.client.next_chunk(first, &self.object.action).await? {
                return Ok(Some(chunk));
            }
            self.first = None;
        }
        if self.fetched.len() == 0
            && let Some(range) = self.ahead.pop_front()
        {
            self.fetched = range.await.map_err(|error| ErrorCode::Internal.because(error.to_string()))??.into_iter();
        }
        Ok(self.fetched.next())
    }

    fn version(&self) -> Option<&str> {
        self.object.etag.as_deref()
    }
}
