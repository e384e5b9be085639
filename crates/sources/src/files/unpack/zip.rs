//! A zip's directory is at its end, so the archive is spooled first, to a file with no name that a crash can't leave
//! behind. The directory is walked rather than loaded: `ZipArchive` keeps one entry of each name, and all in memory.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::atomic::Ordering::Relaxed;

use longshore_model::{Error, ErrorCode};
use zip::ZipReadOptions;
use zip::read::{Config, ZipFileEntry};
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;

use super::entries::{Selection, check_entry_count, entry_name};
use super::worker::{Worker, explained, foreign};
use crate::files::codecs::{Input, refusal};

pub fn read(worker: &Worker, source: &mut Input<'_>) -> io::Result<()> {
    let spool = BufReader::new(Spool::of(worker, source)?);
    let mut archive = ZipIterable::try_new(spool, Config::default()).map_err(|error| match error {
        ZipError::InvalidArchive(_) => refusal(format!("{} is cut short or damaged: {error}", worker.path)),
        other => unreadable(other, &worker.path),
    })?;
    check_entry_count(worker, archive.len())?;
    check_directory(worker, archive.files()?)?;

    let mut selection = Selection::new(worker);
    let entries = archive.files()?;
    while let Some(entry) = entries.next().transpose()? {
        let name = entry_name(entry.name_raw(), worker.options.encoding);
        if !entry.is_dir()
            && let Some(name) = selection.admit(name, !entry.is_symlink())?
        {
            read_entry(worker, entry, name, entries.reader_mut())?;
        }
    }
    selection.finish()
}

/// Refuses what the directory alone gives away, before any record is loaded.
fn check_directory(
    worker: &Worker,
    entries: impl Iterator<Item = Result<ZipFileEntry<'static>, ZipError>>,
) -> io::Result<()> {
    let mut unpacked = 0u64;
    for entry in entries {
        let entry = entry?;
        let name = entry_name(entry.name_raw(), worker.options.encoding);
        if matches!(name.as_str(), "xl/workbook.xml" | "xl/workbook.bin") {
            return Err(foreign(&worker.path, "an Excel workbook (.xlsx)"));
        }
        if worker.options.filter.objection(&name).is_none() {
            unpacked = unpacked.saturating_add(entry.size());
        }
    }
    worker.check_expansion(unpacked)
}

fn read_entry(
    worker: &Worker,
    entry: ZipFileEntry<'_>,
    name: String,
    spool: &mut (impl Read + Seek + Send),
) -> io::Result<()> {
    let full_name = format!("{}!{name}", worker.path);
    let is_encrypted = entry.encrypted();
    let password = worker.options.password.as_ref().filter(|_| is_encrypted).map(|secret| secret.expose().as_bytes());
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
    file: File,
    worker: &'a Worker,
}

impl<'a> Spool<'a> {
    fn of(worker: &'a Worker, source: &mut Input<'_>) -> io::Result<Self> {
        let folder = &worker.options.spool_dir;
        let failed = |error: io::Error| {
            let message = format!("can't spool {} in {}: {error}", worker.path, folder.display());
            io::Error::other(ErrorCode::Internal.because(message))
        };
        let mut file = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map_err(failed)?;
        loop {
            let bytes = source.fill_buf()?;
            if bytes.is_empty() {
                return Ok(Self { file, worker });
            }
            file.write_all(bytes).map_err(failed)?;
            let count = bytes.len();
            source.consume(count);
        }
    }
}

impl Read for Spool<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.worker.check_wanted()?;
        let count = self.file.read(buffer)?;
        self.worker.spool_position.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

impl Seek for Spool<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position).inspect(|&position| self.worker.spool_position.store(position, Relaxed))
    }
}
