//! One file's bytes on their way from the server: paced, counted and checked against their checksum.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use longshore_engine::{Awaited, FileProgress, Meters};
use longshore_model::{Checksum, Result};
use longshore_remote::{Download, Remote};

use super::checksum::Verifier;

pub(super) struct Fetch {
    pub meters: Arc<Meters>,
    pub download: Download,
    pub progress: Arc<FileProgress>,
    /// With the download's own connection, through which the checksum file is read.
    pub checksum: Option<(Checksum, Remote)>,
}

impl Fetch {
    pub fn into_stream(self) -> BoxStream<'static, Result<Bytes>> {
        let next = async |(mut fetch, mut verifier): (Self, _)| {
            Ok(fetch.next(&mut verifier).await?.map(|chunk| (chunk, (fetch, verifier))))
        };
        stream::try_unfold((self, None), next).fuse().boxed()
    }

    async fn next(&mut self, verifier: &mut Option<Verifier>) -> Result<Option<Bytes>> {
        let waiting = self.meters.progress.waits.begin(Awaited::Data);
        if let Some((checksum, remote)) = self.checksum.take() {
            *verifier = Some(Box::pin(Verifier::open(&remote, &self.download.file().path, checksum)).await?);
        }
        let Some(chunk) = self.download.next().await? else {
            let path = &self.download.file().path;
            return verifier.take().map_or(Ok(()), |verifier| verifier.check(path)).map(|()| None);
        };
        drop(waiting);
        self.meters.byte_rate.pass(chunk.len()).await;
        self.progress.count_fetched(chunk.len() as u64);
        if let Some(verifier) = verifier {
            verifier.update(&chunk);
        }
        Ok(Some(chunk))
    }
}
