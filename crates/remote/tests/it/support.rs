use std::sync::Arc;
use std::time::{Duration, SystemTime};

use longshore_model::{DataSource, Error, ErrorCode, Result, SourceFile};
use longshore_remote::{Download, Found, HostKeysInMemory, Remote, Remotes, Search, find};
use longshore_testkit::{FileServer, data_source};
use serde_json::{Value, json};

pub fn remotes() -> Remotes {
    Remotes::new(Arc::new(HostKeysInMemory::default()), None)
}

pub fn open(source: &DataSource) -> Remote {
    remotes().open(source)
}

/// The source with these keys changed. A null removes one.
pub fn with(source: &DataSource, keys: Value) -> DataSource {
    let mut all = json!(source);
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    data_source(all)
}

/// The source with these keys of one hop changed. A null removes one.
pub fn with_hop(source: &DataSource, hop: &str, keys: Value) -> DataSource {
    let mut all = json!(source);
    let hop = all[hop].as_object_mut().unwrap();
    hop.extend(keys.as_object().unwrap().clone());
    hop.retain(|_, value| !value.is_null());
    data_source(all)
}

/// Every byte value, in an order that shows any shift or repeat.
pub fn noise(length: usize) -> Vec<u8> {
    (0..length as u32).map(|position| (position.wrapping_mul(2_654_435_761) >> 19) as u8).collect()
}

pub async fn search(remote: &Remote, path: &str) -> Result<Found> {
    find(remote, &Search::new(&[path.to_owned()])).await
}

pub fn paths(found: &Found) -> Vec<&str> {
    found.files.iter().map(|file| file.path.as_str()).collect()
}

/// The one file that `path` finds.
pub async fn listed(remote: &Remote, path: &str) -> SourceFile {
    let [file] = search(remote, path).await.unwrap().files.try_into().unwrap();
    file
}

pub async fn drain(mut download: Download) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    while let Some(chunk) = download.next().await? {
        content.extend_from_slice(&chunk);
    }
    Ok(content)
}

pub async fn fetch(remote: &Remote, path: &str) -> Result<Vec<u8>> {
    drain(remote.download(&listed(remote, path).await)).await
}

pub async fn store(remote: &Remote, path: &str, content: &[u8]) -> Result<u64> {
    let mut upload = remote.upload(path).await?;
    for piece in content.chunks(100_000) {
        upload.write(piece.to_vec().into()).await?;
    }
    upload.finish().await
}

pub async fn reads_and_writes(server: &FileServer, source: &DataSource) {
    let remote = open(source);
    let content = noise(1 << 20);
    store(&remote, "/a.bin", &content).await.unwrap();
    assert!(server.files()["a.bin"] == content && fetch(&remote, "/*").await.unwrap() == content, "{}", source.name);
}

pub fn set_modified(server: &FileServer, path: &str, unix_seconds: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(unix_seconds);
    server.put_at(path, &server.files()[path.trim_start_matches('/')], time);
}

#[track_caller]
pub fn fails<T>(outcome: Result<T>, code: ErrorCode, naming: &str) -> Error {
    let Err(error) = outcome else { panic!("it worked, where {code} was expected") };
    assert!(error.code == code && error.message.contains(naming), "expected {code} naming {naming:?}, got {error}");
    error
}
