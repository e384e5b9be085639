//! What a run does next.
//!
//! A run advances in *turns*: one call of the engine each, with no task alive in between. Every rule on what follows
//! a turn is here, free of I/O, so that the daemon, a worker and `longshore run` cannot disagree. The rule that
//! outranks the others: a run never ends as if nothing had landed while a commit has landed or may have.

mod handover;
mod landing;
mod news;
#[cfg(test)]
mod tests;

use std::time::Duration;

use chrono::{DateTime, Utc};
pub use handover::Handover;
pub use landing::Landing;
pub use news::News;
use serde::{Deserialize, Serialize};

use crate::{
    AlertEvent, Counts, Error, ErrorCode, Job, Outcome, Run, RunContext, RunDates, RunMode, RunState, Trigger,
};

/// Attempts in a row that a stop or a crash may cut off before they begin to count as failures.
pub const FREE_INTERRUPTIONS: u32 = 10;
/// Times that a target which doesn't answer is asked about a commit: about a day.
const MAX_DOUBTS: u32 = 3400;
/// The same after a cancel, or while the target refuses for a reason that won't pass by itself: about ten minutes.
const MAX_HOPELESS_DOUBTS: u32 = 32;
/// Times that an ended run tries to remove what it left hidden, with a pause that doubles from 1 s: about 36 hours.
const MAX_CLEARINGS: u32 = 17;
const WARNINGS_KEPT: usize = 100;

/// A run, and all else that its next step depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub run: Run,
    pub tally: Tally,
}

/// What a run has used up since it was created or last retried by hand. The state database holds this as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Tally {
    pub in_turn: bool,
    /// Set during a turn that goes to a worker.
    pub handover: Option<Handover>,
    /// The attempt numbered in the run has ended, so the next turn begins a new one.
    pub attempt_is_over: bool,
    pub failures: u32,
    pub marker_checks: u32,
    /// Turns in a row that were cut off.
    pub interruptions: u32,
    /// Turns in a row that left a commit in doubt.
    pub doubts: u32,
    /// The last turn left a commit in doubt, or landed and unfinished.
    pub is_unsettled: bool,
    /// When a run that has ended next tries to remove what it left hidden, and how often it has planned to.
    pub clear_at: Option<DateTime<Utc>>,
    pub clearings: u32,
    /// Once set, the run loads nothing more: its turns only settle its commits.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Cancel,
    GiveUp(Error),
    /// The run has ended, and stays as it is.
    Clear,
}

impl Run {
    pub fn dates(&self) -> RunDates {
        RunDates { data_date: self.data_date, scheduled_at: self.scheduled_at }
    }

    /// Whether the run had missed `deadline`, for `lateStart` or `lateFinish`, when that time came.
    pub fn was_late(&self, event: AlertEvent, deadline: DateTime<Utc>) -> bool {
        let started_at = self.started_at.filter(|_| event == AlertEvent::LateStart);
        self.state != RunState::Skipped && started_at.or(self.finished_at).is_none_or(|at| at > deadline)
    }

    /// Where the run stands, as a line for its log.
    pub fn summary(&self) -> String {
        let Counts { records_written: written, records_dirty: dirty, .. } = self.counts;
        match (self.state, &self.reason, &self.error) {
            (RunState::Succeeded, ..) => format!("succeeded: {written} records written, {dirty} dirty"),
            (RunState::Failed, _, Some(error)) => format!("failed: {error}"),
            (state, Some(reason), _) => format!("{state}: {reason}"),
            (state, None, _) => state.to_string(),
        }
    }
}

impl Standing {
    pub fn queued(id: String, job: &str, trigger: Trigger, dates: RunDates, now: DateTime<Utc>) -> Self {
        let run = Run {
            id,
            job: job.to_owned(),
            state: RunState::Queued,
            trigger,
            mode: RunMode::default(),
            attempt: 1,
            data_date: dates.data_date,
            scheduled_at: dates.scheduled_at,
            created_at: now,
            started_at: None,
            finished_at: None,
            duration_ms: None,
            duration_as_of: None,
            reason: None,
            next_check_at: None,
            counts: Counts::default(),
            bytes_total: None,
            files_total: None,
            warnings: Vec::new(),
            error: None,
            context: RunContext::default(),
        };
        Self { run, tally: Tally::default() }
    }

    /// Whether the run keeps its job's other runs waiting.
    pub fn holds_its_jobs_turn(&self) -> bool {
        let gives_way = self.run.trigger == Trigger::Backfill && !self.tally.is_unsettled;
        self.tally.in_turn || (self.run.state == RunState::Waiting && !gives_way)
    }

    /// Whether a turn is under way or still to come.
    pub fn is_live(&self) -> bool {
        !self.run.state.has_ended() || self.tally.in_turn || self.tally.clear_at.is_some()
    }

    pub fn skip(&mut self, reason: impl Into<String>, now: DateTime<Utc>) {
        self.end(RunState::Skipped, now);
        self.run.reason = Some(reason.into());
    }

