//! A job's `reader`: which files are read, and how their bytes become records.

use std::borrow::Cow;
use std::ops::Range;

use chrono::NaiveDate;
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use utoipa::openapi::schema::OneOfBuilder;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::column::{Column, column_list, column_list_schema};
use super::{
    Compression, CsvReaderConfig, OnDuplicate, OnRevised, Parser, ReaderFormat, Reconcile, Sheet, SuccessMarker,
    TextReaderConfig, WidthUnit,
};
use crate::{Delimiter, Encoding, Secret, Span, Strings, limits};

/// Which files are read, and how their bytes become records.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Reader {
    /// The name of a data source. One of files takes `path`, and a database takes `query` or `table`.
    #[schema(required = true)]
    pub data_source: String,
    /// Files, folders or patterns. `*` and `?` match within a segment and `**` across segments.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub path: Strings,
    /// One statement that returns rows. It runs in a read-only transaction, and may hold dates.
    pub query: Option<String>,
    /// In place of `query`: a table or a view, perhaps after its schema and a dot. It may hold dates.
    pub table: Option<String>,
    /// With `table`: the condition, in SQL, that its rows must meet. It may hold dates.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// With `query` or `table`: a query that returns a row once the rows are ready.
    pub wait_for: Option<super::WaitFor>,
    /// Whether a folder's subfolders count.
    pub recursive: bool,
    /// Read only the files whose names match one of these patterns.
    pub include: Option<Strings>,
    /// Leave out the files whose names match one of these patterns.
    pub exclude: Option<Strings>,
    /// What becomes of a run that finds no file. Either way the target is untouched.
    pub on_no_files: OnNoFiles,
    /// A file that the sender writes last. Files are listed only once it exists.
    pub success_marker: Option<SuccessMarker>,
    /// For senders with no marker: wait until the files have not changed for this long. Without it, only files written
    /// in the last ten minutes are watched, for 2 or 15 seconds. `0s` turns that off.
    pub stable_for: Option<Span>,
    /// The longest wait for files that keep changing. By default `1h`.
    pub stable_timeout: Option<Span>,
    /// Skip files that are already in the target. With `set`, any new or changed file reloads them all.
    pub only_new: OnlyNew,
    /// What is done with other bytes under a path that was loaded before. By default `fail`. `replace` deletes the
    /// file's earlier rows, and needs a `meta: file` column.
    pub on_revised: Option<OnRevised>,
    /// What is done with the same bytes under another path. By default `fail` where their rows would be there twice,
    /// and elsewhere they load with a warning.
    pub on_duplicate: Option<OnDuplicate>,
    /// Move or delete the files once they are committed.
    pub after_load: Option<FileAction>,
    /// With `commit: "file"`: move a file that failed for its content.
    pub on_bad_file: Option<FileAction>,
    /// How files are packed. `auto` goes by each file's signature.
    pub compress: Compression,
    /// Which entries of a zip or tar are read, in any letter case. Left as it is, it also takes the extensions of
    /// `fileFormat`, or those of Excel, JSON and Parquet where an archive holds no text.
    pub entry_filter: Strings,
    /// The password of ZipCrypto and AES zips.
    pub archive_password: Option<Secret>,
    /// The keys with which files are decrypted and their signatures checked.
    pub pgp: Option<super::ReaderPgp>,
    /// The most unpacked bytes for each packed byte, past a file's first 64 MiB.
    pub max_expansion: u64,
    /// The files' encoding. A byte order mark overrides it.
    pub encoding: Encoding,
    /// The files' format. With `text`, a long delimiter or a `textReaderConfig` chooses the text reader over the CSV
    /// reader.
    pub file_format: ReaderFormat,
    /// For `excel`: the sheets to read, each as a file of its own. By default the only visible one with cells.
    pub sheet: Option<Sheet>,
    /// For `fixed`: what `start`, `width` and `recordLength` count. By default `bytes` of the file's encoding.
    pub width_unit: Option<WidthUnit>,
    /// For `fixed`: the length of each record, in a file with no line ends.
    pub record_length: Option<usize>,
    /// For `json`: the JSON pointer of the array of records, such as `/data`. By default the file is that array.
    pub records_at: Option<String>,
    /// What stands between fields. Empty: the whole line is one field. By default `,`, unless a first line such as
    /// `sep=;` names another, or the header has the columns' names only when split at `;`, a tab or `|`.
    pub field_delimiter: Option<Delimiter>,
    /// Lines dropped unparsed from the top of each file.
    pub skip_lines: u64,
    /// Whether each file's first record is a header. One that looks like data is dirty.
    pub skip_header: bool,
    /// Records dropped from the end of each file. Empty ones don't count, and one that looks like data is dirty.
    pub skip_footer: u32,
    /// A regular expression. The first line that matches and all after it are the footer, which every file must have.
    pub footer_pattern: Option<String>,
    /// A regular expression that every record matches. Other lines must be the header or the footer, or are dirty.
    pub record_filter: Option<String>,
    /// Whether the lines that `recordFilter` leaves out are dropped and counted instead.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_other_records: bool,
    /// Whether a last record such as `Total,,12.50` is data. Otherwise it is dirty.
    pub allow_totals_row: bool,
    /// Lines that start with this are dropped.
    pub comment_prefix: Option<String>,
    /// An unquoted field equal to one of these is null.
    pub null_format: Strings,
    /// Whether a quoted field that equals a `nullFormat` is null too.
    pub quoted_null: bool,
    /// The number of fields in a record. By default that of the file's header, or else of its first record.
    pub field_count: Option<usize>,
    /// Whether a record may have more fields than that.
    pub allow_extra_fields: bool,
    /// Whether a record may have fewer fields than that. The missing ones are null.
    pub allow_missing_fields: bool,
    /// A longer record fails the run.
    pub max_record_bytes: usize,
    /// Options of the CSV reader.
    pub csv_reader_config: Option<CsvReaderConfig>,
    /// Options of the text reader.
    pub text_reader_config: Option<TextReaderConfig>,
    /// The columns to take. With none, or `["*"]`, every field is a string.
    #[serde(deserialize_with = "column_list", skip_serializing_if = "Vec::is_empty")]
    #[schema(schema_with = column_list_schema)]
    pub column: Vec<Column>,
    /// The decimal mark in numbers. By default `.`.
    pub decimal_separator: Option<String>,
    /// The mark between thousands in numbers. By default there is none.
    pub group_separator: Option<String>,
    /// Checks against what the sender declares, made before the commit.
    pub reconcile: Option<Reconcile>,
    /// Set by [`Self::with_dates`]. It gives a two-digit year its century.
    #[serde(skip)]
    pub data_date: Option<NaiveDate>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            data_source: String::new(),
            path: Strings::default(),
            query: None,
            table: None,
            condition: None,
            wait_for: None,
            recursive: true,
            include: None,
            exclude: None,
            on_no_files: OnNoFiles::Fail,
            success_marker: None,
            stable_for: None,
            stable_timeout: None,
            only_new: OnlyNew::No,
            on_revised: None,
            on_duplicate: None,
            after_load: None,
            on_bad_file: None,
            compress: Compression::Auto,
            entry_filter: Strings::of(&["*.csv", "*.txt", "*.tsv", "*.dat"]),
            archive_password: None,
            pgp: None,
            max_expansion: limits::EXPANSION,
            encoding: Encoding::default(),
            file_format: ReaderFormat::Auto,
            sheet: None,
            width_unit: None,
            record_length: None,
            records_at: None,
            field_delimiter: None,
            skip_lines: 0,
            skip_header: false,
            skip_footer: 0,
            footer_pattern: None,
            record_filter: None,
            ignore_other_records: false,
            allow_totals_row: false,
            comment_prefix: None,
            null_format: Strings::of(&["\\N"]),
            quoted_null: false,
            field_count: None,
            allow_extra_fields: false,
            allow_missing_fields: false,
            max_record_bytes: 16 << 20,
            csv_reader_config: None,
            text_reader_config: None,
            column: Vec::new(),
            decimal_separator: None,
            group_separator: None,
            reconcile: None,
            data_date: None,
        }
    }
}

