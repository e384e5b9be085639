//! `longshore runs` and `show`

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use longshore_model::{DirtyRecord, Run, RunFile};
use serde_json::json;

use super::api::{Connection, Problem};
use super::local_time;
use crate::output::{Exit, Format, dirty_table, table};
use crate::progress::{duration, report_troubles, summary};

const STATES: [&str; 7] = ["queued", "waiting", "running", "succeeded", "failed", "cancelled", "skipped"];

#[derive(Args)]
pub struct Runs {
    /// Only this job's runs
    #[arg(value_name = "JOB", conflicts_with = "job")]
    name: Option<String>,
    /// The same as JOB
    #[arg(long, value_name = "NAME")]
    job: Option<String>,
    /// Only runs in this state
    #[arg(long, value_parser = STATES)]
    state: Option<String>,
    /// Only the runs of jobs with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Also the scheduled runs that found nothing. With --json they are always listed
    #[arg(long)]
    all: bool,
    /// The most runs to list
    #[arg(long, short = 'n', default_value = "50")]
    limit: NonZeroUsize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Runs {
    pub async fn execute(self) -> Result<Exit> {
        let filters = [
            ("job", self.name.as_deref().or(self.job.as_deref())),
            ("state", self.state.as_deref()),
            ("tag", self.tag.as_deref()),
            ("foldEmpty", (!self.all && !self.format.json).then_some("true")),
        ];
        let query: Vec<_> = filters.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        let runs = self.connection.open()?.list(&["runs"], &query, self.limit.get()).await?;
        show_runs(&self.format, &runs)?;
        Ok(Exit::Success)
    }
}

pub fn show_runs(format: &Format, runs: &[Run]) -> Result<()> {
    let row = |run: &Run| {
        let error_code = run.error.as_ref().map(|error| error.code.to_string());
        [
            run.id.clone(),
            run.job.clone(),
            run.data_date.to_string(),
            run.state.to_string(),
            run.started_at.map(local_time).unwrap_or_default(),
            duration(run).unwrap_or_default(),
            HumanCount(run.counts.records_written).to_string(),
            HumanCount(run.counts.records_dirty).to_string(),
            run.reason.clone().or(error_code).unwrap_or_default(),
        ]
    };
    let header = ["RUN", "JOB", "DATA DATE", "STATE", "STARTED", "TOOK", "WRITTEN", "DIRTY", "WHY"];
    format.show(&json!({"items": runs}), || table(&header, runs.iter().map(row)))
}

#[derive(Args)]
pub struct Show {
    /// A run's id, or a job's name for its last run
    run: String,
    /// The most files, and the most dirty records, to list
    #[arg(long, short = 'n', default_value = "20")]
    limit: NonZeroUsize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Show {
    pub async fn execute(self) -> Result<Exit> {
        let (api, limit) = (self.connection.open()?, self.limit.get());
        let run = api.find_run(&self.run).await?;
        let files: Vec<RunFile> = api.list(&["runs", &run.id, "files"], &[], limit).await?;
        let dirty: Vec<DirtyRecord> = match api.list(&["runs", &run.id, "dirty-records"], &[], limit).await {
            // Viewers see no records.
            Err(error) if error.downcast_ref().is_some_and(|problem: &Problem| problem.status == 403) => Vec::new(),
            listed => listed?,
        };
        let result = json!({"run": run, "files": files, "dirtyRecords": dirty});
        self.format.show(&result, || describe(&run, &files, &dirty))?;
        report_troubles(&run);
        Ok(Exit::Success)
    }
}

fn describe(run: &Run, files: &[RunFile], dirty: &[DirtyRecord]) -> String {
    let Run { id, trigger, attempt, scheduled_at, .. } = run;
    let scheduled_at = local_time(*scheduled_at);
    let mut parts = vec![format!("{}\nrun {id}, {trigger}, due {scheduled_at}, attempt {attempt}", summary(run))];
    let row = |file: &RunFile| {
        let state = json!(file.state).as_str().unwrap_or_default().to_owned();
        let [read, dirty] = [file.records_read, file.records_dirty].map(|count| HumanCount(count).to_string());
        [file.path.clone(), state, read, dirty, file.note.clone().unwrap_or_default()]
    };
    if !files.is_empty() {
        parts.push(table(&["FILE", "STATE", "READ", "DIRTY", "NOTE"], files.iter().map(row)));
    }
    if !dirty.is_empty() {
        parts.push(dirty_table(dirty));
    }
    parts.join("\n\n")
}
