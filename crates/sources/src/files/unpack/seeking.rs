//! Workbooks and Parquet files, whose tables become entries of the file.

use std::fs::File;
use std::sync::{Arc, Once};
use std::{io, panic, thread};

use longshore_formats::{InputFormat, SeekingFormat, Tables};
use longshore_model::{ErrorCode, ReaderFormat, member_path};

use super::Piece;
use super::worker::Worker;
use crate::files::codecs::refusal;

const THREAD: &str = "read-tables";

/// `member` is its name in an archive.
pub fn read(worker: &Worker, format: &dyn SeekingFormat, member: Option<&str>, file: File) -> io::Result<()> {
    let name = member_path(&worker.path, member);
    let reader = &worker.options.reader;
    let what = format.description();
    if ![ReaderFormat::Auto, format.key()].contains(&reader.file_format) {
        return Err(refusal(format!(
            "{name} is {what}, but the reader's `fileFormat` is `{}`; set that to `{}` or `auto`, or leave the file \
             out with `reader.exclude` or `entryFilter`",
            reader.file_format,
            format.key()
        )));
    }
    if let Some(key) = reader.key_unused_by(format.key()) {
        return Err(refusal(format!(
            "{name} is {what}, for which the reader's `{key}` has no use; remove that key, or leave the file out with \
             `reader.exclude` or `entryFilter`"
        )));
    }
    silence_panics();
    let thread = thread::Builder::new().name(THREAD.to_owned()).stack_size(format.stack_bytes(&file));
    let read = || format.read(file, &name, reader, &mut Entries { worker, member, key: format.key(), text_bytes: 0 });
    thread::scope(|scope| {
        let reading = thread.spawn_scoped(scope, read).map_err(|error| {
            io::Error::other(ErrorCode::Internal.because(format!("can't start a thread to read {name} with: {error}")))
        })?;
        reading.join().unwrap_or_else(|_| Err(io::Error::other("its parts contradict each other")))
    })
}

/// The formats' libraries panic at some kinds of damage. That is reported as a bad file, and as nothing else.
fn silence_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match thread::current().name() {
            Some(THREAD) => tracing::debug!("a damaged file stopped its reader: {:?}", panic.location()),
            _ => usual(panic),
        }));
    });
}

struct Entries<'a> {
    worker: &'a Worker,
    member: Option<&'a str>,
    key: ReaderFormat,
    text_bytes: u64,
}

impl Tables for Entries<'_> {
    fn begin(&mut self, name: Option<&str>, format: Arc<dyn InputFormat>) -> io::Result<()> {
        let name = self.member.map(|member| member_path(member, name)).or(name.map(str::to_owned));
        self.worker.send(Piece::Table { name, key: self.key, format })
    }

    fn push(&mut self, text: Vec<u8>, share: f64) -> io::Result<()> {
        self.text_bytes += text.len() as u64;
        self.worker.check_expansion(self.text_bytes)?;
        self.worker.send_position(self.member.is_none().then_some(share))?;
        self.worker.send(Piece::Bytes(text.into()))
    }

    fn check_expansion(&self, unpacked_bytes: u64) -> io::Result<()> {
        self.worker.check_expansion(unpacked_bytes)
    }

    fn offer(&mut self, names: Vec<String>) -> io::Result<()> {
        self.worker.send(Piece::Sheets(names))
    }
}
