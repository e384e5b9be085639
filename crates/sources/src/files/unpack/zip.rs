//! A zip's directory is at its end, so the archive is spooled first, but for a large first entry. The directory is
//! walked rather than loaded: `ZipArchive` keeps one entry of each name, and all in memory.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::atomic::Ordering::Relaxed;

use longshore_formats::{SEEKING_FORMATS, SeekingFormat};
use longshore_model::{Error, member_path};
use zip::ZipReadOptions;
use zip::read::{Config, ZipFileEntry};
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;

use super::entries::{Selection, check_entry_count, entry_name};
use super::seeking;
use super::signature::Packing;
use super::spool::spool_at;
use super::worker::{Worker, explained, nested};
use super::zip_start::{self, Start};
use crate::files::codecs::{Input, refusal};

/// `member` is the zip's name in another archive, where it can only be a workbook.
pub fn read(worker: &Worker, member: Option<&str>, source: &mut Input<'_>) -> io::Result<()> {
    let name = member_path(&worker.path, member);
    let mut selection = Selection::new(worker, false);
    let start = match member {
        None => zip_start::read(worker, &mut selection, source)?,
        Some(_) => Start::Waits(Vec::new()),
    };
    let (first, file) = match start {
        Start::Waits(header) => (None, spool_at(0, worker, &mut header.as_slice().chain(source))?),
        Start::Read(first) => {
            let file = spool_at(first.end, worker, source)?;
            (Some(first), file)
        }
    };
    let spool = BufReader::new(Spool { file: &file, worker, is_progress: member.is_none() });
    let mut archive = ZipIterable::try_new(spool, Config::default()).map_err(|error| match error {
        ZipError::InvalidArchive(_) => refusal(format!("{name} is cut short or damaged: {error}")),
        other => unreadable(other, &name),
    })?;
    check_entry_count(worker, archive.len())?;
    let directory = Directory::of(worker, archive.files()?)?;
    if let Some(first) = &first {
        let mut listings = 0;
        for entry in archive.files()? {
            listings += usize::from(first.is_listed_by(worker, &entry?)?);
        }
        if listings != 1 {
            return Err(first.unlisted());
        }
    } else if let Some(format) = directory.format {
        drop(archive);
        return seeking::read(worker, format, member, file);
    }
    if member.is_some() {
        return Err(nested(&name, Packing::Zip));
    }
    // What the directory alone gives away is refused before any record is loaded.
    let fallback_bytes = directory.fallback_bytes.filter(|_| directory.matching_bytes.is_none());
    worker.check_expansion(directory.matching_bytes.or(fallback_bytes).unwrap_or(0))?;

    if fallback_bytes.is_some() {
        selection.decide();
    }
    let entries = archive.files()?;
    while let Some(entry) = entries.next().transpose()? {
        let name = entry_name(entry.name_raw(), worker.options.reader.encoding);
        let is_read = first.is_some() && entry.header_start() == 0;
        if !is_read
            && !entry.is_dir()
            && let Some(name) = selection.admit(name, !entry.is_symlink())?
        {
            read_entry(worker, entry, name, entries.reader_mut())?;
        }
    }
    selection.finish()
}

#[derive(Default)]
struct Directory {
    /// Where the zip is no archive, but a file of this format.
    format: Option<&'static dyn SeekingFormat>,
    /// The sizes of the entries that `entryFilter` takes, and of those that it takes if there are none.
    matching_bytes: Option<u64>,
    fallback_bytes: Option<u64>,
}

impl Directory {
    fn of(worker: &Worker, entries: impl Iterator<Item = Result<ZipFileEntry<'static>, ZipError>>) -> io::Result<Self> {
        let filter = &worker.options.filter;
        let mut directory = Self::default();
        for entry in entries {
            let entry = entry?;
            let name = entry_name(entry.name_raw(), worker.options.reader.encoding);
            let owner = || SEEKING_FORMATS.iter().copied().find(|format| format.owns_entry(&name));
            directory.format = directory.format.or_else(owner);
            for (sum, falls_back) in [(&mut directory.matching_bytes, false), (&mut directory.fallback_bytes, true)] {
                if filter.objection(&name, falls_back).is_none() {
                    *sum = Some(sum.unwrap_or(0).saturating_add(entry.size()));
                }
            }
        }
        Ok(directory)
    }
}

fn read_entry(
    worker: &Worker,
    entry: ZipFileEntry<'_>,
    name: String,
    spool: &mut (impl Read + Seek + Send),
) -> io::Result<()> {
    let full_name = format!("{}!{name}", worker.path);
    let is_encrypted = entry.encrypted();
    let password = worker
        .options
        .reader
        .archive_password
        .as_ref()
        .filter(|_| is_encrypted)
        .map(|secret| secret.expose().as_bytes());
    if is_encrypted && password.is_none() {
        return Err(refusal(format!("{full_name} is encrypted; set `reader.archivePassword`")));
    }
    let file = entry.with_reader(spool, ZipReadOptions::new().password(password));
    let file = file.map_err(|error| unreadable(error, &full_name))?;
    worker.entry(name, worker.metered(file)).map_err(|error| {
        // ZipCrypto lets one wrong password in 256 through, and the entry then looks damaged.
        if is_encrypted && !error.get_ref().is_some_and(|inner| inner.is::<Error>()) {
            return refusal(format!("{full_name} is damaged, or `reader.archivePassword` is wrong: {error}"));
        }
        io::Error::other(explained(error, &full_name))
    })
}

fn unreadable(error: ZipError, name: &str) -> io::Error {
    match error {
        ZipError::InvalidPassword => refusal(format!("`reader.archivePassword` does not open {name}")),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            refusal(format!("{name} uses a feature of zip that is not read ({error}); ask for one part, in Deflate"))
        }
        ZipError::Io(error) => error,
        other => other.into(),
    }
}

/// Stops reading once the stream is dropped: a dropped entry otherwise reads on to its end.
struct Spool<'a> {
    file: &'a File,
    worker: &'a Worker,
    is_progress: bool,
}

impl Read for Spool<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.worker.check_wanted()?;
        let count = self.file.read(buffer)?;
        self.worker.spool_position.fetch_add(if self.is_progress { count as u64 } else { 0 }, Relaxed);
        Ok(count)
    }
}

impl Seek for Spool<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let position = self.file.seek(position)?;
        if self.is_progress {
            self.worker.spool_position.store(position, Relaxed);
        }
        Ok(position)
    }
}
