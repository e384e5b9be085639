//! One attempt's output, from its first byte to the rename.
//!
//! While files are being read, nothing here depends on getting a connection: the readers may hold them all, and can't let go
//! until their records are taken. A load streams over a spare connection if there is one, and else spools until `seal`.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use longshore_model::{Counts, DirtyRecord, Error, ErrorCode, FileWriteMode, Result, paths};
use longshore_records::Batch;
use longshore_remote::Remote;
use uuid::Uuid;

use super::Output;
use super::compressor::{CompressorThread, Outlet, Written};
use super::intent::{Intent, OldFile, hidden_path, is_unheard, withdrawn_path};
use super::lock::FolderLock;
use crate::{CommitError, Load, crash_point};

/// A cancel must take effect even on a stalled server. What is left is swept later.
const ABORT_PATIENCE: Duration = Duration::from_millis(700);
const LOGIN_PATIENCE: Duration = Duration::from_secs(3);
/// Names that other programs may take between our look and our rename, before `append` gives up.
const LOST_RACES: usize = 1000;

pub struct FileLoad {
    output: Arc<Output>,
    intent: Intent,
    /// A spare connection, until the compressor takes it.
    spare: Option<Remote>,
    preamble: Bytes,
    compressor: Option<CompressorThread>,
    /// Whether the server may hold something of this load.
    has_touched: bool,
}

impl FileLoad {
    /// Changes nothing on the server: the intent isn't stored yet.
    pub async fn begin(output: Arc<Output>, preamble: Bytes) -> Result<Self> {
        let folder = paths::parent(&output.path);
        let mut intent = Intent {
            hidden: hidden_path(folder, &Uuid::now_v7().simple().to_string()),
            path: output.path.clone(),
            size: None,
            replaces: matches!(output.mode, FileWriteMode::Overwrite | FileWriteMode::Replace),
            old_files: Vec::new(),
            marker: output.marker.clone(),
            new_folders: Vec::new(),
        };
        let spare = output.spare_connection().await?;
        if let Some(remote) = &spare {
            let mut folder = folder;
            while folder != "/" && remote.stat(folder).await?.is_none() {
                intent.new_folders.insert(0, folder.to_owned());
                folder = paths::parent(folder);
            }
            output.check_name(remote).await?;
        }
        Ok(Self { output, intent, spare, preamble, compressor: None, has_touched: false })
    }

    async fn compressor(&mut self) -> Result<&mut CompressorThread> {
        if let Some(compressor) = self.compressor.take() {
            return Ok(self.compressor.insert(compressor));
        }
        let spare = self.spare.take();
        if let Some(remote) = &spare {
            self.make_folders(remote).await?;
        }
        let outlet = spare.map(|remote| Outlet { remote, path: self.intent.hidden.clone() });
        let compressor = self.compressor.insert(CompressorThread::start(self.output.packing.clone(), outlet));
        compressor.write(self.preamble.clone()).await?;
        Ok(compressor)
    }

    async fn make_folders(&mut self, remote: &Remote) -> Result<()> {
        self.has_touched = true;
        let made = remote.make_folders(paths::parent(&self.output.path)).await?;
        if made.len() > self.intent.new_folders.len() {
            self.intent.new_folders = made;
        }
        Ok(())
    }

    /// Gives the hidden file's size, once it is whole.
    async fn finish_upload(&mut self) -> Result<u64> {
        let output = self.output.clone();
        match self.compressor().await?.finish().await? {
            Written::Uploaded(size) => Ok(size),
            Written::Spooled(spool) => {
                output.check_name(&output.remote).await?;
                self.make_folders(&output.remote).await?;
                output.packing.upload(spool, &output.remote, &self.intent.hidden).await
            }
        }
    }

    /// The hidden name means nothing to a user.
    fn of_output(&self, error: Error) -> Error {
        let (hidden, path) = (&self.intent.hidden, &self.output.path);
        Error { message: error.message.replace(hidden, &format!("{path} (`writer.path`, as {hidden})")), ..error }
    }

    /// Says whether the file has its final name. `append` moves on to the next one if another run was quicker.
    async fn rename(&self) -> Result<bool> {
        let (Output { remote, mode, .. }, Intent { hidden, path, replaces, .. }) = (&*self.output, &self.intent);
        if *replaces {
            return remote.rename(hidden, path).await.map(|()| true);
        }
        let _in_process = FolderLock::new(remote, hidden).acquire(&self.output.path).await?;
        crash_point("file-folder-locked");
        if self.output.goes_by_stem {
            self.output.check_name(remote).await?;
        }
        let mut path = path.clone();
        for _ in 0..LOST_RACES {
            if remote.rename_if_free(hidden, &path).await? {
                let _ = self.output.landed.set((hidden.clone(), path));
                return Ok(true);
            }
            if *mode == FileWriteMode::NonConflict {
                break;
            }
            path = self.output.free_name().await?;
        }
        Ok(false)
    }
}

#[async_trait]
impl Load for FileLoad {
    fn intent(&self) -> serde_json::Value {
        serde_json::json!(self.intent)
    }

    async fn write(&mut self, batch: Batch) -> Result<Vec<DirtyRecord>> {
        let written = async { self.compressor().await?.write(batch.bytes.into()).await }.await;
        written.map(|()| Vec::new()).map_err(|error| self.of_output(error))
    }

