//! `fileFormat: binary`: files as they are. Each counts as one record, which names it, and its bytes follow.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use longshore_engine::{
    ALL_LOADED, BlockReader, Channel, Digester, Feed, FeedRequest, FileProgress, FileQueue, Fingerprint, Fingerprints,
    LargeRecordRoom, LearntColumns, Meters, ReadBlock, Source,
};
use longshore_model::{
    Compression, ErrorCode, FileState, Reader, Result, RunFile, SourceFile, Strings, member_path, paths,
};
use longshore_records::{Batch, Block, CopiedFile, Encoder, Origin, TableColumns};
use longshore_remote::{Download, Downloads, Remote};

use super::FileSource;
use super::feed::{CONNECTION_BYTES, IN_HAND_BYTES, MIN_READ_AHEAD_BYTES, READ_AHEAD_BYTES};
use super::fetch::Fetch;
use super::unpack::{self, Piece, UnpackOptions, unpack};

#[derive(Clone)]
pub(super) struct CopyFeed {
    source: FileSource,
    read_ahead: usize,
    meters: Arc<Meters>,
    unpacking: Arc<UnpackOptions>,
    fingerprints: Arc<Fingerprints>,
    working_set: usize,
    max_file_bytes: usize,
}

impl CopyFeed {
    pub fn new(source: &FileSource, request: FeedRequest<'_>) -> Result<Self> {
        let FeedRequest { files, channels, meters, fingerprints, .. } = request;
        let mut reader = source.reader().clone();
        if reader.entry_filter == Reader::default().entry_filter {
            reader.entry_filter = Strings::of(&["*"]);
        }
        let at_once = channels.min(files.len()).max(1);
        let read_ahead = (READ_AHEAD_BYTES / at_once).max(MIN_READ_AHEAD_BYTES).min(meters.byte_rate.step() / at_once);
        let largest_file = files.iter().map(|file| file.size).max().unwrap_or(0).min(1 << 30) as usize;
        let (unpacking_bytes, max_file_bytes) = match is_verbatim(&reader) {
            true => (0, 2 * largest_file),
            false => (files.iter().map(|file| unpack::working_set(&file.path)).max().unwrap_or(0), usize::MAX),
        };
        Ok(Self {
            source: source.clone(),
            read_ahead,
            meters: Arc::new(meters),
            unpacking: Arc::new(UnpackOptions::new(&reader, &source.settings.spool_dir)?),
            fingerprints,
            working_set: CONNECTION_BYTES + (read_ahead + unpacking_bytes + IN_HAND_BYTES).min(max_file_bytes),
            max_file_bytes,
        })
    }
}

/// Whether no layer is taken off the files.
fn is_verbatim(reader: &Reader) -> bool {
    reader.pgp.is_none() && matches!(reader.compress, Compression::Auto | Compression::None)
}

#[async_trait]
impl Feed for CopyFeed {
    fn working_set(&self) -> usize {
        self.working_set
    }

    fn max_file_bytes(&self) -> usize {
        self.max_file_bytes
    }

    async fn open_channel(&self, queue: Arc<FileQueue>) -> Result<Box<dyn Channel>> {
        let remote = &self.source.remote;
        // Each file's upload may need a connection that the download has had. So one is kept between files only to
        // fetch small ones ahead, on a server that has enough.
        let is_target = self.source.settings.output.as_ref().is_some_and(|output| output.remote.is_same_server(remote));
        let mut ahead = None;
        if remote.features().is_pipelined && remote.source().max_connections.is_none() && !is_target {
            let queue = queue.clone();
            let downloads = remote.download_many(std::iter::from_fn(move || queue.take())).await?;
            ahead = Some(downloads.limit_buffer(self.read_ahead));
        }
        Ok(Box::new(CopyChannel { feed: self.clone(), queue, ahead }))
    }
}

struct CopyChannel {
    feed: CopyFeed,
    queue: Arc<FileQueue>,
    ahead: Option<Downloads>,
}

