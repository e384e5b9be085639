//! A run's state machine. `docs/architecture.md` has its diagram.
//!
//! A run advances in *steps*: one call of the engine each, with no task alive in between. Every rule on what follows
//! a step is here, free of I/O, so the daemon, a worker and `longshore run` cannot disagree. One rule outranks the
//! others: a run never ends as if nothing had landed while a commit has landed or may have.

mod after;
mod commit_state;
mod control;
mod event;
mod offer;
mod outcome;
mod policy;
mod stored;
#[cfg(test)]
mod tests;
mod wait;

use std::time::Duration;

use chrono::{DateTime, Utc};
pub use commit_state::CommitState;
pub use control::{Activity, Control, Counters, Goal, NextStep};
pub use event::RunEvent;
pub use policy::Policy;
pub use wait::Wait;

use crate::{AlertEvent, CommitPhase, Counts, Error, Job, Run, RunContext, RunDates, RunMode, RunState, Trigger};

const WARNINGS_KEPT: usize = 100;

/// A run as users see it, and all else that its next step depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct RunMachine {
    pub run: Run,
    pub control: Control,
    pub policy: &'static Policy,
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

impl RunMachine {
    pub fn queued(id: String, job: &str, trigger: Trigger, dates: RunDates, now: DateTime<Utc>) -> Self {
        let run = Run {
            id,
            job: job.to_owned(),
            state: RunState::Queued,
            trigger,
            replay_of: None,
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
        Self { run, control: Control::default(), policy: &Policy::DAEMON }
    }

    /// Whether the run counts against its job's `maxActiveRuns`. A waiting backfill lets other runs go first.
    pub fn holds_job_lock(&self) -> bool {
        let is_idle_backfill = self.run.trigger == Trigger::Backfill && !self.control.has_unresolved_commit;
        let gives_way = is_idle_backfill || self.awaits_jobs();
        self.control.is_leased() || (self.run.state == RunState::Waiting && !gives_way)
    }

    /// Whether a step is under way or still to come.
    pub fn is_live(&self) -> bool {
        !self.run.state.has_ended() || self.control.is_leased() || self.control.cleanup_due_at().is_some()
    }

    /// Whether a commit may move to `phase`. None begins once the run has stopped loading.
    pub fn allows(&self, phase: CommitPhase) -> bool {
        self.control.is_loading() || !matches!(phase, CommitPhase::Writing | CommitPhase::Committing)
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

    /// Begins a step in this process.
    pub fn begin_step(&mut self, job: &Job, now: DateTime<Utc>) {
        self.control.activity = Activity::InProcess;
        self.run.next_check_at = None;
        match (&mut self.control.goal, self.control.next_step) {
            (Goal::CleanUp { due_at, .. }, _) => *due_at = None,
            (Goal::Cancel | Goal::GiveUp(_), _) | (Goal::Load, NextStep::ResolveDoubt { .. }) => {}
            (Goal::Load, next_step) => {
                self.run.attempt += u32::from(next_step == NextStep::NewAttempt);
                self.control.next_step = NextStep::SameAttempt;
                if job.reader.success_marker.is_none()
                    && job.reader.wait_for.is_none()
                    && job.reader.stable_for.is_none()
                {
                    self.enter_running(now);
                }
            }
        }
    }

    /// The list of files is fixed: `listed` more are to be read, after those that `commits` have landed.
    pub fn begin_reading(&mut self, listed: u64, bytes_total: u64, commits: &CommitState, now: DateTime<Utc>) {
        self.enter_running(now);
        self.run.bytes_total = Some(bytes_total);
        self.run.files_total = Some(listed + commits.counts.files_read);
    }

    fn enter_running(&mut self, now: DateTime<Utc>) {
        if self.run.state != RunState::Running {
            // Until the files are listed again, an earlier attempt's counts are no measure of progress.
            self.run.bytes_total = None;
            self.run.duration_as_of = Some(now);
        }
        self.run.duration_ms.get_or_insert(0);
        self.run.state = RunState::Running;
        self.run.started_at.get_or_insert(now);
        self.run.reason = None;
        self.run.error = None;
    }

    /// Ends the run at once if it has no step under way and no open commit. Otherwise the end of a step does.
    pub fn cancel(&mut self, commits: &CommitState, now: DateTime<Utc>) -> Result<Option<RunEvent>, String> {
        if self.run.state.has_ended() {
            return Err(format!("the run has already ended as `{}`", self.run.state));
        }
        self.withdraw_offer();
        self.control.goal = Goal::Cancel;
        self.control.next_step = NextStep::SameAttempt;
        Ok(match (self.control.is_leased(), commits.is_open()) {
            (true, _) => None,
            (false, true) => self.wait(Wait::Resolution { pause: Duration::ZERO }, now),
            (false, false) => self.conclude(commits, now),
        })
    }

    /// Queues an ended run again, with a full allowance of attempts and checks.
    pub fn retry(&mut self) -> Result<(), String> {
        let state = self.run.state;
        if !state.has_ended() || state == RunState::Succeeded {
            return Err(format!("the run is `{state}`; only a failed, cancelled or skipped run can be retried"));
        }
        let run = &mut self.run;
        let has_made_attempt =
            state == RunState::Failed || run.started_at.is_some() || self.control.counters.failures > 0;
        run.attempt += u32::from(has_made_attempt);
        run.state = RunState::Queued;
        run.finished_at = None;
        run.reason = None;
        run.error = None;
        run.warnings.clear();
        self.control = Control::default();
        Ok(())
    }

    /// Ends the run with no further attempt. It must have no step under way.
    pub fn fail(&mut self, error: Error, now: DateTime<Utc>) -> Option<RunEvent> {
        self.run.error = Some(error);
        self.end(RunState::Failed, now);
        Some(RunEvent::RunFailed)
    }

    fn end(&mut self, state: RunState, now: DateTime<Utc>) {
        self.run.state = state;
        self.run.finished_at = Some(now);
        self.run.reason = None;
        self.run.next_check_at = None;
    }
}
