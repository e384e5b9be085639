//! The REST API, the scheduler, the dispatcher and alerts.

mod alerts;
mod api;
pub mod auth;
pub mod config;
mod connections;
mod dispatcher;
pub mod launch;
mod logging;
mod metrics;
mod open;
mod scheduler;
mod serve;
mod sweeps;
mod tls;

pub use api::without_text_mark;
pub use logging::init_logging;
pub use longshore_store::Clock;
pub use open::{open_runner, open_store};
pub use scheduler::Scheduler;
pub use serve::{Daemon, serve, shutdown_on_signal};
