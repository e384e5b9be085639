//! The queue from a unit's channels to its load.
//!
//! It holds each block's future, so blocks convert in parallel and arrive in order. It is short, and when it is full the
//! channels stop reading.

use std::sync::Arc;

use longshore_model::{Result, RunFile, SourceFile};
use longshore_records::{Batch, BlockSize};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::budget::{LargeRecordPermit, LargeRecordRoom};
use crate::threads::{cores, lost};
use crate::{BlockReader, Destination, ReadBlock, Waits};

/// A smaller block costs less to convert on the spot than to hand to another thread.
const MIN_SHARED_BYTES: usize = 32 << 10;

/// Loads that run side by side share the cores, and so need fewer blocks each.
fn length(loads: usize) -> usize {
    ((2 * cores() + 2).min(32) / loads.max(1)).max(2)
}

/// The memory that one queue holds when it is full: each block's text, field ends and encoded rows.
pub(crate) fn queue_bytes(loads: usize) -> usize {
    length(loads) * 3 * BlockSize::default().bytes
}

enum Slot {
    Converting(AbortOnDropHandle<Converted>),
    Ready(Converted),
}

pub(crate) enum Converted {
    Batch(Batch, Option<LargeRecordPermit>),
    /// All of this file's batches have come. An archive tells its entries.
    FileRead(SourceFile, Vec<RunFile>),
}

#[derive(Clone)]
pub(crate) struct BlockQueue {
    slots: mpsc::Sender<Slot>,
    destination: Arc<dyn Destination>,
    large_record_room: LargeRecordRoom,
    waits: Waits,
}

pub(crate) struct BlockReceiver(mpsc::Receiver<Slot>);

pub(crate) fn block_queue(
    destination: Arc<dyn Destination>,
    loads: usize,
    waits: Waits,
) -> (BlockQueue, BlockReceiver) {
    let (slots, receiver) = mpsc::channel(length(loads));
    (BlockQueue { slots, destination, large_record_room: LargeRecordRoom::default(), waits }, BlockReceiver(receiver))
}

impl BlockQueue {
    /// Sends a whole file on, or as much of it as the other end still takes.
    pub async fn send_file(&self, mut reader: Box<dyn BlockReader>) -> Result<()> {
        while let Some(ReadBlock { block, large_record }) = reader.next(&self.large_record_room).await? {
            self.waits.pace().await;
            let Ok(room) = self.slots.reserve().await else { return Ok(()) };
            let is_small = block.bytes() < MIN_SHARED_BYTES;
            let mut encoder = self.destination.encoder();
            let convert =
                move || Converted::Batch(block.convert(encoder.as_mut()).finished_by(encoder.as_mut()), large_record);
            room.send(match is_small {
                true => Slot::Ready(convert()),
                false => Slot::Converting(AbortOnDropHandle::new(tokio::spawn(async { convert() }))),
            });
        }
        self.slots.send(Slot::Ready(Converted::FileRead(reader.file().clone(), reader.take_entries()))).await.ok();
        Ok(())
    }
}

impl BlockReceiver {
    /// None once every [`BlockQueue`] is dropped.
    pub async fn next(&mut self) -> Result<Option<Converted>> {
        match self.0.recv().await {
            Some(Slot::Converting(task)) => task.await.map(Some).map_err(lost),
            Some(Slot::Ready(converted)) => Ok(Some(converted)),
            None => Ok(None),
        }
    }
}
