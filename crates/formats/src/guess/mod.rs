//! Proposes a reader for a file, from its head and its end.
//!
//! Where the file can be read in two ways, the guess is the one that changes and drops nothing, and a note says so.
//! Last, the guessed reader reads the sample, and whatever it refuses becomes a note too.

mod columns;
mod doubts;
mod encoding;
mod fixed;
mod footer;
mod guards;
mod json;
mod kinds;
mod notes;
mod sheet;
mod splitting;
mod table;

use longshore_model::{Encoding, Guess, Reader, ReaderFormat};

use crate::Delimited;
use crate::layout::Header;
use notes::Notes;
use splitting::{Row, Trial};
use table::Table;

/// What is known of how a file ends.
#[derive(Clone, Copy, Debug)]
pub enum End<'a> {
    /// The head is the whole file.
    InHead,
    /// Its last bytes, which start after the head, at an even offset.
    Tail(&'a [u8]),
    Unseen,
}

/// A reader for the text that starts with `head`, once unpacked, or why there can be none. The caller fills in
/// `dataSource` and `path`.
pub fn guess(head: &[u8], end: End<'_>) -> Result<Guess, String> {
    guess_as(&Reader::default(), head, end)
}

/// The same, where `known` has the file's `fileFormat` or its `recordsAt`. For `excel`, the text is a sheet's.
pub fn guess_as(known: &Reader, head: &[u8], end: End<'_>) -> Result<Guess, String> {
    let format = known.format();
    if format == ReaderFormat::Excel {
        return sheet::guess(head, end);
    }
    let mut notes = Notes::default();
    let encoding = encoding::detect(head, end, &mut notes)?;
    let (text, ..) = encoding.decode(head);
    let tail = if let End::Tail(tail) = end { encoding.decode_without_bom_handling(tail).0 } else { "".into() };
    let sample = Sample { text: &text, tail: &tail, end };
    let mut lines = Vec::new();
    let reader = match json::guess(known, sample, &mut notes)? {
        Some(reader) => reader,
        None if format == ReaderFormat::Fixed => fixed::guess(sample, encoding, &mut lines, &mut notes)?,
        None => {
            let trial = splitting::choose(&text, matches!(end, End::InHead), &mut notes);
            if format == ReaderFormat::Auto && trial.width == 1 && fixed::is_likely(sample, encoding) {
                return guess_as(&Reader { file_format: ReaderFormat::Fixed, ..Reader::default() }, head, end);
            }
            let (trial, text) = sample.with_end(trial, &mut notes);
            let (reader, rows, width) = table_of(trial, end, &mut notes)?;
            notes.try_out(&Delimited, &reader, text.as_bytes());
            doubts::of_quotes(&rows, width, &reader, &mut notes);
            Reader { file_format: ReaderFormat::Csv, ..reader }
        }
    };
    Ok(Guess { lines, ..Guess::new(Reader { encoding: Encoding(encoding), ..reader }, notes.into_list()) })
}

/// A file's head and tail, decoded.
#[derive(Clone, Copy)]
struct Sample<'a> {
    text: &'a str,
    tail: &'a str,
    end: End<'a>,
}

impl Sample<'_> {
    /// `trial` is one of the head. Returns the same of the whole records at both ends, and their text.
    fn with_end(self, trial: Trial, notes: &mut Notes) -> (Trial, String) {
        self.note_unseen_end(notes);
        if let End::InHead = self.end {
            return (trial, self.text.to_owned());
        }
        let text = trial.joined(self.text, self.tail);
        (Trial::of(trial.reader, &text, true), text)
    }

    fn note_unseen_end(self, notes: &mut Notes) {
        if let End::Unseen = self.end {
            notes
                .add("skipFooter", "the file's end could not be read in time; if it has a footer or totals, drop them");
        }
    }
}

/// The reader for a trial's rows, those of them that are no footer, and their usual width.
fn table_of(trial: Trial, end: End<'_>, notes: &mut Notes) -> Result<(Reader, Vec<Row>, usize), String> {
    let Trial { mut reader, mut rows, width, .. } = trial;
    if !matches!(end, End::Unseen) {
        footer::take(&mut rows, width, &mut reader);
    }
    describe(&Table::find(&rows, width), width, &mut reader, notes)?;
    Ok((reader, rows, width))
}

/// Sets the keys for the table's titles, header, width and columns.
fn describe(table: &Table<'_>, width: usize, reader: &mut Reader, notes: &mut Notes) -> Result<(), String> {
    let Some(first) = table.header.or(table.data.first().copied()) else { return Ok(()) };
    // Titles end at line breaks, which are data where records have a delimiter of their own.
    let has_lines = reader.csv_reader_config.as_ref().is_none_or(|config| config.record_delimiter.is_none());
    reader.skip_lines = match table.titles.len() {
        titles @ 1.. if !has_lines => titles as u64,
        1.. => first.line - 1,
        0 => 0,
    };
    reader.skip_header = table.header.is_some();
    reader.comment_prefix = table.has_comments.then(|| table::COMMENT_PREFIX.to_owned());
    let names = table.header.map(|header| Header::new(header.fields.clone()).names).unwrap_or_default();
    if names.iter().any(|name| name.contains('\0')) {
        return Err("the header holds NULs, so this is not delimited text, or its encoding is unusual".to_owned());
    }
    let filled = filled_width(&table.data, width);
    let count = if table.header.is_some() { names.len().max(filled) } else { filled.max(width - 1) };
    reader.field_count = (count != names.len()).then_some(count);
    // One short record is a fault, and should be dirty. Many are how the sender leaves out empty fields.
    let short = table.data.iter().filter(|row| row.fields.len() < count).count();
    reader.allow_missing_fields = short * 5 > table.data.len() + 5;
    if reader.allow_missing_fields {
        notes.add("allowMissingFields", format!("{short} records lack their last fields, which will be null"));
    }
    let all_names = names.iter().cloned().chain((names.len()..count).map(|index| format!("c{index}")));
    let all_names = Header::new(all_names.collect()).names;
    reader.column = columns::typed(table.typical(), &all_names, reader, notes);
    for (index, (column, name)) in reader.column.iter_mut().zip(all_names).enumerate() {
        column.name = table.header.map(|_| name);
        column.index = (index >= names.len()).then_some(index);
    }
    doubts::of_top(table, width, notes);
    doubts::of_end(table, width, notes);
    Ok(())
}

/// How far the rows of the usual width are filled. Delimiters at the end of every row make no column.
fn filled_width(rows: &[&Row], width: usize) -> usize {
    let usual = rows.iter().filter(|row| row.fields.len() == width);
    1 + usual.filter_map(|row| row.fields.iter().rposition(|field| !field.is_empty())).max().unwrap_or(0)
}
