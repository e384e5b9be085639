//! Looking at a data source without loading it: connection tests, browsing, preview and guess.

use std::sync::Arc;
use std::time::Duration;

use chrono_tz::Tz;
use longshore_model::{
    DataSource, ErrorCode, FolderEntry, Guess, Limits, Preview, PreviewColumn, Reader, Result, SourceFile, Strings,
    TableInfo, TargetColumn, paths,
};
use longshore_records::{Encoder, Format, Refusal, Value};
use longshore_remote::{CHUNK_BYTES, Remote};

use crate::file_reader::{Feed, FileReader};
use crate::listing::{NotData, list, no_files, paths_of};
use crate::sample::Sample;
use crate::unpack::UnpackOptions;
use crate::{Engine, threads};

/// The records that a preview reads, and the files that it names.
const PREVIEW_RECORDS: usize = 100;
const PREVIEW_FILES: usize = 1000;
/// The text after which a preview stops short of that many records.
const PREVIEW_BYTES: usize = 4 << 20;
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

    /// The columns of the table that a writer's `table` names, or nothing if it is missing.
    pub async fn columns(&self, source: &DataSource, table: &str) -> Result<Option<Vec<TargetColumn>>> {
        let table = table.to_owned();
        self.look(source, async move |engine, source| engine.targets.columns(&source, &table).await).await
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

    /// A reader for the first file that `given` matches. Its keys for finding and unpacking files are kept.
    pub async fn guess(&self, source: &DataSource, given: &Reader) -> Result<Guess> {
        let mut reader = Reader {
            data_source: source.name.clone(),
            path: given.path.clone(),
            include: given.include.clone(),
            exclude: given.exclude.clone(),
            entry_filter: given.entry_filter.clone(),
            archive_password: given.archive_password.clone(),
            ..Reader::default()
        };
        self.look(source, async move |engine, source| {
            let mut sample = engine.sample(&source, &reader).await?;
            if let Some(entry) = &sample.only_unmatched {
                let (_, extension) = paths::split_extension(paths::file_name(entry));
                reader.entry_filter = Strings(vec![format!("*{extension}")]);
                sample = engine.sample(&source, &reader).await?;
            }
            let refuse = |why: String| ErrorCode::BadFile.because(format!("{}: {why}", sample.name));
            if sample.head.is_empty() {
                return Err(refuse("it is empty, so there is nothing to guess from; name another file".to_owned()));
            }
            let guessed = longshore_records::guess(&sample.head, sample.end()).map_err(refuse)?;
            // A password is never returned.
            let Reader { data_source, path, include, exclude, entry_filter, .. } = reader;
            Ok(Guess {
                reader: Reader { data_source, path, include, exclude, entry_filter, ..guessed.reader },
                ..guessed
            })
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

    async fn sample(&self, source: &DataSource, reader: &Reader) -> Result<Sample> {
        let (mut feed, remote, files) = self.open_feed(source, reader, &NotData::default()).await?;
        feed.unpacking = UnpackOptions::new(reader, &self.settings.spool_dir).with_no_match_allowed().into();
        Sample::of(feed, &remote, files.iter().find(|file| file.size > 0).unwrap_or(&files[0])).await
    }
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
    for file in files.iter().take(PREVIEW_RECORDS) {
        let mut reader = FileReader::new(feed, remote, &format, remote.download(file).limit_buffer(CHUNK_BYTES));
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
