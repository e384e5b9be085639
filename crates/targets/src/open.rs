//! Chooses a target by its data source's type.

use std::path::PathBuf;
use std::sync::Arc;

use chrono::NaiveDate;
use chrono_tz::Tz;
use longshore_db::{Database, JobZone};
use longshore_engine::Target;
use longshore_model::{DataSource, Job, Result, TableInfo, TargetColumn, Writer};
use longshore_remote::{LocalRoots, Remotes};

use crate::FileTarget;
use crate::file::CopyTarget;
use crate::table::{self, TableTarget};

/// What the targets of a process's runs share.
#[derive(Clone)]
pub struct Targets {
    remotes: Remotes,
    local_roots: Option<LocalRoots>,
    spool_dir: PathBuf,
}

impl Targets {
    /// With `local_roots`, no SQLite file outside them is opened.
    pub fn new(remotes: Remotes, local_roots: Option<LocalRoots>, spool_dir: PathBuf) -> Self {
        Self { remotes, local_roots, spool_dir }
    }

    /// `job` has its dates filled in, for `data_date`. Nothing is connected to yet.
    pub fn open(
        &self,
        job: &Job,
        data_date: NaiveDate,
        source: &DataSource,
        target: &DataSource,
        run_id: &str,
        is_replay: bool,
    ) -> Result<Box<dyn Target>> {
        Ok(match &job.writer {
            Writer::Table(writer) => {
                let database = self.database_for(target, JobZone { zone: job.zone(), data_date })?;
                Box::new(TableTarget::new(database, job, writer, run_id)?)
            }
            Writer::File(writer) => {
                let (source, target) = (self.remotes.open(source), self.remotes.open(target));
                if job.reader.is_copy() {
                    return Ok(Box::new(CopyTarget::new(job, writer, source, target, &self.spool_dir)?));
                }
                let file = FileTarget::new(job, writer, source, target, &self.spool_dir)?;
                Box::new(if is_replay { file.after_first_run() } else { file })
            }
        })
    }

    /// Logs in to a database.
    pub async fn test(&self, database: &DataSource) -> Result<()> {
        table::test(self.database(database)?).await
    }

    /// The columns of the table that a writer's `table` names, or nothing if it is missing.
    pub async fn columns(&self, database: &DataSource, table: &str) -> Result<Option<Vec<TargetColumn>>> {
        table::describe::columns(self.database(database)?, table).await
    }

    /// The tables that a job could write to, with their columns.
    pub async fn tables(&self, database: &DataSource) -> Result<Vec<TableInfo>> {
        table::list(self.database(database)?).await
    }

    /// For work that runs none of a job's SQL.
    fn database(&self, source: &DataSource) -> Result<Arc<dyn Database>> {
        self.database_for(source, JobZone { zone: Tz::UTC, data_date: NaiveDate::default() })
    }

    fn database_for(&self, source: &DataSource, job: JobZone) -> Result<Arc<dyn Database>> {
        longshore_db::open(source, job, &self.remotes, self.local_roots.as_ref())
    }
}
