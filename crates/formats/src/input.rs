//! The seam between a file's bytes and its records.

use std::fmt::Display;

use longshore_model::{Error, ErrorCode, FileLayout, Result};
use longshore_records::{Block, BlockSize, Total};

use crate::Format;

/// A format that is read from start to end.
pub trait InputFormat: Send + Sync {
    /// `file` is the name for messages and `meta`.
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter>;

    /// The block of one dirty record's text, or why it is no record. A `format` with no columns takes them from it.
    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String>;
}

/// A record without its file.
pub struct LoneRecord<'a> {
    pub file: &'a str,
    pub layout: Option<&'a FileLayout>,
    pub line: u64,
    pub text: &'a str,
}

/// Cuts one file into blocks, which is the part of reading that must go in order. After an error it is of no further
/// use.
pub trait Cutter: Send {
    /// Takes the file's next bytes, cut anywhere.
    fn push(&mut self, bytes: &[u8]) -> Result<()>;

    /// Makes a block of the whole records so far, however few.
    fn flush(&mut self);

    /// Ends the file.
    fn finish(&mut self) -> Result<()>;

    /// The next block that is ready.
    fn pop(&mut self) -> Option<Box<dyn Block>>;

    /// The format for the run's later files. It has a schema by the time that a block is ready.
    fn format(&self) -> &Format;

    /// Complete once the file has ended.
    fn summary(&self) -> Summary<'_>;

    /// What [`InputFormat::reread`] needs to know of this file, once it has ended.
    fn layout(&self) -> Option<FileLayout>;

    /// The records that have been cut and not yet popped.
    fn held_records(&self) -> usize;

    /// The memory that the cutter holds, blocks not yet popped included.
    fn held_bytes(&self) -> usize;
}

/// What a file has besides its records.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary<'a> {
    /// The titles, leading comments and headers that were dropped, a line each.
    pub header: &'a str,
    /// The footer and the last comments, a line each.
    pub footer: &'a str,
    /// The sum of the column of each of `reconcile.totals`.
    pub totals: &'a [Total],
    /// The dirty records that `recordFilter` left out, which are in no sender's count.
    pub other_records: u64,
    /// The lines that `ignoreOtherRecords` dropped.
    pub ignored_lines: u64,
}

pub(crate) fn bad_file(file: &str, why: impl Display) -> Error {
    ErrorCode::BadFile.because(format!("{file}: {why}"))
}
