//! Jobs, and when each is next due.

mod references;
mod rename;
mod save;

use chrono::{DateTime, Utc};
use longshore_model::{AuditAction, FeedState, Job, Run};
pub(crate) use references::{Reference, first_bad_link, referring_jobs};
pub(crate) use save::refuse_if_followed;

use crate::calendars::Calendars;
use crate::conditions::created_by;
use crate::sql::{Db, Row, sql};
use crate::{Audited, CreationKey, Error, Page, PageRequest, Result, Store};

/// Runs of an earlier job of the same name are not this job's.
const SELECT_JOBS: &str = "SELECT jobs.name, spec, secrets, paused, next_run_at, project, feeds.state AS feed,
    (SELECT run FROM runs WHERE job = jobs.name AND created_at >= jobs.created_at ORDER BY id DESC LIMIT 1) AS last_run,
    (SELECT string_agg(job, ' ') FROM job_references WHERE kind = 'after' AND name = jobs.name) AS followers
    FROM jobs JOIN feeds ON feeds.job = jobs.name WHERE TRUE";

#[derive(Clone, Debug)]
pub struct StoredJob {
    /// With its secrets and its calendar.
    pub job: Job,
    pub has_secrets: bool,
    pub paused: bool,
    pub next_run_at: Option<DateTime<Utc>>,
    pub last_run: Option<Run>,
    pub feed: FeedState,
    /// The jobs that name it in `after`.
    pub followers: Vec<String>,
    pub project: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct JobFilter {
    pub tag: Option<String>,
    pub only_overdue: bool,
}

impl Store {
    pub async fn job_created_by(&self, key: Option<&CreationKey>) -> Result<Option<StoredJob>> {
        let mut db = self.read().await?;
        let Some(name) = created_by(&mut db, "jobs", "name", key).await? else { return Ok(None) };
        self.job_in(&mut db, &name).await.map(Some)
    }

    /// Changes whenever the definition does, its secrets included. Pausing and running leave it alone.
    pub fn job_version(&self, job: &Job) -> String {
        self.vault.digest(job)
    }

    /// Stops making scheduled runs, and expecting deliveries. Runs already made go on.
    pub async fn pause_job(&self, name: &str) -> Result<StoredJob> {
        self.set_paused(name, true).await
    }

    /// Goes on from now: times that passed in the pause get no run.
    pub async fn resume_job(&self, name: &str) -> Result<StoredJob> {
        self.set_paused(name, false).await
    }

    async fn set_paused(&self, name: &str, paused: bool) -> Result<StoredJob> {
        let mut tx = self.write().await?;
        let job = lock_job(&mut tx, name).await?.json("spec")?;
        let job = Calendars::default().complete(&mut tx, job).await?;
        let next_run_at = job.timetable().next_after(self.now()).filter(|_| !paused);
        let update = sql(
            "UPDATE jobs SET paused = $2, next_run_at = $3, last_data_date = NULL WHERE name = $1 AND paused <> $2",
        );
        if update.bind(name).bind(paused).bind(next_run_at).execute(&mut tx).await? == 1 {
            self.restart_feed(&mut tx, name).await?;
            let action = if paused { AuditAction::Pause } else { AuditAction::Resume };
            self.audit(&mut tx, action, Audited::Job(name), Vec::new()).await?;
        }
        let stored = self.job_in(&mut tx, name).await?;
        tx.commit().await?;
        Ok(stored)
    }

    pub async fn job(&self, name: &str) -> Result<StoredJob> {
        self.job_in(&mut *self.read().await?, name).await
    }

    async fn job_in(&self, db: &mut Db, name: &str) -> Result<StoredJob> {
        let row = sql(SELECT_JOBS).append("AND jobs.name =", Some(name)).optional(db).await?;
        let mut stored = self.stored_job_of(&row.ok_or_else(|| Error::no_such("job", name))?)?;
        stored.job.calendar = Calendars::default().get(db, stored.job.schedule.calendar()).await?;
        Ok(stored)
    }

    pub async fn jobs(&self, page: &PageRequest) -> Result<Page<StoredJob>> {
        self.jobs_matching(&JobFilter::default(), page).await
    }

    pub async fn jobs_matching(&self, filter: &JobFilter, page: &PageRequest) -> Result<Page<StoredJob>> {
        let mut text = SELECT_JOBS.to_owned();
        if filter.only_overdue {
            text += " AND jobs.name IN (SELECT job FROM feeds WHERE overdue_since IS NOT NULL)";
        }
        if filter.tag.is_some() {
            text += " AND jobs.name IN (SELECT job FROM job_references WHERE kind = 'tag' AND name = $1)";
        }
        let list = filter.tag.iter().fold(sql(text), |list, tag| list.bind(tag));
        let list = list.append("AND jobs.name >", page.after::<String>()?);
        let list = list.append("ORDER BY jobs.name LIMIT", Some(page.fetch_limit()));
        let mut db = self.read_by_key().await?;
        let mut found = Page::read(list, &mut db, page, "name", |row| self.stored_job_of(row)).await?;
        let mut calendars = Calendars::default();
        for StoredJob { job, .. } in &mut found.items {
            job.calendar = calendars.get(&mut db, job.schedule.calendar()).await?;
        }
        Ok(found)
    }

    /// When each job last succeeded, however long ago.
    pub async fn last_successes(&self) -> Result<Vec<(String, DateTime<Utc>)>> {
        let list = sql("SELECT job, finished_at FROM last_successes JOIN jobs ON name = job ORDER BY job");
        let rows = list.all(&mut *self.read().await?).await?;
        rows.iter().map(|row| Ok((row.get("job")?, row.get("finished_at")?))).collect()
    }

    fn stored_job_of(&self, row: &Row) -> Result<StoredJob> {
        let followers = row.get::<Option<String>>("followers")?.unwrap_or_default();
        let mut followers: Vec<String> = followers.split_whitespace().map(str::to_owned).collect();
        followers.sort_unstable();
        Ok(StoredJob {
            job: self.job_of(row)?,
            has_secrets: row.get::<Option<String>>("secrets")?.is_some(),
            paused: row.get("paused")?,
            next_run_at: row.get("next_run_at")?,
            last_run: row.json("last_run")?,
            feed: row.json("feed")?,
            followers,
            project: row.get("project")?,
        })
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

pub(crate) async fn job_exists(db: &mut Db, name: &str) -> Result<bool> {
    sql("SELECT COUNT(*) AS value FROM jobs WHERE name = $1").bind(name).value(db).await
}
