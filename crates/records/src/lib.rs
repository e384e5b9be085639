//! Typed records, between a source and a target. There is no I/O here.
//!
//! A source hands out [`Block`]s of whole records. Blocks are independent, so any thread can convert one, through the
//! target's [`Encoder`], into a [`Batch`] of wire bytes and dirty records.

mod batch;
mod block;
mod schema;
mod table;
mod value;

pub use batch::{Advice, Batch, CopiedFile, Encoder, Gathered, Origin, Refusal};
pub use block::{Block, BlockSize};
pub use schema::{Detail, Field, Schema, header_key};
pub use table::TableColumns;
pub use value::{DateValue, Decimal, Fill, Notation, Total, Usual, Value, Window, Words, quote, trim};
