//! Publishing to a server that allows nothing but an upload. The output is spooled, and sending it is the commit.
//!
//! The receiver may collect the file, or a part of it, at any moment. So nothing on the server can tell whether an
//! upload that was cut short has been taken, and such a one is never sent again.

use std::fs::File;

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution};
use longshore_model::{ErrorCode, Result};
use longshore_remote::{IfTaken, NotOpened, Remote};
use tokio::sync::OwnedMutexGuard;

use super::Publisher;
use super::lock::lock_in_process;
use crate::file::intent::Intent;
use crate::file::outlet::{Outlet, send_spool, spool_size};
use crate::file::output::Output;

#[derive(Default)]
pub struct Direct {
    spool: Option<File>,
    /// Keeps this process's other runs from the name, from before it is chosen until the file is there.
    name_lock: Option<OwnedMutexGuard<()>>,
}

#[async_trait]
impl Publisher for Direct {
    fn outlet(&self, _remote: Remote, _intent: &Intent) -> Option<Outlet> {
        None
    }

    async fn stage(&mut self, output: &Output, _intent: &Intent, spool: File) -> Result<u64> {
        self.name_lock = Some(lock_in_process(&output.path).await);
        spool_size(self.spool.insert(spool))
    }

    async fn publish(&mut self, output: &Output, intent: &Intent) -> Result<String, CommitError> {
        let Intent { path, replaces, .. } = intent;
        let not_sealed = || CommitError::Refused(ErrorCode::Internal.because("the output was not sealed"));
        let spool = self.spool.take().ok_or_else(not_sealed)?;
        // This also replaces a connection that has died, while that still leaves no doubt.
        let remote = output.remote.reserve().await.map_err(CommitError::Refused)?;
        if remote.stat(path).await.map_err(CommitError::Refused)?.is_some() && !replaces {
            return Err(CommitError::Refused(output.conflict(path)));
        }
        let if_taken = if *replaces { IfTaken::Replace } else { IfTaken::Refuse };
        let upload = remote.upload_once(path, if_taken).await.map_err(|NotOpened { error, may_exist }| {
            if may_exist { CommitError::InDoubt(error) } else { CommitError::Refused(error) }
        })?;
        match send_spool(spool, upload).await {
            Ok(_) => Ok(path.clone()),
            Err(error) if error.code == ErrorCode::TargetConflict => Err(CommitError::Refused(output.conflict(path))),
            Err(error) => Err(CommitError::InDoubt(error)),
        }
    }

    async fn resolve(&self, remote: &Remote, intent: &Intent) -> Result<Resolution> {
        let path = &intent.path;
        let size = intent.size.unwrap_or_default();
        let finding = match remote.stat(path).await {
            Ok(Some(stat)) => format!("the server shows {} bytes there", stat.size),
            Ok(None) => "the server shows nothing there".to_owned(),
            Err(_) => "the server can't be asked".to_owned(),
        };
        let message = format!(
            "the direct upload of {path}, of {size} bytes, was not confirmed, and {finding}. The receiver may have \
             taken all or part of it"
        );
        let hint =
            "Ask the receiver what it got, and remove a partial file. Then retry with `committed` true or false.";
        Err(ErrorCode::CommitUnknown.because(message).with_hint(hint))
    }
}
