//! All that differs between a daemon's run and `longshore run`: how long each keeps trying.

use crate::{Error, ErrorCode, Job, Retry};

#[derive(Debug, PartialEq)]
pub struct Policy {
    /// For a job with no `retry`.
    default_attempts: u32,
    /// How often a target that can't be reached is asked again about a commit in doubt.
    pub(super) doubt_retries: u32,
    /// The same after a cancel.
    pub(super) doubt_retries_after_cancel: u32,
    /// The same while the target refuses for a reason that won't pass by itself.
    pub(super) doubt_retries_if_refused: u32,
    /// The code of the failure after those retries. By default the code of the last try.
    doubt_code: Option<ErrorCode>,
    doubt_hint: &'static str,
}

impl Policy {
    /// It asks about a commit for a day, or for ten minutes after a cancel or a refusal.
    pub const DAEMON: Self = Self {
        default_attempts: 3,
        doubt_retries: 3400,
        doubt_retries_after_cancel: 32,
        doubt_retries_if_refused: 32,
        doubt_code: None,
        doubt_hint: "Once the target answers, retry this run rather than start another: it resolves the commit first.",
    };

    /// Someone waits for the command, so it asks for half a minute and leaves the rest to the job's next run.
    pub const FOREGROUND: Self = Self {
        default_attempts: 1,
        doubt_retries: 8,
        doubt_retries_after_cancel: 8,
        doubt_retries_if_refused: 0,
        doubt_code: Some(ErrorCode::CommitUnknown),
        doubt_hint: "Run the job again once the target answers. That run first resolves this commit, and says if it landed.",
    };

    pub(super) fn retry(&self, job: &Job) -> Retry {
        job.retry.unwrap_or(Retry { attempts: self.default_attempts, ..Retry::default() })
    }

    /// The failure of a run that has stopped asking about a commit, which it couldn't because of `cause`.
    pub fn still_in_doubt(&self, cause: Error) -> Error {
        let message = format!("a commit may have landed, and the target can't be asked: {}", cause.message);
        Error { code: self.doubt_code.unwrap_or(cause.code), message, ..cause }.with_hint(self.doubt_hint)
    }
}
