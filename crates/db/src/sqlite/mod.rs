//! SQLite, through rusqlite.

mod catalog;
mod session;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{DataSource, ErrorCode};
use longshore_remote::LocalRoots;

pub use self::session::{SqliteSession, fault};
use crate::database::{Database, Session};
use crate::dialect::Dialect;
use crate::fault::Fault;
use crate::shape::Length;
use crate::statements::Syntax;

static DIALECT: Dialect = Dialect {
    syntax: Syntax::Sqlite,
    identifier_quote: '"',
    literal,
    max_name_length: Length::Unlimited,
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

pub(crate) struct Sqlite {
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

    fn check_exists(&self) -> Result<(), Fault> {
        match self.checked_path()?.try_exists() {
            Ok(false) => Err(Fault::new(ErrorCode::InvalidConfig, "there is no such file; check `path`")),
            _ => Ok(()),
        }
    }

    async fn connect(self: Arc<Self>) -> Result<Box<dyn Session>, Fault> {
        let mut session = SqliteSession::open(move || self.checked_path()).await?;
        if !session.query(IS_OWN_STATE).await?.is_empty() {
            let message = "this is Longshore's own state database; give the data source another `path`";
            return Err(Fault::new(ErrorCode::InvalidConfig, message));
        }
        Ok(Box::new(session))
    }
}
