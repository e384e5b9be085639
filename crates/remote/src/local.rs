//! A folder on this machine.
//!
//! Each request is one trip to a blocking thread. With local roots, every path is resolved through its links first,
//! and it is the resolved path that is checked and then used.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use longshore_model::limits::FOLDER_ENTRIES;
use longshore_model::paths::{file_name, parent};
use longshore_model::{DataSource, ErrorCode, Modified, Precision, Result};
use rustix::fs::{CWD, OFlags, RenameFlags, renameat_with};
use rustix::io::Errno;

use crate::file_system::{Change, Features, FileSystem, IfTaken, Reading, Wanted, Writing, check_folder_size};
use crate::{Entry, Kind, LocalRoots, Stat};

const WRITE_BACK_BYTES: u64 = 8 << 20;

#[derive(Clone)]
pub(crate) struct Local {
    root: Arc<Path>,
    local_roots: Option<Arc<LocalRoots>>,
}

impl Local {
    pub fn new(source: &DataSource, local_roots: Option<Arc<LocalRoots>>) -> Self {
        Self { root: Path::new(source.root_path()).into(), local_roots }
    }

    /// For a folder of Longshore's own.
    pub fn in_folder(folder: &Path) -> Self {
        Self { root: folder.into(), local_roots: None }
    }

    /// Where a path leads.
    fn target(&self, path: &str) -> io::Result<PathBuf> {
        let path = self.root.join(path.trim_start_matches('/'));
        match &self.local_roots {
            Some(local_roots) => local_roots.check(&path),
            None => Ok(path),
        }
    }

    fn is_private(&self, path: &Path) -> bool {
        let is_named = |local_roots: &LocalRoots| {
            local_roots.private.iter().any(|private| private.file_name() == path.file_name())
        };
        self.local_roots.as_deref().is_some_and(|local_roots| is_named(local_roots) && local_roots.check(path).is_err())
    }

    /// As [`Self::target`], but the last segment is not followed if it is a link.
    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        self.target(path)?;
        Ok(self.target(parent(path))?.join(file_name(path)))
    }

    async fn at<T: Send + 'static>(
        &self,
        path: &str,
        work: impl FnOnce(&Self, &str) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (local, path) = (self.clone(), path.to_owned());
        blocking(move || work(&local, &path)).await
    }
}

#[async_trait]
impl FileSystem for Local {
    fn features() -> Features {
        Features { transfers_per_connection: None, is_pipelined: false, may_omit_sizes: false, is_object_store: false }
    }

    async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        match self.at(path, |local, path| fs::metadata(local.target(path)?)).await {
            Ok(metadata) => Ok(Some(stat(&metadata))),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(failure(&format!("look at {path}"), ErrorCode::Connection)(error)),
        }
    }

    async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let listing = self.at(folder, |local, folder| {
            let mut entries = Vec::new();
            for entry in fs::read_dir(local.target(folder)?)?.take(FOLDER_ENTRIES + 1) {
                let entry = entry?;
                let name = entry.file_name();
                let (garbled, name) = (name.to_str().is_none(), name.to_string_lossy().into_owned());
                match entry.metadata() {
                    Ok(metadata) if !metadata.is_symlink() && local.is_private(&entry.path()) => {}
                    Ok(metadata) => entries.push(Entry { name, garbled, stat: stat(&metadata) }),
                    Err(error) if is_missing(&error) => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(entries)
        });
        let action = &format!("list {folder}");
        let entries = listing.await.map_err(failure(action, ErrorCode::Connection))?;
        check_folder_size(entries.len(), action).map(|()| entries)
    }

    async fn read(&self, path: &str, wanted: Wanted<'_>) -> Result<Box<dyn Reading>> {
        let Wanted { offset, buffer_bytes, .. } = wanted;
        let opened = self.at(path, move |local, path| {
            let mut file = File::open(local.target(path)?)?;
            file.seek(SeekFrom::Start(offset))?;
            Ok((read_chunk(&file, buffer_bytes)?, file))
        });
        let action = format!("read {path}");
        let (first, file) = opened.await.map_err(failure(&action, ErrorCode::Connection))?;
        Ok(Box::new(LocalReading { file: Some(Arc::new(file)), first: Some(first), chunk_bytes: buffer_bytes, action }))
    }

    async fn write(&self, path: &str, if_taken: IfTaken) -> Result<Box<dyn Writing>> {
        let opened = self.at(path, move |local, path| {
            let path = local.locate(path)?;
            let no_links = OFlags::NOFOLLOW.bits().cast_signed();
            let mut options = OpenOptions::new();
            options.write(true).create(true).truncate(true).create_new(if_taken == IfTaken::Refuse);
            Ok((options.custom_flags(no_links).open(&path)?, path))
        });
        let action = format!("write {path}");
        let (file, path) = opened.await.map_err(failure(&action, ErrorCode::Target))?;
        Ok(Box::new(LocalWriting { file: Arc::new(file), path, written: 0, action }))
    }

    async fn change(&self, change: Change<'_>) -> Result<()> {
        let changed = match change {
            Change::Rename { from, to, if_taken } => {
                let to = to.to_owned();
                self.at(from, move |local, from| rename(&local.locate(from)?, &local.locate(&to)?, if_taken)).await
            }
            Change::Remove(path) => self.at(path, |local, path| fs::remove_file(local.locate(path)?)).await,
            Change::MakeFolder(path) => self.at(path, |local, path| make_folder(&local.locate(path)?)).await,
            Change::RemoveFolder(path) => self.at(path, |local, path| fs::remove_dir(local.locate(path)?)).await,
        };
        changed.map_err(failure(&change.to_string(), ErrorCode::Target))
    }

    fn is_usable(&self) -> bool {
        true
    }
}