impl Reader {
    /// The characters of `fieldDelimiter`, or the comma.
    pub fn delimiter(&self) -> Cow<'_, str> {
        self.field_delimiter.as_ref().map_or(Cow::Borrowed(","), Delimiter::text)
    }

    /// The parser that the keys choose, with its options.
    pub fn parser(&self) -> Parser {
        let long_delimiter = self.delimiter().chars().count() > 1;
        if self.file_format == ReaderFormat::Text && (long_delimiter || self.text_reader_config.is_some()) {
            Parser::Text(self.text_reader_config.clone().unwrap_or_default())
        } else {
            Parser::Csv(self.csv_reader_config.clone().unwrap_or_default())
        }
    }

    /// `compress`, or zip where `fileFormat` says so.
    pub fn compression(&self) -> Compression {
        if self.file_format == ReaderFormat::Zip { Compression::Zip } else { self.compress }
    }

    /// `fileFormat`, or the format that other keys leave no doubt about. `Auto` only where each file must show its own.
    pub fn format(&self) -> ReaderFormat {
        let splits_text =
            self.field_delimiter.is_some() || self.csv_reader_config.is_some() || self.text_reader_config.is_some();
        match self.file_format {
            ReaderFormat::Auto if splits_text => ReaderFormat::Csv,
            ReaderFormat::Auto if self.sheet.is_some() => ReaderFormat::Excel,
            ReaderFormat::Auto if self.records_at.is_some() => ReaderFormat::Json,
            ReaderFormat::Text | ReaderFormat::Zip => ReaderFormat::Csv,
            format => format,
        }
    }

    /// The format of a file whose signature has shown none.
    pub fn format_of_text(&self, path: &str) -> ReaderFormat {
        match (self.format(), ReaderFormat::of_name(path)) {
            (ReaderFormat::Auto, Some(json @ (ReaderFormat::Json | ReaderFormat::Jsonl))) => json,
            (ReaderFormat::Auto, _) if self.column.iter().any(|column| column.pointer.is_some()) => ReaderFormat::Jsonl,
            (ReaderFormat::Auto, _) => ReaderFormat::Csv,
            (format, _) => format,
        }
    }

    /// For each column with a `width`, its position in the list and its place in the line, counted from 0.
    pub fn fixed_fields(&self) -> Vec<(usize, Range<usize>)> {
        let mut next = 0usize;
        let place = |(position, column): (usize, &Column)| {
            let width = column.width?;
            let start = column.start.map_or(next, |start| start.saturating_sub(1));
            next = start.saturating_add(width);
            Some((position, start..next))
        };
        self.column.iter().enumerate().filter_map(place).collect()
    }

    /// The keys that choose among an archive's entries and a workbook's sheets, as one text.
    pub fn member_choice(&self) -> String {
        let sheet = self.sheet.as_ref().map(|sheet| json!(sheet).to_string());
        self.entry_filter.iter().cloned().chain(sheet).collect::<Vec<_>>().join("\0")
    }

    /// Whether files are copied byte for byte, and not read as records.
    pub fn is_copy(&self) -> bool {
        self.file_format == ReaderFormat::Binary
    }

    /// Whether nothing else shows that a file is whole, so that one which was just written must be seen to hold still.
    pub fn watches_fresh_files(&self) -> bool {
        !self.is_query() && self.success_marker.is_none() && self.reconcile.is_none() && self.stable_for.is_none()
    }

    pub fn stable_timeout(&self) -> Span {
        self.stable_timeout.unwrap_or(Span::from_secs(3600))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnNoFiles {
    Fail,
    Succeed,
}

/// Which of the files that a job has already loaded are skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnlyNew {
    No,
    /// As `File`, but refused where skipping a file could erase its rows.
    Yes,
    File,
    Set,
}

impl OnlyNew {
    fn spelling(self) -> Value {
        match self {
            Self::No => json!(false),
            Self::Yes => json!(true),
            Self::File => json!("file"),
            Self::Set => json!("set"),
        }
    }
}

impl Serialize for OnlyNew {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.spelling().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for OnlyNew {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let found = [Self::No, Self::Yes, Self::File, Self::Set].into_iter().find(|mode| mode.spelling() == given);
        found.ok_or_else(|| de::Error::custom("expected true, false, \"file\" or \"set\""))
    }
}

impl PartialSchema for OnlyNew {
    fn schema() -> RefOr<Schema> {
        let modes = ObjectBuilder::new().schema_type(Type::String).enum_values(Some(["file", "set"]));
        OneOfBuilder::new().item(bool::schema()).item(modes).into()
    }
}

impl ToSchema for OnlyNew {}

/// What is done with a source file once a run is through with it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FileAction {
    /// Whether the file is moved or deleted.
    pub action: FileActionKind,
    /// The folder that `move` moves it to.
    pub to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileActionKind {
    Move,
    Delete,
}
