//! Accounting for every record of a unit: read, written or dirty, and whether the limits still hold.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use longshore_model::limits::FILES_PER_RUN;
use longshore_model::{
    Counts, DirtyRecord, Error, ErrorCode, FileState, Job, Result, RunFile, SourceFile, Writer, record_text,
};
use longshore_records::Batch;

use crate::context::{Context, Halt};
use crate::{Entry, Feed};

/// So many records, all dirty, mean that the reader does not fit the file.
const MIN_ALL_DIRTY_RECORDS: u64 = 10;
/// Dirty records are stored this many at a time.
const DIRTY_GROUP: usize = 500;

pub(crate) struct RecordCounts<'a> {
    context: &'a Context,
    unit: String,
    feed: &'a dyn Feed,
    counts: Counts,
    files: BTreeMap<String, RunFile>,
    first_dirty: Option<DirtyRecord>,
    unstored_dirty: Vec<DirtyRecord>,
    /// The dirty records that have taken room among those that a run keeps.
    kept_dirty: usize,
    pub has_refused_rows: bool,
}

impl<'a> RecordCounts<'a> {
    pub fn new(context: &'a Context, unit: &str, feed: &'a dyn Feed) -> Self {
        Self {
            context,
            unit: unit.to_owned(),
            feed,
            counts: Counts::default(),
            files: BTreeMap::new(),
            first_dirty: None,
            unstored_dirty: Vec::new(),
            kept_dirty: 0,
            has_refused_rows: false,
        }
    }

    /// Counts a batch on its way to the target, and takes its dirty records.
    pub async fn count(&mut self, batch: &mut Batch) -> Result<()> {
        let records_read = batch.records_read;
        self.add(Counts { records_read, records_written: batch.len() as u64, ..Counts::default() });
        self.file(&batch.file).records_read += records_read;
        self.set_aside(std::mem::take(&mut batch.dirty)).await
    }

    /// Takes back rows that the target refused.
    pub async fn refuse(&mut self, rows: Vec<DirtyRecord>) -> Result<()> {
        self.has_refused_rows |= !rows.is_empty();
        self.take_back(rows.len() as u64);
        self.set_aside(rows).await
    }

    pub fn count_file(&mut self, file: &SourceFile, entries: Vec<RunFile>) -> Result<()> {
        self.counts.bytes_read += file.size;
        self.add(Counts { files_read: 1, ..Counts::default() });
        for entry in entries.into_iter().chain([RunFile::of(file, FileState::Read)]) {
            let known = self.file(&entry.path);
            (known.state, known.size, known.note) = (entry.state, entry.size, entry.note);
            known.header_text = entry.header_text.or(known.header_text.take());
            known.footer_text = entry.footer_text.or(known.footer_text.take());
            known.layout = entry.layout.or(known.layout.take());
        }
        if self.files.len() > FILES_PER_RUN {
            let limit = format!("the limit of {FILES_PER_RUN} files and archive entries in one run");
            return Err(ErrorCode::BadFile.because(format!("{} goes past {limit}; narrow `reader.path`", file.path)));
        }
        Ok(())
    }

    /// Whether the unit may commit, once all its records are read.
    pub fn check(&self) -> Result<()> {
        let job = &self.context.job;
        let Counts { records_read: read, records_written: written, records_dirty: dirty, .. } = self.counts;
        if read != written + dirty {
            return Err(ErrorCode::Internal
                .because(format!("{read} records were read, but {written} written and {dirty} dirty")));
        }
        if self.context.attempt.replay.is_some() {
            return self.check_replay();
        }
        if let Some(why) = all_dirty(self.files.values()) {
            return Err(self.past_limit(why));
        }
        if let Some(ratio) = job.limits.dirty_ratio.filter(|&ratio| dirty as f64 / read as f64 > ratio) {
            return Err(
                self.past_limit(format!("{dirty} of {read} records are dirty, more than `limits.dirtyRatio`, {ratio}"))
            );
        }
        self.feed.reconcile(read)?;
        if self.unit.is_empty() { too_few(job, written) } else { Ok(()) }
    }

    /// Any of a replay's records may stay dirty. But an empty file would look like a delivery to whoever reads it.
    fn check_replay(&self) -> Result<()> {
        if self.counts.records_written > 0 || !matches!(self.context.job.writer, Writer::File(_)) {
            return Ok(());
        }
        let error = self.past_limit("all the replayed records are still dirty, so no file is written".to_owned());
        Err(error.with_hint("Correct the records or the job, and replay the first run again."))
    }

    /// The records of a file or an archive's entry that were written, and those that were dirty.
    pub fn counts_of(&self, name: &str) -> (u64, u64) {
        self.files.get(name).map_or((0, 0), |file| (file.records_read - file.records_dirty, file.records_dirty))
    }

