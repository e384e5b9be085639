//! Fixed-width text.

use std::sync::Arc;

use longshore_model::Result;
use longshore_records::{Block, BlockSize};

use crate::format::Rules;
use crate::input::bad_file;
use crate::sort::Sorter;
use crate::split::{FixedSplitter, Stop};
use crate::{Cutter, Format, InputFormat, Summary};

/// For a format whose reader has `fileFormat: fixed`.
pub struct FixedWidth;

impl InputFormat for FixedWidth {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        let rules = format.rules.clone();
        let widths = rules.widths.as_ref().expect("a fixed-width reader has widths");
        let splitter = FixedSplitter::new(widths, &rules.dialect, |position| format.type_at(position));
        Box::new(FixedCutter { splitter, sorter: Sorter::new(format, file.into(), size), rules })
    }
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

    fn held_records(&self) -> usize {
        self.sorter.packer.held_records()
    }

    fn held_bytes(&self) -> usize {
        self.splitter.held_bytes() + self.sorter.held_bytes()
    }
}
