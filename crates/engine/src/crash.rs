//! Named places at which a test build can be made to die, on either side of each durable step.

pub(crate) use longshore_targets::crash_point;

/// The engine's own, in the order in which a run passes them.
pub const CRASH_POINTS: [&str; 12] = [
    "listed",
    "begun",
    "written",
    "sealed",
    "ledger-written",
    "intent-stored",
    "committed",
    "commit-stored",
    "target-finished",
    "file-taken-away",
    "removal-recorded",
    "finished",
];
