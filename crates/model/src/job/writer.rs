//! A job's `writer`: the table or file that its records go to.

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::{Compression, Extensions, WidthUnit, WriterFormat, WriterPgp};
use crate::{DatePattern, Delimiter, Encoding, paths};

/// Where records go: a `table`, or the file at a `path`.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant, reason = "a job has one writer")]
pub enum Writer {
    Table(TableWriter),
    File(FileWriter),
}

impl<'de> Deserialize<'de> for Writer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            file if file.get("path").is_some() && file.get("table").is_none() => {
                FileWriter::deserialize(file).map(Self::File)
            }
            table => TableWriter::deserialize(table).map(Self::Table),
        }
        .map_err(de::Error::custom)
    }
}

impl Writer {
    pub fn data_source(&self) -> &str {
        match self {
            Self::Table(table) => &table.data_source,
            Self::File(file) => &file.data_source,
        }
    }

    pub fn commit(&self) -> CommitScope {
        match self {
            Self::Table(table) => table.commit,
            Self::File(_) => CommitScope::Run,
        }
    }

    /// Whether a load may remove what the target held before.
    pub fn erases(&self) -> bool {
        match self {
            Self::Table(table) => table.write_mode == TableWriteMode::Overwrite || !table.pre_sql.is_empty(),
            Self::File(file) => file.replaces(),
        }
    }
}

/// Writes to a table in PostgreSQL, MySQL, MariaDB or SQLite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct TableWriter {
    /// The name of a `postgres`, `mysql` or `sqlite` data source.
    #[schema(required = true)]
    pub data_source: String,
    /// `name` or `schema.name`, in the letter case that the database has.
    #[schema(required = true)]
    pub table: String,
    /// `overwrite` replaces all rows; `upsert` replaces those with the same `keys`.
    pub write_mode: TableWriteMode,
    /// The columns of a unique index, for `upsert`; the primary key, for `createTable`. `["*"]` upserts on the table's
    /// own keys.
    pub keys: Vec<String>,
    /// MySQL, with `keys: ["*"]`: delete the rows that a record collides with, as `REPLACE` does.
    pub replace_rows: bool,
    /// MySQL, with `keys: ["*"]`: leave a row that a record collides with as it is, as `INSERT IGNORE` does.
    pub keep_rows: bool,
    /// Create a missing table from the columns.
    pub create_table: bool,
    /// Statements run before the load's transaction, such as adding a partition.
    pub setup_sql: Vec<String>,
    /// Statements run inside the load's transaction, before its rows.
    pub pre_sql: Vec<String>,
    /// Statements run inside the load's transaction, after its rows.
    pub post_sql: Vec<String>,
    /// When false, a value that would lose decimals or its time of day in its column is dirty.
    pub allow_rounding: bool,
    /// Whether text that goes to a binary column is read as hexadecimal digits, perhaps after `\x` or `0x`.
    pub decode_hex: bool,
    /// What lands whole or not at all: the `run`, or each `file`.
    pub commit: CommitScope,
    /// Keep `longshore_receipts` in the target, which resolves a commit in doubt.
    pub receipts: bool,
}

impl Default for TableWriter {
    fn default() -> Self {
        Self {
            data_source: String::new(),
            table: String::new(),
            write_mode: TableWriteMode::Append,
            keys: Vec::new(),
            replace_rows: false,
            keep_rows: false,
            create_table: false,
            setup_sql: Vec::new(),
            pre_sql: Vec::new(),
            post_sql: Vec::new(),
            allow_rounding: false,
            decode_hex: false,
            commit: CommitScope::Run,
            receipts: true,
        }
    }
}

