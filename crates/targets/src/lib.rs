//! Where records go: tables in PostgreSQL, MySQL and SQLite, and files, behind one set of traits.

mod crash;
mod file;
mod ledger;
mod load;
pub mod mapping;
mod open;
mod table;
mod typing;

pub use crash::{FILE_CRASH_POINTS, TABLE_CRASH_POINTS, crash_point};
pub use file::FileTarget;
pub use ledger::*;
pub use load::*;
pub use open::Targets;
