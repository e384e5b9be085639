//! Loading SQLite, through one prepared statement.

mod rows;

use std::sync::Arc;

use longshore_db::Fault;
use longshore_db::sqlite::SqliteSession;
use longshore_model::ColumnType;
use longshore_records::{Encoder, Field};

use self::rows::Inserter;
use super::batch_queue::BatchReceiver;
use super::plan::Plan;

pub fn column_type(field: &Field) -> &'static str {
    match field.kind {
        ColumnType::String | ColumnType::Decimal => "TEXT",
        ColumnType::Int | ColumnType::Long => "INTEGER",
        ColumnType::Double => "REAL",
        ColumnType::Boolean => "BOOLEAN",
        ColumnType::Date if field.has_time() => "TIMESTAMP",
        ColumnType::Date => "DATE",
        ColumnType::Bytes => "BLOB",
    }
}

pub fn encoder(plan: Arc<Plan>) -> Box<dyn Encoder> {
    super::encoder::encoder(plan, rows::Tagged)
}

pub async fn write_rows(session: &mut SqliteSession, plan: &Plan, queue: &mut BatchReceiver) -> Result<(), Fault> {
    let inserter = Arc::new(Inserter::new(plan));
    while let Some(batch) = queue.next().await {
        let inserter = inserter.clone();
        let (refused, batch) = session.run(move |connection| Ok((inserter.insert(connection, &batch), batch))).await?;
        for (row, fault) in refused? {
            queue.refuse(plan, &batch, row, fault)?;
        }
    }
    Ok(())
}
