//! Job files as one whole, in one transaction. A dry run does all the same and rolls back, so it can't disagree with
//! the real thing.

use std::collections::HashSet;

use longshore_model::{Applied, AppliedAction, AuditAction, Calendar, Change, DataSource, Job, ObjectKind, Violation};

use crate::jobs::{first_bad_link, job_exists, refuse_if_followed};
use crate::sql::{Db, sql};
use crate::{Audited, Error, IfMatch, Result, Store};

/// Valid objects. Each comes with the version that its kept secrets were taken from.
#[derive(Default)]
pub struct Application {
    pub calendars: Vec<Calendar>,
    pub data_sources: Vec<(DataSource, IfMatch)>,
    pub jobs: Vec<(Job, IfMatch)>,
    /// The objects become this project's.
    pub project: Option<String>,
    /// Deletes the project's other objects.
    pub prune: bool,
    /// Only an admin may delete those.
    pub prunes_data_sources: bool,
    pub dry_run: bool,
}

#[derive(Default)]
pub struct ApplyOutcome {
    pub items: Vec<Applied>,
    pub warnings: Vec<Violation>,
}

impl ApplyOutcome {
    /// `changes` is `None` for an object that was created.
    fn add(&mut self, kind: ObjectKind, name: &str, changes: Option<Vec<Change>>) {
        let action = match changes.as_deref() {
            None => AppliedAction::Create,
            Some([]) => AppliedAction::Unchanged,
            Some([first, ..]) if first.pointer == "/name" => AppliedAction::Rename,
            Some(_) => AppliedAction::Update,
        };
        self.items.push(Applied { kind, name: name.to_owned(), action, changes: changes.unwrap_or_default() });
    }
}

fn table_of(kind: ObjectKind) -> &'static str {
    ["calendars", "data_sources", "jobs"][kind as usize]
}

fn audited(kind: ObjectKind, name: &str) -> Audited<'_> {
    match kind {
        ObjectKind::Calendar => Audited::Calendar(name),
        ObjectKind::DataSource => Audited::DataSource(name),
        ObjectKind::Job => Audited::Job(name),
    }
}

fn pointer_to(kind: ObjectKind, index: usize) -> String {
    format!("/{}/{index}", kind.key())
}

/// Makes a refusal point into the request.
fn at(kind: ObjectKind, index: usize) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Invalid(violation) => Error::Invalid(violation.under(&pointer_to(kind, index))),
        other => other,
    }
}

async fn exists(db: &mut Db, kind: ObjectKind, name: &str) -> Result<bool> {
    sql(format!("SELECT COUNT(*) AS value FROM {} WHERE name = $1", table_of(kind))).bind(name).value(db).await
}

impl Store {
    pub async fn apply(&self, application: &Application) -> Result<ApplyOutcome> {
        let mut outcome = ApplyOutcome::default();
        let mut tx = self.write().await?;
        self.lock_references(&mut tx).await?;
        for calendar in &application.calendars {
            let changes = match exists(&mut tx, ObjectKind::Calendar, &calendar.name).await? {
                true => Some(self.replace_calendar_in(&mut tx, calendar, &IfMatch::Any).await?),
                false => self.create_calendar_in(&mut tx, calendar, None).await.map(|()| None)?,
            };
            outcome.add(ObjectKind::Calendar, &calendar.name, changes);
        }
        for (source, condition) in &application.data_sources {
            let changes = match exists(&mut tx, ObjectKind::DataSource, &source.name).await? {
                true => Some(self.replace_source_in(&mut tx, source, condition).await?),
                false => self.create_source_in(&mut tx, source, None).await.map(|()| None)?,
            };
            outcome.add(ObjectKind::DataSource, &source.name, changes);
        }
        self.apply_jobs(&mut tx, &application.jobs, &mut outcome).await?;
        if let Some(project) = &application.project {
            self.adopt(&mut tx, project, &mut outcome).await?;
            if application.prune {
                self.prune(&mut tx, project, application.prunes_data_sources, &mut outcome).await?;
            }
        }
        let jobs: Vec<&Job> = application.jobs.iter().map(|(job, _)| job).collect();
        if let Some((index, violation)) = first_bad_link(&mut tx, &jobs).await? {
            return Err(at(ObjectKind::Job, index)(Error::Invalid(violation)));
        }
        match application.dry_run {
            true => tx.rollback().await?,
            false => self.commit_and_wake(tx).await?,
        }
        Ok(outcome)
    }

