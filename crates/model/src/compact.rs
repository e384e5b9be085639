//! Jobs as people write them. The API and the state database spell every default out; files for people don't.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    CsvReaderConfig, FileWriter, Job, Limits, Reader, Schedule, SuccessMarker, TableWriter, TextReaderConfig, Writer,
};

fn drop_defaults(object: Option<&mut Value>, defaults: impl Serialize) {
    let defaults = json!(defaults);
    if let Some(Value::Object(members)) = object {
        members.retain(|key, value| defaults.get(key) != Some(value));
    }
}

impl Reader {
    /// The reader without the keys that have their default value.
    pub fn compact(&self) -> Value {
        let mut reader = json!(self);
        drop_defaults(reader.get_mut("successMarker"), SuccessMarker::default());
        drop_defaults(reader.get_mut("waitFor"), crate::WaitFor::default());
        drop_defaults(reader.get_mut("csvReaderConfig"), CsvReaderConfig::default());
        drop_defaults(reader.get_mut("textReaderConfig"), TextReaderConfig::default());
        drop_defaults(Some(&mut reader), Self::default());
        reader
    }
}

impl Job {
    /// The job without the keys that have their default value.
    pub fn compact(&self) -> Value {
        let mut job = json!(self);
        job["reader"] = self.reader.compact();
        match self.writer {
            Writer::Table(_) => drop_defaults(job.get_mut("writer"), TableWriter::default()),
            Writer::File(_) => drop_defaults(job.get_mut("writer"), FileWriter::default()),
        }
        drop_defaults(job.get_mut("limits"), Limits::default());
        let defaults = json!({"dataDateOffset": -1, "limits": {}, "schedule": Schedule::default(), "maxActiveRuns": 1});
        drop_defaults(Some(&mut job), defaults);
        job
    }
}
