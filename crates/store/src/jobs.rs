//! Jobs, and when each is next due.

use chrono::{DateTime, Utc};
use longshore_model::{HasSecrets, Job, OnlyNew, Run};

use crate::conditions::{bind_creation, created_by};
use crate::runs::withdraw_offers;
use crate::sql::{Db, Row, Sql, json, sql};
use crate::{CreationKey, Error, IfMatch, Page, PageRequest, Result, Store};

/// Runs of an earlier job of the same name are not this job's.
const SELECT_JOBS: &str = "SELECT jobs.*,
    (SELECT run FROM runs WHERE job = jobs.name AND created_at >= jobs.created_at ORDER BY id DESC LIMIT 1) AS last_run
    FROM jobs";

#[derive(Clone, Debug)]
pub struct StoredJob {
    /// With its secrets.
    pub job: Job,
    pub paused: bool,
    pub next_run_at: Option<DateTime<Utc>>,
    pub last_run: Option<Run>,
}

impl Store {
    pub async fn create_job(&self, job: &Job) -> Result<StoredJob> {
        self.create_job_once(job, None).await
    }

    /// If an earlier request with this key has created the job, returns it as it is now.
    pub async fn create_job_once(&self, job: &Job, key: Option<&CreationKey>) -> Result<StoredJob> {
        let mut tx = self.write().await?;
        let insert = sql("INSERT INTO jobs
             (name, spec, secrets, reader_source, writer_source, max_active_runs, takes_files_once, next_run_at,
              created_at, creation_key, creation_request, paused)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0) ON CONFLICT DO NOTHING");
        let insert = self.bind_job(insert, job, &mut tx).await?.bind(self.first_time(job)).bind(self.now());
        if bind_creation(insert, key).execute(&mut tx).await? == 0 {
            let earlier = self.job_created_in(&mut tx, key).await?;
            return earlier.ok_or_else(|| Error::Conflict(format!("there is already a job `{}`", job.name)));
        }
        self.refuse_past(job)?;
        let stored = self.job_in(&mut tx, &job.name).await?;
        tx.commit().await?;
        Ok(stored)
    }

    pub async fn job_created_by(&self, key: Option<&CreationKey>) -> Result<Option<StoredJob>> {
        self.job_created_in(&mut *self.read().await?, key).await
    }

    async fn job_created_in(&self, db: &mut Db, key: Option<&CreationKey>) -> Result<Option<StoredJob>> {
        let Some(name) = created_by(db, "jobs", "name", key).await? else { return Ok(None) };
        self.job_in(db, &name).await.map(Some)
    }

    /// Changes whenever the definition does, its secrets included. Pausing and running leave it alone.
    pub fn job_version(&self, job: &Job) -> String {
        self.vault.digest(job)
    }

    pub async fn replace_job(&self, job: &Job) -> Result<StoredJob> {
        self.replace_job_if(job, &IfMatch::Any).await
    }

