//! What a `waiting` run waits for. A wait is a reason and a time on the run: it holds no task, slot or connection.

use std::fmt;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, Utc};

use super::{RunEvent, RunMachine};
use crate::{Error, RunState};

pub enum Wait<'a> {
    /// For the jobs in `after`. Their success ends the pause early.
    Jobs {
        jobs: &'a [String],
        data_date: NaiveDate,
        pause: Duration,
    },
    /// `cause` is why the last check failed, if it did.
    Marker {
        path: &'a str,
        check: u32,
        checks: u32,
        cause: Option<&'a Error>,
        pause: Duration,
    },
    /// For `waitFor` to return a row.
    Row {
        check: u32,
        checks: u32,
        cause: Option<&'a Error>,
        pause: Duration,
    },
    StableFiles {
        pause: Duration,
    },
    Retry {
        attempt: u32,
        cause: &'a Error,
        pause: Duration,
    },
    /// For the target to say whether a commit landed.
    Doubt {
        cause: &'a Error,
        pause: Duration,
    },
    /// A run that has stopped loading still has a commit to resolve or to finish.
    Resolution {
        pause: Duration,
    },
    /// For a new step, after a stop or a crash.
    Resume,
}

impl Wait<'_> {
    fn pause(&self) -> Duration {
        match self {
            Self::Jobs { pause, .. }
            | Self::Marker { pause, .. }
            | Self::Row { pause, .. }
            | Self::StableFiles { pause }
            | Self::Retry { pause, .. }
            | Self::Doubt { pause, .. }
            | Self::Resolution { pause } => *pause,
            Self::Resume => Duration::ZERO,
        }
    }
}

impl fmt::Display for Wait<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jobs { jobs, data_date, .. } => {
                write!(formatter, "waiting for `{jobs}` to succeed for {data_date}", jobs = jobs.join("`, `"))
            }
            Self::Marker { path, check, checks, cause, .. } => {
                write!(formatter, "no marker {path} yet (check {check} of {checks}){}", failed_check(*cause))
            }
            Self::Row { check, checks, cause, .. } => {
                let cause = failed_check(*cause);
                write!(formatter, "`reader.waitFor.query` returns no row yet (check {check} of {checks}){cause}")
            }
            Self::StableFiles { .. } => {
                formatter.write_str("the files may still be arriving, so they must hold still (`stableFor`)")
            }
            Self::Retry { attempt, cause, .. } => write!(formatter, "attempt {attempt} failed: {cause}"),
            Self::Doubt { cause, .. } => {
                write!(formatter, "asking the target whether a commit landed: {}", cause.message)
            }
            Self::Resolution { .. } => formatter.write_str("resolving its commit"),
            Self::Resume => formatter.write_str("it was cut off, and goes on by itself"),
        }
    }
}

pub(super) fn failed_check(cause: Option<&Error>) -> String {
    cause.map(|error| format!("; the last check failed: {}", error.message)).unwrap_or_default()
}

impl RunMachine {
    pub(super) fn wait(&mut self, wait: Wait<'_>, now: DateTime<Utc>) -> Option<RunEvent> {
        self.run.state = RunState::Waiting;
        self.run.reason = Some(wait.to_string());
        self.run.next_check_at = Some(now + wait.pause());
        None
    }
}
