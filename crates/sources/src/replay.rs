//! A run's dirty records, as a source. They are in memory already, so one channel reads them all.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{
    Attempt, BlockReader, Channel, Feed, FeedRequest, FileProgress, FileQueue, LargeRecordRoom, LearntColumns, Listing,
    Progress, ReadBlock, Source,
};
use longshore_formats::{Format, LoneRecord, format_of_dirty_record};
use longshore_model::{Reader, ReplayFile, ReplayRecord, Result, RunFile, SourceFile};
use longshore_records::{Batch, Block, Encoder, Origin, Refusal, TableColumns};

const UNDECODED: &str = "the record has U+FFFD, which stands for bytes that could not be decoded; write what was meant";

#[derive(Clone)]
pub(crate) struct ReplaySource {
    /// In order of path.
    files: Arc<[ReplayFile]>,
    reader: Arc<Reader>,
    format: Format,
    progress: Arc<Progress>,
}

impl ReplaySource {
    pub fn new(files: Arc<[ReplayFile]>, reader: &Reader, attempt: &Attempt) -> Result<Self> {
        Ok(Self {
            files,
            reader: Arc::new(reader.clone()),
            format: Format::new(reader, &attempt.run_id)?,
            progress: attempt.progress.clone(),
        })
    }

    /// A text that is no record stays dirty, and holds up no other.
    fn block_of(&mut self, file: &ReplayFile, ReplayRecord { line, raw, .. }: &ReplayRecord) -> Box<dyn Block> {
        let record = LoneRecord { file: &file.path, layout: file.layout.as_ref(), line: *line, text: raw };
        let block = match raw.contains(char::REPLACEMENT_CHARACTER) {
            true => Err(UNDECODED.to_owned()),
            false => format_of_dirty_record(&self.reader, record.file, record.layout).reread(&mut self.format, &record),
        };
        block.unwrap_or_else(|reason| {
            Box::new(Unreadable { file: file.path.as_str().into(), line: *line, raw: raw.clone(), reason })
        })
    }

    fn reader_of(&self, file: SourceFile) -> Box<dyn BlockReader> {
        let position = self.files.partition_point(|other| other.path < file.path);
        let unread = 0..self.files[position].records.len();
        FileProgress::new(&self.progress, &file).count_fetched(file.size);
        Box::new(ReplayReader { source: self.clone(), file, position, unread })
    }
}

#[async_trait]
impl Source for ReplaySource {
    async fn root(&self) -> Result<String> {
        Ok(String::new())
    }

    async fn list(&self) -> Result<Listing> {
        let listed = |file: &ReplayFile| SourceFile {
            path: file.path.clone(),
            size: file.records.iter().map(|record| record.raw.len() as u64).sum(),
            modified: None,
            base: String::new(),
        };
        Ok(Listing { files: self.files.iter().map(listed).collect(), ..Listing::default() })
    }

    async fn feed(&self, _request: FeedRequest<'_>) -> Result<Box<dyn Feed>> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl Feed for ReplaySource {
    fn working_set(&self) -> usize {
        self.files.iter().flat_map(|file| &file.records).map(|record| record.raw.len()).max().unwrap_or(0)
    }

    async fn open_channel(&self, queue: Arc<FileQueue>) -> Result<Box<dyn Channel>> {
        Ok(Box::new(ReplayChannel { source: self.clone(), queue }))
    }
}

struct ReplayChannel {
    source: ReplaySource,
    queue: Arc<FileQueue>,
}

#[async_trait]
impl Channel for ReplayChannel {
    async fn learn_columns(&mut self, table: Option<TableColumns>) -> Result<Option<LearntColumns>> {
        let source = &mut self.source;
        source.format = source.format.clone().into_table(table);
        let files = source.files.clone();
        let mut records = files.iter().flat_map(|file| file.records.iter().map(move |record| (file, record)));
        while source.format.schema().is_none()
            && let Some((file, record)) = records.next()
        {
            source.block_of(file, record);
        }
        Ok(source.format.schema().map(|schema| LearntColumns { schema: schema.clone(), first_header: None }))
    }

    fn next_file(&mut self) -> Option<Box<dyn BlockReader>> {
        Some(self.source.reader_of(self.queue.take()?))
    }

    fn reopen(&self, file: &SourceFile) -> Box<dyn BlockReader> {
        self.source.reader_of(file.clone())
    }

    fn source(&self) -> Arc<dyn Source> {
        Arc::new(self.source.clone())
    }
}

struct ReplayReader {
    source: ReplaySource,
    file: SourceFile,
    /// Among the source's files.
    position: usize,
    unread: Range<usize>,
}

#[async_trait]
impl BlockReader for ReplayReader {
    fn file(&self) -> &SourceFile {
        &self.file
    }

    async fn next(&mut self, _room: &LargeRecordRoom) -> Result<Option<ReadBlock>> {
        let files = self.source.files.clone();
        let file = &files[self.position];
        let block = self.unread.next().map(|index| self.source.block_of(file, &file.records[index]));
        Ok(block.map(|block| ReadBlock { block, large_record: None }))
    }

    fn take_entries(&mut self) -> Vec<RunFile> {
        Vec::new()
    }
}

/// One record that is dirty whatever the target is.
struct Unreadable {
    file: Arc<str>,
    line: u64,
    raw: String,
    reason: String,
}

impl Block for Unreadable {
    fn records(&self) -> usize {
        1
    }

    fn bytes(&self) -> usize {
        self.raw.len()
    }

    /// Fewer than one are none.
    fn drop_first(&mut self, _records: usize) {}

    fn convert(self: Box<Self>, _encoder: &mut dyn Encoder) -> Batch {
        let mut batch = Batch::new(self.file, 1, 0);
        let origin = Origin { line: self.line, raw: 0..self.raw.len() as u32, wants_advice: false };
        batch.add_dirty(&origin, &self.raw, Refusal { column: None, reason: self.reason });
        batch
    }
}
