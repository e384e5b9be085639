//! A reader for a workbook's sheet, whose titles, header and footer are found as in CSV.

use longshore_model::{CsvReaderConfig, Guess, Reader, ReaderFormat};

use super::notes::Notes;
use super::splitting::Trial;
use super::{End, Sample, table_of};
use crate::SheetRows;
use crate::cells::UNUSUAL;

pub(super) fn guess(head: &[u8], end: End<'_>) -> Result<Guess, String> {
    let text = String::from_utf8_lossy(head);
    let tail = String::from_utf8_lossy(if let End::Tail(tail) = end { tail } else { &[] });
    let config = CsvReaderConfig { escape_mode: 2, trim_whitespace: false, ..CsvReaderConfig::default() };
    let as_csv = Reader { csv_reader_config: Some(config), ..Reader::default() };
    let mut notes = Notes::default();
    let trial = Trial::of(as_csv, &text, matches!(end, End::InHead));
    let (mut trial, text) = Sample { text: &text, tail: &tail, end }.with_end(trial, &mut notes);
    // An error says nothing of its column's type. It is noted once the reader is tried out.
    let fields = trial.rows.iter_mut().flat_map(|row| &mut row.fields);
    fields.filter(|field| field.starts_with(UNUSUAL as char) && !field.starts_with("=\"")).for_each(String::clear);
    let (reader, ..) = table_of(trial, end, &mut notes)?;
    // A cell's point is a decimal one.
    notes.withdraw(".groupSeparator");
    let reader = Reader { file_format: ReaderFormat::Excel, csv_reader_config: None, ..reader };
    notes.try_out(&SheetRows, &reader, text.as_bytes());
    Ok(Guess::new(reader, notes.into_list()))
}
