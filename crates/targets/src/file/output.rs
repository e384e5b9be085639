//! The file that a run writes, and what its `writeMode` makes of the names that are already there.

use std::collections::HashSet;
use std::time::Duration;

use longshore_model::{Error, ErrorCode, FileWriteMode, FileWriter, Result, paths};
use longshore_remote::Remote;

use super::intent::OldFile;

/// How long a load waits for a connection to stream over, before it spools instead.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Output {
    pub remote: Remote,
    /// Where the run's inputs are.
    pub source: Remote,
    pub path: String,
    /// `path` up to where `append` puts its number.
    stem: String,
    /// Whether every file that starts with `stem` counts as earlier output.
    pub matches_by_stem: bool,
    pub mode: FileWriteMode,
    pub marker: Option<String>,
}

fn rooted(path: &str, key: &str) -> Result<String> {
    paths::normalize(path)
        .ok_or_else(|| ErrorCode::InvalidConfig.because(format!("`{key}`, {path}, leaves `rootPath`")))
}

pub fn taken(path: &str) -> Error {
    ErrorCode::TargetConflict
        .because(format!("{path} already exists, and `writer.writeMode` does not allow replacing it"))
}

impl Output {
    pub fn new(writer: &FileWriter, source: Remote, remote: Remote) -> Result<Self> {
        let path = rooted(&writer.path, "writer.path")?;
        let marker = writer.success_marker.as_ref().map(|marker| rooted(&marker.path, "writer.successMarker.path"));
        Ok(Self {
            remote,
            source,
            stem: path.strip_suffix(writer.name_ending()).unwrap_or(&path).to_owned(),
            path,
            matches_by_stem: writer.name_prefix.is_some(),
            mode: writer.write_mode,
            marker: marker.transpose()?,
        })
    }

    /// A connection to stream over, unless holding it could keep a reader from getting one.
    pub async fn spare_connection(&self) -> Result<Option<Remote>> {
        if self.remote.features().transfers_per_connection.is_none() {
            return Ok(Some(self.remote.clone()));
        }
        let target = self.remote.source();
        let source = self.source.source();
        let is_source = target.host().eq_ignore_ascii_case(source.host()) && target.port() == source.port();
        if is_source || target.max_connections.is_some() {
            return Ok(None);
        }
        match tokio::time::timeout(LOGIN_TIMEOUT, self.remote.reserve()).await {
            Ok(Err(error)) if !error.code.is_retryable() => Err(error),
            // The server may have a limit of its own, which other runs have reached.
            outcome => Ok(outcome.ok().and_then(Result::ok)),
        }
    }

    /// Fails early if the name is one that the commit could not take.
    pub async fn check_name(&self, remote: &Remote) -> Result<()> {
        if self.mode == FileWriteMode::Append {
            return Ok(());
        }
        match remote.stat(&self.path).await? {
            Some(stat) if stat.is_folder() => {
                Err(ErrorCode::TargetConflict
                    .because(format!("{} is a folder; `writer.path` must name a file", self.path)))
            }
            Some(_) if self.mode == FileWriteMode::NonConflict => Err(taken(&self.path)),
            _ if self.mode == FileWriteMode::NonConflict && self.matches_by_stem => self.check_stem(remote).await,
            _ => Ok(()),
        }
    }

    async fn check_stem(&self, remote: &Remote) -> Result<()> {
        if remote.stat(paths::parent(&self.path)).await?.is_none() {
            return Ok(());
        }
        self.old_files(remote).await?.first().map_or(Ok(()), |old| Err(taken(&old.path)))
    }

    pub async fn free_name(&self) -> Result<String> {
        if self.remote.stat(&self.path).await?.is_none() {
            return Ok(self.path.clone());
        }
        // One listing saves a round trip for each earlier output. A drop box may give none.
        let listing = self.remote.list(paths::parent(&self.path)).await.unwrap_or_default();
        let listed: HashSet<&str> = listing.iter().map(|entry| entry.name.as_str()).collect();
        let mut number = 2;
        loop {
            let path = format!("{}__{number}{}", self.stem, &self.path[self.stem.len()..]);
            let is_marker = self.marker.as_ref() == Some(&path);
            if !is_marker && !listed.contains(paths::file_name(&path)) && self.remote.stat(&path).await?.is_none() {
                return Ok(path);
            }
            number += 1;
        }
    }

    pub async fn old_files(&self, remote: &Remote) -> Result<Vec<OldFile>> {
        let folder = paths::parent(&self.path);
        let files = remote.list(folder).await?.into_iter().filter(|entry| entry.stat.is_file() && !entry.garbled);
        let files = files.map(|entry| OldFile { path: paths::join(folder, &entry.name), size: entry.stat.size });
        let start = if self.matches_by_stem { &self.stem } else { &self.path };
        let is_old = |path: &String| path.starts_with(start) || paths::unnumbered(path).as_ref() == Some(&self.path);
        Ok(files.filter(|file| is_old(&file.path) && self.marker.as_ref() != Some(&file.path)).collect())
    }
}
