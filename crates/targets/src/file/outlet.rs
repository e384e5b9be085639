//! Where an output's bytes go before they are published.

use std::fs::File;

use futures_util::TryStreamExt;
use longshore_model::{Error, ErrorCode, Result};
use longshore_remote::{CHUNK_BYTES, Multipart, Remote, Upload};
use tokio_util::io::ReaderStream;

pub enum Outlet {
    /// A connection to write over, and the path to write to.
    File(Remote, String),
    Parts(Multipart),
}

/// Where the bytes went.
pub enum Written {
    /// To the outlet. The size has been checked.
    Uploaded(u64),
    /// To a file of this machine that has no name, wound back to its start.
    Spooled(File),
}

impl Outlet {
    pub async fn open(self) -> Result<Upload> {
        match self {
            Self::File(remote, path) => remote.upload(&path).await,
            Self::Parts(multipart) => multipart.open().await,
        }
    }
}

/// Sends what was spooled, and gives its size.
pub async fn send_spool(spool: File, mut upload: Upload) -> Result<u64> {
    let mut chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(spool), 4 * CHUNK_BYTES);
    while let Some(chunk) = chunks.try_next().await.map_err(unreadable)? {
        upload.write(chunk).await?;
    }
    upload.finish().await
}

pub fn spool_size(spool: &File) -> Result<u64> {
    Ok(spool.metadata().map_err(unreadable)?.len())
}

fn unreadable(error: std::io::Error) -> Error {
    ErrorCode::Internal.because(format!("can't read the spooled output: {error}"))
}
