//! The seam for formats that can be read only from a whole file, because their index is at its end.
//!
//! Such a format runs on the file's own thread, and may block. It turns each of the file's tables into text, which an
//! [`InputFormat`] then cuts like any other. So the ledger, the limits and the budgets need to know nothing of it.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::sync::Arc;

use longshore_model::{ErrorCode, Reader, ReaderFormat};

use crate::InputFormat;

/// Text is handed on once there is this much of it.
pub(crate) const TEXT_BYTES: usize = 128 << 10;
pub(crate) const USUAL_STACK_BYTES: usize = 2 << 20;

pub trait SeekingFormat: Sync {
    fn key(&self) -> ReaderFormat;

    /// Ends a sentence such as "the file is …".
    fn description(&self) -> &'static str;

    /// Whether a file that starts with these bytes is of this format. No text may be taken for one.
    fn recognises(&self, head: &[u8]) -> bool;

    /// Whether a zip that has an entry of this name is a file of this format, and no archive.
    fn owns_entry(&self, _name: &str) -> bool {
        false
    }

    /// The stack that reading this file may take.
    fn stack_bytes(&self, _file: &File) -> usize {
        USUAL_STACK_BYTES
    }

    /// `name` is for messages. An error that wraps a [`longshore_model::Error`] is reported as it is, and any other as
    /// damage.
    fn read(&self, file: File, name: &str, reader: &Reader, tables: &mut dyn Tables) -> io::Result<()>;
}

/// What receives a file's tables.
pub trait Tables {
    /// Starts a table, which has a name unless it is the whole file. `format` reads its text.
    fn begin(&mut self, name: Option<&str>, format: Arc<dyn InputFormat>) -> io::Result<()>;

    /// The table's next text, and the share of the file that has been read with it.
    fn push(&mut self, text: Vec<u8>, share: f64) -> io::Result<()>;

    /// Refuses a file that says it unpacks to more than the reader allows.
    fn check_expansion(&self, unpacked_bytes: u64) -> io::Result<()>;

    /// Tells of the tables that the file has, where a reader must choose among them.
    fn offer(&mut self, _names: Vec<String>) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn refusal(name: &str, why: impl Display) -> io::Error {
    io::Error::other(ErrorCode::BadFile.because(format!("{name} {why}")))
}
