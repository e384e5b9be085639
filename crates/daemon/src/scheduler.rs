//! Turns due times into runs. Nothing is kept in memory: each job's earliest time without a run is in the database,
//! so a sweep that comes late, or after a restart, finds all that it owes.

use chrono::{DateTime, TimeDelta, Utc};
use longshore_model::{Job, Missed, Timetable};
use longshore_store::{Plan, Result, Store};

/// The most missed times of one job that get a run each.
const MAX_MISSED: usize = 1000;
/// The most scheduled runs of one job that may be queued.
const MAX_QUEUE_LENGTH: u64 = 10_000;
/// A daemon that could not sweep for this long, as on a suspended machine, was as good as down.
const AS_GOOD_AS_DOWN: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone)]
pub struct Scheduler {
    store: Store,
    active_since: DateTime<Utc>,
}

impl Scheduler {
    /// Times before now count as missed.
    pub fn new(store: Store) -> Self {
        Self { active_since: store.now(), store }
    }

    pub async fn sweep(&self) -> Result<()> {
        let now = self.store.now();
        let missed_before = self.active_since.max(now - AS_GOOD_AS_DOWN);
        while self.store.schedule_due(now, |job, first| plan(job, first, missed_before, now)).await? > 0 {}
        Ok(())
    }

    pub async fn trim_queues(&self) -> Result<()> {
        while self.store.trim_queues(MAX_QUEUE_LENGTH).await? > 0 {}
        Ok(())
    }
}

fn plan(job: &Job, first: DateTime<Utc>, missed_before: DateTime<Utc>, now: DateTime<Utc>) -> Plan {
    let timetable = job.timetable();
    let due = latest_times(&timetable, first, now);
    let mut times = Vec::new();
    if let Some(oldest) = due.first().filter(|oldest| **oldest > first) {
        let reason = format!("this and all times before {oldest} were missed, and only the last {MAX_MISSED} are kept");
        times.push((first, Some(reason)));
    }
    let skips = job.schedule.missed() == Missed::Skip;
    let reason = |time| (skips && time < missed_before).then(|| "the daemon was down at this time".to_owned());
    times.extend(due.into_iter().map(|time| (time, reason(time))));
    Plan { times, next_run_at: timetable.next_after(now) }
}

/// The last [`MAX_MISSED`] times from `first` to `now`. The window grows back from now, so that a year's downtime of
/// a job that runs every second is not walked through.
fn latest_times(timetable: &Timetable, first: DateTime<Utc>, now: DateTime<Utc>) -> Vec<DateTime<Utc>> {
    let mut window = TimeDelta::seconds(MAX_MISSED as i64);
    loop {
        let start = first.max(now - window);
        let whole = (start == first).then_some(first);
        let mut times: Vec<_> =
            whole.into_iter().chain(timetable.after(start).take_while(|time| *time <= now)).collect();
        if whole.is_some() || times.len() >= MAX_MISSED {
            return times.split_off(times.len().saturating_sub(MAX_MISSED));
        }
        window = window * 2;
    }
}
