//! A run's channels: they take files from one queue, in order, and open as the memory budget allows.
//!
//! A run takes memory first, then a connection, then the target's locks, and a channel keeps its connection until
//! it ends. No run can then hold a lock while it waits for a connection that another holds while it waits for that
//! lock, however low `maxConnections` is.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use longshore_model::{CommitScope, Error, Result, SourceFile};
use longshore_records::Format;
use longshore_remote::{CHUNK_BYTES, Download, Downloads, Remote};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::budget::Budget;
use crate::file_by_file::is_of_one_file;
use crate::file_reader::{Feed, FileReader};
use crate::threads::{logged, lost};
use crate::unpack;

/// The read-ahead that one run's downloads share, and the least that each gets.
const READ_AHEAD_BYTES: usize = 16 << 20;
const MIN_READ_AHEAD_BYTES: usize = 2 * CHUNK_BYTES;
/// The chunks and the block that a channel has in hand.
const IN_HAND_BYTES: usize = 2 << 20;
/// Formats whose decoders keep megabytes of history. Gzip keeps 32 KiB.
const WIDE_WINDOW_SUFFIXES: [&str; 6] = [".zst", ".zstd", ".tzst", ".bz2", ".tbz2", ".zip"];
/// A connection's own buffers, and the small files that it fetches ahead.
const CONNECTION_BYTES: usize = 512 << 10;
/// How many times its size a small file may take on its way through, if it is packed.
const USUAL_GROWTH: usize = 20;
/// How often a run that has fewer channels than it could use asks the budget again.
const ASKING_INTERVAL: Duration = Duration::from_millis(250);

/// A run's files, each handed to one channel.
pub(crate) struct FileQueue {
    feed: Arc<Feed>,
    remote: Remote,
    files: Vec<SourceFile>,
    taken: AtomicUsize,
    /// Tells channels that still wait for a connection that they are not needed.
    emptied: CancellationToken,
    largest: usize,
    read_ahead: usize,
    unpacking: usize,
}

impl FileQueue {
    pub fn new(feed: Feed, remote: Remote, files: Vec<SourceFile>, channels: usize) -> Arc<Self> {
        let at_once = channels.min(files.len()).max(1);
        let read_ahead = (READ_AHEAD_BYTES / at_once).max(MIN_READ_AHEAD_BYTES).min(feed.byte_rate.step() / at_once);
        let largest = files.iter().map(|file| file.size).max().unwrap_or(0).min(1 << 30) as usize;
        let has_wide_window =
            |file: &SourceFile| WIDE_WINDOW_SUFFIXES.iter().any(|suffix| file.path.to_lowercase().ends_with(suffix));
        let unpacking = if files.iter().any(has_wide_window) { unpack::WORKING_SET } else { 0 };
        let (taken, emptied) = Default::default();
        Arc::new(Self { feed: Arc::new(feed), remote, files, taken, emptied, largest, read_ahead, unpacking })
    }

    /// Waits for a connection. No file is taken before there is one.
    pub async fn open_channel(self: &Arc<Self>, format: Format) -> Result<Channel> {
        let queue = self.clone();
        let downloads = self.remote.download_many(std::iter::from_fn(move || queue.take())).await?;
        Ok(Channel {
            queue: self.clone(),
            downloads: downloads.limit_buffer(self.read_ahead),
            format,
            opened: Vec::new(),
        })
    }

    /// No further file is handed out, and no further channel opens.
    pub fn close(&self) {
        self.taken.fetch_max(self.files.len(), Relaxed);
        self.emptied.cancel();
    }

    /// `bytes`, or less if no file here could fill that much.
    pub fn at_most(&self, bytes: usize) -> usize {
        bytes.min(self.largest.saturating_mul(USUAL_GROWTH))
    }

    /// The memory that one channel needs to read any of these files.
    pub fn working_set(&self) -> usize {
        CONNECTION_BYTES + self.at_most(self.read_ahead + self.unpacking + IN_HAND_BYTES)
    }

    fn take(&self) -> Option<SourceFile> {
        let position = self.taken.fetch_add(1, Relaxed);
        if position + 1 >= self.files.len() {
            self.emptied.cancel();
        }
        self.files.get(position).cloned()
    }
}

/// Reads one file after another over one connection.
pub(crate) struct Channel {
    pub format: Format,
    pub queue: Arc<FileQueue>,
    downloads: Downloads,
    /// The files that were opened to learn the columns. Only the last has records, and it is still in mid-download.
    opened: Vec<FileReader>,
}

impl Channel {
    /// Where the reader names no columns, takes them from the first file that has any. Where later files are
    /// compared with the first one's header, reads that.
    pub async fn learn_format(&mut self, scope: CommitScope) -> Result<()> {
        while (self.format.schema().is_none() || self.format.awaits_first_header() && self.queue.files.len() > 1)
            && let Some(mut reader) = self.open_next()
        {
            match reader.learn_format().await {
                Ok(format) => self.format = format,
                Err(error) if scope == CommitScope::File && is_of_one_file(&error) => {}
                Err(error) => return Err(error),
            }
            self.opened.push(reader);
        }
        Ok(())
    }

    pub fn next_file(&mut self) -> Option<FileReader> {
        self.opened.pop().or_else(|| self.open_next())
    }

    /// This channel's connection, for use between its files.
    pub fn remote(&self) -> &Remote {
        self.downloads.remote()
    }

    /// One of this channel's files, from its start once more.
    pub fn reopen(&self, file: &SourceFile) -> FileReader {
        self.reader_of(self.remote().download(file).limit_buffer(self.queue.read_ahead))
    }

    fn open_next(&mut self) -> Option<FileReader> {
        let download = self.downloads.next()?;
        Some(self.reader_of(download))
    }

    fn reader_of(&self, download: Download) -> FileReader {
        FileReader::new(&self.queue.feed, self.remote(), &self.format, download)
    }

    /// Runs `work` on this channel and on further ones, up to `most` in all, each on a task of its own. Every further
    /// one reserves `bytes_each`. The first error stops them all.
    pub async fn widen<F, E>(
        self,
        most: usize,
        budget: &Budget,
        bytes_each: usize,
        work: impl Fn(Self) -> F + Clone + Send + 'static,
    ) -> Result<(), E>
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let (queue, format) = (self.queue.clone(), self.format.clone());
        let mut unopened = most.min(queue.files.len()).saturating_sub(1);
        let mut open = JoinSet::new();
        open.spawn(logged(work(self)));
        loop {
            while unopened > 0
                && !queue.emptied.is_cancelled()
                && let Some(memory) = budget.reserve_spare(bytes_each)
            {
                let (queue, format, work) = (queue.clone(), format.clone(), work.clone());
                open.spawn(logged(async move {
                    let _memory = memory;
                    match queue.emptied.run_until_cancelled(queue.open_channel(format)).await {
                        Some(Ok(channel)) => return work(channel).await,
                        Some(Err(error)) => tracing::info!("carrying on with one channel fewer: {}", error.message),
                        None => {}
                    }
                    Ok(())
                }));
                unopened -= 1;
            }
            tokio::select! {
                ended = open.join_next() => match ended {
                    Some(ended) => ended.map_err(lost)??,
                    None => return Ok(()),
                },
                () = tokio::time::sleep(ASKING_INTERVAL), if unopened > 0 => {}
            }
        }
    }
}
