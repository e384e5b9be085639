//! Reading one listed file to its confirmed end, across broken connections.
//!
//! The end counts only when the server has confirmed it and the total is the listed size. Anything less is either a
//! file that changed or a transfer to resume; a second `stat` tells which.

use std::time::Duration;

use bytes::{Buf, Bytes};
use longshore_model::{Error, ErrorCode, Result, SourceFile};
use tokio_util::task::AbortOnDropHandle;

use crate::file_system::{Reading, Wanted};
use crate::names::rooted;
use crate::pool::Share;
use crate::{CHUNK_BYTES, FileState, Remote};

/// Enough reads in flight for about 800 MB/s over a 20 ms round trip.
const PIPELINE_BYTES: usize = 16 << 20;
const MIN_BUFFER_BYTES: usize = 4 << 10;
/// The waits between tries that make no progress.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(200), Duration::from_secs(1)];
const MAX_RESUMES: usize = 1000;

/// One file's bytes. It holds a connection from the first [`next`](Self::next) until the end or until it is dropped.
pub struct Download {
    file: SourceFile,
    buffer_bytes: usize,
    prefetched: Option<AbortOnDropHandle<Result<Bytes>>>,
    transfer: Option<Transfer>,
    /// Reserved from the first read to the end.
    remote: Remote,
    version: Option<String>,
    delivered: u64,
    ended: bool,
    resumes: usize,
    tries_without_progress: usize,
}

struct Transfer {
    reading: Box<dyn Reading>,
    /// Bytes at the start that were already delivered.
    overlap: usize,
}

impl Remote {
    /// Nothing is opened until the first [`Download::next`].
    pub fn download(&self, file: &SourceFile) -> Download {
        Download::new(self.clone(), file.clone())
    }
}

impl Download {
    pub(crate) fn new(remote: Remote, file: SourceFile) -> Self {
        let limit = if remote.features().is_pipelined { PIPELINE_BYTES } else { CHUNK_BYTES };
        let buffer_bytes = file.size.saturating_add(1).clamp(MIN_BUFFER_BYTES as u64, limit as u64) as usize;
        Self {
            remote,
            file,
            buffer_bytes,
            prefetched: None,
            transfer: None,
            version: None,
            delivered: 0,
            ended: false,
            resumes: 0,
            tries_without_progress: 0,
        }
    }

    pub fn file(&self) -> &SourceFile {
        &self.file
    }

