//! What all file servers share: a data source, and the folder that it serves.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use longshore_model::{DataSource, SourceType};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{HOST, PASSWORD, Port, Process, USERNAME, temp_folder};

const FILE_AGE: Duration = Duration::from_secs(3600);

/// A data source from its JSON.
pub fn data_source(keys: Value) -> DataSource {
    serde_json::from_value(keys).expect("a valid data source")
}

/// The source of a server that is about to listen on that port.
pub(crate) fn loopback_source(kind: SourceType, port: &Port) -> DataSource {
    let (name, port) = (format!("{kind}_{}", port.number), port.number);
    data_source(
        json!({"name": name, "type": kind, "host": HOST, "port": port, "username": USERNAME, "password": PASSWORD}),
    )
}

/// A server of one empty folder. No two have the same source name.
pub struct FileServer {
    /// Logs in, with [`Self::folder`] as its `rootPath`.
    pub source: DataSource,
    pub folder: PathBuf,
    process: Option<Process>,
    pub(crate) port: Port,
    pub(crate) home: TempDir,
}

impl FileServer {
    /// A `local` source, for suites that run on every kind.
    pub fn local() -> Self {
        let mut server = Self::prepare(SourceType::Local);
        server.source = data_source(json!({"name": server.source.name, "type": "local", "rootPath": server.folder}));
        server
    }

    pub(crate) fn prepare(kind: SourceType) -> Self {
        let (home, port) = (temp_folder(), Port::reserve());
        let folder = home.path().join("files");
        fs::create_dir(&folder).unwrap();
        let source = DataSource { root_path: Some(folder.display().to_string()), ..loopback_source(kind, &port) };
        Self { source, folder, process: None, port, home }
    }

    /// Writes one of the server's own files, outside the served folder.
    pub(crate) fn setting(&self, name: &str, text: &str) -> String {
        let path = self.home.path().join(name);
        fs::write(&path, format!("{text}\n")).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        path.display().to_string()
    }

    pub(crate) fn launch(mut self, command: &mut Command) -> Self {
        let mut process = Process::start(command, &self.home.path().join("log"));
        process.wait_for_port(self.port.number);
        self.process = Some(process);
        self
    }

    /// Delivers a file whole, making its folders. A leading `/` means the served folder. Its time is an hour back, so
    /// that no run waits to see whether it is still arriving.
    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        self.put_at(path, content, SystemTime::now() - FILE_AGE);
    }

    pub fn put_at(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>, modified: SystemTime) {
        if self.is_object_store() {
            return self.put_object(path.as_ref().to_str().unwrap(), content.as_ref(), modified);
        }
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let staged = self.home.path().join(format!("staged-{}", rand::random::<u64>()));
        fs::write(&staged, content).unwrap();
        fs::File::open(&staged).unwrap().set_modified(modified).unwrap();
        fs::rename(staged, path).unwrap();
    }

    pub fn remove(&self, path: &str) {
        if self.is_object_store() { self.remove_object(path) } else { fs::remove_file(self.path(path)).unwrap() }
    }

    /// Where a job's path lies on this machine.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
    }

    /// Every file's content, hidden ones too, by its path with no leading `/`.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        if self.is_object_store() {
            return self.objects();
        }
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.folder.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().flatten() {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if let Ok(content) = fs::read(&path) {
                    files.insert(path.strip_prefix(&self.folder).unwrap().to_string_lossy().into_owned(), content);
                }
            }
        }
        files
    }

    /// What the server has printed.
    pub fn log(&self) -> String {
        self.process.as_ref().map(Process::log).unwrap_or_default()
    }
}

/// Writes a file that is too old to be watched as one that may still be arriving.
pub fn write_old_file(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::write(&path, content).unwrap();
    fs::File::open(path).unwrap().set_modified(SystemTime::now() - FILE_AGE).unwrap();
}
