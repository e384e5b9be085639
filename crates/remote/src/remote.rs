//! A file source, as the rest of Longshore uses it.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use longshore_model::paths::{file_name, join, normalize, parent};
use longshore_model::{DataSource, ErrorCode, FolderEntry, Modified, Precision, Result, SourceFile, SourceType};

use crate::file_system::{Change, FileSystem};
use crate::kept::Kept;
use crate::local_roots::resolve;
use crate::names::rooted;
use crate::pool::{Lease, Pool, Share};
use crate::{Bucket, Download, Entry, Features, Kind, Stat};

/// Tries of a request that is safe to repeat, when its connection breaks.
const TRIES: usize = 3;
const PIPELINED_REQUESTS: usize = 32;

/// A handle on one source's pool. Paths are taken from its `rootPath`; one that leaves it is `invalidConfig`.
#[derive(Clone)]
pub struct Remote {
    pub(crate) pool: Arc<Pool>,
    pub(crate) reserved: Option<Arc<Lease>>,
    pub(crate) is_drop_box: bool,
    pub(crate) kept: Option<Arc<Kept>>,
}

/// What has become of a file since it was listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    Unchanged,
    Changed,
    Missing,
}

impl Remote {
    pub fn source(&self) -> &DataSource {
        &self.pool.source
    }

    pub fn features(&self) -> Features {
        self.pool.features
    }

    pub fn is_same_server(&self, other: &Self) -> bool {
        self.source().server_name() == other.source().server_name() && self.source().port() == other.source().port()
    }

    pub fn is_local(&self) -> bool {
        self.source().kind == SourceType::Local
    }

    /// Whether callers are waiting for a connection just now.
    pub fn lacks_connections(&self) -> bool {
        self.pool.has_waiters()
    }

    /// Waits for a connection and keeps it, or its permit if it breaks, for the handle returned and its clones. Their
    /// calls never wait for anyone else's, though on FTP they do wait for their own unfinished transfer.
    pub async fn reserve(&self) -> Result<Self> {
        Ok(Self { reserved: Some(self.lease(Share::Transfer).await?), ..self.clone() })
    }

    /// A handle for a server that may refuse to show what it holds. What it won't show counts as not there.
    pub fn as_drop_box(&self) -> Self {
        Self { is_drop_box: true, ..self.clone() }
    }

    /// Logs in, unless a connection is open already.
    pub async fn connect(&self) -> Result<()> {
        self.session().await.map(drop)
    }

    pub async fn bucket(&self) -> Result<Bucket> {
        let no_bucket = || ErrorCode::InvalidConfig.because(format!("`{}` is not an object store", self.source().name));
        self.session().await?.bucket().ok_or_else(no_bucket)
    }

    /// Equal for one file, whichever data source it is reached through.
    pub async fn place(&self, path: &str) -> Result<String> {
        let source = self.source();
        let path = join(source.root_path(), &rooted(path)?);
        if self.is_local() {
            let resolved = tokio::task::spawn_blocking(move || resolve(path.as_ref()).unwrap_or_else(|_| path.into()));
            let resolved = resolved.await.map_err(|error| ErrorCode::Internal.because(error.to_string()))?;
            return Ok(resolved.display().to_string());
        }
        let path = normalize(&path).unwrap_or(path);
        Ok(format!("{}@{}:{}{path}", source.username(), source.server_name(), source.port()))
    }

    /// Logs in, even with a password that was refused before, and lists `rootPath`.
    pub async fn test(&self) -> Result<()> {
        self.pool.clear_failure();
        match self.list("/").await {
            Err(error) if error.code == ErrorCode::FileMissing => Err(ErrorCode::InvalidConfig.because(format!(
                "the `rootPath` of `{}`, {}, is not a folder that this account can enter",
                self.source().name,
                self.source().root_path()
            ))),
            // A drop box may take files and show none.
            Err(error) if error.code == ErrorCode::Permission => self.stat("/").await?.map(drop).ok_or(error),
            listed => listed.map(drop),
        }
    }

