//! The audit log. An entry is written in the transaction of what it records, so neither exists without the other.
//!
//! Who is acting is known from the task, which the API sets once for each request, so that no route can forget it.

use chrono::{DateTime, Utc};
use longshore_model::{AuditAction, AuditEntry, Change, Job, Run};

use crate::sql::{Db, Row, json, sql, values};
use crate::{Page, PageRequest, Result, Store, new_id};

const ROWS_AT_ONCE: i64 = 2000;

tokio::task_local! {
    static ACTOR: Actor;
}

/// Who made a request. With none, it is the daemon itself that acts.
#[derive(Clone, Debug, Default)]
pub struct Actor {
    pub user: Option<String>,
    pub token: Option<String>,
    pub address: Option<String>,
}

impl Actor {
    /// All that `work` changes is put down to this actor.
    pub async fn performs<T>(self, work: impl Future<Output = T>) -> T {
        ACTOR.scope(self, work).await
    }
}

/// What was acted on.
#[derive(Clone, Copy)]
pub enum Audited<'a> {
    Calendar(&'a str),
    DataSource(&'a str),
    Job(&'a str),
    Run(&'a Run),
    Token(&'a str),
    User(&'a str),
}

impl Audited<'_> {
    fn path(self) -> String {
        match self {
            Self::Calendar(name) => format!("calendars/{name}"),
            Self::DataSource(name) => format!("data-sources/{name}"),
            Self::Job(name) => format!("jobs/{name}"),
            Self::Run(run) => format!("runs/{}", run.id),
            Self::Token(id) => format!("tokens/{id}"),
            Self::User(name) => format!("users/{name}"),
        }
    }

    /// A search for a job finds what was done to its runs.
    fn subject(self) -> String {
        match self {
            Self::Run(run) => Self::Job(&run.job).path(),
            other => other.path(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub user: Option<String>,
    /// A path such as `jobs/orders`, or a bare name or id.
    pub object: Option<String>,
    pub from: Option<DateTime<Utc>>,
    /// Left out itself.
    pub before: Option<DateTime<Utc>>,
}

/// A change to a job's definition.
pub struct JobRevision {
    pub entry: AuditEntry,
    /// The job as it was, without its secrets. `None` for its creation.
    pub earlier_job: Option<Job>,
}

impl Store {
    pub(crate) async fn audit(
        &self,
        db: &mut Db,
        action: AuditAction,
        object: Audited<'_>,
        changes: Vec<Change>,
    ) -> Result<()> {
        self.audit_with(db, action, object, changes, None).await
    }

    /// `earlier_job` is JSON, and puts the entry into the job's history.
    pub(crate) async fn audit_with(
        &self,
        db: &mut Db,
        action: AuditAction,
        object: Audited<'_>,
        changes: Vec<Change>,
        earlier_job: Option<String>,
    ) -> Result<()> {
        let Actor { user, token, address } = ACTOR.try_with(Actor::clone).unwrap_or_default();
        let entry =
            AuditEntry { id: new_id(), at: self.now(), user, token, address, action, object: object.path(), changes };
        let row = values![entry.id, entry.at, entry.user, entry.object, object.subject(), json(&entry), earlier_job];
        let insert = sql("INSERT INTO audit_log (id, at, user_name, object, subject, entry, earlier_job) VALUES ..");
        insert.in_batches(vec![row], db).await.map(drop)
    }

    /// Records what changes nothing in this database, such as a failed login or a download.
    pub async fn record(&self, action: AuditAction, object: Audited<'_>, changes: Vec<Change>) -> Result<()> {
        let mut tx = self.write().await?;
        self.audit(&mut tx, action, object, changes).await?;
        Ok(tx.commit().await?)
    }

    /// Newest first.
    pub async fn audit_log(&self, filter: &AuditFilter, page: &PageRequest) -> Result<Page<AuditEntry>> {
        let mut list = sql("SELECT id, entry FROM audit_log WHERE TRUE");
        if let Some(object) = &filter.object {
            let folders = ["", "calendars/", "data-sources/", "jobs/", "runs/", "tokens/", "users/"];
            let among = "IN ($1, $2, $3, $4, $5, $6, $7)";
            list = sql(format!("SELECT id, entry FROM audit_log WHERE (object {among} OR subject {among})"));
            list = folders.iter().fold(list, |list, folder| list.bind(format!("{folder}{object}")));
        }
        let list = list
            .append("AND user_name =", filter.user.as_ref())
            .append("AND at >=", filter.from)
            .append("AND at <", filter.before)
            .append("AND id <", page.after::<String>()?)
            .append("ORDER BY id DESC LIMIT", Some(page.fetch_limit()));
        Page::of(list.all(&mut *self.read().await?).await?, page, "id", |row| row.json("entry"))
    }

    /// Newest first, through renames. Changes to an earlier job of the same name are left out.
    pub async fn job_history(&self, name: &str, page: &PageRequest) -> Result<Page<JobRevision>> {
        self.job(name).await?;
        let list = sql("SELECT id, entry, earlier_job FROM audit_log WHERE subject = $1 AND earlier_job IS NOT NULL")
            .bind(Audited::Job(name).path())
            .append("AND id <", page.after::<String>()?)
            .append("ORDER BY id DESC LIMIT", Some(page.fetch_limit()));
        let revision = |row: &Row| Ok(JobRevision { entry: row.json("entry")?, earlier_job: row.json("earlier_job")? });
        Page::of(list.all(&mut *self.read().await?).await?, page, "id", revision)
    }

    /// Deletes one batch of the entries before `cutoff`, and says how many: call it until that is 0.
    pub async fn forget_audit_before(&self, cutoff: DateTime<Utc>) -> Result<u64> {
        let delete = sql("DELETE FROM audit_log WHERE id IN (SELECT id FROM audit_log WHERE at < $1 LIMIT $2)");
        self.change(delete.bind(cutoff).bind(ROWS_AT_ONCE)).await
    }
}

/// The entries stay, but are no history of a later job of this name.
pub(crate) async fn close_job_history(db: &mut Db, name: &str) -> Result<()> {
    let close = sql("UPDATE audit_log SET earlier_job = NULL WHERE subject = $1 AND earlier_job IS NOT NULL");
    close.bind(Audited::Job(name).path()).execute(db).await.map(drop)
}

pub(crate) async fn move_job_history(db: &mut Db, from: &str, to: &str) -> Result<()> {
    let update = sql("UPDATE audit_log SET subject = $2 WHERE subject = $1");
    update.bind(Audited::Job(from).path()).bind(Audited::Job(to).path()).execute(db).await.map(drop)
}