    pub fn warn(&mut self, warning: String) {
        let warnings = &mut self.run.warnings;
        if warnings.len() < WARNINGS_KEPT && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn begin_turn(&mut self, job: &Job, now: DateTime<Utc>) {
        self.tally.in_turn = true;
        (self.run.next_check_at, self.tally.clear_at) = (None, None);
        if self.tally.ending.is_some() || self.tally.doubts > 0 {
            return;
        }
        self.run.attempt += u32::from(std::mem::take(&mut self.tally.attempt_is_over));
        if job.reader.success_marker.is_none() && job.reader.stable_for.is_none() {
            self.begin_reading(now);
        }
    }

    /// The run has no more files to wait for.
    pub fn begin_reading(&mut self, now: DateTime<Utc>) {
        if self.run.state != RunState::Running {
            // Until the files are listed again, an earlier attempt's counts are no measure of progress.
            self.run.bytes_total = None;
            self.run.duration_as_of = Some(now);
        }
        self.run.duration_ms.get_or_insert(0);
        self.run.state = RunState::Running;
        self.run.started_at.get_or_insert(now);
        (self.run.reason, self.run.error) = (None, None);
    }

    pub fn end_turn(&mut self, job: &Job, outcome: Outcome, landing: &Landing, now: DateTime<Utc>) -> Option<News> {
        if self.tally.handover.take() == Some(Handover::Offered) {
            self.withdraw_offer();
            return None;
        }
        // A crash is noticed at the next start, and the time until then was not spent running.
        if outcome != Outcome::Interrupted || self.tally.ending.is_some() {
            self.run.count_time(now);
        }
        self.run.duration_as_of = None;
        self.run.counts.bytes_buffered = 0;
        self.tally.in_turn = false;
        self.tally.is_unsettled = landing.is_in_doubt || landing.is_unfinished;
        let news = if self.run.state.has_ended() { None } else { self.follow(job, outcome, landing, now) };
        if news == Some(News::RunFailed) && landing.is_whole {
            self.warn("its records have landed: retry this run, which does the rest, rather than start another".into());
        }
        self.plan_clearing(landing, now);
        news
    }

    /// A target that was out of reach at the end may still hold a hidden file. Nobody has to wait for its removal.
    fn plan_clearing(&mut self, landing: &Landing, now: DateTime<Utc>) {
        let tally = &mut self.tally;
        if self.run.state.has_ended() && landing.has_litter && !tally.is_unsettled && tally.clearings < MAX_CLEARINGS {
            tally.ending = Some(Ending::Clear);
            tally.clear_at = Some(now + Duration::from_secs(1 << tally.clearings));
            tally.clearings += 1;
        }
    }

    fn follow(&mut self, job: &Job, outcome: Outcome, landing: &Landing, now: DateTime<Utc>) -> Option<News> {
        let tally = &mut self.tally;
        tally.interruptions = if outcome == Outcome::Interrupted { tally.interruptions + 1 } else { 0 };
        let doubts = std::mem::take(&mut tally.doubts);
        let is_loading = tally.ending.is_none();
        if !(is_loading && outcome == Outcome::Succeeded) {
            self.run.counts.records_written = landing.counts.records_written;
        }
        match outcome {
            Outcome::InDoubt(error) => self.doubt(error, doubts, now),
            Outcome::Failed(error) if error.code == ErrorCode::CommitUnknown => self.fail(error, now),
            Outcome::Failed(error) if landing.is_in_doubt => self.doubt(error, doubts, now),
            Outcome::Interrupted if !is_loading && self.tally.is_unsettled => {
                self.wait("settling its commit", backoff(self.tally.interruptions - 1), now)
            }
            Outcome::Failed(error) if !is_loading && landing.is_unfinished => {
                self.warn(error.message);
                self.conclude(landing, now)
            }
            _ if !is_loading => self.conclude(landing, now),
            Outcome::Succeeded => self.succeed(now),
            Outcome::NoMarker(cause) => self.miss_marker(job, cause, now),
            Outcome::Unstable(span) => {
                self.wait("the files may still be arriving, so they must hold still (`stableFor`)", span.0, now)
            }
            Outcome::Failed(error) => self.fail_attempt(job, error, now),
            Outcome::Interrupted => self.resume(job, landing, now),
        }
    }

    /// Cancels the run at once if nothing of it is under way or open; otherwise its next turn's end does.
    pub fn cancel(&mut self, landing: &Landing, now: DateTime<Utc>) -> Result<Option<News>, String> {
        if self.run.state.has_ended() {
            return Err(format!("the run has already ended as `{}`", self.run.state));
        }
        if self.tally.handover == Some(Handover::Offered) {
            self.withdraw_offer();
        }
        self.tally.ending = Some(Ending::Cancel);
        self.tally.doubts = 0;
        Ok(match (self.tally.in_turn, landing.is_open()) {
            (true, _) => None,
            (false, true) => self.wait("settling its commit", Duration::ZERO, now),
            (false, false) => self.conclude(landing, now),
        })
    }

    /// Queues an ended run again, with a full allowance of attempts and checks.
    pub fn retry(&mut self) -> Result<(), String> {
        let state = self.run.state;
        if !state.has_ended() || state == RunState::Succeeded {
            return Err(format!("the run is `{state}`; only a failed, cancelled or skipped run can be retried"));
        }
        let run = &mut self.run;
        run.attempt += u32::from(state == RunState::Failed || run.started_at.is_some() || self.tally.failures > 0);
        (run.state, run.finished_at, run.reason, run.error) = (RunState::Queued, None, None, None);
        run.warnings.clear();
        self.tally = Tally::default();
        Ok(())
    }

    /// Ends a run that loads nothing more, now that its commits are settled.
    fn conclude(&mut self, landing: &Landing, now: DateTime<Utc>) -> Option<News> {
        if landing.is_whole {
            self.run.counts = landing.counts;
            return self.succeed(now);
        }
        if let Some(Ending::GiveUp(error)) = self.tally.ending.take() {
            return self.fail(error, now);
        }
        self.run.counts.records_written = landing.counts.records_written;
        self.run.error = None;
        self.end(RunState::Cancelled, now);
        None
    }

    fn miss_marker(&mut self, job: &Job, cause: Option<Error>, now: DateTime<Utc>) -> Option<News> {
        let marker = job.reader.with_dates(self.run.dates(), job.zone()).success_marker.unwrap_or_default();
        self.tally.marker_checks += 1;
        let (path, checks) = (marker.name(), self.tally.marker_checks);
        let cause = cause.map(|error| format!("; the last check failed: {}", error.message)).unwrap_or_default();
        if checks <= marker.retries {
            let reason = format!("no marker {path} yet (check {checks} of {}){cause}", marker.retries + 1);
            return self.wait(reason, marker.interval.0, now);
        }
        let message = format!("no marker {path} after {checks} checks (`reader.successMarker.retries`){cause}");
        self.fail(ErrorCode::MarkerTimeout.because(message), now)
    }

    fn resume(&mut self, job: &Job, landing: &Landing, now: DateTime<Utc>) -> Option<News> {
        let times = self.tally.interruptions;
        if times <= FREE_INTERRUPTIONS {
            return self.wait("it was cut off, and goes on by itself", Duration::ZERO, now);
        }
        let error = ErrorCode::Internal.because(format!("a stop or a crash cut the run off {times} times in a row"));
        if landing.is_open() && self.tally.failures + 1 >= job.retry.unwrap_or_default().attempts {
            self.tally.ending = Some(Ending::GiveUp(error));
            return self.wait("settling its commit", Duration::ZERO, now);
        }
        self.fail_attempt(job, error, now)
    }

    fn fail_attempt(&mut self, job: &Job, error: Error, now: DateTime<Utc>) -> Option<News> {
        let retry = job.retry.unwrap_or_default();
        self.tally.failures += 1;
        if !error.code.is_retryable() || self.tally.failures >= retry.attempts {
            return self.fail(error, now);
        }
        (self.tally.attempt_is_over, self.tally.marker_checks) = (true, 0);
        self.wait(format!("attempt {} failed: {error}", self.run.attempt), retry.interval.0, now);
        self.run.error = Some(error);
        Some(News::AttemptFailed)
    }

    fn doubt(&mut self, error: Error, doubts: u32, now: DateTime<Utc>) -> Option<News> {
        let has_hope = error.code.is_retryable() && self.tally.ending.is_none();
        if doubts >= if has_hope { MAX_DOUBTS } else { MAX_HOPELESS_DOUBTS } {
            let message = format!("a commit may have landed, and the target can't be asked: {}", error.message);
            let hint =
                "Once the target answers, retry this run rather than start another: it settles the commit first.";
            return self.fail(Error { message, ..error }.with_hint(hint), now);
        }
        self.tally.doubts = doubts + 1;
        self.wait(format!("asking the target whether a commit landed: {}", error.message), backoff(doubts), now)
    }

    fn wait(&mut self, reason: impl Into<String>, pause: Duration, now: DateTime<Utc>) -> Option<News> {
        self.run.state = RunState::Waiting;
        self.run.reason = Some(reason.into());
        self.run.next_check_at = Some(now + pause);
        None
    }

    fn succeed(&mut self, now: DateTime<Utc>) -> Option<News> {
        if self.tally.ending == Some(Ending::Cancel) {
            self.warn("the cancel came after the commit".into());
        }
        self.run.error = None;
        self.run.started_at.get_or_insert(now);
        self.end(RunState::Succeeded, now);
        Some(News::RunSucceeded)
    }

    fn fail(&mut self, error: Error, now: DateTime<Utc>) -> Option<News> {
        self.run.error = Some(error);
        self.end(RunState::Failed, now);
        Some(News::RunFailed)
    }

    fn end(&mut self, state: RunState, now: DateTime<Utc>) {
        let run = &mut self.run;
        (run.state, run.finished_at, run.reason, run.next_check_at) = (state, Some(now), None, None);
    }
}

/// No pause the first time; then 200 ms, doubling up to 25.6 s.
fn backoff(times: u32) -> Duration {
    Duration::from_millis(if times == 0 { 0 } else { 100 << times.min(8) })
}