struct LocalReading {
    /// `None` once a short chunk has shown the end.
    file: Option<Arc<File>>,
    first: Option<Bytes>,
    chunk_bytes: usize,
    action: String,
}

#[async_trait]
impl Reading for LocalReading {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        let (Some(file), size) = (self.file.clone(), self.chunk_bytes) else { return Ok(None) };
        let chunk = match self.first.take() {
            Some(first) => first,
            None => {
                blocking(move || read_chunk(&file, size)).await.map_err(failure(&self.action, ErrorCode::Connection))?
            }
        };
        self.file.take_if(|_| chunk.len() < size);
        Ok(Some(chunk))
    }
}

struct LocalWriting {
    file: Arc<File>,
    path: PathBuf,
    written: u64,
    action: String,
}

#[async_trait]
impl Writing for LocalWriting {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let (file, before) = (self.file.clone(), self.written / WRITE_BACK_BYTES);
        self.written += bytes.len() as u64;
        let write_back = self.written / WRITE_BACK_BYTES > before;
        let written = blocking(move || {
            (&*file).write_all(&bytes)?;
            if write_back {
                start_write_back(&file);
            }
            Ok(())
        });
        written.await.map_err(failure(&self.action, ErrorCode::Target))
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        let Self { file, path, action, .. } = *self;
        let synced = blocking(move || file.sync_all().and_then(|()| sync_folder_of(&path)));
        synced.await.map_err(failure(&action, ErrorCode::Target))
    }
}

fn read_chunk(file: &File, size: usize) -> io::Result<Bytes> {
    let mut chunk = Vec::with_capacity(size);
    file.take(size as u64).read_to_end(&mut chunk)?;
    Ok(chunk.into())
}

/// Has the disk work while the file is still being written, so that the final sync is short. It is only a hint.
fn start_write_back(_file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed);
}

fn rename(from: &Path, to: &Path, if_taken: IfTaken) -> io::Result<()> {
    let flags = if if_taken == IfTaken::Refuse { RenameFlags::NOREPLACE } else { RenameFlags::empty() };
    match renameat_with(CWD, from, CWD, to, flags) {
        // Network file systems don't take the flag.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => fs::rename(from, to)?,
        renamed => renamed?,
    }
    sync_folder_of(to)?;
    if from.parent() == to.parent() { Ok(()) } else { sync_folder_of(from) }
}

fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    sync_folder_of(path)
}

fn sync_folder_of(path: &Path) -> io::Result<()> {
    match path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all()) {
        // A drop box can't be opened, and some network file systems don't sync folders.
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidInput) => Ok(()),
        synced => synced,
    }
}

fn stat(metadata: &Metadata) -> Stat {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link,
        _ => Kind::Special,
    };
    let modified = metadata.modified().ok().map(|at| Modified { at: at.into(), precision: Precision::Exact });
    Stat::new(kind, metadata.len(), modified)
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        || Errno::from_io_error(error) == Some(Errno::LOOP)
}

fn failure(action: &str, otherwise: ErrorCode) -> impl FnOnce(io::Error) -> longshore_model::Error {
    move |error| {
        let code = match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => ErrorCode::Permission,
            ErrorKind::InvalidInput | ErrorKind::InvalidFilename => ErrorCode::InvalidConfig,
            _ if is_missing(&error) && otherwise != ErrorCode::Target => ErrorCode::FileMissing,
            _ => otherwise,
        };
        code.because(format!("can't {action}: {error}"))
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
