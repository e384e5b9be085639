//! The keys of a reader on a database.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Reader;
use crate::Span;

/// A query that says when the rows are ready. It is a database's success marker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct WaitFor {
    /// The rows are read once this returns a row. It may hold dates.
    #[schema(required = true)]
    pub query: String,
    /// Checks after the first, at most 1,440.
    pub retries: u32,
    /// The wait between checks.
    pub interval: Span,
    /// The longest that one check may take.
    pub timeout: Span,
}

impl Default for WaitFor {
    fn default() -> Self {
        Self { query: String::new(), retries: 60, interval: Span::from_secs(60), timeout: Span::from_secs(300) }
    }
}

impl Reader {
    /// Whether it reads a database's rows, and not files.
    pub fn is_query(&self) -> bool {
        self.query.is_some() || self.table.is_some()
    }

    /// The texts that choose a database's rows.
    pub fn query_texts(&self) -> impl Iterator<Item = &String> {
        [&self.query, &self.table, &self.condition].into_iter().flatten()
    }

    /// What is read, as messages name it.
    pub fn subject(&self) -> String {
        match (&self.query, &self.table) {
            (Some(_), _) => "`reader.query`".to_owned(),
            (None, Some(table)) => format!("`{table}`"),
            (None, None) => self.path.join(", "),
        }
    }
}
