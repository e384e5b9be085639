//! Reading runs and what they left.

use chrono::NaiveDate;
use longshore_model::{DirtyRecord, FileState, LogLine, Run, RunFile, RunState};

use super::UNRESOLVED;
use crate::sql::{Row, Sql, sql, word};
use crate::{Error, Page, PageRequest, Result, Store};

#[derive(Clone, Debug, Default)]
pub struct RunFilter {
    /// While a job has this name, the runs of earlier jobs that had it are left out.
    pub job: Option<String>,
    pub state: Option<RunState>,
    /// The first and last data date, both included.
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    /// Only the runs whose failure is unresolved.
    pub unresolved: bool,
    /// Only the runs of jobs that have this tag.
    pub tag: Option<String>,
    /// Leaves out the scheduled runs that found nothing.
    pub folds_empty: bool,
}

impl Store {
    pub async fn run(&self, id: &str) -> Result<Run> {
        let row = sql("SELECT run FROM runs WHERE id = $1").bind(id).optional(&mut *self.read().await?).await?;
        row.ok_or_else(|| Error::no_such("run", id))?.json("run")
    }

    /// Newest first.
    pub async fn runs(&self, filter: &RunFilter, page: &PageRequest) -> Result<Page<Run>> {
        let (key, wanted) = match (filter.job.clone(), filter.state.as_ref().map(word)) {
            (Some(job), Some(state)) => ("job || ' ' || state", Some(format!("{job} {state}"))),
            (None, state) => ("state", state),
            (job, None) => ("job", job),
        };
        let mut db = self.read().await?;
        let job = match &filter.job {
            Some(name) => sql("SELECT created_at FROM jobs WHERE name = $1").bind(name).optional(&mut db).await?,
            None => None,
        };
        let job_created_at = job.map(|job| job.get::<i64>("created_at")).transpose()?;
        let mut condition = match filter.unresolved {
            true => format!("id IN (SELECT run_id FROM {UNRESOLVED})"),
            false => "TRUE".to_owned(),
        };
        if filter.folds_empty {
            condition += " AND found_nothing = 0";
        }
        if filter.tag.is_some() {
            condition += " AND job IN (SELECT job FROM job_references WHERE kind = 'tag' AND name = $1)";
        }
        let list = filter
            .tag
            .iter()
            .fold(sql(format!("SELECT id, run FROM runs WHERE {condition}")), Sql::bind)
            .append(&format!("AND {key} ="), wanted)
            .append("AND created_at >=", job_created_at)
            .append("AND data_date >=", filter.from)
            .append("AND data_date <=", filter.to)
            .append("AND id <", page.after::<String>()?)
            .append("ORDER BY id DESC LIMIT", Some(page.fetch_limit()));
        Page::read(list, &mut db, page, "id", |row| row.json("run")).await
    }

    /// How many runs are queued, waiting and running.
    pub async fn live_run_counts(&self) -> Result<Vec<(RunState, u64)>> {
        let (mut db, mut counts) = (self.read().await?, Vec::new());
        for state in [RunState::Queued, RunState::Waiting, RunState::Running] {
            let count = sql("SELECT COUNT(*) AS value FROM runs WHERE state = $1").bind(word(&state));
            counts.push((state, count.value(&mut db).await?));
        }
        Ok(counts)
    }

    /// In byte order of path.
    pub async fn run_files(&self, id: &str, page: &PageRequest) -> Result<Page<RunFile>> {
        self.run_files_in(None, id, page).await
    }

    pub async fn run_files_in(&self, state: Option<FileState>, id: &str, page: &PageRequest) -> Result<Page<RunFile>> {
        let list = sql("SELECT path_key, state, file FROM all_run_files WHERE run_id = $1")
            .bind(id)
            .append("AND state =", state.as_ref().map(word))
            .append("AND path_key >", page.after::<String>()?)
            .append("ORDER BY path_key LIMIT", Some(page.fetch_limit()));
        let file = |row: &Row| Ok(RunFile { state: row.word("state")?, ..row.json("file")? });
        Page::of(self.details(id, list).await?, page, "path_key", file)
    }

    pub async fn dirty_records(&self, id: &str, page: &PageRequest) -> Result<Page<DirtyRecord>> {
        let record = |row: &Row| Ok(DirtyRecord { replayed_by: row.get("replayed_by")?, ..row.json("record")? });
        self.numbered("all_dirty_records", id, page, record).await
    }

    /// How many of the run's dirty records are stored.
    pub async fn dirty_records_kept(&self, id: &str) -> Result<u64> {
        let count = sql("SELECT COUNT(*) AS value FROM all_dirty_records WHERE run_id = $1").bind(id);
        count.value(&mut *self.read().await?).await
    }

    /// Oldest first.
    pub async fn run_logs(&self, id: &str, page: &PageRequest) -> Result<Page<LogLine>> {
        self.numbered("run_logs", id, page, |row| row.json("line")).await
    }

    async fn numbered<T>(
        &self,
        table: &str,
        id: &str,
        page: &PageRequest,
        item: fn(&Row) -> Result<T>,
    ) -> Result<Page<T>> {
        let list = sql(format!("SELECT CAST(number AS TEXT) AS page_key, * FROM {table} WHERE run_id = $1"))
            .bind(id)
            .append("AND number >", page.after::<i64>()?)
            .append("ORDER BY number LIMIT", Some(page.fetch_limit()));
        Page::of(self.details(id, list).await?, page, "page_key", item)
    }

    /// Tells a run that has no such rows from one that doesn't exist.
    async fn details(&self, id: &str, list: Sql) -> Result<Vec<Row>> {
        let rows = list.all(&mut *self.read().await?).await?;
        if rows.is_empty() {
            self.run(id).await?;
        }
        Ok(rows)
    }
}
