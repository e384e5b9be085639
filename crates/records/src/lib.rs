//! Bytes to typed records, with no I/O.
//!
//! A [`Format`] is a job's reader, compiled once. A [`Cutter`] takes one file's bytes in order, decodes them, finds
//! every field in a single pass and hands out [`Block`]s of whole records. Blocks are independent, so any thread can
//! convert one, through the target's [`Encoder`], into a [`Batch`] of wire bytes and dirty records.

mod batch;
mod block;
mod cleanup;
mod cut;
mod format;
mod guess;
mod schema;
mod split;
mod table;
mod value;

pub use batch::{Batch, Encoder, Refusal};
pub use block::{Block, BlockSize};
pub use cut::Cutter;
pub use format::Format;
pub use guess::{End, guess};
pub use schema::{Field, Schema};
pub use split::InstructionSet;
pub use table::TableColumns;
pub use value::{DateValue, Decimal, Notation, Total, Value};
