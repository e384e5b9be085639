//! The lines that `recordFilter` leaves out. They are of other types, so none of them may lay the file out.

use longshore_model::{limits, record_text};
use longshore_records::quote;

use super::Sorter;
use super::backlog::Backlog;
use crate::format::Rules;
use crate::layout::Layout;
use crate::split::{Flaw, Record, Stop};

#[derive(Default)]
pub(super) struct OtherRecords {
    pub dirty: u64,
    pub ignored: u64,
    /// Dirty ones that came before the first record.
    early: Backlog,
}

impl Rules {
    #[inline]
    pub(crate) fn is_other_record(&self, record: Record<'_>) -> bool {
        self.record_filter.as_ref().is_some_and(|filter| !filter.is_match(record.text))
    }
}

impl Sorter {
    pub(super) fn take_other_record(&mut self, record: Record<'_>) {
        match &self.body {
            Some(body) if !self.rules.ignores_other_records => {
                self.others.dirty += 1;
                self.packer.push(Record { flaw: Some(Flaw::OtherRecord), ..record }, &body.layout);
            }
            _ => self.others.ignored += 1,
        }
    }

    /// Before the file has a layout: takes the oldest record of the backlog if it is such a line.
    pub(super) fn set_aside_other_record(&mut self) -> Result<bool, Stop> {
        let Some(record) = self.backlog.first().filter(|record| self.rules.is_other_record(*record)) else {
            return Ok(false);
        };
        if self.rules.ignores_other_records {
            self.others.ignored += 1;
        } else if self.others.early.bytes() > limits::DROPPED_TEXT_BYTES {
            return Err(Stop::BadFile(format!(
                "no line up to line {}, {}, matches `recordFilter`; correct it, or set `ignoreOtherRecords`",
                record.line,
                record_text(quote(record.text))
            )));
        } else {
            self.others.early.push(record, false)?;
        }
        self.backlog.pop();
        Ok(true)
    }

    #[inline]
    pub(super) fn release_other_records(&mut self) {
        if !self.others.early.is_empty() {
            std::mem::take(&mut self.others.early).filled_records().for_each(|record| self.take_other_record(record));
        }
    }

    /// In a file of nothing but such lines, they are dirty all the same.
    pub(super) fn finish_other_records(&mut self) -> Result<(), Stop> {
        if self.body.is_none()
            && let Some(first) = self.others.early.first()
        {
            let layout = Layout::new(&mut self.format, &self.rules, &self.file, first, None)?;
            self.begin_records(layout, None);
        }
        self.release_other_records();
        Ok(())
    }
}
