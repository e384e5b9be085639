//! Alerts enter the outbox here, inside the transaction that causes them, so none is lost and none is doubled.

use chrono::{DateTime, FixedOffset, Utc};
use longshore_model::{AlertDetail, AlertEvent, AlertRule, Job, Run};

use crate::sql::{Db, Value, json, sql, values, word};
use crate::{Result, Store, new_id};

const DEADLINES_AT_ONCE: i64 = 500;

#[derive(Clone, Copy)]
pub(crate) enum About<'a> {
    Run(&'a Run),
    /// `occasion` is an id that stands where a run's would, so that rules which overlap send one alert.
    Job {
        job: &'a str,
        occasion: &'a str,
    },
}

pub(crate) struct Alert<'a> {
    pub about: About<'a>,
    pub rule: &'a AlertRule,
    pub event: AlertEvent,
    /// The time that was missed, for a late alert.
    pub deadline: Option<DateTime<FixedOffset>>,
    pub detail: Option<&'a AlertDetail>,
}

impl<'a> Alert<'a> {
    pub(crate) fn new(about: About<'a>, rule: &'a AlertRule, event: AlertEvent) -> Self {
        Self { about, rule, event, deadline: None, detail: None }
    }

    /// One delivery for each channel and recipient. One that another rule has already asked for is dropped.
    pub(crate) async fn insert(self, db: &mut Db, now: DateTime<Utc>) -> Result<()> {
        let Self { about, rule, event, deadline, detail } = self;
        let (id, job, run) = match about {
            About::Run(run) => (run.id.as_str(), run.job.as_str(), Some(run)),
            About::Job { job, occasion } => (occasion, job, None),
        };
        let attempt = run.filter(|_| deadline.is_none()).map_or(0, |run| run.attempt);
        let shared = values![
            id,
            job,
            word(&event),
            attempt,
            json(&run),
            deadline.as_ref().map(json),
            detail.map(json),
            now,
            now
        ];
        let nobody = [String::new()];
        let mut rows = Vec::new();
        for channel in &rule.channels {
            let is_personal = [AlertRule::IN_APP, AlertRule::EMAIL].contains(&channel.as_str());
            for to in if is_personal { &rule.recipients[..] } else { &nobody } {
                rows.push([values![new_id(), channel, to], shared.clone()].concat());
            }
        }
        let insert = sql("INSERT INTO alerts
             (id, channel, recipient, run_id, job, event, attempt, run, deadline, detail, created_at, next_try_at)
             VALUES .. ON CONFLICT DO NOTHING");
        insert.in_batches(rows, db).await.map(drop)
    }
}

/// The rows of `deadlines` for a scheduled run.
pub(crate) fn deadlines_of(run: &Run, job: &Job) -> Vec<Vec<Value>> {
    let mut rows = Vec::new();
    for rule in &job.alerts {
        for (event, deadline) in [(AlertEvent::LateStart, rule.start_by), (AlertEvent::LateFinish, rule.finish_by)] {
            if let Some(deadline) = deadline.filter(|_| rule.on.contains(&event)) {
                let due_at = deadline.instant(run.scheduled_at, job.zone());
                let on_the_jobs_clock = due_at.with_timezone(&job.zone()).fixed_offset();
                rows.push(values![new_id(), run.id, word(&event), due_at, json(&on_the_jobs_clock), json(rule)]);
            }
        }
    }
    rows
}

pub(crate) async fn insert_deadlines(db: &mut Db, rows: Vec<Vec<Value>>) -> Result<()> {
    sql("INSERT INTO deadlines (id, run_id, event, due_at, deadline, rule) VALUES ..")
        .in_batches(rows, db)
        .await
        .map(drop)
}

impl Store {
    /// Tells the admins in their inboxes, once a day, that the mail server refuses the login.
    pub async fn announce_refused_mail(&self, reply: &str) -> Result<()> {
        let now = self.now();
        let mut tx = self.write().await?;
        let admins = sql("SELECT name FROM users WHERE role = 'admin'").all(&mut tx).await?;
        let rule = AlertRule {
            recipients: admins.iter().map(|admin| admin.get("name")).collect::<Result<_>>()?,
            channels: vec![AlertRule::IN_APP.to_owned()],
            ..AlertRule::default()
        };
        let about = About::Job { job: "", occasion: &now.date_naive().to_string() };
        let detail = AlertDetail::MailRefused(reply.to_owned());
        Alert { detail: Some(&detail), ..Alert::new(about, &rule, AlertEvent::MailRefused) }
            .insert(&mut tx, now)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Looks at one batch of the deadlines that have passed, and alerts on the runs that missed theirs. Returns how
    /// many it looked at. A run is judged by its own times, so looking late changes nothing.
    pub async fn alert_late_runs(&self) -> Result<usize> {
        let now = self.now();
        let passed = sql("SELECT deadlines.*, run FROM deadlines JOIN runs ON runs.id = run_id
             WHERE deadlines.due_at <= $1 ORDER BY deadlines.due_at LIMIT $2");
        let passed = passed.bind(now).bind(DEADLINES_AT_ONCE).all(&mut *self.read().await?).await?;
        if passed.is_empty() {
            return Ok(0);
        }
        let (mut tx, mut ids) = (self.write().await?, Vec::new());
        for row in &passed {
            let (run, event): (Run, _) = (row.json("run")?, row.word("event")?);
            if run.was_late(event, row.get("due_at")?) {
                let rule = row.json("rule")?;
                let alert = Alert { deadline: row.json("deadline")?, ..Alert::new(About::Run(&run), &rule, event) };
                alert.insert(&mut tx, now).await?;
            }
            ids.push(values![row.get::<String>("id")?]);
        }
        sql("DELETE FROM deadlines WHERE id IN (VALUES ..)").in_batches(ids, &mut tx).await?;
        self.commit_and_wake(tx).await?;
        Ok(passed.len())
    }
}
