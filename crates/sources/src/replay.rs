//! A run's dirty records, as a source. They are in memory already, so one channel reads them all.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{
    Attempt, BlockReader, Channel, Feed, FeedRequest, FileProgress, FileQueue, LargeRecordRoom, LearntColumns, Listing,
    Progress, ReadBlock, Source,
};
use longshore_formats::{Format, LoneRecord, TypedRows, format_of_dirty_record};
use longshore_model::{ColumnType, Reader, ReplayFile, ReplayRecord, Result, RunFile, SourceFile};
use longshore_records::{Batch, Block, Encoder, Field, Origin, Refusal, TableColumns, Value};

use crate::column_types::{field_taken, fields_of};

const UNDECODED: &str = "the record has U+FFFD, which stands for bytes that could not be decoded; write what was meant";

#[derive(Clone)]
pub(crate) struct ReplaySource {
    /// In order of path.
    files: Arc<[ReplayFile]>,
    reader: Arc<Reader>,
    format: Format,
    /// None unless the records came from a source with types of its own.
    typed: Option<Arc<Typed>>,
    progress: Arc<Progress>,
}

/// The source's columns, and the format that awaits their types.
struct Typed {
    fields: Vec<Field>,
    awaiting: Format,
}

impl Typed {
    /// None if the job no longer fits the columns. Reading each record then says why.
    fn format_for(&self, fields: &[Field]) -> Option<Format> {
        TypedRows::new(fields.to_vec()).format_for(&self.awaiting).ok()
    }

    /// As in the first run, a value that its column's type lacks, such as `infinity`, goes on as text.
    fn block_of(&self, reader: &Reader, record: &LoneRecord<'_>) -> Option<Box<dyn Block>> {
        let input = format_of_dirty_record(reader, record.file, record.layout);
        let mut fields = self.fields.clone();
        loop {
            let mut format = self.format_for(&fields)?;
            let trial = input.reread(&mut format, record).ok()?.convert(&mut TakesAll);
            let columns = &format.schema()?.fields;
            let refused = trial.dirty.first().and_then(|dirty| dirty.column.as_ref());
            let position = refused.and_then(|name| columns.iter().position(|column| column.name == *name));
            match position.and_then(|position| field_taken(reader, position, &fields)) {
                Some(index) if fields[index].kind != ColumnType::String => {
                    fields[index] = Field::new(&fields[index].name, ColumnType::String);
                }
                _ => return input.reread(&mut format, record).ok(),
            }
        }
    }
}

struct TakesAll;

impl Encoder for TakesAll {
    fn encode(&mut self, _row: &[Value], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        Ok(())
    }
}

/// A stored row has keys and no positions. Columns with no `name` stay as they are, since targets take those in order.
fn taking_by_name(reader: &Reader, fields: &[Field]) -> Reader {
    let mut reader = reader.clone();
    for column in reader.column.iter_mut().filter(|column| column.name.is_some()) {
        if let Some(field) = column.index.and_then(|index| fields.get(index)) {
            column.index = None;
            column.header = Some(field.name.clone());
        }
    }
    reader
}

impl ReplaySource {
    pub fn new(files: Arc<[ReplayFile]>, reader: &Reader, attempt: &Attempt) -> Result<Self> {
        let each_typed: Option<Vec<_>> = files.iter().map(|file| fields_of(file.layout.as_ref()?)).collect();
        let fields = each_typed.and_then(|fields| fields.into_iter().next());
        let reader = taking_by_name(reader, fields.as_deref().unwrap_or_default());
        let format = Format::new(&reader, &attempt.run_id)?;
        let typed = fields.map(|fields| Arc::new(Typed { fields, awaiting: format.clone().awaiting_types(true) }));
        Ok(Self {
            files,
            reader: Arc::new(reader),
            format: typed.as_ref().and_then(|typed| typed.format_for(&typed.fields)).unwrap_or(format),
            typed,
            progress: attempt.progress.clone(),
        })
    }

    /// A text that is no record stays dirty, and holds up no other.
    fn block_of(&mut self, file: &ReplayFile, ReplayRecord { line, raw, .. }: &ReplayRecord) -> Box<dyn Block> {
        let record = LoneRecord { file: &file.path, layout: file.layout.as_ref(), line: *line, text: raw };
        let block = if raw.contains(char::REPLACEMENT_CHARACTER) {
            Err(UNDECODED.to_owned())
        } else if let Some(block) = self.typed.as_ref().and_then(|typed| typed.block_of(&self.reader, &record)) {
            Ok(block)
        } else {
            format_of_dirty_record(&self.reader, record.file, record.layout).reread(&mut self.format, &record)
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
