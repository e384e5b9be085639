//! How an output becomes visible. A [`Publisher`] does the commit itself. The steps around it are the same for all of
//! them: the marker, old output and new folders. Every step after the commit may be repeated, by any process.

mod lock;
mod marker;
mod rename;
mod requests;

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution, crash_point};
use longshore_model::{FileState, Result, RunFile};
use longshore_remote::Remote;

use self::marker::Marker;
use self::rename::Rename;
use self::requests::is_granted;
use super::intent::Intent;
use super::outlet::Outlet;
use super::output::Output;

#[async_trait]
pub trait Publisher: Send + Sync {
    /// Where the bytes can go without being seen.
    fn outlet(&self, remote: Remote, intent: &Intent) -> Outlet;

    /// The commit. Returns the output's name, which differs from the intent's if another run took that one first.
    async fn publish(&self, output: &Output, intent: &Intent) -> Result<String, CommitError>;

    /// Tells whether the commit happened, and makes sure that it can't happen later.
    async fn resolve(&self, remote: &Remote, intent: &Intent) -> Result<Resolution>;

    /// Removes what is left of a commit that did not happen.
    async fn sweep(&self, remote: &Remote, intent: &Intent) -> Result<()>;

    /// Removes what is left of a commit that did.
    async fn finish(&self, remote: &Remote, intent: &Intent) -> Result<()>;
}

pub fn publisher() -> Box<dyn Publisher> {
    Box::new(Rename)
}

pub async fn commit(publisher: &dyn Publisher, output: &Output, intent: &Intent) -> Result<String, CommitError> {
    if let Some(marker) = Marker::of(&output.remote, intent) {
        marker.hide().await.map_err(CommitError::Refused)?;
    }
    crash_point("file-marker-hidden");
    publisher.publish(output, intent).await
}

pub async fn resolve(remote: &Remote, intent: &Intent) -> Result<Resolution> {
    publisher().resolve(remote, intent).await
}

/// Puts the folder back as it was, after a load that did not land.
pub async fn sweep(remote: &Remote, intent: &Intent) -> Result<()> {
    publisher().sweep(remote, intent).await?;
    if let Some(marker) = Marker::of(remote, intent).filter(|_| intent.size.is_some()) {
        marker.restore().await?;
    }
    for folder in intent.new_folders.iter().rev() {
        // One that has gained other files stays.
        is_granted(remote.remove_folder(folder).await)?;
    }
    Ok(())
}

/// Removes the old output, and then writes the marker.
pub async fn finish(remote: &Remote, intent: &Intent) -> Result<Vec<RunFile>> {
    let mut files = vec![RunFile { size: intent.size, ..RunFile::new(&intent.path, FileState::Written) }];
    publisher().finish(remote, intent).await?;
    for old in &intent.old_files {
        if old.path == intent.path {
            files[0].note = Some(format!("replaced a file of {} bytes", old.size));
            continue;
        }
        remote.remove(&old.path).await?;
        files.push(RunFile { size: Some(old.size), ..RunFile::new(&old.path, FileState::Removed) });
        crash_point("file-old-removed");
    }
    if let Some(marker) = Marker::of(remote, intent) {
        files.push(marker.write().await?);
    }
    Ok(files)
}
