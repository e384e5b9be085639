//! S3, and the stores that speak its API.
//!
//! The requests are made here and not by `object_store`, which can't complete an upload only if its name is free, can't
//! list open uploads, and fails a whole listing for one odd key.

mod bucket;
mod client;
mod endpoint;
mod listing;
mod multipart;
mod reading;
mod reply;
mod signature;
mod transport;
mod writing;

use std::sync::Arc;

use async_trait::async_trait;
use hyper::Method;
use longshore_model::{DataSource, ErrorCode, Result};

pub use self::bucket::Bucket;
use self::client::{Client, Request};
use self::listing::stat_of;
use self::multipart::{AbortOnDrop, Stored};
pub use self::multipart::{Multipart, MultipartState};
use self::reading::ObjectReading;
pub use self::writing::OBJECT_UPLOAD_BYTES;
use self::writing::ObjectWriting;
use crate::dial::Dialer;
use crate::file_system::{Change, Features, FileSystem, IfTaken, Reading, Wanted, Writing};
use crate::{Entry, Stat};

/// The most that one request copies. S3 allows 5 GiB, but some stores only this.
const COPY_BYTES: u64 = 1 << 30;

pub(crate) struct S3(Arc<Client>);

impl S3 {
    pub async fn connect(source: &Arc<DataSource>, dialer: Arc<dyn Dialer>) -> Result<Self> {
        if source.access_key_id.is_some() && source.secret_access_key.is_none() {
            let message = format!("`{}` has an `accessKeyId`, but no `secretAccessKey`", source.name);
            return Err(ErrorCode::Authentication.because(message).with_hint("Set `secretAccessKey`."));
        }
        let client = Client::new(source, dialer)?;
        client.check_login().await?;
        Ok(Self(Arc::new(client)))
    }

    async fn copy(&self, from: &str, to: &str, action: &str) -> Result<()> {
        let client = &self.0;
        let missing = || ErrorCode::Target.because(format!("can't {action}: there is no such object"));
        let head = client.head(from, action).await?.ok_or_else(missing)?;
        let size = stat_of(&head, action)?.size;
        let source = client.endpoint.copy_source(from);
        if size <= COPY_BYTES {
            let request = Request::new(Method::PUT, to).header("x-amz-copy-source", &*source);
            let request = request.header("x-amz-copy-source-if-match", head.header("etag"));
            return client.change(request, action).await?.parse::<Stored>(action).map(drop);
        }
        let upload = Multipart::start(client, to, None).await?;
        let mut guard = AbortOnDrop(Some(upload.clone()));
        for (number, start) in (1..).zip((0..size).step_by(COPY_BYTES as usize)) {
            let range = format!("bytes={start}-{}", size.min(start + COPY_BYTES) - 1);
            let mut headers = vec![("x-amz-copy-source", &*source), ("x-amz-copy-source-range", &*range)];
            headers.extend(head.header("etag").map(|etag| ("x-amz-copy-source-if-match", etag)));
            upload.copy_part(number, &headers, action).await?;
        }
        upload.complete(IfTaken::Replace).await?;
        guard.0 = None;
        Ok(())
    }
}

#[async_trait]
impl FileSystem for S3 {
    fn features() -> Features {
        Features { transfers_per_connection: None, is_pipelined: true, may_omit_sizes: false, is_object_store: true }
    }

    async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.0.stat(path).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        self.0.list(folder).await
    }

    async fn read(&self, path: &str, wanted: Wanted<'_>) -> Result<Box<dyn Reading>> {
        Ok(Box::new(ObjectReading::open(self.0.clone(), path, wanted).await?))
    }

    async fn write(&self, path: &str, if_taken: IfTaken) -> Result<Box<dyn Writing>> {
        Ok(Box::new(ObjectWriting::new(self.0.clone(), path, if_taken)))
    }

    /// A rename is a copy and a removal. Folders come and go with their keys.
    async fn change(&self, change: Change<'_>) -> Result<()> {
        let action = &change.to_string();
        let removed = match change {
            Change::Rename { from, to, .. } if from != to => self.copy(from, to, action).await.map(|()| from)?,
            Change::Remove(path) => path,
            Change::Rename { .. } | Change::MakeFolder(_) | Change::RemoveFolder(_) => return Ok(()),
        };
        self.0.change(Request::new(Method::DELETE, removed), action).await.map(drop)
    }

    fn bucket(&self) -> Option<Bucket> {
        Some(Bucket(self.0.clone()))
    }

    fn is_usable(&self) -> bool {
        true
    }
}
