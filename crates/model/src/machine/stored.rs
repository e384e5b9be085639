//! [`Control`] as the column `runs.tally` holds it. These names are stored, so they never change.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Activity, Control, Counters, Goal, NextStep};
use crate::Error;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct StoredControl {
    in_turn: bool,
    handover: Option<Handover>,
    attempt_is_over: bool,
    #[serde(flatten)]
    counters: Counters,
    doubts: u32,
    is_unsettled: bool,
    clear_at: Option<DateTime<Utc>>,
    clearings: u32,
    ending: Option<Ending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    awaits_jobs_since: Option<DateTime<Utc>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Handover {
    Offered,
    Taken,
    Spread,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Ending {
    Cancel,
    GiveUp(Error),
    Clear,
}

impl From<StoredControl> for Control {
    fn from(stored: StoredControl) -> Self {
        let activity = match stored.handover {
            _ if !stored.in_turn => Activity::Idle,
            None => Activity::InProcess,
            Some(Handover::Offered) => Activity::Offered,
            Some(Handover::Taken) => Activity::OnWorker,
            Some(Handover::Spread) => Activity::Partitioned,
        };
        let goal = match stored.ending {
            None => Goal::Load,
            Some(Ending::Cancel) => Goal::Cancel,
            Some(Ending::GiveUp(error)) => Goal::GiveUp(error),
            Some(Ending::Clear) => Goal::CleanUp { tries: stored.clearings, due_at: stored.clear_at },
        };
        let next_step = match stored.doubts {
            0 if stored.attempt_is_over => NextStep::NewAttempt,
            0 => NextStep::SameAttempt,
            tries => NextStep::ResolveDoubt { tries },
        };
        Self {
            activity,
            goal,
            next_step,
            has_unresolved_commit: stored.is_unsettled,
            counters: stored.counters,
            awaits_jobs_since: stored.awaits_jobs_since,
        }
    }
}

impl From<Control> for StoredControl {
    fn from(control: Control) -> Self {
        let mut stored = Self {
            in_turn: control.is_leased(),
            is_unsettled: control.has_unresolved_commit,
            counters: control.counters,
            awaits_jobs_since: control.awaits_jobs_since,
            ..Self::default()
        };
        match control.activity {
            Activity::Idle | Activity::InProcess => {}
            Activity::Offered => stored.handover = Some(Handover::Offered),
            Activity::OnWorker => stored.handover = Some(Handover::Taken),
            Activity::Partitioned => stored.handover = Some(Handover::Spread),
        }
        match control.goal {
            Goal::Load => {}
            Goal::Cancel => stored.ending = Some(Ending::Cancel),
            Goal::GiveUp(error) => stored.ending = Some(Ending::GiveUp(error)),
            Goal::CleanUp { tries, due_at } => {
                stored.ending = Some(Ending::Clear);
                stored.clearings = tries;
                stored.clear_at = due_at;
            }
        }
        match control.next_step {
            NextStep::SameAttempt => {}
            NextStep::NewAttempt => stored.attempt_is_over = true,
            NextStep::ResolveDoubt { tries } => stored.doubts = tries,
        }
        stored
    }
}
