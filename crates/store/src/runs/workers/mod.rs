//! What only the Temporal executor uses: steps that wait for a worker, partitioned steps, and inspections.

mod inspections;
mod offers;
mod partitions;

pub(crate) use offers::withdraw_offers;
pub(super) use partitions::forget_partitioning;
