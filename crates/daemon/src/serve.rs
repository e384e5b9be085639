//! The daemon, put together. The API is served throughout; the scheduler, the dispatcher and the sweeps run only
//! while this daemon is the active one.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::future::BoxFuture;
use longshore_runner::Executor;
use longshore_store::{Clock, Leadership, Store};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::alerts::{Courier, Outbox};
use crate::config::Config;
use crate::dispatcher::Dispatcher;
use crate::open::{open_runner, open_store};
use crate::scheduler::Scheduler;
use crate::sweeps::{EVERY_MINUTE, EVERY_SECOND, EVERY_TEN_SECONDS, Sweeps};
use crate::tls::Identity;
use crate::{api, auth, connections};

const STANDBY_POLL: Duration = Duration::from_secs(1);
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a stop waits for requests under way, and then for the database's connections to close.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Daemon {
    config: Arc<Config>,
    store: Store,
    executor: Arc<dyn Executor>,
    /// How many steps the executor is given at once.
    slots: usize,
    courier: Arc<Courier>,
    identity: Option<Arc<Identity>>,
    leadership: Option<Leadership>,
}

/// Runs the daemon until SIGTERM or SIGINT.
pub fn serve(config: Config) -> BoxFuture<'static, anyhow::Result<()>> {
    Box::pin(async move {
        let shutdown = shutdown_on_signal()?;
        Daemon::open(config, Clock::system()).await?.listen(shutdown).await
    })
}

/// A token that SIGTERM or SIGINT cancels.
pub fn shutdown_on_signal() -> std::io::Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = CancellationToken::new();
    let on_signal = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        on_signal.cancel();
    });
    Ok(shutdown)
}

impl Daemon {
    /// Opens the state. It refuses a wrong key, a newer schema, and an SQLite database that another daemon has.
    pub async fn open(config: Config, clock: Clock) -> anyhow::Result<Self> {
        let identity = config.tls.as_ref().map(Identity::load).transpose()?.map(Arc::new);
        let store = open_store(&config, clock).await?;
        let leadership = store.try_lead().await?;
        let executor = Arc::new(open_runner(&config, store.clone())?);
        let slots = config.max_active_runs.get();
        let courier = Arc::new(Courier::new(store.clone(), &config)?);
        auth::bootstrap(&store, &config).await?;
        Ok(Self { config: Arc::new(config), store, executor, slots, courier, identity, leadership })
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Has runs and inspections done elsewhere than in this process.
    pub fn with_executor(self, executor: Arc<dyn Executor>, slots: usize) -> Self {
        Self { executor, slots, ..self }
    }

    /// Serves at the configured address.
    pub async fn listen(self, shutdown: CancellationToken) -> anyhow::Result<()> {
        let address = &self.config.listen;
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("can't listen on {address} (`listen`)"))?;
        self.serve(listener, shutdown).await
    }

    /// Serves until `shutdown`. Runs under way are then interrupted, and go on after the next start.
    pub async fn serve(mut self, listener: TcpListener, shutdown: CancellationToken) -> anyhow::Result<()> {
        let leadership = self.leadership.take();
        info!("listening on {}://{}", self.config.scheme(), listener.local_addr()?);
        tokio::try_join!(self.serve_api(listener, &shutdown), self.lead_or_stand_by(leadership, &shutdown))?;
        if timeout(STOP_TIMEOUT, self.store.close()).await.is_err() {
            warn!("the state database's connections did not close in time");
        }
        info!("stopped");
        Ok(())
    }

    async fn serve_api(&self, listener: TcpListener, shutdown: &CancellationToken) -> anyhow::Result<()> {
        let config = &self.config;
        let router = api::router(config, self.store.clone(), self.executor.inspector(), shutdown.clone());
        let server = async {
            match &self.identity {
                Some(identity) => {
                    connections::serve(listener, router, config, shutdown, |socket| identity.clone().accept(socket))
                        .await
                }
                None => connections::serve(listener, router, config, shutdown, |socket| ready(Ok(socket))).await,
            }
        };
        let out_of_time = async {
            shutdown.cancelled().await;
            sleep(STOP_TIMEOUT).await;
        };
        tokio::select! {
            () = server => Ok(()),
            () = out_of_time => Ok(()),
        }
    }

