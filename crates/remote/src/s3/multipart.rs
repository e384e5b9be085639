//! Multipart uploads. Nothing of one shows until it is completed, so its completion can serve as a commit.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use hyper::Method;
use longshore_model::{ErrorCode, Result};
use quick_xml::escape::escape;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::client::{Client, Request};
use super::reply::not_s3;
use crate::connect::lock;
use crate::file_system::IfTaken;

/// The metadata that says who wrote an object.
pub(super) const WRITER_HEADER: &str = "x-amz-meta-longshore-id";

/// One upload. Its clones share what they know of its parts.
#[derive(Clone)]
pub struct Multipart {
    pub(super) client: Arc<Client>,
    pub(super) path: String,
    id: String,
    etags: Arc<Mutex<BTreeMap<usize, String>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MultipartState {
    /// Completed or aborted.
    Closed,
    Empty,
    HasParts,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Started {
    upload_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OpenUploads {
    #[serde(default)]
    upload: Vec<OpenUpload>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OpenUpload {
    key: String,
    upload_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Parts {
    #[serde(default)]
    part: Vec<IgnoredAny>,
}

/// The result of a copy or a completion. A reply that was cut short after its `200` lacks it.
#[derive(Deserialize)]
pub(super) struct Stored {
    #[serde(rename = "ETag")]
    etag: String,
}

impl Multipart {
    pub(super) fn new(client: &Arc<Client>, path: &str, id: &str) -> Self {
        Self { client: client.clone(), path: path.to_owned(), id: id.to_owned(), etags: Arc::default() }
    }

    pub(super) async fn start(client: &Arc<Client>, path: &str, writer: Option<&str>) -> Result<Self> {
        let action = &format!("write {path}");
        let request = Request::new(Method::POST, path).query("uploads", "").header(WRITER_HEADER, writer);
        let Started { upload_id } = client.change(request, action).await?.parse(action)?;
        Ok(Self::new(client, path, &upload_id))
    }

    /// Empty if the store won't list them.
    pub(super) async fn open_at(client: &Arc<Client>, path: &str) -> Result<Vec<Self>> {
        let action = &format!("list the uploads to {path}");
        let key = client.endpoint.key(path);
        let request = Request::new(Method::GET, None).query("uploads", "").query("prefix", &*key);
        let Ok(reply) = client.send(request, action).await? else { return Ok(Vec::new()) };
        let uploads = reply.parse::<OpenUploads>(action)?.upload.into_iter().filter(|upload| upload.key == key);
        Ok(uploads.map(|upload| Self::new(client, path, &upload.upload_id)).collect())
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    fn request(&self, method: Method) -> Request<'_> {
        Request::new(method, &*self.path).query("uploadId", &*self.id)
    }

    pub async fn state(&self) -> Result<MultipartState> {
        let action = &format!("look at the upload to {}", self.path);
        match self.client.ask(self.request(Method::GET).query("max-parts", "1"), action).await {
            Err(error) if error.code == ErrorCode::FileMissing => Ok(MultipartState::Closed),
            reply => match reply?.parse::<Parts>(action)?.part.len() {
                0 => Ok(MultipartState::Empty),
                _ => Ok(MultipartState::HasParts),
            },
        }
    }

    /// Parts are numbered from 1. Sending a number again replaces that part.
    pub(super) async fn put_part(self, number: usize, bytes: Bytes) -> Result<()> {
        let action = &format!("write {}", self.path);
        let request = self.request(Method::PUT).query("partNumber", &*number.to_string()).body(bytes).await?;
        let reply = self.client.change(request, action).await?;
        let etag = reply.header("etag").ok_or_else(|| not_s3(action, "it has no ETag"))?;
        lock(&self.etags).insert(number, etag.to_owned());
        Ok(())
    }

    /// `source` has the headers that name the bytes to copy.
    pub(super) async fn copy_part(&self, number: usize, source: &[(&'static str, &str)], action: &str) -> Result<()> {
        let request = self.request(Method::PUT).query("partNumber", &*number.to_string());
        let request = source.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let Stored { etag } = self.client.change(request, action).await?.parse(action)?;
        lock(&self.etags).insert(number, etag);
        Ok(())
    }

    /// False if `IfTaken::Refuse` applied, which some stores ignore. After a link fault the outcome is unknown.
    pub async fn complete(&self, if_taken: IfTaken) -> Result<bool> {
        let action = &format!("complete the upload to {}", self.path);
        let part = |(number, etag): (&usize, &String)| {
            format!("<Part><PartNumber>{number}</PartNumber><ETag>{}</ETag></Part>", escape(etag.as_str()))
        };
        let parts: String = lock(&self.etags).iter().map(part).collect();
        let body = format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>");
        let request = self.request(Method::POST).header("content-type", "application/xml").body(body.into()).await?;
        let reply = self.client.write_unless_taken(request, if_taken, action).await?;
        reply.map_or(Ok(false), |reply| reply.parse::<Stored>(action).map(|_| true))
    }

    /// One that is closed already is not an error.
    pub async fn abort(&self) -> Result<()> {
        let action = &format!("abort the upload to {}", self.path);
        match self.client.send(self.request(Method::DELETE), action).await? {
            Err(refusal) if refusal.status != 404 => {
                Err(refusal.into_error(&self.client.source, ErrorCode::Target, action))
            }
            _ => Ok(()),
        }
    }
}

/// Aborts an upload whose id is stored nowhere, unless it is completed first.
pub(super) struct AbortOnDrop(pub Option<Multipart>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        if let Some((upload, runtime)) = self.0.take().zip(tokio::runtime::Handle::try_current().ok()) {
            runtime.spawn(async move { upload.abort().await });
        }
    }
}
