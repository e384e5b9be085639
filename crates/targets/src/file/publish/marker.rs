//! The output's success marker. An old one is moved aside before the commit, so that it can't vouch for the new output.

use longshore_model::{ErrorCode, FileState, Result, RunFile, paths};
use longshore_remote::Remote;

use super::requests::rename_if_there;
use crate::file::intent::Intent;

pub struct Marker<'a> {
    remote: &'a Remote,
    path: &'a str,
    /// Where an old marker is kept during the commit.
    aside: String,
}

impl<'a> Marker<'a> {
    pub fn of(remote: &'a Remote, intent: &'a Intent) -> Option<Self> {
        let path = intent.marker.as_deref()?;
        let aside = paths::join(paths::parent(path), &format!("{}.marker", paths::file_name(&intent.hidden)));
        Some(Self { remote, path, aside })
    }

    pub async fn hide(&self) -> Result<()> {
        let path = self.path;
        match self.remote.stat(path).await? {
            None => Ok(()),
            Some(stat) if stat.is_folder() => Err(ErrorCode::TargetConflict
                .because(format!("{path} is a folder, so `writer.successMarker.path` can't name it"))),
            Some(_) => rename_if_there(self.remote, path, &self.aside).await,
        }
    }

    /// Undoes [`Self::hide`].
    pub async fn restore(&self) -> Result<()> {
        rename_if_there(self.remote, &self.aside, self.path).await?;
        self.remote.remove(&self.aside).await
    }

    pub async fn write(&self) -> Result<RunFile> {
        self.remote.remove(&self.aside).await?;
        self.remote.make_folders(paths::parent(self.path)).await?;
        self.remote.upload(self.path).await?.finish().await?;
        Ok(RunFile { size: Some(0), ..RunFile::new(self.path, FileState::Written) }.noting("success marker"))
    }
}
