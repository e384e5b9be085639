//! `longshore export`

use anyhow::Result;
use clap::Args;
use longshore_model::{Calendar, Job};
use serde_json::{Map, Value, json};

use super::api::Connection;
use super::jobs::SavedJob;
use crate::job_file::escape;
use crate::output::{Exit, Notation, remark};

const SOURCE_STATUS_KEYS: [&str; 3] = ["seenHostKey", "lockedUntil", "secretsSet"];

#[derive(Args)]
pub struct Export {
    /// Only these jobs, with the data sources that they use
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    #[command(flatten)]
    notation: Notation,
    #[command(flatten)]
    connection: Connection,
}

impl Export {
    pub async fn execute(self) -> Result<Exit> {
        let api = self.connection.open()?;
        let mut saved: Vec<SavedJob> = if self.jobs.is_empty() { api.all(&["jobs"]).await? } else { Vec::new() };
        for name in &self.jobs {
            saved.push(api.get(&["jobs", name]).await?);
        }
        let jobs = saved.iter().map(SavedJob::job).collect::<Result<Vec<_>>>()?;
        let mut sources: Vec<Map<String, Value>> = api.all(&["data-sources"]).await?;
        let mut calendars: Vec<Calendar> = api.all(&["calendars"]).await?;
        if !self.jobs.is_empty() {
            calendars
                .retain(|calendar| jobs.iter().flat_map(Job::calendar_names).any(|(_, name)| name == calendar.name));
            let uses = |job: &Job, name: &Value| *name == job.reader.data_source || name == job.writer.data_source();
            sources.retain(|source| jobs.iter().any(|job| uses(job, &source["name"])));
        }

        let has_secrets = sources.iter().any(|source| source["secretsSet"] != json!([]))
            || saved.iter().any(|job| !job.secrets_set.is_empty());
        for source in &mut sources {
            source.retain(|key, _| !SOURCE_STATUS_KEYS.contains(&key.as_str()));
        }
        let mut file = json!({"dataSources": sources, "jobs": jobs.iter().map(Job::compact).collect::<Vec<_>>()});
        if !calendars.is_empty() {
            file["calendars"] = json!(calendars);
        }
        escape(&mut file);
        self.notation.show(&file)?;
        if has_secrets {
            remark("note", "secrets are left out. Applying this file here keeps them; another daemon needs them added");
        }
        Ok(Exit::Success)
    }
}
