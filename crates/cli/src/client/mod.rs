//! The commands that are clients of a daemon's REST API.

mod api;
pub mod apply;
pub mod audit;
pub mod export;
pub mod jobs;
pub mod launch;
pub mod logs;
pub mod replay;
pub mod runs;

use chrono::{DateTime, Utc};

pub use self::api::{Api, Connection, if_found};

/// On this machine's clock.
pub fn local_time(time: DateTime<Utc>) -> String {
    time.with_timezone(&longshore_runner::machine_timezone()).format("%Y-%m-%d %H:%M:%S").to_string()
}
