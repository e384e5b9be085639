//! An executor and its workers, on task queues of their own.

use std::sync::{Arc, LazyLock};

use longshore_daemon::config::TemporalConfig;
use longshore_model::{Run, Span};
use longshore_runner::{EngineSettings, Executor, Runner};
use longshore_store::{Lease, new_id};
use longshore_temporal::{Link, TemporalExecutor, Worker};
use longshore_testkit::Temporal;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::state::State;

pub const DIRTY_RECORDS_KEPT: usize = 25;

pub fn config() -> TemporalConfig {
    static SERVER: LazyLock<Temporal> = LazyLock::new(Temporal::start);
    let (address, drain_timeout) = (SERVER.address(), Span::from_secs(1));
    TemporalConfig { address, task_queue: new_id(), drain_timeout, ..TemporalConfig::default() }
}

pub struct Fleet {
    pub executor: Arc<dyn Executor>,
    config: TemporalConfig,
}

impl Fleet {
    pub async fn new(state: &State) -> Self {
        Self::with_config(state, config()).await
    }

    pub async fn with_config(state: &State, config: TemporalConfig) -> Self {
        let link = Link::connect(&config).await.unwrap();
        Self { executor: Arc::new(TemporalExecutor::start(link, state.store.clone())), config }
    }

    /// It has its own connections, and works until the token is cancelled.
    pub async fn add_worker(&self, state: &State, group: &str, slots: usize) -> CancellationToken {
        let (link, store) = (Link::connect(&self.config).await.unwrap(), state.reopen().await);
        let settings = EngineSettings { dirty_records_kept: DIRTY_RECORDS_KEPT, ..EngineSettings::default() };
        let worker = Worker { link, runner: Runner::new(store.clone(), settings), store, group: group.into(), slots };
        let shutdown = CancellationToken::new();
        tokio::spawn(worker.run(shutdown.clone()));
        shutdown
    }

    /// Offers the one step that is due, as the dispatcher would.
    pub async fn offer(&self) -> (Lease, JoinHandle<()>) {
        let [lease] = <[Lease; 1]>::try_from(self.executor.lease_steps(10).await.unwrap()).unwrap();
        let (executor, offered) = (self.executor.clone(), lease.clone());
        (lease, tokio::spawn(async move { executor.execute(&offered, CancellationToken::new()).await.unwrap() }))
    }

    pub async fn take_step(&self, state: &State) -> Run {
        let (lease, task) = self.offer().await;
        task.await.unwrap();
        state.run(&lease.run).await
    }
}
