//! What only an object store offers, for publishing by multipart upload.

use std::sync::Arc;

use bytes::Bytes;
use longshore_model::Result;

use super::client::Client;
use super::multipart::{Multipart, WRITER_HEADER};
use super::writing::PartWriting;
use crate::Upload;
use crate::names::rooted;

pub struct Bucket(pub(super) Arc<Client>);

impl Bucket {
    /// The object will carry `writer` in its metadata.
    pub async fn start_upload(&self, path: &str, writer: &str) -> Result<Multipart> {
        Multipart::start(&self.0, &rooted(path)?, Some(writer)).await
    }

    /// An upload that any process has started.
    pub fn upload(&self, path: &str, id: &str) -> Result<Multipart> {
        Ok(Multipart::new(&self.0, &rooted(path)?, id))
    }

    /// The uploads to `path` that are still open, as far as the store tells.
    pub async fn open_uploads(&self, path: &str) -> Result<Vec<Multipart>> {
        Multipart::open_at(&self.0, &rooted(path)?).await
    }

    /// The `writer` of the upload that made an object. `None` if there is no object, or it has none.
    pub async fn writer_of(&self, path: &str) -> Result<Option<String>> {
        let head = self.0.head(&rooted(path)?, &format!("look at {path}")).await?;
        Ok(head.and_then(|head| head.header(WRITER_HEADER).map(str::to_owned)))
    }
}

impl Multipart {
    /// Takes the object's bytes. It first sends an empty part, so that others can tell this upload is in use.
    pub async fn open(&self) -> Result<Upload> {
        self.clone().put_part(1, Bytes::new()).await?;
        Ok(Upload::unchecked(Box::new(PartWriting::new(self.clone())), &self.path))
    }
}
