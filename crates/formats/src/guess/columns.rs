//! Each column's type, `strip` and `nullFormat`.

use longshore_model::{Column, ColumnType, Reader, Strings};
use longshore_records::quote;

use super::guards;
use super::kinds::{self, NULL_WORDS};
use super::notes::Notes;
use super::splitting::Row;

const NULL: &str = "\\N";

/// One column's fields, without their guards.
#[derive(Default)]
struct Sample {
    marks: Vec<&'static str>,
    values: Vec<String>,
    null_words: Vec<&'static str>,
}

impl Sample {
    fn of(fields: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let fields: Vec<_> = fields.collect();
        let filled = fields.iter().map(AsRef::as_ref).filter(|field| !field.trim().is_empty() && *field != NULL);
        let guarded: Vec<&str> = filled.clone().filter(|field| !NULL_WORDS.contains(field)).collect();
        let mut sample = Self { marks: guards::marks_of(&guarded), ..Self::default() };
        for text in filled.map(|field| guards::without(field, &sample.marks)) {
            match NULL_WORDS.into_iter().find(|word| *word == text) {
                Some(word) if !sample.null_words.contains(&word) => sample.null_words.push(word),
                None if !text.is_empty() => sample.values.push(text),
                _ => {}
            }
        }
        sample
    }
}

/// A word for null counts only in the typed columns that hold it, so that it stays text in the others.
pub(super) fn typed(rows: &[&Row], names: &[String], reader: &Reader, notes: &mut Notes) -> Vec<Column> {
    let count = names.len();
    let is_short = |row: &Row| row.fields.len() < count && !reader.allow_missing_fields;
    let is_long = |row: &Row| row.fields.iter().skip(count).any(|field| !field.is_empty());
    let rows: Vec<_> = rows.iter().filter(|row| !is_short(row) && !is_long(row)).collect();
    let sample = |index: usize| Sample::of(rows.iter().filter_map(|row| row.fields.get(index)));
    let samples: Vec<_> = (0..count).map(sample).collect();
    let values: Vec<Vec<&str>> = samples.iter().map(|it| it.values.iter().map(String::as_str).collect()).collect();
    let decimal_comma = kinds::has_decimal_comma(&values);
    let mut columns = Vec::new();
    for (index, sample) in samples.iter().enumerate() {
        let values = &values[index];
        let is_id = is_id(&names[index], sample);
        let mut column = if is_id { Column::default() } else { kinds::column_of(values, decimal_comma) };
        column.strip = (!sample.marks.is_empty()).then(|| Strings::of(&sample.marks));
        if column.kind != ColumnType::String && !sample.null_words.is_empty() {
            column.null_format = Some(Strings::of(&[&[NULL], &sample.null_words[..]].concat()));
        }
        if let Some((key, doubt)) = kinds::doubt(&names[index], values, &column, decimal_comma).filter(|_| !is_id) {
            notes.add(&format!("column.{index}.{key}"), format!("in the column {}, {doubt}", quote(&names[index])));
        }
        columns.push(column);
    }
    note_null_words(&samples, &columns, names, notes);
    columns
}

/// Such digits are nothing to compute with, and the next file's may start with a zero or hold a letter.
fn is_id(name: &str, sample: &Sample) -> bool {
    const MIN_DIGITS: usize = 12;
    let has_only_digits = |value: &String| value.bytes().all(|byte| byte.is_ascii_digit());
    let is_long = |value: &String| value.len() >= MIN_DIGITS && has_only_digits(value);
    let is_guarded = |guards: &[&str]| {
        sample.marks.iter().any(|mark| guards.contains(mark)) && sample.values.iter().all(has_only_digits)
    };
    // Some senders put a backtick or a tab beside amounts too.
    is_guarded(&["=\"", "'"]) || name.ends_with('号') && (is_guarded(&["`", "\t"]) || sample.values.iter().any(is_long))
}

fn note_null_words(samples: &[Sample], columns: &[Column], names: &[String], notes: &mut Notes) {
    for word in NULL_WORDS {
        let holder = |is_typed: bool| {
            let holds = |&index: &usize| samples[index].null_words.contains(&word);
            (0..columns.len()).filter(holds).find(|&index| (columns[index].kind != ColumnType::String) == is_typed)
        };
        if let (Some(typed), Some(text)) = (holder(true), holder(false)) {
            let message = format!(
                "`{word}` is null in the column {}, but stays text in the column {}; the reader's `nullFormat` would \
                 make it null there too",
                quote(&names[typed]),
                quote(&names[text])
            );
            notes.add("nullFormat", message);
        }
    }
}
