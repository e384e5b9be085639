//! Jobs, data sources, schedules and runs, with no I/O.
//!
//! The keys and defaults here are public: job files, the REST API and the state database all hold them, and their
//! doc comments generate `openapi.yaml`, the JSON Schema and the reference in the manual. Add keys; never rename one.

mod account;
mod attention;
mod commit;
mod compact;
mod date_format;
mod date_pattern;
mod error;
mod files;
mod inspect;
mod job;
mod ledger;
pub mod limits;
pub mod machine;
mod parse;
mod partition;
pub mod paths;
mod record_text;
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
pub use commit::*;
pub use date_format::*;
pub use date_pattern::*;
pub use error::*;
pub use files::*;
pub use inspect::*;
pub use job::*;
pub use ledger::*;
pub use parse::*;
pub use partition::*;
pub use record_text::*;
pub use run::*;
pub use scalars::*;
pub use schedule::*;
pub use schema::job_file_schema;
pub use secrets::*;
pub use source::*;
pub use source_kinds::*;
pub use template::*;
pub use timetable::Timetable;
