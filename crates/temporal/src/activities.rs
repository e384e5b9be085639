//! What a worker does. Each activity is one call of the runner, with a heartbeat beside it.

use std::sync::Arc;
use std::time::Duration;

use longshore_model::{PartEnd, Result};
use longshore_runner::{Parts, Runner};
use longshore_store::{Lease, Store};
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{error, info};

use crate::inspector::answer;

/// How often the SDK is told that an activity lives. It passes only some of these on.
const HEARTBEAT: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub struct PartId {
    #[serde(rename = "turn")]
    pub lease: Lease,
    pub number: u32,
}

#[derive(Clone)]
pub struct Tasks {
    pub store: Store,
    pub runner: Runner,
}

#[activities]
impl Tasks {
    #[activity(name = "begin")]
    pub async fn begin(
        self: Arc<Self>,
        context: ActivityContext,
        lease: Lease,
    ) -> Result<Option<Parts>, ActivityError> {
        info!(run = %lease.run, "executing a step");
        with_heartbeat(&context, |stop| self.runner.accept_offer(&lease, stop)).await
    }

    #[activity(name = "load-part")]
    pub async fn load_part(self: Arc<Self>, context: ActivityContext, part: PartId) -> Result<PartEnd, ActivityError> {
        info!(run = %part.lease.run, "loading part {}", part.number);
        let end = with_heartbeat(&context, |stop| self.runner.load_part(&part.lease, part.number, stop)).await;
        info!(run = %part.lease.run, "through with part {}", part.number);
        end
    }

    #[activity(name = "gather")]
    pub async fn gather(self: Arc<Self>, context: ActivityContext, lease: Lease) -> Result<(), ActivityError> {
        with_heartbeat(&context, |stop| self.runner.gather(&lease, stop)).await
    }

    #[activity(name = "inspect")]
    pub async fn inspect(self: Arc<Self>, context: ActivityContext, id: String) -> Result<(), ActivityError> {
        let answering = answer(&self.store, &self.runner, &id);
        with_heartbeat(&context, |stop| async move {
            stop.run_until_cancelled(answering).await.unwrap_or(Ok(())).map_err(Into::into)
        })
        .await
    }
}

/// `work` is told to stop when the worker's drain runs out, or when Temporal has given the activity up. A user's
/// cancel doesn't come this way: the runner reads it from the store, which is faster.
async fn with_heartbeat<T, F: Future<Output = Result<T>>>(
    context: &ActivityContext,
    work: impl FnOnce(CancellationToken) -> F,
) -> Result<T, ActivityError> {
    let stop = CancellationToken::new();
    let mut work = Box::pin(work(stop.clone()));
    let result = loop {
        tokio::select! {
            result = &mut work => break result,
            () = context.cancelled(), if !stop.is_cancelled() => stop.cancel(),
            () = sleep(HEARTBEAT) => context.record_heartbeat(()).await?,
        }
    };
    result.map_err(|failure| {
        // A database's message may quote a value, so it stays out of the history.
        error!("a task broke off: {}", failure.message);
        anyhow::anyhow!("the worker could not use the state database; its log says why").into()
    })
}
