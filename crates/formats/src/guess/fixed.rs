//! A reader for fixed-width text.
//!
//! Where fields touch, nothing in the file shows where one ends. So this finds the header, the trailer and the gaps,
//! and leaves the rest to a user with the sender's layout and the sample's lines.

use encoding_rs::Encoding;
use longshore_model::{Column, Reader, ReaderFormat, SampleLine, WidthUnit};

use super::notes::Notes;
use super::splitting::Row;
use super::table::Table;
use super::{End, Sample, columns};
use crate::FixedWidth;
use crate::layout::Header;
use crate::split::{CTRL_Z, unpadded};

const SAMPLED_LINES: usize = 500;
const SHOWN_LINES: usize = 12;
/// A longer line is likelier a whole file with no line ends.
const LONGEST_LINE: usize = 4000;

/// The sample's lines, with what is known of those that are no records.
struct Lines<'a> {
    all: Vec<&'a str>,
    /// The letter that every record starts with, where the first or the last line has another.
    tag: Option<char>,
    has_header: bool,
    trailer_tag: Option<char>,
}

impl<'a> Lines<'a> {
    fn of(sample: Sample<'a>) -> Self {
        let lines = |text: &'a str| text.trim_end_matches(CTRL_Z).lines().filter(|line| !line.trim().is_empty());
        let mut all: Vec<_> = lines(sample.text).collect();
        let last = match sample.end {
            End::InHead => all.pop(),
            _ if all.len() == 1 => None,
            _ => all.pop().and(lines(sample.tail).skip(1).last()),
        };
        all.truncate(SAMPLED_LINES);
        all.extend(last);
        let first_of = |line: &&str| line.chars().next().filter(char::is_ascii_alphanumeric);
        let [first, inner @ .., end] = &all[..] else {
            return Self { all, tag: None, has_header: false, trailer_tag: None };
        };
        let tag = inner.first().and_then(first_of).filter(|tag| inner.iter().all(|line| line.starts_with(*tag)));
        // Digits also start ids, so they are tags only on lines of other lengths.
        let other_tag = |line: &&str| {
            let (own, tag) = first_of(line).zip(tag)?;
            let is_tag =
                own.is_ascii_uppercase() && tag.is_ascii_uppercase() || line.trim_end().len() * 3 < inner[0].len() * 2;
            (own != tag && is_tag).then_some(own)
        };
        let has_header = other_tag(first).is_some();
        let trailer_tag = other_tag(end).filter(|_| last.is_some());
        Self { tag: tag.filter(|_| has_header || trailer_tag.is_some()), has_header, trailer_tag, all }
    }

    fn records(&self) -> &[&'a str] {
        &self.all[usize::from(self.has_header)..self.all.len() - usize::from(self.trailer_tag.is_some())]
    }
}

fn bytes_of(character: char, encoding: &'static Encoding) -> usize {
    if character.is_ascii() { 1 } else { encoding.encode(character.encode_utf8(&mut [0; 4])).0.len() }
}

/// The line with a NUL for each further unit of a wide character, so that positions are the file's.
fn units_of(line: &str, encoding: &'static Encoding, unit: WidthUnit) -> Vec<char> {
    let width = |character| if unit == WidthUnit::Bytes { bytes_of(character, encoding) } else { 1 };
    line.chars()
        .flat_map(|character| [character].into_iter().chain(std::iter::repeat_n('\0', width(character) - 1)))
        .collect()
}

/// The unit in which the records all have one length, if there is one.
fn even_unit(records: &[&str], encoding: &'static Encoding) -> Option<WidthUnit> {
    let is_even = |unit: &WidthUnit| {
        let mut lengths = records.iter().map(|line| units_of(line, encoding, *unit).len());
        lengths.next().is_some_and(|first| lengths.all(|length| length == first))
    };
    let units = [WidthUnit::Bytes, WidthUnit::Characters].into_iter();
    units.filter(|unit| *unit == WidthUnit::Characters || encoding.is_ascii_compatible()).find(is_even)
}

/// For a file that has shown no delimiter.
pub(super) fn is_likely(sample: Sample<'_>, encoding: &'static Encoding) -> bool {
    let lines = Lines::of(sample);
    let records = lines.records();
    let is_padded = records.iter().any(|line| line.trim().contains("  "));
    let is_framed = lines.has_header && lines.trailer_tag.is_some() && records.iter().all(|line| line.len() >= 12);
    records.len() >= 2 && even_unit(records, encoding).is_some() && (is_padded || is_framed)
}

