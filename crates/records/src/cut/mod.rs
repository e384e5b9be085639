//! One file's bytes to blocks of data records: the part of reading that must go in order.

mod backlog;
mod decimal_comma;
mod dropped;
mod first_line;
mod header;
mod hints;
mod known_header;
mod layout;
mod likeness;
mod lookout;
mod names;
mod sorter;
mod top;

use std::sync::Arc;

use longshore_model::{ErrorCode, Result};

pub(crate) use header::Header;
pub(crate) use hints::footer_word;
pub(crate) use layout::{Layout, Place};
pub(crate) use top::declared_delimiter;

use crate::split::{Splitter, Stop};
use crate::{Block, BlockSize, Format, Total};
pub(crate) use known_header::HeaderCache;
use sorter::Sorter;

/// Cuts one file into blocks. It allocates nothing until bytes arrive. After an error it is of no further use.
pub struct Cutter {
    splitter: Splitter,
    sorter: Sorter,
    has_ended: bool,
}

impl Cutter {
    /// `file` is the name for messages and `meta`.
    pub fn new(format: &Format, file: &str, size: BlockSize) -> Self {
        let sorter = Sorter::new(format, file.into(), size);
        Self { splitter: Splitter::new(&format.rules.dialect), sorter, has_ended: false }
    }

    /// Takes the file's next bytes, cut anywhere.
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let rules = self.sorter.rules.clone();
            let pushed = self.splitter.push(&rules.dialect, &mut bytes, &mut self.sorter);
            self.resolve(pushed)?;
        }
        Ok(())
    }

    /// Makes a block of the whole records so far, however few.
    pub fn flush(&mut self) {
        self.sorter.packer.seal();
    }

    /// Ends the file.
    pub fn finish(&mut self) -> Result<()> {
        while !self.has_ended {
            let rules = self.sorter.rules.clone();
            let ended = self.splitter.finish(&rules.dialect, &mut self.sorter).and_then(|()| self.sorter.finish());
            self.has_ended = ended.is_ok();
            self.resolve(ended)?;
        }
        Ok(())
    }

    /// Fails for a bad file, and splits again where the file has shown its delimiter, which it does only once.
    fn resolve(&mut self, outcome: Result<(), Stop>) -> Result<()> {
        match outcome {
            Ok(()) => Ok(()),
            Err(Stop::BadFile(why)) => Err(ErrorCode::BadFile.because(format!("{}: {why}", self.sorter.file))),
            Err(Stop::Delimiter(delimiter)) => {
                let dialect = self.sorter.rules.dialect.with_delimiter(delimiter).expect("the sorter has tried it");
                Arc::make_mut(&mut self.sorter.rules).dialect = dialect.clone();
                let resumed = self.splitter.resume(&dialect, &mut self.sorter);
                self.resolve(resumed)
            }
        }
    }

    /// The next block that is ready.
    pub fn pop(&mut self) -> Option<Block> {
        self.sorter.packer.pop(&self.sorter.body.as_ref()?.layout)
    }

    /// The format for the run's later files. It has a schema by the time that a block is ready.
    pub fn format(&self) -> &Format {
        &self.sorter.format
    }

    /// The titles, leading comments and headers that were dropped, a line each.
    pub fn header(&self) -> &str {
        self.sorter.header.text()
    }

    /// Once the file has ended: its footer and its last comments, a line each.
    pub fn footer(&self) -> &str {
        self.sorter.footer.text()
    }

    /// Once the file has ended: the sum of the column of each of `reconcile.totals`.
    pub fn totals(&self) -> &[Total] {
        &self.sorter.totals
    }

    /// The data records that have been cut and not yet popped.
    pub fn held_records(&self) -> usize {
        self.sorter.packer.held_records()
    }

    /// The memory that the cutter holds, blocks not yet popped included.
    pub fn held_bytes(&self) -> usize {
        self.splitter.held_bytes() + self.sorter.held_bytes()
    }
}
