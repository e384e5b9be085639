//! Whether a line looks like data: it has the file's width, and its typed columns are all filled and convert.
//!
//! This is asked only of a line that is about to be dropped, and of a record that spans lines.

use longshore_model::ColumnType;

use super::{Layout, Place};
use crate::Value;
use crate::cleanup::TextScratch;
use crate::split::Record;

impl Layout {
    pub(super) fn looks_like_data(&self, record: Record<'_>) -> bool {
        record.damage().is_none() && self.are_data(&record.fields().collect::<Vec<_>>())
    }

    fn are_data(&self, fields: &[&str]) -> bool {
        let ends_blank = || fields.iter().skip(self.width).all(|field| field.trim().is_empty());
        if fields.len() < self.fewest_fields || !(self.rules.allows_extra_fields || ends_blank()) {
            return false;
        }
        let mut text_scratch = TextScratch::default();
        let mut number_scratch = String::new();
        let converts = |&(position, kind): &(usize, ColumnType)| {
            let Place::Field(index) = self.places[position] else { return false };
            let notation = &self.columns.schema.fields[position].notation;
            let text = self.text(position, fields[index], &mut text_scratch);
            text.is_some_and(|text| notation.read(text, kind, &mut number_scratch).is_ok_and(|it| it != Value::Null))
        };
        !self.typed_columns.is_empty() && self.typed_columns.iter().all(converts)
    }

    /// Whether the record is really several, which two stray quotes have joined.
    pub(super) fn is_joined_by_quotes(&self, record: Record<'_>) -> bool {
        /// So many lines like data are no chance, even if a few others between them have an empty or a dirty value.
        const TELLING_LINES: usize = 4;
        let dialect = &self.rules.dialect;
        let delimiter = dialect.delimiter();
        let spanning = || record.fields().filter_map(|field| dialect.quoted_lines(field));
        let hidden_fields: usize = spanning().map(|text| text.matches(delimiter).count()).sum();
        if self.typed_columns.is_empty() || hidden_fields + 1 < self.fewest_fields {
            return false;
        }
        let mut lines = LineCounts::default();
        let mut fields = Vec::new();
        for field in record.fields() {
            let Some(text) = dialect.quoted_lines(field) else {
                fields.push(field);
                continue;
            };
            for (position, piece) in text.split(['\r', '\n']).enumerate() {
                if position > 0 {
                    lines.add(self, &mut fields);
                }
                fields.extend(piece.split(delimiter));
            }
        }
        lines.add(self, &mut fields);
        lines.like_data >= 2 && lines.other == 0 || lines.like_data >= TELLING_LINES && lines.like_data > lines.other
    }
}

#[derive(Default)]
struct LineCounts {
    like_data: usize,
    other: usize,
}

impl LineCounts {
    /// Counts a line unless it is blank, and empties `fields` for the next.
    fn add(&mut self, layout: &Layout, fields: &mut Vec<&str>) {
        if layout.are_data(fields) {
            self.like_data += 1;
        } else if fields.iter().any(|field| !field.trim().is_empty()) {
            self.other += 1;
        }
        fields.clear();
    }
}
