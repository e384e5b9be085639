//! `longshore audit`

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use longshore_model::AuditEntry;
use serde_json::json;

use super::api::Connection;
use super::apply::describe_change;
use super::local_time;
use crate::output::{Exit, Format, table};

#[derive(Args)]
pub struct Audit {
    /// Only what was done to this, such as `orders` or `data-sources/bank`
    object: Option<String>,
    /// Only what this user did
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The earliest time, or a date in UTC
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// The latest time, or the last date in UTC
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// The most entries to list
    #[arg(long, short = 'n', default_value = "50")]
    limit: NonZeroUsize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Audit {
    pub async fn execute(self) -> Result<Exit> {
        let filters = [("object", &self.object), ("user", &self.user), ("from", &self.from), ("to", &self.to)];
        let query: Vec<_> = filters.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?))).collect();
        let entries: Vec<AuditEntry> = self.connection.open()?.list(&["audit"], &query, self.limit.get()).await?;
        let row = |entry: &AuditEntry| {
            let [user, address] = [&entry.user, &entry.address].map(|text| text.clone().unwrap_or("-".to_owned()));
            let changes: Vec<_> = entry.changes.iter().map(describe_change).collect();
            [local_time(entry.at), user, address, entry.action.to_string(), entry.object.clone(), changes.join("; ")]
        };
        let header = ["AT", "USER", "ADDRESS", "ACTION", "OBJECT", "CHANGES"];
        self.format.show(&json!({"items": entries}), || table(&header, entries.iter().map(row)))?;
        Ok(Exit::Success)
    }
}
