//! The one channel that reads a query's rows.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{
    BlockReader, Channel, Feed, FeedRequest, FileQueue, Fingerprints, LearntColumns, Meters, Purpose, Source,
};
use longshore_model::{Result, SourceFile};
use longshore_records::TableColumns;

use super::QuerySource;
use super::cursor::QUEUED_CHUNKS;
use super::reader::{OpenQuery, RowReader};
use super::sink::CHUNK_BYTES;

/// The chunks that are being filled and cut, and the blocks that wait.
const CHUNKS_IN_HAND: usize = 6;

#[derive(Clone)]
pub(super) struct QueryFeed {
    pub source: QuerySource,
    pub purpose: Purpose,
    pub meters: Arc<Meters>,
    pub fingerprints: Arc<Fingerprints>,
}

impl QueryFeed {
    pub fn new(source: QuerySource, request: FeedRequest<'_>) -> Self {
        Self { source, purpose: request.purpose, meters: request.meters.into(), fingerprints: request.fingerprints }
    }
}

#[async_trait]
impl Feed for QueryFeed {
    fn working_set(&self) -> usize {
        (QUEUED_CHUNKS + CHUNKS_IN_HAND) * CHUNK_BYTES
    }

    async fn open_channel(&self, queue: Arc<FileQueue>) -> Result<Box<dyn Channel>> {
        Ok(Box::new(QueryChannel { feed: self.clone(), queue, opened: None }))
    }
}

struct QueryChannel {
    feed: QueryFeed,
    queue: Arc<FileQueue>,
    /// The query that was started to learn the columns.
    opened: Option<OpenQuery>,
}

#[async_trait]
impl Channel for QueryChannel {
    async fn learn_columns(&mut self, _table: Option<TableColumns>) -> Result<Option<LearntColumns>> {
        let query = self.opened.insert(OpenQuery::start(&self.feed).await?);
        Ok(query.schema().map(|schema| LearntColumns { schema, first_header: None }))
    }

    fn next_file(&mut self) -> Option<Box<dyn BlockReader>> {
        let file = self.queue.take()?;
        Some(Box::new(RowReader::new(self.feed.clone(), file, self.opened.take())))
    }

    fn reopen(&self, file: &SourceFile) -> Box<dyn BlockReader> {
        Box::new(RowReader::new(self.feed.clone(), file.clone(), None))
    }

    fn source(&self) -> Arc<dyn Source> {
        Arc::new(self.feed.source.clone())
    }
}
