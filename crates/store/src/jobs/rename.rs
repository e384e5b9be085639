//! Renaming a job, with all that is kept under its name.
//!
//! A run that has started keeps its own copy of the job, old name and all, and goes on with it. A target's ledger knows
//! the job by its ledger name, so nothing there has to change.

use longshore_model::{AuditAction, Change, Job};

use super::references::save_references;
use super::{Reference, job_exists, lock_job, referring_jobs};
use crate::audit::move_job_history;
use crate::sql::{Db, json, sql};
use crate::{Audited, Error, Result, Store};

impl Store {
    /// The name under which ledgers know the job. It stays through renames, and no two jobs share one.
    pub async fn ledger_name(&self, job: &str) -> Result<String> {
        let select = sql("SELECT ledger_name FROM jobs WHERE name = $1").bind(job);
        let row = select.optional(&mut *self.read().await?).await?;
        row.map_or_else(|| Ok(job.to_owned()), |row| row.get("ledger_name"))
    }

    /// Carries out the job's `renamedFrom`, if there is a job of that name.
    pub(crate) async fn rename_job_in(&self, db: &mut Db, job: &Job) -> Result<Option<Change>> {
        let Some(from) = &job.renamed_from else { return Ok(None) };
        let to = &job.name;
        if !job_exists(db, from).await? {
            return Ok(None);
        }
        if job_exists(db, to).await? {
            let detail = format!("both `{from}` and `{to}` exist; delete one of them, or take this key out");
            return Err(Error::invalid("/renamedFrom", detail));
        }
        let row = lock_job(db, from).await?;
        let created_at: i64 = row.get("created_at")?;
        // A deleted job may have left runs under the new name, which would pass for this job's.
        move_runs(db, to, &format!("{to}~{}", self.now().timestamp_millis()), created_at).await?;
        move_runs(db, from, to, created_at).await?;
        for table in ["loaded_files", "last_successes", "succeeded_dates", "idempotency_keys", "alerts"] {
            sql(format!("UPDATE {table} SET job = $2 WHERE job = $1")).bind(from).bind(to).execute(db).await?;
        }
        let files = sql("UPDATE files SET job = $2, entry = replace(entry, $3, $4) WHERE job = $1");
        files.bind(from).bind(to).bind(job_member(from)).bind(job_member(to)).execute(db).await?;

        // Secrets are sealed to their job's name.
        let renamed = Job { name: to.clone(), ..self.job_of(&row)? };
        let update = sql("UPDATE jobs SET name = $1, spec = $2, secrets = $3, reader_source = $4, writer_source = $5,
             max_active_runs = $6, takes_files_once = $7 WHERE name = $8");
        self.bind_job(update, &renamed)?.bind(from).execute(db).await?;
        for follower in referring_jobs(db, Reference::After, from).await? {
            let mut follower: Job = lock_job(db, &follower).await?.json("spec")?;
            follower.after.iter_mut().filter(|name| *name == from).for_each(|name| name.clone_from(to));
            sql("UPDATE jobs SET spec = $2 WHERE name = $1")
                .bind(&follower.name)
                .bind(json(&follower))
                .execute(db)
                .await?;
            save_references(db, &follower).await?;
        }
        move_job_history(db, from, to).await?;
        let change = Change { pointer: "/name".to_owned(), from: from.as_str().into(), to: to.as_str().into() };
        self.audit_with(db, AuditAction::Rename, Audited::Job(to), vec![change.clone()], Some(json(&()))).await?;
        Ok(Some(change))
    }
}

/// For a new job. Its former name comes first, since a target's ledger outlives a lost state.
pub(super) async fn free_ledger_name(db: &mut Db, job: &Job) -> Result<String> {
    if let Some(former) = &job.renamed_from
        && !is_ledger_name_taken(db, former).await?
    {
        return Ok(former.clone());
    }
    let mut name = job.name.clone();
    let mut number = 1;
    while is_ledger_name_taken(db, &name).await? {
        number += 1;
        name = format!("{}~{number}", job.name);
    }
    Ok(name)
}

async fn is_ledger_name_taken(db: &mut Db, name: &str) -> Result<bool> {
    sql("SELECT COUNT(*) AS value FROM jobs WHERE ledger_name = $1").bind(name).value(db).await
}

async fn move_runs(db: &mut Db, from: &str, to: &str, since: i64) -> Result<()> {
    let runs = sql("UPDATE runs SET job = $2, run = replace(run, $4, $5) WHERE job = $1 AND created_at >= $3");
    runs.bind(from).bind(to).bind(since).bind(job_member(from)).bind(job_member(to)).execute(db).await?;
    let failures = sql("UPDATE failures SET job = $2 WHERE job = $1 AND (SELECT job FROM runs WHERE id = run_id) = $2");
    failures.bind(from).bind(to).execute(db).await?;
    // Any that have the new name are those of a deleted job.
    sql("DELETE FROM awaited_files WHERE job = $1").bind(to).execute(db).await?;
    sql("UPDATE awaited_files SET job = $2 WHERE job = $1").bind(from).bind(to).execute(db).await.map(drop)
}

/// No string inside a JSON text can hold this, since its quotes would be escaped.
fn job_member(name: &str) -> String {
    format!("\"job\":{}", json(&name))
}
