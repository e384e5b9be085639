//! The engine's ledger, kept in the state database.

use std::collections::HashSet;

use async_trait::async_trait;
use longshore_engine::{Emptied, Ledger, StateLedger};
use longshore_model::{LedgerChange, LedgerEntry, LedgerScope, LoadedFile, Lookup, Result};
use longshore_store::Store;

pub(crate) struct StoredLedger {
    pub store: Store,
    pub job: String,
}

#[async_trait]
impl Ledger for StoredLedger {
    async fn stamps(&self, scope: LedgerScope, locations: &[i64]) -> Result<HashSet<i64>> {
        Ok(self.store.file_stamps(scope.in_state, locations).await?)
    }

    async fn entries(&self, scope: LedgerScope, lookup: Lookup<'_>) -> Result<Vec<LedgerEntry>> {
        Ok(self.store.file_entries(scope.in_state, lookup).await?)
    }

    async fn write(&self, change: &LedgerChange) -> Result<bool> {
        self.store.change_files(change).await?;
        Ok(true)
    }

    async fn retire_emptied(&self, scope: LedgerScope, emptied: Emptied<'_>) -> Result<()> {
        Ok(self.store.retire_files(scope.in_state, &self.job, emptied.target, emptied.spares_due).await?)
    }
}

#[async_trait]
impl StateLedger for StoredLedger {
    async fn undigested(&self, paths: &[String]) -> Result<Vec<LoadedFile>> {
        Ok(self.store.undigested_files(&self.job, paths).await?)
    }

    async fn drop_undigested(&self, paths: &[String]) -> Result<()> {
        Ok(self.store.drop_undigested_files(&self.job, paths).await?)
    }

    async fn erase(&self, scope: LedgerScope, location: i64, path: &str) -> Result<()> {
        Ok(self.store.erase_retired_file(scope.in_state, location, path).await?)
    }
}
