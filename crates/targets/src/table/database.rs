//! What a database supplies so that its tables can be loaded.

use std::str::FromStr;
use std::sync::Arc;

use async_trait::async_trait;
use longshore_records::{Encoder, Field};

use super::batch_queue::BatchReceiver;
use super::fault::Fault;
use super::own_rows::{self, OwnRow};
use super::plan::Plan;
use super::shape::{Length, Table, TableName};
use super::statements::{self, Syntax};

#[async_trait]
pub trait Database: Send + Sync {
    fn dialect(&self) -> &'static Dialect;

    /// The data source and where it is, for messages.
    fn address(&self) -> String;

    async fn connect(self: Arc<Self>) -> Result<Box<dyn Session>, Fault>;

    /// The type that `createTable` gives one of the primary key's fields. A session has been opened.
    fn key_type(&self, field: &Field, _keys: &[&Field]) -> String {
        (self.dialect().column_type)(field).to_owned()
    }

    /// Finds out the server's own time zone for later transactions, if sessions don't start in it.
    async fn learn_zone(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Makes the bytes that [`Session::pour`] takes.
    fn encoder(&self, plan: Arc<Plan>) -> Box<dyn Encoder>;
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
        statements::execute_each(self, hooks).await
    }

    async fn query(&mut self, sql: &str) -> Result<Vec<Row>, Fault>;

    /// Adds rows to one of Longshore's own tables, whose name is quoted.
    async fn insert(&mut self, dialect: &Dialect, table: &str, rows: &[OwnRow]) -> Result<(), Fault> {
        for statement in own_rows::insertions(dialect, table, rows) {
            self.execute(&statement).await?;
        }
        Ok(())
    }

    async fn describe(&mut self, name: &TableName) -> Result<Option<Table>, Fault>;

    /// Writes rows, inside the open transaction, until `queue` ends, and reports to it those that are refused.
    async fn pour(&mut self, plan: &Plan, queue: &mut BatchReceiver) -> Result<(), Fault>;

    /// Ends the connection and its transaction, even if the server is waiting for a lock.
    async fn close(self: Box<Self>);
}

/// How one database's SQL differs from the others'.
pub struct Dialect {
    pub syntax: Syntax,
    pub identifier_quote: char,
    pub literal: fn(&str) -> String,
    /// The type that `createTable` gives a field.
    pub column_type: fn(field: &Field) -> &'static str,
    /// Of a table or a column.
    pub longest_name: Length,
    /// What follows the columns in `CREATE TABLE`.
    pub table_options: &'static str,
    /// Whether a rollback undoes `CREATE TABLE`.
    pub transactional_ddl: bool,
    /// Statements that remove all rows of the quoted table, and make another run that does so wait its turn.
    pub clear: fn(table: &str) -> String,
    /// A query for the other tables whose rows a delete from this one would delete or change.
    pub cascading_children: fn(&TableName) -> String,
    /// An expression for the schema that a quoted table name with none leads to.
    pub schema_of: fn(table: &str) -> String,
    /// A query for the table, name, type and nullability of every column, by table.
    pub all_columns: &'static str,
    pub max_loads: usize,
}

impl Dialect {
    pub fn identifier(&self, name: &str) -> String {
        let quote = self.identifier_quote;
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    pub fn identifiers(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        names.into_iter().map(|name| self.identifier(name.as_ref())).collect::<Vec<_>>().join(", ")
    }

    pub fn table(&self, TableName { schema, name }: &TableName) -> String {
        schema.iter().chain([name]).map(|part| self.identifier(part)).collect::<Vec<_>>().join(".")
    }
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
