//! `longshore logs`

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use longshore_model::{LogLine, Run};
use reqwest::Method;
use serde_json::json;

use super::api::{Api, Connection, Page};
use super::local_time;
use crate::output::{Exit, Format, printable, say, say_json};

const POLL: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Logs {
    /// A run's id, or a job's name for its last run
    run: String,
    /// Keep printing until the run has ended. With --json, one object to a line
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Logs {
    pub async fn execute(self) -> Result<Exit> {
        let api = self.connection.open()?;
        let mut run = api.find_run(&self.run).await?;
        let mut position = LogPosition::default();
        if self.format.json && !self.follow {
            say_json(&json!({"items": position.read_on(&api, &run).await?}))?;
            return Ok(Exit::Success);
        }
        loop {
            for line in position.read_on(&api, &run).await? {
                say(if self.format.json { json!(line).to_string() } else { describe(&line) })?;
            }
            if !self.follow || run.state.has_ended() {
                return Ok(Exit::Success);
            }
            tokio::time::sleep(POLL).await;
            run = api.get(&["runs", &run.id]).await?;
        }
    }
}

fn describe(LogLine { at, level, message, .. }: &LogLine) -> String {
    format!("{} {level:5} {}", local_time(*at), printable(message))
}

/// The last page has no cursor beyond it, so it is read again, less the lines already seen.
#[derive(Default)]
struct LogPosition {
    cursor: Option<String>,
    seen: usize,
}

impl LogPosition {
    async fn read_on(&mut self, api: &Api, run: &Run) -> Result<Vec<LogLine>> {
        let mut lines = Vec::new();
        loop {
            let request = api.request(Method::GET, &["runs", &run.id, "logs"]).query(&[("cursor", &self.cursor)]);
            let Page { items, next_cursor } = api.send(request).await?;
            let seen = std::mem::replace(&mut self.seen, items.len());
            lines.extend(items.into_iter().skip(seen));
            if next_cursor.is_none() {
                return Ok(lines);
            }
            *self = Self { cursor: next_cursor, seen: 0 };
        }
    }
}
