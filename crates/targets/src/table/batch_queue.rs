//! The queue between a load and the task that writes its rows: batches one way, bounded by their memory, and refused
//! rows the other.

use std::sync::Arc;

use longshore_db::Fault;
use longshore_model::{DirtyRecord, ErrorCode};
use longshore_records::Batch;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::plan::Plan;

/// A quarter of `held_bytes` is for batches that wait, and the rest for those that may have to be sent again.
/// `tolerated` is how many rows may be refused before looking for more is pointless.
pub fn channel(held_bytes: usize, tolerated: Option<u64>) -> (BatchSender, BatchReceiver) {
    let (sender, batches) = unbounded_channel();
    let (reports, refused) = unbounded_channel();
    let queue_bytes = held_bytes / 4;
    let sender =
        BatchSender { sender: Some(sender), room: Arc::new(Semaphore::new(queue_bytes)), queue_bytes, refused };
    (sender, BatchReceiver { batches, reports, tolerated, reported: 0, retained_bytes: held_bytes - queue_bytes })
}

/// The load's end.
pub struct BatchSender {
    sender: Option<UnboundedSender<(Batch, OwnedSemaphorePermit)>>,
    room: Arc<Semaphore>,
    queue_bytes: usize,
    refused: UnboundedReceiver<DirtyRecord>,
}

impl BatchSender {
    /// False if the writing task has ended.
    pub async fn offer(&self, batch: Batch) -> bool {
        let Some(sender) = &self.sender else { return false };
        let bytes = batch.held_bytes().min(self.queue_bytes) as u32;
        tokio::select! {
            Ok(room) = self.room.clone().acquire_many_owned(bytes) => sender.send((batch, room)).is_ok(),
            () = sender.closed() => false,
        }
    }

    pub fn close(&mut self) {
        self.sender = None;
    }

    /// The rows refused since the last call.
    pub fn refused(&mut self) -> Vec<DirtyRecord> {
        std::iter::from_fn(|| self.refused.try_recv().ok()).collect()
    }
}

/// The writing task's end.
pub struct BatchReceiver {
    batches: UnboundedReceiver<(Batch, OwnedSemaphorePermit)>,
    reports: UnboundedSender<DirtyRecord>,
    tolerated: Option<u64>,
    reported: u64,
    /// How much memory the task may keep in batches that it has taken.
    pub retained_bytes: usize,
}

impl BatchReceiver {
    /// None once the load is sealed.
    pub async fn next(&mut self) -> Option<Batch> {
        self.batches.recv().await.map(|(batch, _room)| batch)
    }

    /// A batch that is already waiting.
    pub fn waiting(&mut self) -> Option<Batch> {
        self.batches.try_recv().ok().map(|(batch, _room)| batch)
    }

    /// Whether this many more refusals would be too many.
    pub fn is_past_limit(&self, more: usize) -> bool {
        self.tolerated.is_some_and(|tolerated| self.reported + more as u64 > tolerated)
    }

    /// Accounts for a row that the database refused. Fails once there are too many.
    pub fn refuse(&mut self, plan: &Plan, batch: &Batch, row: usize, fault: Fault) -> Result<(), Fault> {
        let column = fault.column.map(|name| plan.slot_of(&name).map_or(name, |at| plan.slots[at].field.name.clone()));
        let reason = format!("the table {} refused the row: {}", plan.name, fault.message);
        self.reported += 1;
        let is_sent = self.reports.send(batch.dirty_record(row, column, reason)).is_ok();
        if is_sent && !self.is_past_limit(0) {
            Ok(())
        } else {
            Err(Fault::new(ErrorCode::DirtyLimit, "it refused more rows than `limits.dirtyRecords` allows"))
        }
    }
}
