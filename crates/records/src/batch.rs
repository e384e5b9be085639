//! Rows in a target's own wire format, with enough kept to account for any that the target refuses.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use longshore_model::DirtyRecord;

use crate::Value;

/// Turns rows into the bytes that a target takes. It runs on the CPU pool and does no I/O.
pub trait Encoder: Send {
    /// Appends one row, which has a value for each field of the schema. After a refusal the caller takes back
    /// whatever was appended.
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal>;

    /// After a block's last row: takes what it has gathered besides the rows' bytes.
    fn finish(&mut self) -> Option<Gathered> {
        None
    }
}

/// What an encoder makes of a whole block, such as sums or columns. Only its own target knows the type.
pub type Gathered = Box<dyn Any + Send + Sync>;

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
    pub gathered: Option<Gathered>,
    /// In a plain copy, each file is one row with this, and its bytes follow in batches that have no row.
    pub copy_of: Option<Box<CopiedFile>>,
    rows: Vec<Row>,
    advice: Option<Arc<dyn Advice>>,
    /// The block's text, from which a refused row's `raw` is taken.
    text: String,
}

#[derive(Debug)]
pub struct CopiedFile {
    /// Below the writer's folder.
    pub name: String,
    /// None for one that is being unpacked or decrypted.
    pub size: Option<u64>,
}

#[derive(Debug)]
struct Row {
    /// Where the row ends in the encoded bytes.
    end: usize,
    origin: Origin,
}

/// Where a record stands in its file, and in its block's text.
#[derive(Debug)]
pub struct Origin {
    pub line: u64,
    pub raw: Range<u32>,
    /// Whether the batch's [`Advice`] is asked if the record turns out dirty.
    pub wants_advice: bool,
}

/// What a format adds to the account of a dirty record.
pub trait Advice: Debug + Send + Sync {
    /// More of the reason, where the record may have been read in the wrong way.
    fn on(&self, _record: &str) -> String {
        String::new()
    }

    /// The record as users should see it, where its text in the block would mean little to them.
    fn shown<'a>(&self, record: &'a str) -> Cow<'a, str> {
        record.into()
    }
}

impl Batch {
    /// For a block of so many `records`, with room for so many encoded `bytes`.
    pub fn new(file: Arc<str>, records: usize, bytes: usize) -> Self {
        Self {
            file,
            bytes: Vec::with_capacity(bytes),
            dirty: Vec::new(),
            records_read: records as u64,
            gathered: None,
            copy_of: None,
            rows: Vec::with_capacity(records),
            advice: None,
            text: String::new(),
        }
    }

    pub fn advised_by(self, advice: Arc<dyn Advice>) -> Self {
        Self { advice: Some(advice), ..self }
    }

    /// Takes what has been appended to `bytes` as the next row.
    #[inline(always)]
    pub fn add_row(&mut self, origin: Origin) {
        self.rows.push(Row { end: self.bytes.len(), origin });
    }

    /// Takes back what has been appended to `bytes` since the last row. `text` is the block's.
    pub fn add_dirty(&mut self, origin: &Origin, text: &str, refusal: Refusal) {
        self.bytes.truncate(self.rows.last().map_or(0, |row| row.end));
        self.dirty.push(self.account(origin, text, refusal));
    }

    /// Ends the batch with its block's text.
    pub fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }

    /// Adds what the encoder of its rows has gathered.
    pub fn finished_by(self, encoder: &mut dyn Encoder) -> Self {
        Self { gathered: encoder.finish(), ..self }
    }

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
        self.rows[row].origin.line
    }

    /// The account of a row that the target has refused.
    pub fn dirty_record(&self, row: usize, column: Option<String>, reason: String) -> DirtyRecord {
        self.account(&self.rows[row].origin, &self.text, Refusal { column, reason })
    }

    /// The memory that the batch holds.
    pub fn held_bytes(&self) -> usize {
        let dirty = self.dirty.iter().map(|dirty| size_of::<DirtyRecord>() + dirty.raw.len() + dirty.reason.len());
        self.bytes.capacity() + self.text.capacity() + self.rows.capacity() * size_of::<Row>() + dirty.sum::<usize>()
    }

    fn account(&self, origin: &Origin, text: &str, refusal: Refusal) -> DirtyRecord {
        let raw = &text[origin.raw.start as usize..origin.raw.end as usize];
        let advice = self.advice.as_ref().filter(|_| origin.wants_advice).map(|advice| advice.on(raw));
        let reason = format!("{}: {}{}", self.file, refusal.reason, advice.unwrap_or_default());
        let shown = self.advice.as_ref().map_or(raw.into(), |advice| advice.shown(raw));
        DirtyRecord::new(&self.file, origin.line, refusal.column, reason, &shown)
    }
}
