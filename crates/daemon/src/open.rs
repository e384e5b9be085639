//! What a configuration gives to the daemon and to a worker alike.

use anyhow::Context;
use longshore_runner::{EngineSettings, Runner};
use longshore_store::{Clock, Location, Store};

use crate::config::Config;

pub async fn open_store(config: &Config, clock: Clock) -> anyhow::Result<Store> {
    let location = match &config.database_url {
        Some(url) => Location::from_url(url.expose())?,
        None => Location::Sqlite(config.state_file()),
    };
    Ok(Store::open(&location, &config.secret_key_file(), clock).await?)
}

pub fn open_runner(config: &Config, store: Store) -> anyhow::Result<Runner> {
    let settings = EngineSettings {
        memory_budget: config.memory_budget.as_u64().try_into()?,
        spool_dir: config.data_dir.join("spool"),
        dirty_records_kept: config.dirty_records_kept.try_into()?,
        local_roots: Some(config.local_roots()),
    };
    let own_root = if config.local_roots.is_none() { config.open_folders() } else { Vec::new() };
    for folder in own_root.iter().chain([&settings.spool_dir]) {
        std::fs::create_dir_all(folder).with_context(|| format!("can't make {} (`data_dir`)", folder.display()))?;
    }
    Ok(Runner::new(store, settings))
}
