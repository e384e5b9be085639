//! The zip that holds a newer workbook. The library that reads the cells checks neither its checksums nor its sizes.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use longshore_model::limits;
use zip::ZipArchive;

use super::workbook::{locked, too_many_cells};
use crate::Tables;
use crate::seeking::refusal;

/// A larger sheet is checked while it is read, and not before.
const LARGE_SHEET_BYTES: u64 = 16 << 20;
const ODS_MANIFEST: &str = "meta-inf/manifest.xml";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Xlsx,
    Xlsb,
    Ods,
}

impl Kind {
    pub fn of_entry(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('\\', "/");
        let workbook = name.trim_start_matches('/').strip_prefix("xl/workbook").filter(|rest| !rest.contains('/'));
        match workbook {
            Some(rest) if rest.ends_with(".xml") => Some(Self::Xlsx),
            Some(rest) if rest.ends_with(".bin") => Some(Self::Xlsb),
            _ => (name == ODS_MANIFEST).then_some(Self::Ods),
        }
    }
}

pub(super) fn no_workbook(name: &str) -> io::Error {
    refusal(name, "is a zip that holds no workbook")
}

pub(super) struct Package {
    pub kind: Kind,
    archive: ZipArchive<BufReader<SharedFile>>,
    file: SharedFile,
    large_sheets: Vec<usize>,
}

impl Package {
    /// Checks all but the large sheets, and the limits on what is held in memory.
    pub fn open(file: SharedFile, name: &str, tables: &dyn Tables) -> io::Result<Self> {
        let mut archive = ZipArchive::new(BufReader::with_capacity(32 << 10, file.unwatched()))?;
        let mut kind = None;
        let mut parts = Vec::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            let part = String::from_utf8_lossy(entry.name_raw()).to_lowercase().replace('\\', "/");
            kind = kind.filter(|kind| *kind != Kind::Ods).or(Kind::of_entry(&part)).or(kind);
            if entry.encrypted() {
                return Err(locked(name));
            }
            // Pictures and the caches of pivot tables are never read.
            if [".xml", ".bin", ".rels"].iter().any(|ending| part.ends_with(ending)) && !part.contains("pivotcache") {
                parts.push((index, part, entry.size()));
            }
        }
        let kind = kind.ok_or_else(|| no_workbook(name))?;
        let sum = |counts: &dyn Fn(&str) -> bool| {
            parts.iter().filter(|(_, part, _)| counts(part)).fold(0u64, |sum, (.., size)| sum.saturating_add(*size))
        };
        tables.check_expansion(sum(&|_| true))?;
        let is_held = |part: &str| ["sharedstrings", "styles", "workbook", ".rels"].iter().any(|it| part.contains(it));
        if kind == Kind::Ods && sum(&|_| true) > limits::WHOLE_WORKBOOK_BYTES {
            return Err(too_many_cells(name));
        }
        if sum(&is_held) > limits::SHARED_STRING_BYTES {
            let limit = limits::SHARED_STRING_BYTES >> 20;
            return Err(refusal(
                name,
                format!(
                    "is past the limit of {limit} MiB of shared strings and styles; ask for it as CSV, or in parts"
                ),
            ));
        }
        let mut package = Self { kind, archive, file, large_sheets: Vec::new() };
        for (index, part, size) in parts {
            match kind != Kind::Ods && !is_held(&part) && size > LARGE_SHEET_BYTES {
                true => package.large_sheets.push(index),
                false => package.check(index)?,
            }
        }
        Ok(package)
    }

    /// Checks the large sheets on another thread. Whichever of the two fails stops the other.
    pub fn check_during(mut self, read: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        if self.large_sheets.is_empty() {
            return read();
        }
        let file = self.file.clone();
        std::thread::scope(|scope| {
            let check_all = || {
                let checked = self.large_sheets.clone().into_iter().try_for_each(|index| self.check(index));
                // If the file was stopped already, it was the reading that failed.
                if checked.is_err() && self.file.stop() { Ok(()) } else { checked }
            };
            let checking =
                std::thread::Builder::new().name("check-workbook".to_owned()).spawn_scoped(scope, check_all)?;
            let outcome = read();
            if outcome.is_err() {
                file.stop();
            }
            checking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome)
        })
    }

    /// Reading an entry to its end checks its checksum.
    fn check(&mut self, index: usize) -> io::Result<()> {
        let entry = self.archive.by_index(index)?;
        let size = entry.size();
        let mut bytes = BufReader::with_capacity(64 << 10, entry.take(size.saturating_add(1)));
        match io::copy(&mut bytes, &mut io::sink())? == size {
            true => Ok(()),
            false => Err(io::Error::other("one of its parts does not have the size that is stated for it")),
        }
    }
}

/// One file, which each clone reads at a position of its own.
#[derive(Clone)]
pub(super) struct SharedFile {
    shared: Arc<Shared>,
    position: u64,
    is_watched: bool,
}

struct Shared {
    file: File,
    length: u64,
    bytes_read: AtomicU64,
    is_stopped: AtomicBool,
}

impl SharedFile {
    pub fn new(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let shared = Shared { file, length, bytes_read: AtomicU64::new(0), is_stopped: AtomicBool::new(false) };
        Ok(Self { shared: Arc::new(shared), position: 0, is_watched: true })
    }

    pub fn length(&self) -> u64 {
        self.shared.length
    }

    pub fn starts_with(&self, signature: &[u8]) -> io::Result<bool> {
        let mut head = Vec::new();
        self.unwatched().take(signature.len() as u64).read_to_end(&mut head)?;
        Ok(head == signature)
    }

    pub fn share_read(&self) -> f64 {
        (self.shared.bytes_read.load(Relaxed) as f64 / self.shared.length as f64).min(1.0)
    }

    /// A clone whose reads are no progress.
    fn unwatched(&self) -> Self {
        Self { is_watched: false, ..self.clone() }
    }

    /// Fails all later reads, and tells whether that had been done already.
    fn stop(&self) -> bool {
        self.shared.is_stopped.swap(true, Relaxed)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.shared.is_stopped.load(Relaxed) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let count = self.shared.file.read_at(buffer, self.position)?;
        self.position += count as u64;
        self.shared.bytes_read.fetch_add(if self.is_watched { count as u64 } else { 0 }, Relaxed);
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.shared.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
