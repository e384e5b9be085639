//! From a path to its key and its URL.

use longshore_model::DataSource;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What Signature Version 4 escapes in a query.
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

pub(super) struct Endpoint {
    pub scheme: &'static str,
    /// The `Host` header.
    pub authority: String,
    bucket: String,
    is_virtual_hosted: bool,
    /// `rootPath`, as the start of a key.
    root: String,
}

impl Endpoint {
    pub fn of(source: &DataSource) -> Self {
        let url = source.endpoint().trim_end_matches('/').to_lowercase();
        let (scheme, default_port) = if url.starts_with("http://") { ("http", ":80") } else { ("https", ":443") };
        let authority = url.rsplit('/').next().unwrap_or_default();
        let mut authority = authority.strip_suffix(default_port).unwrap_or(authority).to_owned();
        let bucket = source.bucket.clone().unwrap_or_default();
        // Amazon's certificates don't cover a bucket with a dot in its name.
        let is_virtual_hosted = source.virtual_hosted.unwrap_or(source.endpoint.is_none() && !bucket.contains('.'));
        let subdomain = format!("{bucket}.");
        if is_virtual_hosted && !authority.starts_with(&subdomain) {
            authority.insert_str(0, &subdomain);
        }
        let segments = source.root_path().split('/').filter(|segment| !matches!(*segment, "" | "."));
        let root = segments.map(|segment| format!("{segment}/")).collect();
        Self { scheme, authority, bucket, is_virtual_hosted, root }
    }

    pub fn key(&self, path: &str) -> String {
        format!("{}{}", self.root, path.trim_start_matches('/'))
    }

    /// What the keys in a folder start with.
    pub fn prefix(&self, folder: &str) -> String {
        if folder == "/" { self.root.clone() } else { self.key(folder) + "/" }
    }

    /// The URL's path for an object or, with `None`, for the bucket.
    pub fn resource(&self, path: Option<&str>) -> String {
        match (path, self.is_virtual_hosted) {
            (None, true) => "/".to_owned(),
            (None, false) => format!("/{}", self.bucket),
            (Some(path), true) => format!("/{}", utf8_percent_encode(&self.key(path), IN_PATH)),
            (Some(path), false) => self.copy_source(path),
        }
    }

    pub fn copy_source(&self, path: &str) -> String {
        format!("/{}/{}", self.bucket, utf8_percent_encode(&self.key(path), IN_PATH))
    }
}

/// In the canonical form, so that one text is both sent and signed.
pub(super) fn query_text(pairs: &[(&str, String)]) -> String {
    let mut pairs: Vec<_> = pairs.iter().collect();
    pairs.sort();
    let pairs = pairs.iter().map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, IN_QUERY)));
    pairs.collect::<Vec<_>>().join("&")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_bucket_stands_in_the_host_or_in_the_path() {
        for (mut keys, expected) in [
            (json!({"endpoint": "http://store:9000/", "rootPath": "/in/"}), "http://store:9000/b/in/a%20b"),
            (json!({"endpoint": "https://store:443", "virtualHosted": true}), "https://b.store/a%20b"),
            (json!({"endpoint": "https://b.store", "virtualHosted": true}), "https://b.store/a%20b"),
            (json!({"region": "eu-west-1"}), "https://b.s3.eu-west-1.amazonaws.com/a%20b"),
            (json!({"region": "cn-north-1", "virtualHosted": false}), "https://s3.cn-north-1.amazonaws.com.cn/b/a%20b"),
        ] {
            [("name", "n"), ("type", "s3"), ("bucket", "b")]
                .into_iter()
                .for_each(|(key, text)| keys[key] = text.into());
            let endpoint = Endpoint::of(&serde_json::from_value(keys).unwrap());
            assert_eq!(
                format!("{}://{}{}", endpoint.scheme, endpoint.authority, endpoint.resource(Some("/a b"))),
                expected
            );
        }
    }
}
