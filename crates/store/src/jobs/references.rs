//! What a job's definition names, in a table that can be searched from either end.

use std::collections::HashMap;

use longshore_model::{Job, Violation, find_cycle};
use serde::Serialize;

use super::job_exists;
use crate::open::KEY_CHECK;
use crate::sql::{Db, sql, values, word};
use crate::{Result, Store};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reference {
    After,
    Calendar,
    Tag,
}

impl Store {
    /// Changes to jobs and calendars take this before any other lock, so that two of them can't together make a cycle
    /// or leave a name dangling. SQLite has one writer anyway.
    pub(crate) async fn lock_references(&self, db: &mut Db) -> Result<()> {
        if self.file.is_none() {
            // This row always exists, and nothing else locks it.
            sql("SELECT name FROM settings WHERE name = $1").bind(KEY_CHECK).locking().all(db).await?;
        }
        Ok(())
    }
}

pub(super) async fn save_references(db: &mut Db, job: &Job) -> Result<()> {
    sql("DELETE FROM job_references WHERE job = $1").bind(&job.name).execute(db).await?;
    let after = job.after.iter().map(|name| (Reference::After, name.as_str()));
    let tags = job.tags.iter().map(|name| (Reference::Tag, name.as_str()));
    let calendars = job.calendar_names().map(|(_, name)| (Reference::Calendar, name));
    let rows = after.chain(tags).chain(calendars).map(|(kind, name)| values![job.name, word(&kind), name]).collect();
    let insert = sql("INSERT INTO job_references (job, kind, name) VALUES .. ON CONFLICT DO NOTHING");
    insert.in_batches(rows, db).await.map(drop)
}

/// In order of name.
pub(crate) async fn referring_jobs(db: &mut Db, kind: Reference, name: &str) -> Result<Vec<String>> {
    let select = sql("SELECT job FROM job_references WHERE kind = $1 AND name = $2 ORDER BY job");
    select.bind(word(&kind)).bind(name).all(db).await?.iter().map(|row| row.get("job")).collect()
}

/// Once `jobs` are saved: the position of the first that follows an unknown job or lies on a cycle, and which it is.
pub(crate) async fn first_bad_link(db: &mut Db, jobs: &[&Job]) -> Result<Option<(usize, Violation)>> {
    let mut links = Links::default();
    for (position, job) in jobs.iter().enumerate() {
        for (index, name) in job.after.iter().enumerate() {
            if !job_exists(db, name).await? {
                return Ok(Some((
                    position,
                    Violation::new(format!("/after/{index}"), format!("there is no job `{name}`")),
                )));
            }
        }
        links.load_above(db, job).await?;
    }
    Ok(find_cycle(&links.0, jobs))
}

/// The jobs that each job follows.
#[derive(Default)]
struct Links(HashMap<String, Vec<String>>);

impl Links {
    /// Reads all that `job` follows, directly or not.
    async fn load_above(&mut self, db: &mut Db, job: &Job) -> Result<()> {
        if job.after.is_empty() || self.0.contains_key(&job.name) {
            return Ok(());
        }
        let select = sql("WITH RECURSIVE above (job, name) AS (
                 SELECT job, name FROM job_references WHERE kind = 'after' AND job = $1
                 UNION SELECT link.job, link.name FROM above JOIN job_references AS link
                     ON link.job = above.name AND link.kind = 'after')
             SELECT job, name FROM above");
        let mut found: HashMap<String, Vec<String>> = HashMap::new();
        for row in select.bind(&job.name).all(db).await? {
            found.entry(row.get("job")?).or_default().push(row.get("name")?);
        }
        self.0.extend(found);
        Ok(())
    }
}
