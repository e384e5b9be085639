//! Loading through statements that take many rows and fail as a whole, and finding the rows at fault.
//!
//! Batches stream into one statement as they arrive, and are kept until it ends. After a failure they are bisected:
//! sent again in smaller and smaller parts until each bad row fails alone. Bad rows tend to cluster, so later batches
//! are bisected from the start, until some pass with none.

use std::ops::Range;
use std::time::Duration;

use async_trait::async_trait;
use longshore_db::{Fault, FaultKind};
use longshore_records::Batch;
use tokio::time::{Instant, timeout_at};

use super::batch_queue::BatchReceiver;
use super::plan::Plan;

/// The most bytes in one message to the server, which reads a whole message before it works on it.
pub const MESSAGE_BYTES: usize = 128 << 10;
const SMALL_MESSAGE_BYTES: usize = 32 << 10;
/// The longest that one statement is fed. A slow source would otherwise run into the server's time-outs.
const MAX_SEGMENT_TIME: Duration = Duration::from_secs(3);
const MIN_STRIDE: usize = 32;

/// A database's bulk path. A call that fails because of its rows leaves none of them, and the transaction usable.
#[async_trait]
pub trait Bulk: Send {
    fn can_stream(&self) -> bool;

    async fn stream(&mut self, segment: &mut Segment<'_>) -> Result<(), Fault>;

    async fn insert(&mut self, rows: &[&[u8]]) -> Result<(), Fault>;

    /// Looks up duplicate keys before the insert, so that many are found in one step. It may miss any.
    async fn check_duplicates(&mut self, rows: &[&[u8]]) -> Result<Vec<Verdict>, Fault> {
        Ok(vec![Verdict::Unknown; rows.len()])
    }
}

#[derive(Clone)]
pub enum Verdict {
    Unknown,
    /// It has the key of an earlier one of these rows, which may yet be refused.
    Repeat,
    Refused(Box<Fault>),
}

impl Verdict {
    /// For a row whose key, in these slots, the table has.
    pub fn duplicate(plan: &Plan, slots: &[usize]) -> Self {
        let key: Vec<&str> = slots.iter().map(|&slot| plan.slots[slot].column.name.as_str()).collect();
        let message =
            format!("duplicate key ({}); to replace such rows, set `writer.writeMode` to `upsert`", key.join(", "));
        let column = Some(key[0].to_owned()).filter(|_| key.len() == 1);
        Self::Refused(Box::new(Fault { column, ..Fault::new(FaultKind::Duplicate, message) }))
    }
}

/// The batches of one streamed statement.
pub struct Segment<'a> {
    queue: &'a mut BatchReceiver,
    batches: Vec<Batch>,
    /// How much of the last batch has been handed out.
    sent: usize,
    gathered: Vec<u8>,
    held_bytes: usize,
    ends_at: Instant,
}

impl Segment<'_> {
    /// The next bytes to send, which need not end with a row. Small files share a message.
    pub async fn next(&mut self) -> Option<&[u8]> {
        self.gathered.clear();
        while self.gathered.len() < SMALL_MESSAGE_BYTES && self.has_more().await {
            let rest = &self.batches.last()?.bytes[self.sent..];
            // Equal pieces, so that the last is not tiny.
            let piece = self.sent..self.sent + rest.len().div_ceil(rest.len().div_ceil(MESSAGE_BYTES));
            self.sent = piece.end;
            if self.gathered.is_empty() && piece.len() >= SMALL_MESSAGE_BYTES {
                return Some(&self.batches.last()?.bytes[piece]);
            }
            self.gathered.extend_from_slice(&self.batches.last()?.bytes[piece]);
        }
        Some(self.gathered.as_slice()).filter(|bytes| !bytes.is_empty())
    }

    /// Takes another batch if all has been handed out and the segment may go on.
    async fn has_more(&mut self) -> bool {
        if self.batches.last().is_some_and(|batch| self.sent < batch.bytes.len()) {
            return true;
        }
        if self.held_bytes >= self.queue.retained_bytes || Instant::now() >= self.ends_at {
            return false;
        }
        let Ok(Some(batch)) = timeout_at(self.ends_at, self.queue.next()).await else { return false };
        self.push(batch);
        true
    }

    /// The rows taken so far.
    pub fn rows(&self) -> usize {
        self.batches.iter().map(Batch::len).sum()
    }

    fn push(&mut self, batch: Batch) {
        self.held_bytes += batch.held_bytes();
        self.sent = 0;
        self.batches.push(batch);
    }
}

