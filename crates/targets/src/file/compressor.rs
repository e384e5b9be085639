//! Carries a load's records through its format, compressor and encryption to the server or the spool, on a thread of its
//! own, so that packing and writing overlap with reading and stay off the async threads.

use std::io;
use std::mem;

use longshore_formats::Part;
use longshore_model::{Error, ErrorCode, Result};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::outlet::{Outlet, Written};
use super::packing::Packing;
use super::sink::{Blocking, stopped};

const QUEUED_BATCHES: usize = 2;
/// Smaller batches, as of many small files, are gathered: waking the thread for each would cost more than the write.
const MIN_SENT_BYTES: usize = 16 << 10;

/// Dropping it stops the thread.
pub struct CompressorThread {
    /// `None` ends the output.
    queue: mpsc::Sender<Option<Vec<Part>>>,
    gathered: Vec<Part>,
    gathered_bytes: usize,
    thread: Option<JoinHandle<io::Result<Written>>>,
    stop: DropGuard,
}

impl CompressorThread {
    /// With no outlet it spools. So does a zip, whose header is filled in last, and a workbook.
    pub fn start(packing: Packing, outlet: Option<Outlet>) -> Self {
        let (queue, mut batches) = mpsc::channel::<Option<Vec<Part>>>(QUEUED_BATCHES);
        let stop = CancellationToken::new();
        let blocking = Blocking::until(stop.clone());
        let thread = tokio::task::spawn_blocking(move || {
            let mut parts = Vec::new().into_iter();
            let mut parts = std::iter::from_fn(|| {
                if parts.len() == 0 {
                    match blocking.wait(async { batches.recv().await.ok_or_else(stopped) }) {
                        Ok(next) => parts = next?.into_iter(),
                        Err(error) => return Some(Err(error)),
                    }
                }
                parts.next().map(Ok)
            });
            packing.write(&mut parts, outlet, &blocking)
        });
        Self { queue, gathered: Vec::new(), gathered_bytes: 0, thread: Some(thread), stop: stop.drop_guard() }
    }

    pub async fn write(&mut self, part: Part) -> Result<()> {
        self.gathered_bytes += part.held_bytes();
        self.gathered.push(part);
        if self.gathered_bytes < MIN_SENT_BYTES { Ok(()) } else { self.send_gathered().await }
    }

    async fn send_gathered(&mut self) -> Result<()> {
        self.gathered_bytes = 0;
        if self.gathered.is_empty() || self.queue.send(Some(mem::take(&mut self.gathered))).await.is_ok() {
            return Ok(());
        }
        Err(self.outcome().await.err().unwrap_or_else(stopped))
    }

    pub async fn finish(&mut self) -> Result<Written> {
        self.send_gathered().await?;
        // A thread that has failed takes nothing more, and its outcome says why.
        let _ = self.queue.send(None).await;
        self.outcome().await
    }

    /// Returns once the thread has let go of its connection.
    pub async fn stop(self) {
        drop(self.stop);
        if let Some(thread) = self.thread {
            let _ = thread.await;
        }
    }

    async fn outcome(&mut self) -> Result<Written> {
        let outcome = self.thread.as_mut().ok_or_else(stopped)?.await;
        self.thread = None;
        let unexplained = |error| ErrorCode::Internal.because(format!("can't pack the output: {error}"));
        outcome.map_err(|_| stopped())?.map_err(|error| error.downcast::<Error>().unwrap_or_else(unexplained))
    }
}
