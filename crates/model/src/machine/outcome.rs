//! From the outcome of a step to the run's next state.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::wait::failed_check;
use super::{Activity, CommitState, Goal, NextStep, RunEvent, RunMachine, Wait};
use crate::{Error, ErrorCode, Job, Outcome, RunState};

/// Steps in a row that a stop or a crash may cut off before they begin to count as failed attempts.
pub(super) const FREE_INTERRUPTIONS: u32 = 10;
/// Times that an ended run tries to remove what it left hidden, with a pause that doubles from 1 s: about 36 hours.
pub(super) const MAX_CLEANUPS: u32 = 17;

impl RunMachine {
    pub fn end_step(
        &mut self,
        job: &Job,
        outcome: Outcome,
        commits: &CommitState,
        now: DateTime<Utc>,
    ) -> Option<RunEvent> {
        if self.withdraw_offer() {
            return None;
        }
        // A crash is noticed at the next start, and the time until then was not spent running.
        if outcome != Outcome::Interrupted || !self.control.is_loading() {
            self.run.count_time(now);
        }
        self.run.duration_as_of = None;
        self.run.counts.bytes_buffered = 0;
        self.control.activity = Activity::Idle;
        self.control.has_unresolved_commit = commits.is_unresolved();
        let event = if self.run.state.has_ended() { None } else { self.apply(job, outcome, commits, now) };
        if event == Some(RunEvent::RunFailed) && commits.is_whole {
            self.warn("its records have landed: retry this run, which does the rest, rather than start another".into());
        }
        self.plan_cleanup(commits, now);
        event
    }

    /// A target that was out of reach at the end may still hold a hidden file. The run ends anyway, and removes it later.
    fn plan_cleanup(&mut self, commits: &CommitState, now: DateTime<Utc>) {
        let tries = if let Goal::CleanUp { tries, .. } = self.control.goal { tries } else { 0 };
        if self.run.state.has_ended() && commits.has_leftovers && !commits.is_unresolved() && tries < MAX_CLEANUPS {
            self.control.goal = Goal::CleanUp { tries: tries + 1, due_at: Some(now + Duration::from_secs(1 << tries)) };
        }
    }

    fn apply(&mut self, job: &Job, outcome: Outcome, commits: &CommitState, now: DateTime<Utc>) -> Option<RunEvent> {
        let counters = &mut self.control.counters;
        counters.interruptions = if outcome == Outcome::Interrupted { counters.interruptions + 1 } else { 0 };
        let doubts =
            if let NextStep::ResolveDoubt { tries } = std::mem::take(&mut self.control.next_step) { tries } else { 0 };
        let is_loading = self.control.is_loading();
        if !(is_loading && outcome == Outcome::Succeeded) {
            self.run.counts.records_written = commits.counts.records_written;
        }
        match outcome {
            Outcome::InDoubt(error) => self.doubt(error, doubts, now),
            Outcome::Failed(error) if error.code == ErrorCode::CommitUnknown => self.fail(error, now),
            Outcome::Failed(error) if commits.is_in_doubt => self.doubt(error, doubts, now),
            Outcome::Interrupted if !is_loading && commits.is_unresolved() => {
                self.wait(Wait::Resolution { pause: backoff(self.control.counters.interruptions - 1) }, now)
            }
            Outcome::Failed(error) if !is_loading && commits.is_unfinished => {
                self.warn(error.message);
                self.conclude(commits, now)
            }
            _ if !is_loading => self.conclude(commits, now),
            Outcome::Succeeded => self.succeed(now),
            Outcome::NoMarker(cause) if let Some(wait_for) = &job.reader.wait_for => {
                self.miss_row(wait_for, cause.as_ref(), now)
            }
            Outcome::NoMarker(cause) => self.miss_marker(job, cause.as_ref(), now),
            Outcome::Unstable(span) => self.wait(Wait::StableFiles { pause: span.0 }, now),
            Outcome::Failed(error) => self.fail_attempt(job, error, now),
            Outcome::Interrupted => self.resume(job, commits, now),
        }
    }

    /// Ends a run that has stopped loading, now that its commits are resolved.
    pub(super) fn conclude(&mut self, commits: &CommitState, now: DateTime<Utc>) -> Option<RunEvent> {
        if commits.is_whole {
            self.run.counts = commits.counts;
            return self.succeed(now);
        }
        if let Goal::GiveUp(error) = std::mem::take(&mut self.control.goal) {
            return self.fail(error, now);
        }
        self.run.counts.records_written = commits.counts.records_written;
        self.run.error = None;
        self.end(RunState::Cancelled, now);
        None
    }

