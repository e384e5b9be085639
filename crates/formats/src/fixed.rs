//! Fixed-width text.

use std::sync::Arc;

use longshore_model::{FileLayout, Result};
use longshore_records::{Block, BlockSize};

use crate::format::Rules;
use crate::input::bad_file;
use crate::reread::{OwnedRecord, block_of, layout_of};
use crate::sort::Sorter;
use crate::split::{Dialect, FixedSplitter, Stop};
use crate::{Cutter, Format, InputFormat, LoneRecord, Summary};

/// For a format whose reader has `fileFormat: fixed`.
pub struct FixedWidth;

impl InputFormat for FixedWidth {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        let rules = format.rules.clone();
        let splitter = splitter_of(format, &rules.dialect);
        Box::new(FixedCutter { splitter, sorter: Sorter::new(format, file.into(), size), rules })
    }

    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
        let layout = FileLayout { has_header: false, usual_width: None, ..layout_of(record)?.clone() };
        let rules = format.rules.clone();
        // Widths may count the bytes of the file's encoding.
        let (bytes, encoding, has_foreign_text) = rules.dialect.encoding.encode(record.text);
        if has_foreign_text {
            return Err(format!("the text has a character that {} lacks", encoding.name().to_lowercase()));
        }
        let mut dialect = rules.dialect.for_decoded_text();
        dialect.encoding = encoding;
        let mut splitter = splitter_of(format, &dialect);
        let line = [&*bytes, b"\r\n"].concat();
        let own = OwnedRecord::only(|take| {
            splitter.push(&dialect, &line, take).and_then(|()| splitter.finish(&dialect, take))
        })?;
        block_of(format, &rules, record.file, &layout, own.at(layout.first_line), own.at(record.line))
    }
}

fn splitter_of(format: &Format, dialect: &Dialect) -> FixedSplitter {
    let widths = format.rules.widths.as_ref().expect("a fixed-width reader has widths");
    FixedSplitter::new(widths, dialect, |position| format.type_at(position))
}

struct FixedCutter {
    splitter: FixedSplitter,
    sorter: Sorter,
    rules: Arc<Rules>,
}

impl FixedCutter {
    fn checked(&self, outcome: Result<(), Stop>) -> Result<()> {
        outcome.map_err(|stop| match stop {
            Stop::BadFile(why) => bad_file(&self.sorter.file, why),
            Stop::Delimiter(_) => unreachable!("a fixed-width dialect leaves no delimiter open"),
        })
    }
}

impl Cutter for FixedCutter {
    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        let pushed = self.splitter.push(&self.rules.dialect, bytes, &mut self.sorter);
        self.checked(pushed)
    }

    fn flush(&mut self) {
        self.sorter.packer.seal();
    }

    fn finish(&mut self) -> Result<()> {
        let ended = self.splitter.finish(&self.rules.dialect, &mut self.sorter).and_then(|()| self.sorter.finish());
        self.checked(ended)
    }

    fn pop(&mut self) -> Option<Box<dyn Block>> {
        self.sorter.pop()
    }

    fn format(&self) -> &Format {
        &self.sorter.format
    }

    fn summary(&self) -> Summary<'_> {
        self.sorter.summary()
    }

    /// A record could not be read again in an encoding that only its file's byte order mark has named.
    fn layout(&self) -> Option<FileLayout> {
        self.sorter.file_layout().filter(|_| !self.splitter.counts_other_bytes(&self.rules.dialect))
    }

    fn held_records(&self) -> usize {
        self.sorter.packer.held_records()
    }

    fn held_bytes(&self) -> usize {
        self.splitter.held_bytes() + self.sorter.held_bytes()
    }
}
