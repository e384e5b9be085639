//! The server or the spool, as something that blocking code can write to.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::mem;
use std::path::{Path, PathBuf};

use longshore_formats::Sink;
use longshore_model::{Error, ErrorCode, Result};
use longshore_remote::Upload;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::outlet::{Outlet, Written};

/// Smaller writes are gathered, up to the second size.
const MIN_SENT_BYTES: usize = 16 << 10;
const MAX_GATHERED_BYTES: usize = 256 << 10;

/// Lets any thread wait for the runtime's work, until the load is stopped.
#[derive(Clone)]
pub struct Blocking {
    runtime: Handle,
    stop: CancellationToken,
}

impl Blocking {
    pub fn until(stop: CancellationToken) -> Self {
        Self { runtime: Handle::current(), stop }
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> io::Result<T> {
        let outcome = self.runtime.block_on(self.stop.run_until_cancelled(work));
        outcome.unwrap_or_else(|| Err(stopped())).map_err(io::Error::other)
    }
}

pub fn stopped() -> Error {
    ErrorCode::Internal.because("the thread that writes the output stopped unexpectedly")
}

/// A file of this machine that has no name.
pub struct Spool {
    file: File,
    folder: PathBuf,
    blocking: Blocking,
}

impl Spool {
    pub fn new(folder: &Path, blocking: &Blocking) -> io::Result<Self> {
        let file = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        let file = file.map_err(|error| spool_error(folder, error))?;
        Ok(Self { file, folder: folder.to_owned(), blocking: blocking.clone() })
    }

    pub fn rewound(mut self) -> io::Result<File> {
        self.rewind()?;
        Ok(self.file)
    }
}

fn spool_error(folder: &Path, error: io::Error) -> io::Error {
    io::Error::other(ErrorCode::Internal.because(format!("can't spool the output in {}: {error}", folder.display())))
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Smaller writes pass, so that a zip that is dropped can end its file without a complaint on stderr.
        if bytes.len() >= MAX_GATHERED_BYTES && self.blocking.stop.is_cancelled() {
            return Err(io::Error::other(stopped()));
        }
        self.file.write(bytes).map_err(|error| spool_error(&self.folder, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Spool {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to).map_err(|error| spool_error(&self.folder, error))
    }
}

pub struct OutletSink {
    end: End,
    gathered: Vec<u8>,
    blocking: Blocking,
    /// Compressors write their trailers even when they are dropped after an error.
    has_failed: bool,
}

enum End {
    Upload(Box<Upload>),
    Spool(Spool),
}

impl OutletSink {
    /// With no outlet it spools.
    pub fn open(outlet: Option<Outlet>, spool_dir: &Path, blocking: &Blocking) -> io::Result<Self> {
        let end = match outlet {
            Some(outlet) => End::Upload(Box::new(blocking.wait(outlet.open())?)),
            None => End::Spool(Spool::new(spool_dir, blocking)?),
        };
        Ok(Self { end, gathered: Vec::new(), blocking: blocking.clone(), has_failed: false })
    }

    pub fn finish(mut self) -> io::Result<Written> {
        self.flush()?;
        match self.end {
            End::Upload(upload) => self.blocking.wait(upload.finish()).map(Written::Uploaded),
            End::Spool(spool) => spool.rewound().map(Written::Spooled),
        }
    }

    fn pass_on(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        let outcome = match &mut self.end {
            _ if self.has_failed => Err(io::Error::other(stopped())),
            _ if bytes.is_empty() => Ok(()),
            End::Upload(upload) => self.blocking.wait(upload.write(bytes.into())),
            End::Spool(spool) => spool.write_all(&bytes),
        };
        self.has_failed = outcome.is_err();
        outcome
    }
}

impl Write for OutletSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.gathered.extend_from_slice(bytes);
        if self.gathered.len() >= MAX_GATHERED_BYTES {
            self.flush()?;
            self.gathered.reserve(MAX_GATHERED_BYTES + MAX_GATHERED_BYTES / 4);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let gathered = mem::take(&mut self.gathered);
        self.pass_on(gathered)
    }
}

impl Sink for OutletSink {
    fn send(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        if bytes.len() >= MIN_SENT_BYTES {
            return self.flush().and_then(|()| self.pass_on(bytes));
        }
        self.gathered.extend_from_slice(&bytes);
        if self.gathered.len() < MIN_SENT_BYTES { Ok(()) } else { self.flush() }
    }
}

/// A compressor or an encryptor, as a format's sink.
pub struct Layered<W>(pub W);

impl<W: Write> Write for Layered<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<W: Write + Send> Sink for Layered<W> {}
