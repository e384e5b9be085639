//! Delimited text: CSV, and lines split at any string.

use std::sync::Arc;

use longshore_model::Result;
use longshore_records::{Block, BlockSize};

use crate::input::bad_file;
use crate::sort::Sorter;
use crate::split::{Splitter, Stop};
use crate::{Cutter, Format, InputFormat, Summary};

pub struct Delimited;

impl InputFormat for Delimited {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        Box::new(DelimitedCutter::new(Sorter::new(format, file.into(), size)))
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

    fn held_records(&self) -> usize {
        self.sorter.packer.held_records()
    }

    fn held_bytes(&self) -> usize {
        self.splitter.held_bytes() + self.sorter.held_bytes()
    }
}
