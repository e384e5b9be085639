//! Follows one file or entry for the ledger: its digest, how it ends, and which of its records are not new.

use longshore_engine::{ALL_LOADED, Digester, Fingerprint, Fingerprints};
use longshore_formats::Cutter;
use longshore_model::{Reader, Result};
use longshore_records::Block;

/// Enough for the longest `recordDelimiter` in any encoding.
const TAIL_BYTES: usize = 1024;
const CTRL_Z: u8 = 0x1a;

/// The bytes that may end a line of the reader's files.
pub(super) struct LineEnds(Vec<Vec<u8>>);

impl LineEnds {
    pub fn of(reader: &Reader) -> Self {
        let own = reader.csv_reader_config.as_ref().and_then(|config| config.record_delimiter.as_ref());
        let ends = own.map_or_else(|| vec!["\n".to_owned(), "\r".to_owned()], |end| vec![end.text().into_owned()]);
        // A byte order mark may override the reader's encoding.
        let spellings = |end: &String| {
            let little_endian = end.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big_endian = end.encode_utf16().flat_map(u16::to_be_bytes).collect();
            [reader.encoding.0.encode(end).0.into_owned(), little_endian, big_endian]
        };
        Self(ends.iter().flat_map(spellings).collect())
    }
}

pub(super) struct MemberDigest {
    digester: Digester,
    tail: Vec<u8>,
    loaded: Option<LoadedPart>,
}

/// The start of a member, whose records are in the target.
///
/// A second cutter counts them, by ending where the earlier file did. So the count is right whatever the reader's
/// own cutter is holding back at that byte, and whatever has been changed in the job since.
struct LoadedPart {
    counter: Option<Box<dyn Cutter>>,
    bytes_left: u64,
    records: u64,
    dropped: u64,
}

impl MemberDigest {
    /// `new_cutter` makes one like the member's own.
    pub fn new(
        fingerprints: &Fingerprints,
        path: &str,
        member: Option<String>,
        new_cutter: impl FnOnce() -> Box<dyn Cutter>,
    ) -> Self {
        let loaded = fingerprints.loaded_length(path, &member).map(|length| match length {
            ALL_LOADED => LoadedPart { counter: None, bytes_left: 0, records: u64::MAX, dropped: 0 },
            _ => LoadedPart { counter: Some(new_cutter()), bytes_left: length, records: 0, dropped: 0 },
        });
        Self { digester: fingerprints.digester(path, member), tail: Vec::new(), loaded }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.digester.push(bytes);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        self.loaded.as_mut().map_or(Ok(()), |loaded| loaded.count(bytes))
    }

    /// The block without the records that are already in the target.
    pub fn new_part_of(&mut self, mut block: Box<dyn Block>) -> Option<Box<dyn Block>> {
        let Some(loaded) = &mut self.loaded else { return Some(block) };
        let records = block.records() as u64;
        let old = if loaded.counter.is_some() { records } else { loaded.records.saturating_sub(loaded.dropped) };
        loaded.dropped += old.min(records);
        (old < records).then(|| {
            block.drop_first(old as usize);
            block
        })
    }

    pub fn ends_with_line(&self, ends: &LineEnds) -> bool {
        let tail = self.tail.strip_suffix(&[CTRL_Z]).unwrap_or(&self.tail);
        tail.is_empty() || ends.0.iter().any(|end| tail.ends_with(end))
    }

    pub fn finish(self, records: u64, ends: &LineEnds) -> Fingerprint {
        let ends_with_line = self.ends_with_line(ends);
        self.digester.finish(records > 0, ends_with_line)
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
