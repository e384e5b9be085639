//! Turns one source file's bytes into the plain bytes of its entries.
//!
//! A plain file passes through as it came. A packed one gets a thread of its own, so that inflating runs beside
//! parsing and off the async threads. It is not one of the blocking pool's: those also read local files, and a pool
//! full of unpackers waiting for input would never get any. The returned stream feeds that thread itself, so dropping
//! it ends the download at once, and a download's error never passes through a decoder that would call it damage.

mod entries;
mod seeking;
mod signature;
mod spool;
mod tar;
#[cfg(test)]
mod tests;
mod worker;
mod zip;
mod zip_start;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use longshore_formats::{InputFormat, text_format};
use longshore_model::{Compression, ErrorCode, Reader, ReaderFormat, Result};
use longshore_pgp::Decryptor;

use self::entries::EntryFilter;
use self::signature::Packing;
use super::codecs::{CODECS, Codec};

const CHUNK_BYTES: usize = 256 << 10;

/// What an entry of a zip may need to be decoded.
const ZIP_WORKING_SET: usize = 8 << 20;

/// A workbook's usual shared strings, or a page of each of a Parquet file's columns.
const TABLE_WORKING_SET: usize = 24 << 20;

/// Why an entry is skipped, where another `entryFilter` would have it read.
pub const UNMATCHED: &str = "does not match `entryFilter`";

/// The reader's keys that bear on unpacking.
pub struct UnpackOptions {
    pub reader: Reader,
    compression: Compression,
    filter: EntryFilter,
    needs_a_match: bool,
    decryptor: Option<Decryptor>,
    spool_dir: PathBuf,
}

impl UnpackOptions {
    pub fn new(reader: &Reader, spool_dir: &Path) -> Result<Self> {
        Ok(Self {
            reader: reader.clone(),
            compression: reader.compression(),
            filter: EntryFilter::new(reader),
            needs_a_match: true,
            decryptor: reader.pgp.as_ref().map(Decryptor::new).transpose()?,
            spool_dir: spool_dir.to_owned(),
        })
    }

    /// A plain copy goes by no signature unless `compress` asks for one.
    fn packing_of(&self, head: &[u8], path: &str) -> Result<Packing> {
        if self.reader.is_copy() && matches!(self.compression, Compression::Auto | Compression::None) {
            return Ok(Packing::Plain);
        }
        declared(self.compression, Packing::of(head, path), path)
    }

    /// For looking into an archive: one in which no entry matches is then not an error.
    pub fn with_no_match_allowed(self) -> Self {
        Self { needs_a_match: false, ..self }
    }
}

pub enum Piece {
    /// The start of a file's plain bytes or, with a name, of an archive's entry.
    Entry {
        name: Option<String>,
    },
    /// The start of a sheet's or a Parquet file's rows, as the text that `format` reads.
    Table {
        name: Option<String>,
        key: ReaderFormat,
        format: Arc<dyn InputFormat>,
    },
    /// The sheets that the next workbook has to choose from.
    Sheets(Vec<String>),
    Bytes(Bytes),
    /// How far into a packed file the next bytes reach.
    Position(u64),
    /// An entry that is not read.
    Skipped {
        name: String,
        why: &'static str,
    },
}

/// The stream ends without an error only once `input` has.
pub fn unpack(
    options: Arc<UnpackOptions>,
    path: &str,
    mut input: BoxStream<'static, Result<Bytes>>,
) -> BoxStream<'static, Result<Piece>> {
    let path = path.to_owned();
    let opened = async move {
        if options.decryptor.is_some() {
            return worker::start(options, path, input);
        }
        let mut head = Vec::new();
        let mut chunks = Vec::new();
        while head.len() < signature::HEAD_BYTES {
            let Some(chunk) = input.try_next().await? else {
                input = stream::empty().boxed();
                break;
            };
            head.extend_from_slice(&chunk[..chunk.len().min(signature::HEAD_BYTES - head.len())]);
            chunks.push(Ok(chunk));
        }
        let input = stream::iter(chunks).chain(input).boxed();
        match options.packing_of(&head, &path)? {
            Packing::Plain => Ok(pass_through(input)),
            _ => worker::start(options, path, input),
        }
    };
    stream::once(opened).try_flatten().boxed()
}

/// The memory that unpacking a file of this name may take, if that is megabytes: its decoder's window, and the chunks on
/// their way in and out.
pub fn working_set(path: &str) -> usize {
    let path = path.to_lowercase();
    let mut profiles = CODECS.iter().map(|codec| codec.profile());
    let window = match profiles.find(|profile| profile.suffixes.iter().any(|suffix| path.ends_with(suffix))) {
        Some(profile) => profile.working_set,
        None if path.ends_with(".zip") => ZIP_WORKING_SET,
        None if ReaderFormat::of_name(&path).is_some_and(|format| text_format(format).is_none()) => TABLE_WORKING_SET,
        None => 0,
    };
    if window == 0 { 0 } else { window + 8 * CHUNK_BYTES }
}

pub fn is_named_as_compressed(path: &str) -> bool {
    let path = path.to_lowercase();
    CODECS
        .iter()
        .map(|codec| codec.profile())
        .any(|profile| profile.compression.is_some() && profile.suffixes.iter().any(|suffix| path.ends_with(suffix)))
}

/// Whether the file that starts with these bytes is not packed.
pub fn is_plain(start: &[u8], path: &str) -> bool {
    start.len() >= signature::HEAD_BYTES && matches!(Packing::of(&start[..signature::HEAD_BYTES], path), Packing::Plain)
}

/// Holds what a file's signature says against the reader's `compress`.
fn declared(compression: Compression, found: Packing, path: &str) -> Result<Packing> {
    let has_that_key = |codec: &&&dyn Codec| codec.profile().compression == Some(compression);
    let expected = match (compression, found) {
        (Compression::Auto, _)
        | (Compression::None, Packing::Tar | Packing::Seeking(_))
        | (Compression::Zip, Packing::Zip) => {
            return Ok(found);
        }
        // That a workbook is a zip is no compression of the sender's.
        (Compression::None, Packing::Zip) if ReaderFormat::of_name(path) == Some(ReaderFormat::Excel) => {
            return Ok(found);
        }
        (Compression::None, _) => return Ok(Packing::Plain),
        (_, Packing::Encoded(codec)) if has_that_key(&&codec) => return Ok(found),
        _ => CODECS.iter().find(has_that_key).map_or(Packing::Zip, |codec| Packing::Encoded(*codec)),
    };
    Err(ErrorCode::BadFile.because(format!(
        "{path} is {found}, but the reader expects {expected}; set `reader.compress` to `auto` to go by each file's \
         signature"
    )))
}

fn pass_through(input: BoxStream<'static, Result<Bytes>>) -> BoxStream<'static, Result<Piece>> {
    let pieces = input.map_ok(|mut chunk| {
        let next = move || (!chunk.is_empty()).then(|| Ok(Piece::Bytes(chunk.split_to(chunk.len().min(CHUNK_BYTES)))));
        stream::iter(std::iter::from_fn(next))
    });
    stream::iter([Ok(Piece::Entry { name: None })]).chain(pieces.try_flatten()).boxed()
}
