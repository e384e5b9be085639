//! One attempt's output, from its first byte to the commit.
//!
//! While files are being read, nothing here may wait for a connection: the readers may hold them all, and release none
//! until their records are taken. So a load streams over a spare connection if there is one, and else spools until `seal`.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use longshore_engine::{CommitError, Load, crash_point};
use longshore_model::{Counts, DirtyRecord, Error, FileWriteMode, Result, paths};
use longshore_records::Batch;
use longshore_remote::Remote;
use uuid::Uuid;

use super::FileDestination;
use super::compressor::{CompressorThread, Packing};
use super::intent::{Intent, hidden_path};
use super::outlet::{Written, send_spool};
use super::output::Output;
use super::publish::{self, Publisher};

/// A cancel must take effect even on a stalled server. What is left is swept later.
const ABORT_TIMEOUT: Duration = Duration::from_millis(700);

/// A hidden name and the name that it got, which differs from the stored one if another run took that first.
pub type PublishedName = OnceLock<(String, String)>;

pub struct FileLoad {
    output: Arc<Output>,
    packing: Packing,
    publisher: Box<dyn Publisher>,
    published: Arc<PublishedName>,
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
    pub(super) async fn begin(destination: &FileDestination) -> Result<Self> {
        let output = destination.output.clone();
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
        Ok(Self {
            output,
            packing: destination.packing.clone(),
            publisher: publish::publisher(),
            published: destination.published.clone(),
            intent,
            spare,
            preamble: destination.preamble.clone(),
            compressor: None,
            has_touched: false,
        })
    }

    async fn compressor(&mut self) -> Result<&mut CompressorThread> {
        if let Some(compressor) = self.compressor.take() {
            return Ok(self.compressor.insert(compressor));
        }
        let spare = self.spare.take();
        if let Some(remote) = &spare {
            self.make_folders(remote).await?;
        }
        let outlet = spare.map(|remote| self.publisher.outlet(remote, &self.intent));
        let compressor = self.compressor.insert(CompressorThread::start(self.packing.clone(), outlet));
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
                let outlet = self.publisher.outlet(output.remote.clone(), &self.intent);
                send_spool(spool, outlet.open().await?).await
            }
        }
    }

    /// Adds the output's own name to an error, since the hidden one means nothing to a user.
    fn of_output(&self, error: Error) -> Error {
        let hidden = &self.intent.hidden;
        let path = &self.output.path;
        Error { message: error.message.replace(hidden, &format!("{path} (`writer.path`, as {hidden})")), ..error }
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
        let path = publish::commit(&*self.publisher, &self.output, &self.intent).await?;
        let _ = self.published.set((self.intent.hidden, path));
        Ok(())
    }

    async fn abort(self: Box<Self>) {
        let Self { output, intent, compressor, has_touched, spare, .. } = *self;
        drop(spare);
        let clear = async {
            if let Some(compressor) = compressor {
                compressor.stop().await;
            }
            if has_touched { publish::sweep(&output.remote, &intent).await } else { Ok(()) }
        };
        if !matches!(tokio::time::timeout(ABORT_TIMEOUT, clear).await, Ok(Ok(()))) {
            tracing::debug!("{} is left to be swept", intent.hidden);
        }
    }
}
