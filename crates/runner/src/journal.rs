//! What the engine needs kept, kept in the state database.

use async_trait::async_trait;
use longshore_engine::{Entry, HostKeys, Journal};
use longshore_model::{Commit, CommitInDoubt, DataSource, Result, Watch};
use longshore_store::{Store, Turn};

pub(crate) struct StoredJournal {
    pub store: Store,
    pub turn: Turn,
    pub dirty_records_kept: usize,
}

#[async_trait]
impl Journal for StoredJournal {
    async fn commits(&self) -> Result<Vec<Commit>> {
        Ok(self.store.commits(&self.turn.run).await?)
    }

    async fn save_commit(&self, commit: &Commit) -> Result<bool> {
        Ok(self.store.save_commit(&self.turn, commit).await?)
    }

    async fn commits_in_doubt(&self) -> Result<Vec<CommitInDoubt>> {
        Ok(self.store.commits_in_doubt(&self.turn.run).await?)
    }

    async fn watch(&self) -> Result<Option<Watch>> {
        Ok(self.store.watch(&self.turn.run).await?)
    }

    async fn record(&self, entry: Entry) -> Result<()> {
        let Self { store, turn, .. } = self;
        Ok(match entry {
            Entry::Watching(watch) => store.save_watch(turn, watch.as_ref()).await,
            Entry::Reading { files, bytes_total } => store.begin_reading(turn, &files, bytes_total).await,
            Entry::Files(files) => store.save_files(turn, &files).await,
            Entry::Dirty { unit, records } => {
                store.save_dirty_records(turn, &unit, &records, self.dirty_records_kept).await
            }
            Entry::Undone { unit } => store.drop_dirty_records(turn, &unit).await,
            Entry::Warning(warning) => store.save_warning(turn, warning).await,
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
