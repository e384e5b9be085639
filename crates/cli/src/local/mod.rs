//! The commands that work on a job file with no daemon.

pub mod check;
mod dry_run;
pub mod guess;
pub mod import;
pub mod preview;
pub mod run;

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::{DateTime, Datelike, NaiveDate, Utc};
use clap::Args;
use longshore_model::{Job, RunDates, RunMode};
use longshore_runner::{Connectors, EngineSettings, Foreground};
use tokio::sync::watch;

use crate::job_file::Feed;
use crate::process;

const MEMORY_BUDGET: &str = "LONGSHORE_MEMORY_BUDGET";

/// Which of a file's jobs, and for which dates.
#[derive(Args)]
struct Selection {
    /// The job, if the file has several
    #[arg(long, value_name = "NAME")]
    job: Option<String>,
    /// The data date. By default today plus the job's dataDateOffset: yesterday
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = data_date)]
    date: Option<NaiveDate>,
    /// The time that {RUN_TIME} stands for, such as 2026-03-02T02:30:00+08:00
    #[arg(long, value_name = "TIME")]
    scheduled_at: Option<DateTime<Utc>>,
}

impl Selection {
    fn dates(&self, job: &Job) -> RunDates {
        match (self.date, self.scheduled_at) {
            (Some(data_date), Some(scheduled_at)) => RunDates { data_date, scheduled_at },
            (Some(data_date), None) => RunDates::for_data_date(job, data_date, Utc::now()),
            (None, time) => RunDates::scheduled(job, time.unwrap_or_else(Utc::now)),
        }
    }
}

/// What one run does with files that have been loaded before.
#[derive(Args)]
pub struct LoadedFiles {
    /// Skip the files that have been loaded before
    #[arg(long, conflicts_with = "reload")]
    only_new: bool,
    /// Load the files again that have been loaded before. Delete their rows first, or they will be there twice
    #[arg(long)]
    reload: bool,
}

impl LoadedFiles {
    pub fn mode(&self) -> RunMode {
        RunMode { only_new: self.only_new, reload: self.reload }
    }

    /// Adds the flag that was given, if any, to a request's body.
    pub fn add_to(&self, mut body: serde_json::Value) -> serde_json::Value {
        let flags = [("onlyNew", self.only_new), ("reload", self.reload)];
        flags.into_iter().filter(|(_, is_given)| *is_given).for_each(|(key, _)| body[key] = true.into());
        body
    }
}

/// `2026-03-01`, or `20260301` as crontabs have it.
pub fn data_date(text: &str) -> Result<NaiveDate, &'static str> {
    let pattern = if text.len() == 8 && !text.contains('-') { "%Y%m%d" } else { "%Y-%m-%d" };
    let date = NaiveDate::parse_from_str(text, pattern).ok().filter(|date| (1900..=9000).contains(&date.year()));
    date.ok_or("write a date such as 2026-03-01")
}

/// Where these commands keep host keys, loaded files and spooled bytes.
pub struct Workplace {
    pub data_dir: PathBuf,
    settings: EngineSettings,
}

impl Workplace {
    pub fn open() -> Result<Self> {
        let config = process::config_from(&["LONGSHORE_DATA_DIR", "LONGSHORE_DIRTY_RECORDS_KEPT", MEMORY_BUDGET])?;
        let mut settings = EngineSettings {
            spool_dir: config.data_dir.join("spool"),
            dirty_records_kept: config.dirty_records_kept.try_into()?,
            ..EngineSettings::default()
        };
        // The daemon's default is for many runs at once.
        if std::env::var_os(MEMORY_BUDGET).is_some_and(|budget| !budget.is_empty()) {
            settings.memory_budget = config.memory_budget.as_u64().try_into()?;
        }
        std::fs::create_dir_all(&settings.spool_dir).with_context(|| {
            format!("can't use {}; set LONGSHORE_DATA_DIR to a folder that you can write to", config.data_dir.display())
        })?;
        Ok(Self { data_dir: config.data_dir, settings })
    }

    pub fn foreground(self, Feed { job, source, target }: Feed, dates: RunDates, mode: RunMode) -> Foreground {
        Foreground {
            data_dir: self.data_dir,
            settings: self.settings,
            job,
            source,
            target,
            dates,
            mode,
            progress: Default::default(),
            status: watch::Sender::new(None),
            cancel: Default::default(),
        }
    }

    fn connectors(self) -> Connectors {
        longshore_runner::foreground_connectors(&self.data_dir, self.settings)
    }
}
