//! The one statement that a reader runs, and the errors that name it.

use longshore_db::{Dialect, Fault, FaultKind, TableName, only_statement};
use longshore_model::{Column, ColumnSource, Error, ErrorCode, Reader, Result, record_text};
use longshore_records::quote;

#[derive(Clone)]
pub(super) struct Statement {
    /// With no `;`. It may end in a comment.
    pub sql: String,
    /// The job's key that it comes from.
    key: &'static str,
    data_source: String,
}

impl Statement {
    pub fn new(key: &'static str, sql: &str, data_source: &str, dialect: &Dialect) -> Result<Self> {
        let Some(sql) = only_statement(sql, dialect.syntax) else {
            let message = format!("`{key}` must be one statement, with no quote or comment left open");
            return Err(ErrorCode::InvalidConfig.because(message));
        };
        Ok(Self { sql: sql.to_owned(), key, data_source: data_source.to_owned() })
    }

    pub fn of_reader(reader: &Reader, dialect: &Dialect) -> Result<Self> {
        let Some(table) = &reader.table else {
            return Self::new(
                "reader.query",
                reader.query.as_deref().unwrap_or_default(),
                &reader.data_source,
                dialect,
            );
        };
        let table = dialect.table(&TableName::parse(table));
        let select = format!("SELECT {} FROM {table}", select_list(&reader.column, &table, dialect));
        match &reader.condition {
            Some(condition) => {
                Self::new("reader.where", &format!("{select} WHERE {condition}"), &reader.data_source, dialect)
            }
            None => Self::new("reader.table", &select, &reader.data_source, dialect),
        }
    }

    /// `has_run` tells a failure in mid-query, whose message may quote a row, from a statement that was turned down.
    pub fn error(&self, fault: Fault, has_run: bool) -> Error {
        let (code, hint) = match fault.kind {
            FaultKind::Failed(ErrorCode::Timeout) => {
                (ErrorCode::Timeout, Some("If the query is only slow, have the account's time limit raised."))
            }
            FaultKind::Failed(ErrorCode::Connection) | FaultKind::Full => {
                (ErrorCode::Connection, Some("Nothing was written. Retry once the database is well again."))
            }
            FaultKind::Failed(code) if code != ErrorCode::Target && code != ErrorCode::InvalidConfig => (code, None),
            _ => (ErrorCode::InvalidConfig, Some("Correct the query, and preview it. It may only read.")),
        };
        let why = if has_run && code == ErrorCode::InvalidConfig { record_text(fault.message) } else { fault.message };
        let Self { key, data_source, .. } = self;
        let sql = quote(&self.sql.split_whitespace().collect::<Vec<_>>().join(" "));
        let error = code.because(format!("the query {sql} (`{key}`) failed on `{data_source}`: {why}"));
        match hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

/// Only the columns that are named, unless one goes by its position or may be missing.
fn select_list(columns: &[Column], table: &str, dialect: &Dialect) -> String {
    let mut names = Vec::new();
    for column in columns {
        match column.source() {
            // SQLite takes an unknown name in double quotes for a string, unless its table stands before it.
            ColumnSource::Header(name) if !column.optional => {
                let name = format!("{table}.{}", dialect.identifier(name));
                if !names.contains(&name) {
                    names.push(name);
                }
            }
            ColumnSource::Constant(_) | ColumnSource::Meta(_) => {}
            _ => return "*".to_owned(),
        }
    }
    if names.is_empty() { "*".to_owned() } else { names.join(", ") }
}

pub(super) fn no_columns() -> Fault {
    Fault::new(ErrorCode::InvalidConfig, "it is no statement that returns rows, such as `SELECT`, so it was not run")
}
