//! One file's bytes to blocks of data records: the part of reading that must go in order.

mod backlog;
mod header;
mod hints;
mod layout;

use std::sync::Arc;

use longshore_model::{Error, ErrorCode, Result};

pub(crate) use header::Header;
pub(crate) use hints::footer_word;
pub(crate) use layout::{Layout, Place};

use crate::block::Packer;
use crate::format::Heading;
use crate::split::{Record, Splitter, Take};
use crate::{Block, BlockSize, Format};
use backlog::Backlog;
use header::Search;

/// Cuts one file into blocks. It allocates nothing until bytes arrive. After an error it is of no further use.
pub struct Cutter {
    splitter: Splitter,
    sorter: Sorter,
    /// None until the file has ended.
    footer: Option<String>,
}

impl Cutter {
    /// `file` is the name for messages and `meta`; `ordinal` is the file's place in the run, which batches carry.
    pub fn new(format: &Format, file: &str, ordinal: u64, size: BlockSize) -> Self {
        let sorter = Sorter {
            format: format.clone(),
            file: file.into(),
            ordinal,
            search: Search::default(),
            layout: None,
            backlog: Backlog::default(),
            packer: Packer::new(size),
        };
        Self { splitter: Splitter::new(&format.rules.dialect), sorter, footer: None }
    }

    /// Takes the file's next bytes, cut anywhere.
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        let rules = self.sorter.format.rules.clone();
        let pushed = self.splitter.push(&rules.dialect, bytes, &mut self.sorter);
        pushed.map_err(|why| self.bad_file(&why))
    }

    /// Makes a block of the whole records so far, however few.
    pub fn flush(&mut self) {
        self.sorter.packer.seal();
    }

    /// Ends the file.
    pub fn finish(&mut self) -> Result<()> {
        if self.footer.is_none() {
            let rules = self.sorter.format.rules.clone();
            let ended = self.splitter.finish(&rules.dialect, &mut self.sorter);
            self.footer = Some(ended.and_then(|()| self.sorter.finish()).map_err(|why| self.bad_file(&why))?);
        }
        Ok(())
    }

    /// The next block that is ready.
    pub fn pop(&mut self) -> Option<Block> {
        self.sorter.packer.pop(self.sorter.layout.as_ref()?)
    }

    /// The format for the run's later files. It has a schema by the time that a block is ready.
    pub fn format(&self) -> &Format {
        &self.sorter.format
    }

    /// Once the file has ended: the records that `skipFooter` dropped, a line each.
    pub fn footer(&self) -> &str {
        self.footer.as_deref().unwrap_or_default()
    }

    /// The data records that have been cut and not yet popped.
    pub fn held_records(&self) -> usize {
        self.sorter.packer.held_records()
    }

    /// The memory that the cutter holds, blocks not yet popped included.
    pub fn held_bytes(&self) -> usize {
        self.splitter.held_bytes() + self.sorter.backlog.bytes() + self.sorter.packer.held_bytes()
    }

    fn bad_file(&self, why: &str) -> Error {
        ErrorCode::BadFile.because(format!("{}: {why}", self.sorter.file))
    }
}

/// Tells data records from titles, the header, empty records and the footer.
struct Sorter {
    format: Format,
    file: Arc<str>,
    ordinal: u64,
    search: Search,
    /// None until the header, or else the first data record, is known.
    layout: Option<Arc<Layout>>,
    backlog: Backlog,
    packer: Packer,
}

impl Take for Sorter {
    #[inline(always)]
    fn take(&mut self, record: Record<'_>) -> Result<(), String> {
        let (rules, is_blank) = (&self.format.rules, record.is_blank());
        match &self.layout {
            _ if is_blank && rules.dialect.skips_empty => {}
            Some(layout) if rules.footer_records == 0 || is_blank && self.backlog.is_empty() => {
                self.packer.push(record, layout)
            }
            None if rules.heading != Heading::Absent => self.seek_header(record, is_blank)?,
            _ => self.hold(record, is_blank)?,
        }
        Ok(())
    }
}

impl Sorter {
    #[cold]
    fn seek_header(&mut self, record: Record<'_>, is_blank: bool) -> Result<(), String> {
        let rules = &self.format.rules;
        let header = match &self.format.columns {
            _ if is_blank => None,
            Some(columns) if rules.heading == Heading::Sought => self.search.offer(record, &rules.dialect, columns)?,
            _ => Some(Header::new(rules.dialect.texts(record))),
        };
        if header.is_some() {
            self.layout = Some(Layout::new(&mut self.format, self.file.clone(), self.ordinal, record, header)?.into());
        }
        Ok(())
    }

    fn hold(&mut self, record: Record<'_>, is_blank: bool) -> Result<(), String> {
        self.backlog.push(record, is_blank)?;
        while self.backlog.filled() > self.format.rules.footer_records {
            self.release()?;
        }
        Ok(())
    }

    /// Passes on the oldest record of the backlog. With no header, the first data record that is not blank lays the
    /// file out, or else a blank one.
    fn release(&mut self) -> Result<(), String> {
        let mut lay_out = |first: Record<'_>| {
            Layout::new(&mut self.format, self.file.clone(), self.ordinal, first, None).map(Arc::new)
        };
        if self.layout.is_none() {
            self.layout = self.backlog.first_filled().map(&mut lay_out).transpose()?;
        }
        if let Some(record) = self.backlog.pop() {
            let layout = match &mut self.layout {
                Some(layout) => layout,
                unknown => unknown.insert(lay_out(record)?),
            };
            self.packer.push(record, layout);
        }
        Ok(())
    }

    /// Returns the footer.
    fn finish(&mut self) -> Result<String, String> {
        if self.layout.is_none() {
            self.search.give_up()?;
        }
        while self.backlog.starts_blank() {
            self.release()?;
        }
        self.packer.seal();
        Ok(self.backlog.filled_records().map(|record| record.text).collect::<Vec<_>>().join("\n"))
    }
}
