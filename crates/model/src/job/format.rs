//! The format of a reader's files, and the keys that only some formats have.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// `auto` knows Excel and Parquet by their signatures and JSON by its extension, and reads anything else as `csv`.
/// `txt` is accepted for `text`. `zip` means `csv` with `compress: "zip"`. `binary` copies each file as it is, into
/// the folder that `writer.path` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReaderFormat {
    #[default]
    Auto,
    Csv,
    #[serde(alias = "txt")]
    Text,
    Zip,
    Excel,
    Fixed,
    Json,
    Jsonl,
    Parquet,
    Binary,
}

impl ReaderFormat {
    /// The formats that a file's name can give away.
    pub const NAMED: [Self; 4] = [Self::Excel, Self::Json, Self::Jsonl, Self::Parquet];

    /// The format that a file's name promises, under any compression or encryption.
    pub fn of_name(path: &str) -> Option<Self> {
        const LAYERS: [&str; 8] = ["gz", "bz2", "zst", "zstd", "xz", "pgp", "gpg", "asc"];
        let name = crate::paths::file_name(path).to_lowercase();
        let (_, extensions) = name.split_once('.')?;
        // An archive's second entry of one name ends in `#2`.
        let mut extensions = extensions.rsplit('.').filter_map(|extension| extension.split('#').next());
        let extension = extensions.find(|extension| !LAYERS.contains(extension))?;
        Self::NAMED.into_iter().find(|format| format.extensions().contains(&extension))
    }

    /// The extensions of files in this format, where it has any of its own.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Excel => &["xlsx", "xlsm", "xlsb", "xls", "ods"],
            Self::Json => &["json"],
            Self::Jsonl => &["jsonl", "ndjson"],
            Self::Parquet => &["parquet", "parq"],
            Self::Auto | Self::Csv | Self::Text | Self::Zip | Self::Fixed | Self::Binary => &[],
        }
    }
}

impl fmt::Display for ReaderFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The sheets of a workbook to read: a position from 0, a name, or a pattern with `*` and `?`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a sheet's name, a pattern, or a position from 0")]
pub enum Sheet {
    Position(usize),
    Name(String),
}

/// What the widths of fixed-width fields count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum WidthUnit {
    #[default]
    Bytes,
    Characters,
}
