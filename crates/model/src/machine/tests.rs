use serde_json::{Value, json};

use super::outcome::{FREE_INTERRUPTIONS, MAX_CLEANUPS};
use super::*;
use crate::{ErrorCode, Outcome, Span};

const NOW: DateTime<Utc> = DateTime::from_timestamp(1_800_000_000, 0).unwrap();

struct Case {
    job: Job,
    machine: RunMachine,
    commits: CommitState,
}

impl Case {
    fn new(marker: Value) -> Self {
        let reader = json!({"dataSource": "a", "path": "/in.csv", "successMarker": marker});
        let job = json!({"name": "j", "reader": reader, "writer": {"dataSource": "b", "table": "t"}});
        let job: Job = serde_json::from_value(job).unwrap();
        let machine = RunMachine::queued("r".into(), "j", Trigger::Manual, RunDates::scheduled(&job, NOW), NOW);
        Self { job, machine, commits: CommitState::default() }
    }

    fn plain() -> Self {
        Self::new(Value::Null)
    }

    fn commit(&mut self, unit: &str, phase: CommitPhase) {
        self.commits = CommitState::default();
        self.commits.add(unit, phase, Counts { records_read: 7, records_written: 7, ..Counts::default() });
    }

    fn step(&mut self, outcome: Outcome) -> (RunState, u32, Option<RunEvent>) {
        self.machine.begin_step(&self.job, NOW);
        self.end(outcome)
    }

    fn end(&mut self, outcome: Outcome) -> (RunState, u32, Option<RunEvent>) {
        let event = self.machine.end_step(&self.job, outcome, &self.commits, NOW);
        (self.machine.run.state, self.machine.run.attempt, event)
    }

    fn cancel_in_step(&mut self) {
        self.machine.begin_step(&self.job, NOW);
        assert_eq!(self.machine.cancel(&self.commits, NOW), Ok(None));
    }
}

fn failed(code: ErrorCode) -> Outcome {
    Outcome::Failed(code.because("why"))
}

#[test]
fn retries_follow_the_kind_of_error() {
    for policy in crate::ERROR_POLICIES {
        let mut case = Case::plain();
        if policy.retryable {
            for attempt in [1, 2] {
                assert_eq!(case.step(failed(policy.code)), (RunState::Waiting, attempt, Some(RunEvent::AttemptFailed)));
                assert_eq!(case.machine.run.next_check_at, Some(NOW + Duration::from_secs(60)));
            }
        }
        let last = if policy.retryable { 3 } else { 1 };
        assert_eq!(case.step(failed(policy.code)), (RunState::Failed, last, Some(RunEvent::RunFailed)));
    }
}

#[test]
fn marker_checks_are_counted_apart_from_attempts() {
    let mut case = Case::new(json!({"path": "/{TX_DATE}/_ok", "retries": 2}));
    assert_eq!(case.step(Outcome::NoMarker(None)), (RunState::Waiting, 1, None));
    assert_eq!(case.step(Outcome::Interrupted), (RunState::Waiting, 1, None));
    assert_eq!(case.step(Outcome::Unstable(Span::from_secs(1))), (RunState::Waiting, 1, None));
    assert_eq!(case.step(Outcome::NoMarker(None)), (RunState::Waiting, 1, None));
    let refused = Some(ErrorCode::Connection.because("refused"));
    assert_eq!(case.step(Outcome::NoMarker(refused)), (RunState::Failed, 1, Some(RunEvent::RunFailed)));
    let error = case.machine.run.error.unwrap();
    assert_eq!((error.code, case.machine.run.started_at), (ErrorCode::MarkerTimeout, None));
    assert!(error.message.contains("/2027-01-14/_ok") && error.message.contains("refused"), "{error}");
}

