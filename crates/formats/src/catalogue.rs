//! The formats that are read. A new one is a line here.

use longshore_model::ReaderFormat;

use crate::excel::Excel;
use crate::parquet::Parquet;
use crate::{Delimited, FixedWidth, InputFormat, JsonArray, JsonLines, SeekingFormat};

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
