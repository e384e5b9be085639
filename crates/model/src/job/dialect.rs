//! How files are packed and how their text is split.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Delimiter;

/// How a file is packed. `auto` goes by the signature when reading, and by the extension when writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    Auto,
    None,
    Gzip,
    Bzip2,
    Zip,
    Zstd,
}

/// The parser that a reader's keys choose.
#[derive(Clone, Debug, PartialEq)]
pub enum Parser {
    Csv(CsvReaderConfig),
    Text(TextReaderConfig),
}

/// Options of the CSV reader, in which quotes protect delimiters and line breaks.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct CsvReaderConfig {
    /// What ends a record; line breaks are then data. By default LF, CRLF or CR.
    pub record_delimiter: Option<Delimiter>,
    /// Skip records whose fields are all unquoted and blank.
    pub skip_empty_records: bool,
    /// Drop spaces and tabs around fields, outside quotes.
    pub trim_whitespace: bool,
    /// Whether fields may be quoted.
    pub use_text_qualifier: bool,
    /// The quote: one character.
    pub text_qualifier: Delimiter,
    /// When false, a letter used as the quote matches in either case.
    pub case_sensitive: bool,
    /// Whether a quoted field may hold line breaks. By default it may, unless its lines each look like a record.
    pub multiline: Option<bool>,
    /// 1: a doubled quote is one quote. 2: a backslash escapes as well.
    pub escape_mode: u8,
    /// When true, a record over 100,000 bytes is dirty.
    pub safety_switch: bool,
}

impl Default for CsvReaderConfig {
    fn default() -> Self {
        Self {
            record_delimiter: None,
            skip_empty_records: true,
            trim_whitespace: true,
            use_text_qualifier: true,
            text_qualifier: "\"".into(),
            case_sensitive: true,
            multiline: None,
            escape_mode: 1,
            safety_switch: false,
        }
    }
}

/// Options of the text reader, which splits each line at every delimiter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct TextReaderConfig {
    /// Skip records whose fields are all unquoted and blank.
    pub skip_empty_records: bool,
    /// Drop spaces and tabs around fields.
    pub trim_whitespace: bool,
    /// Strip `textQualifier` from a field that both starts and ends with it.
    pub use_text_qualifier: bool,
    /// Any string.
    pub text_qualifier: Delimiter,
    /// When false, the qualifier matches in either case.
    pub case_sensitive: bool,
}

impl Default for TextReaderConfig {
    fn default() -> Self {
        Self {
            skip_empty_records: true,
            trim_whitespace: false,
            use_text_qualifier: false,
            text_qualifier: "\"".into(),
            case_sensitive: true,
        }
    }
}
