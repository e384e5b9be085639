//! How an output becomes visible. A [`Publisher`] does the commit itself. The steps around it are the same for all of
//! them: the marker, old output and new folders. Every step after the commit may be repeated, by any process.

mod direct;
mod lock;
mod marker;
mod multipart;
mod put;
mod rename;
mod requests;

use std::fs::File;

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution, crash_point};
use longshore_model::{FileState, Result, RunFile};
use longshore_remote::Remote;

use self::direct::Direct;
use self::marker::Marker;
use self::multipart::MultipartUpload;
use self::put::Put;
use self::rename::Rename;
pub use self::requests::is_granted;
use super::intent::{Intent, Method};
use super::outlet::Outlet;
use super::output::Output;

#[async_trait]
pub trait Publisher: Send + Sync {
    /// Completes the intent before it is first stored.
    async fn begin(&mut self, _output: &Output, _intent: &mut Intent) -> Result<()> {
        Ok(())
    }

    /// Where the bytes can go without being seen. With `None` they are spooled.
    fn outlet(&self, remote: Remote, intent: &Intent) -> Option<Outlet>;

    /// Takes an output that was spooled, and gives its size.
    async fn stage(&mut self, output: &Output, intent: &Intent, spool: File) -> Result<u64>;

    /// The name that `append` will commit to, once the output is whole.
    async fn choose_name(&mut self, output: &Output, _intent: &Intent) -> Result<String> {
        output.free_name().await
    }

    /// The commit. Returns the output's name, which differs from the intent's if another run took that one first.
    async fn publish(&mut self, output: &Output, intent: &Intent) -> Result<String, CommitError>;

    /// Tells whether the commit happened, and makes sure that it can't happen later.
    async fn resolve(&self, remote: &Remote, intent: &Intent) -> Result<Resolution>;

    /// Removes what is left of a commit that did not happen.
    async fn sweep(&self, _remote: &Remote, _intent: &Intent) -> Result<()> {
        Ok(())
    }

    /// Removes what is left of a commit that did.
    async fn finish(&self, _remote: &Remote, _intent: &Intent) -> Result<()> {
        Ok(())
    }
}

/// It goes by the intent, since the job may be edited while a commit is in doubt.
pub fn publisher(intent: &Intent) -> Box<dyn Publisher> {
    match intent.method {
        Method::Hidden | Method::Temporary(_) => Box::new(Rename),
        Method::Multipart(_) => Box::<MultipartUpload>::default(),
        Method::Put => Box::<Put>::default(),
        Method::Direct => Box::<Direct>::default(),
    }
}

pub async fn commit(publisher: &mut dyn Publisher, output: &Output, intent: &Intent) -> Result<String, CommitError> {
    if let Some(marker) = Marker::of(&output.remote, intent) {
        marker.hide().await.map_err(CommitError::Refused)?;
    }
    crash_point("file-marker-hidden");
    publisher.publish(output, intent).await
}

pub async fn resolve(remote: &Remote, intent: &Intent) -> Result<Resolution> {
    publisher(intent).resolve(remote, intent).await
}

/// Puts the folder back as it was, after a load that did not land.
pub async fn sweep(remote: &Remote, intent: &Intent) -> Result<()> {
    publisher(intent).sweep(remote, intent).await?;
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
    publisher(intent).finish(remote, intent).await?;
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
