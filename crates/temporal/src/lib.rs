//! Workers on other machines, through Temporal.
//!
//! Temporal is the queue, and the judge of which workers are alive. It carries ids and nothing else: jobs, secrets,
//! progress, outcomes and cancels go through the state database, where the epoch fences off a worker that was given
//! up for dead. The daemon runs the workflows and workers run only activities, so a lost step is noticed even when
//! no worker is left.

mod activities;
mod executor;
mod inspector;
mod link;
mod poller;
mod worker;
mod workflows;

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
pub use executor::TemporalExecutor;
pub use link::Link;
use longshore_daemon::config::{Config, TemporalConfig};
use longshore_daemon::{Daemon, open_runner, open_store, shutdown_on_signal};
use longshore_model::Job;
use longshore_store::Clock;
pub use worker::Worker;

/// The group of jobs and of workers that name none.
pub const DEFAULT_GROUP: &str = "default";

/// Runs a daemon that hands its runs and inspections to workers, until SIGTERM or SIGINT.
pub async fn serve(config: Config) -> anyhow::Result<()> {
    let link = Link::connect(section_of(&config)?).await?;
    let (shutdown, daemon) = (shutdown_on_signal()?, Daemon::open(config, Clock::system()).await?);
    let slots = link.config.max_open_runs.get();
    let executor = Arc::new(TemporalExecutor::start(link, daemon.store().clone()));
    let served = daemon.with_executor(executor.clone(), slots).listen(shutdown).await;
    executor.close().await;
    served
}

/// Takes the work of `group` until SIGTERM or SIGINT, and then drains.
pub async fn work(config: Config, group: Option<String>) -> anyhow::Result<()> {
    let (temporal, group) = (section_of(&config)?, group.unwrap_or_else(|| DEFAULT_GROUP.to_owned()));
    if let Some(violation) = Job::group_violations(&group).first() {
        bail!("`--group` {}", violation.detail);
    }
    // Opening a new database would make a key, and lock the daemon out with it.
    let key_file = config.secret_key_file();
    ensure!(key_file.exists(), "there is no {}: copy the daemon's `secret_key_file` to there", key_file.display());
    let (link, store) = (Link::connect(temporal).await?, open_store(&config, Clock::system()).await?);
    let (runner, slots) = (open_runner(&config, store.clone())?, config.max_active_runs.get());
    Worker { link, store, runner, group, slots }.run(shutdown_on_signal()?).await
}

fn section_of(config: &Config) -> anyhow::Result<&TemporalConfig> {
    config
        .temporal
        .as_ref()
        .context("the configuration has no `[temporal]`: give a worker the daemon's, with `--config`")
}
