//! Calendars. Changing one moves the next times of the jobs that name it, in the same transaction.

use std::collections::HashMap;
use std::convert::identity;
use std::sync::Arc;

use chrono::Days;
use longshore_model::{AlertDetail, AlertEvent, AlertRule, AuditAction, Calendar, Change, Job};

use crate::alerts::{About, Alert};
use crate::conditions::{bind_creation, created_by};
use crate::jobs::{Reference, lock_job, referring_jobs};
use crate::sql::{Db, json, sql};
use crate::{Audited, CreationKey, Error, IfMatch, Page, PageRequest, Result, Store};

/// How long before a calendar's `through` the admins are told.
const NOTICE: Days = Days::new(30);

/// The calendars that one transaction has read.
#[derive(Default)]
pub(crate) struct Calendars(HashMap<String, Option<Arc<Calendar>>>);

impl Calendars {
    pub(crate) async fn get(&mut self, db: &mut Db, name: Option<&str>) -> Result<Option<Arc<Calendar>>> {
        let Some(name) = name else { return Ok(None) };
        if !self.0.contains_key(name) {
            let row = sql("SELECT spec FROM calendars WHERE name = $1").bind(name).optional(db).await?;
            self.0.insert(name.to_owned(), row.map(|row| row.json("spec")).transpose()?);
        }
        Ok(self.0[name].clone())
    }

    /// The job with its schedule's calendar.
    pub(crate) async fn complete(&mut self, db: &mut Db, job: Job) -> Result<Job> {
        Ok(Job { calendar: self.get(db, job.schedule.calendar()).await?, ..job })
    }
}

