//! A job file as JSON, and the way back from its keys to the text that a person wrote.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longshore_datax::{Context, Note};
use longshore_model::Violation;
use serde_json::Value;

use super::lines::Lines;
use super::{Invalid, read_text};

/// What becomes of the file. Only DataX's files are read differently for each.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Use,
    /// The records of a `streamwriter` go to this file, to be printed.
    Run {
        stream_file: &'a Path,
    },
    /// Parameters with no value stay in the result.
    Import,
}

pub struct Document {
    pub value: Value,
    /// What differs from DataX, if the file is DataX's.
    pub notes: Vec<Note>,
    pub prints_records: bool,
    pub is_dry_run: bool,
    pub is_datax: bool,
    path: PathBuf,
    lines: Lines,
}

impl Document {
    pub fn read(path: &Path, given: &BTreeMap<String, String>, purpose: Purpose) -> Result<Self, Invalid> {
        let text = read_text(path).map_err(|problem| Invalid(vec![format!("{} {problem}", path.display())]))?;
        let mut document = Self {
            value: Value::Null,
            notes: Vec::new(),
            prints_records: false,
            is_dry_run: false,
            is_datax: longshore_datax::recognizes(&text),
            path: path.to_owned(),
            lines: Lines::of(&text),
        };
        let parsed = if document.is_datax { document.translate(&text, given, purpose) } else { document.parse(&text) };
        document.value = parsed.map_err(|fault| Invalid(vec![document.locate(&fault.pointer, &fault.detail)]))?;
        Ok(document)
    }

    fn parse(&self, text: &str) -> Result<Value, Violation> {
        if let Some(pointer) = self.lines.repeated.first().filter(|pointer| !pointer.is_empty()) {
            return Err(Violation::new(pointer, "is given twice"));
        }
        let is_yaml = self.path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let parsed = if !is_yaml && text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|error| format!("is not valid JSON: {error}"))
        } else {
            // `no` and `007` stay text, and no line is quoted in an error, since it may hold a password.
            let options = serde_saphyr::options! {
                strict_booleans: true,
                leading_zero_numbers_as_strings: true,
                with_snippet: false,
            };
            serde_saphyr::from_str_with_options(text, options).map_err(|error| format!("is not valid YAML: {error}"))
        };
        match parsed {
            Ok(Value::Object(members)) => Ok(members.into()),
            Ok(_) => Err(Violation::new("", "is not a job file: an object with `dataSources` and `jobs`")),
            Err(detail) => Err(Violation::new("", detail)),
        }
    }

    fn translate(
        &mut self,
        text: &str,
        given: &BTreeMap<String, String>,
        purpose: Purpose,
    ) -> Result<Value, Violation> {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let working_folder = std::env::current_dir().unwrap_or_default();
        let stream_file = match purpose {
            Purpose::Run { stream_file } => stream_file.to_owned(),
            Purpose::Use | Purpose::Import => working_folder.join(format!("{name}.out")),
        };
        let context = Context {
            name: &name,
            parameters: given,
            defer_parameters: matches!(purpose, Purpose::Import),
            working_folder: &working_folder,
            stream_file: &stream_file,
        };
        let translation = longshore_datax::translate(text, &context)?;
        (self.notes, self.prints_records) = (translation.notes, translation.prints);
        self.is_dry_run = translation.is_dry_run;
        Ok(translation.job_file)
    }

    /// The notes that are worth saying at every use.
    pub fn warnings(&self) -> Vec<String> {
        self.notes.iter().filter(|note| note.is_warning).map(|note| self.locate(&note.pointer, &note.text)).collect()
    }

    /// `pointer` is into the text as it was written.
    pub fn locate(&self, pointer: &str, detail: &str) -> String {
        let line = self.lines.nearest(pointer).map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", self.path.display(), Violation::new(pointer, detail))
    }

    /// The violation's pointer is into [`Self::value`].
    pub fn describe(&self, Violation { pointer, detail }: Violation) -> String {
        self.locate(&if self.is_datax { longshore_datax::origin(&pointer) } else { pointer }, &detail)
    }

    pub fn invalid(&self, violations: impl IntoIterator<Item = Violation>) -> Invalid {
        Invalid(violations.into_iter().map(|violation| self.describe(violation)).collect())
    }

    pub fn refuse_any(&self, violations: Vec<Violation>) -> Result<(), Invalid> {
        if violations.is_empty() { Ok(()) } else { Err(self.invalid(violations)) }
    }
}
