//! One file, from its download to blocks of whole records. Runs and previews both read through this.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use longshore_engine::{BlockReader, FileProgress, Fingerprint, LargeRecordPermit, LargeRecordRoom, ReadBlock};
use longshore_formats::{Cutter, Format, InputFormat};
use longshore_model::{FileState, Result, RunFile, SourceFile, member_path};
use longshore_remote::{Download, Remote};

use super::digest::MemberDigest;
use super::feed::Shared;
use super::fetch::Fetch;
use super::notices::keep_dropped_text;
use super::text_format;
use super::unpack::{Piece, unpack};
use crate::column_types;

/// A cutter that holds more than this is inside a record that is too large for a channel's working set.
const LARGE_RECORD_BYTES: usize = 3 << 20;
/// On a slow stream, records go on after this long without filling a block.
const LONGEST_GATHERING: Duration = Duration::from_millis(200);

pub(super) struct FileReader {
    file: SourceFile,
    /// An archive's entries so far, the skipped ones too, or else the file itself.
    entries: Vec<RunFile>,
    feed: Arc<Shared>,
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
    peeked: Option<Result<Option<ReadBlock>>>,
    large_record: Option<LargeRecordPermit>,
}

struct OpenEntry {
    name: String,
    cutter: Box<dyn Cutter>,
    digest: MemberDigest,
    records: u64,
    is_whole: bool,
    gathering_since: Instant,
}

#[async_trait]
impl BlockReader for FileReader {
    fn file(&self) -> &SourceFile {
        &self.file
    }

    async fn next(&mut self, room: &LargeRecordRoom) -> Result<Option<ReadBlock>> {
        if let Some(peeked) = self.peeked.take() {
            return peeked;
        }
        loop {
            if let Some(read) = self.pop() {
                let records = read.block.records();
                self.feed.meters.record_rate.pass(records).await;
                self.count_progress(records);
                return Ok(Some(read));
            }
            if let Some(entry) = self.entry.take_if(|entry| entry.is_whole) {
                self.close(entry);
            }
            match (self.next_piece().await?, &mut self.entry) {
                (Some(Piece::Bytes(bytes)), _) => self.push(bytes, room).await?,
                (Some(Piece::Position(position)), _) => self.packed_position = Some(position),
                (Some(Piece::Sheets(_)), _) => {}
                (piece, Some(entry)) => {
                    self.feed.fingerprints.note_end(&self.file.path, entry.digest.ends_with_line(&self.feed.line_ends));
                    entry.cutter.finish()?;
                    // Before the last blocks go out, or their dirty records would race this for the run's error.
                    let records = entry.records + entry.cutter.held_records() as u64;
                    self.feed.reconciler.check_file(&entry.name, &*entry.cutter, records)?;
                    entry.is_whole = true;
                    self.next_piece = piece;
                }
                (Some(Piece::Entry { name }), None) => self.open_text(name).await?,
                (Some(Piece::Table { name, format, .. }), None) => self.open(name, &*format),
                (Some(Piece::Skipped { name, why }), None) => {
                    let path = member_path(&self.file.path, Some(&name));
                    self.entries.push(RunFile::new(path, FileState::Skipped).noting(why));
                }
                (None, None) => {
                    self.progress.finish();
                    self.feed.fingerprints.keep(&self.file.path, self.prints.clone());
                    return Ok(None);
                }
            }
        }
    }

    fn take_entries(&mut self) -> Vec<RunFile> {
        std::mem::take(&mut self.entries)
    }
}

impl FileReader {
    /// Nothing is fetched until the first block is asked for.
    pub fn new(feed: &Arc<Shared>, remote: &Remote, format: &Format, download: Download) -> Self {
        let file = download.file().clone();
        let progress = FileProgress::new(&feed.meters.progress, &file);
        let checksum = feed.checksum.map(|checksum| (checksum, remote.clone()));
        let fetch = Fetch { meters: feed.meters.clone(), download, progress: progress.clone(), checksum };
        Self {
            pieces: Some(unpack(feed.unpacking.clone(), &file.path, fetch.into_stream())),
            file,
            entries: Vec::new(),
            feed: feed.clone(),
            format: format.clone(),
            progress,
            packed_position: None,
            plain_position: 0,
            next_piece: None,
            entry: None,
            prints: Vec::new(),
            peeked: None,
            large_record: None,
        }
    }

