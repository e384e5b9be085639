//! A run's channels: they take files from one queue, in order, and open as the memory budget allows.
//!
//! A run takes memory first, then a connection, then the target's locks, and a channel keeps its connection until
//! it ends. No run can then hold a lock while it waits for a connection that another holds while it waits for that
//! lock, however low `maxConnections` is.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use longshore_model::{Error, Result, SourceFile};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::budget::Budget;
use crate::threads::{logged, lost};
use crate::{Awaited, Channel, Feed, FeedRequest, Source, Waits};

/// How often a run that has fewer channels than it could use asks the budget again.
const ASKING_INTERVAL: Duration = Duration::from_millis(250);

/// A run's files, each handed to one channel.
pub struct FileQueue {
    files: Vec<SourceFile>,
    taken: AtomicUsize,
    /// Tells channels that still wait for a connection that they are not needed.
    emptied: CancellationToken,
}

impl FileQueue {
    pub fn new(files: Vec<SourceFile>) -> Self {
        Self { files, taken: AtomicUsize::new(0), emptied: CancellationToken::new() }
    }

    pub fn take(&self) -> Option<SourceFile> {
        let position = self.taken.fetch_add(1, Relaxed);
        if position + 1 >= self.files.len() {
            self.emptied.cancel();
        }
        self.files.get(position).cloned()
    }
}

/// A feed, and the files that its channels share.
#[derive(Clone)]
pub(crate) struct Channels {
    pub feed: Arc<dyn Feed>,
    queue: Arc<FileQueue>,
    waits: Waits,
}

impl Channels {
    pub async fn new(source: &dyn Source, request: FeedRequest<'_>) -> Result<Self> {
        let queue = Arc::new(FileQueue::new(request.files.to_vec()));
        let waits = request.meters.progress.waits.clone();
        let feed = waits.during(Awaited::Data, source.feed(request)).await?.into();
        Ok(Self { feed, queue, waits })
    }

    pub async fn open_first(&self) -> Result<Box<dyn Channel>> {
        self.waits.during(Awaited::Connection, self.open()).await
    }

    async fn open(&self) -> Result<Box<dyn Channel>> {
        self.feed.open_channel(self.queue.clone()).await
    }

    /// No further file is handed out, and no further channel opens.
    pub fn close(&self) {
        self.queue.taken.fetch_max(self.queue.files.len(), Relaxed);
        self.queue.emptied.cancel();
    }

    /// Runs `work` on the `first` channel and on further ones, up to `max_channels` in all, each on a task of its own.
    /// Every further one reserves `bytes_each`. The first error stops them all.
    pub async fn run<F, E>(
        &self,
        first: Box<dyn Channel>,
        max_channels: usize,
        budget: &Budget,
        bytes_each: usize,
        work: impl Fn(Box<dyn Channel>) -> F + Clone + Send + 'static,
    ) -> Result<(), E>
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let mut unopened = max_channels.min(self.queue.files.len()).saturating_sub(1);
        let mut open = JoinSet::new();
        open.spawn(logged(work(first)));
        loop {
            while unopened > 0
                && !self.queue.emptied.is_cancelled()
                && let Some(memory) = budget.reserve_spare(bytes_each, &self.waits)
            {
                let channels = self.clone();
                let work = work.clone();
                open.spawn(logged(async move {
                    let _memory = memory;
                    match channels.queue.emptied.run_until_cancelled(channels.open()).await {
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