    async fn apply_jobs(&self, db: &mut Db, jobs: &[(Job, IfMatch)], outcome: &mut ApplyOutcome) -> Result<()> {
        // Renames come first: they change the followers' `after`, and free names for new jobs.
        let names: HashSet<&String> = jobs.iter().map(|(job, _)| &job.name).collect();
        let mut renames = Vec::new();
        for (index, (job, _)) in jobs.iter().enumerate() {
            let is_name_reused = job.renamed_from.as_ref().is_some_and(|former| names.contains(former));
            renames.push(match is_name_reused && job_exists(db, &job.name).await? {
                true => None,
                false => self.rename_job_in(db, job).await.map_err(at(ObjectKind::Job, index))?,
            });
        }
        let has_renamed = renames.iter().any(Option::is_some);
        for (index, ((job, condition), rename)) in jobs.iter().zip(renames).enumerate() {
            let condition = if has_renamed { &IfMatch::Any } else { condition };
            let saved = match job_exists(db, &job.name).await? {
                true => self.replace_job_in(db, job, condition).await.map(Some),
                false => self.create_job_in(db, job, None).await.map(|()| None),
            };
            let changes = saved.map_err(at(ObjectKind::Job, index))?;
            outcome.add(ObjectKind::Job, &job.name, changes.map(|changes| rename.into_iter().chain(changes).collect()));
        }
        Ok(())
    }

    /// An object belongs to the project that last applied it.
    async fn adopt(&self, db: &mut Db, project: &str, outcome: &mut ApplyOutcome) -> Result<()> {
        for kind in ObjectKind::ALL {
            let table = table_of(kind);
            let items: Vec<&mut Applied> = outcome.items.iter_mut().filter(|item| item.kind == kind).collect();
            for (index, item) in items.into_iter().enumerate() {
                let name = item.name.as_str();
                let owner = sql(format!("SELECT project AS value FROM {table} WHERE name = $1")).bind(name);
                let owner: Option<String> = owner.value(db).await?;
                if owner.as_deref() == Some(project) {
                    continue;
                }
                if let Some(owner) = &owner {
                    let detail =
                        format!("the {} `{name}` passes from the project `{owner}` to `{project}`", kind.noun());
                    outcome.warnings.push(Violation::new(pointer_to(kind, index), detail));
                }
                let update = sql(format!("UPDATE {table} SET project = $2 WHERE name = $1"));
                update.bind(name).bind(project).execute(db).await?;
                if item.action == AppliedAction::Create {
                    continue;
                }
                let change = Change { pointer: "/project".to_owned(), from: owner.into(), to: project.into() };
                self.audit(db, AuditAction::Update, audited(kind, name), vec![change.clone()]).await?;
                item.changes.push(change);
                if item.action == AppliedAction::Unchanged {
                    item.action = AppliedAction::Update;
                }
            }
        }
        Ok(())
    }

    async fn prune(&self, db: &mut Db, project: &str, with_sources: bool, outcome: &mut ApplyOutcome) -> Result<()> {
        let kept: HashSet<_> = outcome.items.iter().map(|item| (item.kind, item.name.clone())).collect();
        for kind in ObjectKind::ALL.into_iter().rev() {
            let owned = sql(format!("SELECT name FROM {} WHERE project = $1 ORDER BY name", table_of(kind)));
            let mut names = owned
                .bind(project)
                .all(db)
                .await?
                .iter()
                .map(|row| row.get("name"))
                .collect::<Result<Vec<String>>>()?;
            names.retain(|name| !kept.contains(&(kind, name.clone())));
            if let Some(name) = names.first().filter(|_| kind == ObjectKind::DataSource && !with_sources) {
                return Err(Error::invalid(
                    "/prune",
                    format!("deleting the data source `{name}` needs the role `admin`"),
                ));
            }
            for name in &names {
                match kind {
                    ObjectKind::Job => self.delete_job_in(db, name).await?,
                    ObjectKind::DataSource => self.delete_source_in(db, name, &IfMatch::Any).await?,
                    ObjectKind::Calendar => self.delete_calendar_in(db, name, &IfMatch::Any).await?,
                }
            }
            for name in names {
                // Only now, since a follower may have gone with it.
                if kind == ObjectKind::Job {
                    refuse_if_followed(db, &name).await?;
                }
                outcome.items.push(Applied { kind, name, action: AppliedAction::Delete, changes: Vec::new() });
            }
        }
        Ok(())
    }
}
