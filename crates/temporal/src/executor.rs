//! The daemon's side of a step: start its workflow, say what it waits for, and end it if its worker can't.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use longshore_model::machine::Activity;
use longshore_model::{Outcome, Result};
use longshore_runner::{Executor, Inspector};
use longshore_store::{Lease, Store};
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::{
    WorkflowGetResultOptions, WorkflowIdReusePolicy, WorkflowStartOptions, WorkflowTerminateOptions,
};
use temporalio_sdk::WorkerOptions;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::{debug, error, info, warn};

use crate::inspector::TemporalInspector;
use crate::link::Presence;
use crate::poller::{poll, this_build};
use crate::workflows::{InspectionWorkflow, Route, StepWorkflow, StepWorkflowInput};
use crate::{DEFAULT_GROUP, Link};

/// Between two reads of the store, and between two tries of Temporal.
const PAUSE: Duration = Duration::from_secs(1);

pub struct TemporalExecutor {
    link: Link,
    store: Store,
    closing: CancellationToken,
    workflows: TaskTracker,
}

impl TemporalExecutor {
    /// It runs the workflows, those of inspections too, until it is closed.
    pub fn start(link: Link, store: Store) -> Self {
        let (closing, workflows) = (CancellationToken::new(), TaskTracker::new());
        workflows.spawn(run_workflows(link.clone(), closing.clone()));
        workflows.close();
        Self { link, store, closing, workflows }
    }

    /// Leaves the open workflows to the next daemon.
    pub async fn close(&self) {
        self.closing.cancel();
        timeout(2 * PAUSE, self.workflows.wait()).await.ok();
    }

    /// Starts the step's workflow unless an earlier daemon has, and returns when it has ended in any way.
    async fn follow(&self, lease: &Lease, group: &str) {
        let (Link { client, config, .. }, id) = (&self.link, workflow_id(lease));
        let route = Route { queue: self.link.run_queue(group), heartbeat_timeout: config.heartbeat_timeout.0 };
        loop {
            let options = WorkflowStartOptions::new(self.link.workflow_queue(), id.clone());
            let options = options.id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate).build();
            let input = StepWorkflowInput { lease: lease.clone(), route: route.clone() };
            match client.start_workflow(StepWorkflow::run, input, options).await {
                Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => break,
                Err(error) => warn!(run = %lease.run, "Temporal has not taken the step yet: {error}"),
            }
            sleep(PAUSE).await;
        }
        let workflow = client.get_workflow_handle::<StepWorkflow>(id);
        loop {
            match workflow.get_result(WorkflowGetResultOptions::default()).await {
                Ok(()) => return,
                // The worker goes on meanwhile, and needs only the store to end its step.
                Err(WorkflowGetResultError::Rpc(status)) => debug!(run = %lease.run, "no word from Temporal: {status}"),
                Err(error) => {
                    warn!(run = %lease.run, "the step's worker was lost, or broke off: {error}");
                    // A step that no worker could accept is offered again at once.
                    return sleep(PAUSE).await;
                }
            }
            sleep(PAUSE).await;
        }
    }

    /// Keeps the run's `reason` true. Returns once the lease is stale, or a cancel has had its time to take effect.
    async fn watch(&self, lease: &Lease, group: &str) {
        let (mut shown, mut was_cancelled) = (None, false);
        let machine = || self.store.machine(lease);
        let only_resolves = matches!(machine().await, Ok(Some(machine)) if !machine.control.is_loading());
        loop {
            sleep(PAUSE).await;
            let control = match machine().await {
                // A run that only clears up after its end stays as it is.
                Ok(Some(machine)) if machine.run.state.has_ended() => continue,
                Ok(Some(machine)) => machine.control,
                Ok(None) => return,
                Err(_) => continue,
            };
            if !control.is_loading() && !only_resolves {
                if std::mem::replace(&mut was_cancelled, true) {
                    return;
                }
                continue;
            }
            let is_offered = control.activity == Activity::Offered;
            let reason = match self.link.presence(group).await {
                Presence::NoWorker => Some(Link::no_worker(group)),
                Presence::Workers if is_offered => Some(format!("no worker of the group `{group}` has a free slot")),
                Presence::Unknown if is_offered => Some(self.link.unreachable()),
                Presence::Workers | Presence::Unknown => None,
            };
            if reason != shown && self.store.explain(lease, reason.clone()).await.is_ok() {
                shown = reason;
            }
        }
    }

    /// Gives the workflow a moment to end by itself. One that is missed here does no harm: its activities find their
    /// lease stale.
    async fn dismiss(&self, lease: &Lease, following: impl Future<Output = ()>) {
        if timeout(PAUSE, following).await.is_err() {
            let workflow = self.link.client.get_workflow_handle::<StepWorkflow>(workflow_id(lease));
            timeout(PAUSE, workflow.terminate(WorkflowTerminateOptions::default())).await.ok();
        }
    }

    /// Ends the step, unless its worker has.
    async fn give_up(&self, lease: &Lease) -> Result<()> {
        if self.store.machine(lease).await?.is_some()
            && let Some(run) = self.store.end_step(lease, Outcome::Interrupted, None, &[]).await?
        {
            info!(job = %run.job, run = %run.id, "{}", run.summary());
        }
        Ok(())
    }
}

#[async_trait]
impl Executor for TemporalExecutor {
    async fn lease_steps(&self, slots: usize) -> Result<Vec<Lease>> {
        Ok(self.store.offer_steps(slots).await?)
    }

    async fn execute(&self, lease: &Lease, stop: CancellationToken) -> Result<()> {
        let group = self.store.group_of_run(&lease.run).await?.unwrap_or_else(|| DEFAULT_GROUP.to_owned());
        let mut following = Box::pin(self.follow(lease, &group));
        let has_ended = tokio::select! {
            () = &mut following => true,
            _ = stop.run_until_cancelled(self.watch(lease, &group)) => false,
        };
        self.give_up(lease).await?;
        if !has_ended {
            self.dismiss(lease, following).await;
        }
        Ok(())
    }

    fn outlives_daemon(&self) -> bool {
        true
    }

    fn inspector(&self) -> Arc<dyn Inspector> {
        Arc::new(TemporalInspector::new(self.link.clone(), self.store.clone()))
    }
}

fn workflow_id(lease: &Lease) -> String {
    format!("run/{}/{}", lease.run, lease.epoch)
}

async fn run_workflows(link: Link, shutdown: CancellationToken) {
    while !shutdown.is_cancelled() {
        let (queue, open_runs) = (link.workflow_queue(), link.config.max_open_runs.get());
        let options = move || {
            Ok(WorkerOptions::new(queue)
                .register_workflow::<StepWorkflow>()?
                .register_workflow::<InspectionWorkflow>()?
                .deployment_options(this_build())
                .max_cached_workflows(open_runs.max(1000))
                // After a restart, a workflow task waits this long for the old daemon before this one takes it.
                .sticky_queue_schedule_to_start_timeout(2 * PAUSE)
                .build())
        };
        if let Err(failure) = poll(link.client.clone(), options, shutdown.clone()).await {
            error!("workflows can't be run: {failure:#}");
            sleep(PAUSE).await;
        }
    }
}
