//! Hands steps to the executor as slots come free.
//!
//! The store counts the slots and decides which run is next, and a waiting run is only a row with a time, so this
//! holds just the steps under way. The loop wakes when the store changes, a step ends or a wait is over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use longshore_model::{Outcome, Result};
use longshore_runner::Executor;
use longshore_store::{Lease, Store};
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

/// Changes made through a standby's API wake nothing here, so the store is looked at this often anyway.
const MAX_PAUSE: Duration = Duration::from_secs(1);
const RECOVER_EVERY: Duration = Duration::from_secs(60);
/// A step that takes longer than this to stop is left to the next start's recovery.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Dispatcher {
    store: Store,
    executor: Arc<dyn Executor>,
    slots: usize,
    tasks: JoinSet<Result<()>>,
    under_way: HashMap<task::Id, Lease>,
    recover_at: Instant,
}

impl Dispatcher {
    pub fn new(store: Store, executor: Arc<dyn Executor>, slots: usize) -> Self {
        Self { store, executor, slots, tasks: JoinSet::new(), under_way: HashMap::new(), recover_at: Instant::now() }
    }

    /// Until `stop`, which also interrupts the steps under way, unless workers have them.
    pub async fn run(mut self, stop: CancellationToken) {
        let mut changes = self.store.changes();
        while !stop.is_cancelled() {
            changes.mark_unchanged();
            let Some(dispatched) = stop.run_until_cancelled(self.dispatch(&stop)).await else { break };
            let pause = dispatched.unwrap_or_else(|error| {
                warn!("runs could not be dispatched: {}", error.message);
                self.recover_at = Instant::now();
                MAX_PAUSE
            });
            tokio::select! {
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = changes.changed() => {}
                () = sleep(pause) => {}
                () = stop.cancelled() => {}
            }
        }
        if self.executor.outlives_daemon() {
            return;
        }
        let all_stopped = async { while self.tasks.join_next().await.is_some() {} };
        if timeout(STOP_TIMEOUT, all_stopped).await.is_err() {
            warn!("some runs did not stop in time; they go on after the next start");
        }
    }

    /// Starts all that can start, and says how long to wait for the next.
    async fn dispatch(&mut self, stop: &CancellationToken) -> Result<Duration> {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.forget(ended);
        }
        if self.recover_at <= Instant::now() {
            self.recover(stop).await?;
        }
        let began = self.store.now();
        loop {
            let leases = self.executor.lease_steps(self.slots).await?;
            if leases.is_empty() {
                break;
            }
            leases.into_iter().for_each(|lease| self.execute(lease, stop));
        }
        let next = self.store.next_check_after(began).await?;
        Ok(next.map_or(MAX_PAUSE, |at| (at - self.store.now()).to_std().unwrap_or_default().min(MAX_PAUSE)))
    }

    fn execute(&mut self, lease: Lease, stop: &CancellationToken) {
        let stop = if self.executor.outlives_daemon() { CancellationToken::new() } else { stop.clone() };
        let executor = self.executor.clone();
        let handed = lease.clone();
        let task = self.tasks.spawn(async move { executor.execute(&handed, stop).await });
        self.under_way.insert(task.id(), lease);
    }

    fn forget(&mut self, ended: Result<(task::Id, Result<()>), JoinError>) {
        let (id, failure) = match ended {
            Ok((id, result)) => (id, result.err().map(|error| error.message)),
            Err(panic) => (panic.id(), Some(panic.to_string())),
        };
        if let Some((lease, failure)) = self.under_way.remove(&id).zip(failure) {
            error!(run = %lease.run, "a step broke off: {failure}");
            self.recover_at = Instant::now();
        }
    }

    /// Ends the steps that no task here is executing: those of a daemon that crashed, or of a task that broke off. Workers
    /// may still be at theirs, so those are followed again instead.
    async fn recover(&mut self, stop: &CancellationToken) -> Result<()> {
        for lease in self.store.open_leases().await? {
            if self.under_way.values().any(|ours| *ours == lease) {
                continue;
            }
            if self.executor.outlives_daemon() {
                self.execute(lease, stop);
            } else if let Some(run) = self.store.end_step(&lease, Outcome::Interrupted, None, &[]).await? {
                info!(job = %run.job, run = %run.id, "{}", run.summary());
            }
        }
        self.recover_at = Instant::now() + RECOVER_EVERY;
        Ok(())
    }
}
