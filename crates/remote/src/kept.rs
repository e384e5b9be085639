//! The copies that are kept of a `readOnce` server's files, from their download until they have landed.
//!
//! They lie in a local folder under their own paths and times, and a [`Remote`] shows them as if they were still on the
//! server. So listing, waiting, previewing and loading need to know nothing of them.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use chrono::Utc;
use longshore_model::{DataSource, Error, ErrorCode, Result, SourceFile, paths};
use tokio::io::AsyncWriteExt;

use crate::file_system::{Change, FileSystem, IfTaken, Reading, Wanted};
use crate::local::Local;
use crate::names::rooted;
use crate::{CHUNK_BYTES, Entry, Remote, Stat, is_link_fault};

pub(crate) struct Kept {
    /// Holds `files`, and beside it the downloads that are not whole.
    home: PathBuf,
    files: Local,
}

impl Remote {
    /// If the source has `readOnce`: a handle that saves each file under `spool_dir` before it hands out a byte.
    pub fn keeping_downloads(self, spool_dir: &Path) -> Self {
        let source = self.source();
        let kept = (source.read_once == Some(true)).then(|| Arc::new(Kept::new(source, spool_dir)));
        Self { kept, ..self }
    }

    pub fn keeps_downloads(&self) -> bool {
        self.kept.is_some()
    }

    /// Drops the copies of a file and of its `companions`, unless a newer file of that name has been kept since.
    pub async fn release(&self, file: &SourceFile, companions: &[String]) -> Result<()> {
        let Some(kept) = &self.kept else { return Ok(()) };
        let is_newer = |Stat { size, modified, .. }| !file.is_same(&SourceFile { size, modified, ..file.clone() });
        if kept.stat(&file.path).await?.is_some_and(is_newer) {
            return Ok(());
        }
        // The file goes last, so that a checksum never outlives it and vouches for the next one.
        for path in companions.iter().chain([&file.path]) {
            kept.remove(&rooted(path)?).await?;
        }
        Ok(())
    }
}

impl Kept {
    /// The folder goes by the mailbox and not by the data source's name, which may change.
    fn new(source: &DataSource, spool_dir: &Path) -> Self {
        let mailbox =
            format!("{}@{}:{}/{}", source.username(), source.server_name(), source.port(), source.root_path());
        let id = hex::encode(&digest(&SHA256, mailbox.trim_end_matches('/').as_bytes()).as_ref()[..8]);
        let home = spool_dir.join("read-once").join(id);
        Self { files: Local::in_folder(&home.join("files")), home }
    }

