//! Publishing by rename: the bytes go to a hidden name, and one rename commits them.
//!
//! The hidden file is the only proof that the rename did not happen: without it, an old file under the final name would
//! pass for the new one. So only `sweep` removes it, once the engine has stored that nothing landed.

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution, crash_point};
use longshore_model::{ErrorCode, FileWriteMode, Result};
use longshore_remote::{Remote, is_link_fault};

use super::Publisher;
use super::lock::FolderLock;
use super::requests::rename_if_there;
use crate::file::intent::{Intent, withdrawn_path};
use crate::file::outlet::Outlet;
use crate::file::output::{Output, taken};

/// How often other programs may take a name between our probe and our rename, before `append` gives up.
const MAX_LOST_RACES: usize = 1000;

pub struct Rename;

/// The file's final name, or None if that is taken. `append` moves on to the next name if another run was quicker.
async fn rename(output: &Output, intent: &Intent) -> Result<Option<String>> {
    let remote = &output.remote;
    let mut path = intent.path.clone();
    if intent.replaces {
        return remote.rename(&intent.hidden, &path).await.map(|()| Some(path));
    }
    let _in_process = FolderLock::new(remote, &intent.hidden).acquire(&output.path).await?;
    crash_point("file-folder-locked");
    if output.matches_by_stem {
        output.check_name(remote).await?;
    }
    for _ in 0..MAX_LOST_RACES {
        if remote.rename_if_free(&intent.hidden, &path).await? {
            return Ok(Some(path));
        }
        if output.mode == FileWriteMode::NonConflict {
            break;
        }
        path = output.free_name().await?;
    }
    Ok(None)
}

#[async_trait]
impl Publisher for Rename {
    fn outlet(&self, remote: Remote, intent: &Intent) -> Outlet {
        Outlet { remote, path: intent.hidden.clone() }
    }

    async fn publish(&self, output: &Output, intent: &Intent) -> Result<String, CommitError> {
        let remote = &output.remote;
        match rename(output, intent).await {
            Ok(Some(path)) => Ok(path),
            Ok(None) => Err(CommitError::Refused(taken(&output.path))),
            Err(error) if is_link_fault(error.code) => Err(CommitError::InDoubt(error)),
            Err(error) if matches!(remote.stat(&intent.hidden).await, Ok(Some(_))) => Err(CommitError::Refused(error)),
            Err(_) if matches!(remote.stat(&withdrawn_path(&intent.hidden)).await, Ok(Some(_))) => {
                let message = format!("this attempt was too slow to publish {}, and another took over", output.path);
                Err(CommitError::Refused(ErrorCode::Target.because(message)))
            }
            Err(error) => Err(CommitError::InDoubt(error)),
        }
    }

    async fn resolve(&self, remote: &Remote, intent: &Intent) -> Result<Resolution> {
        let Intent { hidden, path, .. } = intent;
        let withdrawn = &withdrawn_path(hidden);
        if remote.stat(hidden).await?.is_some() {
            match rename_if_there(remote, hidden, withdrawn).await {
                // A server that refuses this rename refuses the commit too.
                Err(error) if !is_link_fault(error.code) => return Ok(Resolution::NotLanded),
                outcome => outcome?,
            }
        }
        crash_point("file-withdrawn");
        if remote.stat(withdrawn).await?.is_some() {
            return Ok(Resolution::NotLanded);
        }
        let finding = match remote.stat(path).await? {
            Some(stat) if !intent.replaces || Some(stat.size) == intent.size => return Ok(Resolution::Landed),
            Some(_) => "a file of another size has that name",
            None => "nothing has that name; whoever collects the file may have taken it",
        };
        Err(ErrorCode::CommitUnknown
            .because(format!("{hidden} was to be renamed to {path}. It is gone, but {finding}")))
    }

    async fn sweep(&self, remote: &Remote, intent: &Intent) -> Result<()> {
        if intent.size.is_some() {
            if intent.replaces {
                remote.recover_rename(&intent.path).await?;
            } else {
                FolderLock::new(remote, &intent.hidden).abandon().await?;
            }
            remote.remove(&withdrawn_path(&intent.hidden)).await?;
        }
        remote.remove(&intent.hidden).await
    }

    async fn finish(&self, remote: &Remote, intent: &Intent) -> Result<()> {
        if intent.replaces {
            remote.recover_rename(&intent.path).await?;
        } else if let Err(error) = FolderLock::new(remote, &intent.hidden).release().await {
            tracing::info!("the folder's lock is left for its next writer to remove: {}", error.message);
        }
        Ok(())
    }
}
