//! One file's bytes on their way from the server: paced, counted and checked against their checksum.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use longshore_model::Result;
use longshore_remote::{Download, Remote};

use crate::file_reader::Feed;
use crate::progress::FileProgress;
use crate::reconcile::Verifier;

struct Fetch {
    feed: Arc<Feed>,
    download: Download,
    progress: Arc<FileProgress>,
    /// The download's own connection, until the checksum file has been read through it.
    unasked: Option<Remote>,
    verifier: Option<Verifier>,
}

pub(crate) fn fetch(
    feed: Arc<Feed>,
    remote: Remote,
    download: Download,
    progress: Arc<FileProgress>,
) -> BoxStream<'static, Result<Bytes>> {
    let fetch = Fetch { feed, download, progress, unasked: Some(remote), verifier: None };
    stream::try_unfold(fetch, async |mut fetch| Ok(fetch.next().await?.map(|chunk| (chunk, fetch)))).fuse().boxed()
}

impl Fetch {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        if let Some((remote, checksum)) = self.unasked.take().zip(self.feed.checksum) {
            self.verifier = Some(Box::pin(Verifier::open(&remote, &self.download.file().path, checksum)).await?);
        }
        let Some(chunk) = self.download.next().await? else {
            let path = &self.download.file().path;
            return self.verifier.take().map_or(Ok(()), |verifier| verifier.check(path)).map(|()| None);
        };
        self.feed.byte_rate.pass(chunk.len()).await;
        self.progress.count_fetched(chunk.len() as u64);
        if let Some(verifier) = &mut self.verifier {
            verifier.update(&chunk);
        }
        Ok(Some(chunk))
    }
}
