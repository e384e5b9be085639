//! The unit in which records go from a source to the threads that convert them.

use crate::{Batch, Encoder};

/// Consecutive records of one file, which convert by themselves on any thread.
pub trait Block: Send {
    fn records(&self) -> usize;

    /// The size of the records' text.
    fn bytes(&self) -> usize;

    /// Leaves out the first records, which are fewer than it has.
    fn drop_first(&mut self, records: usize);

    /// Makes each record a row of the batch or one of its dirty records.
    fn convert(self: Box<Self>, encoder: &mut dyn Encoder) -> Batch;
}

/// When a block is full. It always takes at least one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSize {
    /// Of text. Short records with many columns count for more, so that their encoded size is bounded too.
    pub bytes: usize,
    pub records: usize,
}

impl Default for BlockSize {
    fn default() -> Self {
        Self { bytes: 256 << 10, records: usize::MAX }
    }
}
