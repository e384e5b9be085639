//! Why a run deserves a look, and what it waits for.

use std::fmt;
use std::ops::Not;

use chrono::{DateTime, FixedOffset};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::AlertEvent;

/// Worst first. A run is `late` from its late alert until it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Concern {
    Failed,
    Late,
    Waiting,
    Running,
    Queued,
}

/// What `GET /runs`, `/runs/{id}`, `/overview` and `/attention` add to a run. A key that doesn't apply is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunContext {
    /// The run has failed, its data has not landed since, and nobody has dismissed that.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unresolved: bool,
    /// Its job has been deleted. A job that has the name now is another one.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub job_deleted: bool,
    /// `scheduledAt` on the job's clock, if the job can run more than once for a data date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local_time: Option<DateTime<FixedOffset>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<RunDeadline>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<WaitsFor>,
}

/// The earliest `startBy` or `finishBy` of the job's alert rules that the run has not met.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunDeadline {
    pub event: AlertEvent,
    /// On the job's clock.
    pub at: DateTime<FixedOffset>,
    pub missed: bool,
}

/// Why a run has not started, or why one that has is getting no further.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum WaitsFor {
    /// Another run of its job must end first.
    #[serde(rename_all = "camelCase")]
    Run { run_id: String },
    /// Nothing of its job holds it back, so it starts when the daemon has room for another run.
    Slot,
    /// These jobs in `after` have yet to succeed for its data date.
    Jobs { jobs: Vec<String> },
    /// Its data source has no free connection, or is slow to give a new one.
    #[serde(rename_all = "camelCase")]
    Connection { data_source: String },
    /// Its data source has stopped answering or sending.
    #[serde(rename_all = "camelCase")]
    Data { data_source: String },
    /// Its target has not let the load begin, as when another load holds a lock there.
    #[serde(rename_all = "camelCase")]
    Target { data_source: String },
    /// Other runs have reserved the memory budget.
    Memory,
    /// It is queued behind other runs of its data source, which are stalled.
    #[serde(rename_all = "camelCase")]
    StalledRuns { data_source: String },
}

impl fmt::Display for WaitsFor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run { run_id } => write!(formatter, "waiting for the job's run {run_id} to end"),
            Self::Slot => formatter.write_str("waiting for a free slot among the daemon's `max_active_runs`"),
            Self::Jobs { jobs } => write!(formatter, "waiting for `{jobs}` to succeed", jobs = jobs.join("`, `")),
            Self::Connection { data_source } => write!(formatter, "waiting for a connection to `{data_source}`"),
            Self::Data { data_source } => write!(formatter, "waiting for data from `{data_source}`"),
            Self::Target { data_source } => write!(formatter, "waiting for `{data_source}` to begin the load"),
            Self::Memory => formatter.write_str("waiting for its share of the daemon's `memory_budget`"),
            Self::StalledRuns { data_source } => {
                write!(formatter, "waiting behind the stalled runs that have a connection to `{data_source}`")
            }
        }
    }
}
