//! The targets' crash points: places around their durable steps at which a test can end the process.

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