    fn miss_marker(&mut self, job: &Job, cause: Option<&Error>, now: DateTime<Utc>) -> Option<RunEvent> {
        let marker = job.reader.with_dates(self.run.dates(), job.zone()).success_marker.unwrap_or_default();
        let path = marker.name();
        self.control.counters.marker_checks += 1;
        let check = self.control.counters.marker_checks;
        if check <= marker.retries {
            let checks = marker.retries + 1;
            return self.wait(Wait::Marker { path, check, checks, cause, pause: marker.interval.0 }, now);
        }
        let cause = failed_check(cause);
        let message = format!("no marker {path} after {check} checks (`reader.successMarker.retries`){cause}");
        self.fail(ErrorCode::MarkerTimeout.because(message), now)
    }

    fn miss_row(&mut self, wait_for: &crate::WaitFor, cause: Option<&Error>, now: DateTime<Utc>) -> Option<RunEvent> {
        self.control.counters.marker_checks += 1;
        let check = self.control.counters.marker_checks;
        if check <= wait_for.retries {
            return self
                .wait(Wait::Row { check, checks: wait_for.retries + 1, cause, pause: wait_for.interval.0 }, now);
        }
        let cause = failed_check(cause);
        let message = format!("`reader.waitFor.query` returned no row in {check} checks{cause}");
        let hint = "Retry once the rows are ready, or raise `reader.waitFor.retries`.";
        self.fail(ErrorCode::MarkerTimeout.because(message).with_hint(hint), now)
    }

    fn resume(&mut self, job: &Job, commits: &CommitState, now: DateTime<Utc>) -> Option<RunEvent> {
        let times = self.control.counters.interruptions;
        if times <= FREE_INTERRUPTIONS {
            return self.wait(Wait::Resume, now);
        }
        let error = ErrorCode::Internal.because(format!("a stop or a crash cut the run off {times} times in a row"));
        if commits.is_open() && self.control.counters.failures + 1 >= self.policy.retry(job).attempts {
            self.control.goal = Goal::GiveUp(error);
            return self.wait(Wait::Resolution { pause: Duration::ZERO }, now);
        }
        self.fail_attempt(job, error, now)
    }

    fn fail_attempt(&mut self, job: &Job, error: Error, now: DateTime<Utc>) -> Option<RunEvent> {
        let retry = self.policy.retry(job);
        self.control.counters.failures += 1;
        if !error.code.is_retryable() || self.control.counters.failures >= retry.attempts {
            return self.fail(error, now);
        }
        self.control.next_step = NextStep::NewAttempt;
        self.control.counters.marker_checks = 0;
        self.wait(Wait::Retry { attempt: self.run.attempt, cause: &error, pause: retry.interval.0 }, now);
        self.run.error = Some(error);
        Some(RunEvent::AttemptFailed)
    }

    fn doubt(&mut self, error: Error, tries: u32, now: DateTime<Utc>) -> Option<RunEvent> {
        let limit = match (error.code.is_retryable(), self.control.is_loading()) {
            (false, _) => self.policy.doubt_retries_if_refused,
            (true, false) => self.policy.doubt_retries_after_cancel,
            (true, true) => self.policy.doubt_retries,
        };
        if tries >= limit {
            return self.fail(self.policy.still_in_doubt(error), now);
        }
        self.control.next_step = NextStep::ResolveDoubt { tries: tries + 1 };
        self.wait(Wait::Doubt { cause: &error, pause: backoff(tries) }, now)
    }

    fn succeed(&mut self, now: DateTime<Utc>) -> Option<RunEvent> {
        if self.control.goal == Goal::Cancel {
            self.warn("the cancel came after the commit".into());
        }
        self.run.error = None;
        self.run.started_at.get_or_insert(now);
        self.end(RunState::Succeeded, now);
        Some(RunEvent::RunSucceeded)
    }
}

/// No pause the first time; then 200 ms, doubling up to 25.6 s.
fn backoff(times: u32) -> Duration {
    Duration::from_millis(if times == 0 { 0 } else { 100 << times.min(8) })
}
