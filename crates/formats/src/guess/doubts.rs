//! Rows that nothing shows to be what the guess took them for.

use longshore_model::Reader;
use longshore_records::{Notation, Total, Value, quote};

use super::guards::bare;
use super::kinds::is_typed;
use super::notes::Notes;
use super::splitting::Row;
use super::table::{Table, is_usual_name};
use crate::layout::footer_word;

const COMPARED_ROWS: usize = 200;
const SUM_WORDS: [&str; 8] = ["sum", "subtotal", "summe", "gesamt", "totaal", "汇总", "小计", "总额"];

/// Notes a first row that may be a header, a title or a record.
pub(super) fn of_top(table: &Table<'_>, width: usize, notes: &mut Notes) {
    let Some((first, others)) = table.data.split_first() else {
        return notes
            .add("column", "the file has no records, so every column is a string; guess from one that has some");
    };
    let others = &others[..others.len().min(COMPARED_ROWS)];
    let is_all_text = !has_typed(first) && !others.iter().any(|row| has_typed(row));
    let record = quote(&first.text);
    match table.header {
        Some(header) if is_all_text => {
            notes.add("skipHeader", format!("{} is taken for a header, but may be a record", quote(&header.text)));
        }
        // Above more rows it is dirty, and noted as that.
        Some(_) if !has_typed(first) && others.len() < 3 && others.iter().all(|row| has_typed(row)) => {
            notes.add("skipLines", format!("{record} is taken for a record, but may be the header or part of it"));
        }
        None if !has_typed(first) || has_names(first, others) => {
            notes.add("skipHeader", format!("{record} is taken for a record, but may be a header"));
        }
        None if first.fields.len() == width && has_own_tag(first, &others[..others.len().saturating_sub(1)]) => {
            notes.add("skipLines", format!("the first record, {record}, is unlike the others, and may be a title"));
        }
        _ => {}
    }
    let may_be_record = |row: &&Row| {
        row.fields.len() == width && row.filled().count() > 1 && has_typed(row) && !row.text.starts_with("# ")
    };
    if let Some(title) = table.titles.iter().find(may_be_record) {
        notes.add("skipLines", format!("{} is dropped as a title, but may be a record", quote(&title.text)));
    }
}

/// Notes a last record that may be a footer.
pub(super) fn of_end(table: &Table<'_>, width: usize, notes: &mut Notes) {
    let [others @ .., last] = &table.data[..] else { return };
    if others.len() < 2 || last.fields.len() != width {
        return;
    }
    // The first record may have a tag of its own too.
    let nearest = &others[others.len().saturating_sub(COMPARED_ROWS).max(1)..];
    let holds_a_sum = || (0..width).any(|index| is_sum(last, others, index));
    if starts_unlike(last, others) || has_own_tag(last, nearest) || has_sum_label(last, others) || holds_a_sum() {
        let message = format!("the last record, {}, is unlike the others, and may be a footer", quote(&last.text));
        notes.add("skipFooter", message);
    }
}

/// Notes a record whose lines each have the table's width. With no typed column, a run would take a few such for one.
pub(super) fn of_quotes(rows: &[Row], width: usize, reader: &Reader, notes: &mut Notes) {
    const KEY: &str = "csvReaderConfig.useTextQualifier";
    let delimiter = reader.delimiter();
    let may_be_several =
        |row: &&Row| row.text.contains('\n') && row.text.lines().all(|line| line.split(&*delimiter).count() == width);
    if let Some(row) = rows.iter().find(may_be_several).filter(|_| width > 1 && !notes.has(KEY)) {
        notes.add(
            KEY,
            format!("{} is taken for one record, but stray quotes may have joined several", quote(&row.text)),
        );
    }
}

fn has_typed(row: &Row) -> bool {
    row.filled().any(is_typed)
}

/// Whether a row with numbers in it may yet be a header, as `region,2025,2026` is.
fn has_names(row: &Row, below: &[&Row]) -> bool {
    let year = |field: &String| field.trim().parse::<u32>().ok().filter(|year| (1900..2200).contains(year));
    let are_years =
        |pair: &[String]| year(&pair[0]).zip(year(&pair[1])).is_some_and(|(one, next)| one.abs_diff(next) == 1);
    let is_name = |(index, field): (usize, &String)| {
        let mut values = below.iter().map(|row| row.fields.get(index).map_or("", String::as_str));
        let heads_numbers = below.len() >= 2 && values.clone().all(is_typed) && field.contains(char::is_alphabetic);
        !is_typed(field) && (heads_numbers || is_usual_name(field) && values.all(|value| !is_usual_name(value)))
    };
    row.fields.windows(2).any(are_years) || row.fields.iter().enumerate().any(is_name)
}

/// Whether the others all start with one text, such as `D` for detail, and this row with another.
fn has_own_tag(row: &Row, others: &[&Row]) -> bool {
    let is_tag = |tag: &str| tag.len() <= 8 && tag != row.fields[0];
    matches!(others, [one, _, ..] if is_tag(&one.fields[0]) && others.iter().all(|it| it.fields[0] == one.fields[0]))
}

/// Whether the row starts with a label where the others have a number, or with nothing where they have something.
fn starts_unlike(row: &Row, others: &[&Row]) -> bool {
    let mut fields = others.iter().rev().take(COMPARED_ROWS).map(|row| row.fields[0].trim());
    match row.fields[0].trim() {
        "" => fields.all(|field| !field.is_empty()),
        own => !is_typed(own) && fields.all(is_typed),
    }
}

fn has_sum_label(row: &Row, others: &[&Row]) -> bool {
    let is_label = |text: &str| {
        footer_word(text).is_some() || SUM_WORDS.contains(&text.trim_end_matches([':', '：']).to_lowercase().as_str())
    };
    let is_labelled = |row: &Row| row.filled().find(|field| !is_typed(field)).is_some_and(is_label);
    is_labelled(row) && !others.iter().rev().take(COMPARED_ROWS).any(|row| is_labelled(row))
}

/// Whether the row's number at `index` is the sum of the others'. Of only two, that is too often chance.
fn is_sum(row: &Row, others: &[&Row], index: usize) -> bool {
    let number = |row: &Row| {
        let text = Value::Text(bare(row.fields.get(index)?));
        Notation::default().to_decimal(text, &mut String::new()).ok().map(|number| Total::of(number, 0))
    };
    let is_zero = |total: &Total| total.equals(&Total::default());
    let Some(own) = number(row).filter(|own| !is_zero(own)) else { return false };
    let mut sum = Total::default();
    let parts = others.iter().filter_map(|row| number(row)).filter(|part| !is_zero(part));
    parts.inspect(|part| sum.add(*part)).count() >= 3 && sum.equals(&own)
}
