//! The two workflows. Their inputs, and those of their activities, are all that Temporal's history holds.
//!
//! A daemon that restarts replays the workflows that are open, so their names, their JSON and the order of their
//! activities are a stored format.

use std::collections::VecDeque;
use std::time::Duration;

use futures::future::select_all;
use longshore_model::PartEnd;
use longshore_runner::Parts;
use longshore_store::Lease;
use serde::{Deserialize, Serialize};
use temporalio_client::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use crate::activities::{PartId, Tasks};

/// Temporal demands a limit. The real ones are the heartbeat and the job's `limits.timeout`.
const MAX_ACTIVITY_TIME: Duration = Duration::from_secs(365 * 24 * 3600);
/// By then other workers have closed the connections that they kept, which count against a server's limit.
const IDLE_CONNECTIONS_CLOSE: Duration = Duration::from_secs(5);

/// Where an activity goes, and how long its worker may be silent.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub queue: String,
    pub heartbeat_timeout: Duration,
}

impl Route {
    /// One try: retries are the daemon's, which counts them against the job's `retry`.
    fn options(&self) -> ActivityOptions {
        ActivityOptions::with_start_to_close_timeout(MAX_ACTIVITY_TIME)
            .task_queue(self.queue.clone())
            .heartbeat_timeout(self.heartbeat_timeout)
            .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
            .build()
    }
}

#[derive(Serialize, Deserialize)]
pub struct StepWorkflowInput {
    #[serde(rename = "turn")]
    pub lease: Lease,
    pub route: Route,
}

/// One step of a run. It fails as soon as any of its workers is lost, and the daemon then ends the step.
#[workflow]
#[derive(Default)]
pub struct StepWorkflow;

#[workflow_methods]
impl StepWorkflow {
    #[run(name = "turn")]
    pub async fn run(context: &mut WorkflowContext<Self>, input: StepWorkflowInput) -> WorkflowResult<()> {
        let StepWorkflowInput { lease, route } = input;
        let begun = context.execute_activity(Tasks::begin, lease.clone(), route.options()).await?;
        let Some(Parts { count, mut channels }) = begun else { return Ok(()) };
        let (mut waiting, mut loading) = (VecDeque::from_iter(0..count), Vec::new());
        let mut tried_again = None;
        loop {
            while loading.len() < channels as usize
                && let Some(number) = waiting.pop_front()
            {
                let part = PartId { lease: lease.clone(), number };
                let load = context.execute_activity(Tasks::load_part, part, route.options());
                loading.push(Box::pin(async move { (number, load.await) }));
            }
            if loading.is_empty() {
                break;
            }
            // It polls in the order of the list, so a replay takes the same way.
            let ((number, end), _, others) = select_all(loading).await;
            loading = others;
            match end? {
                PartEnd::GoOn => {}
                // A server may allow fewer connections than the job has channels.
                PartEnd::Unopened if channels > 1 => {
                    channels -= 1;
                    waiting.push_front(number);
                }
                PartEnd::Unopened if channels == 1 && tried_again != Some(number) => {
                    context.timer(IDLE_CONNECTIONS_CLOSE).await;
                    tried_again = Some(number);
                    waiting.push_front(number);
                }
                PartEnd::Unopened | PartEnd::Stop => channels = 0,
            }
        }
        Ok(context.execute_activity(Tasks::gather, lease, route.options()).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct InspectionInput {
    pub id: String,
    pub route: Route,
}

/// One connection test, listing, preview or guess. Someone waits for it, so it doesn't wait long for a worker.
#[workflow]
#[derive(Default)]
pub struct InspectionWorkflow;

#[workflow_methods]
impl InspectionWorkflow {
    #[run(name = "inspection")]
    pub async fn run(context: &mut WorkflowContext<Self>, input: InspectionInput) -> WorkflowResult<()> {
        let mut options = input.route.options();
        options.schedule_to_start_timeout = Some(input.route.heartbeat_timeout);
        Ok(context.execute_activity(Tasks::inspect, input.id, options).await?)
    }
}
