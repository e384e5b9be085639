//! The table that the records go to. Its names and types help to tell a header or a footer from data.

use std::collections::HashMap;

use longshore_model::{Mapping, MappingRule};

use crate::{Field, Schema, header_key};

/// The columns of an existing table, and how the job maps to them.
#[derive(Debug)]
pub struct TableColumns {
    columns: Vec<Field>,
    positions: HashMap<String, usize>,
    is_by_position: Option<bool>,
    /// From each listed column's name to the table's, as [`header_key`] gives them.
    pairs: Option<HashMap<String, String>>,
}

impl TableColumns {
    /// A column whose type the reader lacks is a `string`.
    pub fn new(columns: Vec<Field>, mapping: Option<&Mapping>) -> Self {
        let positions = columns.iter().enumerate().map(|(position, column)| (header_key(&column.name), position));
        let pairs = match mapping {
            Some(Mapping::Pairs(pairs)) => {
                Some(pairs.iter().map(|pair| (header_key(&pair.from), header_key(&pair.to))).collect())
            }
            _ => None,
        };
        let is_by_position = mapping.map(|mapping| *mapping == Mapping::Rule(MappingRule::ByPosition));
        Self { positions: positions.collect(), columns, is_by_position, pairs }
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether the job says `byPosition` outright.
    pub fn ignores_names(&self) -> bool {
        self.is_by_position == Some(true)
    }

    /// Where the reader's column at `position` goes.
    pub fn column_for(&self, schema: &Schema, position: usize) -> Option<&Field> {
        if self.is_by_position.unwrap_or(!schema.named) {
            return self.columns.get(position);
        }
        let key = header_key(&schema.fields[position].name);
        let key = self.pairs.as_ref().map_or(Some(&key), |pairs| pairs.get(&key))?;
        self.positions.get(key).map(|&position| &self.columns[position])
    }

    /// Whether the schema's columns are the table's first, in its order.
    pub fn starts_with(&self, schema: &Schema) -> bool {
        let mut fields = schema.fields.iter().enumerate();
        self.pairs.is_none()
            && fields.all(|(position, field)| self.positions.get(&header_key(&field.name)) == Some(&position))
    }

    /// Whether a record with these fields is the header of a file for this table. It need not have every column. Where
    /// a header `is_expected`, it may also have a few that the table lacks, which the target then names.
    pub fn has_header(&self, keys: &[String], is_expected: bool) -> bool {
        let min_names = if is_expected { self.width().min(2) } else { 2 };
        if let Some(pairs) = &self.pairs {
            return keys.len() >= min_names && pairs.keys().all(|from| keys.contains(from));
        }
        let filled = keys.iter().filter(|key| !key.is_empty()).count();
        let known = keys.iter().filter(|key| self.positions.contains_key(*key)).count();
        known >= min_names.max(1) && (known == filled || known == self.width() || is_expected && known * 2 > filled)
    }
}
