//! The statement of `createTable`.

use longshore_db::{Database, Fault, FaultKind, Length, TableName, is_fragment};
use longshore_model::{Error, ErrorCode, Job, Result, TableWriter};
use longshore_records::{Field, Schema};

use super::backend;
use super::plan::find_keys;
use crate::mapping;

pub fn statement(
    database: &dyn Database,
    name: &TableName,
    schema: &Schema,
    job: &Job,
    writer: &TableWriter,
) -> Result<String> {
    let dialect = database.dialect();
    let outputs = mapping::outputs(schema, job.mapping.as_ref())?;
    let names: Vec<&str> = outputs.iter().map(|output| output.name.as_str()).collect();
    let keys = find_keys(writer, &names)?;
    let key_fields: Vec<&Field> = keys.iter().map(|&key| &schema.fields[outputs[key].field]).collect();
    let mut parts = Vec::new();
    for (position, output) in outputs.iter().enumerate() {
        check_length(&output.name, dialect.max_name_length, "give the column a shorter one in `mapping`")?;
        let field = &schema.fields[output.field];
        let is_key = keys.contains(&position);
        let sql_type = match &field.sql_type {
            Some(given) => given.clone(),
            None if is_key => backend::key_type(database, field, &key_fields),
            None => backend::column_type(dialect.syntax, field),
        };
        if !is_fragment(&sql_type, dialect.syntax) {
            let message =
                format!("the `sqlType` of the column `{}` must be a type, with no `;` or open quote", field.name);
            return Err(ErrorCode::InvalidConfig.because(message));
        }
        parts.push(format!("{} {sql_type}{}", dialect.identifier(&output.name), if is_key { " NOT NULL" } else { "" }));
    }
    if !keys.is_empty() {
        parts.push(format!("PRIMARY KEY ({})", dialect.identifiers(keys.iter().map(|&key| names[key]))));
    }
    Ok(format!("CREATE TABLE {} ({}){}", dialect.table(name), parts.join(", "), dialect.table_options))
}

/// PostgreSQL would cut a longer name without a word.
pub fn check_length(name: &str, longest: Length, advice: &str) -> Result<()> {
    let limit = match longest {
        Length::Bytes(max) if name.len() > max => format!("{max} bytes"),
        Length::Characters(max) if name.chars().count() > max => format!("{max} characters"),
        _ => return Ok(()),
    };
    let message = format!("the name `{name}` is longer than the {limit} that the database allows; {advice}");
    Err(ErrorCode::InvalidConfig.because(message))
}

/// A table that is past one of the database's limits stays so, however often it is tried.
pub fn failure(fault: Fault, name: &TableName) -> Error {
    let is_past_limit = matches!(fault.kind, FaultKind::BadRow | FaultKind::Failed(ErrorCode::InvalidConfig));
    let mut error = fault.during(format_args!("`createTable` for {name}"));
    if is_past_limit {
        error = ErrorCode::InvalidConfig.because(format!(
            "{}; check `writer.keys`, give columns a smaller `sqlType` such as `varchar(20)`, or load fewer by `mapping`",
            error.message
        ));
    }
    error
}
