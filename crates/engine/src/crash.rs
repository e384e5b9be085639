//! Named places at which a test build can be made to die, on either side of each durable step. Release builds have none.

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

/// Ends the process, as a power cut would, if `LONGSHORE_CRASH_AT` holds this name.
#[inline]
pub fn crash_point(name: &str) {
    if cfg!(debug_assertions) && std::env::var_os("LONGSHORE_CRASH_AT").is_some_and(|wanted| wanted == name) {
        eprintln!("crashing at {name}");
        std::process::abort();
    }
}
