//! What a file's header, or else its first record, must be like for the columns to be taken from the file.

use longshore_model::record_text;
use longshore_records::quote;

use super::header::{Header, hints, is_error_page};
use crate::Format;
use crate::format::{Columns, Heading, Rules, Source};
use crate::split::Record;

/// Refuses a first line from which no columns can be taken.
pub(crate) fn check_first_line(
    format: &Format,
    rules: &Rules,
    first: Record<'_>,
    header: Option<&Header>,
) -> Result<(), String> {
    let line = first.line;
    let are_inferred = format.columns.as_ref().is_none_or(|columns| columns.are_inferred);
    // Whole lines may well be markup or JSON.
    if header.is_some() && !rules.dialect.delimiter().is_empty() && is_error_page(first.text) {
        return Err(format!(
            "line {line} is {}, not the header that `skipHeader` expects; the file may be a server's error page",
            record_text(quote(first.text))
        ));
    }
    let has_nul = |header: &Header| header.names.iter().any(|name| name.contains('\0'));
    if are_inferred && header.is_some_and(|header| first.damage().is_some() || has_nul(header)) {
        return Err(format!("the header, on line {line}, can't be read{}", hints(first, &rules.dialect)));
    }
    // With no `column`, nothing else would notice that each line has become one value.
    match rules.dialect.rival_delimiter(first).filter(|_| format.columns.is_none() && rules.field_count.is_none()) {
        Some(rival) => Err(format!(
            "line {line} is one field that holds `{}`; set `fieldDelimiter`, or `skipLines` if the line is a title, or \
             `fieldCount: 1` if the file has one column",
            rival.escape_default()
        )),
        None => Ok(()),
    }
}

/// Refuses a header which shows that the file does not have the columns where they would be looked for.
pub(crate) fn check_header(
    format: &Format,
    columns: &Columns,
    rules: &Rules,
    record: Record<'_>,
    header: &Header,
    width: usize,
) -> Result<(), String> {
    if columns.are_inferred && columns.schema.named {
        header.check_against_first(columns, width).map_err(|failure| failure + &hints(record, &rules.dialect))?;
    }
    let names = header.names.len();
    let is_ragged = rules.allows_missing_fields || rules.allows_extra_fields || rules.field_count.is_some();
    let may_be_narrow =
        columns.are_inferred || rules.widths.is_some() || is_ragged && (names > 1 || rules.heading == Heading::Sought);
    if let Some(index) = columns.last_index().filter(|&index| index >= names && !may_be_narrow) {
        return Err(format!(
            "the header, on line {}, is {}, which has no field at a column's `index`, {index}; correct that, or set \
             `skipLines` if the line is a title{}",
            record.line,
            record_text(quote(record.text)),
            hints(record, &rules.dialect)
        ));
    }
    format.check_order(header, record.line)
}

/// A file with no header can follow one whose header named the columns only if both can have but one order.
pub(crate) fn check_headerless(format: &Format, columns: &Columns) -> Result<(), String> {
    let is_by_name = columns.sources.iter().any(|source| matches!(source, Source::Header { .. }));
    if is_by_name && !format.table.as_ref().is_some_and(|table| table.starts_with(&columns.schema)) {
        return Err("it has no header, unlike the run's first file; list its columns by `index` in `column`".to_owned());
    }
    Ok(())
}
