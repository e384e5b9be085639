//! Cuts a JSON document's array into its records. What stands before and after the array is its header and footer.

use longshore_model::{FileLayout, Result};
use longshore_records::Block;

use super::records::Records;
use super::walk::{Step, Walk};
use crate::input::bad_file;
use crate::sort::DroppedText;
use crate::split::Decoded;
use crate::{Cutter, Format, Summary};

pub(super) struct ArrayCutter {
    decoded: Decoded,
    walk: Walk,
    records: Records,
    /// The line on which the decoded text starts.
    line: u64,
    /// An unfinished value is tried again only once the text is this long, so that a long one is not parsed often.
    wanted_bytes: usize,
    header: DroppedText,
    footer: DroppedText,
}

impl ArrayCutter {
    pub fn new(records: Records) -> Self {
        let rules = &records.format.rules;
        Self {
            decoded: Decoded::new(rules.dialect.encoding),
            walk: Walk::new(&rules.records_at),
            records,
            line: 1,
            wanted_bytes: 0,
            header: DroppedText::default(),
            footer: DroppedText::default(),
        }
    }

    fn advance(&mut self, is_last: bool) -> Result<()> {
        let mut start = 0;
        while start < self.decoded.text.len() {
            let step = self.walk.step(&self.decoded.text[start..], self.line, is_last);
            let step = step.map_err(|why| bad_file(&self.records.file, why))?;
            let (Step::Record(length) | Step::BetweenRecords(length) | Step::Outside(length)) = step else { break };
            let has_invalid_bytes = self.decoded.take_invalid(start + length);
            let text = &self.decoded.text[start..start + length];
            match step {
                Step::Record(_) => self.records.push(text, self.line, has_invalid_bytes)?,
                Step::Outside(_) if self.records.format.rules.records_at.is_empty() => {}
                Step::Outside(_) if self.walk.has_found_records && text != "[" => self.footer.push(text),
                Step::Outside(_) if !self.walk.has_found_records => self.header.push(text),
                _ => {}
            }
            self.line += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
            start += length;
        }
        self.decoded.discard(start);
        self.wanted_bytes = (2 * self.decoded.text.len()).min(self.records.format.rules.dialect.max_record_bytes + 1);
        self.records.check_length(&self.decoded.text, self.line)
    }
}

impl Cutter for ArrayCutter {
    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.decoded.push(bytes, false);
        if self.decoded.text.len() >= self.wanted_bytes { self.advance(false) } else { Ok(()) }
    }

    fn flush(&mut self) {
        self.records.seal();
    }

    fn finish(&mut self) -> Result<()> {
        self.decoded.finish();
        self.advance(true)?;
        self.walk.finish().map_err(|why| bad_file(&self.records.file, why))?;
        self.records.finish()
    }

    fn pop(&mut self) -> Option<Box<dyn Block>> {
        self.records.pop()
    }

    fn format(&self) -> &Format {
        &self.records.format
    }

    fn summary(&self) -> Summary<'_> {
        let totals = self.records.totals();
        Summary { header: self.header.text(), footer: self.footer.text(), totals, ..Summary::default() }
    }

    fn layout(&self) -> Option<FileLayout> {
        self.records.layout.clone()
    }

    fn held_records(&self) -> usize {
        self.records.held_records()
    }

    fn held_bytes(&self) -> usize {
        self.decoded.text.capacity() + self.records.held_bytes()
    }
}
