//! From a run's steps to the events of alert rules.

use crate::{AlertEvent, AlertRule};

/// A change in a run that alert rules can report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEvent {
    AttemptFailed,
    RunFailed,
    RunSucceeded,
}

impl RunEvent {
    /// The one event, if any, under which `rule` reports this.
    pub fn event_for(self, rule: &AlertRule) -> Option<AlertEvent> {
        let events: &[AlertEvent] = match self {
            Self::AttemptFailed => &[AlertEvent::EveryFailure],
            Self::RunFailed => &[AlertEvent::FinalFailure, AlertEvent::EveryFailure],
            Self::RunSucceeded => &[AlertEvent::Success],
        };
        events.iter().copied().find(|event| rule.on.contains(event))
    }
}
