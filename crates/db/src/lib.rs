//! PostgreSQL, MySQL and SQLite as readers and targets both need them: logins, TLS, sessions, catalogues, quoting
//! and errors. Bulk loading is in `targets`.

mod database;
mod dialect;
mod fault;
mod interval_unit;
pub mod mysql;
mod open;
pub mod postgres;
mod sessions;
mod shape;
pub mod sqlite;
mod statements;
mod tls;
mod watchdog;

pub use database::{Database, Driver, Row, ServerInfo, Session};
pub use dialect::Dialect;
pub use fault::{Fault, FaultKind};
pub use interval_unit::Unit;
pub use mysql::JobZone;
pub use open::open;
pub use sessions::{Lease, Sessions};
pub use shape::{Clock, Column, Currency, Elements, Kind, Length, Table, TableName};
pub use statements::{Syntax, is_fragment, only_statement, statements};
pub use watchdog::Watchdog;
