//! Looking at a data source without loading it: connection tests, browsing, preview and guess.

use std::sync::Arc;
use std::time::Duration;

use chrono_tz::Tz;
use futures_util::TryStreamExt;
use longshore_model::{
    DataSource, ErrorCode, FolderEntry, Limits, Preview, PreviewColumn, Reader, Result, SourceFile, Strings, TableInfo,
    paths,
};
use longshore_records::{Encoder, Format, Refusal, Value};
use longshore_remote::{CHUNK_BYTES, Remote};

use crate::file_reader::{Feed, FileReader};
use crate::listing::{NotData, list, no_files, paths_of};
use crate::unpack::{Piece, UNMATCHED, UnpackOptions};
use crate::{Engine, threads};

/// The records that a preview reads, and the files that it names.
const PREVIEW_RECORDS: usize = 100;
const PREVIEW_FILES: usize = 1000;
/// The text after which a preview stops short of that many records.
const PREVIEW_BYTES: usize = 4 << 20;
/// The plain bytes that a guess goes by.
const GUESS_BYTES: usize = 1 << 20;
/// A zip must be fetched whole before its head can be read, so this is what bounds the look at a large one.
const LONGEST_LOOK: Duration = Duration::from_secs(120);

impl Engine {
    pub async fn test(&self, source: &DataSource) -> Result<()> {
        self.look(source, async |engine, source| match source.kind.holds_files() {
            true => engine.remotes.open(&source).test().await,
            false => engine.targets.test(&source).await,
        })
        .await
    }

    pub async fn browse(&self, source: &DataSource, folder: &str) -> Result<Vec<FolderEntry>> {
        let folder = folder.to_owned();
        self.look(source, async move |engine, source| engine.files_of(&source)?.browse(&folder).await).await
    }

    pub async fn tables(&self, source: &DataSource) -> Result<Vec<TableInfo>> {
        if source.kind.holds_files() {
            return Err(ErrorCode::InvalidConfig.because(format!("`{}` holds files, not tables", source.name)));
        }
        self.look(source, async |engine, source| engine.targets.tables(&source).await).await
    }

    /// The first records as a run would read them. `reader` has its dates filled in.
    pub async fn preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<Preview> {
        // Counts and checksums need a whole file.
        let (not_data, reader) = (NotData::of(reader), Reader { reconcile: None, ..reader.clone() });
        self.look(source, async move |engine, source| {
            let (feed, remote, files) = engine.open_feed(&source, &reader, &not_data).await?;
            head_of(&Arc::new(feed), &remote, &files, Format::new(&reader, "preview")?, zone).await
        })
        .await
    }

    /// A reader for the file at `path`, or for the first that it matches.
    pub async fn guess(&self, source: &DataSource, path: &str) -> Result<Reader> {
        let (data_source, path) = (source.name.clone(), Strings::of(&[path]));
        let mut reader = Reader { data_source, path, ..Reader::default() };
        self.look(source, async move |engine, source| {
            let mut head = engine.first_entry(&source, &reader).await?;
            if let Some(entry) = &head.only_unmatched {
                let (_, extension) = paths::split_extension(paths::file_name(entry));
                reader.entry_filter = Strings(vec![format!("*{extension}")]);
                head = engine.first_entry(&source, &reader).await?;
            }
            let refuse = |why: String| ErrorCode::BadFile.because(format!("{}: {why}", head.name));
            if head.bytes.is_empty() {
                return Err(refuse("it is empty, so there is nothing to guess from; name another file".to_owned()));
            }
            let guessed = longshore_records::guess(&head.bytes, head.is_whole).map_err(refuse)?;
            let Reader { data_source, path, entry_filter, .. } = reader;
            Ok(Reader { data_source, path, entry_filter, ..guessed })
        })
        .await
    }

    async fn look<T, F>(&self, source: &DataSource, work: impl FnOnce(Self, DataSource) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let looked = tokio::time::timeout(LONGEST_LOOK, threads::run(work(self.clone(), source.clone()))).await;
        let seconds = LONGEST_LOOK.as_secs();
        looked.map_err(|_| ErrorCode::Timeout.because(format!("`{}` took over {seconds} s to answer", source.name)))?
    }

