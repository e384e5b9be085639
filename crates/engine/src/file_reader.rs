//! One source file, from its download to blocks of whole records. Runs and previews both read through this.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use longshore_model::{Checksum, FileState, Limits, Rate, Reader, Result, RunFile, SourceFile};
use longshore_records::{Block, BlockSize, Cutter, Format};
use longshore_remote::{Download, Remote};

use crate::budget::{LargeRecordRoom, LargeRecordTurn};
use crate::fetch::fetch;
use crate::file_notices::keep_dropped_text;
use crate::ledger::{Digester, Fingerprint, Fingerprints};
use crate::progress::FileProgress;
use crate::reconcile::Reconciler;
use crate::throttle::{Pace, Throttle};
use crate::unpack::{Piece, UnpackOptions, unpack};
use crate::{Engine, Progress};

/// A cutter that holds more than this is inside a record that is too large for a channel's working set.
const LARGE_RECORD_BYTES: usize = 3 << 20;
/// On a slow stream, records go on after this long without filling a block.
const LONGEST_GATHERING: Duration = Duration::from_millis(200);

/// What all the files of one attempt share.
pub(crate) struct Feed {
    pub progress: Arc<Progress>,
    pub byte_rate: Throttle,
    pub checksum: Option<Checksum>,
    pub block_size: BlockSize,
    pub unpacking: Arc<UnpackOptions>,
    pub reconciler: Arc<Reconciler>,
    record_rate: Throttle,
    /// None for a preview.
    fingerprints: Option<Arc<Fingerprints>>,
}

impl Feed {
    pub fn new(engine: &Engine, reader: &Reader, limits: &Limits, progress: Arc<Progress>) -> Result<Self> {
        let (record_rate, usual) = (Throttle::new(limits.records_per_second), BlockSize::default());
        Ok(Self {
            progress,
            byte_rate: Throttle::new(limits.bytes_per_second),
            checksum: reader.reconcile.as_ref().and_then(|reconcile| reconcile.checksum),
            block_size: BlockSize { records: usual.records.min(record_rate.step()), ..usual },
            record_rate,
            reconciler: Reconciler::new(reader)?,
            unpacking: Arc::new(UnpackOptions::new(reader, &engine.settings.spool_dir)),
            fingerprints: None,
        })
    }

    /// Has each file's digest taken, and the records left out that are known there to be loaded.
    pub fn noting(self, fingerprints: Arc<Fingerprints>) -> Self {
        Self { fingerprints: Some(fingerprints), ..self }
    }

    /// For one of so many channels, in different processes, that keep to the run's rate limits together.
    pub fn shared(self, pace: &Arc<dyn Pace>, channels: u32) -> Self {
        let byte_rate = self.byte_rate.shared(pace.clone(), Rate::Bytes, channels);
        let record_rate = self.record_rate.shared(pace.clone(), Rate::Records, channels);
        let block_size = BlockSize { records: self.block_size.records.min(record_rate.step()), ..self.block_size };
        Self { byte_rate, record_rate, block_size, ..self }
    }

    pub fn pieces(self: &Arc<Self>, remote: &Remote, download: Download) -> BoxStream<'static, Result<Piece>> {
        let progress = FileProgress::new(&self.progress, download.file());
        self.counted_pieces(remote, download, progress)
    }

    fn counted_pieces(
        self: &Arc<Self>,
        remote: &Remote,
        download: Download,
        progress: Arc<FileProgress>,
    ) -> BoxStream<'static, Result<Piece>> {
        let path = download.file().path.clone();
        unpack(self.unpacking.clone(), &path, fetch(self.clone(), remote.clone(), download, progress))
    }
}

/// A block, with the room for it if it is too large for its channel's own.
pub(crate) struct Cut {
    pub block: Block,
    pub large_record: Option<LargeRecordTurn>,
}

pub(crate) struct FileReader {
    pub file: SourceFile,
    /// An archive's entries so far, the skipped ones too, or else the file itself.
    pub entries: Vec<RunFile>,
    feed: Arc<Feed>,
    format: Format,
    progress: Arc<FileProgress>,
    /// How far into a packed file the pieces so far reach. A plain file's pieces are its own bytes.
    packed_position: Option<u64>,
    plain_position: u64,
    pieces: Option<BoxStream<'static, Result<Piece>>>,
    /// The piece that ended the open entry, kept until that entry's last block is out.
    next_piece: Option<Piece>,
    entry: Option<OpenEntry>,
    prints: Vec<Fingerprint>,
    peeked: Option<Result<Option<Cut>>>,
    large_record: Option<LargeRecordTurn>,
    /// Its own, until it feeds a load.
    pub large_record_room: LargeRecordRoom,
}

struct OpenEntry {
    name: String,
    cutter: Cutter,
    digester: Option<Digester>,
    records: u64,
    is_whole: bool,
    gathering_since: Instant,
}

impl FileReader {
    /// Nothing is fetched until the first block is asked for.
    pub fn new(feed: &Arc<Feed>, remote: &Remote, format: &Format, download: Download) -> Self {
        let progress = FileProgress::new(&feed.progress, download.file());
        Self {
            file: download.file().clone(),
            entries: Vec::new(),
            feed: feed.clone(),
            format: format.clone(),
            pieces: Some(feed.counted_pieces(remote, download, progress.clone())),
            progress,
            packed_position: None,
            plain_position: 0,
            next_piece: None,
            entry: None,
            prints: Vec::new(),
            peeked: None,
            large_record: None,
            large_record_room: LargeRecordRoom::default(),
        }
    }

