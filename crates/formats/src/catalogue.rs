//! The formats that are read. A new one is a line here.

use longshore_model::{FileLayout, Reader, ReaderFormat};

use crate::excel::Excel;
use crate::parquet::Parquet;
use crate::{Delimited, FixedWidth, InputFormat, JsonArray, JsonLines, SeekingFormat, SheetRows};

pub static SEEKING_FORMATS: &[&dyn SeekingFormat] = &[&Excel, &Parquet];

/// None for a format that is no text.
pub fn text_format(key: ReaderFormat) -> Option<&'static dyn InputFormat> {
    match key {
        ReaderFormat::Auto | ReaderFormat::Csv | ReaderFormat::Text | ReaderFormat::Zip => Some(&Delimited),
        ReaderFormat::Fixed => Some(&FixedWidth),
        ReaderFormat::Json => Some(&JsonArray),
        ReaderFormat::Jsonl => Some(&JsonLines),
        _ => None,
    }
}

/// What reads a dirty record's text again, for a file that had this layout.
pub fn format_of_dirty_record(reader: &Reader, file: &str, layout: Option<&FileLayout>) -> &'static dyn InputFormat {
    match layout.and_then(|layout| layout.rows_of) {
        Some(ReaderFormat::Excel) => &SheetRows,
        Some(_) => &JsonLines,
        None => text_format(reader.format_of_text(file)).unwrap_or(&Delimited),
    }
}
