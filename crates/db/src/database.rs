//! What each database supplies: connections that run SQL and describe tables.

use std::str::FromStr;
use std::sync::Arc;

use async_trait::async_trait;
use chrono::{FixedOffset, Offset, Utc};

use crate::mysql::MysqlSession;
use crate::postgres::PostgresSession;
use crate::sqlite::SqliteSession;
use crate::{Dialect, Fault, Table, TableName};

#[async_trait]
pub trait Database: Send + Sync {
    fn dialect(&self) -> &'static Dialect;

    /// The data source and where it is, for messages.
    fn address(&self) -> String;

    /// For a reader: refuses a database that connecting would create.
    fn check_exists(&self) -> Result<(), Fault> {
        Ok(())
    }

    async fn connect(self: Arc<Self>) -> Result<Box<dyn Session>, Fault>;

    /// Finds out the server's own time zone for later transactions, if sessions don't start in it.
    async fn learn_zone(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Known once a session has been opened.
    fn server(&self) -> ServerInfo {
        ServerInfo::default()
    }
}

/// What a MySQL server says of itself at the first login. The defaults suit the other databases.
#[derive(Clone, Copy)]
pub struct ServerInfo {
    /// The present offset of the server's zone. Instants are sent in it, because a zone with daylight saving has no
    /// way to say which of a repeated hour's two times is meant.
    pub offset: FixedOffset,
    /// A collation that tells `a` from `A` and from `a `, if the server has any.
    pub exact_collation: Option<&'static str>,
}

impl Default for ServerInfo {
    fn default() -> Self {
        Self { offset: Utc.fix(), exact_collation: None }
    }
}

/// A session by its own type, for the bulk paths, which have nothing in common.
pub enum Driver<'a> {
    Postgres(&'a mut PostgresSession),
    Mysql(&'a mut MysqlSession),
    Sqlite(&'a mut SqliteSession),
}

/// One connection. After a call was dropped half-way, only `close` may follow.
#[async_trait]
pub trait Session: Send {
    async fn begin(&mut self) -> Result<(), Fault>;

    /// Runs one or more statements.
    async fn execute(&mut self, sql: &str) -> Result<(), Fault>;

    /// Runs the user's statements in order, in the job's time zone and under the server's own time limit. A failure
    /// comes with the position of its statement.
    async fn execute_hooks(&mut self, hooks: &[String]) -> Result<(), (usize, Fault)> {
        execute_each(self, hooks).await
    }

    async fn query(&mut self, sql: &str) -> Result<Vec<Row>, Fault>;

    async fn describe(&mut self, name: &TableName) -> Result<Option<Table>, Fault>;

    fn driver(&mut self) -> Driver<'_>;

    /// Ends the connection and its transaction, even if the server is waiting for a lock.
    async fn close(self: Box<Self>);
}

pub(crate) async fn execute_each(
    session: &mut (impl Session + ?Sized),
    statements: &[String],
) -> Result<(), (usize, Fault)> {
    for (index, statement) in statements.iter().enumerate() {
        session.execute(statement).await.map_err(|fault| (index, fault))?;
    }
    Ok(())
}

/// One row of a query's result, as text.
pub struct Row(pub Vec<Option<String>>);

impl Row {
    pub fn get(&self, column: usize) -> Option<&str> {
        self.0.get(column)?.as_deref()
    }

    /// Empty for null.
    pub fn text(&self, column: usize) -> &str {
        self.get(column).unwrap_or_default()
    }

    pub fn number<T: FromStr>(&self, column: usize) -> Option<T> {
        self.get(column)?.parse().ok()
    }

    pub fn flag(&self, column: usize) -> bool {
        matches!(self.text(column), "t" | "1" | "YES")
    }
}