impl CopyChannel {
    fn remote(&self) -> &Remote {
        self.ahead.as_ref().map_or(&self.feed.source.remote, Downloads::remote)
    }

    fn reader_of(&self, download: Download) -> Box<dyn BlockReader> {
        let feed = self.feed.clone();
        let file = download.file().clone();
        let progress = FileProgress::new(&feed.meters.progress, &file);
        let checksum = feed.source.reader().reconcile.as_ref().and_then(|reconcile| reconcile.checksum);
        let checksum = checksum.map(|checksum| (checksum, self.remote().clone()));
        let fetch = Fetch { meters: feed.meters.clone(), download, progress: progress.clone(), checksum };
        let pieces = unpack(feed.unpacking.clone(), &file.path, fetch.into_stream());
        Box::new(CopyReader { feed, file, progress, pieces, member: None, entries: Vec::new(), prints: Vec::new() })
    }
}

#[async_trait]
impl Channel for CopyChannel {
    async fn learn_columns(&mut self, _table: Option<TableColumns>) -> Result<Option<LearntColumns>> {
        Ok(None)
    }

    fn next_file(&mut self) -> Option<Box<dyn BlockReader>> {
        match &mut self.ahead {
            Some(ahead) => ahead.next().map(|download| self.reader_of(download)),
            None => self.queue.take().map(|file| self.reopen(&file)),
        }
    }

    fn reopen(&self, file: &SourceFile) -> Box<dyn BlockReader> {
        self.reader_of(self.remote().download(file).limit_buffer(self.feed.read_ahead))
    }

    fn source(&self) -> Arc<dyn Source> {
        Arc::new(FileSource { remote: self.remote().clone(), ..self.feed.source.clone() })
    }
}

struct CopyReader {
    feed: CopyFeed,
    file: SourceFile,
    progress: Arc<FileProgress>,
    pieces: BoxStream<'static, Result<Piece>>,
    member: Option<Member>,
    entries: Vec<RunFile>,
    prints: Vec<Fingerprint>,
}

/// The file, or one entry of it.
struct Member {
    path: Arc<str>,
    digester: Digester,
    has_bytes: bool,
    /// False for an entry that has come before, in an archive that has changed otherwise.
    is_new: bool,
}

impl CopyReader {
    fn close_member(&mut self) {
        // It never counts as ending with a line, or the ledger would take a longer file for one that has grown.
        self.prints.extend(self.member.take().map(|member| member.digester.finish(member.has_bytes, false)));
    }

    fn open_member(&mut self, entry: Option<String>) -> Result<Option<Part>> {
        self.close_member();
        let fingerprints = &self.feed.fingerprints;
        let path: Arc<str> = member_path(&self.file.path, entry.as_deref()).into();
        let is_new = fingerprints.loaded_length(&self.file.path, &entry) != Some(ALL_LOADED);
        let size = is_verbatim(self.feed.source.reader()).then_some(self.file.size);
        let start = CopiedFile { name: self.name_of(entry.as_deref())?, size };
        let digester = fingerprints.digester(&self.file.path, entry);
        self.entries.push(RunFile::new(&*path, FileState::Read));
        self.member = Some(Member { path: path.clone(), digester, has_bytes: false, is_new });
        Ok(is_new.then_some(Part::Start(path, start)))
    }

    /// The copy's path below the writer's folder.
    fn name_of(&self, entry: Option<&str>) -> Result<String> {
        let name = copy_name(self.feed.source.reader(), &self.file);
        let Some(entry) = entry else { return Ok(name.to_owned()) };
        let path = &self.file.path;
        let astray =
            || ErrorCode::BadFile.because(format!("the entry {entry} of {path} has a name that leaves its folder"));
        let entry = paths::normalize(entry).filter(|entry| entry != "/").ok_or_else(astray)?;
        Ok(paths::join(paths::parent(&format!("/{name}")), &entry))
    }
}

