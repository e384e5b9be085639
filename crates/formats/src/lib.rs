//! File formats: bytes to blocks of records, and back.
//!
//! A [`Format`] is a job's reader, compiled once. An [`InputFormat`] gives a [`Cutter`] for each file, which takes its
//! bytes in order and hands out blocks of whole records. A [`SeekingFormat`] first turns a whole file into such bytes.
//!
//! Formats made of lines share one path. `split` finds records and their fields, `sort` tells data from titles, headers
//! and footers, `layout` says which field each column takes, and `block` converts. Formats whose values have types of
//! their own share `rows`.

mod block;
mod catalogue;
mod cells;
mod cleanup;
mod column;
mod delimited;
mod excel;
mod fixed;
mod format;
mod guess;
mod input;
mod json;
mod layout;
mod output;
mod parquet;
mod reread;
mod rows;
mod seeking;
mod sort;
mod split;
mod typed;

pub use catalogue::{SEEKING_FORMATS, format_of_dirty_record, text_format};
pub use delimited::{Delimited, SheetRows};
pub use fixed::FixedWidth;
pub use format::Format;
pub use guess::{End, guess, guess_as};
pub use input::{Cutter, InputFormat, LoneRecord, Summary};
pub use json::{JsonArray, JsonLines};
pub use output::{OutputColumn, OutputFormat, OutputPlan, Part, Parts, Sink, Verbatim, output_format};
pub use seeking::{SeekingFormat, Tables};
pub use split::InstructionSet;
pub use typed::TypedRows;
