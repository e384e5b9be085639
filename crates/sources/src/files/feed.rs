//! What the channels that read some files share, and the memory that each needs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use longshore_engine::{Channel, Feed, FeedRequest, FileQueue, Fingerprints, Meters, Purpose};
use longshore_formats::Format;
use longshore_model::{Checksum, CommitScope, Reader, ReaderFormat, Result, RunFile, paths};
use longshore_remote::CHUNK_BYTES;

use super::FileSource;
use super::channel::FileChannel;
use super::digest::LineEnds;
use super::notices::unchosen_entries;
use super::reconcile::Reconciler;
use super::unpack::{self, UnpackOptions};

/// The read-ahead that one run's downloads share, and the least that each gets.
pub(super) const READ_AHEAD_BYTES: usize = 16 << 20;
pub(super) const MIN_READ_AHEAD_BYTES: usize = 2 * CHUNK_BYTES;
/// The chunks and the block that a channel has in hand.
pub(super) const IN_HAND_BYTES: usize = 2 << 20;
/// A connection's own buffers, and the small files that it fetches ahead.
pub(super) const CONNECTION_BYTES: usize = 512 << 10;
/// How many times its size a small file may take on its way through, if it is packed.
const USUAL_GROWTH: usize = 20;
/// Compressed bytes last this many times as long, so fewer are read ahead.
const USUAL_COMPRESSION: usize = 4;

pub(super) struct FileFeed {
    shared: Arc<Shared>,
    largest_file: usize,
    unpacking_bytes: usize,
}

pub(super) struct Shared {
    pub source: FileSource,
    pub purpose: Purpose,
    pub has_several_files: bool,
    /// Whether the files may be of a format whose columns have types.
    pub may_have_types: bool,
    pub read_ahead: usize,
    pub meters: Arc<Meters>,
    pub checksum: Option<Checksum>,
    pub unpacking: Arc<UnpackOptions>,
    pub reconciler: Reconciler,
    pub fingerprints: Arc<Fingerprints>,
    pub line_ends: LineEnds,
    /// With all that the first channel has learnt, for the others.
    format: Mutex<Format>,
}

impl Shared {
    pub fn format(&self) -> MutexGuard<'_, Format> {
        self.format.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FileFeed {
    pub async fn open(source: &FileSource, request: FeedRequest<'_>) -> Result<Self> {
        let FeedRequest { purpose, files, channels, meters, fingerprints, partitioning } = request;
        let is_load = matches!(purpose, Purpose::Load(_));
        let reconcile = source.reader().reconcile.clone().filter(|_| is_load);
        let reader = Reader { reconcile, ..source.reader().clone() };
        let mut format = Format::new(&reader, &source.settings.run_id)?;
        if let Some(learnt) = partitioning {
            format = format.or_columns(&learnt.columns, learnt.are_named);
            learnt.header.iter().for_each(|header| format.remember_header(header));
        }
        let mut reconciler = Reconciler::new(&reader)?;
        if purpose == Purpose::Load(CommitScope::Run) {
            reconciler.read_markers(&source.remote, &reader, &format, files).await?;
        }
        let at_once = channels.min(files.len()).max(1);
        let are_packed = files.iter().all(|file| unpack::is_named_as_compressed(&file.path));
        let shared_bytes = if are_packed { READ_AHEAD_BYTES / USUAL_COMPRESSION } else { READ_AHEAD_BYTES };
        let read_ahead = match purpose {
            Purpose::Preview => CHUNK_BYTES,
            _ => (shared_bytes / at_once).max(MIN_READ_AHEAD_BYTES).min(meters.byte_rate.step() / at_once),
        };
        let shared = Shared {
            source: source.clone(),
            purpose,
            has_several_files: files.len() > 1,
            may_have_types: files.iter().any(|file| may_have_types(&reader, &file.path)),
            read_ahead,
            meters: Arc::new(meters),
            checksum: reader.reconcile.as_ref().and_then(|reconcile| reconcile.checksum),
            unpacking: Arc::new(UnpackOptions::new(&reader, &source.settings.spool_dir)?),
            reconciler,
            fingerprints,
            line_ends: LineEnds::of(&reader),
            format: Mutex::new(format),
        };
        Ok(Self {
            shared: Arc::new(shared),
            largest_file: files.iter().map(|file| file.size).max().unwrap_or(0).min(1 << 30) as usize,
            unpacking_bytes: files.iter().map(|file| unpack::working_set(&file.path)).max().unwrap_or(0),
        })
    }
}

/// Waiting for the first file delays a run, so one whose name says that it is text is not waited for.
fn may_have_types(reader: &Reader, path: &str) -> bool {
    let is_text = || [".csv", ".txt", ".tsv"].iter().any(|extension| paths::file_name(path).contains(extension));
    match reader.format() {
        ReaderFormat::Auto => ReaderFormat::of_name(path).map_or_else(|| !is_text(), |it| it == ReaderFormat::Parquet),
        format => format == ReaderFormat::Parquet,
    }
}

#[async_trait]
impl Feed for FileFeed {
    fn working_set(&self) -> usize {
        CONNECTION_BYTES + (self.shared.read_ahead + self.unpacking_bytes + IN_HAND_BYTES).min(self.max_file_bytes())
    }

    fn max_file_bytes(&self) -> usize {
        self.largest_file.saturating_mul(USUAL_GROWTH)
    }

    async fn open_channel(&self, queue: Arc<FileQueue>) -> Result<Box<dyn Channel>> {
        Ok(Box::new(FileChannel::open(self.shared.clone(), queue).await?))
    }

    fn reconcile(&self, records_read: u64) -> Result<()> {
        self.shared.reconciler.check_run(records_read)
    }

    fn warning(&self, files: &[RunFile]) -> Option<String> {
        unchosen_entries(self.shared.source.reader(), files)
    }
}
