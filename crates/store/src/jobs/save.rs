//! Creating, replacing and deleting jobs. The steps take a transaction, so that an `apply` can join many in one.

use chrono::{DateTime, Utc};
use longshore_model::{AuditAction, Change, DataDates, HasSecrets, Job, OnlyNew};

use super::references::save_references;
use super::rename::free_ledger_name;
use super::{Reference, StoredJob, first_bad_link, job_exists, lock_job, referring_jobs};
use crate::audit::close_job_history;
use crate::calendars::Calendars;
use crate::conditions::{bind_creation, created_by};
use crate::runs::{follow_source, wake_waiting_followers, withdraw_offers};
use crate::sql::{Db, Sql, json, sql};
use crate::{Audited, CreationKey, Error, IfMatch, Result, Store};

impl Store {
    pub async fn create_job(&self, job: &Job) -> Result<StoredJob> {
        self.create_job_once(job, None).await
    }

    /// If an earlier request with this key has created the job, returns it as it is now.
    pub async fn create_job_once(&self, job: &Job, key: Option<&CreationKey>) -> Result<StoredJob> {
        let mut tx = self.write().await?;
        self.lock_references(&mut tx).await?;
        if let Some(name) = created_by(&mut tx, "jobs", "name", key).await? {
            return self.job_in(&mut tx, &name).await;
        }
        if self.rename_job_in(&mut tx, job).await?.is_some() {
            self.replace_job_in(&mut tx, job, &IfMatch::Any).await?;
        } else {
            self.create_job_in(&mut tx, job, key).await?;
        }
        refuse_bad_links(&mut tx, job).await?;
        let stored = self.job_in(&mut tx, &job.name).await?;
        self.commit_and_wake(tx).await?;
        Ok(stored)
    }

    pub(crate) async fn create_job_in(&self, db: &mut Db, job: &Job, key: Option<&CreationKey>) -> Result<()> {
        if job_exists(db, &job.name).await? {
            return Err(Error::Conflict(format!("there is already a job `{}`", job.name)));
        }
        let ledger_name = free_ledger_name(db, job).await?;
        let job = &as_stored(db, job).await?;
        let insert = sql("INSERT INTO jobs
             (name, spec, secrets, reader_source, writer_source, max_active_runs, takes_files_once, next_run_at,
              created_at, creation_key, creation_request, ledger_name, paused)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 0)");
        let insert = self.bind_job(insert, job)?.bind(self.first_time(job)?).bind(self.now());
        bind_creation(insert, key).bind(ledger_name).execute(db).await?;
        save_references(db, job).await?;
        sql("INSERT INTO feeds (job, state) VALUES ($1, '{}')").bind(&job.name).execute(db).await?;
        if job.expect.is_some() {
            self.restart_feed(db, &job.name).await?;
        }
        let written = Change::asked(job.clone().without_secrets().compact());
        let secrets = Change::between(Some(&job.clone().without_secrets()), Some(job), Job::without_secrets);
        let changes = [written, secrets].concat();
        self.audit_with(db, AuditAction::Create, Audited::Job(&job.name), changes, Some(json(&()))).await
    }

    pub async fn replace_job(&self, job: &Job) -> Result<StoredJob> {
        self.replace_job_if(job, &IfMatch::Any).await
    }

    /// A changed schedule starts from now. An unchanged one keeps its next time, even one that has just come.
    pub async fn replace_job_if(&self, job: &Job, condition: &IfMatch) -> Result<StoredJob> {
        let mut tx = self.write().await?;
        self.lock_references(&mut tx).await?;
        self.replace_job_in(&mut tx, job, condition).await?;
        refuse_bad_links(&mut tx, job).await?;
        let stored = self.job_in(&mut tx, &job.name).await?;
        self.commit_and_wake(tx).await?;
        Ok(stored)
    }

