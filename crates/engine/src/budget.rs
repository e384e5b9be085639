//! One memory budget for all of a process's runs.
//!
//! A channel reserves its whole working set before it opens, so none waits for memory while it holds a part of a
//! record. A record larger than a working set goes into its load's [`LargeRecordRoom`]. A stalled
//! attempt's reservations go back to the budget, and it queues for them again when it moves.

use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio_util::task::AbortOnDropHandle;

use crate::{Awaited, Waits};

const GRAIN: usize = 1024;
/// The default budget, which is sized for one run.
pub const DEFAULT_MEMORY_BUDGET: usize = 64 << 20;

#[derive(Clone)]
pub(crate) struct Budget {
    grains: usize,
    free: Arc<Semaphore>,
}

/// Memory that is given back when this is dropped.
pub(crate) struct Reservation {
    _holder: AbortOnDropHandle<()>,
}

/// Room for one record that is larger than a channel's working set, shared by the channels that feed one load.
///
/// It is the last lock that a run takes, after the target's. Its holder waits for its source and for its own load, so
/// sharing it between loads would let one stall the others, or deadlock with them over a lock in the target.
#[derive(Clone, Default)]
pub struct LargeRecordRoom(Arc<Mutex<()>>);

/// The right to hold a large record.
pub type LargeRecordPermit = OwnedMutexGuard<()>;

impl LargeRecordRoom {
    pub async fn enter(&self) -> LargeRecordPermit {
        self.0.clone().lock_owned().await
    }
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        let grains = (bytes / GRAIN).clamp(1, u32::MAX as usize);
        Self { grains, free: Arc::new(Semaphore::new(grains)) }
    }

    /// For what a run can't do without. It waits in line, and gets the whole budget if it asks for more.
    pub async fn reserve(&self, bytes: usize, waits: &Waits) -> Reservation {
        let grains = bytes.div_ceil(GRAIN).min(self.grains) as u32;
        let permit = waits.during(Awaited::Memory, self.free.clone().acquire_many_owned(grains)).await;
        self.hold(permit.ok(), grains, waits)
    }

    /// For a further channel. These get only a share of what is free, so that one wide run leaves room for others.
    pub fn reserve_spare(&self, bytes: usize, waits: &Waits) -> Option<Reservation> {
        let grains = bytes.div_ceil(GRAIN);
        let kept_for_others = self.grains.saturating_sub(DEFAULT_MEMORY_BUDGET / GRAIN) / 2;
        if self.free.available_permits() < grains + kept_for_others {
            return None;
        }
        let permit = self.free.clone().try_acquire_many_owned(grains as u32).ok()?;
        Some(self.hold(Some(permit), grains as u32, waits))
    }

    fn hold(&self, mut permit: Option<OwnedSemaphorePermit>, grains: u32, waits: &Waits) -> Reservation {
        let free = self.free.clone();
        let waits = waits.clone();
        let holding = async move {
            loop {
                let mut stall = waits.stall_other_than(None).await;
                drop(permit.take());
                while stall.is_some() {
                    stall = waits.stall_other_than(stall).await;
                }
                let _missing = waits.miss_reservation();
                tokio::select! {
                    acquired = free.clone().acquire_many_owned(grains) => permit = acquired.ok(),
                    _ = waits.stall_other_than(None) => {}
                }
            }
        };
        Reservation { _holder: AbortOnDropHandle::new(tokio::spawn(holding)) }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::FutureExt;
    use tokio::time::{sleep, timeout};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn a_wide_run_leaves_room_for_the_first_channels_of_others() {
        let budget = Budget::new(512 << 20);
        let waits = &Waits::default();
        let spare: Vec<_> = std::iter::from_fn(|| budget.reserve_spare(16 << 20, waits)).collect();
        assert_eq!(spare.len(), 18);
        let first = timeout(SECOND, budget.reserve(200 << 20, waits)).await.unwrap();
        assert!(timeout(SECOND, budget.reserve(usize::MAX, &Waits::default())).await.is_err());
        drop((spare, first));
        assert!(timeout(SECOND, budget.reserve(usize::MAX, waits)).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_stalled_run_lends_its_memory_and_is_slowed_until_it_is_back() {
        let budget = Budget::new(1 << 20);
        let stalled = Waits::default();
        let _memory = budget.reserve(1 << 20, &stalled).await;
        let waiting = stalled.begin(Awaited::Data);
        let borrowed = timeout(SECOND, budget.reserve(1 << 20, &Waits::default())).await.unwrap();
        drop(waiting);
        sleep(SECOND).await;
        assert!(stalled.pace().now_or_never().is_none());
        drop(borrowed);
        sleep(SECOND).await;
        assert!(stalled.pace().now_or_never().is_some());
        assert!(timeout(SECOND, budget.reserve(1, &Waits::default())).await.is_err());
    }
}