    async fn lead_or_stand_by(&self, mut held: Option<Leadership>, shutdown: &CancellationToken) -> anyhow::Result<()> {
        while !shutdown.is_cancelled() {
            match held.take() {
                Some(leadership) => self.lead(leadership, shutdown).await?,
                None => held = shutdown.run_until_cancelled(self.stand_by()).await,
            }
        }
        Ok(())
    }

    async fn stand_by(&self) -> Leadership {
        info!("standing by: this daemon takes over when no other is active");
        loop {
            sleep(STANDBY_POLL).await;
            match self.store.try_lead().await {
                Ok(Some(leadership)) => return leadership,
                Ok(None) => {}
                Err(error) => warn!("can't tell whether another daemon is active: {error}"),
            }
        }
    }

    /// Until `shutdown`, or until the lock is lost.
    async fn lead(&self, mut leadership: Leadership, shutdown: &CancellationToken) -> anyhow::Result<()> {
        info!("this daemon is the active one");
        let (term, sweeps) = (shutdown.child_token(), self.start_sweeps().await?);
        let dispatcher = Dispatcher::new(self.store.clone(), self.executor.clone(), self.slots);
        let end_of_term = async {
            if term.run_until_cancelled(leadership.lost()).await.is_some() {
                warn!("the state database's lock was lost; stepping down");
                term.cancel();
            }
            sweeps.stop().await
        };
        Ok(tokio::join!(dispatcher.run(term.clone()), end_of_term).1?)
    }

    async fn start_sweeps(&self) -> anyhow::Result<Sweeps> {
        let (mut sweeps, store) = (Sweeps::start().await?, &self.store);
        let scheduler = Scheduler::new(store.clone());
        // Queued runs collapse into the missed ones before they can start or be called late. The periodic sweep does the rest.
        timeout(CATCH_UP_TIMEOUT, scheduler.sweep()).await.ok();
        let trim = |scheduler: Arc<Scheduler>| async move { scheduler.trim_queues().await };
        sweeps.add("long queues", EVERY_MINUTE, scheduler.clone(), trim).await?;
        sweeps.add("due times", EVERY_SECOND, scheduler, |scheduler| async move { scheduler.sweep().await }).await?;
        sweeps.add("deadlines", EVERY_SECOND, store.clone(), alert_late_runs).await?;
        sweeps.add("deliveries", EVERY_SECOND, store.clone(), check_feeds).await?;
        let with_config = (store.clone(), self.config.clone());
        sweeps.add("calendars", EVERY_TEN_SECONDS, with_config.clone(), announce_ending_calendars).await?;
        let outbox = Outbox::new(self.courier.clone());
        sweeps.add("alerts", EVERY_SECOND, outbox, |outbox| async move { outbox.sweep().await }).await?;
        sweeps.add("old runs", EVERY_TEN_SECONDS, with_config, forget_old_runs).await?;
        Ok(sweeps)
    }
}

async fn alert_late_runs(store: Arc<Store>) -> longshore_store::Result<()> {
    while store.alert_late_runs().await? > 0 {}
    Ok(())
}

async fn check_feeds(store: Arc<Store>) -> longshore_store::Result<()> {
    while store.check_feeds().await? > 0 {}
    Ok(())
}

async fn announce_ending_calendars(state: Arc<(Store, Arc<Config>)>) -> longshore_store::Result<()> {
    let (store, config) = &*state;
    store.announce_ending_calendars(config.smtp.is_some()).await
}

async fn forget_old_runs(state: Arc<(Store, Arc<Config>)>) -> longshore_store::Result<()> {
    let (store, config) = &*state;
    let now = store.now();
    while store.forget_before(now - config.retention.0).await? > 0 {}
    while store.forget_empty_runs_before(now - config.empty_run_retention.0).await? > 0 {}
    while store.forget_audit_before(now - config.audit_retention.0).await? > 0 {}
    Ok(())
}
