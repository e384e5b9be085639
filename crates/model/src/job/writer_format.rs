//! The format of a written file, and what its name promises.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Compression;
use crate::paths;

/// `auto` goes by the extension, and else is `csv`. `txt` is accepted for `text`. `zip` means `csv` with
/// `compress: "zip"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum WriterFormat {
    Auto,
    Csv,
    #[serde(alias = "txt")]
    Text,
    Zip,
    Fixed,
    Jsonl,
    Json,
    Excel,
    Parquet,
}

impl WriterFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Auto | Self::Csv | Self::Zip => "csv",
            Self::Text | Self::Fixed => "txt",
            Self::Jsonl => "jsonl",
            Self::Json => "json",
            Self::Excel => "xlsx",
            Self::Parquet => "parquet",
        }
    }
}

impl fmt::Display for WriterFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

const UNWRITTEN_EXTENSIONS: [&str; 18] = [
    "xls", "xlsb", "xlsm", "ods", "orc", "avro", "arrow", "feather", "dbf", "pdf", "7z", "rar", "xz", "lz4", "lzo",
    "tar", "tgz", "tbz2",
];

/// The extensions of a name such as `a.jsonl.gz.pgp`, in lower case.
pub(crate) struct Extensions {
    pub pgp: Option<String>,
    pub compression: Compression,
    pub content: String,
}

impl Extensions {
    pub fn of(path: &str) -> Self {
        let name = paths::file_name(path).to_lowercase();
        let mut extensions = name.split('.').skip(1).collect::<Vec<_>>().into_iter().rev().peekable();
        let pgp = extensions.next_if(|last| paths::PGP_EXTENSIONS.contains(last)).map(str::to_owned);
        let compression = match extensions.peek() {
            Some(&("gz" | "gzip")) => Compression::Gzip,
            Some(&"bz2") => Compression::Bzip2,
            Some(&"zip") => Compression::Zip,
            Some(&("zst" | "zstd")) => Compression::Zstd,
            _ => Compression::None,
        };
        extensions.next_if(|_| compression != Compression::None);
        Self { pgp, compression, content: extensions.next().unwrap_or_default().to_owned() }
    }

    pub fn format(&self) -> Option<WriterFormat> {
        match self.content.as_str() {
            "xlsx" => Some(WriterFormat::Excel),
            "parquet" => Some(WriterFormat::Parquet),
            "jsonl" | "ndjson" => Some(WriterFormat::Jsonl),
            "json" => Some(WriterFormat::Json),
            _ => None,
        }
    }

    pub fn is_unwritten(&self) -> bool {
        UNWRITTEN_EXTENSIONS.contains(&self.content.as_str())
    }

    /// Alone, `.asc` also names plain ASCII files.
    pub fn promises_pgp(&self) -> bool {
        let has_inner = self.compression != Compression::None || self.content.starts_with(char::is_alphabetic);
        self.pgp.as_deref().is_some_and(|extension| extension != "asc" || has_inner)
    }
}
