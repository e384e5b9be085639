//! Each job's [`FeedState`], and the alerts that follow from it. The state changes in the transaction that stores its
//! alerts, so a restart neither repeats nor loses one. A feed's row is locked after its job's and its runs'.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use longshore_model::machine::RunEvent;
use longshore_model::{
    AlertDetail, AlertEvent, AlertRule, Expectation, FailureNotice, FeedState, Job, Run, RunState, Trigger,
};

use crate::alerts::{About, Alert};
use crate::calendars::Calendars;
use crate::sql::{Db, Row, json, sql, values};
use crate::{Result, Store, new_id};

const FEEDS_AT_ONCE: i64 = 200;

/// A join would lock the job too.
const SELECT_FEEDS: &str = "SELECT state, (SELECT spec FROM jobs WHERE name = job) AS spec,
    (SELECT paused FROM jobs WHERE name = job) AS paused, (SELECT created_at FROM jobs WHERE name = job) AS created_at
    FROM feeds";

/// A feed that the present transaction holds.
struct Feed {
    /// As it is now, whatever a run has kept.
    job: Job,
    created_at: DateTime<Utc>,
    expectation: Expectation,
    state: FeedState,
    stored: FeedState,
}

/// The feeds that the present transaction holds, by job.
#[derive(Default)]
pub(crate) struct Feeds {
    held: BTreeMap<String, Feed>,
    calendars: Calendars,
}

/// What the end of a run means for its job's alerts.
#[derive(Default)]
pub(crate) struct FeedNews {
    /// Besides the run's own success or failure.
    events: Vec<AlertEvent>,
    pub warnings: Vec<String>,
    /// `None` if the failure is not folded with others.
    failure: Option<FailureNotice>,
}

impl FeedNews {
    /// The alerts that `rule` sends of the run's `event`.
    pub(crate) fn alerts_for(&self, event: RunEvent, rule: &AlertRule) -> Vec<(AlertEvent, Option<&AlertDetail>)> {
        let notice = self.failure.as_ref().filter(|_| rule.reminder_interval().is_some());
        let own = event.event_for(rule).filter(|_| notice.is_none_or(|notice| notice.is_for(rule)));
        let own = own.map(|event| (event, notice.and_then(|notice| notice.detail.as_ref())));
        let others = self.events.iter().filter(|event| rule.on.contains(event)).map(|&event| (event, None));
        own.into_iter().chain(others).collect()
    }
}

impl Feed {
    async fn of(row: &Row, db: &mut Db, calendars: &mut Calendars) -> Result<Self> {
        let job: Job = row.json("spec")?;
        let is_paused: bool = row.get("paused")?;
        let expect = job.expect.clone().filter(|_| !is_paused).unwrap_or_default();
        let calendar = calendars.get(db, expect.calendar.as_deref()).await?;
        let expectation = Expectation { expect, zone: job.zone(), calendar };
        let state: FeedState = row.json("state")?;
        Ok(Self { job, created_at: row.get("created_at")?, expectation, stored: state.clone(), state })
    }

    async fn alert_misses(&mut self, db: &mut Db, now: DateTime<Utc>) -> Result<()> {
        for miss in self.state.take_misses(&self.expectation, now) {
            let about = About::Job { job: &self.job.name, occasion: &new_id() };
            let detail = AlertDetail::Miss(miss);
            for rule in self.job.alerts.iter().filter(|rule| rule.on.contains(&AlertEvent::NoDelivery)) {
                Alert { detail: Some(&detail), ..Alert::new(about, rule, AlertEvent::NoDelivery) }
                    .insert(db, now)
                    .await?;
            }
        }
        Ok(())
    }

    async fn remind(&mut self, db: &mut Db, now: DateTime<Utc>) -> Result<()> {
        let Some((run_id, notice)) = self.state.take_reminder(&self.job.alerts, now) else { return Ok(()) };
        // Someone who has retried the run knows.
        let failed = sql("SELECT run FROM runs WHERE id = $1 AND state || '' = 'failed'").bind(run_id);
        let Some(row) = failed.optional(db).await? else { return Ok(()) };
        let run: Run = row.json("run")?;
        for rule in self.job.alerts.iter().filter(|rule| notice.is_for(rule)) {
            let alert = Alert::new(About::Run(&run), rule, AlertEvent::FinalFailure);
            Alert { detail: notice.detail.as_ref(), ..alert }.insert(db, now).await?;
        }
        Ok(())
    }
}

