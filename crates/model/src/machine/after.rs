//! The wait for the jobs in `after`, which comes before a run's first step.

use chrono::{DateTime, Utc};

use super::{RunEvent, RunMachine, Wait};
use crate::{ErrorCode, Job, RunState, Trigger};

impl RunMachine {
    pub fn awaits_jobs(&self) -> bool {
        self.run.state == RunState::Waiting && self.control.awaits_jobs_since.is_some()
    }

    /// Whether `after` may hold the run back. It can't once the run has begun, and may have a commit to resolve.
    pub fn heeds_after(&self) -> bool {
        let is_unstarted = self.run.state == RunState::Queued && self.run.started_at.is_none();
        self.awaits_jobs() || (is_unstarted && self.control.is_loading() && self.run.trigger != Trigger::Replay)
    }

    /// Waits for the `missing` jobs, or fails once `afterTimeout` has passed.
    pub fn await_jobs(&mut self, job: &Job, missing: &[String], now: DateTime<Utc>) -> Option<RunEvent> {
        let since = *self.control.awaits_jobs_since.get_or_insert(now);
        let timeout = job.after_timeout();
        let data_date = self.run.data_date;
        if let Some(pause) = (since + timeout.0 - now).to_std().ok().filter(|pause| !pause.is_zero()) {
            return self.wait(Wait::Jobs { jobs: missing, data_date, pause }, now);
        }
        let jobs = missing.join("`, `");
        let message = format!("`{jobs}` did not succeed for {data_date} within `afterTimeout`, {timeout}");
        self.fail(ErrorCode::Dependency.because(message), now)
    }

    /// Puts the run back in the queue, where its jobs are looked at again. The time that it has waited still counts.
    pub fn recheck_jobs(&mut self) {
        self.run.state = RunState::Queued;
        self.run.reason = None;
        self.run.next_check_at = None;
    }

    pub fn stop_awaiting_jobs(&mut self) {
        self.recheck_jobs();
        self.control.awaits_jobs_since = None;
    }
}