#[test]
fn only_ten_interruptions_in_a_row_are_free() {
    let mut case = Case::plain();
    for _ in 0..FREE_INTERRUPTIONS {
        assert_eq!(case.step(Outcome::Interrupted), (RunState::Waiting, 1, None));
    }
    assert_eq!(case.step(Outcome::Interrupted), (RunState::Waiting, 1, Some(RunEvent::AttemptFailed)));
    assert_eq!(case.step(Outcome::Interrupted), (RunState::Waiting, 2, Some(RunEvent::AttemptFailed)));
    case.commit("", CommitPhase::Writing);
    assert_eq!(case.step(Outcome::Interrupted), (RunState::Waiting, 3, None));
    case.commit("", CommitPhase::Abandoned);
    assert_eq!(case.step(Outcome::Succeeded), (RunState::Failed, 3, Some(RunEvent::RunFailed)));
}

#[test]
fn doubt_uses_up_no_attempt() {
    let mut case = Case::plain();
    case.commit("", CommitPhase::Committing);
    for _ in 0..50 {
        assert_eq!(case.step(failed(ErrorCode::Connection)), (RunState::Waiting, 1, None));
    }
    assert_eq!(case.machine.run.next_check_at, Some(NOW + Duration::from_millis(25_600)));
}

#[test]
fn doubt_ends_in_a_failure_that_says_so() {
    for (policy, code, most, final_code) in [
        (&Policy::DAEMON, ErrorCode::Connection, 3400, ErrorCode::Connection),
        (&Policy::DAEMON, ErrorCode::Authentication, 32, ErrorCode::Authentication),
        (&Policy::FOREGROUND, ErrorCode::Connection, 8, ErrorCode::CommitUnknown),
        (&Policy::FOREGROUND, ErrorCode::Authentication, 0, ErrorCode::CommitUnknown),
    ] {
        let mut case = Case::plain();
        case.machine.policy = policy;
        case.commit("", CommitPhase::Committing);
        for _ in 0..most {
            assert_eq!(case.step(failed(code)).0, RunState::Waiting);
        }
        assert_eq!(case.step(failed(code)), (RunState::Failed, 1, Some(RunEvent::RunFailed)));
        assert!(!case.machine.is_live());
        let error = case.machine.run.error.unwrap();
        assert!(error.code == final_code && error.message.contains("may have landed"), "{error}");
    }
}

#[test]
fn a_backfill_keeps_its_job_lock_while_a_commit_is_open() {
    for (phase, holds) in
        [(CommitPhase::Writing, false), (CommitPhase::Committing, true), (CommitPhase::Committed, true)]
    {
        let mut case = Case::plain();
        case.machine.run.trigger = Trigger::Backfill;
        case.commit("", phase);
        case.step(Outcome::Interrupted);
        assert_eq!(case.machine.holds_job_lock(), holds, "{phase:?}");
    }
}

#[test]
fn a_cancel_that_overtakes_the_step_is_no_success() {
    let mut case = Case::plain();
    case.cancel_in_step();
    // The step finds the cancel, so it only resolves, and has nothing to resolve.
    assert_eq!(case.end(Outcome::Succeeded), (RunState::Cancelled, 1, None));
}

#[test]
fn an_ended_run_tries_for_a_while_to_clear_what_it_left() {
    let mut case = Case::plain();
    case.commit("", CommitPhase::Withdrawn);
    case.step(failed(ErrorCode::BadFile));
    let ended = case.machine.run.clone();
    for _ in 0..MAX_CLEANUPS {
        assert!(case.machine.is_live());
        assert_eq!(case.step(failed(ErrorCode::Connection)).2, None);
    }
    assert_eq!((case.machine.is_live(), case.machine.run), (false, ended));
}

#[test]
fn a_failure_after_the_commit_says_that_the_records_landed() {
    let mut case = Case::plain();
    case.commit("", CommitPhase::Committed);
    assert_eq!(case.step(failed(ErrorCode::Permission)).0, RunState::Failed);
    assert_eq!(case.machine.run.counts.records_written, 7);
    assert!(case.machine.run.warnings[0].contains("have landed"));
}