impl Feeds {
    pub(crate) async fn lock(db: &mut Db, jobs: BTreeSet<String>) -> Result<Self> {
        let select = sql(format!("{SELECT_FEEDS} WHERE job IN (VALUES ..) ORDER BY job")).locking();
        let rows = select.in_batches(jobs.iter().map(|job| values![job]).collect(), db).await?;
        Self::of(&rows, db).await
    }

    async fn of(rows: &[Row], db: &mut Db) -> Result<Self> {
        let mut feeds = Self::default();
        for row in rows {
            let feed = Feed::of(row, db, &mut feeds.calendars).await?;
            feeds.held.insert(feed.job.name.clone(), feed);
        }
        Ok(feeds)
    }

    pub(crate) async fn save(self, db: &mut Db) -> Result<()> {
        let row =
            |Feed { job, state, .. }: &Feed| values![job.name, json(state), state.check_at(), state.overdue_since];
        let rows = self.held.values().filter(|feed| feed.state != feed.stored).map(row).collect();
        let update = sql("UPDATE feeds SET state = new.column2, check_at = new.column3, overdue_since = new.column4
             FROM (VALUES ..) AS new WHERE job = new.column1");
        update.in_batches(rows, db).await.map(drop)
    }

    /// Brings the job's feed up to date with a run that has just ended. `rules` are those that the run has kept.
    pub(crate) async fn follow_run(
        &mut self,
        db: &mut Db,
        run: &Run,
        rules: &[AlertRule],
        now: DateTime<Utc>,
    ) -> Result<FeedNews> {
        let mut news = FeedNews::default();
        let is_success = run.state == RunState::Succeeded;
        news.events.extend((is_success && run.counts.records_dirty > 0).then_some(AlertEvent::Dirty));
        let calendars = &mut self.calendars;
        let feed = self.held.get_mut(&run.job);
        let Some(feed) = feed.filter(|feed| feed.created_at <= run.created_at && run.trigger != Trigger::Replay) else {
            news.events.extend((is_success && !run.warnings.is_empty()).then_some(AlertEvent::Warning));
            return Ok(news);
        };
        feed.alert_misses(db, now).await?;
        let was_troubled = feed.state.is_troubled();
        if run.has_delivery() {
            feed.state.deliver(&feed.expectation, run.counts.files_read.max(1), now);
        }
        let day = run.scheduled_at.with_timezone(&feed.job.zone()).date_naive();
        for (_, name) in feed.job.calendar_names() {
            news.warnings
                .extend(calendars.get(db, Some(name)).await?.and_then(|calendar| calendar.expiry_warning(day)));
        }
        news.warnings.dedup();
        if is_success {
            if run.has_delivery() {
                let within = feed.job.expect.as_ref().and_then(|expect| expect.volume_within);
                news.warnings.extend(feed.state.note_volume(run.counts.records_read, within));
            }
            let warned = Run { warnings: [&run.warnings[..], &news.warnings].concat(), ..run.clone() };
            news.events.extend(feed.state.note_warnings(&warned).then_some(AlertEvent::Warning));
            feed.state.note_success();
            news.events.extend((was_troubled && !feed.state.is_troubled()).then_some(AlertEvent::Recovered));
        } else if run.state == RunState::Failed {
            news.failure = Some(feed.state.note_failure(run, rules, now));
        }
        Ok(news)
    }
}

impl Store {
    /// Counts the job's `expect` from now. Call it once the job's row is as it will stay.
    pub(crate) async fn restart_feed(&self, db: &mut Db, job: &str) -> Result<()> {
        let mut feeds = Feeds::lock(db, BTreeSet::from([job.to_owned()])).await?;
        feeds.held.values_mut().for_each(|feed| feed.state.restart(&feed.expectation, self.now()));
        feeds.save(db).await
    }

    /// Looks at one batch of the feeds that have a deadline or a reminder due, and returns how many.
    pub async fn check_feeds(&self) -> Result<usize> {
        let now = self.now();
        let any = sql("SELECT job FROM feeds WHERE check_at <= $1 LIMIT 1").bind(now);
        if any.optional(&mut *self.read().await?).await?.is_none() {
            return Ok(0);
        }
        let mut tx = self.write().await?;
        let due = sql(SELECT_FEEDS).append("WHERE check_at <=", Some(now));
        let due = due.append("ORDER BY check_at LIMIT", Some(FEEDS_AT_ONCE)).locking_free_rows().all(&mut tx).await?;
        let mut feeds = Feeds::of(&due, &mut tx).await?;
        for feed in feeds.held.values_mut() {
            feed.alert_misses(&mut tx, now).await?;
            feed.remind(&mut tx, now).await?;
        }
        feeds.save(&mut tx).await?;
        tx.commit().await?;
        Ok(due.len())
    }
}
