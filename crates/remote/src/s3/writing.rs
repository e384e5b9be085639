//! Writing an object: a small one in one request, and a big one in parts that travel side by side.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use hyper::Method;
use longshore_model::{ErrorCode, Result};
use tokio_util::task::AbortOnDropHandle;

use super::client::{Client, Request};
use super::multipart::{AbortOnDrop, Multipart};
use crate::file_system::{IfTaken, Writing};

/// The least that S3 takes.
const FIRST_PART_BYTES: usize = 5 << 20;
const PARTS_AT_ONCE: usize = 4;
/// An upload has at most 10,000 parts and its size isn't known, so the parts grow: to 320 MiB, and 770 GiB in all.
const PARTS_OF_ONE_SIZE: usize = 1500;
const MAX_PARTS: usize = 10_000;
/// The memory that an upload to an object store holds during its first 7 GiB.
pub const OBJECT_UPLOAD_BYTES: usize = (PARTS_AT_ONCE + 1) * FIRST_PART_BYTES;

/// Cuts bytes into the parts of an upload, which it leaves open.
pub(super) struct PartWriting {
    upload: Multipart,
    buffer: Vec<u8>,
    parts: usize,
    in_flight: VecDeque<AbortOnDropHandle<Result<()>>>,
}

impl PartWriting {
    pub fn new(upload: Multipart) -> Self {
        Self { upload, buffer: Vec::new(), parts: 0, in_flight: VecDeque::new() }
    }

    fn part_bytes(&self) -> usize {
        FIRST_PART_BYTES << (self.parts / PARTS_OF_ONE_SIZE)
    }

    async fn send_part(&mut self) -> Result<()> {
        if self.parts == MAX_PARTS {
            let message = format!("{} is over 770 GiB, which is the limit for one object", self.upload.path);
            return Err(ErrorCode::InvalidConfig.because(message));
        }
        self.await_parts(PARTS_AT_ONCE - 1).await?;
        self.parts += 1;
        let sending = self.upload.clone().put_part(self.parts, std::mem::take(&mut self.buffer).into());
        self.in_flight.push_back(AbortOnDropHandle::new(tokio::spawn(sending)));
        Ok(())
    }

    async fn await_parts(&mut self, leaving: usize) -> Result<()> {
        while self.in_flight.len() > leaving
            && let Some(part) = self.in_flight.pop_front()
        {
            part.await.map_err(|error| ErrorCode::Internal.because(error.to_string()))??;
        }
        Ok(())
    }
}

#[async_trait]
impl Writing for PartWriting {
    async fn write(&mut self, mut bytes: Bytes) -> Result<()> {
        while !bytes.is_empty() {
            if self.buffer.len() == self.part_bytes() {
                self.send_part().await?;
            }
            let free = self.part_bytes() - self.buffer.len();
            self.buffer.reserve_exact(free);
            self.buffer.extend_from_slice(&bytes.split_to(free.min(bytes.len())));
        }
        Ok(())
    }

    async fn finish(mut self: Box<Self>) -> Result<()> {
        self.send_part().await?;
        self.await_parts(0).await
    }
}

/// A whole object, which shows once it is finished.
pub(super) struct ObjectWriting {
    client: Arc<Client>,
    path: String,
    if_taken: IfTaken,
    /// What has come while it could all be one request.
    head: Vec<u8>,
    parts: Option<(Box<PartWriting>, AbortOnDrop)>,
}

impl ObjectWriting {
    pub fn new(client: Arc<Client>, path: &str, if_taken: IfTaken) -> Self {
        Self { client, path: path.to_owned(), if_taken, head: Vec::new(), parts: None }
    }
}

#[async_trait]
impl Writing for ObjectWriting {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        if self.parts.is_none() && self.head.len() + bytes.len() > FIRST_PART_BYTES {
            let upload = Multipart::start(&self.client, &self.path, None).await?;
            let parts = PartWriting { buffer: std::mem::take(&mut self.head), ..PartWriting::new(upload.clone()) };
            self.parts = Some((Box::new(parts), AbortOnDrop(Some(upload))));
        }
        match &mut self.parts {
            Some((parts, _)) => parts.write(bytes).await?,
            None => self.head.extend_from_slice(&bytes),
        }
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        let Self { client, path, if_taken, head, parts } = *self;
        let is_written = match parts {
            None => {
                let request = Request::new(Method::PUT, &*path).body(head.into()).await?;
                client.write_unless_taken(request, if_taken, &format!("write {path}")).await?.is_some()
            }
            Some((parts, mut guard)) => {
                let upload = parts.upload.clone();
                parts.finish().await?;
                let is_completed = upload.complete(if_taken).await?;
                guard.0.take_if(|_| is_completed);
                is_completed
            }
        };
        if is_written { Ok(()) } else { Err(ErrorCode::TargetConflict.because(format!("{path} already exists"))) }
    }
}
