//! Where records go: tables in PostgreSQL, MySQL and SQLite, and files, behind one set of traits.

mod crash;
mod file;
mod ledger;
mod load;
pub mod mapping;
mod mysql;
mod open;
mod postgres;
mod sqlite;
mod table;

pub use crash::{FILE_CRASH_POINTS, TABLE_CRASH_POINTS, crash_point};
pub use file::FileTarget;
pub use ledger::*;
pub use load::*;
pub use open::Targets;