/// A file's path below the writer's folder. It loses the endings of the layers that are taken off.
fn copy_name<'a>(reader: &Reader, SourceFile { path, base, .. }: &'a SourceFile) -> &'a str {
    let mut name = paths::below(base, path).unwrap_or(paths::file_name(path));
    if reader.pgp.is_some() {
        name = without_ending(name, &paths::PGP_EXTENSIONS);
    }
    if !matches!(reader.compress, Compression::Auto | Compression::None) {
        name = without_ending(name, &["gz", "gzip", "bz2", "zst", "zstd", "xz"]);
    }
    name
}

/// For a writer that replaces. Files that were copied before count too, or the next run would replace them unseen.
pub(super) fn refuse_shared_names(reader: &Reader, files: &[SourceFile]) -> Result<()> {
    let mut inputs = HashMap::new();
    for file in files.iter().filter(|_| reader.compress != Compression::Zip) {
        let name = copy_name(reader, file).trim_start_matches('/');
        if let Some(first) = inputs.insert(name, &file.path) {
            let second = &file.path;
            let message = format!("{first} and {second} would both be copied to {name}");
            let hint = "Read a folder above both, leave one out, or set `writer.writeMode` to `append`.";
            return Err(ErrorCode::TargetConflict.because(message).with_hint(hint));
        }
    }
    Ok(())
}

fn without_ending<'a>(name: &'a str, endings: &[&str]) -> &'a str {
    let split = name.rsplit_once('.').filter(|(_, ending)| endings.contains(&ending.to_lowercase().as_str()));
    split.map_or(name, |(stem, _)| stem)
}

#[async_trait]
impl BlockReader for CopyReader {
    fn file(&self) -> &SourceFile {
        &self.file
    }

    async fn next(&mut self, _room: &LargeRecordRoom) -> Result<Option<ReadBlock>> {
        while let Some(piece) = self.pieces.try_next().await? {
            let part = match (piece, &mut self.member) {
                (Piece::Entry { name }, _) => {
                    self.feed.meters.record_rate.pass(1).await;
                    self.open_member(name)?
                }
                (Piece::Bytes(bytes), Some(member)) => {
                    member.digester.push(&bytes);
                    member.has_bytes = true;
                    member.is_new.then(|| Part::Bytes(member.path.clone(), bytes))
                }
                (Piece::Skipped { name, why }, _) => {
                    let path = member_path(&self.file.path, Some(&name));
                    self.entries.push(RunFile::new(path, FileState::Skipped).noting(why));
                    None
                }
                (Piece::Position(_), _) => None,
                _ => {
                    let message =
                        format!("{} is a workbook, not an archive; leave `reader.compress` out", self.file.path);
                    return Err(ErrorCode::BadFile.because(message));
                }
            };
            if let Some(part) = part {
                return Ok(Some(ReadBlock { block: Box::new(part), large_record: None }));
            }
        }
        self.close_member();
        self.progress.finish();
        self.feed.fingerprints.note_end(&self.file.path, true);
        self.feed.fingerprints.keep(&self.file.path, self.prints.clone());
        Ok(None)
    }

    fn take_entries(&mut self) -> Vec<RunFile> {
        std::mem::take(&mut self.entries)
    }
}

/// Each has the path of its file or entry.
enum Part {
    Start(Arc<str>, CopiedFile),
    Bytes(Arc<str>, Bytes),
}

impl Block for Part {
    fn records(&self) -> usize {
        matches!(self, Self::Start(..)).into()
    }

    /// There is nothing to convert, so it is not worth another thread.
    fn bytes(&self) -> usize {
        0
    }

    fn drop_first(&mut self, _records: usize) {}

    fn convert(self: Box<Self>, _encoder: &mut dyn Encoder) -> Batch {
        match *self {
            Self::Start(path, file) => {
                let mut batch = Batch::new(path, 1, 0);
                batch.add_row(Origin { line: 1, raw: 0..0, wants_advice: false });
                batch.copy_of = Some(Box::new(file));
                batch
            }
            Self::Bytes(path, bytes) => {
                let mut batch = Batch::new(path, 0, 0);
                batch.bytes = bytes.into();
                batch
            }
        }
    }
}
