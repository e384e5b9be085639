//! Walks a tar's blocks. The `tar` crate reads each header, but not the archive: it takes one cut between entries for
//! whole, stops at the end of the first of several, and holds a long name of any size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use tar::{EntryType, Header, PaxExtensions};

use super::entries::{Selection, check_entry_count, entry_name};
use super::spool::spool_onto;
use super::worker::{Worker, explained, fill};
use crate::files::codecs::{Input, refusal};

pub const BLOCK: usize = 512;
const MAX_EXTENSION_BYTES: u64 = 1 << 20;
const MAX_NAME_BYTES: usize = 4096;

/// Whether `bytes` are a header, or the start of one that has its magic.
pub fn is_header(bytes: &[u8]) -> bool {
    let has_magic = bytes.get(257..265).is_some_and(|magic| magic == b"ustar\x0000" || magic == b"ustar  \0");
    has_magic || (bytes.len() == BLOCK && bytes.contains(&0) && checksum_holds(bytes))
}

fn checksum_holds(block: &[u8]) -> bool {
    let sum = block[..148].iter().chain(b"        ").chain(&block[156..]).map(|&byte| u32::from(byte)).sum::<u32>();
    Header::from_byte_slice(block).cksum().is_ok_and(|stated| stated == sum)
}

/// What GNU and pax headers say about the entry after them.
#[derive(Default)]
struct Extensions {
    name: Option<Vec<u8>>,
    size: Option<u64>,
    is_sparse: bool,
}

impl Extensions {
    fn take_in(&mut self, kind: EntryType, body: &[u8]) -> io::Result<()> {
        if kind == EntryType::GNULongName {
            self.name = body.split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
            return Ok(());
        }
        for pair in PaxExtensions::new(body) {
            let pair = pair?;
            match pair.key_bytes() {
                b"path" => self.name = Some(pair.value_bytes().to_vec()),
                b"size" => self.size = Some(pair.value().unwrap_or_default().parse().map_err(io::Error::other)?),
                key => self.is_sparse |= key.starts_with(b"GNU.sparse."),
            }
        }
        Ok(())
    }
}

pub fn read(worker: &Worker, source: &mut Input<'_>) -> io::Result<()> {
    let mut selection = Selection::new(worker, false);
    let mut undecided = Undecided::default();
    let mut extensions = Extensions::default();
    let mut entries = 0;
    while let Some(header) = next_header(source)? {
        let kind = header.entry_type();
        let mut size = header.entry_size()?;
        match kind {
            EntryType::GNULongName | EntryType::XHeader if size <= MAX_EXTENSION_BYTES => {
                let mut body = vec![0; size as usize];
                source.read_exact(&mut body)?;
                extensions.take_in(kind, &body)?;
            }
            EntryType::GNULongName | EntryType::XHeader => return Err(io::Error::other("a header is over 1 MiB")),
            EntryType::GNULongLink | EntryType::XGlobalHeader => skip(source, size)?,
            _ => {
                entries += 1;
                check_entry_count(worker, entries)?;
                size = extensions.size.unwrap_or(size);
                read_entry(
                    worker,
                    (&mut selection, &mut undecided),
                    &header,
                    std::mem::take(&mut extensions),
                    Body { source, left: size },
                )?;
            }
        }
        skip(source, size.wrapping_neg() % BLOCK as u64)?;
    }
    undecided.read(worker, &mut selection)?;
    selection.finish()
}

/// A tar has no directory, so the entries that are read only if it holds no text wait on disk for its end.
#[derive(Default)]
struct Undecided {
    file: Option<File>,
    /// Each one's name and size.
    entries: Vec<(String, u64)>,
}

impl Undecided {
    fn hold(&mut self, worker: &Worker, name: String, body: Body<'_, '_>) -> io::Result<()> {
        self.entries.push((name, body.left));
        self.file = Some(spool_onto(self.file.take(), worker, &mut io::BufReader::new(body))?);
        Ok(())
    }

    fn read(self, worker: &Worker, selection: &mut Selection<'_>) -> io::Result<()> {
        let Some(mut file) = self.file else { return Ok(()) };
        selection.decide();
        let mut start = 0;
        for (name, size) in self.entries {
            if let Some(name) = selection.admit(name, true)? {
                file.seek(SeekFrom::Start(start))?;
                let full_name = format!("{}!{name}", worker.path);
                let outcome = worker.entry(name, Box::new(io::BufReader::new((&file).take(size))));
                outcome.map_err(|error| io::Error::other(explained(error, &full_name)))?;
            }
            start += size;
        }
        Ok(())
    }
}

fn read_entry(
    worker: &Worker,
    (selection, undecided): (&mut Selection<'_>, &mut Undecided),
    header: &Header,
    extensions: Extensions,
    body: Body<'_, '_>,
) -> io::Result<()> {
    let kind = header.entry_type();
    let raw_name = extensions.name.unwrap_or_else(|| header.path_bytes().into_owned());
    if raw_name.len() > MAX_NAME_BYTES {
        return Err(io::Error::other(format!("an entry's name is over {MAX_NAME_BYTES} bytes")));
    }
    let name = entry_name(&raw_name, worker.options.reader.encoding);
    let full_name = format!("{}!{name}", worker.path);
    if kind.is_gnu_sparse() || extensions.is_sparse {
        return Err(refusal(format!("{full_name} is a sparse file, which is not read; pack it without `--sparse`")));
    }
    let is_folder = kind.is_dir() || raw_name.ends_with(b"/");
    let is_regular = kind.is_file() || kind.is_contiguous();
    if !is_folder && is_regular && selection.is_undecided(&name) {
        return undecided.hold(worker, name, body);
    }
    if !is_folder && let Some(name) = selection.admit(name, is_regular)? {
        let outcome = worker.entry(name, Box::new(io::BufReader::new(body)));
        return outcome.map_err(|error| io::Error::other(explained(error, &full_name)));
    }
    skip(body.source, body.left)
}

/// Passes over blocks of zeros, since another archive may follow them. Two of them must come before the end.
fn next_header(source: &mut Input<'_>) -> io::Result<Option<Header>> {
    let mut zeros = 0;
    loop {
        let mut block = [0; BLOCK];
        let length = fill(source, &mut block)?;
        match (block == [0; BLOCK], length == BLOCK) {
            (true, true) => zeros += BLOCK,
            (true, false) if zeros >= 2 * BLOCK => return Ok(None),
            (false, true) if checksum_holds(&block) => return Ok(Some(Header::from_byte_slice(&block).clone())),
            (false, true) => return Err(io::Error::other("a tar header fails its checksum")),
            (_, false) => return Err(cut()),
        }
    }
}

fn skip(source: &mut Input<'_>, count: u64) -> io::Result<()> {
    io::copy(&mut Body { source, left: count }, &mut io::sink()).map(drop)
}

fn cut() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the tar archive stops before its end mark")
}

/// Exactly so many bytes of the archive.
struct Body<'a, 'source> {
    source: &'a mut Input<'source>,
    left: u64,
}

impl Read for Body<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.take(self.left).read(buffer)?;
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(cut());
        }
        self.left -= count as u64;
        Ok(count)
    }
}
