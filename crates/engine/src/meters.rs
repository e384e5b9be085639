//! What counts and paces the channels of one feed.

use std::sync::Arc;

use longshore_model::{Limits, Rate};
use longshore_records::BlockSize;

use crate::{Pace, Progress, Throttle};

pub struct Meters {
    pub progress: Arc<Progress>,
    pub byte_rate: Throttle,
    pub record_rate: Throttle,
    /// Small enough that `record_rate` passes blocks evenly.
    pub block_size: BlockSize,
}

impl Meters {
    pub fn new(limits: &Limits, progress: Arc<Progress>) -> Self {
        let record_rate = Throttle::new(limits.records_per_second);
        let block_size = BlockSize { records: record_rate.step(), ..BlockSize::default() };
        Self { progress, byte_rate: Throttle::new(limits.bytes_per_second), record_rate, block_size }
    }

    /// For one of so many channels, in different processes, that keep to the run's rate limits together.
    pub(crate) fn shared(self, pace: &Arc<dyn Pace>, channels: u32) -> Self {
        let byte_rate = self.byte_rate.shared(pace.clone(), Rate::Bytes, channels);
        let record_rate = self.record_rate.shared(pace.clone(), Rate::Records, channels);
        let block_size = BlockSize { records: record_rate.step(), ..self.block_size };
        Self { byte_rate, record_rate, block_size, ..self }
    }
}
