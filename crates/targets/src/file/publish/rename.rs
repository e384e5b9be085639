//! Publishing by rename: the bytes go to a hidden name, and one rename commits them.
//!
//! The hidden file is the only proof that the rename did not happen: without it, an old file under the final name would
//! pass for the new one. So only `sweep` removes it, once the engine has stored that nothing landed.

use std::fs::File;

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution, crash_point};
use longshore_model::{ErrorCode, FileWriteMode, Result, paths};
use longshore_remote::{Remote, aside_path, is_link_fault};

use super::Publisher;
use super::lock::FolderLock;
use super::requests::{is_granted, rename_if_there};
use crate::file::intent::{Intent, Method};
use crate::file::outlet::{Outlet, send_spool};
use crate::file::output::{Output, taken};

/// How often other programs may take a name between our probe and our rename, before `append` gives up.
const MAX_LOST_RACES: usize = 1000;

pub struct Rename;

/// Where the old file is moved to, on a server that can't rename onto it.
fn aside(intent: &Intent) -> String {
    match &intent.method {
        Method::Temporary(names) => names.path(&format!("{}.old", intent.attempt_id())),
        _ => aside_path(&intent.path),
    }
}

/// An account that may not delete must not fail its job's later runs too.
async fn remove_if_allowed(remote: &Remote, path: &str) -> Result<()> {
    if !is_granted(remote.remove(path).await)? {
        tracing::warn!(
            "{} can't be removed from {}; ask the server's owner to",
            paths::file_name(path),
            paths::parent(path)
        );
    }
    Ok(())
}

/// The file's final name, or None if that is taken. `append` moves on to the next name if another run was quicker.
async fn rename(output: &Output, intent: &Intent) -> Result<Option<String>> {
    let remote = &output.remote;
    let mut path = intent.path.clone();
    if intent.replaces {
        return remote.replace(&intent.hidden, &path, &aside(intent)).await.map(|()| Some(path));
    }
    let _in_process = FolderLock::new(remote, intent).acquire(&output.path).await?;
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
    fn outlet(&self, remote: Remote, intent: &Intent) -> Option<Outlet> {
        Some(Outlet::File(remote, intent.hidden.clone()))
    }

    async fn stage(&mut self, output: &Output, intent: &Intent, spool: File) -> Result<u64> {
        send_spool(spool, output.remote.upload(&intent.hidden).await?).await
    }

    async fn publish(&mut self, output: &Output, intent: &Intent) -> Result<String, CommitError> {
        let remote = &output.remote;
        match rename(output, intent).await {
            Ok(Some(path)) => Ok(path),
            Ok(None) => Err(CommitError::Refused(taken(&output.path))),
            Err(error) if is_link_fault(error.code) => Err(CommitError::InDoubt(error)),
            Err(error) if matches!(remote.stat(&intent.hidden).await, Ok(Some(_))) => Err(CommitError::Refused(error)),
            Err(_) if matches!(remote.stat(&intent.withdrawn()).await, Ok(Some(_))) => {
                let message = format!("this attempt was too slow to publish {}, and another took over", output.path);
                Err(CommitError::Refused(ErrorCode::Target.because(message)))
            }
            // The server said no, and a drop box may not show the file to confirm it.
            Err(error) if intent.method != Method::Hidden => Err(CommitError::Refused(error)),
            Err(error) => Err(CommitError::InDoubt(error)),
        }
    }

    async fn resolve(&self, remote: &Remote, intent: &Intent) -> Result<Resolution> {
        let Intent { hidden, path, .. } = intent;
        let withdrawn = &intent.withdrawn();
        if remote.stat(hidden).await?.is_some() {
            match rename_if_there(remote, hidden, withdrawn).await {
                // A server that refuses this rename refuses the commit too.
                Err(error) if !is_link_fault(error.code) => return Ok(Resolution::NotLanded),
                outcome => outcome?,
            }
        } else if intent.method != Method::Hidden && remote.rename_if_free(hidden, withdrawn).await == Ok(true) {
            return Ok(Resolution::NotLanded);
        }
        crash_point("file-withdrawn");
        if remote.stat(withdrawn).await?.is_some() {
            return Ok(Resolution::NotLanded);
        }
        // A drop box may hide a temporary file that is still there.
        let is_name_proof = !intent.replaces && intent.method == Method::Hidden;
        let finding = match remote.stat(path).await? {
            Some(stat) if is_name_proof || Some(stat.size) == intent.size => return Ok(Resolution::Landed),
            Some(_) => "a file of another size has that name",
            None => "nothing has that name; whoever collects the file may have taken it",
        };
        Err(ErrorCode::CommitUnknown
            .because(format!("{hidden} was to be renamed to {path}. It is gone, but {finding}")))
    }

    async fn sweep(&self, remote: &Remote, intent: &Intent) -> Result<()> {
        if intent.size.is_some() {
            if intent.replaces {
                remote.recover_rename(&intent.path, &aside(intent)).await?;
            } else {
                FolderLock::new(remote, intent).abandon().await?;
            }
            remove_if_allowed(remote, &intent.withdrawn()).await?;
        }
        remove_if_allowed(remote, &intent.hidden).await
    }

    async fn finish(&self, remote: &Remote, intent: &Intent) -> Result<()> {
        if intent.replaces {
            remote.recover_rename(&intent.path, &aside(intent)).await?;
        } else if let Err(error) = FolderLock::new(remote, intent).release().await {
            tracing::info!("the folder's lock is left for its next writer to remove: {}", error.message);
        }
        Ok(())
    }
}
