//! One connection, over which files are read one after another.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_engine::{BlockReader, Channel, FileQueue, LearntColumns, Purpose, Source, is_of_one_file};
use longshore_formats::Format;
use longshore_model::{CommitScope, Result, SourceFile};
use longshore_records::TableColumns;
use longshore_remote::{Download, Downloads};

use super::FileSource;
use super::feed::Shared;
use super::reader::FileReader;

pub(super) struct FileChannel {
    feed: Arc<Shared>,
    format: Format,
    downloads: Downloads,
    /// The files that were opened to learn the columns. Only the last has records, and it is still in mid-download.
    opened: Vec<FileReader>,
}

impl FileChannel {
    pub async fn open(feed: Arc<Shared>, queue: Arc<FileQueue>) -> Result<Self> {
        let downloads = feed.source.remote.download_many(std::iter::from_fn(move || queue.take())).await?;
        let format = feed.format().clone();
        Ok(Self { downloads: downloads.limit_buffer(feed.read_ahead), feed, format, opened: Vec::new() })
    }

    fn open_next(&mut self) -> Option<FileReader> {
        let download = self.downloads.next()?;
        Some(self.reader_of(download))
    }

    fn reader_of(&self, download: Download) -> FileReader {
        FileReader::new(&self.feed, self.downloads.remote(), &self.format, download)
    }
}

#[async_trait]
impl Channel for FileChannel {
    /// Where the reader names no columns, takes them from the first file that has any. Where later files are
    /// compared with the first one's header, reads that.
    async fn learn_columns(&mut self, table: Option<TableColumns>) -> Result<Option<LearntColumns>> {
        self.format = self.format.clone().into_table(table).awaiting_types(self.feed.may_have_types);
        while (self.format.awaits_columns() || self.format.awaits_first_header() && self.feed.has_several_files)
            && let Some(mut reader) = self.open_next()
        {
            match reader.learn_format().await {
                Ok(format) => self.format = format,
                Err(error) if self.feed.purpose == Purpose::Load(CommitScope::File) && is_of_one_file(&error) => {}
                Err(error) => return Err(error),
            }
            self.opened.push(reader);
        }
        self.format = self.format.clone().awaiting_types(false);
        *self.feed.format() = self.format.clone();
        let first_header = self.format.first_header().map(<[String]>::to_vec);
        Ok(self.format.schema().map(|schema| LearntColumns { schema: schema.clone(), first_header }))
    }

    fn next_file(&mut self) -> Option<Box<dyn BlockReader>> {
        Some(Box::new(self.opened.pop().or_else(|| self.open_next())?))
    }

    fn reopen(&self, file: &SourceFile) -> Box<dyn BlockReader> {
        Box::new(self.reader_of(self.downloads.remote().download(file).limit_buffer(self.feed.read_ahead)))
    }

    fn source(&self) -> Arc<dyn Source> {
        Arc::new(FileSource { remote: self.downloads.remote().clone(), ..self.feed.source.clone() })
    }
}
