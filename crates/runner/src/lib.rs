//! The engine and the store joined: drives a run to its end.
//!
//! [`Runner`] takes one turn of a run that the state database holds, in the daemon or in another process.
//! [`Foreground`] takes all the turns of one run with no daemon. Both call the same engine and the same transitions.

mod attempt;
mod executor;
mod foreground;
mod journal;
mod ledger;
mod run_log;
mod turn;
mod worker;
mod zone;

use std::sync::Arc;

pub use executor::{Executor, Inspector, Placement};
pub use foreground::{Foreground, Report, foreground_engine, search_foreground_files};
use longshore_engine::{Engine, EngineSettings};
use longshore_store::Store;
pub use run_log::run_log_layer;
pub use worker::Parts;
pub use zone::machine_timezone;

/// Does the work of runs and inspections in this process.
#[derive(Clone)]
pub struct Runner {
    store: Store,
    engine: Engine,
    dirty_records_kept: usize,
}

impl Runner {
    pub fn new(store: Store, settings: EngineSettings) -> Self {
        let dirty_records_kept = settings.dirty_records_kept;
        let engine = Engine::new(settings, Arc::new(journal::StoredHostKeys(store.clone())));
        Self { store, engine, dirty_records_kept }
    }
}
