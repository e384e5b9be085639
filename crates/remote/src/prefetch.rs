//! One channel's files in order, with the next small ones already on their way.
//!
//! A small file costs round trips, not bandwidth, so on SFTP many are fetched at once over the channel's connection.
//! A large file is never claimed before the channel is free for it, except behind small ones.

use std::collections::VecDeque;

use longshore_model::{Result, SourceFile};

use crate::{CHUNK_BYTES, Download, Remote};

const AHEAD_FILES: usize = 32;
const AHEAD_BYTES: usize = 4 * CHUNK_BYTES;

/// Yields each file's [`Download`] in order, and keeps one connection for them until it is dropped. Finish or drop
/// each download before starting the next.
pub struct Downloads {
    remote: Remote,
    files: Box<dyn Iterator<Item = SourceFile> + Send + Sync>,
    ahead: VecDeque<Download>,
    buffer_limit: usize,
}

impl Remote {
    /// Waits for a connection, and takes nothing from `files` before it has one. Channels can share one iterator.
    pub async fn download_many<I>(&self, files: I) -> Result<Downloads>
    where
        I: IntoIterator<Item = SourceFile, IntoIter: Send + Sync + 'static>,
    {
        let files = Box::new(files.into_iter());
        Ok(Downloads { remote: self.reserve().await?, files, ahead: VecDeque::new(), buffer_limit: usize::MAX })
    }
}

impl Downloads {
    /// The reserved source, for calls between downloads that must not wait for another connection.
    pub fn remote(&self) -> &Remote {
        &self.remote
    }

    /// The most memory that is held for files not yet taken.
    pub fn buffer_bytes(&self) -> usize {
        if self.remote.features().is_pipelined { AHEAD_BYTES.min(self.buffer_limit) } else { 0 }
    }

    /// Lowers [`buffer_bytes`](Self::buffer_bytes), and that of each download.
    pub fn limit_buffer(self, bytes: usize) -> Self {
        Self { buffer_limit: bytes, ..self }
    }

    /// Claims files in a burst, so that their requests share packets and system calls.
    fn claim(&mut self) {
        let mut free_bytes = self.buffer_bytes().saturating_sub(self.ahead.iter().map(Download::buffer_bytes).sum());
        while self.ahead.len() < AHEAD_FILES && self.ahead.back().is_none_or(Download::is_prefetched) {
            let Some(file) = self.files.next() else { break };
            let is_small = file.size < CHUNK_BYTES.min(free_bytes) as u64;
            let download = Download::new(self.remote.clone(), file).limit_buffer(self.buffer_limit);
            free_bytes = free_bytes.saturating_sub(download.buffer_bytes());
            self.ahead.push_back(if is_small { download.prefetch() } else { download });
        }
    }
}

impl Iterator for Downloads {
    type Item = Download;

    /// Must be called on a Tokio runtime.
    fn next(&mut self) -> Option<Download> {
        if self.ahead.len() <= AHEAD_FILES / 2 {
            self.claim();
        }
        self.ahead.pop_front()
    }
}