    /// For a unit that is to be loaded again: it leaves no trace.
    pub async fn undo(self) -> Result<()> {
        *self.context.attempt.progress.lock() -= self.counts;
        self.context.dirty_room.fetch_add(self.kept_dirty, Relaxed);
        if self.kept_dirty == self.unstored_dirty.len() {
            return Ok(());
        }
        self.context.record(Entry::Undone { unit: self.unit }).await
    }

    /// Stores the dirty records and the files, and returns the unit's counts.
    pub async fn store(&mut self) -> Result<Counts> {
        self.store_dirty().await?;
        let files: Vec<_> = std::mem::take(&mut self.files).into_values().collect();
        if let Some(warning) = self.feed.warning(&files) {
            self.context.warn(warning).await?;
        }
        if !files.is_empty() {
            self.context.record(Entry::Files(files)).await?;
        }
        Ok(self.counts)
    }

    /// For a unit that did not land: nothing counts as written, and what was learnt is kept for the user to see.
    pub async fn withdraw(&mut self, files: &[SourceFile], halt: &Halt) {
        self.take_back(self.counts.records_written);
        if let (Halt::Failed(error), [file]) = (halt, files) {
            let failed = self.file(&file.path);
            (failed.state, failed.size, failed.note) =
                (FileState::Failed, Some(file.size), Some(error.message.clone()));
        }
        if let Err(error) = self.store().await {
            tracing::debug!("the failed load's dirty records were not stored: {error}");
        }
    }

    fn add(&mut self, counts: Counts) {
        self.counts += counts;
        *self.context.attempt.progress.lock() += counts;
    }

    fn take_back(&mut self, written: u64) {
        self.counts.records_written -= written;
        self.context.attempt.progress.lock().records_written -= written;
    }

    fn file(&mut self, name: &str) -> &mut RunFile {
        self.files.entry(name.to_owned()).or_insert_with(|| RunFile::new(name, FileState::Listed))
    }

    async fn set_aside(&mut self, records: Vec<DirtyRecord>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        self.add(Counts { records_dirty: records.len() as u64, ..Counts::default() });
        for record in records {
            self.file(&record.file).records_dirty += 1;
            if self.first_dirty.as_ref().is_none_or(|first| (&record.file, record.line) < (&first.file, first.line)) {
                self.first_dirty = Some(record.clone());
            }
            if self.context.dirty_room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).is_ok() {
                self.unstored_dirty.push(record);
                self.kept_dirty += 1;
            }
        }
        if let Some(most) = self.context.job.limits.max_dirty().filter(|&most| self.counts.records_dirty > most) {
            return Err(self.past_limit(format!("more records are dirty than `limits.dirtyRecords`, {most}")));
        }
        if self.unstored_dirty.len() >= DIRTY_GROUP { self.store_dirty().await } else { Ok(()) }
    }

    async fn store_dirty(&mut self) -> Result<()> {
        if self.unstored_dirty.is_empty() {
            return Ok(());
        }
        self.context
            .record(Entry::Dirty { unit: self.unit.clone(), records: std::mem::take(&mut self.unstored_dirty) })
            .await
    }

    fn past_limit(&self, mut message: String) -> Error {
        if let Some(DirtyRecord { file, line, column, reason, .. }) = &self.first_dirty {
            // Names that come from the file are a record's values if its header is missing.
            let is_named_by_file = self.context.job.reader.column.is_empty();
            let column = column.clone().map(|name| if is_named_by_file { record_text(name) } else { name });
            let column = column.map(|column| format!(", column `{column}`")).unwrap_or_default();
            let reason = record_text(reason.strip_prefix(&format!("{file}: ")).unwrap_or(reason));
            message += &format!(". The first is line {line} of {file}{column}: {reason}");
        }
        ErrorCode::DirtyLimit.because(message)
    }
}

/// Why a unit with these files fails whatever its limits, if it does.
fn all_dirty<'a>(mut files: impl Iterator<Item = &'a RunFile>) -> Option<String> {
    let file =
        files.find(|file| file.records_read >= MIN_ALL_DIRTY_RECORDS && file.records_dirty == file.records_read)?;
    Some(format!("all {} records of {} are dirty, which no `limits` allow", file.records_read, file.path))
}

fn too_few(job: &Job, written: u64) -> Result<()> {
    let least = job.min_records();
    if written >= least {
        return Ok(());
    }
    let paths = job.reader.subject();
    let error = ErrorCode::TooFewRecords
        .because(format!("{paths} has {written} records to write, fewer than `limits.minRecords`, {least}"));
    let hint = "Check the query and the data date. If that many rows are right, lower `limits.minRecords`.";
    Err(if job.reader.is_query() { error.with_hint(hint) } else { error })
}

/// For a run whose files land one by one. Those that a copy has brought before are part of its delivery.
pub(crate) fn too_few_in_all(context: &Context) -> Result<()> {
    let counts = context.attempt.progress.counts();
    let copied_before = if context.job.reader.is_copy() { counts.files_skipped } else { 0 };
    too_few(&context.job, counts.records_written + copied_before)
}
