//! What previewing a feed and browsing a data source show.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ColumnType, DirtyRecord, Reader};

/// A proposed reader, and what is doubtful about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Guess {
    pub reader: Reader,
    pub notes: Vec<GuessNote>,
    /// For a workbook: its visible sheets that have cells.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sheets: Vec<String>,
    /// For a fixed-width file: its first records, to mark the columns on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<SampleLine>,
}

/// One record of a fixed-width file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SampleLine {
    pub text: String,
    /// The bytes that each of its characters takes in the file.
    pub bytes: Vec<u32>,
}

impl Guess {
    pub fn new(reader: Reader, notes: Vec<GuessNote>) -> Self {
        Self { reader, notes, sheets: Vec::new(), lines: Vec::new() }
    }
}

/// Something that the file leaves open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct GuessNote {
    /// The reader's key to check, such as `encoding`, `csvReaderConfig.escapeMode` or `column.2.format`.
    pub key: String,
    pub message: String,
}

/// The head of a feed, as a run would read it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The paths of the files that match.
    pub files: Vec<String>,
    pub columns: Vec<PreviewColumn>,
    pub rows: Vec<Vec<Option<String>>>,
    pub dirty_records: Vec<DirtyRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PreviewColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
}

/// A file or folder, as browsing a data source shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FolderEntry {
    pub name: String,
    pub path: String,
    pub is_folder: bool,
    pub size: Option<u64>,
    pub modified_at: Option<DateTime<Utc>>,
}

/// A column of the table that a job writes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetColumn {
    pub name: String,
    pub sql_type: String,
    /// The reader's type for its values, if one suits them all.
    #[serde(rename = "type")]
    pub kind: Option<ColumnType>,
    /// Whether a new row can't leave it out: it takes no null, and no default or trigger fills it.
    pub required: bool,
}

/// A table, as browsing a data source shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TableInfo {
    /// As a writer's `table` names it.
    pub name: String,
    pub columns: Vec<TableColumn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TableColumn {
    pub name: String,
    pub sql_type: String,
    pub nullable: bool,
}
