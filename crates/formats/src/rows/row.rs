//! One record's fields, each with the type that its file gives it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    /// The record does not have it.
    Missing,
    Null,
    Boolean(bool),
    Text(Span),
    Number(Span),
    Date(Span),
    Bytes(Span),
}

/// A stretch of the record or, where escapes had to be undone, of the row's own buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    end: u32,
    is_in_record: bool,
}

impl Span {
    #[inline(always)]
    pub fn in_record(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32, is_in_record: true }
    }
}

#[derive(Default)]
pub(crate) struct Row {
    pub cells: Vec<Cell>,
    text: String,
    bytes: Vec<u8>,
}

impl Row {
    #[inline(always)]
    pub fn reset(&mut self, width: usize) {
        self.cells.clear();
        self.cells.resize(width, Cell::Missing);
        self.text.clear();
        self.bytes.clear();
    }

    /// Keeps what `write` appends.
    pub fn keep_text(&mut self, write: impl FnOnce(&mut String)) -> Span {
        let start = self.text.len() as u32;
        write(&mut self.text);
        Span { start, end: self.text.len() as u32, is_in_record: false }
    }

    /// Keeps the bytes that hexadecimal digits stand for.
    pub fn keep_hex(&mut self, digits: &str) -> Option<Span> {
        let start = self.bytes.len();
        self.bytes.resize(start + digits.len() / 2, 0);
        hex::decode_to_slice(digits, &mut self.bytes[start..]).ok()?;
        Some(Span { start: start as u32, end: self.bytes.len() as u32, is_in_record: false })
    }

    #[inline(always)]
    pub fn text<'a>(&'a self, span: Span, record: &'a str) -> &'a str {
        &(if span.is_in_record { record } else { &self.text })[span.start as usize..span.end as usize]
    }

    pub fn bytes(&self, span: Span) -> &[u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }
}
