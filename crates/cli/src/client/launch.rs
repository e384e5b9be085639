//! `longshore trigger`, `backfill`, `retry` and `cancel`

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDate, Utc};
use clap::Args;
use longshore_model::{Run, RunState};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::api::{Api, Connection, Page, Problem};
use super::runs::show_runs;
use crate::local::{LoadedFiles, data_date};
use crate::output::{Exit, Format};
use crate::progress::{RunBar, report_troubles, summary};

const POLL: Duration = Duration::from_millis(200);
/// A run outlives a restart of the daemon, and so does waiting for it.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(120);

/// What the commands that start runs share.
#[derive(Args)]
pub struct Start {
    /// Wait for the end. The exit status is then 0 only after a success
    #[arg(long, short)]
    wait: bool,
    /// A command that repeats this key starts nothing, and gets the runs of the first
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    pub connection: Connection,
}

impl Start {
    async fn post<T: DeserializeOwned>(&self, api: &Api, route: &[&str], body: Value) -> Result<T> {
        let mut request = api.request(Method::POST, route).json(&body);
        if let Some(key) = &self.idempotency_key {
            request = request.header("Idempotency-Key", key);
        }
        api.send(request).await
    }

    pub async fn one_run(&self, route: &[&str], body: Value) -> Result<Exit> {
        let api = self.connection.open()?;
        let mut run: Run = self.post(&api, route, body).await?;
        if self.wait {
            run = wait_for(&api, run).await?;
        }
        show_run(&self.format, &run)?;
        Ok(Exit::success_if(!self.wait || run.state == RunState::Succeeded))
    }
}

fn show_run(format: &Format, run: &Run) -> Result<()> {
    format.show(run, || format!("{}\nrun {}", summary(run), run.id))?;
    report_troubles(run);
    Ok(())
}

pub async fn wait_for(api: &Api, mut run: Run) -> Result<Run> {
    let (mut bar, mut last_answer) = (RunBar::new(), Instant::now());
    loop {
        match api.get(&["runs", &run.id]).await {
            Ok(latest) => (run, last_answer) = (latest, Instant::now()),
            Err(error) => {
                let is_refused = error.downcast_ref().is_some_and(|problem: &Problem| problem.status < 500);
                if is_refused || last_answer.elapsed() > OUTAGE_TIMEOUT {
                    return Err(error).with_context(|| format!("lost sight of the run {}, which may go on", run.id));
                }
            }
        }
        if run.state.has_ended() {
            return Ok(run);
        }
        bar.show(&run);
        tokio::time::sleep(POLL).await;
    }
}

#[derive(Args)]
pub struct Trigger {
    /// The job's name
    job: String,
    /// The data date. By default today plus the job's dataDateOffset: yesterday
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = data_date)]
    date: Option<NaiveDate>,
    /// The time that {RUN_TIME} stands for, such as 2026-03-02T02:30:00+08:00
    #[arg(long, value_name = "TIME")]
    scheduled_at: Option<DateTime<Utc>>,
    #[command(flatten)]
    loaded_files: LoadedFiles,
    #[command(flatten)]
    start: Start,
}

impl Trigger {
    pub async fn execute(self) -> Result<Exit> {
        let body = self.loaded_files.add_to(json!({"dataDate": self.date, "scheduledAt": self.scheduled_at}));
        self.start.one_run(&["jobs", &self.job, "runs"], body).await
    }
}

#[derive(Args)]
pub struct Backfill {
    /// The job's name
    job: String,
    /// The first data date
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = data_date)]
    from: NaiveDate,
    /// The last data date
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = data_date)]
    to: NaiveDate,
    /// Also the dates that have already been loaded, whose files are then loaded again
    #[arg(long)]
    reload: bool,
    #[command(flatten)]
    start: Start,
}

impl Backfill {
    pub async fn execute(self) -> Result<Exit> {
        let Self { job, from, to, reload, start } = self;
        let (api, body) = (start.connection.open()?, json!({"from": from, "to": to, "skipSucceeded": !reload}));
        let mut runs = start.post::<Page<Run>>(&api, &["jobs", &job, "backfills"], body).await?.items;
        if start.wait {
            for run in &mut runs {
                *run = wait_for(&api, run.clone()).await?;
            }
        }
        show_runs(&start.format, &runs)?;
        Ok(Exit::success_if(!start.wait || runs.iter().all(|run| run.state == RunState::Succeeded)))
    }
}

#[derive(Args)]
pub struct Retry {
    /// The run's id
    run: String,
    /// After commitUnknown: whether you found the run's records in the target
    #[arg(long, value_name = "true|false")]
    committed: Option<bool>,
    #[command(flatten)]
    loaded_files: LoadedFiles,
    #[command(flatten)]
    start: Start,
}

impl Retry {
    pub async fn execute(self) -> Result<Exit> {
        let body = self.loaded_files.add_to(json!({"committed": self.committed}));
        self.start.one_run(&["runs", &self.run, "retry"], body).await
    }
}

#[derive(Args)]
pub struct Cancel {
    /// The run's id
    #[arg(required_unless_present = "backfill")]
    run: Option<String>,
    /// Drop this job's backfill runs that have not started
    #[arg(long, value_name = "JOB", conflicts_with = "run")]
    backfill: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Cancel {
    pub async fn execute(self) -> Result<Exit> {
        let api = self.connection.open()?;
        if let Some(job) = &self.backfill {
            let cancelled: Page<Run> = api.post(&["jobs", job, "backfills", "cancel"], &json!({})).await?;
            show_runs(&self.format, &cancelled.items)?;
        }
        if let Some(id) = &self.run {
            show_run(&self.format, &api.post(&["runs", id, "cancel"], &json!({})).await?)?;
        }
        Ok(Exit::Success)
    }
}
