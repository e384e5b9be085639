//! How a job's feed is doing, across its runs: what was delivered, what is due, and what people have been told.
//!
//! A deadline is judged before any later delivery is counted, so a daemon that looks late reaches the same verdict.

use std::sync::Arc;

use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{AlertDetail, AlertRule, Calendar, ErrorCode, Expect, Miss, Run, Schedule, Span};

const VOLUMES_KEPT: usize = 10;
/// With fewer deliveries than this, there is no telling what is usual.
const MIN_VOLUMES: usize = 3;
const CAUSES_KEPT: usize = 400;

/// A job's `expect`, with what it takes to tell its deadlines. A paused job expects nothing.
pub struct Expectation {
    pub expect: Expect,
    pub zone: Tz,
    pub calendar: Option<Arc<Calendar>>,
}

impl Expectation {
    fn deadline_after(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        match self.expect.by {
            Some(by) => Schedule::daily(by).timetable(self.zone, self.calendar.clone()).next_after(time),
            None => Some(time + self.expect.every?.0),
        }
    }

    fn day_of(&self, time: DateTime<Utc>) -> NaiveDate {
        time.with_timezone(&self.zone).date_naive()
    }
}

/// It is stored as JSON, and may only gain fields that have defaults.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct FeedState {
    pub last_delivery_at: Option<DateTime<Utc>>,
    /// The first deadline that was missed since the last delivery.
    pub overdue_since: Option<DateTime<Utc>>,
    /// The next deadline.
    pub due_at: Option<DateTime<Utc>>,
    /// The files that landed on the day of the last delivery.
    files_of_day: u64,
    /// The records of the last deliveries, oldest first.
    volumes: Vec<u64>,
    failures: Option<FailureStreak>,
    /// The data date and the text of the last warnings that were told.
    told_warnings: Option<(NaiveDate, Vec<String>)>,
}

/// The runs that have failed since the last success.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct FailureStreak {
    since: DateTime<Utc>,
    count: u64,
    last_run_id: String,
    causes: Vec<(Option<ErrorCode>, NaiveDate)>,
    /// One for each `repeatAfter` among the job's rules.
    reports: Vec<Report>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Report {
    interval: Span,
    at: DateTime<Utc>,
    count: u64,
}

/// Which rules tell of a failure now.
#[derive(Default)]
pub struct FailureNotice {
    intervals: Vec<Span>,
    /// For a reminder.
    pub detail: Option<AlertDetail>,
}

impl FailureNotice {
    pub fn is_for(&self, rule: &AlertRule) -> bool {
        rule.reminder_interval().is_some_and(|interval| self.intervals.contains(&interval))
    }
}

impl FeedState {
    /// When something is next due: a delivery or a reminder.
    pub fn check_at(&self) -> Option<DateTime<Utc>> {
        let untold = self.failures.iter().flat_map(|streak| streak.reports.iter().filter(|it| it.count < streak.count));
        untold.map(|report| report.at + report.interval.0).chain(self.due_at).min()
    }

    /// Counts from `now`, as when `expect` is saved.
    pub fn restart(&mut self, expectation: &Expectation, now: DateTime<Utc>) {
        self.due_at = expectation.deadline_after(now);
        self.overdue_since = self.overdue_since.filter(|_| self.due_at.is_some());
    }

    /// The deadlines that were missed by `now`. Each is returned once.
    pub fn take_misses(&mut self, expectation: &Expectation, now: DateTime<Utc>) -> Vec<Miss> {
        let on_the_clock = |time: DateTime<Utc>| time.with_timezone(&expectation.zone).fixed_offset();
        let mut misses = Vec::new();
        while let Some(due_at) = self.due_at.filter(|&due_at| due_at <= now) {
            let is_daily = expectation.expect.by.is_some();
            let files_landed = if is_daily { self.files_on(expectation, due_at) } else { 0 };
            let files_expected = expectation.expect.files.unwrap_or(1);
            if files_landed < files_expected {
                self.overdue_since.get_or_insert(due_at);
                let last_delivery_at = self.last_delivery_at.map(on_the_clock);
                misses.push(Miss { due_at: on_the_clock(due_at), files_landed, files_expected, last_delivery_at });
            }
            // With `every`, one silence is one miss, however long it lasts.
            self.due_at = expectation.deadline_after(due_at).filter(|_| is_daily);
        }
        misses
    }

