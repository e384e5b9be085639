//! File formats: bytes to blocks of records, and back.
//!
//! A [`Format`] is a job's reader, compiled once. An [`InputFormat`] gives a [`Cutter`] for each file, which takes its
//! bytes in order and hands out blocks of whole records.
//!
//! Formats made of lines share one path. `split` finds records and their fields, `sort` tells data from titles, headers
//! and footers, `layout` says which field each column takes, and `block` converts.

mod block;
mod cleanup;
mod delimited;
mod format;
mod guess;
mod input;
mod layout;
mod output;
mod reread;
mod sort;
mod split;

pub use delimited::Delimited;
pub use format::Format;
pub use guess::{End, guess};
pub use input::{Cutter, InputFormat, LoneRecord, Summary};
pub use output::{OutputColumn, OutputFormat, OutputPlan, Part, Parts, Sink, output_format};
pub use split::InstructionSet;
