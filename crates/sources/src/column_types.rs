//! Keeps the types of a query's or a Parquet file's columns for a replay.
//!
//! Their dirty rows are stored as JSON, which has no dates and no decimals. The file's layout is an object with a key for
//! each column, and here each key gets the column's type as its value. The state database holds that text.

use longshore_formats::Cutter;
use longshore_model::{ColumnSource, ColumnType, FileLayout, Reader, ReaderFormat};
use longshore_records::{Detail, Field, header_key};
use serde_json::{Map, Value, json};

const DETAILS: [(Detail, &str); 4] =
    [(Detail::Day, "day"), (Detail::WallClock, "wallClock"), (Detail::Instant, "instant"), (Detail::Binary, "binary")];

/// The cutter's layout, with the types that `reader` has left to the source.
pub(crate) fn layout_of(cutter: &dyn Cutter, reader: &Reader) -> Option<FileLayout> {
    let layout = cutter.layout()?;
    let (Some(mut fields), Some(schema)) = (fields_of(&layout), cutter.format().schema()) else { return Some(layout) };
    for (position, field) in schema.fields.iter().enumerate() {
        let column = reader.column.get(position);
        // Only a source gives a detail, and only to a column of its own type.
        let is_own = column.is_none_or(|column| column.kind == ColumnType::String) || field.detail != Detail::None;
        if let Some(index) = field_taken(reader, position, &fields).filter(|_| is_own) {
            let sql_type = field.sql_type.clone().filter(|_| column.is_none_or(|column| column.sql_type.is_none()));
            fields[index] = Field { sql_type, detail: field.detail, ..Field::new(&fields[index].name, field.kind) };
        }
    }
    let types: Map<_, _> = fields.iter().map(|field| (field.name.clone(), describe(field))).collect();
    Some(FileLayout { first_text: Value::from(types).to_string().into(), ..layout })
}

/// The source's columns, unless it has no types. One whose type was not kept is a string.
pub(crate) fn fields_of(layout: &FileLayout) -> Option<Vec<Field>> {
    layout.rows_of.filter(|&format| format == ReaderFormat::Parquet)?;
    let types: Map<String, Value> = serde_json::from_str(&layout.first_text).ok()?;
    Some(types.iter().map(|(name, described)| field_from(name, described)).collect())
}

/// Which of the source's `fields` the run's column at `position` takes.
pub(crate) fn field_taken(reader: &Reader, position: usize, fields: &[Field]) -> Option<usize> {
    match reader.column.get(position).map_or(ColumnSource::Index(position), |column| column.source()) {
        ColumnSource::Index(index) => (index < fields.len()).then_some(index),
        ColumnSource::Header(name) => {
            let exact = fields.iter().position(|field| field.name == name);
            exact.or_else(|| fields.iter().position(|field| header_key(&field.name) == header_key(name)))
        }
        _ => None,
    }
}

fn describe(field: &Field) -> Value {
    let detail = match field.detail {
        Detail::Digits { precision, scale } => json!([precision, scale]),
        detail => json!(DETAILS.iter().find(|(known, _)| *known == detail).map(|(_, word)| word)),
    };
    json!({"type": field.kind, "detail": detail, "sqlType": field.sql_type})
}

fn field_from(name: &str, described: &Value) -> Field {
    let detail = match serde_json::from_value(described["detail"].clone()) {
        Ok((precision, scale)) => Detail::Digits { precision, scale },
        Err(_) => DETAILS.iter().find(|(_, word)| described["detail"] == *word).map_or(Detail::None, |known| known.0),
    };
    let kind = serde_json::from_value(described["type"].clone()).unwrap_or_default();
    Field { sql_type: described["sqlType"].as_str().map(str::to_owned), detail, ..Field::new(name, kind) }
}
