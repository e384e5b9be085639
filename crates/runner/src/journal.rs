//! What the engine needs kept, kept in the state database.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use longshore_engine::{Entry, Journal};
use longshore_model::{Commit, CommitInDoubt, DataSource, Result, Watch};
use longshore_remote::HostKeys;
use longshore_store::{Lease, Listing, Store};

pub(crate) struct StoredJournal {
    store: Store,
    lease: Lease,
    dirty_records_kept: usize,
    /// A list with nothing to load waits for the next write. Most polls find nothing, and then that is their end.
    unsaved_listing: Mutex<Option<Listing>>,
}

impl StoredJournal {
    pub fn new(store: Store, lease: Lease, dirty_records_kept: usize) -> Self {
        Self { store, lease, dirty_records_kept, unsaved_listing: Mutex::default() }
    }

    pub fn take_unsaved_listing(&self) -> Option<Listing> {
        self.unsaved_listing.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    async fn save_listing(&self, listing: Option<Listing>) -> Result<()> {
        if listing.is_some() {
            self.store.write_step(&self.lease, listing, None).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Journal for StoredJournal {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(self.store.commits(&self.lease.run).await?)
    }

    async fn save_commit(&self, commit: &Commit) -> Result<bool> {
        self.save_listing(self.take_unsaved_listing()).await?;
        Ok(self.store.save_commit(&self.lease, commit).await?)
    }

    async fn commits_in_doubt(&self) -> Result<Vec<CommitInDoubt>> {
        Ok(self.store.commits_in_doubt(&self.lease.run).await?)
    }

    async fn watch(&self) -> Result<Option<Watch>> {
        Ok(self.store.watch(&self.lease.run).await?)
    }

    async fn record(&self, entry: Entry) -> Result<()> {
        let Self { store, lease, .. } = self;
        self.save_listing(self.take_unsaved_listing()).await?;
        Ok(match entry {
            Entry::Watching(watch) => store.save_watch(lease, watch.as_ref()).await,
            Entry::Reading { files, bytes_total } => {
                let listing = Listing { files, bytes_total };
                if listing.files_to_load() > 0 {
                    return self.save_listing(Some(listing)).await;
                }
                *self.unsaved_listing.lock().unwrap_or_else(PoisonError::into_inner) = Some(listing);
                Ok(())
            }
            Entry::Files(files) => store.save_files(lease, &files).await,
            Entry::Dirty { unit, records } => {
                store.save_dirty_records(lease, &unit, &records, self.dirty_records_kept).await
            }
            Entry::Undone { unit } => store.drop_dirty_records(lease, &unit).await,
            Entry::Warning(warning) => store.save_warning(lease, warning).await,
        }?)
    }
}

pub(crate) struct StoredHostKeys(pub Store);

#[async_trait]
impl HostKeys for StoredHostKeys {
    async fn first_seen(&self, source: &DataSource, fingerprint: &str) -> Result<String> {
        Ok(self.0.first_seen_host_key(source, fingerprint).await?)
    }
}
