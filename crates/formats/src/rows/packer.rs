//! Gathers records into blocks, and adds up the control totals on the way.

use std::collections::VecDeque;
use std::sync::Arc;

use longshore_records::{Block, BlockSize, Total};

use super::{Entry, Row, RowBlock, RowLayout, Rows, Syntax};
use crate::column::Scratch;
use crate::layout::Place;

/// With the longest record on top of this, offsets still fit in 32 bits.
const LARGEST_BLOCK: usize = 1 << 30;

pub(crate) struct RowPacker<S: Syntax> {
    pub layout: Arc<RowLayout<S>>,
    /// One for each of `reconcile.totals`.
    pub totals: Vec<Total>,
    size: BlockSize,
    /// What a record counts for, besides its text and at the least, so that its encoded size is bounded too.
    constant_bytes: usize,
    min_weight: usize,
    weight: usize,
    open: Rows,
    ready: VecDeque<Rows>,
    row: Row,
    state: S::State,
    scratch: Scratch,
}

impl<S: Syntax> RowPacker<S> {
    pub fn new(layout: RowLayout<S>, size: BlockSize) -> Self {
        Self {
            totals: vec![Total::default(); layout.total_columns.len()],
            size: BlockSize { bytes: size.bytes.min(LARGEST_BLOCK), ..size },
            constant_bytes: layout.places.iter().map(Place::constant_bytes).sum(),
            min_weight: 32 + 8 * layout.places.len(),
            weight: 0,
            layout: Arc::new(layout),
            open: Rows::default(),
            ready: VecDeque::new(),
            row: Row::default(),
            state: S::State::default(),
            scratch: Scratch::default(),
        }
    }

    #[inline]
    pub fn push(&mut self, record: &str, line: u64, has_invalid_bytes: bool) {
        if !self.totals.is_empty() && self.read(record).is_some() {
            self.layout.add_to_totals(record, &self.row, &mut self.totals, &mut self.scratch);
        }
        let weight = (record.len() * self.layout.columns.repeats + self.constant_bytes).max(self.min_weight);
        if self.weight + weight > self.size.bytes {
            self.seal_full();
        }
        let start = self.open.text.len() as u32;
        self.open.text.push_str(record);
        self.open.entries.push(Entry { raw: start..self.open.text.len() as u32, line, has_invalid_bytes });
        self.weight += weight;
        if self.weight >= self.size.bytes || self.open.entries.len() >= self.size.records {
            self.seal();
        }
    }

    /// A record's cells, if it has any, for a cutter that must know them before the file ends.
    pub fn read(&mut self, record: &str) -> Option<&Row> {
        self.layout.read(record, &mut self.row, &mut self.state).ok().map(|()| &self.row)
    }

    /// The next block is likely to need as much room as this one.
    fn seal_full(&mut self) {
        let records = self.open.entries.len();
        self.seal();
        self.open.text.reserve_exact(self.size.bytes);
        self.open.entries.reserve_exact(records + records / 16);
    }

    pub fn seal(&mut self) {
        if !self.open.entries.is_empty() {
            self.weight = 0;
            self.ready.push_back(std::mem::take(&mut self.open));
        }
    }

    pub fn pop(&mut self) -> Option<Box<dyn Block>> {
        Some(Box::new(RowBlock { rows: self.ready.pop_front()?, layout: self.layout.clone() }))
    }

    pub fn held_records(&self) -> usize {
        self.ready.iter().chain([&self.open]).map(|rows| rows.entries.len()).sum()
    }

    pub fn held_bytes(&self) -> usize {
        let bytes = |rows: &Rows| rows.text.capacity() + rows.entries.capacity() * size_of::<Entry>();
        self.ready.iter().chain([&self.open]).map(bytes).sum()
    }
}
