//! `longshore jobs`, `pause` and `resume`

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::Args;
use longshore_model::{Job, Run};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::Connection;
use super::local_time;
use crate::output::{Exit, Format, table};

/// A job as the API shows it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedJob {
    #[serde(flatten)]
    definition: Value,
    paused: bool,
    next_run_at: Option<DateTime<Utc>>,
    last_run: Option<Run>,
    pub secrets_set: Vec<String>,
    last_delivery_at: Option<DateTime<Utc>>,
    next_delivery_by: Option<DateTime<Utc>>,
    overdue: bool,
    overdue_since: Option<DateTime<Utc>>,
    followed_by: Vec<String>,
    project: Option<String>,
}

impl SavedJob {
    pub fn job(&self) -> Result<Job> {
        Ok(Job::deserialize(&self.definition)?)
    }

    fn row(&self) -> [String; 6] {
        let next = if self.paused { Some("paused".to_owned()) } else { self.next_run_at.map(local_time) };
        let last = self.last_run.as_ref().map(|run| format!("{} {}", run.data_date, run.state));
        let ends = ["reader", "writer"].map(|end| words(&self.definition[end]["dataSource"]));
        let mut schedule = self.definition["schedule"].as_object().cloned().unwrap_or_default();
        schedule.shift_remove("missed");
        if let Some(after) = self.definition.get("after") {
            schedule.insert("after".to_owned(), after.clone());
        }
        let [next, last] = [next, last].map(|text| text.unwrap_or("-".to_owned()));
        let delivery = self.last_delivery_at.map_or("-".to_owned(), local_time);
        let delivery = if self.overdue { format!("{delivery} OVERDUE") } else { delivery };
        [words(&self.definition["name"]), ends.join(" -> "), words(&schedule.into()), next, last, delivery]
    }
}

/// `{"type": "weekly", "days": ["mon", "fri"], "at": "02:30"}` is `weekly days mon,fri at 02:30`.
fn words(value: &Value) -> String {
    let phrase = |(key, member): (&String, &Value)| match key.as_str() {
        "type" | "expression" => words(member),
        _ => format!("{key} {}", words(member)),
    };
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(","),
        Value::Object(members) => members.iter().map(phrase).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn job_table<'a>(jobs: impl IntoIterator<Item = &'a SavedJob>) -> String {
    table(&["JOB", "FEED", "SCHEDULE", "NEXT RUN", "LAST RUN", "LAST DELIVERY"], jobs.into_iter().map(SavedJob::row))
}

#[derive(Args)]
pub struct Jobs {
    /// Only the jobs with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only the jobs that have missed an expected delivery
    #[arg(long)]
    overdue: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Jobs {
    pub async fn execute(self) -> Result<Exit> {
        let query = [("tag", self.tag.as_deref().unwrap_or_default()), ("overdue", &self.overdue.to_string())];
        let jobs: Vec<SavedJob> = self.connection.open()?.list(&["jobs"], &query, usize::MAX).await?;
        self.format.show(&json!({"items": jobs}), || job_table(&jobs))?;
        Ok(Exit::Success)
    }
}

#[derive(Args)]
pub struct Switch {
    /// The job's name
    job: String,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Switch {
    pub async fn execute(self, action: &str) -> Result<Exit> {
        let job: SavedJob = self.connection.open()?.post(&["jobs", &self.job, action], &json!({})).await?;
        self.format.show(&job, || job_table([&job]))?;
        Ok(Exit::Success)
    }
}
