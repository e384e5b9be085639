//! The stored account of one attempt's output, and all that is done with it after the upload: the rename that commits,
//! settling that rename, and clearing up after either outcome. Each step may be repeated, by any process.
//!
//! A hidden file is the only proof that its rename did not happen: without it, an old file under the final name would
//! pass for the new one. So it is removed only by `sweep`, once the engine has stored that nothing landed.

use longshore_model::{Commit, Error, ErrorCode, FileState, Result, RunFile, paths};
use longshore_remote::Remote;
use serde::{Deserialize, Serialize};

use super::lock::FolderLock;
use crate::{Settled, crash_point};

/// The state database holds this, so it keeps its shape. It needs nothing of the job, which may be edited meanwhile.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    /// Unique to the attempt, so that one which was given up for dead can't write into its successor's file.
    pub hidden: String,
    pub path: String,
    /// Known once the file is whole.
    pub size: Option<u64>,
    /// Whether the rename may replace a file.
    pub replaces: bool,
    /// What `overwrite` removes after the commit.
    pub old_files: Vec<OldFile>,
    pub marker: Option<String>,
    /// The folders that were missing, outermost first.
    pub new_folders: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OldFile {
    pub path: String,
    pub size: u64,
}

impl Intent {
    pub fn of(commit: &Commit) -> Result<Self> {
        Self::deserialize(&commit.intent).map_err(|_| {
            let message = "an earlier attempt of this run wrote to a table, and `writer` now names a file";
            ErrorCode::CommitUnknown.because(message)
        })
    }

    /// The marker, and where an old one waits while the rename is open.
    fn marker_names(&self) -> Option<(&str, String)> {
        let marker = self.marker.as_deref()?;
        Some((marker, paths::join(paths::parent(marker), &format!("{}.marker", paths::file_name(&self.hidden)))))
    }

    /// Takes an old marker out of sight, in a way that `sweep` can undo.
    pub async fn hide_marker(&self, remote: &Remote) -> Result<()> {
        let Some((marker, aside)) = self.marker_names() else { return Ok(()) };
        match remote.stat(marker).await? {
            None => Ok(()),
            Some(stat) if stat.is_folder() => Err(ErrorCode::TargetConflict
                .because(format!("{marker} is a folder, so `writer.successMarker.path` can't name it"))),
            Some(_) => rename_if_there(remote, marker, &aside).await,
        }
    }

    /// Tells whether the rename happened, and makes sure that it no longer can.
    pub async fn settle(&self, remote: &Remote) -> Result<Settled> {
        if remote.stat(&self.hidden).await?.is_some() {
            match rename_if_there(remote, &self.hidden, &withdrawn_path(&self.hidden)).await {
                // A server that refuses this rename refuses the commit too.
                Err(error) if !is_unheard(&error) => return Ok(Settled::NotLanded),
                outcome => outcome?,
            }
        }
        crash_point("file-withdrawn");
        if remote.stat(&withdrawn_path(&self.hidden)).await?.is_some() {
            return Ok(Settled::NotLanded);
        }
        let path = &self.path;
        let finding = match remote.stat(path).await? {
            Some(stat) if !self.replaces || Some(stat.size) == self.size => return Ok(Settled::Landed),
            Some(_) => "a file of another size has that name",
            None => "nothing has that name; whoever collects the file may have taken it",
        };
        let message = format!("{} was to be renamed to {path}. It is gone, but {finding}", self.hidden);
        Err(ErrorCode::CommitUnknown.because(message))
    }

    /// Puts the folder back as it was, after a load that did not land.
    pub async fn sweep(&self, remote: &Remote) -> Result<()> {
        if self.size.is_some() {
            if self.replaces {
                remote.recover_rename(&self.path).await?;
            } else {
                FolderLock::new(remote, &self.hidden).abandon().await?;
            }
            if let Some((marker, aside)) = self.marker_names() {
                rename_if_there(remote, &aside, marker).await?;
                remote.remove(&aside).await?;
            }
            remote.remove(&withdrawn_path(&self.hidden)).await?;
        }
        remote.remove(&self.hidden).await?;
        for folder in self.new_folders.iter().rev() {
            // One that has gained other files stays.
            is_granted(remote.remove_folder(folder).await)?;
        }
        Ok(())
    }

    /// Removes the old output, and then writes the marker.
    pub async fn finish(&self, remote: &Remote) -> Result<Vec<RunFile>> {
        let mut files = vec![RunFile { size: self.size, ..RunFile::new(&self.path, FileState::Written) }];
        if self.replaces {
            remote.recover_rename(&self.path).await?;
        } else if let Err(error) = FolderLock::new(remote, &self.hidden).release().await {
            tracing::info!("the folder's lock is left for its next writer to remove: {}", error.message);
        }
        for old in &self.old_files {
            if old.path == self.path {
                files[0].note = Some(format!("replaced a file of {} bytes", old.size));
                continue;
            }
            remote.remove(&old.path).await?;
            files.push(RunFile { size: Some(old.size), ..RunFile::new(&old.path, FileState::Removed) });
            crash_point("file-old-removed");
        }
        if let Some((marker, aside)) = self.marker_names() {
            remote.remove(&aside).await?;
            remote.make_folders(paths::parent(marker)).await?;
            remote.upload(marker).await?.finish().await?;
            files.push(RunFile { size: Some(0), ..RunFile::new(marker, FileState::Written) }.noting("success marker"));
        }
        Ok(files)
    }
}

/// Where the attempt with that id writes.
pub fn hidden_path(folder: &str, id: &str) -> String {
    paths::join(folder, &format!(".longshore-{id}.tmp"))
}

/// The id in a [`hidden_path`].
pub fn attempt_id(hidden: &str) -> &str {
    paths::file_name(hidden).trim_start_matches(".longshore-").trim_end_matches(".tmp")
}

/// The name under which a hidden file can no longer be committed.
pub fn withdrawn_path(hidden: &str) -> String {
    format!("{hidden}.void")
}

/// Does nothing if `from` is gone or `to` is taken.
pub async fn rename_if_there(remote: &Remote, from: &str, to: &str) -> Result<()> {
    match remote.rename_if_free(from, to).await {
        Err(error) if is_unheard(&error) || remote.stat(from).await?.is_some() => Err(error),
        _ => Ok(()),
    }
}

/// Whether the server's answer is unknown, as opposed to a refusal.
pub fn is_unheard(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Connection | ErrorCode::Timeout | ErrorCode::Authentication | ErrorCode::HostKey)
}

/// False if the server refused. Only a request that went unheard is an error.
pub fn is_granted(outcome: Result<()>) -> Result<bool> {
    match outcome {
        Err(error) if is_unheard(&error) => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}
