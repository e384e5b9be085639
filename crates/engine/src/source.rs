//! The seam between the engine and every source.
//!
//! A [`Source`] lives for one attempt, and lists what there is to load as files: things with a path, which the ledger
//! remembers. For those that are to be read it gives a [`Feed`]. Each [`Channel`] of the feed is one connection, which
//! takes files from a shared queue and reads each as blocks.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{CommitScope, Error, ErrorCode, Outcome, Partitioning, Reader, Result, RunFile, SourceFile};
use longshore_records::{Block, Schema, TableColumns};

use crate::{FileQueue, Fingerprints, LargeRecordPermit, LargeRecordRoom, Meters};

/// Where one run's records come from. The defaults suit a source whose files never change and are never removed.
#[async_trait]
pub trait Source: Send + Sync {
    /// What a file's path follows in the ledger. It is stored, so it must stay the same from release to release.
    async fn root(&self) -> Result<String>;

    /// Refuses keys that could lose a file, before anything is read.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Whether callers, of any run, are waiting for a connection to it just now.
    fn lacks_connections(&self) -> bool {
        false
    }

    /// Checks once whether the sender has finished. If not, this is how the attempt ends.
    async fn wait(&self) -> Result<Option<Outcome>> {
        Ok(None)
    }

    async fn list(&self) -> Result<Listing>;

    /// The file at a path that a person has named.
    async fn find(&self, path: &str) -> Result<Option<SourceFile>> {
        Ok(self.list().await?.files.into_iter().find(|file| file.path == path))
    }

    /// With `successMarker.perFile`: whether each file has its marker, and had all its bytes when it was listed.
    async fn have_markers(&self, files: &[SourceFile]) -> Result<Vec<bool>> {
        Ok(vec![true; files.len()])
    }

    /// Those that were written so lately that their sender may still be at it.
    async fn recently_written(&self, _files: Vec<SourceFile>) -> Result<Vec<SourceFile>> {
        Ok(Vec::new())
    }

    /// Those that are gone, or no longer as they were listed.
    async fn changed(&self, _files: &[SourceFile]) -> Result<Vec<SourceFile>> {
        Ok(Vec::new())
    }

    /// Holds no connection once it has returned.
    async fn feed(&self, request: FeedRequest<'_>) -> Result<Box<dyn Feed>>;

    /// Drops whatever it has kept of files whose bytes are in the target. It may be called again.
    async fn release(&self, _files: &[SourceFile]) -> Result<()> {
        Ok(())
    }

    /// Moves or deletes files as that key of the reader says. A file that stays is no error.
    async fn take_away(&self, _files: &[SourceFile], _key: Disposal) -> Removed {
        Removed::default()
    }
}

#[derive(Default)]
pub struct Listing {
    /// In byte order of path.
    pub files: Vec<SourceFile>,
    /// The paths that the reader names outright, and that don't exist.
    pub missing: Vec<String>,
    /// Warnings about what was left out.
    pub notes: Vec<String>,
}

impl Listing {
    /// The error of a run that needs more than this.
    pub fn lack(&self, reader: &Reader) -> Error {
        let source = &reader.data_source;
        let mut message = match self.missing.as_slice() {
            [] => format!("no file on `{source}` matches {} (`reader.path`)", reader.path.join(", ")),
            missing => format!("there is no {} on `{source}` (`reader.path`)", missing.join(", ")),
        };
        if self.missing.is_empty() && (reader.include.is_some() || reader.exclude.is_some()) {
            message += " and passes `include` and `exclude`";
        }
        for note in self.notes.iter().take(3) {
            message += &format!("; {note}");
        }
        ErrorCode::NoFiles.because(message)
    }
}

/// The reader's keys that take files away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposal {
    AfterLoad,
    OnBadFile,
}

#[derive(Default)]
pub struct Removed {
    pub gone: Vec<SourceFile>,
    /// Why the others stayed.
    pub warning: Option<String>,
}

pub struct FeedRequest<'a> {
    pub purpose: Purpose,
    pub files: &'a [SourceFile],
    /// The most that will be open at once.
    pub channels: usize,
    pub meters: Meters,
    /// Where each file's digest is kept, and where the ledger says which of its records are not new.
    pub fingerprints: Arc<Fingerprints>,
    /// For one part of a run: the columns that another process has learnt.
    pub partitioning: Option<&'a Partitioning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only a load checks what the sender declares.
    Load(CommitScope),
    /// To compare files with the ledger.
    Digest,
    /// Only the first records are wanted.
    Preview,
}

/// What the channels that read some files share.
#[async_trait]
pub trait Feed: Send + Sync {
    /// The memory that one channel needs to read any of the files.
    fn working_set(&self) -> usize;

    /// The most memory that the records of one file could fill.
    fn max_file_bytes(&self) -> usize {
        usize::MAX
    }

    /// Waits for a connection, and takes no file from the queue before it has one.
    async fn open_channel(&self, queue: Arc<FileQueue>) -> Result<Box<dyn Channel>>;

    /// Once a load's files are all read: checks what the sender declares of them together.
    fn reconcile(&self, _records_read: u64) -> Result<()> {
        Ok(())
    }

    /// What a person should know of a load that has these files and entries.
    fn warning(&self, _files: &[RunFile]) -> Option<String> {
        None
    }
}

/// Reads one file after another over one connection.
#[async_trait]
pub trait Channel: Send {
    /// Called on a feed's first channel, before any other opens. It may read ahead to learn the columns, and gives
    /// none if only the files could name them and all are empty.
    async fn learn_columns(&mut self, table: Option<TableColumns>) -> Result<Option<LearntColumns>>;

    /// Finish or drop each reader before asking for the next.
    fn next_file(&mut self) -> Option<Box<dyn BlockReader>>;

    /// One of this channel's files, from its start once more.
    fn reopen(&self, file: &SourceFile) -> Box<dyn BlockReader>;

    /// The source on this channel's connection, for use between its files.
    fn source(&self) -> Arc<dyn Source>;
}

pub struct LearntColumns {
    pub schema: Arc<Schema>,
    /// For `index` columns: the first file's header, whose order the others must have.
    pub first_header: Option<Vec<String>>,
}

/// One file's records.
#[async_trait]
pub trait BlockReader: Send {
    fn file(&self) -> &SourceFile;

    /// The next block, or None once the file is known to be whole and its fingerprints are kept. A reader enters
    /// `room` before it holds more of one record than its working set allows.
    async fn next(&mut self, room: &LargeRecordRoom) -> Result<Option<ReadBlock>>;

    /// At the end: an archive's entries, the skipped ones too, or else the file itself.
    fn take_entries(&mut self) -> Vec<RunFile>;
}

pub struct ReadBlock {
    pub block: Box<dyn Block>,
    pub large_record: Option<LargeRecordPermit>,
}

pub(crate) fn is_of_content(error: &Error) -> bool {
    use ErrorCode::{AlreadyLoaded, BadFile, DirtyLimit, DuplicateFile, FileRevised, Reconcile};
    matches!(error.code, BadFile | DirtyLimit | Reconcile | AlreadyLoaded | FileRevised | DuplicateFile)
}

/// Whether the other files may well load.
pub fn is_of_one_file(error: &Error) -> bool {
    let is_unreadable = matches!(error.code, ErrorCode::FileMissing | ErrorCode::FileChanged | ErrorCode::Permission);
    is_of_content(error) || (is_unreadable && error.data_source.is_none())
}
