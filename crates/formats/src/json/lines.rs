//! Cuts JSON Lines.

use longshore_model::{FileLayout, Result};
use longshore_records::Block;

use super::records::Records;
use crate::split::{CTRL_Z, Decoded};
use crate::{Cutter, Format, Summary};

pub(super) struct LinesCutter {
    decoded: Decoded,
    records: Records,
    lines: u64,
}

impl LinesCutter {
    pub fn new(records: Records) -> Self {
        Self { decoded: Decoded::new(records.format.rules.dialect.encoding), records, lines: 0 }
    }
}

#[inline]
fn take(records: &mut Records, text: &str, line: u64, has_invalid_bytes: bool) -> Result<()> {
    let record = match text.as_bytes() {
        [b'{', .., b'}'] => text,
        // Where files were joined, one's Ctrl-Z and the next one's byte order mark stand before a record.
        _ => text.trim_matches([' ', '\t', '\r', '\u{feff}', CTRL_Z]),
    };
    if record.is_empty() { Ok(()) } else { records.push(record, line, has_invalid_bytes) }
}

impl Cutter for LinesCutter {
    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.decoded.push_lines(bytes, |text, has_invalid_bytes| {
            self.lines += 1;
            take(&mut self.records, text, self.lines, has_invalid_bytes)
        })?;
        self.records.check_length(&self.decoded.text, self.lines + 1)
    }

    fn flush(&mut self) {
        self.records.seal();
    }

    fn finish(&mut self) -> Result<()> {
        self.decoded.finish();
        let has_invalid_bytes = self.decoded.take_invalid(self.decoded.text.len());
        take(&mut self.records, &std::mem::take(&mut self.decoded.text), self.lines + 1, has_invalid_bytes)?;
        self.records.finish()
    }

    fn pop(&mut self) -> Option<Box<dyn Block>> {
        self.records.pop()
    }

    fn format(&self) -> &Format {
        &self.records.format
    }

    fn summary(&self) -> Summary<'_> {
        Summary { totals: self.records.totals(), ..Summary::default() }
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
