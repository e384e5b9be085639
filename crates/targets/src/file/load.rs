//! One attempt's output, from its first byte to the commit.
//!
//! While files are being read, nothing here may wait for a connection: the readers may hold them all, and release none
//! until their records are taken. So a load streams over a spare connection if there is one, and else spools until `seal`.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use longshore_engine::{CommitError, Load, crash_point};
use longshore_model::{Counts, DirtyRecord, Error, ErrorCode, FileWriteMode, Result, paths};
use longshore_records::Batch;
use longshore_remote::Remote;

use super::FileDestination;
use super::compressor::CompressorThread;
use super::intent::{Intent, Method};
use super::outlet::Written;
use super::output::Output;
use super::packing::Packing;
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
    compressor: Option<CompressorThread>,
    /// Whether the server may hold something of this load.
    has_touched: bool,
}

impl FileLoad {
    /// Leaves nothing that shows on the server: the intent isn't stored yet.
    pub(super) async fn begin(destination: &FileDestination) -> Result<Self> {
        let output = destination.output.clone();
        let mut intent = output.intent();
        let mut publisher = publish::publisher(&intent);
        let spare = output.spare_connection().await.map_err(|error| of_output(error, &output, &intent))?;
        if let Some(remote) = &spare {
            let probing = async {
                intent.new_folders = output.missing_folders(remote).await?;
                output.check_name(remote).await
            };
            probing.await.map_err(|error| of_output(error, &output, &intent))?;
        }
        publisher.begin(&output, &mut intent).await?;
        Ok(Self {
            output: output.clone(),
            packing: destination.packing.clone(),
            publisher,
            published: destination.published.clone(),
            intent,
            spare,
            compressor: None,
            has_touched: matches!(output.method, Method::Multipart(_)),
        })
    }

    /// None while there would be nothing to clear up or to resolve.
    pub(super) fn intent_to_store(&self) -> Option<&Intent> {
        let is_spooling = matches!(self.intent.method, Method::Direct | Method::Put) && self.intent.size.is_none();
        (!is_spooling).then_some(&self.intent)
    }

    async fn compressor(&mut self) -> Result<&mut CompressorThread> {
        if let Some(compressor) = self.compressor.take() {
            return Ok(self.compressor.insert(compressor));
        }
        let spare = self.spare.take();
        let outlet = spare.clone().and_then(|remote| self.publisher.outlet(remote, &self.intent));
        if let Some(remote) = spare.filter(|_| outlet.is_some()) {
            self.make_folders(&remote).await?;
        }
        Ok(self.compressor.insert(CompressorThread::start(self.packing.clone(), outlet)))
    }

    async fn make_folders(&mut self, remote: &Remote) -> Result<()> {
        self.has_touched = true;
        let made = remote.make_folders(paths::parent(&self.output.path)).await?;
        // Another file of a copy may be about to use them.
        if made.len() > self.intent.new_folders.len() && !self.intent.is_copy {
            self.intent.new_folders = made;
        }
        if paths::parent(&self.intent.hidden) != paths::parent(&self.output.path) {
            remote.make_folders(paths::parent(&self.intent.hidden)).await?;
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
                self.publisher.stage(&output, &self.intent, spool).await
            }
        }
    }
}

/// Adds the output's own name to an error, since the hidden one means nothing to a user, and what to do about a server
/// that may be a drop box.
fn of_output(error: Error, output: &Output, intent: &Intent) -> Error {
    let hidden = &intent.hidden;
    let message = error.message.replace(hidden, &format!("{} (`writer.path`, as {hidden})", output.path));
    let advice = match intent.method {
        _ if !matches!(error.code, ErrorCode::Permission | ErrorCode::Target) => "",
        Method::Hidden => "; if the server allows no dot names, listing or rename, set `writer.upload`",
        Method::Temporary(_) => "; if the server allows no such name or no rename, change `writer.upload`",
        Method::Multipart(_) | Method::Direct | Method::Put => "",
    };
    Error { message: message + advice, ..error }
}

#[async_trait]
impl Load for FileLoad {
    fn intent(&self) -> serde_json::Value {
        serde_json::json!(self.intent)
    }

    async fn write(&mut self, batch: Batch) -> Result<Vec<DirtyRecord>> {
        let written = async { self.compressor().await?.write(batch.into()).await }.await;
        written.map(|()| Vec::new()).map_err(|error| of_output(error, &self.output, &self.intent))
    }

    async fn seal(&mut self) -> Result<Vec<DirtyRecord>> {
        let output = self.output.clone();
        let size = self.finish_upload().await.map_err(|error| of_output(error, &self.output, &self.intent))?;
        crash_point("file-uploaded");
        match output.mode {
            FileWriteMode::Append => self.intent.path = self.publisher.choose_name(&output, &self.intent).await?,
            FileWriteMode::Overwrite => self.intent.old_files = output.old_files(&output.remote).await?,
            FileWriteMode::NonConflict | FileWriteMode::Replace => {}
        }
        self.intent.size = Some(size);
        Ok(Vec::new())
    }

    async fn commit(mut self: Box<Self>, _counts: Counts) -> Result<(), CommitError> {
        let path = match publish::commit(&mut *self.publisher, &self.output, &self.intent).await {
            Err(CommitError::Refused(error)) => Err(CommitError::Refused(of_output(error, &self.output, &self.intent))),
            outcome => outcome,
        }?;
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
