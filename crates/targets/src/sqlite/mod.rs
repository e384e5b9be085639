//! SQLite, through rusqlite.

mod catalog;
mod rows;
mod session;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{ColumnType, DataSource, ErrorCode};
use longshore_records::{Encoder, Field};
use longshore_remote::LocalRoots;

use self::session::SqliteSession;
use crate::table::database::{Database, Dialect, Session};
use crate::table::encoder::encoder;
use crate::table::fault::Fault;
use crate::table::plan::Plan;
use crate::table::shape::Length;
use crate::table::statements::Syntax;

static DIALECT: Dialect = Dialect {
    syntax: Syntax::Sqlite,
    identifier_quote: '"',
    literal,
    column_type,
    longest_name: Length::Unlimited,
    table_options: "",
    transactional_ddl: true,
    clear: |table| format!("DELETE FROM {table}"),
    cascading_children: catalog::cascading_children,
    schema_of: |_| "'main'".to_owned(),
    all_columns: catalog::ALL_COLUMNS,
    max_loads: 1,
};

/// Gives a row for a state database, by whichever path or link it was reached.
const IS_OWN_STATE: &str = "SELECT 1 WHERE 4 = (SELECT count(*) FROM sqlite_schema \
    WHERE name IN ('data_sources', 'host_keys', 'loaded_files', 'run_files'))";

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn column_type(field: &Field) -> &'static str {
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

pub struct Sqlite {
    pub source: DataSource,
    pub local_roots: Option<LocalRoots>,
}

impl Sqlite {
    fn path(&self) -> &str {
        self.source.path.as_deref().unwrap_or_default()
    }

    /// Absolute, so that SQLite takes no name for a URI or for `:memory:`.
    fn checked_path(&self) -> Result<PathBuf, Fault> {
        let path = Path::new(self.path());
        let checked = match &self.local_roots {
            Some(local_roots) => local_roots.check(path),
            None => std::path::absolute(path),
        };
        checked.map_err(|error| Fault::new(ErrorCode::InvalidConfig, format_args!("{error}; check `path`")))
    }
}

#[async_trait]
impl Database for Sqlite {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn address(&self) -> String {
        format!("the data source `{}` ({})", self.source.name, self.path())
    }

    async fn connect(self: Arc<Self>) -> Result<Box<dyn Session>, Fault> {
        let mut session = SqliteSession::open(move || self.checked_path()).await?;
        if !session.query(IS_OWN_STATE).await?.is_empty() {
            let message = "this is Longshore's own state database; give the data source another `path`";
            return Err(Fault::new(ErrorCode::InvalidConfig, message));
        }
        Ok(Box::new(session))
    }

    fn encoder(&self, plan: Arc<Plan>) -> Box<dyn Encoder> {
        encoder(plan, rows::Tagged)
    }
}
