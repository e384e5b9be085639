//! A table's columns as the reader needs them, to tell a file's header and footer from its data.

use longshore_db::{Column, Kind};
use longshore_model::{ColumnType, Result};
use longshore_records::{Field, TableColumns};

use super::TableTarget;

impl TableTarget {
    /// None while there is no such table.
    pub(super) async fn columns_for_reader(&self) -> Result<Option<TableColumns>> {
        let mut table = self.described.lock().await.clone();
        if table.is_none() {
            let mut lease = self.sessions.lease().await?;
            table = self.describe(lease.session()).await?;
            lease.release();
            self.described.lock().await.clone_from(&table);
        }
        let field = |column: &Column| Field::new(&column.name, type_of(column));
        Ok(table.map(|table| TableColumns::new(table.columns.iter().map(field).collect(), self.job.mapping.as_ref())))
    }
}

fn type_of(column: &Column) -> ColumnType {
    match column.kind {
        Kind::Integer { .. } | Kind::Decimal { .. } | Kind::Number => ColumnType::Decimal,
        Kind::Float { .. } => ColumnType::Double,
        Kind::Boolean => ColumnType::Boolean,
        Kind::Date | Kind::Timestamp { .. } | Kind::DateText => ColumnType::Date,
        _ => ColumnType::String,
    }
}
