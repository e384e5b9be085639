//! A zip's first entry, read while the rest is still on its way. Most large zips have no other.
//!
//! Only the directory at the end says what the archive holds, so it must vouch for the entry before anything commits.

use std::io::{self, BufRead, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use longshore_model::ReaderFormat;
use zip::CompressionMethod;
use zip::read::ZipFileEntry;

use super::entries::{Selection, entry_name};
use super::worker::{Worker, explained};
use crate::files::codecs::Input;

/// Anything smaller has arrived before it matters.
pub const MIN_BYTES: u32 = 4 << 20;
const FIXED_HEADER_BYTES: usize = 30;
const IS_ENCRYPTED: u16 = 1;
const DEFLATE: u16 = 8;

/// The entry as it was read.
pub struct FirstEntry {
    name: String,
    checksum: u32,
    packed_bytes: u64,
    /// Where its bytes end in the archive.
    pub end: u64,
}

pub enum Start {
    Read(FirstEntry),
    /// The bytes that were taken from the source to find that out.
    Waits(Vec<u8>),
}

/// Reads the first entry if it is large, plainly deflated and sure to be wanted.
pub fn read(worker: &Worker, selection: &mut Selection<'_>, source: &mut Input<'_>) -> io::Result<Start> {
    let mut header = Vec::new();
    source.by_ref().take(FIXED_HEADER_BYTES as u64).read_to_end(&mut header)?;
    if header.len() < FIXED_HEADER_BYTES || !header.starts_with(b"PK\x03\x04") {
        return Ok(Start::Waits(header));
    }
    let [flags, method, size_low, size_high, name_bytes, extra_bytes] =
        [6, 8, 22, 24, 26, 28].map(|at| u16::from_le_bytes([header[at], header[at + 1]]));
    let size = u32::from(size_high) << 16 | u32::from(size_low);
    source.by_ref().take(u64::from(name_bytes) + u64::from(extra_bytes)).read_to_end(&mut header)?;
    let Some(raw_name) = header[FIXED_HEADER_BYTES..].get(..name_bytes.into()) else { return Ok(Start::Waits(header)) };
    // The directory may spell other names otherwise, in a field of its own.
    let is_plain = raw_name.is_ascii() && flags & IS_ENCRYPTED == 0 && method == DEFLATE;
    let name = entry_name(raw_name, worker.options.reader.encoding);
    let is_wanted = worker.options.filter.objection(&name, false).is_none() && !may_be_of_workbook(worker, &name);
    if !(is_plain && is_wanted && size >= MIN_BYTES) {
        return Ok(Start::Waits(header));
    }
    selection.admit(name.clone(), true)?;
    let mut entry = CrcReader::new(DeflateDecoder::new(source.by_ref() as &mut (dyn BufRead + Send)));
    let reading = worker.entry(name.clone(), worker.metered(&mut entry));
    let reading = reading.and_then(|()| io::copy(&mut worker.metered(&mut entry), &mut io::sink()));
    reading.map_err(|error| io::Error::other(explained(error, &format!("{}!{name}", worker.path))))?;
    let packed_bytes = entry.get_ref().total_in();
    let end = header.len() as u64 + packed_bytes;
    Ok(Start::Read(FirstEntry { name, checksum: entry.crc().sum(), packed_bytes, end }))
}

fn may_be_of_workbook(worker: &Worker, name: &str) -> bool {
    let is_part = [".xml", ".bin"].iter().any(|ending| name.to_lowercase().ends_with(ending));
    is_part || ReaderFormat::of_name(&worker.path) == Some(ReaderFormat::Excel)
}

impl FirstEntry {
    /// Whether this is its place in the directory. It fails if that tells of other bytes.
    pub fn is_listed_by(&self, worker: &Worker, entry: &ZipFileEntry<'_>) -> io::Result<bool> {
        if entry.header_start() != 0 {
            return Ok(false);
        }
        let is_same = entry_name(entry.name_raw(), worker.options.reader.encoding) == self.name
            && (entry.crc32(), entry.compressed_size()) == (self.checksum, self.packed_bytes)
            && entry.compression() == CompressionMethod::Deflated;
        if is_same { Ok(true) } else { Err(self.unlisted()) }
    }

    pub fn unlisted(&self) -> io::Error {
        io::Error::other(format!("its entry {} does not match the checksum in its directory", self.name))
    }
}
