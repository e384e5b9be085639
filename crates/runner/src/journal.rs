//! What the engine needs kept, kept in the state database.

use async_trait::async_trait;
use longshore_engine::{Entry, Journal};
use longshore_model::{Commit, CommitInDoubt, DataSource, Result, Watch};
use longshore_remote::HostKeys;
use longshore_store::{Lease, Store};

pub(crate) struct StoredJournal {
    pub store: Store,
    pub lease: Lease,
    pub dirty_records_kept: usize,
}

#[async_trait]
impl Journal for StoredJournal {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(self.store.commits(&self.lease.run).await?)
    }

    async fn save_commit(&self, commit: &Commit) -> Result<bool> {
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
        Ok(match entry {
            Entry::Watching(watch) => store.save_watch(lease, watch.as_ref()).await,
            Entry::Reading { files, bytes_total } => store.begin_reading(lease, &files, bytes_total).await,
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
