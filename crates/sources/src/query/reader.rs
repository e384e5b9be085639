//! A query's rows, from its cursor to blocks. Runs and previews both read through this.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{Awaited, BlockReader, FileProgress, LargeRecordPermit, LargeRecordRoom, Purpose, ReadBlock};
use longshore_formats::{Cutter, Format, InputFormat, TypedRows};
use longshore_model::{ColumnType, ErrorCode, FileState, Result, RunFile, SourceFile};
use longshore_records::{Detail, Field, Schema};

use super::cursor::{Cursor, Wanted};
use super::feed::QueryFeed;
use crate::column_types;

/// A chunk or a cutter that holds more than this has a row that is too large for a channel's working set.
const LARGE_ROW_BYTES: usize = 3 << 20;
const LONG_ROW_HINT: &str = "Raise `reader.maxRecordBytes`, or leave the long column out of the query.";

pub(super) struct OpenQuery {
    /// None once all its rows are in the cutter.
    cursor: Option<Cursor>,
    cutter: Box<dyn Cutter>,
}

impl OpenQuery {
    pub async fn start(feed: &QueryFeed) -> Result<Self> {
        let source = &feed.source;
        let _waiting = feed.meters.progress.waits.begin(Awaited::Data);
        let (mut fields, mut cursor) = Cursor::open(&source.database, source.statement()?, source.run.wanted).await?;
        if let Some(count) = source.reader.field_count.filter(|&count| count != fields.len()) {
            let width = fields.len();
            let message = format!("the query returns {width} columns, and `reader.fieldCount` is {count}");
            return Err(ErrorCode::InvalidConfig.because(message));
        }
        for binary in
            fields.iter_mut().filter(|field| field.detail == Detail::Binary && source.run.wanted == Wanted::Text)
        {
            *binary = Field::new(&binary.name, ColumnType::String);
        }
        let rows = TypedRows::of_query(fields);
        let format =
            rows.format_for(&Format::new(&source.reader, &source.run.id)?.awaiting_types(true)).map_err(|why| {
                let subject = source.reader.subject();
                ErrorCode::InvalidConfig.because(format!("`reader.column` doesn't fit {subject}: {why}"))
            })?;
        let cutter = rows.cutter(&format, &source.run.path, feed.meters.block_size);
        if let Some(folder) = &source.run.spool_dir {
            cursor.spool(folder).await?;
        }
        Ok(Self { cursor: Some(cursor), cutter })
    }

    pub fn schema(&self) -> Option<Arc<Schema>> {
        self.cutter.format().schema().cloned()
    }
}

pub(super) struct RowReader {
    feed: QueryFeed,
    /// Its size is that of the rows so far.
    file: SourceFile,
    /// None until it is first read, unless the channel had started it.
    query: Option<OpenQuery>,
    progress: Arc<FileProgress>,
    large_record: Option<LargeRecordPermit>,
}

#[async_trait]
impl BlockReader for RowReader {
    fn file(&self) -> &SourceFile {
        &self.file
    }

    async fn next(&mut self, room: &LargeRecordRoom) -> Result<Option<ReadBlock>> {
        // The statement alone gives the digest, so a repeat is refused without troubling the database.
        if self.feed.purpose == Purpose::Digest {
            self.keep_fingerprint(true);
            return Ok(None);
        }
        let query = match &mut self.query {
            Some(query) => query,
            unopened => unopened.insert(OpenQuery::start(&self.feed).await?),
        };
        let meters = &self.feed.meters;
        loop {
            if let Some(block) = query.cutter.pop() {
                meters.record_rate.pass(block.records()).await;
                self.progress.count_records(block.records(), query.cutter.held_records(), self.file.size);
                return Ok(Some(ReadBlock { block, large_record: self.large_record.take() }));
            }
            let Some(cursor) = &mut query.cursor else { break };
            let Some(chunk) = meters.progress.waits.during(Awaited::Data, cursor.next()).await? else {
                query.cursor = None;
                query.cutter.finish()?;
                continue;
            };
            if chunk.len() + query.cutter.held_bytes() > LARGE_ROW_BYTES && self.large_record.is_none() {
                self.large_record = Some(room.enter().await);
            }
            meters.byte_rate.pass(chunk.len()).await;
            self.file.size += chunk.len() as u64;
            self.progress.count_fetched(chunk.len() as u64);
            query.cutter.push(&chunk).map_err(|error| error.with_hint(LONG_ROW_HINT))?;
            query.cutter.flush();
        }
        self.progress.finish();
        self.keep_fingerprint(self.file.size > 0);
        Ok(None)
    }

    fn take_entries(&mut self) -> Vec<RunFile> {
        let reader = &self.feed.source.reader;
        let layout =
            self.query.as_ref().and_then(|query| column_types::layout_of(&*query.cutter, reader)).map(Arc::new);
        vec![RunFile { layout, ..RunFile::of(&self.file, FileState::Read) }]
    }
}

impl RowReader {
    pub fn new(feed: QueryFeed, file: SourceFile, query: Option<OpenQuery>) -> Self {
        let progress = FileProgress::new(&feed.meters.progress, &file);
        Self { feed, file: SourceFile { size: 0, ..file }, query, progress, large_record: None }
    }

    /// An empty result has another digest, so that it doesn't stand in the way of the rows that come later.
    fn keep_fingerprint(&self, has_rows: bool) {
        let mut digester = self.feed.fingerprints.digester(&self.file.path, None);
        if has_rows {
            digester.push(self.feed.source.identity().as_ref());
        }
        self.feed.fingerprints.keep(&self.file.path, vec![digester.finish(has_rows, false)]);
    }
}
