//! Quoting, and the SQL that differs from one database to the next.

use crate::{Length, Syntax, TableName};

/// How one database's SQL differs from the others'.
pub struct Dialect {
    pub syntax: Syntax,
    pub identifier_quote: char,
    pub literal: fn(&str) -> String,
    /// Of a table or a column.
    pub max_name_length: Length,
    /// What follows the columns in `CREATE TABLE`.
    pub table_options: &'static str,
    /// Whether a rollback undoes `CREATE TABLE`.
    pub transactional_ddl: bool,
    /// Statements that remove all rows of the quoted table, and make another run that does so wait.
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
