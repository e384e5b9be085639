//! The JSON Schema of job files, made from the types so that it can't fall behind them.

use serde_json::{Map, Value, json};
use utoipa::{PartialSchema, ToSchema};

use crate::{COMMON_SOURCE_KEYS, Column, JobFile, SOURCE_KINDS, SourceKind};

/// What editors use to complete and check a job file.
pub fn job_file_schema() -> Value {
    // `column` has a schema of its own making, so its reference is not followed.
    let mut named = vec![(Column::name().into_owned(), Column::schema())];
    Column::schemas(&mut named);
    JobFile::schemas(&mut named);
    named.sort_by(|a, b| a.0.cmp(&b.0));
    let definitions: Map<String, Value> = named.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    let mut schema = json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Longshore job file"});
    for (key, value) in json!(JobFile::schema()).as_object().into_iter().flatten() {
        schema[key] = value.clone();
    }
    schema["$defs"] = definitions.into();
    schema["$defs"]["DataSource"]["allOf"] = SOURCE_KINDS.iter().map(keys_of_kind).collect();
    point_at_definitions(&mut schema);
    schema
}

fn keys_of_kind(row: &SourceKind) -> Value {
    let keys: Vec<_> = COMMON_SOURCE_KEYS.into_iter().chain(row.kind.keys()).collect();
    json!({
        "if": {"properties": {"type": {"const": row.kind}}, "required": ["type"]},
        "then": {"propertyNames": {"enum": keys}, "required": row.required},
    })
}

fn point_at_definitions(schema: &mut Value) {
    match schema {
        Value::String(text) => *text = text.replace("#/components/schemas/", "#/$defs/"),
        Value::Array(items) => items.iter_mut().for_each(point_at_definitions),
        Value::Object(members) => members.values_mut().for_each(point_at_definitions),
        _ => {}
    }
}
