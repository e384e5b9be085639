//! `longshore import`

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use longshore_model::{DataSource, JobFile, Violation, from_json};
use serde_json::{Value, json};

use crate::job_file::{Document, Invalid, Parameters, Purpose};
use crate::output::{Exit, Notation, remark};

#[derive(Args)]
pub struct Import {
    /// DataX job files. Each becomes a job, named after its file
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    notation: Notation,
}

impl Import {
    /// Reports the faults of every file, so that a whole folder can be sorted out in one go.
    pub fn execute(self) -> Result<Exit> {
        let (mut sources, mut jobs, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        let mut names = HashSet::new();
        for path in &self.files {
            let translated = Document::read(path, &self.parameters.by_name(), Purpose::Import)
                .and_then(|document| check(&document, &mut names).map(|()| document));
            match translated {
                Ok(document) => {
                    for note in &document.notes {
                        remark(
                            if note.is_warning { "warning" } else { "note" },
                            document.locate(&note.pointer, &note.text),
                        );
                    }
                    for mut job in listed(&document, "jobs") {
                        for (end, source) in ["reader", "writer"].into_iter().zip(listed(&document, "dataSources")) {
                            job[end]["dataSource"] = share(source, &mut sources);
                        }
                        jobs.push(job);
                    }
                }
                Err(invalid) => faults.extend(invalid.0),
            }
        }
        if !faults.is_empty() {
            return Err(Invalid(faults).into());
        }
        self.notation.show(&json!({"dataSources": sources, "jobs": jobs}))?;
        Ok(Exit::Success)
    }
}

/// Adds a data source unless an earlier one differs from it only in its name, and returns the name to use.
fn share(source: Value, sources: &mut Vec<Value>) -> Value {
    if let Some(earlier) = sources.iter().find(|earlier| identity(earlier) == identity(&source)) {
        return earlier["name"].clone();
    }
    let name = source["name"].clone();
    sources.push(source);
    name
}

/// A data source with no name, and with its host and port spelled in one way.
fn identity(source: &Value) -> Value {
    let mut identity = source.clone();
    identity["name"] = Value::Null;
    // One that waits for a parameter can't be read yet, and is compared as it stands.
    if let Ok(known) = from_json::<DataSource>(source) {
        identity["host"] = known.host().to_lowercase().into();
        identity["port"] = known.port().into();
    }
    identity
}

fn listed(document: &Document, key: &str) -> Vec<Value> {
    document.value[key].as_array().cloned().unwrap_or_default()
}

/// A value that waits for a parameter can't be judged yet.
fn check(document: &Document, names: &mut HashSet<String>) -> Result<(), Invalid> {
    let refuse = |detail| Err(Invalid(vec![document.locate("", detail)]));
    if !document.is_datax {
        return refuse("is not a DataX job file: it has no `job`");
    }
    if !names.insert(document.value["dataSources"][0]["name"].to_string()) {
        return refuse("would make a job of the same name as an earlier file; rename one");
    }
    let mut violations =
        from_json::<JobFile>(&document.value).map_or_else(|fault| vec![fault], |file| file.violations());
    let waits = |violation: &Violation| {
        document.value.pointer(&violation.pointer).and_then(Value::as_str).is_some_and(|text| text.contains("${"))
    };
    violations.retain(|violation| !waits(violation));
    document.refuse_any(violations)
}