    /// Reads ahead to the first block, for a reader whose columns come from the file, and returns the format with
    /// those columns if the file has any. The block, or the error, is kept for [`Self::next`].
    pub async fn learn_format(&mut self) -> Result<Format> {
        let first = self.next().await;
        if let Err(error) = self.peeked.insert(first) {
            (self.pieces, self.entry, self.large_record) = (None, None, None);
            return Err(error.clone());
        }
        Ok(self.entry.as_ref().map_or(&self.format, |entry| entry.cutter.format()).clone())
    }

    /// The next block, or None once the file is known to be whole.
    pub async fn next(&mut self) -> Result<Option<Cut>> {
        if let Some(peeked) = self.peeked.take() {
            return peeked;
        }
        loop {
            if let Some(cut) = self.pop() {
                self.feed.record_rate.pass(cut.block.records()).await;
                self.count_progress(&cut.block);
                return Ok(Some(cut));
            }
            if let Some(entry) = self.entry.take_if(|entry| entry.is_whole) {
                self.close(entry)?;
            }
            match (self.next_piece().await?, &mut self.entry) {
                (Some(Piece::Bytes(bytes)), _) => self.push(bytes).await?,
                (Some(Piece::Position(position)), _) => self.packed_position = Some(position),
                (piece, Some(entry)) => {
                    if let Some((fingerprints, digester)) = self.feed.fingerprints.as_ref().zip(entry.digester.as_ref())
                    {
                        fingerprints.note_end(&self.file.path, digester);
                    }
                    entry.cutter.finish()?;
                    entry.is_whole = true;
                    self.next_piece = piece;
                }
                (Some(Piece::Entry { name }), None) => self.open(name),
                (Some(Piece::Skipped { name, why }), None) => {
                    self.entries
                        .push(RunFile::new(format!("{}!{name}", self.file.path), FileState::Skipped).noting(why));
                }
                (None, None) => {
                    self.progress.finish();
                    if let Some(fingerprints) = &self.feed.fingerprints {
                        fingerprints.keep(&self.file.path, self.prints.clone());
                    }
                    return Ok(None);
                }
            }
        }
    }

    fn count_progress(&self, block: &Block) {
        let held = self.entry.as_ref().map_or(0, |entry| entry.cutter.held_records());
        self.progress.count_records(block.records(), held, self.packed_position.unwrap_or(self.plain_position));
    }

    async fn next_piece(&mut self) -> Result<Option<Piece>> {
        let piece = match (self.next_piece.take(), &mut self.pieces) {
            (None, Some(pieces)) => pieces.try_next().await?,
            (kept, _) => kept,
        };
        if piece.is_none() {
            self.pieces = None;
        }
        Ok(piece)
    }

    fn open(&mut self, entry_name: Option<String>) {
        let mut name = self.file.path.clone();
        if let Some(entry_name) = &entry_name {
            name = format!("{name}!{entry_name}");
        }
        self.entries.push(RunFile::new(&name, FileState::Read));
        let new_cutter = || Cutter::new(&self.format, &name, self.feed.block_size);
        let cutter = new_cutter();
        let digester =
            self.feed.fingerprints.as_ref().map(|prints| prints.begin(&self.file.path, entry_name, new_cutter));
        self.entry =
            Some(OpenEntry { name, cutter, digester, records: 0, is_whole: false, gathering_since: Instant::now() });
    }

    async fn push(&mut self, bytes: Bytes) -> Result<()> {
        let Some(entry) = &mut self.entry else { return Ok(()) };
        if entry.cutter.held_bytes() > LARGE_RECORD_BYTES && self.large_record.is_none() {
            self.large_record = Some(self.large_record_room.enter().await);
        }
        self.plain_position += bytes.len() as u64;
        entry.digester.as_mut().map_or(Ok(()), |digester| digester.push(&bytes))?;
        entry.cutter.push(&bytes)?;
        if entry.gathering_since.elapsed() > LONGEST_GATHERING {
            entry.cutter.flush();
        }
        Ok(())
    }

    fn pop(&mut self) -> Option<Cut> {
        let entry = self.entry.as_mut()?;
        loop {
            let block = entry.cutter.pop()?;
            let large_record = self.large_record.take();
            entry.records += block.records() as u64;
            entry.gathering_since = Instant::now();
            let new_part = match &mut entry.digester {
                Some(digester) => digester.new_part_of(block),
                None => Some(block),
            };
            if let Some(block) = new_part {
                return Some(Cut { block, large_record });
            }
        }
    }

    fn close(&mut self, entry: OpenEntry) -> Result<()> {
        self.large_record = None;
        self.format = entry.cutter.format().clone();
        if let Some((fingerprints, digester)) = self.feed.fingerprints.as_ref().zip(entry.digester) {
            self.prints.push(fingerprints.end(digester, entry.records));
        }
        self.entries.last_mut().into_iter().for_each(|file| keep_dropped_text(file, &entry.cutter));
        self.feed.reconciler.check_file(&entry.name, &entry.cutter, entry.records)
    }
}
