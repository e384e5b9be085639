//! The output's success marker. An old one is moved aside before the commit, so that it can't vouch for the new output.

use longshore_model::{ErrorCode, FileState, Result, RunFile, paths};
use longshore_remote::Remote;

use super::requests::{is_granted, rename_if_there};
use crate::file::intent::{Intent, Method};

pub struct Marker<'a> {
    remote: &'a Remote,
    path: &'a str,
    /// Where an old marker is kept during the commit. `None` if the server allows no rename, so that it is removed.
    aside: Option<String>,
}

impl<'a> Marker<'a> {
    pub fn of(remote: &'a Remote, intent: &'a Intent) -> Option<Self> {
        let path = intent.marker.as_deref()?;
        let aside = match &intent.method {
            Method::Direct | Method::Put => None,
            Method::Temporary(names) => Some(names.path(&format!("{}.marker", intent.attempt_id()))),
            Method::Hidden | Method::Multipart(_) => {
                Some(paths::join(paths::parent(path), &format!("{}.marker", paths::file_name(&intent.hidden))))
            }
        };
        Some(Self { remote, path, aside })
    }

    pub async fn hide(&self) -> Result<()> {
        let path = self.path;
        match self.remote.stat(path).await? {
            None => Ok(()),
            Some(stat) if stat.is_folder() => Err(ErrorCode::TargetConflict
                .because(format!("{path} is a folder, so `writer.successMarker.path` can't name it"))),
            Some(_) => match &self.aside {
                Some(aside) => rename_if_there(self.remote, path, aside).await,
                None => is_granted(self.remote.remove(path).await).map(drop),
            },
        }
    }

    /// Undoes [`Self::hide`].
    pub async fn restore(&self) -> Result<()> {
        let Some(aside) = &self.aside else { return Ok(()) };
        rename_if_there(self.remote, aside, self.path).await?;
        self.remote.remove(aside).await
    }

    pub async fn write(&self) -> Result<RunFile> {
        if let Some(aside) = &self.aside {
            self.remote.remove(aside).await?;
        }
        self.remote.make_folders(paths::parent(self.path)).await?;
        self.remote.upload(self.path).await?.finish().await?;
        Ok(RunFile { size: Some(0), ..RunFile::new(self.path, FileState::Written) }.noting("success marker"))
    }
}