    /// A changed schedule starts from now. An unchanged one keeps its next time, even one that has just come.
    pub async fn replace_job_if(&self, job: &Job, condition: &IfMatch) -> Result<StoredJob> {
        let mut tx = self.write().await?;
        let row = lock_job(&mut tx, &job.name).await?;
        let before = self.job_of(&row)?;
        condition.check(&self.job_version(&before), "job", &job.name)?;
        let mut next_run_at = row.get("next_run_at")?;
        if (&before.schedule, before.zone()) != (&job.schedule, job.zone()) {
            self.refuse_past(job)?;
            let is_paused: bool = row.get("paused")?;
            next_run_at = self.first_time(job).filter(|_| !is_paused);
        }
        let update = sql("UPDATE jobs SET spec = $2, secrets = $3, reader_source = $4, writer_source = $5,
             max_active_runs = $6, takes_files_once = $7, next_run_at = $8 WHERE name = $1");
        self.bind_job(update, job, &mut tx).await?.bind(next_run_at).execute(&mut tx).await?;
        withdraw_offers(&mut tx, &job.name).await?;
        let stored = self.job_in(&mut tx, &job.name).await?;
        self.commit_and_wake(tx).await?;
        Ok(stored)
    }

    async fn bind_job(&self, statement: Sql, job: &Job, db: &mut Db) -> Result<Sql> {
        let (reader, writer) = (job.reader.data_source.as_str(), job.writer.data_source());
        for (pointer, name) in [("/reader/dataSource", reader), ("/writer/dataSource", writer)] {
            let found = sql("SELECT name FROM data_sources WHERE name = $1").bind(name).optional(db).await?;
            found.ok_or_else(|| Error::invalid(pointer, format!("there is no data source `{name}`")))?;
        }
        let (spec, secrets) = job.split_secrets();
        let secrets = (!secrets.is_empty()).then(|| self.vault.seal(&job.name, &secrets));
        let statement = statement.bind(&job.name).bind(json(&spec));
        let takes_files_once = job.reader.only_new != OnlyNew::No || job.reader.after_load.is_some();
        Ok(statement
            .bind(secrets.transpose()?)
            .bind(reader)
            .bind(writer)
            .bind(job.max_active_runs)
            .bind(takes_files_once))
    }

    fn first_time(&self, job: &Job) -> Option<DateTime<Utc>> {
        job.schedule.timetable(job.zone()).next_after(self.now())
    }

    fn refuse_past(&self, job: &Job) -> Result<()> {
        match job.schedule.is_past(job.zone(), self.now()) {
            true => Err(Error::invalid("/schedule/at", format!("that time has already passed in {}", job.zone()))),
            false => Ok(()),
        }
    }

    /// Stops making scheduled runs. Those already made go on.
    pub async fn pause_job(&self, name: &str) -> Result<StoredJob> {
        self.set_paused(name, true).await
    }

    /// Goes on from now: times that passed in the pause get no run.
    pub async fn resume_job(&self, name: &str) -> Result<StoredJob> {
        self.set_paused(name, false).await
    }

    async fn set_paused(&self, name: &str, paused: bool) -> Result<StoredJob> {
        let mut tx = self.write().await?;
        let job: Job = lock_job(&mut tx, name).await?.json("spec")?;
        let update = sql("UPDATE jobs SET paused = $2, next_run_at = $3 WHERE name = $1 AND paused <> $2");
        update.bind(name).bind(paused).bind(self.first_time(&job).filter(|_| !paused)).execute(&mut tx).await?;
        let stored = self.job_in(&mut tx, name).await?;
        tx.commit().await?;
        Ok(stored)
    }

    /// Cancels the job's runs that have not ended. Its past runs and its ledger stay.
    pub async fn delete_job(&self, name: &str) -> Result<()> {
        let mut tx = self.write().await?;
        lock_job(&mut tx, name).await?;
        self.cancel_live_runs(&mut tx, name, |_| true).await?;
        for table in
            ["loaded_files WHERE job", "last_successes WHERE job", "idempotency_keys WHERE job", "jobs WHERE name"]
        {
            sql(format!("DELETE FROM {table} = $1")).bind(name).execute(&mut tx).await?;
        }
        self.commit_and_wake(tx).await
    }

    pub async fn job(&self, name: &str) -> Result<StoredJob> {
        self.job_in(&mut *self.read().await?, name).await
    }

    async fn job_in(&self, db: &mut Db, name: &str) -> Result<StoredJob> {
        let row = sql(SELECT_JOBS).append("WHERE name =", Some(name)).optional(db).await?;
        self.stored_job_of(&row.ok_or_else(|| Error::no_such("job", name))?)
    }

    pub async fn jobs(&self, page: &PageRequest) -> Result<Page<StoredJob>> {
        let list = sql(SELECT_JOBS).append("WHERE name >", page.after::<String>()?);
        let rows = list.append("ORDER BY name LIMIT", Some(page.fetch_limit())).all(&mut *self.read().await?).await?;
        Page::of(rows, page, "name", |row| self.stored_job_of(row))
    }

    /// When each job last succeeded, however long ago.
    pub async fn last_successes(&self) -> Result<Vec<(String, DateTime<Utc>)>> {
        let list = sql("SELECT job, finished_at FROM last_successes JOIN jobs ON name = job ORDER BY job");
        let rows = list.all(&mut *self.read().await?).await?;
        rows.iter().map(|row| Ok((row.get("job")?, row.get("finished_at")?))).collect()
    }

    fn stored_job_of(&self, row: &Row) -> Result<StoredJob> {
        let (paused, next_run_at) = (row.get("paused")?, row.get("next_run_at")?);
        Ok(StoredJob { job: self.job_of(row)?, paused, next_run_at, last_run: row.json("last_run")? })
    }

    /// The job in a row's `spec` and `secrets`.
    pub(crate) fn job_of(&self, row: &Row) -> Result<Job> {
        self.vault.open_definition(row)
    }
}

pub(crate) async fn lock_job(db: &mut Db, name: &str) -> Result<Row> {
    let row = sql("SELECT * FROM jobs WHERE name = $1").bind(name).locking().optional(db).await?;
    row.ok_or_else(|| Error::no_such("job", name))
}
