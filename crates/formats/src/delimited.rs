//! Delimited text: CSV, and lines split at any string.

use std::sync::Arc;

use longshore_model::{FileLayout, Result};
use longshore_records::{Block, BlockSize};

use crate::format::Rules;
use crate::input::bad_file;
use crate::reread::{OwnedRecord, block_of, layout_of};
use crate::sort::Sorter;
use crate::split::{Dialect, Splitter, Stop};
use crate::{Cutter, Format, InputFormat, LoneRecord, Summary};

pub struct Delimited;

impl InputFormat for Delimited {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        Box::new(DelimitedCutter::new(Sorter::new(format, file.into(), size)))
    }

    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
        let layout = layout_of(record)?;
        let dialect = &format.rules.dialect;
        let shown = layout
            .delimiter
            .parse()
            .ok()
            .filter(|_| dialect.is_delimiter_open && layout.delimiter != dialect.delimiter());
        let dialect = shown.and_then(|delimiter| dialect.with_delimiter(delimiter)).unwrap_or_else(|| dialect.clone());
        reread_in(dialect, format, record)
    }
}

fn reread_in(dialect: Dialect, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
    let layout = layout_of(record)?;
    let first = OwnedRecord::split(&dialect, &layout.first_text)?;
    let own = OwnedRecord::split(&dialect, record.text)?;
    let rules = Arc::new(Rules { dialect, ..Rules::clone(&format.rules) });
    block_of(format, &rules, record.file, layout, first.at(layout.first_line), own.at(record.line))
}

/// The text that a workbook's sheet is read as. The module `cells` describes it.
pub struct SheetRows;

impl InputFormat for SheetRows {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        let mut sorter = Sorter::new(format, file.into(), size);
        Arc::make_mut(&mut sorter.rules).dialect = format.rules.dialect.for_cells();
        Box::new(DelimitedCutter::new(sorter))
    }

    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
        reread_in(format.rules.dialect.for_cells(), format, record)
    }
}

pub(crate) struct DelimitedCutter {
    splitter: Splitter,
    sorter: Sorter,
    has_ended: bool,
}

impl DelimitedCutter {
    pub fn new(sorter: Sorter) -> Self {
        Self { splitter: Splitter::new(&sorter.rules.dialect), sorter, has_ended: false }
    }

    /// Fails for a bad file, and splits again where the file has shown its delimiter, which it does only once.
    fn handle(&mut self, outcome: Result<(), Stop>) -> Result<()> {
        match outcome {
            Ok(()) => Ok(()),
            Err(Stop::BadFile(why)) => Err(bad_file(&self.sorter.file, why)),
            Err(Stop::Delimiter(delimiter)) => {
                let dialect = self.sorter.rules.dialect.with_delimiter(delimiter).expect("the sorter has tried it");
                Arc::make_mut(&mut self.sorter.rules).dialect = dialect.clone();
                let resumed = self.splitter.resume(&dialect, &mut self.sorter);
                self.handle(resumed)
            }
        }
    }
}

impl Cutter for DelimitedCutter {
    fn push(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let rules = self.sorter.rules.clone();
            let pushed = self.splitter.push(&rules.dialect, &mut bytes, &mut self.sorter);
            self.handle(pushed)?;
        }
        Ok(())
    }

    fn flush(&mut self) {
        self.sorter.packer.seal();
    }

    fn finish(&mut self) -> Result<()> {
        while !self.has_ended {
            let rules = self.sorter.rules.clone();
            let ended = self.splitter.finish(&rules.dialect, &mut self.sorter).and_then(|()| self.sorter.finish());
            self.has_ended = ended.is_ok();
            self.handle(ended)?;
        }
        Ok(())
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

    fn layout(&self) -> Option<FileLayout> {
        self.sorter.file_layout()
    }

    fn held_records(&self) -> usize {
        self.sorter.packer.held_records()
    }

    fn held_bytes(&self) -> usize {
        self.splitter.held_bytes() + self.sorter.held_bytes()
    }
}
