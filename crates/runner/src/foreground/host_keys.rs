//! Host keys as one file each. A file appears whole or not at all, so runs that race agree on the key seen first.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use longshore_model::{DataSource, Result};
use longshore_remote::HostKeys;
use longshore_store::digest_of;

use super::database::create_private_folder;
use super::unusable;

pub(super) struct HostKeyFiles(pub PathBuf);

#[async_trait]
impl HostKeys for HostKeyFiles {
    async fn first_seen(&self, source: &DataSource, fingerprint: &str) -> Result<String> {
        let file =
            self.0.join(digest_of(&format!("{} {}:{}", source.name, source.host().to_lowercase(), source.port())));
        let seen = || {
            if !file.exists() {
                create(&self.0, &file, fingerprint)?;
            }
            fs::read_to_string(&file)
        };
        seen().map_err(|error| unusable(&file, error))
    }
}

fn create(folder: &Path, file: &Path, fingerprint: &str) -> io::Result<()> {
    create_private_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(fingerprint.as_bytes())?;
    draft.as_file().sync_data()?;
    match draft.persist_noclobber(file) {
        Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => Err(refusal.error),
        _ => Ok(()),
    }
}
