//! Carries a load's bytes through its compressor to the server or the spool, on a thread of its own, so that packing
//! and writing overlap with reading and stay off the async threads.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::mem;
use std::path::{Path, PathBuf};

use async_compression::tokio::write::{BzEncoder, GzipEncoder, ZstdEncoder};
use async_compression::{Level, zstd::CParameter};
use bytes::Bytes;
use chrono::{Datelike, NaiveDateTime, Timelike};
use longshore_model::{Compression, Error, ErrorCode, Result};
use longshore_remote::Upload;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::outlet::{Outlet, Written};

const QUEUED_BATCHES: usize = 2;
/// Smaller batches, as of many small files, are gathered: waking the thread for each would cost more than the write.
const MIN_SENT_BYTES: usize = 16 << 10;

/// How one output is packed.
#[derive(Clone)]
pub struct Packing {
    pub compression: Compression,
    pub entry_name: String,
    pub entry_time: NaiveDateTime,
    pub spool_dir: PathBuf,
}

/// Dropping it stops the thread.
pub struct CompressorThread {
    /// `None` ends the output.
    queue: mpsc::Sender<Option<Bytes>>,
    gathered: Vec<u8>,
    thread: Option<JoinHandle<Option<Result<Written>>>>,
    stop: DropGuard,
}

impl CompressorThread {
    /// With no outlet it spools. So does a zip, whose header is filled in last.
    pub fn start(packing: Packing, outlet: Option<Outlet>) -> Self {
        let (queue, batches) = mpsc::channel(QUEUED_BATCHES);
        let stop = CancellationToken::new();
        let work = stop.clone().run_until_cancelled_owned(write_packed(packing, outlet, batches));
        let thread = tokio::task::spawn_blocking(move || Handle::current().block_on(work));
        Self { queue, gathered: Vec::new(), thread: Some(thread), stop: stop.drop_guard() }
    }

    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        if self.gathered.len() + bytes.len() < MIN_SENT_BYTES {
            self.gathered.extend_from_slice(&bytes);
            return Ok(());
        }
        self.send_gathered().await?;
        self.send(bytes).await
    }

    async fn send_gathered(&mut self) -> Result<()> {
        let gathered = Bytes::from(mem::take(&mut self.gathered));
        self.send(gathered).await
    }

    async fn send(&mut self, bytes: Bytes) -> Result<()> {
        if bytes.is_empty() || self.queue.send(Some(bytes)).await.is_ok() {
            return Ok(());
        }
        Err(self.outcome().await.err().unwrap_or_else(stopped))
    }

    pub async fn finish(&mut self) -> Result<Written> {
        self.send_gathered().await?;
        // A thread that has failed takes nothing more, and its outcome says why.
        let _ = self.queue.send(None).await;
        self.outcome().await
    }

    /// Returns once the thread has let go of its connection.
    pub async fn stop(self) {
        drop(self.stop);
        if let Some(thread) = self.thread {
            let _ = thread.await;
        }
    }

    async fn outcome(&mut self) -> Result<Written> {
        let outcome = self.thread.as_mut().ok_or_else(stopped)?.await;
        self.thread = None;
        outcome.ok().flatten().unwrap_or_else(|| Err(stopped()))
    }
}

fn stopped() -> Error {
    ErrorCode::Internal.because("the thread that writes the output stopped unexpectedly")
}

async fn write_packed(
    packing: Packing,
    outlet: Option<Outlet>,
    mut batches: mpsc::Receiver<Option<Bytes>>,
) -> Result<Written> {
    let failed = |error| spool_error(&packing.spool_dir, error);
    let mut sink = match outlet {
        _ if packing.compression == Compression::Zip => Sink::Zip(Box::new(packing.zip().map_err(failed)?)),
        Some(outlet) => Sink::Upload(outlet.open().await?),
        None => Sink::Spool(packing.spool().map_err(failed)?),
    };
    let mut compressor = compressor(packing.compression);
    while let Some(bytes) = batches.recv().await.ok_or_else(stopped)? {
        let Some(compressor) = &mut compressor else {
            sink.write(bytes, failed).await?;
            continue;
        };
        compressor.write_all(&bytes).await.map_err(compressor_error)?;
        if !compressor.packed().is_empty() {
            sink.write(mem::take(compressor.packed()).into(), failed).await?;
        }
    }
    if let Some(mut compressor) = compressor {
        compressor.shutdown().await.map_err(compressor_error)?;
        sink.write(mem::take(compressor.packed()).into(), failed).await?;
    }
    let mut spool = match sink {
        Sink::Upload(upload) => return Ok(Written::Uploaded(upload.finish().await?)),
        Sink::Spool(file) => file,
        Sink::Zip(archive) => archive.finish().map_err(|error| failed(error.into()))?,
    };
    spool.rewind().map_err(failed)?;
    Ok(Written::Spooled(spool))
}

enum Sink {
    Upload(Upload),
    Spool(File),
    Zip(Box<ZipWriter<File>>),
}

impl Sink {
    async fn write(&mut self, bytes: Bytes, failed: impl Fn(io::Error) -> Error) -> Result<()> {
        match self {
            Self::Upload(upload) => upload.write(bytes).await,
            Self::Spool(file) => file.write_all(&bytes).map_err(failed),
            Self::Zip(archive) => archive.write_all(&bytes).map_err(failed),
        }
    }
}

impl Packing {
    fn spool(&self) -> io::Result<File> {
        std::fs::create_dir_all(&self.spool_dir)?;
        tempfile::tempfile_in(&self.spool_dir)
    }

    fn zip(&self) -> io::Result<ZipWriter<File>> {
        let at = self.entry_time;
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as u8);
        let time = zip::DateTime::from_date_and_time(at.year() as u16, month, day, hour, minute, second);
        // The size isn't known yet, and may pass 4 GiB.
        let options = SimpleFileOptions::default().large_file(true).last_modified_time(time.unwrap_or_default());
        let mut archive = ZipWriter::new(self.spool()?);
        archive.start_file(&self.entry_name, options)?;
        Ok(archive)
    }
}

fn spool_error(folder: &Path, error: io::Error) -> Error {
    ErrorCode::Internal.because(format!("can't spool the output in {}: {error}", folder.display()))
}

fn compressor_error(error: io::Error) -> Error {
    ErrorCode::Internal.because(format!("can't compress the output: {error}"))
}

trait Compressor: AsyncWrite + Send + Unpin {
    /// What it has given so far.
    fn packed(&mut self) -> &mut Vec<u8>;
}

macro_rules! compressors {
    ($($encoder:ident),*) => {$(
        impl Compressor for $encoder<Vec<u8>> {
            fn packed(&mut self) -> &mut Vec<u8> {
                self.get_mut()
            }
        }
    )*};
}
compressors!(GzipEncoder, BzEncoder, ZstdEncoder);

fn compressor(compression: Compression) -> Option<Box<dyn Compressor>> {
    match compression {
        Compression::Gzip => Some(Box::new(GzipEncoder::new(Vec::new()))),
        Compression::Bzip2 => Some(Box::new(BzEncoder::new(Vec::new()))),
        Compression::Zstd => {
            let checked = [CParameter::checksum_flag(true)];
            Some(Box::new(ZstdEncoder::with_quality_and_params(Vec::new(), Level::Default, &checked)))
        }
        Compression::Auto | Compression::None | Compression::Zip => None,
    }
}
