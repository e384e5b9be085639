//! A job: what is read, where it goes, when, and who is told.

mod alerts;
mod column;
mod delivery;
mod dialect;
mod expect;
mod footer_line;
mod format;
mod pgp;
mod query;
mod reader;
mod reconcile;
mod run_limits;
mod writer;
mod writer_format;

use std::sync::Arc;

pub use alerts::*;
use chrono_tz::Tz;
pub use column::*;
pub use delivery::*;
pub use dialect::*;
pub use expect::*;
pub use footer_line::*;
pub use format::*;
pub use pgp::*;
pub use query::*;
pub use reader::*;
pub use reconcile::*;
pub use run_limits::*;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
pub use writer::*;
pub use writer_format::*;

use crate::{Calendar, DataDateOffset, DataSource, Schedule, Span};

/// A job file: data sources, and the jobs that use them.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct JobFile {
    /// Where editors find the JSON Schema of this file.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// The working days that the jobs name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calendars: Vec<Calendar>,
    /// The servers, folders and databases that the jobs name.
    pub data_sources: Vec<DataSource>,
    /// The feeds to load.
    pub jobs: Vec<Job>,
}

/// One feed: what is read, where it goes, when, and who is told.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Job {
    /// 1 to 100 Chinese or Latin letters, digits, `_` or `-`.
    pub name: String,
    /// Up to 200 characters.
    pub description: Option<String>,
    /// Labels that lists of jobs and runs can be filtered by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The job's former name. If the daemon has a job of that name, it is renamed, and keeps its runs and its ledger.
    pub renamed_from: Option<String>,
    /// The IANA time zone of the schedule and of dates. By default the machine's, written in when the job is saved.
    #[schema(value_type = Option<String>, examples("Asia/Shanghai"))]
    pub timezone: Option<Tz>,
    /// Days from a run's scheduled day to its data date: with -1, today's run loads yesterday's data. With
    /// `previousWorkingDay`, Monday's run loads Friday's, by `schedule.calendar` if there is one.
    #[serde(default)]
    #[schema(default = -1)]
    pub data_date_offset: DataDateOffset,
    /// Which files or rows are read, and how.
    pub reader: Reader,
    /// The table or file that the records go to.
    pub writer: Writer,
    /// How columns find their place in the target. By default `byName`, or `byPosition` for columns without names.
    pub mapping: Option<Mapping>,
    /// Parallelism, rate limits and the tolerance for dirty records.
    #[serde(default)]
    pub limits: Limits,
    /// When the daemon runs the job. By default only when asked to.
    #[serde(default)]
    pub schedule: Schedule,
    /// A run waits until these jobs have succeeded for its data date. With a manual schedule, their success starts it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// How long a run waits for them before it fails with `dependency`. By default `24h`.
    pub after_timeout: Option<Span>,
    /// When deliveries are due, and how large they should be.
    pub expect: Option<Expect>,
    /// Without it the daemon makes 3 attempts, a minute apart, and `longshore run` makes one.
    pub retry: Option<Retry>,
    /// How many of this job's runs may go at once.
    #[serde(default = "one")]
    #[schema(default = one)]
    pub max_active_runs: u32,
    /// With Temporal: the workers that reach this job's servers, by the name in `longshore worker --group`. By
    /// default `default`.
    pub worker_group: Option<String>,
    /// Who is told what, and how.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<AlertRule>,
    /// The calendar that `schedule` names. Whoever works out the job's times or dates looks it up first.
    #[serde(skip)]
    pub calendar: Option<Arc<Calendar>>,
}

fn one() -> u32 {
    1
}

/// How a failure that may pass is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Retry {
    /// The most attempts, counting the first.
    pub attempts: u32,
    /// The wait between attempts.
    pub interval: Span,
}

impl Default for Retry {
    fn default() -> Self {
        Self { attempts: 3, interval: Span::from_secs(60) }
    }
}

impl Job {
    pub fn zone(&self) -> Tz {
        self.timezone.unwrap_or(Tz::UTC)
    }

    /// The name under which ledgers know it, where no daemon remembers one.
    pub fn ledger_name(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.name)
    }

    /// The calendars that the job names, each with the pointer of its key.
    pub fn calendar_names(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let expected = self.expect.as_ref().and_then(|expect| expect.calendar.as_deref());
        let keys = [("/schedule/calendar", self.schedule.calendar()), ("/expect/calendar", expected)];
        keys.into_iter().filter_map(|(pointer, name)| Some((pointer, name?)))
    }

    pub fn after_timeout(&self) -> Span {
        self.after_timeout.unwrap_or(Span::from_secs(24 * 3600))
    }

    /// What lands whole or not at all.
    pub fn commit_scope(&self) -> CommitScope {
        if self.reader.is_copy() { CommitScope::File } else { self.writer.commit() }
    }

    /// Whether a load may remove what other files have put in the target. A copy replaces only its own name.
    pub fn erases(&self) -> bool {
        self.writer.erases() && !self.reader.is_copy()
    }

    /// The fewest records that a run may write: one, unless set, where a load erases what was there.
    pub fn min_records(&self) -> u64 {
        self.limits.min_records.unwrap_or(u64::from(self.erases()))
    }
}
