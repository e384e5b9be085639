//! Jobs, data sources, schedules and runs, with no I/O.
//!
//! The keys and defaults here are public: job files, the REST API and the state database all hold them, and their
//! doc comments generate `openapi.yaml`, the JSON Schema and the reference in the manual. Add keys; never rename one.

mod account;
mod attention;
mod audit;
mod calendar;
mod commit;
mod compact;
mod data_date;
mod date_format;
mod date_pattern;
mod error;
mod feed;
mod files;
mod hops;
mod inspect;
mod job;
mod ledger;
pub mod limits;
pub mod machine;
mod parse;
mod partition;
pub mod paths;
mod record_text;
mod replay;
mod run;
mod scalars;
mod schedule;
mod schema;
mod secrets;
mod source;
mod source_kinds;
mod template;
mod timetable;
mod validate;

pub use account::*;
pub use attention::*;
pub use audit::*;
pub use calendar::Calendar;
pub use commit::*;
pub use data_date::DataDateOffset;
pub use date_format::*;
pub use date_pattern::*;
pub use error::*;
pub use feed::*;
pub use files::*;
pub use hops::*;
pub use inspect::*;
pub use job::*;
pub use ledger::*;
pub use parse::*;
pub use partition::*;
pub use record_text::*;
pub use replay::*;
pub use run::*;
pub use scalars::*;
pub use schedule::*;
pub use schema::job_file_schema;
pub use secrets::*;
pub use source::*;
pub use source_kinds::*;
pub use template::*;
pub use timetable::Timetable;
pub use validate::find_cycle;
