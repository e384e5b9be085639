//! What the daemon's users may reach on its own machine.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Folders that are open, less files and folders that are private. Of two that hold a path, the inner one decides.
#[derive(Clone, Debug, Default)]
pub struct LocalRoots {
    pub roots: Vec<PathBuf>,
    pub private: Vec<PathBuf>,
}

impl LocalRoots {
    /// Where `path` leads once its links are resolved, or `PermissionDenied` if that is out of bounds. The path
    /// need not exist. Use the result, not `path`. Blocks.
    pub fn check(&self, path: &Path) -> io::Result<PathBuf> {
        let path = resolve(path)?;
        let innermost = |folders: &[PathBuf]| {
            let holders = folders.iter().filter_map(|folder| resolve(folder).ok()).filter(|it| path.starts_with(it));
            holders.map(|folder| folder.components().count()).max()
        };
        if innermost(&self.roots) > innermost(&self.private) {
            return Ok(path);
        }
        Err(io::Error::new(ErrorKind::PermissionDenied, "it leads outside what the daemon's `local_roots` allow"))
    }
}

impl From<Vec<PathBuf>> for LocalRoots {
    fn from(roots: Vec<PathBuf>) -> Self {
        Self { roots, private: Vec::new() }
    }
}

/// Resolves every link in a path, including one that leads to a name not yet taken.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(error), Some(folder), Some(name)) if error.kind() == ErrorKind::NotFound => match path.read_link() {
            Ok(target) => resolve(&folder.join(target)),
            Err(_) => Ok(resolve(folder)?.join(name)),
        },
        (resolved, ..) => resolved,
    }
}
