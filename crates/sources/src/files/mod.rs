//! Files on a server, as a source.
//!
//! ```text
//! listing → fetch → unpack (codecs, archives) → reader (the format's cutter) → blocks
//! ```

mod after_load;
mod channel;
mod checksum;
mod codecs;
mod copy;
mod digest;
mod feed;
mod fetch;
mod freshness;
mod guess;
mod listing;
mod markers;
mod notices;
mod reader;
mod reconcile;
mod sample;
mod text_format;
mod unpack;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use async_trait::async_trait;
use longshore_engine::{Disposal, Feed, FeedRequest, Listing, Removed, Source};
use longshore_model::{FileWriter, Outcome, Reader, Result, SourceFile, paths};
use longshore_remote::{FileState, Remote};

use self::after_load::{Remover, check_destinations};
use self::copy::CopyFeed;
use self::feed::FileFeed;
pub(crate) use self::guess::guess;
use self::listing::NotData;

#[derive(Clone)]
pub(crate) struct FileSource {
    remote: Remote,
    settings: Arc<Settings>,
    /// A moved file has been seen to be out of the reader's sight.
    is_move_checked: Arc<AtomicBool>,
}

pub(crate) struct Settings {
    /// With its dates filled in.
    pub reader: Reader,
    /// As it is written in the job.
    pub undated: Reader,
    pub output: Option<Output>,
    pub run_id: String,
    pub spool_dir: PathBuf,
}

/// A file that the job writes, and must never read. Its dates are not filled in.
pub(crate) struct Output {
    pub writer: FileWriter,
    pub remote: Remote,
}

impl FileSource {
    pub fn new(remote: Remote, settings: Settings) -> Self {
        Self { remote, settings: Arc::new(settings), is_move_checked: Arc::default() }
    }

    fn reader(&self) -> &Reader {
        &self.settings.reader
    }

    /// A file's checksum and its own marker.
    fn companions_of(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let reader = self.reader();
        let checksum = reader.reconcile.as_ref().and_then(|reconcile| reconcile.checksum);
        let marker = reader.success_marker.as_ref().and_then(|marker| marker.of_file(path));
        checksum.map(|checksum| format!("{path}{}", checksum.suffix())).into_iter().chain(marker)
    }
}

#[async_trait]
impl Source for FileSource {
    async fn root(&self) -> Result<String> {
        if self.remote.is_local() {
            return self.remote.place("/").await;
        }
        let source = self.remote.source();
        let root = paths::normalize(source.root_path()).unwrap_or_else(|| source.root_path().to_owned());
        Ok(format!("{}@{}{root}", source.username(), source.server_name()))
    }

    fn check(&self) -> Result<()> {
        check_destinations(self.reader())
    }

    fn lacks_connections(&self) -> bool {
        self.remote.lacks_connections()
    }

    async fn wait(&self) -> Result<Option<Outcome>> {
        match self.reader().success_marker.as_ref().filter(|marker| marker.per_file.is_none()) {
            Some(marker) => markers::missing(&self.remote, marker).await,
            None => Ok(None),
        }
    }

    async fn list(&self) -> Result<Listing> {
        let mut not_data = NotData::of(&self.settings.undated);
        if let Some(output) = &self.settings.output {
            not_data.add_output(output, &self.remote, self.reader().is_copy()).await?;
        }
        let listing = listing::list(&self.remote, self.reader(), &not_data).await?;
        let replaces = |output: &Output| output.writer.replaces();
        if self.reader().is_copy() && self.settings.output.as_ref().is_some_and(replaces) {
            copy::refuse_shared_names(self.reader(), &listing.files)?;
        }
        Ok(listing)
    }

    async fn find(&self, path: &str) -> Result<Option<SourceFile>> {
        let stat = self.remote.stat(path).await?.filter(|stat| stat.is_file());
        let base = paths::parent(path).to_owned();
        Ok(stat.map(|stat| SourceFile { path: path.to_owned(), size: stat.size, modified: stat.modified, base }))
    }

    async fn have_markers(&self, files: &[SourceFile]) -> Result<Vec<bool>> {
        match &self.reader().success_marker {
            Some(marker) => markers::of_each(&self.remote, marker, files).await,
            None => Ok(vec![true; files.len()]),
        }
    }

    async fn recently_written(&self, files: Vec<SourceFile>) -> Result<Vec<SourceFile>> {
        freshness::recently_written(&self.remote, files).await
    }

    async fn changed(&self, files: &[SourceFile]) -> Result<Vec<SourceFile>> {
        let states = files.iter().zip(self.remote.states(files).await?);
        Ok(states.filter(|(_, state)| *state != FileState::Unchanged).map(|(file, _)| file.clone()).collect())
    }

    async fn feed(&self, request: FeedRequest<'_>) -> Result<Box<dyn Feed>> {
        if self.reader().is_copy() {
            return Ok(Box::new(CopyFeed::new(self, request)?));
        }
        Ok(Box::new(FileFeed::open(self, request).await?))
    }

    async fn release(&self, files: &[SourceFile]) -> Result<()> {
        let marker = self.reader().success_marker.as_ref().filter(|marker| marker.per_file.is_none());
        for file in files.iter().filter(|_| self.remote.keeps_downloads()) {
            let companions = self.companions_of(&file.path).chain(marker.map(|marker| marker.path.clone()));
            self.remote.release(file, &companions.collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    async fn take_away(&self, files: &[SourceFile], key: Disposal) -> Removed {
        match Remover::new(self, key) {
            Some(remover) => remover.take_away(files).await,
            None => Removed::default(),
        }
    }
}
