use serde_json::{Value, json};

use super::*;
use crate::{CommitPhase, Span};

const NOW: DateTime<Utc> = DateTime::from_timestamp(1_800_000_000, 0).unwrap();

struct Case {
    job: Job,
    standing: Standing,
    landing: Landing,
}

impl Case {
    fn new(marker: Value) -> Self {
        let reader = json!({"dataSource": "a", "path": "/in.csv", "successMarker": marker});
        let job = json!({"name": "j", "reader": reader, "writer": {"dataSource": "b", "table": "t"}});
        let job: Job = serde_json::from_value(job).unwrap();
        let standing = Standing::queued("r".into(), "j", Trigger::Manual, RunDates::scheduled(&job, NOW), NOW);
        Self { job, standing, landing: Landing::default() }
    }

    fn plain() -> Self {
        Self::new(Value::Null)
    }

    fn commit(&mut self, unit: &str, phase: CommitPhase) {
        self.landing = Landing::default();
        self.landing.add(unit, phase, Counts { records_read: 7, records_written: 7, ..Counts::default() });
    }

    fn turn(&mut self, outcome: Outcome) -> (RunState, u32, Option<News>) {
        self.standing.begin_turn(&self.job, NOW);
        self.end(outcome)
    }

    fn end(&mut self, outcome: Outcome) -> (RunState, u32, Option<News>) {
        let news = self.standing.end_turn(&self.job, outcome, &self.landing, NOW);
        (self.standing.run.state, self.standing.run.attempt, news)
    }

    fn cancel_in_turn(&mut self) {
        self.standing.begin_turn(&self.job, NOW);
        assert_eq!(self.standing.cancel(&self.landing, NOW), Ok(None));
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
                assert_eq!(case.turn(failed(policy.code)), (RunState::Waiting, attempt, Some(News::AttemptFailed)));
                assert_eq!(case.standing.run.next_check_at, Some(NOW + Duration::from_secs(60)));
            }
        }
        let last = if policy.retryable { 3 } else { 1 };
        assert_eq!(case.turn(failed(policy.code)), (RunState::Failed, last, Some(News::RunFailed)));
    }
}

#[test]
fn marker_checks_are_counted_apart_from_attempts() {
    let mut case = Case::new(json!({"path": "/{TX_DATE}/_ok", "retries": 2}));
    assert_eq!(case.turn(Outcome::NoMarker(None)), (RunState::Waiting, 1, None));
    assert_eq!(case.turn(Outcome::Interrupted), (RunState::Waiting, 1, None));
    assert_eq!(case.turn(Outcome::Unstable(Span::from_secs(1))), (RunState::Waiting, 1, None));
    assert_eq!(case.turn(Outcome::NoMarker(None)), (RunState::Waiting, 1, None));
    let refused = Some(ErrorCode::Connection.because("refused"));
    assert_eq!(case.turn(Outcome::NoMarker(refused)), (RunState::Failed, 1, Some(News::RunFailed)));
    let error = case.standing.run.error.unwrap();
    assert_eq!((error.code, case.standing.run.started_at), (ErrorCode::MarkerTimeout, None));
    assert!(error.message.contains("/2027-01-14/_ok") && error.message.contains("refused"), "{error}");
}

#[test]
fn only_ten_interruptions_in_a_row_are_free() {
    let mut case = Case::plain();
    for _ in 0..FREE_INTERRUPTIONS {
        assert_eq!(case.turn(Outcome::Interrupted), (RunState::Waiting, 1, None));
    }
    assert_eq!(case.turn(Outcome::Interrupted), (RunState::Waiting, 1, Some(News::AttemptFailed)));
    assert_eq!(case.turn(Outcome::Interrupted), (RunState::Waiting, 2, Some(News::AttemptFailed)));
    case.commit("", CommitPhase::Writing);
    assert_eq!(case.turn(Outcome::Interrupted), (RunState::Waiting, 3, None));
    case.commit("", CommitPhase::Abandoned);
    assert_eq!(case.turn(Outcome::Succeeded), (RunState::Failed, 3, Some(News::RunFailed)));
}

#[test]
fn doubt_uses_up_no_attempt() {
    let mut case = Case::plain();
    case.commit("", CommitPhase::Committing);
    for _ in 0..50 {
        assert_eq!(case.turn(failed(ErrorCode::Connection)), (RunState::Waiting, 1, None));
    }
    assert_eq!(case.standing.run.next_check_at, Some(NOW + Duration::from_millis(25_600)));
}

