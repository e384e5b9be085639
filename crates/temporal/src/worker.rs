//! `longshore worker`: takes one group's runs and inspections.

use std::time::Duration;

use anyhow::Context;
use futures::future::try_join;
use longshore_runner::Runner;
use longshore_store::Store;
use temporalio_sdk::WorkerOptions;
use temporalio_sdk::runtime::PollerBehavior;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::Link;
use crate::activities::Tasks;
use crate::poller::{poll, this_build};

const INSPECTIONS_AT_ONCE: usize = 32;
/// Temporal gives a task to any open poll, even a frozen worker's, so there are few.
const OPEN_POLLS: usize = 2;
/// A worker is given up only after it has missed several heartbeats.
const HEARTBEATS_PER_TIMEOUT: u32 = 5;
/// How long after the drain a worker still tries to tell Temporal how its tasks ended.
const REPORT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Worker {
    pub link: Link,
    pub store: Store,
    pub runner: Runner,
    pub group: String,
    /// How many runs and parts of runs it loads at once.
    pub slots: usize,
}

impl Worker {
    /// After `shutdown` it takes nothing new. What it has not finished by `drain_timeout` is interrupted, and goes on
    /// at another worker.
    pub async fn run(self, shutdown: CancellationToken) -> anyhow::Result<()> {
        let (group, drain) = (&self.group, self.link.config.drain_timeout);
        info!("working for the group `{group}`, with {} slots", self.slots);
        let runs = self.take(self.link.run_queue(group), self.slots, &shutdown);
        let inspections = self.take(self.link.inspection_queue(group), INSPECTIONS_AT_ONCE, &shutdown);
        let out_of_time = async {
            shutdown.cancelled().await;
            info!("draining: finishing what is under way, for at most {drain}");
            sleep(drain.0 + REPORT_TIMEOUT).await;
        };
        tokio::select! {
            ended = try_join(runs, inspections) => ended.map(|_| ())?,
            () = out_of_time => warn!("Temporal did not answer in time"),
        }
        info!("stopped");
        Ok(())
    }

    async fn take(&self, queue: String, slots: usize, shutdown: &CancellationToken) -> anyhow::Result<()> {
        let activities = Tasks { store: self.store.clone(), runner: self.runner.clone() };
        let config = self.link.config.clone();
        let options = move || {
            let supplier = || FixedSizeSlotSupplier::new(slots);
            let tuner = TunerHolder::builder()
                .activity_task_slot_supplier(supplier())
                .workflow_task_slot_supplier(supplier())
                .local_activity_task_slot_supplier(supplier())
                .nexus_task_slot_supplier(supplier());
            Ok(WorkerOptions::new(queue)
                .register_activities(activities)
                .deployment_options(this_build())
                .tuner(tuner.build())
                .max_cached_workflows(0)
                .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(OPEN_POLLS))
                .max_heartbeat_throttle_interval(config.heartbeat_timeout.0 / HEARTBEATS_PER_TIMEOUT)
                .graceful_shutdown_period(config.drain_timeout.0)
                .build())
        };
        poll(self.link.client.clone(), options, shutdown.clone()).await.context("can't take work from Temporal")
    }
}
