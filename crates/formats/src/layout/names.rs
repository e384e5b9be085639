//! The names by which a header is known: the job's, the table's, and those of the run's first file.

use longshore_model::record_text;
use longshore_records::{header_key, quote};

use super::Header;
use crate::Format;
use crate::format::{Columns, Heading, Source};

/// The indexes of some fields, and the name that each has in a header, as [`header_key`] gives it.
pub(crate) type NamedFields = Vec<(usize, String)>;

impl Format {
    /// The job's names, and then the table's. `index_of` gives the field of the column at a position.
    pub(crate) fn named_fields(&self, index_of: impl Fn(usize) -> Option<usize>) -> [NamedFields; 2] {
        let Some(Columns { schema, .. }) = self.columns.as_deref() else { return Default::default() };
        let fields = || (0..schema.fields.len()).filter_map(|position| Some((index_of(position)?, position)));
        let of_job = |(index, position): (usize, usize)| {
            let name = &schema.fields[position].name;
            (*name != format!("c{position}")).then(|| (index, header_key(name)))
        };
        let of_table =
            |(index, position)| Some((index, header_key(&self.table.as_ref()?.column_for(schema, position)?.name)));
        [fields().filter_map(of_job).collect(), fields().filter_map(of_table).collect()]
    }

    /// The field that the column at `position` takes by `index`.
    fn index_at(&self, position: usize) -> Option<usize> {
        match self.columns.as_ref()?.sources[position] {
            Source::Index(index) => Some(index),
            _ => None,
        }
    }

    /// Whether the header has the names that the columns should have, in whatever order.
    pub(crate) fn wants(&self, header: &Header) -> bool {
        let is_expected = self.rules.heading != Heading::Absent;
        let table_wants = || self.table.as_ref().is_some_and(|table| table.has_header(&header.keys, is_expected));
        let min_names = if is_expected { 1 } else { 2 };
        match self.columns.as_deref() {
            None => table_wants(),
            Some(columns) if columns.are_inferred => {
                table_wants() || header.keys.len() >= min_names && header.has_columns(columns)
            }
            Some(columns) if self.rules.heading == Heading::Sought => header.has_columns(columns),
            Some(_) => self
                .named_fields(|position| self.index_at(position))
                .iter()
                .any(|fields| fields.len() >= min_names && fields.iter().all(|(_, name)| header.place(name).is_some())),
        }
    }

    /// Refuses a header which shows that the `index` columns would take the wrong fields.
    pub(crate) fn check_order(&self, header: &Header, line: u64) -> Result<(), String> {
        let is_in_place = |(index, name): &(usize, String)| header.keys.get(*index) == Some(name);
        let elsewhere = |name: &str| header.keys.iter().position(|key| !name.is_empty() && key == name);
        let advice = "take the columns by `name` with no `index`, or drop the header unread with `skipLines`";
        let named = self.named_fields(|position| self.index_at(position));
        if !named.iter().any(|fields| !fields.is_empty() && fields.iter().all(is_in_place)) {
            let mut misplaced = named.iter().flatten().filter(|field| !is_in_place(field));
            if let Some((index, name, found)) =
                misplaced.find_map(|(index, name)| Some((index, name, elsewhere(name)?)))
            {
                let there = record_text(header.keys.get(*index).map_or("nothing", String::as_str));
                return Err(format!(
                    "the header, on line {line}, has the column `{name}` at index {found}, but the job takes it from \
                     index {index}, where it has {there}; {advice}"
                ));
            }
        }
        let (Some(first), Some(columns)) = (&self.first_header, &self.columns) else { return Ok(()) };
        for (position, field) in columns.schema.fields.iter().enumerate() {
            let Some(index) = self.index_at(position) else { continue };
            let (Some(before), Some(now)) = (first.get(index), header.keys.get(index)) else { continue };
            if before != now && (elsewhere(before).is_some() || !now.is_empty() && first.contains(now)) {
                return Err(format!(
                    "at index {index}, from which the column `{}` is taken, the header on line {line} has {}, but that \
                     of the run's first file has {}; {advice}",
                    field.name,
                    record_text(quote(now)),
                    record_text(quote(before)),
                ));
            }
        }
        Ok(())
    }
}
