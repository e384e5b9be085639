//! Publishing a small copy to an object store in one request, at a third of the cost of a multipart upload.
//!
//! Nothing tells whether an unanswered request was carried out. So this is only for modes that replace the name, where
//! sending the same bytes again changes nothing.

use std::fs::File;

use async_trait::async_trait;
use longshore_engine::{CommitError, Resolution};
use longshore_model::{ErrorCode, Result};
use longshore_remote::Remote;

use super::Publisher;
use crate::file::intent::Intent;
use crate::file::outlet::{Outlet, send_spool, spool_size};
use crate::file::output::Output;

#[derive(Default)]
pub struct Put(Option<File>);

#[async_trait]
impl Publisher for Put {
    fn outlet(&self, _remote: Remote, _intent: &Intent) -> Option<Outlet> {
        None
    }

    async fn stage(&mut self, _output: &Output, _intent: &Intent, spool: File) -> Result<u64> {
        spool_size(self.0.insert(spool))
    }

    async fn publish(&mut self, output: &Output, intent: &Intent) -> Result<String, CommitError> {
        let sending = async {
            let spool = self.0.take().ok_or_else(|| ErrorCode::Internal.because("the output was not sealed"))?;
            send_spool(spool, output.remote.upload(&intent.path).await?).await
        };
        sending.await.map(|_| intent.path.clone()).map_err(CommitError::Refused)
    }

    async fn resolve(&self, _remote: &Remote, _intent: &Intent) -> Result<Resolution> {
        Ok(Resolution::NotLanded)
    }
}