pub async fn write_all(bulk: &mut dyn Bulk, plan: &Plan, queue: &mut BatchReceiver) -> Result<(), Fault> {
    let mut expects_bad_rows = false;
    while let Some(first) = queue.next().await {
        let ends_at = Instant::now() + MAX_SEGMENT_TIME;
        let mut segment = Segment { queue, batches: Vec::new(), sent: 0, gathered: Vec::new(), held_bytes: 0, ends_at };
        segment.push(first);
        if bulk.can_stream() && !expects_bad_rows {
            match bulk.stream(&mut segment).await {
                Ok(()) => continue,
                Err(fault) if fault.blames_rows() => {}
                Err(fault) => return Err(fault),
            }
        } else {
            while segment.held_bytes < segment.queue.retained_bytes
                && let Some(batch) = segment.queue.waiting()
            {
                segment.push(batch);
            }
        }
        let batches = segment.batches;
        let positions = || batches.iter().flat_map(|batch| (0..batch.len()).map(move |row| (batch, row)));
        let rows: Vec<&[u8]> = positions().map(|(batch, row)| batch.row(row)).collect();
        let refused = Bisection { bulk, queue, rows: &rows, refused: Vec::new() }.run().await?;
        expects_bad_rows = !refused.is_empty();
        let mut refused = refused.into_iter().peekable();
        for (index, (batch, row)) in positions().enumerate() {
            if let Some((_, fault)) = refused.next_if(|(at, _)| *at == index) {
                queue.refuse(plan, batch, row, fault)?;
            }
        }
    }
    Ok(())
}

struct Bisection<'a> {
    bulk: &'a mut dyn Bulk,
    queue: &'a BatchReceiver,
    rows: &'a [&'a [u8]],
    refused: Vec<(usize, Fault)>,
}

impl Bisection<'_> {
    /// Writes the good rows and returns the others, in order. It gives up once they are too many for the run.
    async fn run(mut self) -> Result<Vec<(usize, Fault)>, Fault> {
        let mut pending: Vec<usize> = (0..self.rows.len()).collect();
        // A repeated key waits for a second round, by which its first row is in the table unless it was refused.
        for defers_repeats in [true, false] {
            if pending.is_empty() {
                break;
            }
            let rows: Vec<&[u8]> = pending.iter().map(|&index| self.rows[index]).collect();
            let mut now = Vec::new();
            let mut later = Vec::new();
            for (index, verdict) in pending.into_iter().zip(self.bulk.check_duplicates(&rows).await?) {
                match verdict {
                    Verdict::Refused(fault) => self.refused.push((index, *fault)),
                    Verdict::Repeat if defers_repeats => later.push(index),
                    Verdict::Repeat | Verdict::Unknown => now.push(index),
                }
            }
            self.insert(&now).await?;
            pending = later;
        }
        self.refused.sort_by_key(|(index, _)| *index);
        Ok(self.refused)
    }

    async fn insert(&mut self, indexes: &[usize]) -> Result<(), Fault> {
        let rows: Vec<&[u8]> = indexes.iter().map(|&index| self.rows[index]).collect();
        // The most rows sent at once. It follows the distance between bad rows, so that few are sent many times.
        let mut stride = rows.len();
        let mut parts: Vec<Range<usize>> = Vec::new();
        parts.push(0..rows.len());
        while !self.queue.is_past_limit(self.refused.len())
            && let Some(Range { start, mut end }) = parts.pop()
        {
            if end - start > stride {
                parts.push(start + stride..end);
                end = start + stride;
            }
            if start == end {
                continue;
            }
            match self.bulk.insert(&rows[start..end]).await {
                Ok(()) if end - start == stride => stride *= 2,
                Ok(()) => {}
                Err(fault) if !fault.blames_rows() => return Err(fault),
                Err(fault) if end - start == 1 => self.refused.push((indexes[start], fault)),
                Err(fault) => {
                    let half = (end - start) / 2;
                    match fault.row.filter(|&row| row < end - start) {
                        Some(row) => {
                            parts.extend([start + row + 1..end, start + row..start + row + 1, start..start + row])
                        }
                        None => parts.extend([start + half..end, start..start + half]),
                    }
                    stride = fault.row.map_or(half, |row| 2 * row).max(MIN_STRIDE);
                }
            }
        }
        Ok(())
    }
}
