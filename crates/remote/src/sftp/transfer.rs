//! Pipelined SFTP reads and writes.

use std::collections::VecDeque;

use async_trait::async_trait;
use bytes::Bytes;
use longshore_model::{ErrorCode, Result};
use russh_sftp::extensions::FSYNC;
use russh_sftp::protocol::StatusCode;

use super::packet::{Raw, Reply, Request};
use super::session::{Answer, OpenHandle, Pending};
use super::{SAFE_REQUEST_BYTES, expect_done, refusal};
use crate::file_system::{Reading, Wanted, Writing};

const MAX_READS: usize = 512;
/// The window starts here, so that a preview or a slow consumer doesn't fetch megabytes ahead.
const FIRST_WINDOW_BYTES: usize = 1 << 20;
const MIN_READ_BYTES: usize = 1 << 10;
const WRITES_IN_FLIGHT: usize = 128;

pub(super) struct SftpReading {
    handle: OpenHandle,
    action: String,
    size: u64,
    buffer_bytes: usize,
    /// Where the next new request starts.
    asked_to: u64,
    read_bytes: usize,
    window_bytes: usize,
    reads: VecDeque<Read>,
}

struct Read {
    offset: u64,
    length: usize,
    pending: Pending,
}

impl SftpReading {
    pub fn new(handle: OpenHandle, wanted: Wanted<'_>, read_bytes: usize, action: String) -> Self {
        let read_bytes = read_bytes.min(wanted.buffer_bytes);
        let window_bytes = FIRST_WINDOW_BYTES.min(wanted.buffer_bytes);
        let Wanted { size, buffer_bytes, offset, .. } = wanted;
        Self { handle, action, size, buffer_bytes, asked_to: offset, read_bytes, window_bytes, reads: VecDeque::new() }
    }

    fn ask(&self, offset: u64, length: usize) -> Read {
        Read {
            offset,
            length,
            pending: self.handle.session.send(&Request::Read(self.handle.raw(), offset, length as u32)),
        }
    }

    /// Asks for one byte past the listed size, which only a file that grew has.
    fn fill_window(&mut self) {
        let max_reads = (self.window_bytes / self.read_bytes).clamp(1, MAX_READS);
        while self.reads.len() < max_reads && self.asked_to <= self.size {
            let length = (self.size - self.asked_to).saturating_add(1).min(self.read_bytes as u64);
            self.reads.push_back(self.ask(self.asked_to, length as usize));
            self.asked_to += length;
        }
    }
}

#[async_trait]
impl Reading for SftpReading {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        self.fill_window();
        let Some(Read { offset, length, pending }) = self.reads.pop_front() else { return Ok(None) };
        if !pending.is_answered() {
            self.window_bytes = (2 * self.window_bytes).min(self.buffer_bytes);
        }
        let data = match self.handle.session.answer(pending, &self.action).await? {
            Answer::Other(Reply::Data(data)) if data.len() <= length => data,
            Answer::Other(Reply::Status(StatusCode::Eof, _)) => Bytes::new(),
            other => return Err(refusal(other, ErrorCode::Connection, &self.action)),
        };
        let end = offset + data.len() as u64;
        if data.is_empty() {
            return Ok(None);
        } else if data.len() < length && end != self.size {
            self.read_bytes = self.read_bytes.min(data.len().max(MIN_READ_BYTES));
            self.reads.push_front(self.ask(end, length - data.len()));
        }
        Ok(Some(data))
    }
}

pub(super) struct SftpWriting {
    handle: OpenHandle,
    action: String,
    can_sync: bool,
    offset: u64,
    writes: VecDeque<Pending>,
}

impl SftpWriting {
    pub fn new(handle: OpenHandle, can_sync: bool, action: String) -> Self {
        Self { handle, action, can_sync, offset: 0, writes: VecDeque::new() }
    }

    async fn await_replies(&mut self, leaving: usize) -> Result<()> {
        while self.writes.len() > leaving
            && let Some(pending) = self.writes.pop_front()
        {
            expect_done(self.handle.session.answer(pending, &self.action).await?, &self.action)?;
        }
        Ok(())
    }
}

#[async_trait]
impl Writing for SftpWriting {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        for piece in bytes.chunks(SAFE_REQUEST_BYTES) {
            self.writes.push_back(self.handle.session.send(&Request::Write(
                self.handle.raw(),
                self.offset,
                Raw(piece),
            )));
            self.offset += piece.len() as u64;
            self.await_replies(WRITES_IN_FLIGHT).await?;
        }
        Ok(())
    }

    async fn finish(mut self: Box<Self>) -> Result<()> {
        self.await_replies(0).await?;
        if self.can_sync {
            match self.handle.session.ask(Request::ExtendedOnHandle(FSYNC, self.handle.raw()), &self.action).await? {
                Answer::Other(Reply::Status(StatusCode::OpUnsupported | StatusCode::PermissionDenied, _)) => {}
                synced => expect_done(synced, &self.action)?,
            }
        }
        let closed = self.handle.close();
        expect_done(self.handle.session.answer(closed, &self.action).await?, &self.action)
    }
}