pub(super) fn guess(
    sample: Sample<'_>,
    encoding: &'static Encoding,
    shown: &mut Vec<SampleLine>,
    notes: &mut Notes,
) -> Result<Reader, String> {
    let lines = Lines::of(sample);
    let records = lines.records();
    if records.is_empty() || records.iter().any(|line| line.len() > LONGEST_LINE) {
        return Err(
            "it has no lines to find fixed columns in; give `recordLength` and each column's `width`".to_owned()
        );
    }
    let usual_unit = if encoding.is_ascii_compatible() { WidthUnit::Bytes } else { WidthUnit::Characters };
    let unit = even_unit(records, encoding).unwrap_or(usual_unit);
    let grid: Vec<_> = records.iter().map(|line| units_of(line, encoding, unit)).collect();
    let bounds = bounds_of(&grid, usize::from(lines.tag.is_some()));
    let field = |line: &[char], place: &[usize]| {
        unpadded(&line.iter().take(place[1]).skip(place[0]).filter(|unit| **unit != '\0').collect::<String>())
            .to_owned()
    };
    let row = |(index, line): (usize, &Vec<char>)| {
        Row::new(index as u64 + 1, records[index], bounds.windows(2).map(|place| field(line, place)).collect())
    };
    let rows: Vec<_> = grid.iter().enumerate().map(row).collect();
    let table = Table::find(&rows, bounds.len() - 1);
    let header = table.header.filter(|header| header.line == 1 && lines.tag.is_none());
    let name = |index: usize| header.map(|it| it.fields[index].clone()).filter(|name| !name.is_empty());
    let names =
        Header::new((0..bounds.len() - 1).map(|index| name(index).unwrap_or(format!("c{index}"))).collect()).names;
    let mut reader = Reader {
        file_format: ReaderFormat::Fixed,
        width_unit: Some(unit).filter(|unit| *unit != WidthUnit::Bytes),
        skip_lines: lines.has_header.into(),
        skip_header: header.is_some(),
        record_filter: lines.tag.map(|tag| format!("^{tag}")),
        footer_pattern: lines.trailer_tag.map(|tag| format!("^{tag}")),
        ..Reader::default()
    };
    let data: Vec<_> = rows.iter().skip(header.is_some().into()).collect();
    let placed = |((column, name), place): ((Column, String), &[usize])| Column {
        name: header.map(|_| name),
        start: Some(place[0] + 1),
        width: Some(place[1] - place[0]),
        ..column
    };
    let typed = columns::typed(&data, &names, &reader, notes);
    reader.column = typed.into_iter().zip(names).zip(bounds.windows(2)).map(placed).collect();
    notes.add(
        "column",
        "the columns are cut at the sample's gaps; hold their widths and implied decimals against the sender's layout",
    );
    sample.note_unseen_end(notes);
    let text = lines.all.join("\n");
    let bytes = if unit == WidthUnit::Bytes { encoding.encode(&text).0 } else { text.as_bytes().into() };
    let own_encoding = longshore_model::Encoding(if unit == WidthUnit::Bytes { encoding } else { encoding_rs::UTF_8 });
    notes.try_out(&FixedWidth, &Reader { encoding: own_encoding, ..reader.clone() }, &bytes);
    shown.extend(records.iter().take(SHOWN_LINES).map(|line| SampleLine {
        text: (*line).to_owned(),
        bytes: line.chars().map(|character| bytes_of(character, encoding) as u32).collect(),
    }));
    Ok(reader)
}

/// Where each field starts, from `first`, and then where the last ends.
fn bounds_of(grid: &[Vec<char>], first: usize) -> Vec<usize> {
    let length = grid.iter().map(Vec::len).max().unwrap_or(0).max(first + 1);
    let units = |at: usize| grid.iter().map(move |line| line.get(at).copied().unwrap_or(' '));
    let is_gap = |at: usize| units(at).all(|unit| unit == ' ');
    let is_digits = |at: usize| units(at).all(|unit| unit.is_ascii_digit());
    let mut bounds = vec![first];
    let mut gap_start = None;
    for at in (first + 1..length).skip_while(|&at| is_gap(at - 1)) {
        if is_gap(at) {
            gap_start.get_or_insert(at);
        } else if let Some(start) = gap_start.take() {
            // A number that is padded on its left may grow into the gap.
            let ends_ragged_number = units(at).any(|unit| unit == ' ')
                && (at..length).find(|&next| units(next).all(|unit| unit != ' ')).is_some_and(is_digits)
                && units(at).all(|unit| unit == ' ' || unit == '-' || unit.is_ascii_digit());
            bounds.push(if ends_ragged_number { start } else { at });
        } else if is_digits(at - 1) && units(at).all(char::is_alphabetic) {
            bounds.push(at);
        }
    }
    bounds.push(length);
    bounds
}
