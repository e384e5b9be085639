//! Where records go: tables in PostgreSQL, MySQL and SQLite, and files, behind the engine's `Target` trait.

mod crash;
mod file;
pub mod mapping;
mod open;
mod table;
mod typing;

pub use crash::{FILE_CRASH_POINTS, TABLE_CRASH_POINTS};
pub use file::FileTarget;
pub use open::Targets;
