//! Rows in a target's own wire format, with enough kept to account for any that the target refuses.

use std::ops::Range;
use std::sync::Arc;

use longshore_model::DirtyRecord;

use crate::Value;
use crate::format::Rules;

/// Turns rows into the bytes that a target takes. It runs on the CPU pool and does no I/O.
pub trait Encoder: Send {
    /// Appends one row, which has a value for each field of the schema. After a refusal the caller takes back
    /// whatever was appended.
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal>;
}

/// Why a record is dirty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The name of the column at fault, where there is one.
    pub column: Option<String>,
    pub reason: String,
}

impl Refusal {
    pub fn new(column: &str, reason: impl Into<String>) -> Self {
        Self { column: Some(column.to_owned()), reason: reason.into() }
    }
}

/// One block of a file, encoded. Each record read is either a row or dirty.
#[derive(Debug)]
pub struct Batch {
    /// The file's path, or `archive!entry`.
    pub file: Arc<str>,
    /// The rows, one after another.
    pub bytes: Vec<u8>,
    pub dirty: Vec<DirtyRecord>,
    pub records_read: u64,
    pub(crate) rows: Vec<Row>,
    pub(crate) rules: Arc<Rules>,
    /// The block's text, from which a refused row's `raw` is taken.
    pub(crate) text: String,
}

#[derive(Debug)]
pub(crate) struct Row {
    /// Where the row ends in the encoded bytes.
    pub end: usize,
    pub line: u64,
    pub raw: Range<u32>,
    pub is_one_field: bool,
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The encoded bytes of one row.
    pub fn row(&self, row: usize) -> &[u8] {
        self.rows(row..row + 1)
    }

    /// The encoded bytes of consecutive rows.
    pub fn rows(&self, rows: Range<usize>) -> &[u8] {
        let start = |row: usize| row.checked_sub(1).map_or(0, |before| self.rows[before].end);
        &self.bytes[start(rows.start)..start(rows.end)]
    }

    /// The line on which a row's record starts.
    pub fn line(&self, row: usize) -> u64 {
        self.rows[row].line
    }

    /// The account of a row that the target has refused.
    pub fn dirty_record(&self, row: usize, column: Option<String>, reason: String) -> DirtyRecord {
        self.account(&self.rows[row], &self.text, Refusal { column, reason })
    }

    /// The memory that the batch holds.
    pub fn held_bytes(&self) -> usize {
        let dirty = self.dirty.iter().map(|dirty| size_of::<DirtyRecord>() + dirty.raw.len() + dirty.reason.len());
        self.bytes.capacity() + self.text.capacity() + self.rows.capacity() * size_of::<Row>() + dirty.sum::<usize>()
    }

    pub(crate) fn account(&self, row: &Row, text: &str, refusal: Refusal) -> DirtyRecord {
        let raw = &text[row.raw.start as usize..row.raw.end as usize];
        let hint = if row.is_one_field { self.rules.dialect.one_field_hint(raw) } else { String::new() };
        DirtyRecord::new(&self.file, row.line, refusal.column, format!("{}: {}{hint}", self.file, refusal.reason), raw)
    }
}
