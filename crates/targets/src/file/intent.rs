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
    /// Whether the rename may replace a file.
    pub replaces: bool,
    /// What `overwrite` removes after the commit.
    pub old_files: Vec<OldFile>,
    pub marker: Option<String>,
    /// The folders that were missing, outermost first.
    pub new_folders: Vec<String>,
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
}

/// Where the attempt with that id writes.
pub fn hidden_path(folder: &str, id: &str) -> String {
    paths::join(folder, &format!(".longshore-{id}.tmp"))
}

/// The id in a [`hidden_path`].
pub fn attempt_id(hidden: &str) -> &str {
    paths::file_name(hidden).trim_start_matches(".longshore-").trim_end_matches(".tmp")
}

/// The name under which a hidden file can no longer be committed.
pub fn withdrawn_path(hidden: &str) -> String {
    format!("{hidden}.void")
}