    pub async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.files.stat(path).await
    }

    pub async fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.stat(path).await?.is_some_and(|stat| stat.is_file()))
    }

    /// The server's listing of a folder, with the kept files in place of any namesakes.
    pub async fn merge(&self, folder: &str, listed: Result<Vec<Entry>>) -> Result<Vec<Entry>> {
        let mut kept = match self.files.list(folder).await {
            Err(error) if error.code == ErrorCode::FileMissing => return listed,
            kept => kept?,
        };
        let listed = match listed {
            Err(error) if error.code == ErrorCode::FileMissing => Vec::new(),
            listed => listed?,
        };
        kept.extend(listed);
        kept.sort_by(|a, b| a.name.cmp(&b.name));
        kept.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(kept)
    }

    pub async fn read(&self, path: &str, wanted: Wanted<'_>) -> Result<Box<dyn Reading>> {
        self.files.read(path, wanted).await
    }

    pub async fn rename(&self, from: &str, to: &str) -> Result<()> {
        create_private_folder(&self.location(paths::parent(to))).map_err(|error| self.unusable(error))?;
        self.files.change(Change::Rename { from, to, if_taken: IfTaken::Replace }).await
    }

    async fn remove(&self, path: &str) -> Result<()> {
        if self.has_file(path).await? {
            self.files.change(Change::Remove(path)).await?;
        }
        let mut folder = paths::parent(path);
        while folder != "/" && self.files.change(Change::RemoveFolder(folder)).await.is_ok() {
            folder = paths::parent(folder);
        }
        Ok(())
    }

    /// Downloads the file unless it is kept already. That goes on even if the caller is cancelled, since the server may
    /// count the file as delivered by then.
    pub async fn fetch(self: &Arc<Self>, remote: &Remote, file: &SourceFile) -> Result<()> {
        let file = SourceFile { path: rooted(&file.path)?, ..file.clone() };
        if self.has_file(&file.path).await? {
            return Ok(());
        }
        let download = tokio::spawn(self.clone().download(Remote { kept: None, ..remote.clone() }, file));
        download.await.map_err(|error| ErrorCode::Internal.because(error.to_string()))?
    }

    async fn download(self: Arc<Self>, server: Remote, file: SourceFile) -> Result<()> {
        let SourceFile { path, size, .. } = &file;
        let partial =
            self.home.join(format!("{}-{}.partial", Utc::now().format("%Y%m%dT%H%M%S%.9f"), std::process::id()));
        // A spool that can't be written must show before the server gives the file up.
        create_private_folder(&self.home).and_then(|()| File::create_new(&partial)).map_err(|it| self.unusable(it))?;
        let saved = server.repeating(|session| self.save(session, &file, &partial)).await;
        let length = fs::metadata(&partial).map_err(|error| self.unusable(error))?.len();
        if saved.is_ok() && (length == *size || *size == 0) {
            return self.keep(partial, file).await;
        }
        let is_still_there = matches!(server.stat(path).await, Ok(Some(_)));
        if is_still_there || length == 0 {
            fs::remove_file(&partial).ok();
            let changed =
                || ErrorCode::FileChanged.because(format!("{path} was listed with {size} bytes, but {length} came"));
            return Err(saved.err().unwrap_or_else(changed));
        }
        if length == *size || (saved.is_ok() && length > *size) {
            return self.keep(partial, file).await;
        }
        let code = saved.err().map(|error| error.code).filter(|&code| is_link_fault(code));
        let message = format!(
            "only {length} of the {size} bytes of {path} came, and the server may have removed it; they are in {}",
            partial.display()
        );
        Err(code
            .unwrap_or(ErrorCode::BadFile)
            .because(message)
            .with_hint("If it is gone, ask the sender for it again."))
    }

    async fn save(&self, session: Arc<dyn FileSystem>, file: &SourceFile, partial: &Path) -> Result<()> {
        let size = if file.size == 0 { i64::MAX as u64 } else { file.size };
        let wanted = Wanted { offset: 0, size, buffer_bytes: 8 * CHUNK_BYTES, version: None };
        let mut reading = session.read(&file.path, wanted).await?;
        let mut out = tokio::fs::File::create(partial).await.map_err(|error| self.unusable(error))?;
        while let Some(chunk) = reading.next().await? {
            out.write_all(&chunk).await.map_err(|error| self.unusable(error))?;
            out.flush().await.map_err(|error| self.unusable(error))?;
        }
        Ok(())
    }

    /// Gives a whole download its name and its listed time, durably.
    async fn keep(self: &Arc<Self>, partial: PathBuf, file: SourceFile) -> Result<()> {
        let kept = self.clone();
        let keeping = tokio::task::spawn_blocking(move || {
            let content = File::options().write(true).open(&partial)?;
            file.modified.iter().try_for_each(|modified| content.set_modified(modified.at.into()))?;
            content.sync_all()?;
            let folder = kept.location(paths::parent(&file.path));
            let rename =
                || create_private_folder(&folder).and_then(|()| fs::rename(&partial, kept.location(&file.path)));
            // Another run may remove the folder while it is empty.
            rename().or_else(|_| rename())?;
            let spool_dir = kept.home.ancestors().nth(2).unwrap_or(&kept.home);
            let mut folders = folder.ancestors().take_while(|folder| folder.starts_with(spool_dir));
            folders.try_for_each(|folder| File::open(folder)?.sync_all())
        });
        keeping.await.map_err(io::Error::other).flatten().map_err(|error| self.unusable(error))
    }

    fn location(&self, path: &str) -> PathBuf {
        self.home.join("files").join(path.trim_start_matches('/'))
    }

    fn unusable(&self, error: io::Error) -> Error {
        let message = format!("can't keep a `readOnce` file in {}: {error}", self.home.display());
        ErrorCode::Internal.because(message).with_hint("Make room in the data folder, and let this user write to it.")
    }
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
