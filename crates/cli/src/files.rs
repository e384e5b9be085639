//! `longshore files`: asking and telling the ledger, a daemon's or that of `longshore run`.

use std::num::NonZeroUsize;

use anyhow::Result;
use chrono::NaiveDate;
use clap::{Args, Subcommand};
use indicatif::{HumanBytes, HumanCount};
use longshore_model::{AmendedFiles, DeliveredFile, FileSearch, LedgerOrder, LedgerTask};
use serde_json::json;

use crate::client::{Connection, local_time};
use crate::job_file::{Feed, FileSet, Parameters, Purpose};
use crate::local::{Workplace, data_date};
use crate::output::{Exit, Format, counted, table};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Files {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only this job's files. A job file stands for what `longshore run` has loaded with it
    job: Option<String>,
    /// Part of a path, or a pattern with * and ?
    #[arg(long, value_name = "PATTERN")]
    name: Option<String>,
    /// The SHA-256 of the unpacked bytes
    #[arg(long, value_name = "HEX")]
    digest: Option<String>,
    /// The most files to list
    #[arg(long, short = 'n', default_value = "50")]
    limit: NonZeroUsize,
    #[command(flatten)]
    reach: Reach,
}

#[derive(Subcommand)]
enum Action {
    /// Take files as loaded without loading them
    Mark {
        /// The job's name, or a job file
        job: String,
        /// By default all the files that the job would read
        paths: Vec<String>,
        /// The data date. By default today plus the job's dataDateOffset: yesterday
        #[arg(long, value_name = "YYYY-MM-DD", value_parser = data_date)]
        date: Option<NaiveDate>,
        #[command(flatten)]
        reach: Reach,
    },
    /// Have the next run load files as new. Their rows stay in the target
    Forget {
        /// The job's name, or a job file
        job: String,
        #[arg(required = true)]
        paths: Vec<String>,
        #[command(flatten)]
        reach: Reach,
    },
}

/// How the job is reached, and the answer shown.
#[derive(Args)]
struct Reach {
    /// The job, if a job file has several
    #[arg(long = "job", value_name = "NAME")]
    job_in_file: Option<String>,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Files {
    pub async fn execute(self) -> Result<Exit> {
        match self.action {
            Some(Action::Mark { job, paths, date, reach }) => {
                let paths = Some(paths).filter(|paths| !paths.is_empty());
                reach.amend(&job, LedgerOrder { task: LedgerTask::Mark, paths, data_date: date }).await
            }
            Some(Action::Forget { job, paths, reach }) => {
                reach.amend(&job, LedgerOrder { task: LedgerTask::Forget, paths: Some(paths), data_date: None }).await
            }
            None => {
                let search = FileSearch { job: self.job, name: self.name, digest: self.digest };
                self.reach.search(search, self.limit.get()).await
            }
        }
    }
}

impl Reach {
    /// A job's name has no dot or slash, and so is never taken for a file.
    fn feed_in(&self, job: &str) -> Result<Option<Feed>> {
        if !job.contains(['.', '/']) {
            return Ok(None);
        }
        let loaded = FileSet::read(&[job.into()], &self.parameters, Purpose::Use)?;
        Ok(Some(loaded.feed(self.job_in_file.as_deref())?))
    }

    async fn search(&self, search: FileSearch, limit: usize) -> Result<Exit> {
        let files: Vec<DeliveredFile> = match self.feed_in(search.job.as_deref().unwrap_or_default())? {
            Some(Feed { job, .. }) => {
                let search = FileSearch { job: Some(job.name), ..search };
                longshore_runner::search_foreground_files(&Workplace::open()?.data_dir, search, limit).await?
            }
            None => {
                let job = search.job.as_ref().or(self.job_in_file.as_ref());
                let filters = [("job", job), ("name", search.name.as_ref()), ("digest", search.digest.as_ref())];
                let query: Vec<_> =
                    filters.into_iter().filter_map(|(key, value)| Some((key, value?.as_str()))).collect();
                self.connection.open()?.list(&["files"], &query, limit).await?
            }
        };
        self.format.show(&json!({"items": files}), || describe(&files))?;
        Ok(Exit::Success)
    }

    async fn amend(&self, job: &str, order: LedgerOrder) -> Result<Exit> {
        let (route, done) = if order.task == LedgerTask::Mark { ("mark", "marked") } else { ("forget", "forgot") };
        let amended: AmendedFiles = match self.feed_in(job)? {
            Some(feed) => {
                let dates = order.dates(&feed.job, chrono::Utc::now());
                Workplace::open()?.foreground(feed, dates, Default::default()).amend_ledger(order).await?
            }
            None => {
                let mut body = json!({"paths": order.paths});
                order.data_date.into_iter().for_each(|date| body["dataDate"] = json!(date));
                self.connection.open()?.post(&["jobs", job, "files", route], &body).await?
            }
        };
        self.format.show(&amended, || format!("{done} {}", counted(amended.count, "file")))?;
        Ok(Exit::Success)
    }
}

fn describe(files: &[DeliveredFile]) -> String {
    let row = |file: &DeliveredFile| {
        [
            file.job.clone(),
            file.path.clone(),
            json!(file.outcome).as_str().unwrap_or_default().to_owned(),
            file.loaded_at.map(local_time).unwrap_or_default(),
            file.data_date.map(|date| date.to_string()).unwrap_or_default(),
            HumanBytes(file.size).to_string(),
            HumanCount(file.records_written).to_string(),
            HumanCount(file.records_dirty).to_string(),
            file.run_id.clone().unwrap_or_default(),
        ]
    };
    table(&["JOB", "FILE", "OUTCOME", "AT", "DATA DATE", "SIZE", "WRITTEN", "DIRTY", "RUN"], files.iter().map(row))
}