    fn files_on(&self, expectation: &Expectation, time: DateTime<Utc>) -> u64 {
        let is_that_day = self.last_delivery_at.is_some_and(|at| expectation.day_of(at) == expectation.day_of(time));
        if is_that_day { self.files_of_day } else { 0 }
    }

    /// Call [`Self::take_misses`] first.
    pub fn deliver(&mut self, expectation: &Expectation, files: u64, now: DateTime<Utc>) {
        self.files_of_day = self.files_on(expectation, now) + files;
        self.last_delivery_at = Some(now);
        self.overdue_since = None;
        if expectation.expect.every.is_some() {
            self.due_at = expectation.deadline_after(now);
        }
    }

    /// Adds a delivery's records to the history, and gives a warning if they are unusually few or many.
    pub fn note_volume(&mut self, records: u64, within: Option<f64>) -> Option<String> {
        let mut earlier = self.volumes.clone();
        self.volumes.push(records);
        self.volumes.drain(..self.volumes.len().saturating_sub(VOLUMES_KEPT));
        let within = within.filter(|_| earlier.len() >= MIN_VOLUMES)?;
        earlier.sort_unstable();
        let count = earlier.len();
        let median = (earlier[(count - 1) / 2] as f64).midpoint(earlier[count / 2] as f64);
        ((records as f64 - median).abs() > median * within).then(|| {
            format!(
                "the delivery has {records} records, and the median of the last {count} is {median}; that is further \
                 off than `expect.volumeWithin` allows, so ask the sender whether it is whole"
            )
        })
    }

    /// Whether the job has failed or missed a delivery, and has not recovered.
    pub fn is_troubled(&self) -> bool {
        self.failures.is_some() || self.overdue_since.is_some()
    }

    pub fn note_success(&mut self) {
        self.failures = None;
    }

    /// False for a poller's run that only repeats the warnings of the one before.
    pub fn note_warnings(&mut self, run: &Run) -> bool {
        let warnings = Some((run.data_date, run.warnings.clone())).filter(|_| !run.warnings.is_empty());
        let is_news = warnings.is_some() && (run.has_delivery() || warnings != self.told_warnings);
        self.told_warnings = warnings;
        is_news
    }

    pub fn note_failure(&mut self, run: &Run, rules: &[AlertRule], now: DateTime<Utc>) -> FailureNotice {
        let streak = self.failures.get_or_insert_with(|| FailureStreak {
            since: now,
            count: 0,
            last_run_id: String::new(),
            causes: Vec::new(),
            reports: Vec::new(),
        });
        streak.count += 1;
        streak.last_run_id.clone_from(&run.id);
        let cause = (run.error.as_ref().map(|error| error.code), run.data_date);
        let is_new = !streak.causes.contains(&cause);
        if is_new {
            streak.causes.push(cause);
            streak.causes.drain(..streak.causes.len().saturating_sub(CAUSES_KEPT));
        }
        streak.report(rules, is_new, now)
    }

    /// The last failed run, and the rules whose reminder of it is due.
    pub fn take_reminder(&mut self, rules: &[AlertRule], now: DateTime<Utc>) -> Option<(String, FailureNotice)> {
        let streak = self.failures.as_mut()?;
        let notice = streak.report(rules, false, now);
        (!notice.intervals.is_empty()).then(|| (streak.last_run_id.clone(), notice))
    }
}

impl FailureStreak {
    fn report(&mut self, rules: &[AlertRule], is_new_cause: bool, now: DateTime<Utc>) -> FailureNotice {
        let mut intervals: Vec<Span> = rules.iter().filter_map(AlertRule::reminder_interval).collect();
        intervals.sort_unstable();
        intervals.dedup();
        let can_wait = |report: &Report| report.count == self.count || now < report.at + report.interval.0;
        self.reports.retain(|report| intervals.contains(&report.interval) && !is_new_cause && can_wait(report));
        intervals.retain(|interval| self.reports.iter().all(|report| report.interval != *interval));
        self.reports.extend(intervals.iter().map(|&interval| Report { interval, at: now, count: self.count }));
        let detail = (!is_new_cause).then_some(AlertDetail::Failures { count: self.count, since: self.since });
        FailureNotice { intervals, detail }
    }
}
