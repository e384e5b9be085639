//! From the rulings on files to their entries.

use chrono::Utc;
use longshore_model::{Content, EntryKeys, FileOutcome, LedgerChange, LedgerEntry, LoadedFile, Removal, SourceFile};

use super::fingerprint::{Fingerprint, Member};
use super::rules::{Admission, Candidate, Ruling, Verdict};
use super::{FileLedger, keys};

/// The records of one member that were written, and those that were dirty.
pub(crate) type MemberCounts = (u64, u64);

impl FileLedger {
    pub(super) fn keys_at(&self, location: i64) -> EntryKeys {
        EntryKeys { location, feed: self.rules.feed, entry_filter: self.rules.entry_filter, ..EntryKeys::default() }
    }

    /// It has no version yet.
    pub(super) fn entry(
        &self,
        candidate: &Candidate,
        member: Member,
        content: Option<Content>,
        outcome: FileOutcome,
    ) -> LedgerEntry {
        let mut entry = LedgerEntry {
            location: candidate.location.clone(),
            keys: self.keys_at(candidate.location_key),
            member,
            content,
            outcome,
            job: self.rules.job.clone(),
            ledger_name: self.rules.ledger_name.clone(),
            run_id: Some(self.rules.run_id.clone()),
            data_date: Some(self.rules.data_date),
            recorded_at: Some(Utc::now()),
            target: self.target.clone(),
            constants: self.rules.constants.clone(),
            is_in_target: self.is_in_target(),
            ..LedgerEntry::default()
        };
        relist(&mut entry, &candidate.file);
        entry.keys.identity = keys::identity(&entry, self.rules.appends.then_some(&self.rules.constants));
        entry
    }

    /// For a file that was loaded before there were digests.
    pub(super) fn undigested_entry(&self, candidate: &Candidate, loaded: &LoadedFile) -> LedgerEntry {
        let then = Candidate { file: loaded.file.clone(), earlier: Vec::new(), ..candidate.clone() };
        let mut entry = self.entry(&then, None, None, FileOutcome::Loaded);
        entry.keys.version = next_version(candidate);
        entry.removal = match (self.rules.has_after_load, loaded.left_behind) {
            (_, true) => Removal::Due,
            (true, false) => Removal::Done,
            (false, false) => Removal::NotWanted,
        };
        entry
    }

    /// Adds to `change` what a file's verdict does to the ledger once it has been carried out.
    pub(crate) fn enter(
        &self,
        change: &mut LedgerChange,
        candidate: &Candidate,
        verdict: &Verdict,
        counts_of: impl Fn(&Member) -> MemberCounts,
    ) {
        let may_go = self.rules.has_after_load && verdict.iter().all(|(_, ruling)| ruling.lets_file_go());
        let removal = if may_go { Removal::Due } else { Removal::NotWanted };
        let mut versions = next_version(candidate)..;
        let mut by_member: std::collections::HashMap<_, Vec<_>> = std::collections::HashMap::new();
        for entry in candidate.earlier.iter().filter(|entry| self.rules.is_ours(entry)) {
            by_member.entry(&entry.member).or_default().push(entry);
        }
        for (print, ruling) in verdict {
            let earlier = by_member.remove(&print.member).unwrap_or_default();
            let mut entry = match ruling {
                Ruling::Load(admission) => self.loaded_entry(candidate, print, admission, counts_of(&print.member)),
                Ruling::Copy { .. } | Ruling::SkippedRevision => self.entry_of(candidate, print, FileOutcome::Skipped),
                Ruling::Same(same) => {
                    let mut entry =
                        LedgerEntry { removal: if may_go { removal } else { same.removal }, ..*same.clone() };
                    relist(&mut entry, &candidate.file);
                    if entry != **same {
                        change.rewrite(entry);
                    }
                    continue;
                }
                Ruling::Refuse { .. } => continue,
            };
            entry.removal = removal;
            let is_entered = |old: &&LedgerEntry| {
                old.keys.identity == entry.keys.identity && old.keys.stamp == entry.keys.stamp && old.removal == removal
            };
            if !ruling.loads() && earlier.iter().any(is_entered) {
                continue;
            }
            let replaces = matches!(ruling, Ruling::Load(admission) if admission.replaces);
            let outdates_all = ruling.loads() && (replaces || !self.rules.appends);
            let is_outdated = |old: &&LedgerEntry| {
                outdates_all || old.outcome == FileOutcome::Skipped || old.keys.identity == entry.keys.identity
            };
            for old in earlier.into_iter().filter(is_outdated) {
                change.retired.push(old.id());
                // Its claim is free again, and the same bytes need it.
                entry.keys.claim =
                    entry.keys.claim.or(old.keys.claim.filter(|_| old.keys.identity == entry.keys.identity));
            }
            entry.keys.version = versions.next().unwrap_or(u32::MAX);
            change.added.push(entry);
        }
    }

    pub(super) fn entry_of(&self, candidate: &Candidate, print: &Fingerprint, outcome: FileOutcome) -> LedgerEntry {
        self.entry(candidate, print.member.clone(), Some(print.content.clone()), outcome)
    }

    fn loaded_entry(
        &self,
        candidate: &Candidate,
        print: &Fingerprint,
        admission: &Admission,
        (records_written, records_dirty): MemberCounts,
    ) -> LedgerEntry {
        let mut entry = self.entry_of(candidate, print, FileOutcome::Loaded);
        let kept = admission.follows.as_ref().filter(|_| !admission.replaces);
        let records_before = kept.map_or(Some(0), |last| last.records_in_target);
        entry.keys.claim = admission.claim;
        LedgerEntry {
            records_written,
            records_dirty,
            records_in_target: records_before.map(|before| before + records_written),
            has_grown: admission.loaded_length > 0,
            ..entry
        }
    }
}

pub(super) fn next_version(candidate: &Candidate) -> u32 {
    candidate.earlier.iter().map(|entry| entry.keys.version + 1).max().unwrap_or(1)
}

/// Gives the entry the path, size and time that the file is listed with now.
fn relist(entry: &mut LedgerEntry, file: &SourceFile) {
    entry.path.clone_from(&file.path);
    entry.size = file.size;
    entry.modified = file.modified;
    entry.keys.stamp = keys::stamp(&entry.keys, file.size, file.modified);
}
