//! A run's counts as they grow, for progress bars and live events. Nothing durable depends on them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use longshore_model::{Counts, FileState, RunFile, SourceFile};

use crate::Waits;

#[derive(Debug, Default)]
pub struct Progress {
    pub waits: Waits,
    counts: Mutex<Counts>,
    /// The files that have moved on since they were last taken.
    files: Mutex<BTreeMap<String, RunFile>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    /// So far, including what earlier attempts committed. Once the attempt is over, `records_written` counts only
    /// what has landed.
    pub fn counts(&self) -> Counts {
        *self.lock()
    }

    /// For an attempt that goes on from what other processes have counted.
    pub fn set(&self, counts: Counts) {
        *self.lock() = counts;
    }

    /// Up to `count` of the files whose reading has moved on since they were last taken.
    pub fn take_files(&self, count: usize) -> Vec<RunFile> {
        let mut files = lock(&self.files);
        std::iter::from_fn(|| files.pop_first()).take(count).map(|(_, file)| file).collect()
    }

    /// For work of the same attempt that must not show in its counts.
    pub(crate) fn uncounted(&self) -> Arc<Self> {
        Arc::new(Self { waits: self.waits.clone(), ..Self::default() })
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Counts> {
        lock(&self.counts)
    }
}

/// How far one file is, in bytes of the file as its server has it. A download runs ahead of the records, by all of a
/// small file or a zip, so its bytes count as buffered until their records have gone on.
pub struct FileProgress {
    run: Arc<Progress>,
    file: RunFile,
    marks: Mutex<Marks>,
}

#[derive(Default)]
struct Marks {
    fetched: u64,
    done: u64,
    records: u64,
}

impl FileProgress {
    pub fn new(run: &Arc<Progress>, file: &SourceFile) -> Arc<Self> {
        Arc::new(Self { run: run.clone(), file: RunFile::of(file, FileState::Listed), marks: Mutex::default() })
    }

    pub fn count_fetched(&self, bytes: u64) {
        lock(&self.marks).fetched += bytes;
        let mut counts = self.run.lock();
        counts.bytes_read += bytes;
        counts.bytes_buffered += bytes;
    }

    /// Counts `records` as gone on. With `held` more, they are all that the file has before `position`.
    pub fn count_records(&self, records: usize, held: usize, position: u64) {
        let mut marks = lock(&self.marks);
        let pending = position.min(marks.fetched).saturating_sub(marks.done);
        let share = (pending as f64 * records as f64 / (records + held).max(1) as f64) as u64;
        marks.records += records as u64;
        self.advance(&mut marks, share);
    }

    /// The file has no more records.
    pub fn finish(&self) {
        let mut marks = lock(&self.marks);
        let rest = marks.fetched - marks.done;
        if rest > 0 || marks.records == 0 {
            self.advance(&mut marks, rest);
        }
    }

    fn advance(&self, marks: &mut Marks, bytes: u64) {
        self.run.waits.note_progress();
        marks.done += bytes;
        self.release(bytes);
        let file = RunFile { bytes_done: Some(marks.done), records_read: marks.records, ..self.file.clone() };
        lock(&self.run.files).insert(file.path.clone(), file);
    }

    fn release(&self, bytes: u64) {
        let mut counts = self.run.lock();
        counts.bytes_buffered = counts.bytes_buffered.saturating_sub(bytes);
    }
}

/// A file that fails or is given up leaves nothing buffered.
impl Drop for FileProgress {
    fn drop(&mut self) {
        let marks = lock(&self.marks);
        self.release(marks.fetched - marks.done);
    }
}