impl TableWriter {
    /// Whether `keys` leaves the choice to the table's unique indexes.
    pub fn uses_own_keys(&self) -> bool {
        self.keys == ["*"]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum TableWriteMode {
    Append,
    Overwrite,
    Upsert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum CommitScope {
    Run,
    File,
}

/// Writes one file to an FTP, FTPS or SFTP server, an object store or a local folder.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct FileWriter {
    /// The name of an `ftp`, `ftps`, `sftp`, `s3` or `local` data source.
    #[schema(required = true)]
    pub data_source: String,
    /// The output file or, with `reader.fileFormat: binary`, the folder to copy into. Missing folders are made.
    #[schema(required = true)]
    pub path: String,
    /// What happens when the name is taken.
    pub write_mode: FileWriteMode,
    /// How the file gets its name, for a server that allows no dot names or no rename. By default `rename`.
    pub upload: Option<UploadMethod>,
    /// The start of the file's name that `writeMode` goes by: `overwrite` removes, and `nonConflict` fails on, every
    /// file in the folder that starts so. `append` puts its number after it.
    pub name_prefix: Option<String>,
    /// By default the extension's: `.xlsx`, `.parquet`, `.jsonl`, `.json`, or else `csv`. `csv` quotes what would not
    /// read back the same, and `text` never quotes.
    pub file_format: WriterFormat,
    /// How the file is packed. `auto` goes by its extension. In Parquet: how pages are, by default with Snappy.
    pub compress: Compression,
    /// The name of a zip's one entry. By default the file's stem and the format's extension.
    pub entry_name: Option<String>,
    /// What stands between fields.
    pub field_delimiter: Delimiter,
    /// What ends a record.
    pub line_delimiter: Delimiter,
    /// A record with a character that this encoding lacks is dirty.
    pub encoding: Encoding,
    /// What is written for null.
    pub null_format: String,
    /// Write the column names first.
    pub header: bool,
    /// With `header`: the names to write in place of the columns' own.
    pub header_names: Option<Vec<String>>,
    /// A Java-style pattern for dates. By default each is as precise as it was read.
    pub date_format: Option<DatePattern>,
    /// A line before all others, which may hold dates.
    pub header_line: Option<String>,
    /// A line after the records. It may hold dates, `{count}` and `{sum:amount}`, or `{count:6}` and
    /// `{sum:amount:12}` to pad with zeros.
    pub footer_line: Option<String>,
    /// For `fixed`: each column's width. A record with a longer value is dirty.
    pub widths: Option<Vec<usize>>,
    /// For `fixed`: what `widths` count. By default bytes of `encoding`.
    pub width_unit: Option<WidthUnit>,
    /// For `fixed`: write `decimal` and `double` columns, and their sums, with so many decimals and no point.
    pub implied_scale: Option<u8>,
    /// For `excel`: the sheet's name, which may hold dates. By default `Sheet1`.
    pub sheet: Option<String>,
    /// The keys with which the file is encrypted and signed.
    pub pgp: Option<WriterPgp>,
    /// An empty file that is written last.
    pub success_marker: Option<OutputMarker>,
}

impl Default for FileWriter {
    fn default() -> Self {
        Self {
            data_source: String::new(),
            path: String::new(),
            write_mode: FileWriteMode::Append,
            upload: None,
            name_prefix: None,
            file_format: WriterFormat::Auto,
            compress: Compression::Auto,
            entry_name: None,
            field_delimiter: ",".into(),
            line_delimiter: "\n".into(),
            encoding: Encoding::default(),
            null_format: "\\N".to_owned(),
            header: false,
            header_names: None,
            date_format: None,
            header_line: None,
            footer_line: None,
            widths: None,
            width_unit: None,
            implied_scale: None,
            sheet: None,
            pgp: None,
            success_marker: None,
        }
    }
}

impl FileWriter {
    /// Whether it takes a name that another file has.
    pub fn replaces(&self) -> bool {
        matches!(self.write_mode, FileWriteMode::Overwrite | FileWriteMode::Replace)
    }

    /// The end of the file's name, before which `append` puts its number.
    pub fn name_ending(&self) -> &str {
        let name = paths::file_name(&self.path);
        let after_prefix = self.name_prefix.as_ref().and_then(|prefix| name.strip_prefix(prefix));
        after_prefix.unwrap_or(paths::split_extension(name).1)
    }

    /// Never `Auto` or `Zip`.
    pub fn format(&self) -> WriterFormat {
        match self.file_format {
            WriterFormat::Auto => {
                let mut names = self.entry_name.iter().chain([&self.path]);
                names.find_map(|name| Extensions::of(name).format()).unwrap_or(WriterFormat::Csv)
            }
            WriterFormat::Zip => WriterFormat::Csv,
            chosen => chosen,
        }
    }

    /// How the whole file is packed; never `Auto`.
    pub fn compression(&self) -> Compression {
        if self.file_format == WriterFormat::Zip {
            Compression::Zip
        } else if self.compress == Compression::Auto || self.format() == WriterFormat::Parquet {
            Extensions::of(&self.path).compression
        } else {
            self.compress
        }
    }

    /// Whether `pgp` gives text and not binary.
    pub fn is_armored(&self) -> bool {
        let chosen = self.pgp.as_ref().and_then(|pgp| pgp.armor);
        chosen.unwrap_or_else(|| Extensions::of(&self.path).pgp.as_deref() == Some("asc"))
    }
}

/// `append` takes the next free name, such as `data__2.txt`. `nonConflict` fails. `overwrite` (or `truncate`) removes
/// the files whose names start with this one, and its `__N` siblings. `replace` replaces that one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum FileWriteMode {
    Append,
    NonConflict,
    #[serde(alias = "truncate")]
    Overwrite,
    Replace,
}

/// `rename` writes under a name that starts with a dot. `direct` builds the file on this machine, and sends it once
/// under its final name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum UploadMethod {
    Rename,
    Direct,
    /// Write under a name with this ending, such as `.part`, and then rename.
    TempSuffix(String),
    /// Write in this folder, and then move.
    TempFolder(String),
}

/// A file that tells the next reader that the output is whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputMarker {
    /// The marker file.
    pub path: String,
}