    async fn seal(&mut self) -> Result<Vec<DirtyRecord>> {
        let output = self.output.clone();
        let size = self.finish_upload().await.map_err(|error| self.of_output(error))?;
        crash_point("file-uploaded");
        match output.mode {
            FileWriteMode::Append => self.intent.path = output.free_name().await?,
            FileWriteMode::Overwrite => self.intent.old_files = output.old_files(&output.remote).await?,
            FileWriteMode::NonConflict | FileWriteMode::Replace => {}
        }
        self.intent.size = Some(size);
        Ok(Vec::new())
    }

    async fn commit(self: Box<Self>, _counts: Counts) -> Result<(), CommitError> {
        let remote = &self.output.remote;
        self.intent.hide_marker(remote).await.map_err(CommitError::Refused)?;
        crash_point("file-marker-hidden");
        match self.rename().await {
            Ok(true) => Ok(()),
            Ok(false) => Err(CommitError::Refused(taken(&self.output.path))),
            Err(error) if is_unheard(&error) => Err(CommitError::InDoubt(error)),
            Err(error) if matches!(remote.stat(&self.intent.hidden).await, Ok(Some(_))) => {
                Err(CommitError::Refused(error))
            }
            Err(_) if matches!(remote.stat(&withdrawn_path(&self.intent.hidden)).await, Ok(Some(_))) => {
                let message =
                    format!("this attempt was too slow to publish {}, and another took over", self.output.path);
                Err(CommitError::Refused(ErrorCode::Target.because(message)))
            }
            Err(error) => Err(CommitError::InDoubt(error)),
        }
    }

    async fn abort(self: Box<Self>) {
        let Self { output, intent, compressor, has_touched, spare, .. } = *self;
        drop(spare);
        let clear = async {
            if let Some(compressor) = compressor {
                compressor.stop().await;
            }
            if has_touched { intent.sweep(&output.remote).await } else { Ok(()) }
        };
        if !matches!(tokio::time::timeout(ABORT_PATIENCE, clear).await, Ok(Ok(()))) {
            tracing::debug!("{} is left to be swept", intent.hidden);
        }
    }
}

fn taken(path: &str) -> Error {
    ErrorCode::TargetConflict
        .because(format!("{path} already exists, and `writer.writeMode` does not allow replacing it"))
}

impl Output {
    /// A connection to stream over, unless holding it could keep a reader from getting one.
    async fn spare_connection(&self) -> Result<Option<Remote>> {
        let (target, source) = (self.remote.source(), self.source.source());
        if self.remote.is_local() {
            return Ok(Some(self.remote.clone()));
        }
        let is_source = target.host().eq_ignore_ascii_case(source.host()) && target.port() == source.port();
        if is_source || target.max_connections.is_some() {
            return Ok(None);
        }
        match tokio::time::timeout(LOGIN_PATIENCE, self.remote.reserve()).await {
            Ok(Err(error)) if !error.code.is_retryable() => Err(error),
            // The server may have a limit of its own, which other runs have reached.
            outcome => Ok(outcome.ok().and_then(Result::ok)),
        }
    }

    /// Fails early where the rename would.
    async fn check_name(&self, remote: &Remote) -> Result<()> {
        if self.mode == FileWriteMode::Append {
            return Ok(());
        }
        match remote.stat(&self.path).await? {
            Some(stat) if stat.is_folder() => {
                Err(ErrorCode::TargetConflict
                    .because(format!("{} is a folder; `writer.path` must name a file", self.path)))
            }
            Some(_) if self.mode == FileWriteMode::NonConflict => Err(taken(&self.path)),
            _ if self.mode == FileWriteMode::NonConflict && self.goes_by_stem => self.check_stem(remote).await,
            _ => Ok(()),
        }
    }

    async fn check_stem(&self, remote: &Remote) -> Result<()> {
        if remote.stat(paths::parent(&self.path)).await?.is_none() {
            return Ok(());
        }
        self.old_files(remote).await?.first().map_or(Ok(()), |old| Err(taken(&old.path)))
    }

    async fn free_name(&self) -> Result<String> {
        if self.remote.stat(&self.path).await?.is_none() {
            return Ok(self.path.clone());
        }
        // One listing saves a round trip for each earlier output. A drop box may give none.
        let listing = self.remote.list(paths::parent(&self.path)).await.unwrap_or_default();
        let listed: HashSet<&str> = listing.iter().map(|entry| entry.name.as_str()).collect();
        let mut number = 2;
        loop {
            let path = format!("{}__{number}{}", self.stem, &self.path[self.stem.len()..]);
            let is_marker = self.marker.as_ref() == Some(&path);
            if !is_marker && !listed.contains(paths::file_name(&path)) && self.remote.stat(&path).await?.is_none() {
                return Ok(path);
            }
            number += 1;
        }
    }

    async fn old_files(&self, remote: &Remote) -> Result<Vec<OldFile>> {
        let folder = paths::parent(&self.path);
        let files = remote.list(folder).await?.into_iter().filter(|entry| entry.stat.is_file() && !entry.garbled);
        let files = files.map(|entry| OldFile { path: paths::join(folder, &entry.name), size: entry.stat.size });
        let start = if self.goes_by_stem { &self.stem } else { &self.path };
        let is_old = |path: &String| path.starts_with(start) || paths::unnumbered(path).as_ref() == Some(&self.path);
        Ok(files.filter(|file| is_old(&file.path) && self.marker.as_ref() != Some(&file.path)).collect())
    }
}