#[test]
fn doubt_ends_in_a_failure_that_says_so() {
    for (code, most) in [(ErrorCode::Connection, MAX_DOUBTS), (ErrorCode::Authentication, MAX_HOPELESS_DOUBTS)] {
        let mut case = Case::plain();
        case.commit("", CommitPhase::Committing);
        for _ in 0..most {
            assert_eq!(case.turn(failed(code)).0, RunState::Waiting);
        }
        assert_eq!(case.turn(failed(code)), (RunState::Failed, 1, Some(News::RunFailed)));
        assert!(!case.standing.is_live());
        assert!(case.standing.run.error.unwrap().message.contains("may have landed"));
    }
}

#[test]
fn a_backfill_keeps_its_turn_while_a_commit_is_open() {
    for (phase, holds) in
        [(CommitPhase::Writing, false), (CommitPhase::Committing, true), (CommitPhase::Committed, true)]
    {
        let mut case = Case::plain();
        case.standing.run.trigger = Trigger::Backfill;
        case.commit("", phase);
        case.turn(Outcome::Interrupted);
        assert_eq!(case.standing.holds_its_jobs_turn(), holds, "{phase:?}");
    }
}

#[test]
fn a_cancel_that_overtakes_the_turn_is_no_success() {
    let mut case = Case::plain();
    case.cancel_in_turn();
    // The turn finds the cancel, so it only settles, and has nothing to settle.
    assert_eq!(case.end(Outcome::Succeeded), (RunState::Cancelled, 1, None));
}

#[test]
fn an_ended_run_tries_for_a_while_to_clear_what_it_left() {
    let mut case = Case::plain();
    case.commit("", CommitPhase::Withdrawn);
    case.turn(failed(ErrorCode::BadFile));
    let ended = case.standing.run.clone();
    for _ in 0..MAX_CLEARINGS {
        assert!(case.standing.is_live());
        assert_eq!(case.turn(failed(ErrorCode::Connection)).2, None);
    }
    assert_eq!((case.standing.is_live(), case.standing.run), (false, ended));
}

#[test]
fn a_failure_after_the_commit_says_that_the_records_landed() {
    let mut case = Case::plain();
    case.commit("", CommitPhase::Committed);
    assert_eq!(case.turn(failed(ErrorCode::Permission)).0, RunState::Failed);
    assert_eq!(case.standing.run.counts.records_written, 7);
    assert!(case.standing.run.warnings[0].contains("have landed"));
}

#[test]
fn a_cancel_waits_for_a_commit_in_doubt() {
    for (settled, state, written) in
        [(CommitPhase::Finished, RunState::Succeeded, 7), (CommitPhase::Abandoned, RunState::Cancelled, 0)]
    {
        let mut case = Case::plain();
        case.cancel_in_turn();
        case.commit("", CommitPhase::Committing);
        assert_eq!(case.end(Outcome::Interrupted).0, RunState::Waiting);
        assert_eq!(case.turn(Outcome::InDoubt(ErrorCode::Connection.because("down"))).0, RunState::Waiting);
        case.commit("", settled);
        assert_eq!(case.turn(Outcome::Succeeded).0, state);
        assert_eq!(case.standing.run.counts.records_written, written);
    }
}

#[test]
fn a_cancelled_run_counts_the_files_that_landed() {
    let mut case = Case::plain();
    case.cancel_in_turn();
    case.commit("/a.csv", CommitPhase::Finished);
    assert_eq!(case.end(Outcome::Interrupted), (RunState::Cancelled, 1, None));
    assert_eq!(case.standing.run.counts.records_written, 7);
    assert!(case.standing.cancel(&case.landing, NOW).is_err());
}

#[test]
fn a_retry_by_hand_renews_the_allowance() {
    let mut case = Case::plain();
    assert!(case.standing.retry().is_err());
    case.turn(failed(ErrorCode::BadFile));
    case.standing.retry().unwrap();
    assert_eq!(case.turn(failed(ErrorCode::NoFiles)), (RunState::Waiting, 2, Some(News::AttemptFailed)));
    assert_eq!(case.turn(failed(ErrorCode::NoFiles)), (RunState::Waiting, 3, Some(News::AttemptFailed)));
    assert_eq!(case.turn(Outcome::Succeeded), (RunState::Succeeded, 4, Some(News::RunSucceeded)));
    assert_eq!(case.standing.run.error, None);
    assert!(case.standing.retry().is_err());
}

#[test]
fn the_last_failure_is_one_event_for_each_rule() {
    let event = |on: Value| {
        News::RunFailed.event_for(&serde_json::from_value(json!({"on": on, "channels": ["inApp"]})).unwrap())
    };
    assert_eq!(event(json!(["everyFailure", "finalFailure"])), Some(AlertEvent::FinalFailure));
    assert_eq!(event(json!(["everyFailure"])), Some(AlertEvent::EveryFailure));
    assert_eq!(event(json!(["success"])), None);
}