    pub(crate) async fn replace_job_in(&self, db: &mut Db, job: &Job, condition: &IfMatch) -> Result<Vec<Change>> {
        let row = lock_job(db, &job.name).await?;
        let before = self.job_of(&row)?;
        condition.check(&self.job_version(&before), "job", &job.name)?;
        let job = &as_stored(db, job).await?;
        let changes = Change::between(Some(&before), Some(job), Job::without_secrets);
        if changes.is_empty() {
            return Ok(changes);
        }
        let mut next_run_at = row.get("next_run_at")?;
        if (&before.schedule, before.zone()) != (&job.schedule, job.zone()) {
            let is_paused: bool = row.get("paused")?;
            next_run_at = self.first_time(job)?.filter(|_| !is_paused);
        }
        let last_data_date: Option<String> = row.get("last_data_date")?;
        let last_data_date = last_data_date.filter(|_| job.schedule.data_dates() == DataDates::SinceLastRun);
        let update = sql("UPDATE jobs SET spec = $2, secrets = $3, reader_source = $4, writer_source = $5,
             max_active_runs = $6, takes_files_once = $7, next_run_at = $8, last_data_date = $9 WHERE name = $1");
        self.bind_job(update, job)?.bind(next_run_at).bind(last_data_date).execute(db).await?;
        save_references(db, job).await?;
        withdraw_offers(db, &job.name).await?;
        follow_source(db, &job.name).await?;
        if (&before.after, before.after_timeout) != (&job.after, job.after_timeout) {
            wake_waiting_followers(db, &job.name, None).await?;
        }
        let deadlines =
            |job: &Job| job.expect.clone().map(|expect| (expect.by, expect.every, expect.calendar, job.zone()));
        if deadlines(&before) != deadlines(job) {
            self.restart_feed(db, &job.name).await?;
        }
        let earlier_job = Some(row.get("spec")?);
        self.audit_with(db, AuditAction::Update, Audited::Job(&job.name), changes.clone(), earlier_job).await?;
        Ok(changes)
    }

    /// Fails as a replace would that gave the job this `after`.
    pub async fn check_job_links(&self, job: &Job) -> Result<()> {
        if job.after.is_empty() {
            return Ok(());
        }
        let mut tx = self.write().await?;
        self.lock_references(&mut tx).await?;
        if job_exists(&mut tx, &job.name).await? {
            save_references(&mut tx, job).await?;
        }
        refuse_bad_links(&mut tx, job).await?;
        Ok(tx.rollback().await?)
    }

    pub(super) fn bind_job(&self, statement: Sql, job: &Job) -> Result<Sql> {
        let (spec, secrets) = job.split_secrets();
        let secrets = (!secrets.is_empty()).then(|| self.vault.seal(&job.name, &secrets));
        let takes_files_once = job.reader.only_new != OnlyNew::No || job.reader.after_load.is_some();
        Ok(statement
            .bind(&job.name)
            .bind(json(&spec))
            .bind(secrets.transpose()?)
            .bind(&job.reader.data_source)
            .bind(job.writer.data_source())
            .bind(job.max_active_runs)
            .bind(takes_files_once))
    }

    fn first_time(&self, job: &Job) -> Result<Option<DateTime<Utc>>> {
        if job.schedule.is_past(job.zone(), self.now()) {
            return Err(Error::invalid("/schedule/at", format!("that time has already passed in {}", job.zone())));
        }
        Ok(job.timetable().next_after(self.now()))
    }

    /// Cancels the job's runs that have not ended. Its past runs and its ledger stay.
    pub async fn delete_job(&self, name: &str) -> Result<()> {
        let mut tx = self.write().await?;
        self.lock_references(&mut tx).await?;
        refuse_if_followed(&mut tx, name).await?;
        self.delete_job_in(&mut tx, name).await?;
        self.commit_and_wake(tx).await
    }

    pub(crate) async fn delete_job_in(&self, db: &mut Db, name: &str) -> Result<()> {
        let before: Job = lock_job(db, name).await?.json("spec")?;
        self.cancel_live_runs(db, name, |_| true).await?;
        for table in ["loaded_files", "last_successes", "succeeded_dates", "idempotency_keys"] {
            sql(format!("DELETE FROM {table} WHERE job = $1")).bind(name).execute(db).await?;
        }
        sql("DELETE FROM jobs WHERE name = $1").bind(name).execute(db).await?;
        close_job_history(db, name).await?;
        let changes = Change::between(Some(&before.compact()), None, std::convert::identity);
        self.audit(db, AuditAction::Delete, Audited::Job(name), changes).await
    }
}

/// The job with its calendar, and without `renamedFrom`, which is an order and no part of it.
async fn as_stored(db: &mut Db, job: &Job) -> Result<Job> {
    let ends =
        [("/reader/dataSource", job.reader.data_source.as_str()), ("/writer/dataSource", job.writer.data_source())];
    for (pointer, name) in ends {
        let found = sql("SELECT name FROM data_sources WHERE name = $1").bind(name).optional(db).await?;
        found.ok_or_else(|| Error::invalid(pointer, format!("there is no data source `{name}`")))?;
    }
    let mut calendars = Calendars::default();
    for (pointer, name) in job.calendar_names().collect::<Vec<_>>() {
        let found = calendars.get(db, Some(name)).await?;
        found.ok_or_else(|| Error::invalid(pointer, format!("there is no calendar `{name}`")))?;
    }
    calendars.complete(db, Job { renamed_from: None, ..job.clone() }).await
}

async fn refuse_bad_links(db: &mut Db, job: &Job) -> Result<()> {
    first_bad_link(db, &[job]).await?.map_or(Ok(()), |(_, violation)| Err(Error::Invalid(violation)))
}

pub(crate) async fn refuse_if_followed(db: &mut Db, name: &str) -> Result<()> {
    let followers = referring_jobs(db, Reference::After, name).await?;
    Error::if_used_by(followers, &format!("the job `{name}` is followed by"), "take it out of their `after` first")
}
