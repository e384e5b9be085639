//! Files on a source, as they were listed.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// A file as it was listed. The state database holds these, so they keep their shape.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceFile {
    /// From the data source's `rootPath`, starting with `/`.
    pub path: String,
    pub size: u64,
    pub modified: Option<Modified>,
    /// The folder that the reader named or matched. A move keeps the subfolders below it.
    pub base: String,
}

/// A file that a job loaded before there was a ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedFile {
    pub file: SourceFile,
    /// `afterLoad` failed to take it away, so later runs skip it and try that again.
    pub left_behind: bool,
}

/// When a file last changed, as precisely as its server says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modified {
    /// A listing in the server's own time zone is taken as UTC: it is only ever compared with its like.
    pub at: DateTime<Utc>,
    pub precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Precision {
    Exact,
    Minute,
    Day,
}

impl Modified {
    /// Compares at the coarser precision, since FTP listings drop the time of day as a file ages.
    pub fn agrees_with(self, other: Self) -> bool {
        let within = |seconds: i64| self.at.timestamp().div_euclid(seconds) == other.at.timestamp().div_euclid(seconds);
        match self.precision.max(other.precision) {
            Precision::Exact => self.at == other.at,
            Precision::Minute => within(60),
            Precision::Day => within(86_400),
        }
    }
}

impl SourceFile {
    /// Whether two listings show the same file, unchanged.
    pub fn is_same(&self, other: &Self) -> bool {
        let times_agree = self.modified.zip(other.modified).is_none_or(|(ours, theirs)| ours.agrees_with(theirs));
        self.path == other.path && self.size == other.size && times_agree
    }
}