    /// Follows links. `None` if nothing is there.
    pub async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        let path = &rooted(path)?;
        if let Some(kept) = &self.kept
            && let Some(stat) = kept.stat(path).await?
        {
            return Ok(Some(stat));
        }
        match self.repeating(|session| async move { session.stat(path).await }).await {
            Err(error) if self.is_drop_box && error.code == ErrorCode::Permission => Ok(None),
            stat => stat,
        }
    }

    /// As [`Self::stat`], for a file that is waited for: it fails with `permission` if its folder can't be entered.
    pub async fn stat_awaited(&self, path: &str) -> Result<Option<Stat>> {
        let stat = self.stat(path).await?;
        if stat.is_none() {
            self.check_access(parent(&rooted(path)?)).await?;
        }
        Ok(stat)
    }

    /// Fails with `permission` if `path` is, or lies in, a folder that may not be entered. On FTP [`Self::stat`] may
    /// find nothing there, so ask this before taking an input for missing. It can cost a listing.
    pub(crate) async fn check_access(&self, path: &str) -> Result<()> {
        let path = &rooted(path)?;
        self.repeating(|session| async move { session.check_access(path).await }).await
    }

    /// A folder's entries in byte order, or `fileMissing`. An FTP server may leave out names that start with `.`.
    pub async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let folder = &rooted(folder)?;
        let listed = self.repeating(|session| async move { session.list(folder).await }).await;
        let mut entries = match &self.kept {
            Some(kept) => kept.merge(folder, listed).await?,
            None => listed?,
        };
        entries.retain(|entry| !matches!(entry.name.as_str(), "" | "." | ".."));
        if let Some(entry) = entries.iter().find(|entry| entry.name.contains('/')) {
            let name = &entry.name;
            return Err(ErrorCode::Connection.because(format!("the listing of {folder} has a path for a name: {name}")));
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// A folder's entries for people to look at, with links shown as what they lead to.
    pub async fn browse(&self, folder: &str) -> Result<Vec<FolderEntry>> {
        let folder = &rooted(folder)?;
        let shown = |entry: Entry| async move {
            let path = join(folder, &entry.name);
            let target = if entry.stat.kind == Kind::Link { self.follow(&path).await? } else { None };
            let stat = target.unwrap_or(entry.stat);
            Ok(FolderEntry {
                name: entry.name,
                path,
                is_folder: stat.is_folder(),
                size: stat.is_file().then_some(stat.size),
                modified_at: stat.modified.map(|modified| modified.at),
            })
        };
        self.each(self.list(folder).await?.into_iter().map(shown).collect()).await
    }

    /// A whole file such as a marker or a checksum. `None` if it is missing; `badFile` if it is over `limit` bytes.
    pub async fn read_small(&self, path: &str, limit: usize) -> Result<Option<Bytes>> {
        let Some(stat) = self.stat(path).await?.filter(Stat::is_file) else { return Ok(None) };
        let base = parent(&rooted(path)?).to_owned();
        let mut file = SourceFile { base, path: rooted(path)?, size: stat.size, modified: stat.modified };
        self.fill_in_sizes(std::slice::from_mut(&mut file)).await?;
        if file.size > limit as u64 {
            return Err(ErrorCode::BadFile.because(format!("{path} has {} bytes; the limit is {limit}", file.size)));
        }
        Ok(Some(Download::new(self.clone(), file).read_to_end().await?))
    }

    /// Probes listed files again, and answers in their order.
    pub async fn states(&self, files: &[SourceFile]) -> Result<Vec<FileState>> {
        // A listing's time may be in the server's zone, so it is only compared with another listing's.
        let from_listing = |file: &SourceFile| file.modified.is_some_and(|time| time.precision != Precision::Exact);
        let mut listings = HashMap::new();
        for folder in files.iter().filter(|file| from_listing(file)).map(|file| parent(&file.path)) {
            if !listings.contains_key(folder) {
                listings.insert(folder, self.list_if_there(folder).await?);
            }
        }
        let listings = &listings;
        let mut probes = Vec::new();
        for file in files {
            let (folder, name) = (parent(&file.path), file_name(&file.path));
            let listed = listings.get(folder).filter(|_| from_listing(file)).and_then(|entries| {
                let found = entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()?;
                Some(entries[found].stat).filter(Stat::is_file)
            });
            probes.push(async move {
                let now = if listed.is_some() { listed } else { self.stat(&file.path).await? };
                let Some(Stat { size, modified, .. }) = now.filter(Stat::is_file) else {
                    return Ok(FileState::Missing);
                };
                let mut now = SourceFile { size, modified, ..file.clone() };
                if file.size > 0 {
                    self.fill_in_sizes(std::slice::from_mut(&mut now)).await?;
                }
                Ok(if file.is_same(&now) { FileState::Unchanged } else { FileState::Changed })
            });
        }
        self.each(probes).await
    }

    /// Removes a file. One that is already gone is not an error.
    pub async fn remove(&self, path: &str) -> Result<()> {
        let path = &rooted(path)?;
        match self.repeating(|session| async move { session.change(Change::Remove(path)).await }).await {
            Err(error) if is_link_fault(error.code) || self.stat(path).await?.is_some() => Err(error),
            _ => Ok(()),
        }
    }

    /// Makes a folder and those above it. Returns the ones that it made, outermost first.
    pub async fn make_folders(&self, folder: &str) -> Result<Vec<String>> {
        if self.features().is_object_store {
            return Ok(Vec::new());
        }
        let folder = rooted(folder)?;
        let mut missing = Vec::new();
        let mut next = folder.as_str();
        while next != "/" && !self.is_folder(next).await? {
            missing.push(next);
            next = parent(next);
        }
        let mut made = Vec::new();
        for folder in missing.into_iter().rev() {
            match self.change(Change::MakeFolder(folder)).await {
                Ok(()) => made.push(folder.to_owned()),
                Err(error) if is_link_fault(error.code) => return Err(error),
                Err(error) if !self.is_drop_box && !self.is_folder(folder).await? => return Err(error),
                Err(_) => {}
            }
        }
        Ok(made)
    }

    /// Makes one folder, in a folder that exists.
    pub async fn make_folder(&self, folder: &str) -> Result<()> {
        self.change(Change::MakeFolder(&rooted(folder)?)).await
    }

    /// Removes a folder, which must be empty.
    pub async fn remove_folder(&self, folder: &str) -> Result<()> {
        self.change(Change::RemoveFolder(&rooted(folder)?)).await
    }

    pub(crate) async fn change(&self, change: Change<'_>) -> Result<()> {
        // A namesake on the server would be a newer delivery, and must stay.
        if let (Some(kept), Change::Rename { from, to, .. }) = (&self.kept, change)
            && kept.has_file(from).await?
        {
            return kept.rename(from, to).await;
        }
        self.lease(Share::Request).await?.session().await?.change(change).await
    }

    pub(crate) async fn exact_time(&self, path: &str) -> Result<Option<Modified>> {
        self.repeating(|session| async move { session.exact_time(path).await }).await
    }

    pub(crate) async fn list_if_there(&self, folder: &str) -> Result<Vec<Entry>> {
        match self.list(folder).await {
            Err(error) if error.code == ErrorCode::FileMissing => Ok(Vec::new()),
            listed => listed,
        }
    }

    /// What a link leads to, if that is there and within reach.
    pub(crate) async fn follow(&self, link: &str) -> Result<Option<Stat>> {
        match self.stat(link).await {
            Err(error) if !is_link_fault(error.code) => Ok(None),
            followed => followed,
        }
    }

    /// Runs requests as many at a time as one connection serves, and keeps their order.
    pub(crate) async fn each<T>(&self, requests: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
        let at_once = if self.features().is_pipelined { PIPELINED_REQUESTS } else { 1 };
        stream::iter(requests).buffered(at_once).try_collect().await
    }

    async fn is_folder(&self, path: &str) -> Result<bool> {
        Ok(self.stat(path).await?.is_some_and(|stat| stat.is_folder()))
    }

    pub(crate) async fn lease(&self, share: Share) -> Result<Arc<Lease>> {
        match &self.reserved {
            Some(lease) => Ok(lease.clone()),
            None => Ok(Arc::new(self.pool.lease(share).await?)),
        }
    }

    /// The lease ends at once unless this handle is reserved.
    pub(crate) async fn session(&self) -> Result<Arc<dyn FileSystem>> {
        self.lease(Share::Request).await?.session().await
    }

    /// Makes a request that is safe to repeat if its connection breaks.
    pub(crate) async fn repeating<T, F>(&self, request: impl Fn(Arc<dyn FileSystem>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let lease = self.lease(Share::Request).await?;
        let mut tries = 0;
        loop {
            let session = lease.session().await?;
            tries += 1;
            match request(session.clone()).await {
                Err(error) if error.code == ErrorCode::Connection && !session.is_usable() && tries < TRIES => {}
                outcome => return outcome,
            }
        }
    }
}

/// Whether no answer came from the server, as opposed to an answer that refused one request.
pub fn is_link_fault(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::Connection | ErrorCode::Timeout | ErrorCode::Authentication | ErrorCode::HostKey)
}
