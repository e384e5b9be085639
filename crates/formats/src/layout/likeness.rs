//! Whether a line looks like data: it has the file's width, and its typed columns are all filled and convert.
//!
//! This is asked only of a line that is about to be dropped, and of a record that spans lines.

use longshore_records::Value;

use super::{Layout, Place};
use crate::column::Scratch;
use crate::split::Record;

/// What a line's typed columns hold.
#[derive(Default)]
struct TypedValues {
    empty: usize,
    refused: usize,
}

impl Layout {
    pub(crate) fn looks_like_data(&self, record: Record<'_>) -> bool {
        match &self.rules.record_filter {
            Some(filter) if !filter.is_match(record.text) => false,
            _ => record.damage().is_none() && self.are_data(&record.fields().collect::<Vec<_>>()),
        }
    }

    /// Whether some column holds text that is not of its type, so that the line could never load.
    pub(crate) fn refuses_a_value(&self, record: Record<'_>) -> bool {
        self.typed_values(&record.fields().collect::<Vec<_>>()).refused > 0
    }

    fn are_data(&self, fields: &[&str]) -> bool {
        let ends_blank = || fields.iter().skip(self.width).all(|field| field.trim().is_empty());
        let has_width = fields.len() >= self.fewest_fields && (self.rules.allows_extra_fields || ends_blank());
        has_width
            && !self.typed_columns.is_empty()
            && matches!(self.typed_values(fields), TypedValues { empty: 0, refused: 0 })
    }

    fn typed_values(&self, fields: &[&str]) -> TypedValues {
        let mut values = TypedValues::default();
        let mut scratch = Scratch::default();
        for &(position, kind) in &self.typed_columns {
            let Place::Field(index) = self.places[position] else { continue };
            match fields.get(index).map(|field| self.value(position, kind, field, &mut scratch)) {
                None | Some(Ok(Value::Null)) => values.empty += 1,
                Some(Ok(_)) => {}
                Some(Err(_)) => values.refused += 1,
            }
        }
        values
    }

    /// Whether the record is really several, which two stray quotes have joined.
    pub(crate) fn is_joined_by_quotes(&self, record: Record<'_>) -> bool {
        let dialect = &self.rules.dialect;
        let delimiter = dialect.delimiter();
        let spanning = || record.fields().filter_map(|field| dialect.quoted_lines(field));
        let hidden_fields: usize = spanning().map(|text| text.matches(delimiter).count()).sum();
        if hidden_fields == 0 && self.typed_columns.is_empty() || hidden_fields + 1 < self.fewest_fields {
            return false;
        }
        let mut lines = LineCounts { width: self.usual_width.unwrap_or(record.width()), ..LineCounts::default() };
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
        lines.are_records()
    }
}

#[derive(Default)]
struct LineCounts {
    /// That of the file's records.
    width: usize,
    like_data: usize,
    /// Lines that would load, but have an empty typed column, or no typed column to go by.
    loadable: usize,
    other: usize,
}

impl LineCounts {
    /// Counts a line unless it is blank, and empties `fields` for the next.
    fn add(&mut self, layout: &Layout, fields: &mut Vec<&str>) {
        if layout.are_data(fields) {
            self.like_data += 1;
        } else if fields.iter().any(|field| !field.trim().is_empty()) {
            let is_loadable = fields.len() == self.width && layout.typed_values(fields).refused == 0;
            *if is_loadable { &mut self.loadable } else { &mut self.other } += 1;
        }
        fields.clear();
    }

    fn are_records(&self) -> bool {
        /// So many lines of one shape are no chance, even if a few others between them are dirty.
        const MIN_LINES: usize = 4;
        /// Lines of prose may well have one comma each.
        const MIN_WIDTH_WITHOUT_TYPES: usize = 3;
        let sound = self.like_data + self.loadable;
        self.like_data >= 2 && self.other == 0
            || self.like_data >= MIN_LINES && sound > self.other
            || self.width >= MIN_WIDTH_WITHOUT_TYPES && sound >= MIN_LINES && sound >= 10 * self.other
    }
}
