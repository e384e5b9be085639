//! The engine and the store joined: drives a run to its end.
//!
//! [`Runner`] executes one step of a run that the state database holds, in the daemon or in another process.
//! [`Foreground`] executes all the steps of one run with no daemon. Both use the same step driver and state machine.

mod connectors;
mod executor;
mod foreground;
mod journal;
#[cfg(test)]
mod journal_suite;
mod ledger;
#[cfg(test)]
mod ledger_suite;
mod run_log;
#[cfg(test)]
#[allow(unused_imports, unused_macros)]
#[path = "../../store/tests/it/state.rs"]
mod state;
mod step;
mod stored_step;
mod worker;
mod zone;

use std::sync::Arc;

pub use connectors::{Connectors, EngineSettings};
pub use executor::{Executor, Inspector};
pub use foreground::{Foreground, Report, foreground_connectors, search_foreground_files};
use longshore_engine::Engine;
use longshore_store::Store;
pub use run_log::run_log_layer;
pub use worker::Parts;
pub use zone::machine_timezone;

/// Does the work of runs and inspections in this process.
#[derive(Clone)]
pub struct Runner {
    store: Store,
    connectors: Connectors,
    engine: Engine,
    dirty_records_kept: usize,
}

impl Runner {
    pub fn new(store: Store, settings: EngineSettings) -> Self {
        let dirty_records_kept = settings.dirty_records_kept;
        let connectors = Connectors::new(settings, Arc::new(journal::StoredHostKeys(store.clone())));
        Self { store, engine: connectors.new_engine(), connectors, dirty_records_kept }
    }
}
