//! The job's `mapping`: which of the reader's columns go where.

use std::collections::HashMap;

use longshore_model::{Error, ErrorCode, Mapping, MappingRule, Result, record_text};
use longshore_records::Schema;

/// One column of the output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The position of its field in the reader's schema.
    pub field: usize,
    pub name: String,
}

/// One of the reader's fields, and the table's column that takes it, both by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub field: usize,
    pub column: usize,
}

/// The columns, in order, of a target that has none of its own: a file, or a table yet to be made.
pub fn outputs(schema: &Schema, mapping: Option<&Mapping>) -> Result<Vec<Output>> {
    let fields: Vec<&str> = schema.fields.iter().map(|field| field.name.as_str()).collect();
    let Some(Mapping::Pairs(pairs)) = mapping else {
        return Ok(fields.iter().enumerate().map(|(field, &name)| Output { field, name: name.to_owned() }).collect());
    };
    let known = Names::new(&fields);
    let outputs = pairs.iter().map(|pair| {
        let field = known.find(&pair.from).ok_or_else(|| {
            invalid(format!(
                "`mapping` takes `{}`, but the reader's columns are {}",
                pair.from,
                record_text(listed(&fields))
            ))
        })?;
        Ok(Output { field, name: pair.to.clone() })
    });
    outputs.collect()
}

pub(crate) fn is_by_position(schema: &Schema, mapping: Option<&Mapping>) -> bool {
    mapping.map_or(!schema.named, |mapping| *mapping == Mapping::Rule(MappingRule::ByPosition))
}

/// Finds each field's place among the `columns` of `table`.
pub fn placements(schema: &Schema, mapping: Option<&Mapping>, table: &str, columns: &[&str]) -> Result<Vec<Placement>> {
    let outputs = outputs(schema, mapping)?;
    let by_position = is_by_position(schema, mapping);
    let known = Names::new(columns);
    let mut takers = HashMap::new();
    let mut placements = Vec::with_capacity(outputs.len());
    for Output { field, name } in &outputs {
        let place = if by_position { Some(*field).filter(|&at| at < columns.len()) } else { known.find(name) };
        let column = place.ok_or_else(|| {
            invalid(format!(
                "the column {} has no place in the table {table}, whose columns are {}; \
                 rename it in `reader.column`, or list the columns to load in `mapping`",
                record_text(format_args!("`{name}`")),
                listed(columns)
            ))
        })?;
        if let Some(earlier) = takers.insert(column, *field) {
            return Err(invalid(format!(
                "both `{}` and `{}` go to the column `{}` of the table {table}; choose one in `mapping`",
                record_text(&schema.fields[earlier].name),
                record_text(&schema.fields[*field].name),
                columns[column]
            )));
        }
        placements.push(Placement { field: *field, column });
    }
    Ok(placements)
}

/// Finds names as they are spelled or else in any letter case.
pub(crate) struct Names<'a> {
    exact: HashMap<&'a str, usize>,
    folded: HashMap<String, usize>,
}

impl<'a> Names<'a> {
    pub fn new(names: &[&'a str]) -> Self {
        // Reversed, so that the first of two alike wins.
        let positions = || names.iter().copied().zip(0..names.len()).rev();
        Self { exact: positions().collect(), folded: positions().map(|(name, at)| (name.to_lowercase(), at)).collect() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.folded.get(&name.to_lowercase())).copied()
    }
}

fn invalid(message: String) -> Error {
    ErrorCode::InvalidConfig.because(message)
}

pub(crate) fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 40;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
