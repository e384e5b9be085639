//! A lock on an output folder, held from the probe of a name to the rename that takes it. FTP's rename replaces a file,
//! as does that of some SFTP servers and network disks, so without the lock two writers can both win one name.
//!
//! The lock is a folder that holds its owner's id. It is prepared under a private name and renamed into place, which
//! no server does onto a folder that has something in it. So it never exists without a known owner, and an empty one is
//! free. Before a stalled owner is evicted, its hidden file is withdrawn, so that it can't rename later.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use longshore_engine::crash_point;
use longshore_model::{ErrorCode, Result, paths};
use longshore_remote::{Remote, is_link_fault};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep};

use super::requests::{is_granted, rename_if_there};
use crate::file::intent::{Intent, TempNames};

const POLL: Duration = Duration::from_millis(50);

/// One attempt's view of the lock. All its paths follow from the intent, so recovery can clear up.
pub struct FolderLock<'a> {
    remote: &'a Remote,
    names: TempNames,
    id: &'a str,
    path: String,
    /// Where the lock is prepared.
    draft: String,
}

impl<'a> FolderLock<'a> {
    pub fn new(remote: &'a Remote, intent: &'a Intent) -> Self {
        let names = intent.temp_names();
        let id = intent.attempt_id();
        Self { remote, id, path: names.path(&lock_name(intent)), draft: names.path(&format!("{id}.tmp.lock")), names }
    }

    /// For an account that can't keep a lock on the server, gives one that holds within this process.
    pub async fn acquire(&self, output: &str) -> Result<Option<OwnedMutexGuard<()>>> {
        if !self.prepare().await? {
            self.remove_draft().await?;
            tracing::info!(
                "this account can't make, rename and remove a folder in {}, so other processes must not write {output}",
                paths::parent(&self.path)
            );
            return Ok(Some(lock_in_process(paths::file_name(output)).await));
        }
        crash_point("file-lock-prepared");
        let mut owner = None;
        let mut owner_since = Instant::now();
        while !is_granted(self.remote.rename(&self.draft, &self.path).await)? {
            let seen = self.owner().await?;
            if seen != owner {
                owner = seen;
                owner_since = Instant::now();
            }
            let has_stalled = owner_since.elapsed() > self.remote.source().timeout();
            let is_freed = match &owner {
                Some(owner) => self.evict(owner, has_stalled).await?,
                None => is_granted(self.remote.remove_folder(&self.path).await)?,
            };
            if has_stalled && !is_freed {
                let message = format!("can't publish {output}: another writer has held {} for too long", self.path);
                let hint = "If no Longshore is writing to that folder, remove the lock with all that is in it.";
                return Err(ErrorCode::Target.because(message).with_hint(hint));
            }
            sleep(POLL).await;
        }
        Ok(None)
    }

    /// Does nothing to a lock that someone else holds.
    pub async fn release(&self) -> Result<()> {
        self.release_for(self.id).await.map(drop)
    }

    /// Clears up after an attempt that may have stopped anywhere in [`Self::acquire`].
    pub async fn abandon(&self) -> Result<()> {
        self.remove_draft().await?;
        self.release().await
    }

    /// Makes the draft, and on the way tries each kind of change: a lock that could be taken but not released would
    /// block the folder for good. False if the server refuses one.
    async fn prepare(&self) -> Result<bool> {
        let Self { remote, draft, .. } = self;
        let steps = async {
            remote.make_folder(draft).await?;
            remote.remove_folder(draft).await?;
            remote.make_folder(draft).await?;
            remote.make_folder(&self.unnamed_owner()).await?;
            remote.rename(&self.unnamed_owner(), &paths::join(draft, self.id)).await
        };
        is_granted(steps.await)
    }

    fn unnamed_owner(&self) -> String {
        paths::join(&self.draft, "new")
    }

    async fn remove_draft(&self) -> Result<()> {
        for folder in [self.unnamed_owner(), paths::join(&self.draft, self.id), self.draft.clone()] {
            is_granted(self.remote.remove_folder(&folder).await)?;
        }
        Ok(())
    }

    /// None if the lock is gone or empty, or this account can't list it.
    async fn owner(&self) -> Result<Option<String>> {
        match self.remote.list(&self.path).await {
            Err(error) if is_link_fault(error.code) => Err(error),
            listed => Ok(listed.unwrap_or_default().pop().map(|entry| entry.name)),
        }
    }

    /// Frees the lock once its owner has no file left to rename. A stalled owner's file is withdrawn first.
    async fn evict(&self, owner: &str, has_stalled: bool) -> Result<bool> {
        let hidden = self.names.hidden(owner);
        if has_stalled {
            is_granted(rename_if_there(self.remote, &hidden, &self.names.withdrawn(owner)).await)?;
        }
        if self.remote.stat(&hidden).await?.is_some() {
            return Ok(false);
        }
        // Another waiter may have been quicker.
        Ok(self.release_for(owner).await? || self.remote.stat(&paths::join(&self.path, owner)).await?.is_none())
    }

    /// Says whether `owner` held the lock.
    async fn release_for(&self, owner: &str) -> Result<bool> {
        let was_held = is_granted(self.remote.remove_folder(&paths::join(&self.path, owner)).await)?;
        is_granted(self.remote.remove_folder(&self.path).await)?;
        Ok(was_held)
    }
}

/// A copy's files would queue for one lock, so each takes that of its own name.
fn lock_name(intent: &Intent) -> String {
    if !intent.is_copy {
        return "lock".to_owned();
    }
    let path = paths::unnumbered(&intent.path).unwrap_or_else(|| intent.path.clone());
    let hash = paths::file_name(&path).bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    format!("lock-{hash:x}")
}

/// It goes by the file's name alone, since one folder may be reached by many hosts, accounts and roots.
pub async fn lock_in_process(file_name: &str) -> OwnedMutexGuard<()> {
    static LOCKS: Mutex<BTreeMap<String, Weak<tokio::sync::Mutex<()>>>> = Mutex::new(BTreeMap::new());
    let lock = {
        let mut locks = LOCKS.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(file_name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(file_name.to_owned(), Arc::downgrade(&lock));
        lock
    };
    lock.lock_owned().await
}