    /// The most memory that this download holds, besides the chunks that it has handed over.
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_bytes
    }

    /// Lowers [`buffer_bytes`](Self::buffer_bytes), and with it the read-ahead and the chunk size, to 4 KiB at least.
    pub fn limit_buffer(self, bytes: usize) -> Self {
        Self { buffer_bytes: self.buffer_bytes.min(bytes.max(MIN_BUFFER_BYTES)), ..self }
    }

    /// Leaves out the bytes before `offset`.
    pub fn starting_at(self, offset: u64) -> Self {
        Self { delivered: offset.min(self.file.size), ..self }
    }

    /// The next chunk, never empty, or `None` once the file is known to be whole. Time between calls is not a stall,
    /// and a call that is dropped loses no bytes.
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        if let Some(task) = &mut self.prefetched {
            let fetched = task.await;
            self.prefetched = None;
            let whole = fetched.map_err(|error| ErrorCode::Internal.because(error.to_string()))??;
            self.ended = true;
            if !whole.is_empty() {
                return Ok(Some(whole));
            }
        }
        while !self.ended {
            let lease = self.remote.lease(Share::Transfer).await?;
            self.remote.reserved = Some(lease);
            match self.advance().await {
                Ok(Some(chunk)) => return Ok(Some(chunk)),
                Ok(None) if self.delivered == self.file.size => self.ended = true,
                Ok(None) => self.prepare_to_resume("the server ended the transfer").await?,
                Err(error) if error.code == ErrorCode::Connection => self.prepare_to_resume(&error.message).await?,
                Err(error) if error.code == ErrorCode::FileMissing => return Err(self.vanished()),
                Err(error) => return Err(error),
            }
        }
        self.remote.reserved = None;
        Ok(None)
    }

    /// Starts fetching the whole file in the background.
    pub(crate) fn prefetch(self) -> Self {
        let fetch = Self::new(self.remote.clone(), self.file.clone());
        Self { prefetched: Some(AbortOnDropHandle::new(tokio::spawn(fetch.read_to_end()))), ..self }
    }

    pub(crate) fn is_prefetched(&self) -> bool {
        self.prefetched.is_some()
    }

    pub(crate) async fn read_to_end(mut self) -> Result<Bytes> {
        let mut chunks = Vec::new();
        while let Some(chunk) = self.next().await? {
            chunks.push(chunk);
        }
        Ok(if chunks.len() == 1 { chunks.remove(0) } else { chunks.concat().into() })
    }

    /// The transfer is out of `self` while it is awaited, so a dropped call closes it and the next call resumes.
    async fn advance(&mut self) -> Result<Option<Bytes>> {
        let mut transfer = match self.transfer.take() {
            Some(transfer) => transfer,
            None => self.open().await?,
        };
        while let Some(mut chunk) = transfer.reading.next().await? {
            let repeated = transfer.overlap.min(chunk.len());
            transfer.overlap -= repeated;
            chunk.advance(repeated);
            if self.delivered + chunk.len() as u64 > self.file.size {
                return Err(self.changed());
            }
            if !chunk.is_empty() {
                self.delivered += chunk.len() as u64;
                self.tries_without_progress = 0;
                self.transfer = Some(transfer);
                return Ok(Some(chunk));
            }
        }
        Ok(None)
    }

    async fn open(&mut self) -> Result<Transfer> {
        // Some servers refuse to start at the very end, where only the confirmation is still missing.
        let offset = self.delivered.min(self.file.size.saturating_sub(1));
        let wanted =
            Wanted { offset, size: self.file.size, buffer_bytes: self.buffer_bytes, version: self.version.as_deref() };
        let path = &rooted(&self.file.path)?;
        let reading = match &self.remote.kept {
            Some(kept) => {
                kept.fetch(&self.remote, &self.file).await?;
                kept.read(path, wanted).await?
            }
            None => self.remote.repeating(|session| async move { session.read(path, wanted).await }).await?,
        };
        self.version = reading.version().map(str::to_owned);
        Ok(Transfer { reading, overlap: (self.delivered - offset) as usize })
    }

    async fn prepare_to_resume(&mut self, cause: &str) -> Result<()> {
        let (path, size, delivered) = (&self.file.path, self.file.size, self.delivered);
        while let Some(&pause) = PAUSES.get(self.tries_without_progress).filter(|_| self.resumes < MAX_RESUMES) {
            self.tries_without_progress += 1;
            self.resumes += 1;
            tokio::time::sleep(pause).await;
            match self.remote.states(std::slice::from_ref(&self.file)).await.as_deref() {
                Ok([FileState::Missing]) => return Err(self.vanished()),
                Ok([FileState::Changed]) => return Err(self.changed()),
                Ok(_) => {
                    tracing::info!("resuming {path} at byte {delivered} of {size}: {cause}");
                    return Ok(());
                }
                Err(error) if error.code == ErrorCode::Connection => {}
                Err(error) => return Err(error.clone()),
            }
        }
        Err(ErrorCode::Connection
            .because(format!("{path} stopped at byte {delivered} of {size}, and resuming got no further: {cause}")))
    }

    fn vanished(&self) -> Error {
        ErrorCode::FileMissing.because(format!("{} was listed, but is no longer there", self.file.path))
    }

    fn changed(&self) -> Error {
        ErrorCode::FileChanged.because(format!(
            "{} has changed since it was listed with {} bytes; wait for its sender with `successMarker` or `stableFor`",
            self.file.path, self.file.size
        ))
    }
}
