//! Records that can't be passed on yet: they may be titles or the footer, or they are empty and the width is still unknown.

use std::collections::VecDeque;

use crate::split::{Flaw, Record};

#[derive(Default)]
pub(super) struct Backlog {
    records: VecDeque<Held>,
    /// The last record to leave, whose buffers the next one takes over.
    spare: Held,
    filled: usize,
    bytes: usize,
    blank_bytes: usize,
}

#[derive(Default)]
struct Held {
    text: String,
    starts: Vec<u32>,
    gap: u32,
    line: u64,
    flaw: Option<Flaw>,
    is_blank: bool,
}

impl Held {
    fn record(&self) -> Record<'_> {
        Record { text: &self.text, starts: &self.starts, gap: self.gap, line: self.line, flaw: self.flaw }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.len() + size_of_val(self.starts.as_slice())
    }
}

impl Backlog {
    /// `skipFooter` bounds the filled records that wait, but nothing else bounds the empty ones.
    const MAX_BLANK_BYTES: usize = 16 << 20;
    /// A larger buffer is not handed on to the next record.
    const SPARE_BYTES: usize = 4096;

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The number of records that are not blank.
    pub fn filled(&self) -> usize {
        self.filled
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn push(&mut self, record: Record<'_>, is_blank: bool) -> Result<(), String> {
        let Held { mut text, mut starts, .. } = std::mem::take(&mut self.spare);
        record.text.clone_into(&mut text);
        text.shrink_to(Self::SPARE_BYTES);
        record.starts.clone_into(&mut starts);
        let held = Held { text, starts, gap: record.gap, line: record.line, flaw: record.flaw, is_blank };
        self.bytes += held.bytes();
        self.blank_bytes += if is_blank { held.bytes() } else { 0 };
        self.filled += usize::from(!is_blank);
        self.records.push_back(held);
        if self.blank_bytes > Self::MAX_BLANK_BYTES {
            let (line, limit) = (record.line, Self::MAX_BLANK_BYTES >> 20);
            return Err(format!(
                "the empty records up to line {line} are past the limit of {limit} MiB held; set `skipEmptyRecords` to true"
            ));
        }
        Ok(())
    }

    pub fn first(&self) -> Option<Record<'_>> {
        self.records.front().map(Held::record)
    }

    /// The first record that is not blank.
    pub fn first_filled(&self) -> Option<Record<'_>> {
        self.filled_records().next()
    }

    pub fn filled_records(&self) -> impl Iterator<Item = Record<'_>> {
        self.records.iter().filter(|held| !held.is_blank).map(Held::record)
    }

    pub fn starts_blank(&self) -> bool {
        self.records.front().is_some_and(|held| held.is_blank)
    }

    pub fn pop(&mut self) -> Option<Record<'_>> {
        self.spare = self.records.pop_front()?;
        self.bytes -= self.spare.bytes();
        self.blank_bytes -= if self.spare.is_blank { self.spare.bytes() } else { 0 };
        self.filled -= usize::from(!self.spare.is_blank);
        Some(self.spare.record())
    }
}