    /// Reads ahead to the first block, for a reader whose columns come from the file, and returns the format with
    /// those columns if the file has any. The block, or the error, is kept for the next call of `next`.
    pub async fn learn_format(&mut self) -> Result<Format> {
        let first = self.next(&LargeRecordRoom::default()).await;
        if let Err(error) = self.peeked.insert(first) {
            self.pieces = None;
            self.entry = None;
            self.large_record = None;
            return Err(error.clone());
        }
        let Some(entry) = &self.entry else { return Ok(self.format.clone()) };
        Ok(entry.cutter.format().clone().awaiting_types(false))
    }

    fn count_progress(&self, records: usize) {
        let held = self.entry.as_ref().map_or(0, |entry| entry.cutter.held_records());
        self.progress.count_records(records, held, self.packed_position.unwrap_or(self.plain_position));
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

    async fn open_text(&mut self, member: Option<String>) -> Result<()> {
        let name = member_path(&self.file.path, member.as_deref());
        let feed = self.feed.clone();
        if let Ok(format) = text_format::choose(feed.source.reader(), &name, &[]) {
            self.open(member, format);
            return Ok(());
        }
        // What the file is instead shows only in its bytes.
        let start = loop {
            match self.next_piece().await? {
                Some(Piece::Position(_)) => {}
                Some(Piece::Bytes(bytes)) => break bytes,
                _ => break Bytes::new(),
            }
        };
        text_format::choose(feed.source.reader(), &name, &start).map(drop)
    }

    fn open(&mut self, member: Option<String>, input: &dyn InputFormat) {
        let name = member_path(&self.file.path, member.as_deref());
        self.entries.push(RunFile::new(&name, FileState::Read));
        let new_cutter = || input.cutter(&self.format, &name, self.feed.meters.block_size);
        let cutter = new_cutter();
        let digest = MemberDigest::new(&self.feed.fingerprints, &self.file.path, member, new_cutter);
        self.entry =
            Some(OpenEntry { name, cutter, digest, records: 0, is_whole: false, gathering_since: Instant::now() });
    }

    async fn push(&mut self, bytes: Bytes, room: &LargeRecordRoom) -> Result<()> {
        let Some(entry) = &mut self.entry else { return Ok(()) };
        if entry.cutter.held_bytes() > LARGE_RECORD_BYTES && self.large_record.is_none() {
            self.large_record = Some(room.enter().await);
        }
        self.plain_position += bytes.len() as u64;
        entry.digest.push(&bytes)?;
        entry.cutter.push(&bytes)?;
        if entry.gathering_since.elapsed() > LONGEST_GATHERING {
            entry.cutter.flush();
        }
        Ok(())
    }

    fn pop(&mut self) -> Option<ReadBlock> {
        let entry = self.entry.as_mut()?;
        loop {
            let block = entry.cutter.pop()?;
            let large_record = self.large_record.take();
            entry.records += block.records() as u64;
            entry.gathering_since = Instant::now();
            if let Some(block) = entry.digest.new_part_of(block) {
                return Some(ReadBlock { block, large_record });
            }
        }
    }

    fn close(&mut self, entry: OpenEntry) {
        self.large_record = None;
        self.format = entry.cutter.format().clone();
        if entry.records > 0 {
            self.format = self.format.clone().awaiting_types(false);
        }
        self.prints.push(entry.digest.finish(entry.records, &self.feed.line_ends));
        if let Some(file) = self.entries.last_mut() {
            keep_dropped_text(file, entry.cutter.summary());
            file.layout = column_types::layout_of(&*entry.cutter, self.feed.source.reader()).map(Arc::new);
        }
    }
}
