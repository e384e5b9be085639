//! Reads job files: JSON, YAML or DataX's. Whatever is wrong in one is reported with its file, line and key.

mod document;
mod lines;
mod parameters;
mod set;

use std::fmt;
use std::path::{Path, PathBuf};

use clap::Args;
use longshore_model::{DataSource, Job, JobFile, Violation, from_json};
use serde_json::Value;

pub use self::document::{Document, Purpose};
pub use self::parameters::{Parameters, escape};
pub use self::set::FileSet;

/// What is wrong with a job file, one fault to a line.
#[derive(Debug)]
pub struct Invalid(pub Vec<String>);

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.join("; "))
    }
}

impl std::error::Error for Invalid {}

#[derive(Args)]
pub struct FileArguments {
    /// Job files (JSON or YAML), folders of them, or a DataX job file. Together they are one whole
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub parameters: Parameters,
}

impl FileArguments {
    pub fn load(&self, purpose: Purpose) -> Result<FileSet, Invalid> {
        FileSet::read(&self.files, &self.parameters, purpose)
    }
}

/// A job file that is valid in itself. Its jobs may name data sources that only a daemon has.
struct Loaded {
    /// With its parameters filled in.
    document: Document,
    file: JobFile,
}

/// One job with its two ends, and its time zone and calendar filled in.
pub struct Feed {
    pub job: Job,
    pub source: DataSource,
    pub target: DataSource,
}

impl Loaded {
    fn read(path: &Path, parameters: &Parameters, purpose: Purpose) -> Result<Self, Invalid> {
        let given = parameters.by_name();
        let mut document = Document::read(path, &given, purpose)?;
        let filled = parameters::fill(&mut document.value, &given).map_err(|faults| document.invalid(faults))?;
        let file = typed(&mut document.value, &filled).map_err(|fault| document.invalid([fault]))?;
        document.refuse_any(file.violations())?;
        Ok(Self { document, file })
    }
}

/// A parameter can only stand inside a string, so `"${PORT}"` becomes a number where the key wants one.
fn typed(value: &mut Value, filled: &[String]) -> Result<JobFile, Violation> {
    loop {
        let violation = match from_json(value) {
            Ok(file) => return Ok(file),
            Err(violation) => violation,
        };
        let place = value.pointer_mut(&violation.pointer).filter(|_| filled.contains(&violation.pointer));
        let Some(place) = place.filter(|_| violation.detail.starts_with("invalid type")) else { return Err(violation) };
        match place.as_str().map(serde_json::from_str) {
            Some(Ok(scalar @ (Value::Number(_) | Value::Bool(_)))) => *place = scalar,
            _ => return Err(violation),
        }
    }
}

/// A file's text without its byte order mark, or the rest of a sentence that starts with the file's name.
pub fn read_text(path: &Path) -> Result<String, String> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => Err("is not UTF-8; save it as UTF-8".into()),
        Err(error) => Err(format!("can't be read: {error}")),
    }
}
