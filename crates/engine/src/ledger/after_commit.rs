//! What the ledger learns once a commit has landed.

use std::sync::Arc;

use longshore_model::{Commit, LedgerChange, LedgerEntry, LoadedFile, Lookup, Removal, Result, SourceFile};

use super::{FileLedger, MAX_ROUNDS, contended};
use crate::context::Context;

impl FileLedger {
    /// Notes that `afterLoad` has taken these files away, so that the next to come under their names are new.
    pub async fn record_removal(&self, files: Vec<SourceFile>) -> Result<()> {
        let locations: Vec<_> = files.into_iter().map(|file| self.candidate(file).location_key).collect();
        for _ in 0..MAX_ROUNDS {
            let mut change = LedgerChange::new(self.scope);
            for entry in self.entries(Lookup::Locations(&locations)).await? {
                if entry.removal == Removal::Due {
                    change.rewrite(LedgerEntry { removal: Removal::Done, ..entry });
                }
            }
            if self.write(&change).await? {
                return Ok(());
            }
        }
        Err(contended())
    }

    /// Enters the files of a commit that was begun before there was a ledger.
    pub async fn enter_undigested(&self, files: &[SourceFile]) -> Result<LedgerChange> {
        let mut candidates: Vec<_> = files.iter().map(|file| self.candidate(file.clone())).collect();
        self.fetch_earlier(&mut candidates).await?;
        let mut change = LedgerChange::new(self.scope);
        for candidate in &candidates {
            let loaded = LoadedFile { file: candidate.file.clone(), left_behind: self.rules.has_after_load };
            let own = candidate.earlier.iter().filter(|entry| entry.run_id.as_ref() == Some(&self.rules.run_id));
            change.retired.extend(own.map(LedgerEntry::id));
            change.added.push(self.undigested_entry(candidate, &loaded));
        }
        if !self.write(&change).await? {
            return Err(contended());
        }
        let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
        self.state.drop_undigested(&paths).await?;
        Ok(change)
    }
}

/// Completes a landed commit that was stored without its entries.
pub(crate) async fn read_back_entries(context: &Context, commit: &mut Commit) -> Result<()> {
    let Some(change) = commit.ledger.as_mut().filter(|change| change.is_abridged) else { return Ok(()) };
    let change = Arc::make_mut(change);
    let ledger = context.ledger().await?;
    let locations: Vec<_> = commit.files.iter().map(|file| ledger.candidate(file.clone()).location_key).collect();
    change.added = ledger.entries(Lookup::Locations(&locations)).await?;
    change.added.retain(|entry| entry.run_id.as_ref() == Some(&ledger.rules.run_id));
    change.is_abridged = false;
    Ok(())
}
