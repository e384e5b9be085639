//! The stored record of one attempt's output: all that another process needs to resolve its commit and clear up.

use longshore_model::{Commit, ErrorCode, Result, paths};
use serde::{Deserialize, Serialize};

/// The state database holds this, so it keeps its shape. It needs nothing of the job, which may be edited meanwhile.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    /// Unique to the attempt, so that a stalled attempt can't write into the file of the one that replaced it.
    pub hidden: String,
    pub path: String,
    /// Known once the file is whole.
    pub size: Option<u64>,
    /// Whether the commit may replace a file.
    pub replaces: bool,
    /// What `overwrite` removes after the commit.
    pub old_files: Vec<OldFile>,
    pub marker: Option<String>,
    /// The folders that were missing, outermost first.
    pub new_folders: Vec<String>,
    #[serde(default)]
    pub method: Method,
    #[serde(default)]
    pub is_copy: bool,
}

/// Which publisher commits the output, and what it needs beside the names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Method {
    /// A rename from a name that starts with a dot.
    #[default]
    Hidden,
    /// A rename from a name that a drop box allows.
    Temporary(TempNames),
    /// With the upload's id, once it has one.
    Multipart(String),
    Direct,
    /// One request to an object store, which replaces the name.
    Put,
}

/// What stands around each temporary name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TempNames {
    pub prefix: String,
    pub suffix: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OldFile {
    pub path: String,
    pub size: u64,
}

impl Intent {
    pub fn of(commit: &Commit) -> Result<Self> {
        Self::deserialize(&commit.intent).map_err(|_| {
            let message = "an earlier attempt of this run wrote to a table, and `writer` now names a file";
            ErrorCode::CommitUnknown.because(message)
        })
    }

    pub fn temp_names(&self) -> TempNames {
        self.method.temp_names(&self.path)
    }

    pub fn attempt_id(&self) -> &str {
        let TempNames { prefix, suffix } = self.temp_names();
        let word = self.hidden.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(&suffix));
        word.unwrap_or_default().trim_end_matches(".tmp")
    }

    /// The name under which the hidden file can no longer be committed.
    pub fn withdrawn(&self) -> String {
        self.temp_names().withdrawn(self.attempt_id())
    }
}

impl Method {
    pub fn temp_names(&self, output: &str) -> TempNames {
        match self {
            Self::Temporary(names) => names.clone(),
            _ => TempNames { prefix: paths::join(paths::parent(output), ".longshore-"), suffix: String::new() },
        }
    }
}

impl TempNames {
    pub fn path(&self, word: &str) -> String {
        format!("{}{word}{}", self.prefix, self.suffix)
    }

    /// Where the attempt with that id writes.
    pub fn hidden(&self, id: &str) -> String {
        self.path(&format!("{id}.tmp"))
    }

    pub fn withdrawn(&self, id: &str) -> String {
        self.path(&format!("{id}.tmp.void"))
    }

    pub fn includes(&self, path: &str) -> bool {
        path.starts_with(&self.prefix) && path.ends_with(&self.suffix)
    }
}
