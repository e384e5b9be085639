//! Runs that people ask for: one by hand, or a backfill of many.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, Utc};
use longshore_model::{DataDateOffset, Job, Run, RunDates, RunMode, Trigger, instant_of};
use longshore_store::{Error, Idempotency, Launch, Result, Store};
use serde::Deserialize;
use utoipa::ToSchema;

/// The most runs that one backfill may make.
pub const BACKFILL_RUNS: usize = 10_000;

/// The dates of a manual run. With neither, it is scheduled now.
#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ManualRun {
    /// By default the scheduled day plus the job's `dataDateOffset`.
    pub data_date: Option<NaiveDate>,
    /// By default the present time of day, on the day that gives the data date.
    pub scheduled_at: Option<DateTime<Utc>>,
    /// Skip the files that have been loaded before.
    pub only_new: Option<bool>,
    /// Load the files again that have been loaded before.
    pub reload: Option<bool>,
}

/// A range of data dates to load.
#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Backfill {
    /// The first data date.
    pub from: NaiveDate,
    /// The last data date.
    pub to: NaiveDate,
    /// Leave out what has already been loaded. If false, its files are loaded again.
    #[serde(default = "yes")]
    #[schema(default = yes)]
    pub skip_succeeded: bool,
}

fn yes() -> bool {
    true
}

pub async fn manual(store: &Store, job: &str, request: ManualRun, key: Option<&str>) -> Result<Run> {
    let (job, ManualRun { data_date, scheduled_at, only_new, reload }) = (store.job(job).await?.job, request);
    check_year("/dataDate", data_date)?;
    check_year("/scheduledAt", scheduled_at.map(|time| time.date_naive()))?;
    let dates = match (data_date, scheduled_at) {
        (Some(data_date), Some(scheduled_at)) => RunDates { data_date, scheduled_at },
        (Some(data_date), None) => RunDates::for_data_date(&job, data_date, store.now()),
        (None, _) => RunDates::scheduled(&job, scheduled_at.unwrap_or_else(|| store.now())),
    };
    let mode = mode(only_new, reload)?.unwrap_or_default();
    let once = once(key, format!("run {data_date:?} {scheduled_at:?}{}", mode.suffix()));
    let run = store.create_runs(&job, Launch { trigger: Trigger::Manual, mode }, &[dates], once.as_ref()).await?.pop();
    run.ok_or_else(|| Error::Conflict("the run that this `Idempotency-Key` started is no longer kept".to_owned()))
}

/// The runs, oldest first.
pub async fn backfill(store: &Store, job: &str, request: Backfill, key: Option<&str>) -> Result<Vec<Run>> {
    let (job, Backfill { from, to, skip_succeeded }) = (store.job(job).await?.job, request);
    check_year("/from", Some(from))?;
    check_year("/to", Some(to))?;
    if to < from {
        return Err(Error::invalid("/to", "`to` is before `from`"));
    }
    if job.reader.is_query() && !job.reader.paths_have_dates() {
        let why = "the job's query holds no date, so every run would load the same rows; use `{TX_DATE}` in it";
        return Err(Error::invalid("", why));
    }
    if !job.reader.paths_have_dates() {
        let why =
            "the job's `reader.path` holds no date, so every run would load the same files; use `{TX_DATE}` in it";
        return Err(Error::invalid("", why));
    }
    let dates = dates_between(&job, from, to, store.now());
    if dates.len() > BACKFILL_RUNS {
        return Err(Error::invalid("/to", format!("a backfill makes at most {BACKFILL_RUNS} runs; split the range")));
    }
    let once = once(key, format!("backfill {from} {to} {skip_succeeded}"));
    if skip_succeeded {
        return store.backfill_missing(&job, &dates, once.as_ref()).await;
    }
    store.create_runs(&job, Launch { trigger: Trigger::Backfill, mode: RunMode::RELOAD }, &dates, once.as_ref()).await
}

/// How many of the range's data dates get no run because the job's schedule has no time for them.
pub async fn days_not_scheduled(store: &Store, job: &str, range: Backfill) -> Result<u64> {
    let dates = dates_between(&store.job(job).await?.job, range.from, range.to, store.now());
    let scheduled = dates.chunk_by(|a, b| a.data_date == b.data_date).count() as i64;
    Ok(((range.to - range.from).num_days() + 1 - scheduled).max(0) as u64)
}

/// None if a request has neither key.
pub(crate) fn mode(only_new: Option<bool>, reload: Option<bool>) -> Result<Option<RunMode>> {
    let mode = RunMode { only_new: only_new.unwrap_or_default(), reload: reload.unwrap_or_default() };
    if mode.only_new && mode.reload {
        return Err(Error::invalid("/reload", "can't go with `onlyNew`"));
    }
    Ok(only_new.or(reload).map(|_| mode))
}

fn once(key: Option<&str>, request: String) -> Option<Idempotency> {
    key.map(|key| Idempotency { key: key.to_owned(), request })
}

/// Leaves room for any `dataDateOffset`, so that every date of the run has a year of four digits.
pub(crate) fn check_year(pointer: &str, date: Option<NaiveDate>) -> Result<()> {
    match date.is_none_or(|date| (1900..=9000).contains(&date.year())) {
        true => Ok(()),
        false => Err(Error::invalid(pointer, "the year must be from 1900 to 9000")),
    }
}

/// In order, and at most one more than a backfill may make.
fn dates_between(job: &Job, from: NaiveDate, to: NaiveDate, now: DateTime<Utc>) -> Vec<RunDates> {
    let within = |all: &mut dyn Iterator<Item = RunDates>| {
        all.take_while(|dates| dates.data_date <= to).take(BACKFILL_RUNS + 1).collect()
    };
    if job.schedule.is_manual() {
        return within(&mut from.iter_days().map(|day| RunDates::for_data_date(job, day, now)));
    }
    let first_day = match job.data_date_offset {
        DataDateOffset::Days(days) => from - TimeDelta::days(days.into()),
        DataDateOffset::PreviousWorkingDay => from,
    };
    let just_before = instant_of(first_day.and_time(NaiveTime::MIN), job.zone()) - TimeDelta::seconds(1);
    let timetable = job.timetable();
    let mut last = None;
    let runs = timetable.after(just_before).flat_map(|time| {
        let runs = job.scheduled_runs(time, last);
        last = runs.last().map(|dates| dates.data_date);
        runs
    });
    within(&mut runs.skip_while(|dates| dates.data_date < from))
}
