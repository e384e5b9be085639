//! What reading a file tells the ledger, and what the ledger tells reading: which of its records are not new.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aws_lc_rs::digest::{Context, SHA256};
use longshore_model::{Content, Reader, Result};
use longshore_records::{Block, Cutter};

/// A file's plain bytes, or one entry of an archive, by its name there.
pub(crate) type Member = Option<String>;

/// In place of a length: no record of the member is new.
pub(crate) const ALL_LOADED: u64 = u64::MAX;
/// Enough for the longest `recordDelimiter` in any encoding.
const TAIL_BYTES: usize = 1024;
const CTRL_Z: u8 = 0x1a;

#[derive(Clone, Debug)]
pub(crate) struct Fingerprint {
    pub member: Member,
    pub content: Content,
    /// The digest of as many bytes as the member had when it was last loaded.
    start_digest: Option<String>,
}

impl Fingerprint {
    pub fn extends(&self, earlier: &Content) -> bool {
        self.content.length > earlier.length && self.start_digest.as_ref() == Some(&earlier.digest)
    }
}

/// What is known of one attempt's files, by path.
pub(crate) struct Fingerprints {
    files: Mutex<HashMap<String, FileNotes>>,
    line_ends: Vec<Vec<u8>>,
}

#[derive(Default)]
struct FileNotes {
    earlier_lengths: HashMap<Member, u64>,
    loaded_lengths: HashMap<Member, u64>,
    /// Set once the file is known to be whole.
    prints: Option<Vec<Fingerprint>>,
    ends_with_line: Option<bool>,
}

impl Fingerprints {
    pub fn new(reader: &Reader) -> Self {
        let own = reader.csv_reader_config.as_ref().and_then(|config| config.record_delimiter.as_ref());
        let ends = own.map_or_else(|| vec!["\n".to_owned(), "\r".to_owned()], |end| vec![end.text().into_owned()]);
        // A byte order mark may override the reader's encoding.
        let spellings = |end: &String| {
            let little_endian = end.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big_endian = end.encode_utf16().flat_map(u16::to_be_bytes).collect();
            [reader.encoding.0.encode(end).0.into_owned(), little_endian, big_endian]
        };
        Self { files: Mutex::default(), line_ends: ends.iter().flat_map(spellings).collect() }
    }

    fn files(&self) -> MutexGuard<'_, HashMap<String, FileNotes>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has each member's start digested at this length too. What was read for other lengths is of no further use.
    pub fn compare_at(&self, path: &str, lengths: HashMap<Member, u64>) {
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
    pub fn skip_loaded(&self, path: &str, lengths: HashMap<Member, u64>) {
        if let Some(notes) = self.files().get_mut(path) {
            notes.loaded_lengths = lengths;
        }
    }

    pub fn of(&self, path: &str) -> Option<Vec<Fingerprint>> {
        self.files().get(path)?.prints.clone()
    }

    pub fn is_known(&self, path: &str) -> bool {
        self.files().get(path).is_some_and(|notes| notes.prints.is_some())
    }

    /// None until a reader has got to the end of the file, or of one of its entries.
    pub fn ends_with_line(&self, path: &str) -> Option<bool> {
        self.files().get(path)?.ends_with_line
    }

    /// `new_cutter` makes one like the member's own.
    pub fn begin(&self, path: &str, member: Member, new_cutter: impl FnOnce() -> Cutter) -> Digester {
        let files = self.files();
        let notes = files.get(path);
        let earlier_length = notes.and_then(|notes| notes.earlier_lengths.get(&member).copied());
        let loaded = notes.and_then(|notes| notes.loaded_lengths.get(&member)).map(|&length| match length {
            ALL_LOADED => LoadedPart { counter: None, bytes_left: 0, records: u64::MAX, dropped: 0 },
            _ => LoadedPart { counter: Some(Box::new(new_cutter())), bytes_left: length, records: 0, dropped: 0 },
        });
        let hasher = Context::new(&SHA256);
        Digester { member, hasher, length: 0, earlier_length, start_digest: None, tail: Vec::new(), loaded }
    }

    /// For when all of a member's bytes have come, whether or not they can be read.
    pub fn note_end(&self, path: &str, digester: &Digester) {
        self.files().entry(path.to_owned()).or_default().ends_with_line = Some(self.is_line_end(&digester.tail));
    }

    pub fn end(&self, digester: Digester, records: u64) -> Fingerprint {
        let content = Content {
            ends_with_line: self.is_line_end(&digester.tail),
            digest: hex::encode(digester.hasher.finish()),
            length: digester.length,
            has_records: records > 0,
        };
        Fingerprint { member: digester.member, content, start_digest: digester.start_digest }
    }

    pub fn keep(&self, path: &str, prints: Vec<Fingerprint>) {
        self.files().entry(path.to_owned()).or_default().prints = Some(prints);
    }

    fn is_line_end(&self, tail: &[u8]) -> bool {
        let tail = tail.strip_suffix(&[CTRL_Z]).unwrap_or(tail);
        tail.is_empty() || self.line_ends.iter().any(|end| tail.ends_with(end))
    }
}

/// Follows one member through its reader.
pub(crate) struct Digester {
    member: Member,
    hasher: Context,
    length: u64,
    earlier_length: Option<u64>,
    start_digest: Option<String>,
    tail: Vec<u8>,
    loaded: Option<LoadedPart>,
}

/// The start of a member, whose records are in the target.
///
/// A second cutter counts them, by ending where the earlier file did. So the count is right whatever the reader's
/// own cutter is holding back at that byte, and whatever has been changed in the job since.
struct LoadedPart {
    counter: Option<Box<Cutter>>,
    bytes_left: u64,
    records: u64,
    dropped: u64,
}

impl Digester {
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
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
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        self.loaded.as_mut().map_or(Ok(()), |loaded| loaded.count(bytes))
    }

    /// The block without the records that are already in the target.
    pub fn new_part_of(&mut self, block: Block) -> Option<Block> {
        let Some(loaded) = &mut self.loaded else { return Some(block) };
        let records = block.records() as u64;
        let old = if loaded.counter.is_some() { records } else { loaded.records.saturating_sub(loaded.dropped) };
        loaded.dropped += old.min(records);
        (old < records).then(|| block.without_first(old as usize))
    }
}

impl LoadedPart {
    fn count(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(counter) = &mut self.counter else { return Ok(()) };
        let taken = self.bytes_left.min(bytes.len() as u64);
        counter.push(&bytes[..taken as usize])?;
        self.bytes_left -= taken;
        if self.bytes_left == 0 {
            counter.finish()?;
        }
        self.records += std::iter::from_fn(|| counter.pop()).map(|block| block.records() as u64).sum::<u64>();
        if self.bytes_left == 0 {
            self.counter = None;
        }
        Ok(())
    }
}
