//! What reading a file tells the ledger, and what the ledger tells reading: which of its records are not new.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aws_lc_rs::digest::{Context, SHA256};
use longshore_model::Content;

/// A file's plain bytes, or one entry of an archive, by its name there.
pub(crate) type Member = Option<String>;

/// In place of a length: no record of the member is new.
pub const ALL_LOADED: u64 = u64::MAX;

#[derive(Clone, Debug)]
pub struct Fingerprint {
    pub member: Member,
    pub content: Content,
    /// The digest of as many bytes as the member had when it was last loaded.
    start_digest: Option<String>,
}

impl Fingerprint {
    pub(crate) fn extends(&self, earlier: &Content) -> bool {
        self.content.length > earlier.length && self.start_digest.as_ref() == Some(&earlier.digest)
    }
}

/// What is known of one attempt's files, by path.
#[derive(Default)]
pub struct Fingerprints(Mutex<HashMap<String, FileNotes>>);

#[derive(Default)]
struct FileNotes {
    earlier_lengths: HashMap<Member, u64>,
    loaded_lengths: HashMap<Member, u64>,
    /// Set once the file is known to be whole.
    prints: Option<Vec<Fingerprint>>,
    ends_with_line: Option<bool>,
}

impl Fingerprints {
    fn files(&self) -> MutexGuard<'_, HashMap<String, FileNotes>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has each member's start digested at this length too. What was read for other lengths is of no further use.
    pub(crate) fn compare_at(&self, path: &str, lengths: HashMap<Member, u64>) {
        let mut files = self.files();
        if lengths.is_empty() && !files.contains_key(path) {
            return;
        }
        let notes = files.entry(path.to_owned()).or_default();
        notes.loaded_lengths.clear();
        if notes.earlier_lengths != lengths {
            notes.earlier_lengths = lengths;
            notes.prints = None;
        }
    }

    /// Has reading leave out the records in the first so many bytes of each member.
    pub(crate) fn skip_loaded(&self, path: &str, lengths: HashMap<Member, u64>) {
        if let Some(notes) = self.files().get_mut(path) {
            notes.loaded_lengths = lengths;
        }
    }

    pub(crate) fn of(&self, path: &str) -> Option<Vec<Fingerprint>> {
        self.files().get(path)?.prints.clone()
    }

    pub(crate) fn is_known(&self, path: &str) -> bool {
        self.files().get(path).is_some_and(|notes| notes.prints.is_some())
    }

    /// None until a reader has got to the end of the file, or of one of its entries.
    pub(crate) fn ends_with_line(&self, path: &str) -> Option<bool> {
        self.files().get(path)?.ends_with_line
    }

    pub fn digester(&self, path: &str, member: Member) -> Digester {
        let earlier_length = self.files().get(path).and_then(|notes| notes.earlier_lengths.get(&member).copied());
        Digester { member, hasher: Context::new(&SHA256), length: 0, earlier_length, start_digest: None }
    }

    /// How many of the member's first bytes hold records that are in the target, and that reading must leave out.
    pub fn loaded_length(&self, path: &str, member: &Member) -> Option<u64> {
        self.files().get(path)?.loaded_lengths.get(member).copied()
    }

    /// For when all of a member's bytes have come, whether or not they can be read.
    pub fn note_end(&self, path: &str, ends_with_line: bool) {
        self.files().entry(path.to_owned()).or_default().ends_with_line = Some(ends_with_line);
    }

    /// For when a file is known to be whole.
    pub fn keep(&self, path: &str, prints: Vec<Fingerprint>) {
        self.files().entry(path.to_owned()).or_default().prints = Some(prints);
    }
}

/// Takes the digest of one member.
pub struct Digester {
    member: Member,
    hasher: Context,
    length: u64,
    earlier_length: Option<u64>,
    start_digest: Option<String>,
}

impl Digester {
    pub fn push(&mut self, bytes: &[u8]) {
        let to_earlier_end = self.earlier_length.and_then(|length| length.checked_sub(self.length));
        match to_earlier_end.filter(|&count| count < bytes.len() as u64) {
            Some(count) => {
                let (before, after) = bytes.split_at(count as usize);
                self.hasher.update(before);
                self.start_digest = Some(hex::encode(self.hasher.clone().finish()));
                self.hasher.update(after);
            }
            None => self.hasher.update(bytes),
        }
        self.length += bytes.len() as u64;
    }

    pub fn finish(self, has_records: bool, ends_with_line: bool) -> Fingerprint {
        let digest = hex::encode(self.hasher.finish());
        let content = Content { digest, length: self.length, has_records, ends_with_line };
        Fingerprint { member: self.member, content, start_digest: self.start_digest }
    }
}
