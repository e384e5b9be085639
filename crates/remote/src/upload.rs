//! Writing one file, and checking that all of it arrived.

use bytes::Bytes;
use longshore_model::{Error, ErrorCode, Result};

use crate::Remote;
use crate::file_system::{IfTaken, Writing};
use crate::names::rooted;

/// A file being written. It holds a connection until it is finished or dropped. Dropping it leaves a partial file.
pub struct Upload {
    /// `None` after a write that failed or was dropped, since it is unknown how much of that one arrived.
    open: Option<Box<dyn Writing>>,
    /// `None` if the server has confirmed the size already.
    remote: Option<Remote>,
    path: String,
    written: u64,
}

pub struct NotOpened {
    pub error: Error,
    /// The request got no answer, so the server may have created the file.
    pub may_exist: bool,
}

impl Remote {
    /// Creates or empties a file, in a folder that exists.
    pub async fn upload(&self, path: &str) -> Result<Upload> {
        let path = &rooted(path)?;
        let remote = self.reserve().await?;
        let writing = remote.repeating(|session| async move { session.write(path, IfTaken::Replace).await }).await?;
        Ok(Upload::new(writing, remote, path))
    }

    /// As [`Self::upload`], but the request is not repeated if the link breaks: someone may collect what it created.
    pub async fn upload_once(&self, path: &str, if_taken: IfTaken) -> Result<Upload, NotOpened> {
        let untouched = |error| NotOpened { error, may_exist: false };
        let path = &rooted(path).map_err(untouched)?;
        let remote = self.reserve().await.map_err(untouched)?;
        let session = remote.session().await.map_err(untouched)?;
        match session.write(path, if_taken).await {
            Ok(writing) => Ok(Upload::new(writing, remote, path)),
            Err(error) => Err(NotOpened { error, may_exist: !session.is_usable() }),
        }
    }
}

impl Upload {
    pub(crate) fn unchecked(writing: Box<dyn Writing>, path: &str) -> Self {
        Self { open: Some(writing), remote: None, path: path.to_owned(), written: 0 }
    }

    fn new(writing: Box<dyn Writing>, remote: Remote, path: &str) -> Self {
        Self {
            remote: Some(remote).filter(|remote| !remote.features().is_object_store),
            ..Self::unchecked(writing, path)
        }
    }

    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let mut writing = self.open.take().ok_or_else(|| self.interrupted())?;
        self.written += bytes.len() as u64;
        writing.write(bytes).await?;
        self.open = Some(writing);
        Ok(())
    }

    /// Closes the file, checks its size on the server and returns that size.
    pub async fn finish(mut self) -> Result<u64> {
        let writing = self.open.take().ok_or_else(|| self.interrupted())?;
        writing.finish().await?;
        let Self { remote, path, written, .. } = self;
        let Some(remote) = remote else { return Ok(written) };
        let stat = match remote.stat(&path).await {
            // The server has confirmed the upload, and a drop box owes no more than that.
            Ok(None) | Err(_) if remote.is_drop_box => return Ok(written),
            stat => stat?,
        };
        match stat {
            Some(stat) if stat.size == written => Ok(written),
            Some(stat) => Err(ErrorCode::Target.because(format!(
                "{path} has {} bytes after {written} were sent; the disk or the quota may be full",
                stat.size
            ))),
            None => Err(ErrorCode::Target.because(format!("{path} was written, but the server doesn't show it"))),
        }
    }

    fn interrupted(&self) -> Error {
        ErrorCode::Target.because(format!("the upload of {} was interrupted", self.path))
    }
}
