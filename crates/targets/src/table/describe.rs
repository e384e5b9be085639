//! The table that a writer names, found as a run finds it, for checking a job before its first run.

use std::sync::Arc;

use longshore_db::{Database, Kind, Sessions, TableName};
use longshore_model::{ColumnType, Result, TargetColumn};

/// The columns that can be written, or nothing if there is no such table.
pub async fn columns(database: Arc<dyn Database>, table: &str) -> Result<Option<Vec<TargetColumn>>> {
    let name = TableName::parse(table);
    let mut lease = Sessions::new(database).lease().await?;
    let described = lease.session().describe(&name).await;
    let table = described.map_err(|fault| fault.during(format_args!("reading the table {name}")))?;
    lease.close().await;
    let Some(table) = table else { return Ok(None) };
    let columns = table.columns.into_iter().map(|column| TargetColumn {
        kind: reader_type(&column.kind),
        required: column.is_required && !table.has_triggers,
        name: column.name,
        sql_type: column.sql_type,
    });
    Ok(Some(columns.collect()))
}

fn reader_type(kind: &Kind) -> Option<ColumnType> {
    match kind {
        Kind::Text(_) => Some(ColumnType::String),
        Kind::Integer { .. } => Some(ColumnType::Long),
        Kind::Decimal { .. } | Kind::Number => Some(ColumnType::Decimal),
        Kind::Float { .. } => Some(ColumnType::Double),
        Kind::Boolean => Some(ColumnType::Boolean),
        Kind::Date | Kind::Timestamp { .. } | Kind::DateText => Some(ColumnType::Date),
        _ => None,
    }
}
