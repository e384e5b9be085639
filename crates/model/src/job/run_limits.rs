//! A job's `limits`.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Span;

/// Parallelism, rate limits and the tolerance for dirty records.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Limits {
    /// 1 to 1,000: how many files are read, and how many target connections are used, at once at most.
    pub channels: u32,
    /// The most bytes fetched from the server each second, over the whole run.
    pub bytes_per_second: Option<u64>,
    /// The most records read each second, over the whole run.
    pub records_per_second: Option<u64>,
    /// The run fails once more records than this are dirty. By default 0, or any number with `dirtyRatio`.
    pub dirty_records: Option<u64>,
    /// The run fails before its commit if more than this share (0 to 1) of its records is dirty.
    pub dirty_ratio: Option<f64>,
    /// The run fails with fewer records to write. By default 1 with `overwrite`, `replace` or `preSql`, else 0.
    pub min_records: Option<u64>,
    /// The longest that one attempt may take, not counting the wait for files.
    pub timeout: Option<Span>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            channels: 4,
            bytes_per_second: None,
            records_per_second: None,
            dirty_records: None,
            dirty_ratio: None,
            min_records: None,
            timeout: None,
        }
    }
}

impl Limits {
    /// The most dirty records allowed, if the count is limited at all.
    pub fn max_dirty(&self) -> Option<u64> {
        self.dirty_records.or(self.dirty_ratio.is_none().then_some(0))
    }
}
