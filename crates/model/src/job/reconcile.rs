//! A reader's `reconcile`: what the sender declares about a delivery, and where.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

/// Checks against what the sender declares.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Reconcile {
    /// Where the sender states the number of records.
    pub record_count: Option<RecordCount>,
    /// Columns whose exact sum the sender states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub totals: Vec<ControlTotal>,
    /// Check each file against `<file>.md5` or `<file>.sha256`.
    pub checksum: Option<Checksum>,
}

/// Where the sender states the number of records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordCount {
    /// Each file's `header` or `footer` counts that file; the `marker` counts the run.
    pub from: CountSource,
    /// A regular expression that matches exactly once. Its first group is the count.
    pub pattern: String,
    /// Whether the pattern may match several times. The counts are then added up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sum: bool,
}

/// Where the sender states the sum of a column. Dirty records count, where their value can be read.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ControlTotal {
    /// The name of one of the reader's columns.
    pub column: String,
    /// Each file's `header` or `footer` sums that file; the `marker` sums the run.
    pub from: CountSource,
    /// A regular expression that matches exactly once. Its first group is the total.
    pub pattern: String,
    /// The stated total's implied decimals: with 2, `375` is 3.75.
    pub scale: Option<u8>,
    /// Whether the pattern may match several times. The totals are then added up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sum: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CountSource {
    Header,
    Footer,
    Marker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Checksum {
    Md5,
    Sha256,
}

impl Checksum {
    /// What a file's name gains to become that of its checksum.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Md5 => ".md5",
            Self::Sha256 => ".sha256",
        }
    }
}
