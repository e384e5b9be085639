//! A worker's side of a step. One worker accepts the offer, and either ends the step or partitions its files. Any
//! workers then load the parts, and one gathers their results.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use longshore_engine::{Division, Pace, Part, PartReport};
use longshore_model::{Outcome, PartEnd, Rate, Result};
use longshore_store::{Lease, Store};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::Runner;

/// The parts of a partitioned step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parts {
    /// They are numbered from 0.
    pub count: u32,
    /// How many may load at once.
    pub channels: u32,
}

impl Runner {
    /// `None` means that there is no more to do: the step has ended here, or another worker has it.
    pub async fn accept_offer(&self, lease: &Lease, stop: CancellationToken) -> Result<Option<Parts>> {
        if !self.store.accept_offer(lease).await? {
            return Ok(None);
        }
        let Some(step) = self.open_step(lease, None, stop).await? else { return Ok(None) };
        if !step.is_loading() {
            return step.execute(&self.engine).await.map(|()| None);
        }
        let dividing = async { self.engine.divide(step.loading_attempt()?).await };
        let Division { partitioning, parts } = match step.supervise(dividing).await.flatten() {
            Ok(division) => division,
            Err(outcome) => return step.end(outcome).await.map(|()| None),
        };
        let counts = step.progress.counts();
        let is_current = self.store.partition(lease, &partitioning, &parts, counts, &step.log.take()).await?;
        Ok(is_current.then_some(Parts { count: parts.len() as u32, channels: partitioning.channels }))
    }

    pub async fn load_part(&self, lease: &Lease, number: u32, stop: CancellationToken) -> Result<PartEnd> {
        let Some(step) = self.open_step(lease, Some(number), stop).await? else { return Ok(PartEnd::Stop) };
        let Some((partitioning, files)) = self.store.part(&lease.run, number).await? else { return Ok(PartEnd::Stop) };
        let pace = Arc::new(StoredPace { store: self.store.clone(), run: lease.run.clone() });
        let loading = async {
            let part = Part { partitioning, files: files.clone(), pace };
            self.engine.load_part(step.loading_attempt()?, part).await
        };
        let loaded = step.supervise(loading).await.flatten();
        let report = loaded.unwrap_or_else(|outcome| PartReport::halted(&files, outcome));
        let counts = Some(step.progress.counts());
        self.store.report_part(lease, number, counts, Some(&report.failures), &step.log.take()).await?;
        Ok(report.end)
    }

    /// Ends a step none of whose parts is loading any more.
    pub async fn gather(&self, lease: &Lease, stop: CancellationToken) -> Result<()> {
        let Some(step) = self.open_step(lease, None, stop).await? else { return Ok(()) };
        step.progress.set(step.input.machine.run.counts);
        let ended = self.store.part_failures(&lease.run).await?;
        let have_all_ended = ended.iter().all(Option::is_some);
        let failures: Vec<_> = ended.into_iter().flatten().flatten().collect();
        let gathering = async {
            // Parts are left out only after a failure. If one is missing without any, the step must not succeed.
            if failures.is_empty() && !have_all_ended {
                return Err(Outcome::Interrupted);
            }
            Ok(self.engine.gather(step.loading_attempt()?, failures).await)
        };
        let (Ok(outcome) | Err(outcome)) = step.supervise(gathering).await.flatten();
        step.end(outcome).await
    }
}

struct StoredPace {
    store: Store,
    run: String,
}

#[async_trait]
impl Pace for StoredPace {
    async fn book(&self, rate: Rate, time: Duration, slack: Duration) -> Result<Duration> {
        Ok(self.store.book(&self.run, rate, time, slack).await?)
    }
}
