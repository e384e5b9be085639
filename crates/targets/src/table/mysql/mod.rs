//! Loading MySQL and MariaDB, through `LOAD DATA` and `INSERT`.

mod duplicates;
mod insert;
mod kept;
mod wire;

use std::sync::Arc;

use longshore_db::mysql::MysqlSession;
use longshore_db::{Fault, Kind, ServerInfo};
use longshore_model::ColumnType;
use longshore_records::{Encoder, Field};

use self::insert::Inserter;
use super::batch_queue::BatchReceiver;
use super::bulk;
use super::plan::Plan;

pub fn column_type(field: &Field) -> &'static str {
    match field.kind {
        ColumnType::String => "longtext",
        ColumnType::Int => "int",
        ColumnType::Long => "bigint",
        ColumnType::Double => "double",
        ColumnType::Decimal => "decimal(65,30)",
        ColumnType::Boolean => "boolean",
        ColumnType::Date if field.has_time() => "datetime(6)",
        ColumnType::Date => "date",
        ColumnType::Bytes => "longblob",
    }
}

/// The text columns of a key share InnoDB's 3,072 bytes, at four to a character.
pub fn key_type(field: &Field, keys: &[&Field], server: ServerInfo) -> String {
    const KEY_BYTES: usize = 3072;
    const WIDEST_NUMBER: usize = 30;
    let is_text = |field: &Field| matches!(field.kind, ColumnType::String | ColumnType::Bytes);
    if !is_text(field) {
        return column_type(field).to_owned();
    }
    let texts = keys.iter().filter(|key| is_text(key)).count();
    let length = (KEY_BYTES.saturating_sub((keys.len() - texts) * WIDEST_NUMBER) / 4 / texts).min(255);
    match (field.kind, server.exact_collation) {
        (ColumnType::String, Some(collation)) => format!("varchar({length}) COLLATE {collation}"),
        (ColumnType::String, None) => format!("varbinary({})", 4 * length),
        _ => format!("varbinary({length})"),
    }
}

pub fn encoder(plan: Arc<Plan>, server: ServerInfo) -> Box<dyn Encoder> {
    let wire = wire::Tabbed::new(&plan, server.offset);
    super::encoder::encoder(plan, wire)
}

pub async fn write_rows(session: &mut MysqlSession, plan: &Plan, queue: &mut BatchReceiver) -> Result<(), Fault> {
    let has_instants = plan.slots.iter().any(|slot| matches!(slot.column.kind, Kind::Timestamp { zoned: true, .. }));
    session.reset_for_rows(has_instants).await?;
    bulk::write_all(&mut Inserter::new(session, plan), plan, queue).await
}
