//! A `commit: "file"` attempt whose files are loaded in parts, by several workers. The state database holds these.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Outcome, SourceFile};

/// How an attempt was partitioned: what all its parts share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Partitioning {
    /// How many parts may load at once. Each is one channel.
    pub channels: u32,
    /// The columns' names, which may have come from a file of another part.
    pub columns: Vec<String>,
    pub are_named: bool,
    /// For `index` columns: the first file's header, whose order the others must have.
    #[serde(default)]
    pub header: Option<Vec<String>>,
    /// When `limits.timeout` runs out.
    pub deadline: Option<DateTime<Utc>>,
}

/// A file that did not land, and how its load ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileFailure {
    file: SourceFile,
    outcome: Outcome,
    /// The error's `data_source`, which the error itself doesn't serialize.
    data_source: Option<String>,
}

impl FileFailure {
    pub fn new(file: SourceFile, outcome: Outcome) -> Self {
        let data_source = match &outcome {
            Outcome::Failed(error) | Outcome::InDoubt(error) => error.data_source.clone(),
            _ => None,
        };
        Self { file, outcome, data_source }
    }

    pub fn into_parts(mut self) -> (SourceFile, Outcome) {
        if let Outcome::Failed(error) | Outcome::InDoubt(error) = &mut self.outcome {
            error.data_source = self.data_source;
        }
        (self.file, self.outcome)
    }
}

/// What one part's end means for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PartEnd {
    GoOn,
    /// It got no connection and read nothing, so another channel may take it.
    Unopened,
    /// No further part is to start.
    Stop,
}

/// One of a run's two rate limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Bytes,
    Records,
}
