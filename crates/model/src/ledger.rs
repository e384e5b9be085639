//! The ledger of files: what has landed in a target, by which a file that comes again is known.
//!
//! Targets, the state database and the foreground folder hold these as JSON, so they only gain fields with defaults.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Job, Modified, RunDates, SourceFile};

/// One delivery of a file, or of one entry of an archive.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LedgerEntry {
    /// The user, the host and the full path, so that renaming a job or a data source changes nothing.
    pub location: String,
    pub keys: EntryKeys,
    /// From the data source's `rootPath`.
    pub path: String,
    /// The name inside an archive.
    pub member: Option<String>,
    pub size: u64,
    pub modified: Option<Modified>,
    /// None where the file was not read, as for entries from before there were digests.
    pub content: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub outcome: FileOutcome,
    #[serde(skip_serializing_if = "is_default")]
    pub removal: Removal,
    pub job: String,
    /// The job's name as a rename leaves it, since a target's ledger is not told of one.
    pub ledger_name: String,
    pub run_id: Option<String>,
    pub data_date: Option<NaiveDate>,
    pub recorded_at: Option<DateTime<Utc>>,
    /// The table or output file, with its dates filled in.
    pub target: String,
    /// The job's constants, with their dates filled in.
    pub constants: String,
    pub records_written: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub records_dirty: u64,
    /// With those of the earlier entries that this one continues. None if one of them wasn't counted.
    pub records_in_target: Option<u64>,
    /// Only the end of the file was new.
    #[serde(skip_serializing_if = "is_default")]
    pub has_grown: bool,
    /// The target keeps this entry, and the state has only a copy.
    pub is_in_target: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The numbers by which an entry is found. All but `version` are hashes.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct EntryKeys {
    pub location: i64,
    /// Counts up at one location. Two runs that load a file at once take the same number, and only one commits.
    pub version: u32,
    /// Where a copy may not load, two runs that load the same bytes at once make the same claim, and only one commits.
    pub claim: Option<i64>,
    /// Equal while a listing shows the file unchanged.
    pub stamp: i64,
    /// Equal when the same thing happens to the same bytes again, so that searches show it once.
    pub identity: i64,
    /// Of the job's constants as written, which tell two jobs that share a file from one that was made anew.
    pub feed: i64,
    pub entry_filter: i64,
}

/// The unpacked bytes of a file or an archive's entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    /// SHA-256, in hexadecimal.
    pub digest: String,
    pub length: u64,
    pub ends_with_line: bool,
    pub has_records: bool,
}

/// What became of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum FileOutcome {
    #[default]
    Loaded,
    Skipped,
    Refused,
    Marked,
}

/// How far `afterLoad` has got with a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Removal {
    #[default]
    NotWanted,
    Due,
    Done,
}

/// Which target a ledger is of. Both are hashes of its name as the job writes it, dates and all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgerScope {
    /// Leaves the server out, since a database may be reached under another name or replaced by its replica.
    pub in_target: i64,
    pub in_state: i64,
}

/// What one step does to a ledger, all or nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LedgerChange {
    pub scope: LedgerScope,
    /// The location and version of each entry that stops counting. Searches still show it.
    pub retired: Vec<(i64, u32)>,
    pub added: Vec<LedgerEntry>,
    /// `added` is left out, since the target's ledger will have those entries if the commit lands.
    pub is_abridged: bool,
}

/// How entries are looked up.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    Locations(&'a [i64]),
    Contents(&'a [i64]),
}

/// A file or an archive's entry, as a search of the ledger shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeliveredFile {
    pub job: String,
    /// From the data source's `rootPath`; an archive's entry is `archive!entry`.
    pub path: String,
    /// The size of the file, or of its archive, on the server.
    pub size: u64,
    /// The SHA-256 of its unpacked bytes. Null if they were not read.
    pub digest: Option<String>,
    pub run_id: Option<String>,
    pub data_date: Option<NaiveDate>,
    /// When it was loaded, skipped, refused or marked.
    pub loaded_at: Option<DateTime<Utc>>,
    pub records_written: u64,
    pub records_dirty: u64,
    pub outcome: FileOutcome,
}

/// What someone tells a job's ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LedgerOrder {
    pub task: LedgerTask,
    /// None stands for all the files that the job would read.
    pub paths: Option<Vec<String>>,
    pub data_date: Option<NaiveDate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LedgerTask {
    Mark,
    Forget,
}

