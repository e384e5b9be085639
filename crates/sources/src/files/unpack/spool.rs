//! A file whose index is at its end is first copied to disk, to a file with no name that a crash can't leave behind.

use std::fs::File;
use std::io::{self, BufRead, Seek, SeekFrom, Write};

use longshore_model::ErrorCode;

use super::worker::Worker;

pub fn spool(worker: &Worker, source: &mut dyn BufRead) -> io::Result<File> {
    spool_at(0, worker, source)
}

/// Leaves a hole for the bytes before `offset`, which takes no room.
pub fn spool_at(offset: u64, worker: &Worker, source: &mut dyn BufRead) -> io::Result<File> {
    let mut file = spool_onto(None, worker, &mut io::empty())?;
    file.seek(SeekFrom::Start(offset))?;
    let mut file = spool_onto(Some(file), worker, source)?;
    file.rewind().map(|()| file)
}

/// Appends to `file`, or to a new one.
pub fn spool_onto(file: Option<File>, worker: &Worker, source: &mut dyn BufRead) -> io::Result<File> {
    let folder = &worker.options.spool_dir;
    let failed = |error: io::Error| {
        let message = format!("can't spool {} in {}: {error}", worker.path, folder.display());
        io::Error::other(ErrorCode::Internal.because(message))
    };
    let create = || std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map_err(failed);
    let mut file = file.map_or_else(create, Ok)?;
    loop {
        let bytes = source.fill_buf()?;
        if bytes.is_empty() {
            return Ok(file);
        }
        file.write_all(bytes).map_err(failed)?;
        let count = bytes.len();
        source.consume(count);
    }
}
