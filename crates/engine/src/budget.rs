//! One memory budget for all of a process's runs.
//!
//! A channel reserves its whole working set before it opens, so none waits for memory while it holds a part of a
//! record. A record larger than a working set goes into its load's [`LargeRecordRoom`].

use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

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
    _grains: Option<OwnedSemaphorePermit>,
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
    pub async fn reserve(&self, bytes: usize) -> Reservation {
        let grains = bytes.div_ceil(GRAIN).min(self.grains) as u32;
        Reservation { _grains: self.free.clone().acquire_many_owned(grains).await.ok() }
    }

    /// For a further channel. These get only a share of what is free, so that one wide run leaves room for others.
    pub fn reserve_spare(&self, bytes: usize) -> Option<Reservation> {
        let grains = bytes.div_ceil(GRAIN);
        let kept_for_others = self.grains.saturating_sub(DEFAULT_MEMORY_BUDGET / GRAIN) / 2;
        if self.free.available_permits() < grains + kept_for_others {
            return None;
        }
        let permit = self.free.clone().try_acquire_many_owned(grains as u32).ok()?;
        Some(Reservation { _grains: Some(permit) })
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_wide_run_leaves_room_for_the_first_channels_of_others() {
        let budget = Budget::new(512 << 20);
        let spare: Vec<_> = std::iter::from_fn(|| budget.reserve_spare(16 << 20)).collect();
        assert_eq!(spare.len(), 18);
        let first = budget.reserve(200 << 20).now_or_never();
        assert!(first.is_some());
        assert!(budget.reserve(usize::MAX).now_or_never().is_none());
        drop((spare, first));
        assert!(budget.reserve(usize::MAX).now_or_never().is_some());
    }
}
