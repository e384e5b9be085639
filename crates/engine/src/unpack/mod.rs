//! Turns one source file's bytes into the plain bytes of its entries.
//!
//! A plain file passes through as it came. A packed one gets a thread of its own, so that inflating runs beside
//! parsing and off the async threads. It is not one of the blocking pool's: those also read local files, and a pool
//! full of unpackers waiting for input would never get any. The returned stream feeds that thread itself, so dropping
//! it ends the download at once, and a download's error never passes through a decoder that would call it damage.

mod entries;
mod inflate;
mod signature;
mod tar;
#[cfg(test)]
mod tests;
mod worker;
mod zip;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use longshore_model::{Compression, Encoding, ErrorCode, Reader, Result, Secret};

use self::entries::EntryFilter;
use self::signature::Packing;

const CHUNK_BYTES: usize = 256 << 10;

/// What one open file may hold: its decoder's window, and the chunks on their way in and out.
pub const WORKING_SET: usize = (1 << inflate::WINDOW_LOG) + 8 * CHUNK_BYTES;

/// Why an entry is skipped, where another `entryFilter` would have it read.
pub const UNMATCHED: &str = "does not match `entryFilter`";

/// The reader's keys that bear on unpacking.
pub struct UnpackOptions {
    compression: Compression,
    filter: EntryFilter,
    needs_a_match: bool,
    password: Option<Secret>,
    max_expansion: u64,
    encoding: Encoding,
    spool_dir: PathBuf,
}

impl UnpackOptions {
    pub fn new(reader: &Reader, spool_dir: &Path) -> Self {
        Self {
            compression: reader.compression(),
            filter: EntryFilter::new(&reader.entry_filter),
            needs_a_match: true,
            password: reader.archive_password.clone(),
            max_expansion: reader.max_expansion,
            encoding: reader.encoding,
            spool_dir: spool_dir.to_owned(),
        }
    }

    /// For looking into an archive: one in which no entry matches is then not an error.
    pub fn with_no_match_allowed(self) -> Self {
        Self { needs_a_match: false, ..self }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    /// The start of a file's plain bytes or, with a name, of an archive's entry.
    Entry {
        name: Option<String>,
    },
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
        let (mut head, mut chunks) = (Vec::new(), Vec::new());
        while head.len() < signature::HEAD_BYTES {
            let Some(chunk) = input.try_next().await? else {
                input = stream::empty().boxed();
                break;
            };
            head.extend_from_slice(&chunk[..chunk.len().min(signature::HEAD_BYTES - head.len())]);
            chunks.push(Ok(chunk));
        }
        let input = stream::iter(chunks).chain(input).boxed();
        match declared(options.compression, Packing::of(&head, &path), &path)? {
            Packing::Plain => Ok(pass_through(input)),
            _ => worker::start(options, path, input),
        }
    };
    stream::once(opened).try_flatten().boxed()
}

/// Whether the file that starts with these bytes is not packed.
pub fn is_plain(start: &[u8], path: &str) -> bool {
    start.len() >= signature::HEAD_BYTES && Packing::of(&start[..signature::HEAD_BYTES], path) == Packing::Plain
}

/// Holds what a file's signature says against the reader's `compress`.
fn declared(compression: Compression, found: Packing, path: &str) -> Result<Packing> {
    let expected = match compression {
        Compression::Auto => return Ok(found),
        Compression::None => return Ok(if found == Packing::Tar { found } else { Packing::Plain }),
        Compression::Gzip => Packing::Gzip,
        Compression::Bzip2 => Packing::Bzip2,
        Compression::Zstd => Packing::Zstd,
        Compression::Zip => Packing::Zip,
    };
    if found == expected {
        return Ok(found);
    }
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
