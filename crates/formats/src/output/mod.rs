//! Output formats: rows to a file's bytes.
//!
//! The work has two halves. An [`Encoder`] turns each block into a [`Part`] on any core, and refuses the records that
//! the format can't hold. [`OutputFormat::write`] then joins the parts in order, on one thread, and refuses none.

mod binary;
mod excel;
mod parquet;
mod text;
mod verbatim;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use chrono_tz::Tz;
use longshore_model::{Error, ErrorCode, FileWriter, Result, WriterFormat};
use longshore_records::{Batch, Encoder, Field, Gathered, Refusal};

pub use self::verbatim::Verbatim;

/// One writer's format, for columns that are known.
pub trait OutputFormat: Send + Sync {
    /// One for each block.
    fn encoder(&self) -> Box<dyn Encoder>;

    /// The memory that `write` holds, if that is megabytes.
    fn held_bytes(&self) -> usize {
        0
    }

    /// Whether bytes come out while parts go in. If not, a connection to stream over would only stand idle.
    fn is_streamed(&self) -> bool {
        true
    }

    /// Writes one whole file. It blocks. An error of `parts` or `out` comes back as it is, and any other wraps an
    /// [`Error`].
    fn write(&self, parts: Parts<'_>, out: &mut dyn Sink) -> io::Result<()>;
}

/// What an [`OutputFormat`] is made from.
pub struct OutputPlan<'a> {
    /// With its dates filled in.
    pub writer: &'a FileWriter,
    /// Empty where every input is empty and only the input could have named them.
    pub columns: Vec<OutputColumn>,
    pub zone: Tz,
    pub spool_dir: &'a Path,
}

#[derive(Clone, Debug)]
pub struct OutputColumn {
    /// Where a row has its value.
    pub position: usize,
    /// Its name in the output.
    pub name: String,
    pub field: Field,
}

pub fn output_format(plan: &OutputPlan<'_>) -> Result<Box<dyn OutputFormat>> {
    let violations = plan.writer.name_violations();
    if !violations.is_empty() {
        return Err(violations.into_iter().map(|violation| violation.under("/writer")).collect::<Vec<_>>().into());
    }
    let format = match plan.writer.format() {
        WriterFormat::Auto | WriterFormat::Zip | WriterFormat::Csv | WriterFormat::Text => text::delimited(plan)?,
        WriterFormat::Fixed => text::fixed(plan)?,
        WriterFormat::Jsonl | WriterFormat::Json => text::json(plan)?,
        WriterFormat::Excel => Box::new(excel::Excel::new(plan)?),
        WriterFormat::Parquet => return Ok(Box::new(parquet::Parquet::new(plan)?)),
    };
    Ok(binary::with_hex(format, &plan.columns))
}

/// The rows of one block, as the format's own encoder left them.
pub struct Part {
    bytes: Vec<u8>,
    rows: usize,
    gathered: Option<Gathered>,
}

pub type Parts<'a> = &'a mut dyn Iterator<Item = io::Result<Part>>;

impl From<Batch> for Part {
    fn from(batch: Batch) -> Self {
        Self { rows: batch.len(), bytes: batch.bytes, gathered: batch.gathered }
    }
}

impl Part {
    /// Roughly: a batch has room for its rows, whether they are in its bytes or were gathered.
    pub fn held_bytes(&self) -> usize {
        size_of::<Self>() + self.bytes.capacity()
    }

    fn take_gathered<T: 'static>(&mut self) -> io::Result<Box<T>> {
        let gathered = self.gathered.take().and_then(|gathered| gathered.downcast().ok());
        gathered.ok_or_else(|| io::Error::other(ErrorCode::Internal.because("a block's encoder was not finished")))
    }
}

/// Where a file's bytes go.
pub trait Sink: Write + Send {
    /// As `write_all`, for a sink that can pass the buffer on without a copy.
    fn send(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        self.write_all(&bytes)
    }
}

impl Sink for Vec<u8> {}

impl OutputPlan<'_> {
    fn invalid(&self, problem: impl std::fmt::Display) -> Error {
        ErrorCode::InvalidConfig.because(format!("can't write {}: {problem}", self.writer.path))
    }

    /// For a format whose readers find a column by its name.
    fn check_names_differ(&self) -> Result<()> {
        let mut names = HashSet::new();
        match self.columns.iter().find(|column| !names.insert(&column.name)) {
            Some(OutputColumn { name, .. }) => {
                Err(self.invalid(format!("two columns are called `{name}`; rename one")))
            }
            None => Ok(()),
        }
    }

    /// The names to write first, with `header`.
    fn header(&self) -> Option<Vec<String>> {
        let own = || self.columns.iter().map(|column| column.name.clone()).collect();
        self.writer.header.then(|| self.writer.header_names.clone().unwrap_or_else(own))
    }
}

impl OutputColumn {
    #[cold]
    fn refusal(&self, reason: impl Into<String>) -> Refusal {
        Refusal::new(&self.field.name, reason)
    }

    /// For a format that holds only text.
    fn as_text<'a>(&self, bytes: &'a [u8]) -> Result<&'a str, Refusal> {
        let reason = "holds bytes that are not text; encode them as hex or Base64 first, or write Parquet";
        str::from_utf8(bytes).map_err(|_| self.refusal(reason))
    }
}