impl LedgerOrder {
    /// Those of a manual run.
    pub fn dates(&self, job: &Job, now: DateTime<Utc>) -> RunDates {
        self.data_date.map_or_else(|| RunDates::scheduled(job, now), |date| RunDates::for_data_date(job, date, now))
    }
}

/// The files that were marked or forgotten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AmendedFiles {
    /// An archive counts once for each of its entries.
    pub count: u64,
    /// The first 1,000.
    pub items: Vec<DeliveredFile>,
}

impl From<Vec<LedgerEntry>> for AmendedFiles {
    fn from(entries: Vec<LedgerEntry>) -> Self {
        Self { count: entries.len() as u64, items: entries.into_iter().take(1000).map(Into::into).collect() }
    }
}

/// What a search of the ledger asks for.
#[derive(Clone, Debug, Default)]
pub struct FileSearch {
    pub job: Option<String>,
    /// Part of a path or, with `*` or `?`, a pattern for its end. Letter case doesn't count.
    pub name: Option<String>,
    pub digest: Option<String>,
}

impl FileSearch {
    /// `name` as a pattern for `LIKE … ESCAPE '\'` on a path.
    pub fn like_pattern(&self) -> Option<String> {
        let name = self.name.as_ref()?;
        let literal = name.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
        if !name.contains(['*', '?']) {
            return Some(format!("%{literal}%"));
        }
        let start = if name.starts_with(['/', '*']) { "" } else { "%/" };
        Some(format!("{start}{}", literal.replace('*', "%").replace('?', "_")))
    }
}

/// The number by which the entries with this digest are found. None if it isn't one.
pub fn content_key(digest: &str) -> Option<i64> {
    i64::from_str_radix(digest.get(..15)?, 16).ok().filter(|_| digest.len() == 64)
}

/// A file's path, or `archive!entry`.
pub fn member_path(path: &str, member: Option<&str>) -> String {
    member.map_or_else(|| path.to_owned(), |member| format!("{path}!{member}"))
}

impl LedgerEntry {
    pub fn full_path(&self) -> String {
        member_path(&self.path, self.member.as_deref())
    }

    pub fn digest(&self) -> Option<&str> {
        self.content.as_ref().map(|content| content.digest.as_str())
    }

    pub fn content_key(&self) -> Option<i64> {
        content_key(self.digest()?)
    }

    /// A text that no other entry has, and that sorts by time.
    pub fn recency(&self, scope: LedgerScope) -> String {
        let time = self.recorded_at.map_or(0, |time| time.timestamp_micros());
        format!("{time:017}{:016x}", scope.in_state ^ self.keys.location ^ self.keys.identity)
    }

    /// What [`LedgerChange::retired`] names it by.
    pub fn id(&self) -> (i64, u32) {
        (self.keys.location, self.keys.version)
    }

    /// Whether a listing shows the size and time that it had. With no time, only an entry with no digest is believed.
    pub fn is_listed_as(&self, file: &SourceFile) -> bool {
        let times = self.modified.zip(file.modified);
        self.size == file.size && times.map_or(self.content.is_none(), |(then, now)| then.agrees_with(now))
    }
}

impl From<LedgerEntry> for DeliveredFile {
    fn from(entry: LedgerEntry) -> Self {
        Self {
            path: entry.full_path(),
            job: entry.job,
            size: entry.size,
            digest: entry.content.map(|content| content.digest),
            run_id: entry.run_id,
            data_date: entry.data_date,
            loaded_at: entry.recorded_at,
            records_written: entry.records_written,
            records_dirty: entry.records_dirty,
            outcome: entry.outcome,
        }
    }
}

impl LedgerChange {
    pub fn new(scope: LedgerScope) -> Self {
        Self { scope, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.retired.is_empty() && self.added.is_empty()
    }

    pub fn abridged(&self) -> Self {
        Self { retired: self.retired.clone(), is_abridged: true, ..Self::new(self.scope) }
    }

    /// What is still needed once it has been made: the entries of the files that `afterLoad` is to take away.
    pub fn remainder(&self) -> Self {
        let added = self.added.iter().filter(|entry| entry.removal == Removal::Due).cloned().collect();
        Self { added, ..Self::new(self.scope) }
    }

    /// Puts `entry` in the place of the one with its location and version.
    pub fn rewrite(&mut self, entry: LedgerEntry) {
        self.retired.push(entry.id());
        self.added.push(entry);
    }
}
