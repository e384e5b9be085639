//! What a back end provides: one session with one server.
//!
//! Back ends stay plain. Retries, resuming, size checks and matching are written once, above this trait. Paths start
//! with `/` at the source's `rootPath` and are already normalised.

use async_trait::async_trait;
use bytes::Bytes;
use longshore_model::limits::FOLDER_ENTRIES;
use longshore_model::{ErrorCode, Modified, Result};

use crate::Bucket;

/// The size that back ends aim at for each piece of a download.
pub const CHUNK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// Only listings show links: `stat` follows them.
    Link,
    /// A pipe, socket or device.
    Special,
    /// Listed with no type or no size. A back end finds out before it returns the entry.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<Modified>,
    /// Equal for two names of one thing. Only FTP gives it, whose servers may list a link as the folder it leads to.
    pub identity: Option<u64>,
}

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// The name is not valid in the source's `fileNameEncoding`, so `name` can be shown but not opened.
    pub garbled: bool,
    pub stat: Stat,
}

/// The part of a file that a download wants.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted<'a> {
    pub offset: u64,
    /// The listed size. A back end reads past it, so that a file which grew is noticed.
    pub size: u64,
    /// The most bytes to fetch ahead of the caller.
    pub buffer_bytes: usize,
    /// When resuming: the [`Reading::version`] that the bytes so far came from.
    pub version: Option<&'a str>,
}

/// What a write or a rename does if its name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfTaken {
    Replace,
    Refuse,
}

/// What a back end can do. The code above the trait goes by this, and not by the source's type.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// How many transfers one connection carries at once. `None` if there are no connections to run out of.
    pub transfers_per_connection: Option<usize>,
    /// Whether many requests should be in flight at once, to hide their round trips.
    pub is_pipelined: bool,
    /// Whether a size of 0 may mean that the server gave none.
    pub may_omit_sizes: bool,
    /// It has no folders of its own and no atomic rename, and an upload shows only once it is whole.
    pub is_object_store: bool,
}

/// Any future here may be dropped at any moment. If that leaves the session's state unknown, it stops being usable.
#[async_trait]
pub(crate) trait FileSystem: Send + Sync {
    fn features() -> Features
    where
        Self: Sized;
    /// Follows links. `None` if nothing is there.
    async fn stat(&self, path: &str) -> Result<Option<Stat>>;
    /// Fails with `fileMissing` if the folder isn't there.
    async fn list(&self, folder: &str) -> Result<Vec<Entry>>;
    async fn read(&self, path: &str, wanted: Wanted<'_>) -> Result<Box<dyn Reading>>;
    /// Creates or empties a file. `if_taken` is followed as far as the protocol can say it.
    async fn write(&self, path: &str, if_taken: IfTaken) -> Result<Box<dyn Writing>>;
    async fn change(&self, change: Change<'_>) -> Result<()>;
    /// A better time than the listing gave, where the server has one.
    async fn exact_time(&self, _path: &str) -> Result<Option<Modified>> {
        Ok(None)
    }
    /// Fails with `permission` if `path` is, or lies in, a folder that may not be entered. Only a back end whose `stat`
    /// can't tell that from a missing one needs this.
    async fn check_access(&self, _path: &str) -> Result<()> {
        Ok(())
    }
    /// Given by those whose features say `is_object_store`.
    fn bucket(&self) -> Option<Bucket> {
        None
    }
    fn is_usable(&self) -> bool;
}

/// A change to names. Servers word their refusals too loosely to act on, so callers `stat` the names afterwards.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change<'a> {
    /// `if_taken` is followed as far as the protocol can say it.
    Rename {
        from: &'a str,
        to: &'a str,
        if_taken: IfTaken,
    },
    Remove(&'a str),
    MakeFolder(&'a str),
    RemoveFolder(&'a str),
}

#[async_trait]
pub(crate) trait Reading: Send + Sync {
    /// `None` once the server has confirmed the end.
    async fn next(&mut self) -> Result<Option<Bytes>>;
    /// Changes whenever the file does, if the server has such a thing.
    fn version(&self) -> Option<&str> {
        None
    }
}

#[async_trait]
pub(crate) trait Writing: Send + Sync {
    async fn write(&mut self, bytes: Bytes) -> Result<()>;
    /// Returns once the server has confirmed every byte.
    async fn finish(self: Box<Self>) -> Result<()>;
}

/// Stops a listing that has grown past the limit.
pub(crate) fn check_folder_size(entries: usize, action: &str) -> Result<()> {
    if entries <= FOLDER_ENTRIES {
        return Ok(());
    }
    Err(ErrorCode::InvalidConfig
        .because(format!("can't {action}: it has more than {FOLDER_ENTRIES} entries, which is the limit"))
        .with_hint("Move old files out of the folder, or name each file in `path`."))
}

impl Stat {
    pub(crate) fn new(kind: Kind, size: u64, modified: Option<Modified>) -> Self {
        Self { kind, size, modified, identity: None }
    }

    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}

impl std::fmt::Display for Change<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rename { from, to, .. } => write!(formatter, "rename {from} to {to}"),
            Self::Remove(path) => write!(formatter, "remove {path}"),
            Self::MakeFolder(path) => write!(formatter, "make the folder {path}"),
            Self::RemoveFolder(path) => write!(formatter, "remove the folder {path}"),
        }
    }
}
