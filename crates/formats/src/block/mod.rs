//! Blocks: whole records whose fields are already found, so that any thread can convert them.

mod convert;
mod grid;

use std::collections::VecDeque;
use std::sync::Arc;

use longshore_model::limits;
use longshore_records::{Batch, Block, BlockSize, Encoder, Value};

use crate::layout::Layout;
use crate::split::{Flaw, Record};

/// Consecutive data records of one file.
struct FieldBlock {
    layout: Arc<Layout>,
    records: Records,
}

impl Block for FieldBlock {
    fn records(&self) -> usize {
        self.records.entries.len()
    }

    fn bytes(&self) -> usize {
        self.records.text.len()
    }

    fn drop_first(&mut self, records: usize) {
        self.records.entries.drain(..records);
    }

    fn convert(self: Box<Self>, encoder: &mut dyn Encoder) -> Batch {
        convert::convert(&self.layout, self.records, encoder)
    }
}

/// Empties a row so that it borrows nothing. Collecting in place keeps the allocation.
#[inline]
pub(crate) fn recycle<'a>(mut values: Vec<Value<'_>>) -> Vec<Value<'a>> {
    values.clear();
    values.into_iter().map(|_| Value::Null).collect()
}

/// Records laid end to end.
#[derive(Debug, Default)]
struct Records {
    text: String,
    /// For each record: where its fields start in `text`, and then where one more would.
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    /// The record's first place in `starts`.
    first: u32,
    width: u16,
    flaw: Option<Flaw>,
    line: u64,
}

const _: () = assert!(limits::COLUMNS <= u16::MAX as usize);

impl Records {
    fn held_bytes(&self) -> usize {
        self.text.capacity() + self.starts.capacity() * size_of::<u32>() + self.entries.capacity() * size_of::<Entry>()
    }

    #[inline(always)]
    fn record(&self, entry: &Entry, gap: u32) -> Record<'_> {
        let (first, past) = (entry.first as usize, entry.first as usize + usize::from(entry.width));
        let text = &self.text[self.starts[first] as usize..(self.starts[past] - gap) as usize];
        Record { text, starts: &self.starts[first..past], gap, line: entry.line, flaw: entry.flaw }
    }

    #[inline(always)]
    fn push(&mut self, record: Record<'_>) {
        let (first, width) = (self.starts.len() as u32, record.width() as u16);
        let shift = (self.text.len() as u32).wrapping_sub(record.starts[0]);
        self.text.push_str(record.text);
        self.starts.extend(record.starts.iter().map(|start| start.wrapping_add(shift)));
        self.starts.push(self.text.len() as u32 + record.gap);
        self.entries.push(Entry { first, width, flaw: record.flaw, line: record.line });
    }
}

/// Room for a small file, whose buffers would otherwise grow a dozen times.
const FIRST_LENGTHS: [usize; 3] = [8 << 10, 1 << 10, 64];

/// Gathers records into blocks.
pub(crate) struct Packer {
    size: BlockSize,
    open: Records,
    weight: usize,
    /// The text bytes, starts and entries of the last block, which the next is likely to need as well.
    last_lengths: [usize; 3],
    ready: VecDeque<Records>,
    last_sealed_line: u64,
}

impl Packer {
    /// With the longest record on top of this, offsets still fit in 32 bits.
    const LARGEST_BLOCK: usize = 1 << 30;

    pub fn new(size: BlockSize) -> Self {
        let size = BlockSize { bytes: size.bytes.min(Self::LARGEST_BLOCK), ..size };
        Self {
            size,
            open: Records::default(),
            weight: 0,
            last_lengths: FIRST_LENGTHS,
            ready: VecDeque::new(),
            last_sealed_line: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, record: Record<'_>, layout: &Layout) {
        let weight = layout.weight(record);
        if self.weight + weight > self.size.bytes {
            self.seal();
        }
        let open = &mut self.open;
        if open.entries.is_empty() {
            let [text, starts, entries] = self.last_lengths.map(|length| length + length / 16);
            open.text.reserve_exact(text.min(self.size.bytes));
            open.starts.reserve_exact(starts);
            open.entries.reserve_exact(entries);
        }
        open.push(record);
        self.weight += weight;
        if self.weight >= self.size.bytes || open.entries.len() >= self.size.records {
            self.seal();
        }
    }

    /// The line of the last record, or 0.
    pub fn last_line(&self) -> u64 {
        self.open.entries.last().map_or(self.last_sealed_line, |entry| entry.line)
    }

    pub fn seal(&mut self) {
        if !self.open.entries.is_empty() {
            self.last_sealed_line = self.last_line();
            let records = std::mem::take(&mut self.open);
            (self.weight, self.last_lengths) = (0, [records.text.len(), records.starts.len(), records.entries.len()]);
            self.ready.push_back(records);
        }
    }

    pub fn pop(&mut self, layout: &Arc<Layout>) -> Option<Box<dyn Block>> {
        Some(Box::new(FieldBlock { records: self.ready.pop_front()?, layout: layout.clone() }))
    }

    pub fn held_records(&self) -> usize {
        self.ready.iter().chain([&self.open]).map(|records| records.entries.len()).sum()
    }

    pub fn held_bytes(&self) -> usize {
        self.ready.iter().chain([&self.open]).map(Records::held_bytes).sum()
    }
}
