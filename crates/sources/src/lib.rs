//! Where records come from, behind the engine's [`Source`] trait.

mod column_types;
mod files;
mod query;
mod replay;

use std::path::PathBuf;
use std::sync::Arc;

use chrono_tz::Tz;
use longshore_db::JobZone;
use longshore_engine::{Attempt, Source};
use longshore_model::{DataSource, ErrorCode, FolderEntry, Guess, Job, Reader, Result, Writer};
use longshore_remote::{LocalRoots, Remote, Remotes};

use crate::files::{FileSource, Output, Settings};
use crate::query::QuerySource;
use crate::replay::ReplaySource;

/// What the sources of a process's runs share.
#[derive(Clone)]
pub struct Sources {
    remotes: Remotes,
    local_roots: Option<LocalRoots>,
    spool_dir: PathBuf,
}

impl Sources {
    /// With `local_roots`, no SQLite file outside them is opened.
    pub fn new(remotes: Remotes, local_roots: Option<LocalRoots>, spool_dir: PathBuf) -> Self {
        Self { remotes, local_roots, spool_dir }
    }

    /// `job` has its dates filled in. Nothing is connected to yet.
    pub fn open(&self, attempt: &Attempt, job: &Job) -> Result<Arc<dyn Source>> {
        if let Some(files) = &attempt.replay {
            return Ok(Arc::new(ReplaySource::new(files.clone(), &job.reader, attempt)?));
        }
        if job.reader.is_query() {
            let query = self.query(&attempt.source, &job.reader, job.zone())?;
            return Ok(Arc::new(query.for_attempt(attempt, self.spool_dir.clone())));
        }
        let output = match &attempt.job.writer {
            Writer::File(writer) => Some(Output { writer: writer.clone(), remote: self.remotes.open(&attempt.target) }),
            Writer::Table(_) => None,
        };
        let settings = Settings {
            undated: attempt.job.reader.clone(),
            output,
            run_id: attempt.run_id.clone(),
            ..self.settings(&job.reader)
        };
        Ok(Arc::new(FileSource::new(self.files_of(&attempt.source)?, settings)))
    }

    /// For a reader that belongs to no run, and has its dates filled in.
    pub fn open_for_preview(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<Arc<dyn Source>> {
        if reader.is_query() {
            return Ok(Arc::new(self.query(source, reader, zone)?));
        }
        Ok(Arc::new(FileSource::new(self.files_of(source)?, self.settings(reader))))
    }

    /// Has the database check a reader's statements, and runs none of them.
    pub async fn check_query(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<()> {
        self.query(source, reader, zone)?.check_statements().await
    }

    pub async fn browse(&self, source: &DataSource, folder: &str) -> Result<Vec<FolderEntry>> {
        self.files_of(source)?.browse(folder).await
    }

    /// A reader for the first file that `given` matches. Its keys for finding and unpacking files are kept.
    pub async fn guess(&self, source: &DataSource, given: &Reader) -> Result<Guess> {
        files::guess(&self.files_of(source)?, given, &self.spool_dir).await
    }

    fn settings(&self, reader: &Reader) -> Settings {
        Settings {
            reader: reader.clone(),
            undated: reader.clone(),
            output: None,
            run_id: "preview".to_owned(),
            spool_dir: self.spool_dir.clone(),
        }
    }

    fn query(&self, source: &DataSource, reader: &Reader, zone: Tz) -> Result<QuerySource> {
        let job = JobZone { zone, data_date: reader.data_date.unwrap_or_default() };
        Ok(QuerySource::new(longshore_db::open(source, job, &self.remotes, self.local_roots.as_ref())?, source, reader))
    }

    fn files_of(&self, source: &DataSource) -> Result<Remote> {
        match source.kind.holds_files() {
            true => Ok(self.remotes.open(source).keeping_downloads(&self.spool_dir)),
            false => Err(ErrorCode::InvalidConfig.because(format!("`{}` holds tables, not files", source.name))),
        }
    }
}
