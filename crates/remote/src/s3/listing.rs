//! Keys as folders and files. A folder is whatever some key starts with, up to a `/`.

use chrono::DateTime;
use hyper::Method;
use longshore_model::{ErrorCode, Modified, Precision, Result};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::client::{Client, Request};
use super::reply::{Reply, not_s3};
use crate::file_system::check_folder_size;
use crate::{Entry, Kind, Stat};

const FOLDER: Stat = Stat { kind: Kind::Folder, size: 0, modified: None, identity: None };

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Page {
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
    #[serde(default)]
    contents: Vec<Object>,
    #[serde(default)]
    common_prefixes: Vec<CommonPrefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Object {
    key: String,
    size: u64,
    last_modified: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CommonPrefix {
    prefix: String,
}

impl Page {
    fn is_empty(&self) -> bool {
        self.contents.is_empty() && self.common_prefixes.is_empty()
    }

    fn entries<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Entry> + 'a {
        let files = self.contents.iter().map(|object| {
            let modified = to_the_second(DateTime::parse_from_rfc3339(&object.last_modified));
            (&object.key, Stat::new(Kind::File, object.size, modified))
        });
        let folders = self.common_prefixes.iter().map(|common| (&common.prefix, FOLDER));
        files.chain(folders).filter_map(move |(key, stat)| {
            let key = match self.encoding_type {
                Some(_) => percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned(),
                None => key.clone(),
            };
            // A key that is the prefix itself only marks the folder.
            let rest = key.strip_prefix(prefix).filter(|rest| !rest.is_empty())?;
            Some(match rest.strip_suffix('/').unwrap_or(rest) {
                // No path leads to such a key, so it is shown as something that is passed over with a warning.
                name @ ("" | "." | "..") => {
                    Entry { name: format!("\"{name}\""), garbled: false, stat: Stat { kind: Kind::Special, ..stat } }
                }
                name => {
                    let stat = if rest.ends_with('/') { FOLDER } else { stat };
                    Entry { name: name.to_owned(), garbled: false, stat }
                }
            })
        })
    }
}

/// A listing may have fractions, and a `HEAD` has none.
fn to_the_second(time: chrono::ParseResult<DateTime<chrono::FixedOffset>>) -> Option<Modified> {
    Some(Modified { at: DateTime::from_timestamp(time.ok()?.timestamp(), 0)?, precision: Precision::Exact })
}

pub(super) fn stat_of(head: &Reply, action: &str) -> Result<Stat> {
    let size = head.header("content-length").and_then(|length| length.parse().ok());
    let modified = head.header("last-modified").and_then(|time| to_the_second(DateTime::parse_from_rfc2822(time)));
    Ok(Stat::new(Kind::File, size.ok_or_else(|| not_s3(action, "it gives no size"))?, modified))
}

impl Client {
    pub async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let action = &format!("list {folder}");
        let prefix = self.endpoint.prefix(folder);
        let mut page = self.page(folder, "1000", None, action).await?;
        if page.is_empty() && !page.is_truncated && folder != "/" {
            return Err(ErrorCode::FileMissing.because(format!("can't {action}: no key starts with {prefix}")));
        }
        let mut entries: Vec<_> = page.entries(&prefix).collect();
        while page.is_truncated {
            check_folder_size(entries.len(), action)?;
            let token = page.next_continuation_token.take();
            page = self.page(folder, "1000", token.as_deref(), action).await?;
            if token.is_none() || page.next_continuation_token == token {
                return Err(not_s3(action, "it gives no way to the next page"));
            }
            entries.extend(page.entries(&prefix));
        }
        Ok(entries)
    }

    pub async fn page(&self, folder: &str, max_keys: &str, token: Option<&str>, action: &str) -> Result<Page> {
        let request = Request::new(Method::GET, None)
            .query("list-type", "2")
            .query("prefix", &*self.endpoint.prefix(folder))
            .query("delimiter", "/")
            // XML can't hold every character that a key can.
            .query("encoding-type", "url")
            .query("max-keys", max_keys)
            .query("continuation-token", token);
        match self.ask(request, action).await {
            Err(error) if error.code == ErrorCode::FileMissing => Err(not_s3(action, error.message)),
            reply => reply?.parse(action),
        }
    }

    /// An object's headers, or `None` if there is no such object.
    pub async fn head(&self, path: &str, action: &str) -> Result<Option<Reply>> {
        match self.send(Request::new(Method::HEAD, path), action).await? {
            Ok(reply) => Ok(Some(reply)),
            Err(refusal) if refusal.status == 404 => Ok(None),
            Err(refusal) => {
                // The refusal of a `HEAD` gives no reason. That of a listing does, such as a token that has expired.
                if refusal.status < 500 {
                    self.check_login().await?;
                }
                Err(refusal.into_error(&self.source, ErrorCode::Connection, action))
            }
        }
    }

    /// Fails if the keys, the bucket or the region are wrong. The account need not be allowed to list.
    pub async fn check_login(&self) -> Result<()> {
        match self.page("/", "1", None, "open the bucket").await {
            Err(error) if error.code != ErrorCode::Permission => Err(error),
            _ => Ok(()),
        }
    }

    pub async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        let action = &format!("look at {path}");
        if path == "/" {
            return Ok(Some(FOLDER));
        }
        if let Some(head) = self.head(path, action).await? {
            return stat_of(&head, action).map(Some);
        }
        let page = self.page(path, "1", None, action).await?;
        Ok((!page.is_empty() || page.is_truncated).then_some(FOLDER))
    }
}
