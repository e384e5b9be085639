//! Loading a run's dirty records again. The state database holds these types as JSON.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CommitScope, DirtyRecord, FileWriteMode, Job, RunDates, TableWriteMode, Writer, has_dates};

/// A dirty record, as it is to be loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct MendedRecord {
    /// As in the dirty record.
    pub file: String,
    /// As in the dirty record.
    pub line: u64,
    /// The whole record, in the file's format. By default the text that is stored.
    pub raw: Option<String>,
}

/// What a record can't be read without, apart from the job: the facts that its file's first lines gave.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileLayout {
    /// Where the records are not as the job's `fileFormat` would have them, but were made text: `excel` or `parquet`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows_of: Option<crate::ReaderFormat>,
    /// The header, or else the first record.
    pub first_text: Arc<str>,
    pub first_line: u64,
    pub has_header: bool,
    pub delimiter: String,
    /// The fields of the first sound record.
    pub usual_width: Option<usize>,
    /// Where a number first showed that the file has decimal commas.
    pub decimal_comma_line: Option<u64>,
}

/// The records of one file that a replay loads, in order of line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayFile {
    pub path: String,
    pub layout: Option<FileLayout>,
    pub records: Vec<ReplayRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayRecord {
    /// Its position among the dirty records of the run that set it aside.
    pub number: i64,
    pub line: u64,
    pub raw: String,
}

impl ReplayFile {
    /// The numbers of the records that a replay has landed, if it found `dirty` dirty again.
    pub fn landed(&self, dirty: &[DirtyRecord]) -> Vec<i64> {
        let mut by_line: HashMap<u64, Vec<&DirtyRecord>> = HashMap::new();
        for record in dirty.iter().filter(|record| record.file == self.path) {
            by_line.entry(record.line).or_default().push(record);
        }
        let mut landed = Vec::new();
        for records in self.records.chunk_by(|a, b| a.line == b.line) {
            let mut dirty = by_line.remove(&records[0].line).unwrap_or_default();
            if dirty.len() >= records.len() {
                continue;
            }
            // Records that share a line are told apart by their text.
            for record in records {
                let is_it =
                    |it: &&DirtyRecord| it.raw == record.raw || it.is_truncated() && record.raw.starts_with(&it.raw);
                match dirty.iter().position(is_it) {
                    Some(position) => drop(dirty.swap_remove(position)),
                    None => landed.push(record.number),
                }
            }
        }
        landed
    }
}

impl Job {
    /// The job as a replay runs it: it adds its records in one commit, removes nothing, and lets any stay dirty.
    pub fn for_replay(mut self) -> Self {
        match &mut self.writer {
            Writer::Table(table) => {
                table.setup_sql.clear();
                table.pre_sql.clear();
                table.commit = CommitScope::Run;
                if table.write_mode == TableWriteMode::Overwrite {
                    table.write_mode = TableWriteMode::Append;
                }
            }
            Writer::File(file) => file.write_mode = FileWriteMode::Append,
        }
        self.reader.reconcile = None;
        self.limits.dirty_records = Some(u64::MAX);
        self
    }

    /// Whether the table is emptied for each load and then copied elsewhere. A replay would copy all its rows again.
    pub fn copies_from_staging(&self) -> bool {
        let Writer::Table(writer) = &self.writer else { return false };
        let table = writer.table.rsplit('.').next().unwrap_or_default().to_lowercase();
        let copies = |statement: &String| {
            let statement = statement.to_lowercase();
            let selected = statement.split_once("insert").and_then(|(_, rest)| rest.split_once("select"));
            selected.is_some_and(|(_, rest)| rest.contains(&table))
        };
        self.writer.erases() && writer.post_sql.iter().any(copies)
    }

    /// Whether each data date's rows may lie apart, so that a file of the same name on another date replaces none.
    pub fn keeps_dates_apart(&self) -> bool {
        match &self.writer {
            Writer::Table(writer) => has_dates(&writer.table) || writer.pre_sql.iter().any(|text| has_dates(text)),
            Writer::File(writer) => has_dates(&writer.path),
        }
    }

    /// Whether a run of the dates `later` removes what one of the dates `earlier` has written.
    pub fn erases_rows_of(&self, earlier: RunDates, later: RunDates) -> bool {
        let erased_by = |dates| match self.with_dates(dates).writer {
            Writer::Table(table) if table.write_mode == TableWriteMode::Overwrite => (table.table, Vec::new()),
            Writer::Table(table) => (table.table, table.pre_sql),
            Writer::File(file) => (file.path, Vec::new()),
        };
        self.writer.erases() && erased_by(earlier) == erased_by(later)
    }
}
