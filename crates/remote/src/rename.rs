//! Renames that behave alike on servers that replace a taken name and on servers that refuse to.
//!
//! A `connection` or `timeout` error leaves a rename in doubt; any other means that it didn't happen. A rename is never
//! repeated here, since it may be a commit.

use longshore_model::Result;
use longshore_model::paths::{file_name, join, parent};

use crate::Remote;
use crate::file_system::{Change, IfTaken};
use crate::names::rooted;
use crate::remote::is_link_fault;

impl Remote {
    /// Renames a file, replacing any file at `to`: in one step if the server can, else by moving the old one aside.
    pub async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.replace(from, to, &aside_path(&rooted(to)?)).await
    }

    /// As [`Self::rename`], with the name that an old file is moved to.
    pub async fn replace(&self, from: &str, to: &str, aside: &str) -> Result<()> {
        let (from, to) = (&rooted(from)?, &rooted(to)?);
        let refusal = match self.change(Change::Rename { from, to, if_taken: IfTaken::Replace }).await {
            Err(error) if !is_link_fault(error.code) => error,
            outcome => return outcome,
        };
        if !self.stat(to).await?.is_some_and(|old| old.is_file()) || self.stat(from).await?.is_none() {
            return Err(refusal);
        }
        self.remove(aside).await?;
        self.rename_to_free_name(to, aside).await?;
        let renamed = self.rename_to_free_name(from, to).await;
        if let Err(error) = self.recover_rename(to, aside).await {
            tracing::warn!("the old {to} is left as {aside}: {}", error.message);
        }
        renamed
    }

    /// Renames a file unless `to` is taken, and says whether it did. On FTP the probe and the rename are two steps,
    /// so writers that share a folder need a lock around this.
    pub async fn rename_if_free(&self, from: &str, to: &str) -> Result<bool> {
        let (from, to) = (&rooted(from)?, &rooted(to)?);
        if self.stat(to).await?.is_some() {
            return Ok(false);
        }
        match self.rename_to_free_name(from, to).await {
            Ok(()) => Ok(true),
            Err(error) if is_link_fault(error.code) || self.stat(to).await?.is_none() => Err(error),
            Err(_) => Ok(false),
        }
    }

    /// Clears up after a [`replace`](Self::replace) of `to` that was cut short: an old file that was moved aside is
    /// put back, or removed if the new one has arrived.
    pub async fn recover_rename(&self, to: &str, aside: &str) -> Result<()> {
        if self.stat(aside).await?.is_some() && !self.rename_if_free(aside, to).await? {
            self.remove(aside).await?;
        }
        Ok(())
    }

    async fn rename_to_free_name(&self, from: &str, to: &str) -> Result<()> {
        self.change(Change::Rename { from, to, if_taken: IfTaken::Refuse }).await
    }
}

/// Where [`Remote::rename`] moves an old file.
pub fn aside_path(path: &str) -> String {
    join(parent(path), &format!(".{}.longshore-old", file_name(path)))
}
