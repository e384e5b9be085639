//! The parts of loading that each database does in its own way.

use std::sync::Arc;

use longshore_db::{Database, Driver, Fault, Session, Syntax};
use longshore_records::{Detail, Encoder, Field};

use super::batch_queue::BatchReceiver;
use super::plan::Plan;
use super::{mysql, postgres, sqlite};

/// The type that `createTable` gives a field.
pub fn column_type(syntax: Syntax, field: &Field) -> String {
    match (syntax, field.detail) {
        (Syntax::Postgres, Detail::Digits { precision: precision @ 1..=1000, scale })
        | (Syntax::Mysql, Detail::Digits { precision: precision @ 1..=65, scale: scale @ ..=30 }) => {
            format!("decimal({precision},{scale})")
        }
        (Syntax::Postgres, Detail::Instant) => "timestamptz".to_owned(),
        (Syntax::Postgres, _) => postgres::column_type(field).to_owned(),
        (Syntax::Mysql, _) => mysql::column_type(field).to_owned(),
        (Syntax::Sqlite, _) => sqlite::column_type(field).to_owned(),
    }
}

/// The type that `createTable` gives one of the primary key's fields. A session has been opened.
pub fn key_type(database: &dyn Database, field: &Field, keys: &[&Field]) -> String {
    match database.dialect().syntax {
        Syntax::Mysql => mysql::key_type(field, keys, database.server()),
        syntax => column_type(syntax, field),
    }
}

/// Makes the bytes that [`write_rows`] takes.
pub fn encoder(database: &dyn Database, plan: Arc<Plan>) -> Box<dyn Encoder> {
    match database.dialect().syntax {
        Syntax::Postgres => postgres::encoder(plan),
        Syntax::Mysql => mysql::encoder(plan, database.server()),
        Syntax::Sqlite => sqlite::encoder(plan),
    }
}

/// Writes rows, inside the open transaction, until `queue` ends, and reports to it those that are refused.
pub async fn write_rows(session: &mut dyn Session, plan: &Plan, queue: &mut BatchReceiver) -> Result<(), Fault> {
    match session.driver() {
        Driver::Postgres(session) => postgres::write_rows(session, plan, queue).await,
        Driver::Mysql(session) => mysql::write_rows(session, plan, queue).await,
        Driver::Sqlite(session) => sqlite::write_rows(session, plan, queue).await,
    }
}