impl Store {
    /// Does nothing if an earlier request with this key has created it.
    pub async fn create_calendar(&self, calendar: &Calendar, key: Option<&CreationKey>) -> Result<()> {
        let mut tx = self.write().await?;
        self.create_calendar_in(&mut tx, calendar, key).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn create_calendar_in(
        &self,
        db: &mut Db,
        calendar: &Calendar,
        key: Option<&CreationKey>,
    ) -> Result<()> {
        let insert = sql("INSERT INTO calendars (name, spec, announce_through, creation_key, creation_request)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING");
        let insert = insert.bind(&calendar.name).bind(json(calendar)).bind(calendar.through);
        if bind_creation(insert, key).execute(db).await? == 0 {
            let taken = || Error::Conflict(format!("there is already a calendar `{}`", calendar.name));
            return created_by(db, "calendars", "name", key).await?.map(drop).ok_or_else(taken);
        }
        let changes = Change::between(None, Some(calendar), identity);
        self.audit(db, AuditAction::Create, Audited::Calendar(&calendar.name), changes).await
    }

    pub async fn replace_calendar(&self, calendar: &Calendar, condition: &IfMatch) -> Result<()> {
        let mut tx = self.write().await?;
        self.replace_calendar_in(&mut tx, calendar, condition).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn replace_calendar_in(
        &self,
        db: &mut Db,
        calendar: &Calendar,
        condition: &IfMatch,
    ) -> Result<Vec<Change>> {
        let name = &calendar.name;
        let before = self.lock_calendar(db, name, condition).await?;
        let changes = Change::between(Some(&before), Some(calendar), identity);
        if changes.is_empty() {
            return Ok(changes);
        }
        let update = sql("UPDATE calendars SET spec = $2").bind(name).bind(json(calendar));
        let update =
            update.append(", announce_through =", (before.through != calendar.through).then_some(calendar.through));
        update.append("WHERE name =", Some(name)).execute(db).await?;
        let mut calendars = Calendars::default();
        for job in referring_jobs(db, Reference::Calendar, name).await? {
            let job = lock_job(db, &job).await?.json("spec")?;
            let job = calendars.complete(db, job).await?;
            // A time that has come keeps its run.
            let update = sql("UPDATE jobs SET next_run_at = $2
                 WHERE name = $1 AND paused = 0 AND (next_run_at IS NULL OR next_run_at > $3)");
            let now = self.now();
            update.bind(&job.name).bind(job.timetable().next_after(now)).bind(now).execute(db).await?;
            if job.expect.as_ref().is_some_and(|expect| expect.calendar.as_ref() == Some(name)) {
                self.restart_feed(db, &job.name).await?;
            }
        }
        self.audit(db, AuditAction::Update, Audited::Calendar(name), changes.clone()).await?;
        Ok(changes)
    }

    pub async fn delete_calendar(&self, name: &str, condition: &IfMatch) -> Result<()> {
        let mut tx = self.write().await?;
        self.delete_calendar_in(&mut tx, name, condition).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn delete_calendar_in(&self, db: &mut Db, name: &str, condition: &IfMatch) -> Result<()> {
        let before = self.lock_calendar(db, name, condition).await?;
        let jobs = referring_jobs(db, Reference::Calendar, name).await?;
        Error::if_used_by(jobs, &format!("the calendar `{name}` is in use by"), "take it out of them first")?;
        sql("DELETE FROM calendars WHERE name = $1").bind(name).execute(db).await?;
        self.audit(db, AuditAction::Delete, Audited::Calendar(name), Change::between(Some(&before), None, identity))
            .await
    }

    async fn lock_calendar(&self, db: &mut Db, name: &str, condition: &IfMatch) -> Result<Calendar> {
        self.lock_references(db).await?;
        let row = sql("SELECT spec FROM calendars WHERE name = $1").bind(name).locking().optional(db).await?;
        let calendar = row.ok_or_else(|| Error::no_such("calendar", name))?.json("spec")?;
        condition.check(&self.calendar_version(&calendar), "calendar", name)?;
        Ok(calendar)
    }

    pub fn calendar_version(&self, calendar: &Calendar) -> String {
        self.vault.digest(calendar)
    }

    pub async fn calendar(&self, name: &str) -> Result<Arc<Calendar>> {
        let found = Calendars::default().get(&mut *self.read().await?, Some(name)).await?;
        found.ok_or_else(|| Error::no_such("calendar", name))
    }

    pub async fn calendars(&self, page: &PageRequest) -> Result<Page<Calendar>> {
        let list = sql("SELECT name, spec FROM calendars").append("WHERE name >", page.after::<String>()?);
        let rows = list.append("ORDER BY name LIMIT", Some(page.fetch_limit())).all(&mut *self.read().await?).await?;
        Page::of(rows, page, "name", |row| row.json("spec"))
    }

    /// Tells the admins of each calendar that is near its `through`, once for each value of it.
    pub async fn announce_ending_calendars(&self, by_mail: bool) -> Result<()> {
        let now = self.now();
        let horizon = now.date_naive() + NOTICE;
        let any = sql("SELECT COUNT(*) AS value FROM calendars WHERE announce_through <= $1").bind(horizon);
        if !any.value::<bool>(&mut *self.read().await?).await? {
            return Ok(());
        }
        let mut tx = self.write().await?;
        let admins = sql("SELECT name, email FROM users WHERE role = 'admin'").all(&mut tx).await?;
        let ending = sql("UPDATE calendars SET announce_through = NULL WHERE announce_through <= $1 RETURNING spec");
        for row in ending.bind(horizon).all(&mut tx).await? {
            let Calendar { name, through: Some(through), .. } = row.json("spec")? else { continue };
            let detail = AlertDetail::Calendar { name, through };
            for admin in &admins {
                let has_mail = by_mail && admin.get::<Option<String>>("email")?.is_some();
                let channels = [AlertRule::IN_APP].into_iter().chain(has_mail.then_some(AlertRule::EMAIL));
                let rule = AlertRule {
                    recipients: vec![admin.get("name")?],
                    channels: channels.map(str::to_owned).collect(),
                    ..AlertRule::default()
                };
                let about = About::Job { job: "", occasion: &crate::new_id() };
                Alert { detail: Some(&detail), ..Alert::new(about, &rule, AlertEvent::CalendarEnding) }
                    .insert(&mut tx, now)
                    .await?;
            }
        }
        Ok(tx.commit().await?)
    }
}
