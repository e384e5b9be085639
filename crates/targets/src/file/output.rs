//! The file that a run writes, and what its `writeMode` makes of the names that are already there.

use std::collections::HashSet;
use std::time::Duration;

use chrono::Utc;
use longshore_model::{Error, ErrorCode, FileWriteMode, FileWriter, Result, UploadMethod, paths};
use longshore_remote::Remote;
use uuid::Uuid;

use super::intent::{Intent, Method, OldFile, TempNames};

/// How long a load waits for a connection to stream over, before it spools instead.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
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
    pub method: Method,
    /// One of many files that go to their folders side by side.
    pub is_copy: bool,
    /// Another output is known to have had `path`, whatever the server shows.
    pub is_name_used: bool,
}

fn rooted(path: &str, key: &str) -> Result<String> {
    paths::normalize(path)
        .ok_or_else(|| ErrorCode::InvalidConfig.because(format!("`{key}`, {path}, leaves `rootPath`")))
}

pub fn taken(path: &str) -> Error {
    ErrorCode::TargetConflict
        .because(format!("{path} already exists, and `writer.writeMode` does not allow replacing it"))
}

fn method_of(writer: &FileWriter, path: &str, remote: &Remote) -> Result<Method> {
    Ok(match writer.upload.as_ref().unwrap_or(&UploadMethod::Rename) {
        UploadMethod::Direct => Method::Direct,
        _ if remote.features().is_object_store => Method::Multipart(String::new()),
        UploadMethod::Rename => Method::Hidden,
        UploadMethod::TempSuffix(suffix) => {
            Method::Temporary(TempNames { prefix: format!("{path}."), suffix: suffix.clone() })
        }
        UploadMethod::TempFolder(folder) => {
            let prefix = paths::join(&rooted(folder, "writer.upload.tempFolder")?, "longshore-");
            Method::Temporary(TempNames { prefix, suffix: String::new() })
        }
    })
}

/// For `append`, where the name can't change any more. The next attempt takes the next one.
fn lost_name(path: &str) -> Error {
    ErrorCode::Target.because(format!("another writer took the name {path} first")).with_hint("Retry the run.")
}

impl Output {
    pub fn new(writer: &FileWriter, source: Remote, remote: Remote) -> Result<Self> {
        let path = rooted(&writer.path, "writer.path")?;
        let marker = writer.success_marker.as_ref().map(|marker| rooted(&marker.path, "writer.successMarker.path"));
        let method = method_of(writer, &path, &remote)?;
        Ok(Self {
            remote: if matches!(method, Method::Temporary(_) | Method::Direct) { remote.as_drop_box() } else { remote },
            method,
            source,
            stem: path.strip_suffix(writer.name_ending()).unwrap_or(&path).to_owned(),
            path,
            matches_by_stem: writer.name_prefix.is_some(),
            mode: writer.write_mode,
            marker: marker.transpose()?,
            is_copy: false,
            is_name_used: false,
        })
    }

    /// For a new attempt.
    pub fn intent(&self) -> Intent {
        Intent {
            hidden: self.temp_names().hidden(&Uuid::now_v7().simple().to_string()),
            path: self.path.clone(),
            size: None,
            replaces: matches!(self.mode, FileWriteMode::Overwrite | FileWriteMode::Replace),
            old_files: Vec::new(),
            marker: self.marker.clone(),
            new_folders: Vec::new(),
            method: self.method.clone(),
            is_copy: self.is_copy,
        }
    }

    fn temp_names(&self) -> TempNames {
        self.method.temp_names(&self.path)
    }

    /// Why the commit is refused, once the name that was chosen for it is found taken.
    pub fn conflict(&self, chosen: &str) -> Error {
        if self.mode == FileWriteMode::Append { lost_name(chosen) } else { taken(chosen) }
    }

    /// A connection to stream over, unless holding it could keep a reader from getting one.
    pub async fn spare_connection(&self) -> Result<Option<Remote>> {
        if self.remote.features().transfers_per_connection.is_none() {
            return Ok(Some(self.remote.clone()));
        }
        if self.remote.is_same_server(&self.source) || self.remote.source().max_connections.is_some() {
            return Ok(None);
        }
        match tokio::time::timeout(LOGIN_TIMEOUT, self.remote.reserve()).await {
            Ok(Err(error)) if !error.code.is_retryable() => Err(error),
            // The server may have a limit of its own, which other runs have reached.
            outcome => Ok(outcome.ok().and_then(Result::ok)),
        }
    }

    /// Outermost first. A drop box that hides its folders must not have them removed after a failure.
    pub async fn missing_folders(&self, remote: &Remote) -> Result<Vec<String>> {
        let mut missing = Vec::new();
        let mut folder = paths::parent(&self.path);
        let may_remove = self.method == Method::Hidden && !self.is_copy;
        while may_remove && folder != "/" && remote.stat(folder).await?.is_none() {
            missing.insert(0, folder.to_owned());
            folder = paths::parent(folder);
        }
        Ok(missing)
    }

    /// Fails early if the name is one that the commit could not take.
    pub async fn check_name(&self, remote: &Remote) -> Result<()> {
        if self.mode == FileWriteMode::Append || self.method == Method::Put {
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
        self.free_name_except(&[]).await
    }

    pub async fn free_name_except(&self, reserved: &[String]) -> Result<String> {
        if !reserved.contains(&self.path) && self.remote.stat(&self.path).await?.is_none() {
            // A drop box that doesn't show the first file would hide a second too, so only the time gives a free number.
            let is_hidden = self.is_name_used && matches!(self.method, Method::Temporary(_) | Method::Direct);
            return Ok(if is_hidden { self.numbered(Utc::now().timestamp_micros()) } else { self.path.clone() });
        }
        // One listing saves a round trip for each earlier output. A drop box may give none.
        let listing = self.remote.list(paths::parent(&self.path)).await.unwrap_or_default();
        let listed: HashSet<&str> = listing.iter().map(|entry| entry.name.as_str()).collect();
        let mut number = 2;
        loop {
            let path = self.numbered(number);
            let is_reserved = self.marker.as_ref() == Some(&path) || reserved.contains(&path);
            if !is_reserved && !listed.contains(paths::file_name(&path)) && self.remote.stat(&path).await?.is_none() {
                return Ok(path);
            }
            number += 1;
        }
    }

    fn numbered(&self, number: i64) -> String {
        format!("{}__{number}{}", self.stem, &self.path[self.stem.len()..])
    }

    pub async fn old_files(&self, remote: &Remote) -> Result<Vec<OldFile>> {
        let folder = paths::parent(&self.path);
        let entries = match remote.list(folder).await {
            // In an object store, the folder comes only with the commit.
            Err(error) if error.code == ErrorCode::FileMissing => Vec::new(),
            listed => listed?,
        };
        let files = entries.into_iter().filter(|entry| entry.stat.is_file() && !entry.garbled);
        let files = files.map(|entry| OldFile { path: paths::join(folder, &entry.name), size: entry.stat.size });
        let start = if self.matches_by_stem { &self.stem } else { &self.path };
        let is_old = |path: &String| path.starts_with(start) || paths::unnumbered(path).as_ref() == Some(&self.path);
        let temp_names = self.temp_names();
        let is_ours = |path: &String| self.marker.as_ref() == Some(path) || temp_names.includes(path);
        Ok(files.filter(|file| is_old(&file.path) && !is_ours(&file.path)).collect())
    }
}