    fn files_of(&self, source: &DataSource) -> Result<Remote> {
        match source.kind.holds_files() {
            true => Ok(self.remotes.open(source)),
            false => Err(ErrorCode::InvalidConfig.because(format!("`{}` holds tables, not files", source.name))),
        }
    }

    async fn open_feed(
        &self,
        source: &DataSource,
        reader: &Reader,
        not_data: &NotData,
    ) -> Result<(Feed, Remote, Vec<SourceFile>)> {
        let remote = self.files_of(source)?;
        let found = list(&remote, reader, not_data).await?;
        if found.files.is_empty() {
            return Err(no_files(reader, &found));
        }
        let mut feed = Feed::new(self, reader, &Limits::default(), Arc::default())?;
        feed.block_size.records = PREVIEW_RECORDS;
        Ok((feed, remote, found.files))
    }

    async fn first_entry(&self, source: &DataSource, reader: &Reader) -> Result<Head> {
        let (mut feed, remote, files) = self.open_feed(source, reader, &NotData::default()).await?;
        feed.unpacking = UnpackOptions::new(reader, &self.settings.spool_dir).with_no_match_allowed().into();
        let file = files.iter().find(|file| file.size > 0).unwrap_or(&files[0]);
        let mut head = Head { name: file.path.clone(), bytes: Vec::new(), is_whole: true, only_unmatched: None };
        let mut pieces = Arc::new(feed).pieces(&remote, remote.download(file).limit_buffer(CHUNK_BYTES));
        while head.is_whole
            && let Some(piece) = pieces.try_next().await?
        {
            match piece {
                Piece::Bytes(bytes) => head.bytes.extend_from_slice(&bytes),
                Piece::Position(_) => {}
                _ if !head.bytes.is_empty() => break,
                Piece::Entry { name: Some(entry) } => head.name = format!("{}!{entry}", file.path),
                Piece::Skipped { name, why: UNMATCHED } if head.only_unmatched.is_none() => {
                    head.only_unmatched = Some(name)
                }
                Piece::Entry { name: None } | Piece::Skipped { .. } => {}
            }
            head.is_whole = head.bytes.len() < GUESS_BYTES;
        }
        head.only_unmatched.take_if(|_| !head.bytes.is_empty());
        Ok(head)
    }
}

struct Head {
    name: String,
    bytes: Vec<u8>,
    is_whole: bool,
    /// Where an archive gave no bytes: the first entry that another `entryFilter` would match.
    only_unmatched: Option<String>,
}

async fn head_of(
    feed: &Arc<Feed>,
    remote: &Remote,
    files: &[SourceFile],
    mut format: Format,
    zone: Tz,
) -> Result<Preview> {
    let mut preview = Preview { files: paths_of(&files[..files.len().min(PREVIEW_FILES)]), ..Preview::default() };
    let (mut rows, mut records, mut bytes) = (Rows { zone, rows: Vec::new() }, 0, 0);
    for (position, file) in files.iter().enumerate().take(PREVIEW_RECORDS) {
        let mut reader =
            FileReader::new(feed, remote, &format, remote.download(file).limit_buffer(CHUNK_BYTES), position);
        format = reader.learn_format().await?;
        while records < PREVIEW_RECORDS
            && bytes < PREVIEW_BYTES
            && let Some(cut) = reader.next().await?
        {
            (records, bytes) = (records + cut.block.records(), bytes + cut.block.bytes());
            preview.dirty_records.extend(cut.block.convert(&mut rows).dirty);
        }
        if records > 0 {
            break;
        }
    }
    let fields = format.schema().into_iter().flat_map(|schema| &schema.fields);
    preview.columns = fields.map(|field| PreviewColumn { name: field.name.clone(), kind: field.kind }).collect();
    rows.rows.truncate(PREVIEW_RECORDS);
    Ok(Preview { rows: rows.rows, ..preview })
}

/// Keeps each row as text, where a target's encoder would make its bytes.
struct Rows {
    zone: Tz,
    rows: Vec<Vec<Option<String>>>,
}

impl Encoder for Rows {
    fn encode(&mut self, row: &[Value], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        let text_of = |value: &Value| {
            let mut text = Vec::new();
            value.write_text(self.zone, &mut text);
            (!matches!(value, Value::Null)).then(|| String::from_utf8_lossy(&text).into_owned())
        };
        self.rows.push(row.iter().map(text_of).collect());
        Ok(())
    }
}
