//! A reader for JSON: how its records are laid out, and the keys that they have.

use std::collections::HashMap;

use jiter::Peek;
use longshore_model::{Column, ColumnType, Reader, ReaderFormat, limits};
use longshore_records::quote;

use super::notes::Notes;
use super::{End, Sample, kinds};
use crate::JsonLines;
use crate::json::{Step, Walk, own_keys, parser};
use crate::layout::Header;

const SAMPLED_RECORDS: usize = 2000;

/// None for a file that is not JSON, and is not known to be.
pub(super) fn guess(known: &Reader, sample: Sample<'_>, notes: &mut Notes) -> Result<Option<Reader>, String> {
    let format = known.format();
    let is_known = matches!(format, ReaderFormat::Json | ReaderFormat::Jsonl);
    if !is_known && (format != ReaderFormat::Auto || !sample.text.trim_start().starts_with(['{', '['])) {
        return Ok(None);
    }
    let is_whole = matches!(sample.end, End::InHead);
    let whole_lines = if is_whole { sample.text } else { sample.text.rsplit_once('\n').unwrap_or_default().0 };
    let lines: Vec<_> = whole_lines.lines().filter(|line| !line.trim().is_empty()).take(SAMPLED_RECORDS).collect();
    let objects = lines.iter().filter(|line| own_keys(line).is_some()).count();
    let is_by_line = objects > 1 && lines[0].trim_start().starts_with('{') && lines[0].trim_end().ends_with('}');
    let array = (!is_by_line && format != ReaderFormat::Jsonl).then(|| find_array(known, sample, notes)).flatten();
    let (mut reader, records) = match array {
        Some((pointer, records)) => {
            let records_at = Some(pointer).filter(|pointer| !pointer.is_empty());
            (Reader { file_format: ReaderFormat::Json, records_at, ..Reader::default() }, records)
        }
        None if objects > 0 => (Reader { file_format: ReaderFormat::Jsonl, ..Reader::default() }, lines),
        None if is_known => return Err("it has neither an array of JSON objects nor one on each line".to_owned()),
        None => return Ok(None),
    };
    reader.column = columns_of(&records)?;
    let one_line_each: Vec<_> = records.iter().map(|record| record.replace(['\r', '\n'], " ")).collect();
    notes.try_out(&JsonLines, &reader, one_line_each.join("\n").as_bytes());
    Ok(Some(reader))
}

/// The pointer of the array of records, and its first records.
fn find_array<'a>(known: &Reader, sample: Sample<'a>, notes: &mut Notes) -> Option<(String, Vec<&'a str>)> {
    let wanted = known.records_at.clone().unwrap_or_default();
    let (walk, records) = records_at(&wanted, sample);
    if walk.has_found_records || known.records_at.is_some() {
        return records.iter().any(|record| own_keys(record).is_some()).then_some((wanted, records));
    }
    let arrays = walk.other_arrays.into_iter().map(|pointer| (records_at(&pointer, sample).1, pointer));
    let mut arrays: Vec<_> =
        arrays.filter(|(records, _)| records.first().is_some_and(|it| it.starts_with('{'))).collect();
    arrays.sort_by_key(|(records, _)| std::cmp::Reverse(records.len()));
    if let [(_, longest), (_, other), ..] = &arrays[..] {
        notes.add(
            "recordsAt",
            format!("{} is the longest array of objects, but {} is one too", quote(longest), quote(other)),
        );
    }
    arrays.into_iter().next().map(|(records, pointer)| (pointer, records))
}

fn records_at<'a>(pointer: &str, sample: Sample<'a>) -> (Walk, Vec<&'a str>) {
    let mut walk = Walk::new(pointer);
    let mut records = Vec::new();
    let mut rest = sample.text;
    while !rest.is_empty() && records.len() < SAMPLED_RECORDS {
        rest = match walk.step(rest, 1, matches!(sample.end, End::InHead)) {
            Ok(Step::Record(length)) => {
                records.push(&rest[..length]);
                &rest[length..]
            }
            Ok(Step::BetweenRecords(length) | Step::Outside(length)) => &rest[length..],
            Ok(Step::Unfinished) | Err(_) => break,
        };
    }
    (walk, records)
}

/// One key's values in the sample.
#[derive(Default)]
struct Values {
    key: String,
    records: usize,
    numbers: Vec<String>,
    strings: Vec<String>,
    booleans: usize,
    nested: usize,
}

fn columns_of(records: &[&str]) -> Result<Vec<Column>, String> {
    let mut all: Vec<Values> = Vec::new();
    let mut positions = HashMap::new();
    let mut objects = 0;
    for (record, keys) in records.iter().filter_map(|record| Some((record, own_keys(record)?))) {
        objects += 1;
        let mut json = parser(record);
        let _ = json.next_object();
        for key in keys {
            let position = *positions.entry(key.clone()).or_insert(all.len());
            if position == all.len() {
                all.push(Values { key, ..Values::default() });
            }
            all[position].add(&mut json);
            let _ = json.next_key();
        }
        if all.len() > limits::COLUMNS {
            return Err(format!("its records are past the limit of {} keys", limits::COLUMNS));
        }
    }
    let name = |(index, values): (usize, &Values)| match values.key.trim() {
        "" => format!("c{index}"),
        key => key.replace('\0', ""),
    };
    let names = Header::new(all.iter().enumerate().map(name).collect()).names;
    let column = |(values, name): (&Values, String)| Column {
        pointer: (name != values.key).then(|| crate::json::pointer_to(&values.key)),
        name: Some(name),
        optional: values.records < objects,
        ..values.typed()
    };
    Ok(all.iter().zip(names).map(column).collect())
}

impl Values {
    /// Takes the next value of a record that is known to be valid.
    fn add(&mut self, json: &mut jiter::Jiter<'_>) {
        self.records += 1;
        let Ok(peek) = json.peek() else { return };
        if peek == Peek::String {
            return self.strings.extend(json.known_str().ok().filter(|text| !text.is_empty()).map(str::to_owned));
        }
        let start = json.current_index();
        let _ = json.known_skip(peek);
        match peek {
            Peek::Null => {}
            Peek::True | Peek::False => self.booleans += 1,
            Peek::Array | Peek::Object => self.nested += 1,
            _ => self.numbers.push(String::from_utf8_lossy(json.slice_to_current(start)).into_owned()),
        }
    }

    /// A sender who puts digits in quotes means them as text, so a string is at most a date.
    fn typed(&self) -> Column {
        let numbers: Vec<_> = self.numbers.iter().map(String::as_str).collect();
        let strings: Vec<_> = self.strings.iter().map(String::as_str).collect();
        let (kind, notation) = match (numbers.len(), strings.len(), self.booleans, self.nested) {
            (1.., 0, 0, 0) => kinds::number(&numbers, Some(false)).unwrap_or((ColumnType::Decimal, Default::default())),
            (0, 1.., 0, 0) => kinds::date(&strings).unwrap_or_default(),
            (0, 0, 1.., 0) => (ColumnType::Boolean, Default::default()),
            _ => Default::default(),
        };
        Column { kind, format: notation.format, ..Column::default() }
    }
}
