//! Named places around the durable steps, at which a test can end the process. Release builds have none.

/// The file target's points, in the order in which a run meets them.
pub const FILE_CRASH_POINTS: &[&str] = &["file-uploaded", "file-marker-hidden", "file-withdrawn", "file-old-removed"];

/// The points of every table, likewise.
pub const TABLE_CRASH_POINTS: &[&str] = &[
    "table-ledger-found",
    "table-set-up",
    "table-receipts-found",
    "table-receipt-begun",
    "table-cleared",
    "table-poured",
    "table-counted",
    "ledger-amended",
];

/// Ends the process, as a power cut would, if `LONGSHORE_CRASH_AT` holds this name.
#[inline]
pub fn crash_point(name: &str) {
    if cfg!(debug_assertions) && std::env::var_os("LONGSHORE_CRASH_AT").is_some_and(|wanted| wanted == name) {
        eprintln!("crashing at {name}");
        std::process::abort();
    }
}
