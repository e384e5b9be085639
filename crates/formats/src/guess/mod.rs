//! Proposes a reader for a file, from its head and its end.
//!
//! Where the file can be read in two ways, the guess is the one that changes and drops nothing, and a note says so.
//! Last, the guessed reader reads the sample, and whatever it refuses becomes a note too.

mod columns;
mod doubts;
mod encoding;
mod footer;
mod guards;
mod kinds;
mod notes;
mod splitting;
mod table;

use longshore_model::{Encoding, Guess, Reader};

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

/// A reader for the file that starts with `head`, once unpacked, or why there can be none. The caller fills in
/// `dataSource` and `path`.
pub fn guess(head: &[u8], end: End<'_>) -> Result<Guess, String> {
    let mut notes = Notes::default();
    let encoding = encoding::detect(head, end, &mut notes)?;
    let (mut text, ..) = encoding.decode(head);
    let mut trial = splitting::choose(&text, matches!(end, End::InHead), &mut notes);
    if let End::Tail(_) | End::Unseen = end {
        let tail = if let End::Tail(tail) = end { encoding.decode_without_bom_handling(tail).0 } else { "".into() };
        text = trial.joined(&text, &tail).into();
        trial = Trial::of(trial.reader, &text, true);
    }
    let Trial { mut reader, mut rows, width, .. } = trial;
    let has_end = !matches!(end, End::Unseen);
    if !has_end {
        notes.add("skipFooter", "the file's end could not be read in time; if it has a footer or totals, drop them");
    }
    if has_end {
        footer::take(&mut rows, width, &mut reader);
    }
    let table = Table::find(&rows, width);
    describe(&table, width, &mut reader, &mut notes)?;
    notes.try_out(&reader, &text);
    doubts::of_quotes(&rows, width, &reader, &mut notes);
    Ok(Guess { reader: Reader { encoding: Encoding(encoding), ..reader }, notes: notes.into_list() })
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
