//! What an attempt is waiting for. One that has got no further for a while is *stalled*: it says why, and gives up its
//! slot and its memory until it moves again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use longshore_model::{Job, WaitsFor};
use tokio::time::{Instant, sleep};

/// Longer than a round trip to the other side of the world.
const STALL_AFTER: Duration = Duration::from_millis(500);
pub(crate) const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Of several at once, the first is the one that is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    Memory,
    Connection,
    Data,
    Target,
}

impl Awaited {
    pub fn in_job(self, job: &Job) -> WaitsFor {
        match self {
            Self::Memory => WaitsFor::Memory,
            Self::Connection => WaitsFor::Connection { data_source: job.reader.data_source.clone() },
            Self::Data => WaitsFor::Data { data_source: job.reader.data_source.clone() },
            Self::Target => WaitsFor::Target { data_source: job.writer.data_source().to_owned() },
        }
    }
}

/// Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Waits(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    open: Vec<Awaited>,
    moved_at: Option<Instant>,
    /// Reservations that were given up in a stall, and are not yet back.
    missing_reservations: usize,
}

/// One wait, which lasts until this is dropped.
pub struct Waiting {
    waits: Waits,
    awaited: Awaited,
}

pub(crate) struct MissingReservation(Waits);

impl Waits {
    pub fn begin(&self, awaited: Awaited) -> Waiting {
        let mut state = self.state();
        state.open.push(awaited);
        state.moved_at = Some(Instant::now());
        Waiting { waits: self.clone(), awaited }
    }

    pub async fn during<T>(&self, awaited: Awaited, work: impl Future<Output = T>) -> T {
        let _waiting = self.begin(awaited);
        work.await
    }

    pub fn stall(&self) -> Option<Awaited> {
        let state = self.state();
        state.open.iter().copied().min().filter(|_| state.moved_at.is_some_and(|at| at.elapsed() >= STALL_AFTER))
    }

    /// Returns the stall once it is another than `known`.
    pub async fn stall_other_than(&self, known: Option<Awaited>) -> Option<Awaited> {
        loop {
            sleep(CHECK_INTERVAL).await;
            let stall = self.stall();
            if stall != known {
                return stall;
            }
        }
    }

    /// An attempt that works on one channel is not stalled, whatever its others wait for.
    pub(crate) fn note_progress(&self) {
        self.state().moved_at = Some(Instant::now());
    }

    pub(crate) fn miss_reservation(&self) -> MissingReservation {
        self.state().missing_reservations += 1;
        MissingReservation(self.clone())
    }

    /// Slows an attempt whose memory went to others while it was stalled. It must not stop altogether: it may hold a
    /// lock or a connection that they wait for.
    pub(crate) async fn pace(&self) {
        if self.state().missing_reservations > 0 {
            sleep(CHECK_INTERVAL).await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Waiting {
    /// The same wait, now that more is known of its cause.
    pub(crate) fn blame(&mut self, awaited: Awaited) {
        if let Some(open) = self.waits.state().open.iter_mut().find(|open| **open == self.awaited) {
            *open = awaited;
        }
        self.awaited = awaited;
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut state = self.waits.state();
        if let Some(position) = state.open.iter().position(|open| *open == self.awaited) {
            state.open.swap_remove(position);
        }
        state.moved_at = Some(Instant::now());
    }
}

impl Drop for MissingReservation {
    fn drop(&mut self) {
        self.0.state().missing_reservations -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_wait_with_no_progress_beside_it_is_a_stall() {
        let waits = Waits::default();
        sleep(STALL_AFTER).await;
        assert_eq!(waits.stall(), None);
        let target = waits.begin(Awaited::Target);
        let mut source = waits.begin(Awaited::Data);
        sleep(STALL_AFTER / 2).await;
        waits.note_progress();
        sleep(STALL_AFTER / 2).await;
        assert_eq!(waits.stall(), None);
        assert_eq!(waits.stall_other_than(None).await, Some(Awaited::Data));
        source.blame(Awaited::Connection);
        assert_eq!(waits.stall(), Some(Awaited::Connection));
        drop(source);
        assert_eq!(waits.stall_other_than(None).await, Some(Awaited::Target));
        drop(target);
        sleep(STALL_AFTER).await;
        assert_eq!(waits.stall(), None);
    }
}
