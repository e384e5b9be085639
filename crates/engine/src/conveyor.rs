//! The way from a unit's channels to its load.
//!
//! A block is sent as the promise of its batch, so blocks are converted on all cores at once and still arrive in
//! order. The queue is short, and when it is full the channels stop reading: that is the back pressure.

use std::sync::Arc;

use longshore_model::{Result, RunFile, SourceFile};
use longshore_records::{Batch, BlockSize};
use longshore_targets::Destination;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::budget::{LargeRecordRoom, LargeRecordTurn};
use crate::file_reader::{Cut, FileReader};
use crate::threads::{cores, lost};

/// A smaller block costs less to convert on the spot than to hand to another thread.
const LEAST_SHARED_BYTES: usize = 32 << 10;

fn length() -> usize {
    (2 * cores() + 2).min(32)
}

/// The memory that one conveyor holds when it is full: each block's text, field ends and encoded rows.
pub(crate) fn conveyor_bytes() -> usize {
    length() * 3 * BlockSize::default().bytes
}

enum Parcel {
    Converting(AbortOnDropHandle<Delivery>),
    Ready(Delivery),
}

pub(crate) enum Delivery {
    Batch(Batch, Option<LargeRecordTurn>),
    /// All of this file's batches have come. An archive tells its entries.
    FileRead(SourceFile, Vec<RunFile>),
}

#[derive(Clone)]
pub(crate) struct Conveyor {
    parcels: mpsc::Sender<Parcel>,
    destination: Arc<dyn Destination>,
    large_record_room: LargeRecordRoom,
}

pub(crate) struct Deliveries(mpsc::Receiver<Parcel>);

pub(crate) fn conveyor(destination: Arc<dyn Destination>) -> (Conveyor, Deliveries) {
    let (parcels, deliveries) = mpsc::channel(length());
    (Conveyor { parcels, destination, large_record_room: LargeRecordRoom::default() }, Deliveries(deliveries))
}

impl Conveyor {
    /// Sends a whole file on, or as much of it as the other end still takes.
    pub async fn carry(&self, mut reader: FileReader) -> Result<()> {
        reader.large_record_room = self.large_record_room.clone();
        while let Some(Cut { block, large_record }) = reader.next().await? {
            let Ok(room) = self.parcels.reserve().await else { return Ok(()) };
            let (is_small, mut encoder) = (block.bytes() < LEAST_SHARED_BYTES, self.destination.encoder());
            let convert = move || Delivery::Batch(block.convert(encoder.as_mut()), large_record);
            room.send(match is_small {
                true => Parcel::Ready(convert()),
                false => Parcel::Converting(AbortOnDropHandle::new(tokio::spawn(async { convert() }))),
            });
        }
        self.parcels.send(Parcel::Ready(Delivery::FileRead(reader.file, reader.entries))).await.ok();
        Ok(())
    }
}

impl Deliveries {
    /// None once every [`Conveyor`] is dropped.
    pub async fn next(&mut self) -> Result<Option<Delivery>> {
        match self.0.recv().await {
            Some(Parcel::Converting(task)) => task.await.map(Some).map_err(lost),
            Some(Parcel::Ready(delivery)) => Ok(Some(delivery)),
            None => Ok(None),
        }
    }
}
