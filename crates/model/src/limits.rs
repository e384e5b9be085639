//! The stated limits. Input past one is refused at once, with a message that names it.

/// The most that a reader's `maxRecordBytes` may be set to.
pub const RECORD_BYTES: usize = 256 << 20;
/// Fields in one record, and columns in one job.
pub const COLUMNS: usize = 10_000;
/// Files that one run loads, counting archive entries.
pub const FILES_PER_RUN: usize = 200_000;
/// Files that a reader's paths match, where those that were loaded before are skipped.
pub const LISTED_FILES: usize = 2_000_000;
/// Folders below the one that a path names.
pub const FOLDER_DEPTH: usize = 64;
/// Entries in one folder that is listed, whether they match or not.
pub const FOLDER_ENTRIES: usize = 1_000_000;
/// Entries in one zip or tar.
pub const ARCHIVE_ENTRIES: usize = 100_000;
/// The default of a reader's `maxExpansion`: unpacked bytes for each packed byte.
pub const EXPANSION: u64 = 500;
/// Unpacked bytes of one file that are allowed whatever the expansion.
pub const EXPANSION_GRACE_BYTES: u64 = 64 << 20;
/// Records at the top of a file among which a header is looked for.
pub const HEADER_SEARCH_RECORDS: usize = 100;
/// Bytes of a file's dropped header lines, and of its footer, that `reconcile` searches.
pub const DROPPED_TEXT_BYTES: usize = 1 << 20;
/// Bytes of each of those that are kept with the run's file.
pub const DROPPED_TEXT_SHOWN_BYTES: usize = 1024;
/// Patterns that one date pattern with optional parts stands for.
pub const DATE_PATTERN_VARIANTS: usize = 64;
/// Bytes of a dirty record's text that are kept.
pub const DIRTY_RAW_BYTES: usize = 4096;
/// Holidays, and workdays, in one calendar.
pub const CALENDAR_DATES: usize = 20_000;
/// Data dates that one time of a schedule makes runs for.
pub const DATA_DATES_AT_ONCE: u64 = 366;
/// Tags of one job, and jobs that it follows.
pub const JOB_REFERENCES: usize = 100;
/// Arrays, objects and groups, one inside another, in JSON and Parquet.
pub const NESTING: usize = 128;
/// Unpacked bytes of a workbook's shared strings, which are held in memory.
pub const SHARED_STRING_BYTES: u64 = 256 << 20;
/// Unpacked bytes of an `.xls` or `.ods` workbook, which is held in memory whole.
pub const WHOLE_WORKBOOK_BYTES: u64 = 256 << 20;
/// Cells between the corners of the sheets of such a workbook.
pub const WHOLE_WORKBOOK_CELLS: usize = 10_000_000;
/// Unpacked bytes of one row group of a Parquet file.
pub const ROW_GROUP_BYTES: u64 = 2 << 30;
