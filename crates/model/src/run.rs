//! A run, and what it leaves to be looked at.

use std::fmt;
use std::ops::{AddAssign, SubAssign};
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, ErrorCode, FileLayout, RunContext, RunMode, Span, limits};

/// One load of one job for one data date, over all its attempts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    pub job: String,
    pub state: RunState,
    pub trigger: Trigger,
    /// For a replay: the run whose dirty records it loads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<String>,
    #[serde(flatten)]
    pub mode: RunMode,
    /// The attempt under way, or the last one, from 1.
    pub attempt: u32,
    pub data_date: NaiveDate,
    pub scheduled_at: DateTime<Utc>,
    pub created_at: DateTime<Utc>,
    /// When it first began reading.
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    /// The milliseconds that it has spent running, over all its attempts, without its waits.
    pub duration_ms: Option<u64>,
    /// While it runs: the time up to which `durationMs` counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_as_of: Option<DateTime<Utc>>,
    /// Why it is queued, waiting or skipped.
    pub reason: Option<String>,
    /// When a waiting run looks or tries again.
    pub next_check_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    pub counts: Counts,
    /// The size of all its files, once they are listed.
    pub bytes_total: Option<u64>,
    /// How many files it has to read, once they are listed.
    pub files_total: Option<u64>,
    pub warnings: Vec<String>,
    pub error: Option<Error>,
    #[serde(flatten)]
    pub context: RunContext,
}

impl Run {
    /// The time spent running. A run from before `durationMs` was kept has only its start and its end.
    pub fn duration(&self) -> Option<TimeDelta> {
        let counted = self.duration_ms.map(|milliseconds| TimeDelta::milliseconds(milliseconds as i64));
        counted.or_else(|| Some(self.finished_at? - self.started_at?))
    }

    /// Brings the duration of a running run up to `now`.
    pub fn count_time(&mut self, now: DateTime<Utc>) {
        if let Some(as_of) = self.duration_as_of {
            *self.duration_ms.get_or_insert(0) += (now - as_of).num_milliseconds().max(0) as u64;
            self.duration_as_of = Some(now);
        }
    }

    /// Whether the run has ended, and has landed something of what the sender delivered.
    pub fn has_delivery(&self) -> bool {
        let has_landed_files = self.state == RunState::Succeeded && self.counts.files_read > 0;
        self.state.has_ended() && (has_landed_files || self.counts.records_written > 0)
    }

    /// Whether it is a poll that had nothing to load and nothing to say.
    pub fn found_nothing(&self) -> bool {
        let is_quiet = self.trigger == Trigger::Schedule && self.warnings.is_empty();
        self.state == RunState::Succeeded && is_quiet && !self.has_delivery()
    }

    /// Whether the run ended before it had read all of its files.
    pub fn stopped_early(&self) -> bool {
        matches!(self.state, RunState::Failed | RunState::Cancelled)
            && self.files_total.is_none_or(|total| self.counts.files_read < total)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum RunState {
    Queued,
    Waiting,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Skipped,
}

impl RunState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Waiting | Self::Running)
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Trigger {
    Schedule,
    Manual,
    Backfill,
    Dependency,
    Replay,
}

impl fmt::Display for Trigger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// In a run that succeeded, `recordsRead` is `recordsWritten` plus `recordsDirty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub files_read: u64,
    /// Files that were left out because they, or their bytes, are already in the target.
    #[serde(default)]
    #[schema(required = true)]
    pub files_skipped: u64,
    /// Bytes fetched from the server.
    pub bytes_read: u64,
    /// While a run reads: how many of `bytesRead` hold records that are still to be read. The share of its work that
    /// is done is `bytesRead` less this, over `bytesTotal`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub bytes_buffered: u64,
    pub records_read: u64,
    /// In a run that has ended, the records that were committed.
    pub records_written: u64,
    pub records_dirty: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Counts {
    /// The fetched bytes whose records have been read.
    pub fn bytes_done(&self) -> u64 {
        self.bytes_read.saturating_sub(self.bytes_buffered)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.files_read += other.files_read;
        self.files_skipped += other.files_skipped;
        self.bytes_read += other.bytes_read;
        self.bytes_buffered += other.bytes_buffered;
        self.records_read += other.records_read;
        self.records_written += other.records_written;
        self.records_dirty += other.records_dirty;
    }
}

impl SubAssign for Counts {
    fn sub_assign(&mut self, other: Self) {
        self.files_read -= other.files_read;
        self.files_skipped -= other.files_skipped;
        self.bytes_read -= other.bytes_read;
        self.bytes_buffered -= other.bytes_buffered;
        self.records_read -= other.records_read;
        self.records_written -= other.records_written;
        self.records_dirty -= other.records_dirty;
    }
}

/// How one step of a run ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Succeeded,
    /// The success marker isn't there, or could not be checked for this reason.
    NoMarker(Option<Error>),
    /// The files have not held still long enough. Look again after this long.
    Unstable(Span),
    /// A commit may have happened and its target can't say yet. The run waits and asks again.
    InDoubt(Error),
    Failed(Error),
    /// Cut off by a cancel, a stop or a newer attempt. Nothing was committed after that.
    Interrupted,
}

