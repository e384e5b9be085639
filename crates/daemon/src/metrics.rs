//! Prometheus metrics. All are read from the state database at each scrape, so they outlive a restart and a standby
//! reports the same values.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use longshore_model::RunState;
use longshore_store::{JobHealth, Store};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::config::Config;

/// A name, its help, and its value for a job, if it has one.
type JobMetric = (&'static str, &'static str, fn(&JobHealth) -> Option<i64>);

const JOB_METRICS: [JobMetric; 9] = [
    ("job_last_success_timestamp_seconds", "When the job last succeeded, or 0", |job| {
        Some(job.last_success_at.as_ref().map_or(0, DateTime::<Utc>::timestamp))
    }),
    ("job_last_delivery_timestamp_seconds", "When a delivery last landed, or 0", |job| {
        Some(job.feed.last_delivery_at.as_ref().map_or(0, DateTime::<Utc>::timestamp))
    }),
    ("job_overdue", "Whether an expected delivery is missing", |job| Some(job.feed.overdue_since.is_some().into())),
    ("job_next_run_timestamp_seconds", "When the job is next due", |job| Some(job.next_run_at?.timestamp())),
    ("job_paused", "Whether the job is paused", |job| Some(job.paused.into())),
    ("job_last_run_failed", "Whether the last run to succeed or fail failed", |job| {
        Some((job.last_outcome.as_ref()?.state == RunState::Failed).into())
    }),
    ("job_last_run_records_written", "Records that that run committed", |job| {
        job.last_outcome.as_ref()?.counts.records_written.try_into().ok()
    }),
    ("job_last_run_records_dirty", "Records that that run set aside", |job| {
        job.last_outcome.as_ref()?.counts.records_dirty.try_into().ok()
    }),
    ("job_last_run_duration_seconds", "The time that that run spent running, without its waits", |job| {
        Some(job.last_outcome.as_ref()?.duration()?.num_seconds())
    }),
];

pub async fn render(store: &Store, config: &Config) -> anyhow::Result<String> {
    let mut registry = Registry::with_prefix("longshore");
    let mut add = |name: &str, help: &str, label: &'static str, values: BTreeMap<String, i64>| {
        let family = Family::<[(&str, String); 1], Gauge>::default();
        for (key, value) in values {
            family.get_or_create(&[(label, key)]).set(value);
        }
        registry.register(name, help, family);
    };

    let states = [RunState::Queued, RunState::Waiting, RunState::Running];
    add("runs", "Runs that have not ended", "state", counts(states, store.live_run_counts().await?));
    let undelivered = counts(config.channels(), store.undelivered_counts().await?);
    add("alerts_undelivered", "Alerts that wait in the outbox", "channel", undelivered);
    let jobs = store.job_health().await?;
    for (name, help, value) in JOB_METRICS {
        // Prometheus keeps the label `job` for itself.
        add(name, help, "job_name", jobs.iter().filter_map(|job| Some((job.name.clone(), value(job)?))).collect());
    }

    let mut text = String::new();
    encode(&mut text, &registry)?;
    Ok(text)
}

/// Each of `always` is there even at zero, so that its series has no gaps.
fn counts(always: impl IntoIterator<Item: ToString>, found: Vec<(impl ToString, u64)>) -> BTreeMap<String, i64> {
    let found = found.into_iter().map(|(key, count)| (key.to_string(), count.try_into().unwrap_or(i64::MAX)));
    always.into_iter().map(|key| (key.to_string(), 0)).chain(found).collect()
}