#[test]
fn a_cancel_waits_for_a_commit_in_doubt() {
    for (resolved, state, written) in
        [(CommitPhase::Finished, RunState::Succeeded, 7), (CommitPhase::Abandoned, RunState::Cancelled, 0)]
    {
        let mut case = Case::plain();
        case.cancel_in_step();
        case.commit("", CommitPhase::Committing);
        assert_eq!(case.end(Outcome::Interrupted).0, RunState::Waiting);
        assert_eq!(case.step(Outcome::InDoubt(ErrorCode::Connection.because("down"))).0, RunState::Waiting);
        case.commit("", resolved);
        assert_eq!(case.step(Outcome::Succeeded).0, state);
        assert_eq!(case.machine.run.counts.records_written, written);
    }
}

#[test]
fn a_cancelled_run_counts_the_files_that_landed() {
    let mut case = Case::plain();
    case.cancel_in_step();
    case.commit("/a.csv", CommitPhase::Finished);
    assert_eq!(case.end(Outcome::Interrupted), (RunState::Cancelled, 1, None));
    assert_eq!(case.machine.run.counts.records_written, 7);
    assert!(case.machine.cancel(&case.commits, NOW).is_err());
}

#[test]
fn a_retry_by_hand_renews_the_allowance() {
    let mut case = Case::plain();
    assert!(case.machine.retry().is_err());
    case.step(failed(ErrorCode::BadFile));
    case.machine.retry().unwrap();
    assert_eq!(case.step(failed(ErrorCode::NoFiles)), (RunState::Waiting, 2, Some(RunEvent::AttemptFailed)));
    assert_eq!(case.step(failed(ErrorCode::NoFiles)), (RunState::Waiting, 3, Some(RunEvent::AttemptFailed)));
    assert_eq!(case.step(Outcome::Succeeded), (RunState::Succeeded, 4, Some(RunEvent::RunSucceeded)));
    assert_eq!(case.machine.run.error, None);
    assert!(case.machine.retry().is_err());
}

#[test]
fn the_last_failure_is_one_event_for_each_rule() {
    let event = |on: Value| {
        RunEvent::RunFailed.event_for(&serde_json::from_value(json!({"on": on, "channels": ["inApp"]})).unwrap())
    };
    assert_eq!(event(json!(["everyFailure", "finalFailure"])), Some(AlertEvent::FinalFailure));
    assert_eq!(event(json!(["everyFailure"])), Some(AlertEvent::EveryFailure));
    assert_eq!(event(json!(["success"])), None);
}

#[test]
fn the_control_of_a_release_reads_and_writes_back() {
    let idle = json!({
        "inTurn": false, "handover": null, "attemptIsOver": false, "failures": 1, "markerChecks": 2, "interruptions": 3,
        "doubts": 0, "isUnsettled": true, "clearAt": null, "clearings": 0, "ending": null,
    });
    let counters = Counters { failures: 1, marker_checks: 2, interruptions: 3 };
    let base = || Control { counters, has_unresolved_commit: true, ..Control::default() };
    let cleanup = Goal::CleanUp { tries: 4, due_at: Some(NOW) };
    let error = ErrorCode::Internal.because("why");
    for (keys, control) in [
        (json!({"inTurn": true}), Control { activity: Activity::InProcess, ..base() }),
        (json!({"inTurn": true, "handover": "offered"}), Control { activity: Activity::Offered, ..base() }),
        (json!({"inTurn": true, "handover": "taken"}), Control { activity: Activity::OnWorker, ..base() }),
        (json!({"inTurn": true, "handover": "spread"}), Control { activity: Activity::Partitioned, ..base() }),
        (json!({"attemptIsOver": true}), Control { next_step: NextStep::NewAttempt, ..base() }),
        (json!({"doubts": 5}), Control { next_step: NextStep::ResolveDoubt { tries: 5 }, ..base() }),
        (json!({"ending": "cancel"}), Control { goal: Goal::Cancel, ..base() }),
        (json!({"ending": {"giveUp": error}}), Control { goal: Goal::GiveUp(error), ..base() }),
        (json!({"ending": "clear", "clearings": 4, "clearAt": NOW}), Control { goal: cleanup, ..base() }),
    ] {
        let mut stored = idle.clone();
        stored.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        assert_eq!(json!(control), stored);
        assert_eq!(serde_json::from_value::<Control>(stored).unwrap(), control);
    }
}