/// A record that was set aside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DirtyRecord {
    /// The file, or `archive!entry`.
    pub file: String,
    /// Where the record starts, from 1, as an editor counts.
    pub line: u64,
    /// The column at fault, where there is one.
    pub column: Option<String>,
    pub reason: String,
    /// The record's text without its line end, cut at 4 KiB.
    pub raw: String,
    /// For a `raw` at that limit: whether the record goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truncated: Option<bool>,
    /// The replay that has landed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayed_by: Option<String>,
}

impl DirtyRecord {
    pub fn new(file: &str, line: u64, column: Option<String>, reason: String, raw: &str) -> Self {
        let kept = &raw[..raw.floor_char_boundary(limits::DIRTY_RAW_BYTES)];
        let truncated = is_at_limit(kept).then_some(kept.len() < raw.len());
        Self { file: file.to_owned(), line, column, reason, raw: kept.to_owned(), truncated, replayed_by: None }
    }

    /// A record that was stored without `truncated` is judged by its length.
    pub fn is_truncated(&self) -> bool {
        self.truncated.unwrap_or(is_at_limit(&self.raw))
    }
}

fn is_at_limit(raw: &str) -> bool {
    raw.len() + char::MAX.len_utf8() > limits::DIRTY_RAW_BYTES
}

/// A file that a run read, skipped, wrote or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunFile {
    /// From the data source's `rootPath`; an archive's entry is `archive!entry`.
    pub path: String,
    pub state: FileState,
    pub size: Option<u64>,
    /// Of a `listed` file whose reading has begun: how many bytes of `size` are done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_done: Option<u64>,
    pub records_read: u64,
    pub records_dirty: u64,
    /// Why it was skipped or failed, or where it was moved.
    pub note: Option<String>,
    /// `alreadyLoaded`, `fileRevised` or `duplicateFile`, if the file was refused as one that was seen before.
    pub refusal: Option<ErrorCode>,
    /// The title and header lines that were dropped, cut at 1 KiB. Hidden from viewers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_text: Option<String>,
    /// The footer that was dropped, cut at 1 KiB. Hidden from viewers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footer_text: Option<String>,
    /// It is stored apart, and only for a file with dirty records.
    #[serde(skip)]
    pub layout: Option<Arc<FileLayout>>,
}

impl RunFile {
    pub fn of(file: &crate::SourceFile, state: FileState) -> Self {
        Self { size: Some(file.size), ..Self::new(&file.path, state) }
    }

    pub fn new(path: impl Into<String>, state: FileState) -> Self {
        Self {
            path: path.into(),
            state,
            size: None,
            bytes_done: None,
            records_read: 0,
            records_dirty: 0,
            note: None,
            refusal: None,
            header_text: None,
            footer_text: None,
            layout: None,
        }
    }

    pub fn noting(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

/// `read` files become `loaded` with their commit. `written` and `removed` ones are at the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum FileState {
    Listed,
    Read,
    Loaded,
    Skipped,
    Failed,
    Written,
    Removed,
}

/// One line of a run's log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    pub at: DateTime<Utc>,
    /// The attempt that the run was in. It is filled in when the line is stored.
    pub attempt: u32,
    /// `info`, `warn` or `error`.
    pub level: String,
    pub message: String,
}
