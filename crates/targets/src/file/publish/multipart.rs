//! Publishing to an object store. The bytes go to a multipart upload, and completing it is the commit.
//!
//! The object carries the attempt's id, which proves that it landed. Once an upload is aborted, nothing is left to
//! prove that it did not, so `resolve` first writes an empty hidden object that says so.

use std::fs::File;
use std::time::Duration;

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution, crash_point};
use longshore_model::{ErrorCode, FileWriteMode, Result};
use longshore_remote::{Bucket, IfTaken, Multipart, MultipartState, Remote, is_link_fault};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::Publisher;
use crate::file::intent::{Intent, Method};
use crate::file::outlet::{Outlet, send_spool};
use crate::file::output::Output;

/// A live upload gets its first part within this time. One that stays empty was left by an attempt that died before
/// it could store the id.
const ORPHAN_AGE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct MultipartUpload(Option<Multipart>);

impl MultipartUpload {
    fn upload(&self) -> Result<&Multipart> {
        self.0.as_ref().ok_or_else(|| ErrorCode::Internal.because("the upload was not begun"))
    }
}

async fn stored_upload(remote: &Remote, intent: &Intent) -> Result<Multipart> {
    let id = if let Method::Multipart(id) = &intent.method { id.as_str() } else { "" };
    remote.bucket().await?.upload(&intent.path, id)
}

/// It probes first, since in a bucket with versions every removal leaves a marker.
async fn remove_evidence(remote: &Remote, intent: &Intent) -> Result<()> {
    if intent.size.is_some() && remote.stat(&intent.withdrawn()).await?.is_some() {
        remote.remove(&intent.withdrawn()).await?;
    }
    Ok(())
}

/// Aborts the orphans among the uploads to `path`, and says whether any other is open.
async fn clear_orphans(bucket: &Bucket, path: &str) -> Result<bool> {
    let deadline = Instant::now() + ORPHAN_AGE;
    let mut is_in_use = false;
    for upload in bucket.open_uploads(path).await? {
        while upload.state().await? == MultipartState::Empty {
            if Instant::now() > deadline {
                upload.abort().await?;
                break;
            }
            sleep(POLL).await;
        }
        is_in_use |= upload.state().await? == MultipartState::HasParts;
    }
    Ok(is_in_use)
}

/// An upload can't change its name, so `append` must find a free one first. An open upload reserves its name: a writer
/// keeps its own only if it then sees no other.
async fn start_at_free_name(bucket: &Bucket, output: &Output, intent: &mut Intent) -> Result<Multipart> {
    let mut reserved = Vec::new();
    loop {
        intent.path = output.free_name_except(&reserved).await?;
        if clear_orphans(bucket, &intent.path).await? {
            reserved.push(intent.path.clone());
            continue;
        }
        let upload = bucket.start_upload(&intent.path, intent.attempt_id()).await?;
        let is_alone = async {
            let has_rival = bucket.open_uploads(&intent.path).await?.len() > 1;
            Result::<bool>::Ok(!has_rival && output.remote.stat(&intent.path).await?.is_none())
        };
        let is_alone = is_alone.await;
        if is_alone == Ok(true) {
            return Ok(upload);
        }
        upload.abort().await?;
        is_alone?;
        // Two that saw each other must not meet again.
        sleep(Duration::from_millis(Uuid::now_v7().as_bytes()[15].into())).await;
    }
}

#[async_trait]
impl Publisher for MultipartUpload {
    async fn begin(&mut self, output: &Output, intent: &mut Intent) -> Result<()> {
        let bucket = output.remote.bucket().await?;
        let upload = if output.mode == FileWriteMode::Append {
            start_at_free_name(&bucket, output, intent).await?
        } else {
            clear_orphans(&bucket, &intent.path).await?;
            bucket.start_upload(&intent.path, intent.attempt_id()).await?
        };
        crash_point("file-upload-started");
        intent.method = Method::Multipart(self.0.insert(upload).id().to_owned());
        Ok(())
    }

    fn outlet(&self, _remote: Remote, _intent: &Intent) -> Option<Outlet> {
        self.0.clone().map(Outlet::Parts)
    }

    async fn stage(&mut self, _output: &Output, _intent: &Intent, spool: File) -> Result<u64> {
        send_spool(spool, self.upload()?.open().await?).await
    }

    async fn choose_name(&mut self, _output: &Output, intent: &Intent) -> Result<String> {
        Ok(intent.path.clone())
    }

    async fn publish(&mut self, output: &Output, intent: &Intent) -> Result<String, CommitError> {
        let path = &intent.path;
        let upload = self.upload().map_err(CommitError::Refused)?;
        // Not every store heeds the condition on the completion.
        if !intent.replaces {
            output.check_name(&output.remote).await.map_err(CommitError::Refused)?;
            if output.remote.stat(path).await.map_err(CommitError::Refused)?.is_some() {
                return Err(CommitError::Refused(output.conflict(path)));
            }
        }
        match upload.complete(if intent.replaces { IfTaken::Replace } else { IfTaken::Refuse }).await {
            Ok(true) => Ok(path.clone()),
            Ok(false) => Err(CommitError::Refused(output.conflict(path))),
            Err(error) if is_link_fault(error.code) => Err(CommitError::InDoubt(error)),
            Err(error) => Err(CommitError::Refused(error)),
        }
    }

    async fn resolve(&self, remote: &Remote, intent: &Intent) -> Result<Resolution> {
        let path = &intent.path;
        let upload = stored_upload(remote, intent).await?;
        if upload.state().await? != MultipartState::Closed {
            remote.upload(&intent.withdrawn()).await?.finish().await?;
            upload.abort().await?;
        }
        crash_point("file-withdrawn");
        if remote.bucket().await?.writer_of(path).await?.as_deref() == Some(intent.attempt_id()) {
            remove_evidence(remote, intent).await?;
            return Ok(Resolution::Landed);
        }
        if remote.stat(&intent.withdrawn()).await?.is_some() {
            return Ok(Resolution::NotLanded);
        }
        Err(ErrorCode::CommitUnknown.because(format!(
            "the upload to {path} is closed, but its object isn't there; it may have been collected or replaced"
        )))
    }

    async fn sweep(&self, remote: &Remote, intent: &Intent) -> Result<()> {
        stored_upload(remote, intent).await?.abort().await?;
        remove_evidence(remote, intent).await
    }
}
