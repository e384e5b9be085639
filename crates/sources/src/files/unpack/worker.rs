//! The thread that unpacks one file, and the two queues that join it to the stream.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use bytes::{Buf, Bytes};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use longshore_model::{Error, ErrorCode, Result, limits};
use tokio::sync::mpsc;

use super::signature::{HEAD_BYTES, Packing};
use super::spool::spool;
use super::{CHUNK_BYTES, Piece, UnpackOptions, seeking, tar, zip};
use crate::files::codecs::{Codec, Input, Layer, Pgp, refusal};

const QUEUED_CHUNKS: usize = 2;
/// Small entries cross to the stream together: waking it for each would cost more than reading them.
const MAX_GATHERED_PIECES: usize = 256;
const MAX_GATHERED_BYTES: usize = 32 << 10;
/// Compressions, one inside another, around one file or entry.
const MAX_LAYERS: usize = 2;

pub fn start(
    options: Arc<UnpackOptions>,
    path: String,
    mut input: BoxStream<'static, Result<Bytes>>,
) -> Result<BoxStream<'static, Result<Piece>>> {
    let (chunks, chunk_queue) = mpsc::channel(QUEUED_CHUNKS);
    let (pieces, piece_queue) = mpsc::channel(QUEUED_CHUNKS);
    let lost = ErrorCode::Internal.because(format!("the thread that unpacks {path} stopped unexpectedly"));
    let worker = Worker {
        options,
        path,
        pieces,
        gathered: Mutex::default(),
        packed: AtomicU64::new(0),
        unpacked: AtomicU64::new(0),
        spool_position: AtomicU64::new(0),
        spare: Mutex::default(),
    };
    thread::Builder::new()
        .name("unpack".to_owned())
        .spawn(move || worker.run(chunk_queue))
        .map_err(|error| ErrorCode::Internal.because(format!("can't start a thread to unpack with: {error}")))?;

    let feed = async move {
        while let Some(chunk) = input.try_next().await? {
            if chunks.send(chunk).await.is_err() {
                break;
            }
        }
        Ok::<_, Error>(())
    };
    let feed = feed.boxed().fuse();
    Ok(stream::try_unfold((feed, piece_queue, lost), |(mut feed, mut queue, lost)| async move {
        loop {
            tokio::select! {
                biased;
                fed = &mut feed => fed?,
                piece = queue.recv() => match piece {
                    Some(piece) => return piece.map(|piece| piece.map(|piece| (piece, (feed, queue, lost)))),
                    None => return Err(lost),
                },
            }
        }
    })
    .map_ok(|pieces: Vec<Piece>| stream::iter(pieces).map(Ok::<Piece, Error>))
    .try_flatten()
    .boxed())
}

/// Its methods fail with `io::Error`, as the decoders between them do. One that wraps an [`Error`] is reported as it
/// is, and any other as damage.
pub struct Worker {
    pub options: Arc<UnpackOptions>,
    pub path: String,
    /// `Ok(None)` says that the file is whole.
    pieces: mpsc::Sender<Result<Option<Vec<Piece>>>>,
    /// The pieces not yet sent, and their size.
    gathered: Mutex<(Vec<Piece>, usize)>,
    packed: AtomicU64,
    unpacked: AtomicU64,
    /// Where a zip is being read, since all of it is fetched first. Otherwise 0.
    pub spool_position: AtomicU64,
    /// The buffer that the last entry did not fill.
    spare: Mutex<Vec<u8>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Explains a decoder's error, unless that has been done.
pub fn explained(error: io::Error, name: &str) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| {
        let fault = if error.kind() == io::ErrorKind::UnexpectedEof { "cut short" } else { "damaged" };
        let hint = "Ask the sender for the file again. If it was still being uploaded, set `reader.stableFor`.";
        ErrorCode::BadFile.because(format!("{name} is {fault}: {error}")).with_hint(hint)
    })
}

/// Reads until `buffer` is full or the source ends.
pub fn fill(source: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match source.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

impl Worker {
    fn run(self, queue: mpsc::Receiver<Bytes>) {
        let input = Download { queue, chunk: Bytes::new(), worker: &self };
        let outcome = match self.options.decryptor {
            Some(_) => self.decrypt(Box::new(input)),
            None => self.unpack(Box::new(input)),
        };
        let outcome = self.flush().and(outcome);
        // Nobody is left to tell if the stream was dropped.
        let _ = self.pieces.blocking_send(outcome.map(|()| None).map_err(|error| explained(error, &self.path)));
    }

    fn unpack<'a>(&'a self, input: Input<'a>) -> io::Result<()> {
        let (packing, mut source) = self.peel(input, &self.path)?;
        match packing {
            Packing::Zip => zip::read(self, None, &mut source),
            Packing::Seeking(format) => seeking::read(self, format, None, spool(self, &mut source)?),
            Packing::Tar => tar::read(self, &mut source),
            _ => self.emit(None, &mut source),
        }
    }

    /// With `pgp`, every file must be a PGP message, whatever it starts with.
    fn decrypt<'a>(&'a self, input: Input<'a>) -> io::Result<()> {
        let layer = Layer { name: &self.path, head: &[], decryptor: self.options.decryptor.as_ref() };
        let mut plain = self.metered(Pgp.decode(input, &layer)?);
        let mut head = Vec::new();
        plain.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        let packing = self.options.packing_of(&head, &self.path);
        let mut whole = Read::chain(Cursor::new(head), &mut plain);
        match packing.map_err(io::Error::other)? {
            Packing::Plain => self.emit(None, &mut whole)?,
            _ => self.unpack(Box::new(whole))?,
        }
        // The integrity check and the signature come last, and an archive may end before its layer does.
        io::copy(&mut plain, &mut io::sink()).map(drop)
    }

    /// Passes on one entry of an archive, inflating it if it is itself compressed.
    pub fn entry(&self, name: String, source: Input<'_>) -> io::Result<()> {
        if self.options.reader.is_copy() {
            return self.emit(Some(name), &mut { source });
        }
        let full_name = format!("{}!{name}", self.path);
        match self.peel(source, &full_name)? {
            (Packing::Plain, mut source) => self.emit(Some(name), &mut source),
            (Packing::Zip, mut source) => zip::read(self, Some(&name), &mut source),
            (Packing::Seeking(format), mut source) => {
                seeking::read(self, format, Some(&name), spool(self, &mut source)?)
            }
            (packing, _) => Err(nested(&full_name, packing)),
        }
    }

    /// Takes off the compressions around a source, and tells what is under them.
    fn peel<'a>(&'a self, mut source: Input<'a>, name: &str) -> io::Result<(Packing, Input<'a>)> {
        for layers in 0..=MAX_LAYERS {
            // A plain copy loses only the layer that `compress` names.
            if layers == 1 && self.options.reader.is_copy() {
                return Ok((Packing::Plain, source));
            }
            let mut head = vec![0; HEAD_BYTES];
            let length = fill(&mut source, &mut head)?;
            head.truncate(length);
            let packing = Packing::of(&head, name);
            let whole: Input<'a> = Box::new(Read::chain(Cursor::new(head.clone()), source));
            source = match packing {
                Packing::Encoded(codec) => {
                    self.metered(codec.decode(whole, &Layer { name, head: &head, decryptor: None })?)
                }
                Packing::Plain | Packing::Zip | Packing::Tar | Packing::Seeking(_) => return Ok((packing, whole)),
                Packing::Foreign(what) => return Err(foreign(name, what)),
            };
        }
        Err(refusal(format!("{name} is compressed more than {MAX_LAYERS} times over")))
    }

    fn emit(&self, name: Option<String>, source: &mut dyn Read) -> io::Result<()> {
        self.send(Piece::Entry { name })?;
        let mut buffer = mem::take(&mut *lock(&self.spare));
        loop {
            if buffer.is_empty() {
                buffer = vec![0; CHUNK_BYTES];
            }
            let length = fill(source, &mut buffer)?;
            self.send_position(None)?;
            if length == CHUNK_BYTES {
                self.send(Piece::Bytes(mem::take(&mut buffer).into()))?;
                continue;
            }
            if length > 0 {
                self.send(Piece::Bytes(Bytes::copy_from_slice(&buffer[..length])))?;
            }
            *lock(&self.spare) = buffer;
            return Ok(());
        }
    }

    /// `share` is how much of the file has been read, where no position in it tells that.
    pub fn send_position(&self, share: Option<f64>) -> io::Result<()> {
        let fetched = self.packed.load(Relaxed);
        let spooled = Some(self.spool_position.load(Relaxed)).filter(|&position| position > 0);
        self.send(Piece::Position(share.map(|share| (share * fetched as f64) as u64).or(spooled).unwrap_or(fetched)))
    }

    pub fn send(&self, piece: Piece) -> io::Result<()> {
        let is_full = {
            let (pieces, size) = &mut *lock(&self.gathered);
            if let Piece::Bytes(bytes) = &piece {
                *size += bytes.len();
            }
            pieces.push(piece);
            pieces.len() >= MAX_GATHERED_PIECES || *size >= MAX_GATHERED_BYTES
        };
        if is_full { self.flush() } else { Ok(()) }
    }

    fn flush(&self) -> io::Result<()> {
        let (pieces, _) = mem::take(&mut *lock(&self.gathered));
        if pieces.is_empty() {
            return Ok(());
        }
        self.pieces.blocking_send(Ok(Some(pieces))).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// Fails once the stream has been dropped.
    pub fn check_wanted(&self) -> io::Result<()> {
        if self.pieces.is_closed() { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    /// Counts what a decoder gives against `maxExpansion`.
    pub fn metered<'a>(&'a self, decoder: impl Read + Send + 'a) -> Input<'a> {
        Box::new(BufReader::with_capacity(32 << 10, Metered { decoder, worker: self }))
    }

    pub fn check_expansion(&self, unpacked: u64) -> io::Result<()> {
        let most = self.options.reader.max_expansion;
        if unpacked <= limits::EXPANSION_GRACE_BYTES.max(self.packed.load(Relaxed).saturating_mul(most)) {
            return Ok(());
        }
        Err(refusal(format!(
            "{} unpacks to more than {most} times its size; if that is expected, raise `reader.maxExpansion`",
            self.path
        )))
    }
}

pub fn nested(name: &str, packing: Packing) -> io::Error {
    refusal(format!("{name} is {packing} inside an archive, which is not read; leave it out with `reader.entryFilter`"))
}

fn foreign(name: &str, what: &str) -> io::Error {
    let hint = "Ask the sender for text, Excel or Parquet, either plain or in gzip, bzip2, zstd, zip or tar.";
    let message =
        format!("{name} is {what}, which is not read; to leave it out, set `reader.exclude` or `entryFilter`");
    io::Error::other(ErrorCode::BadFile.because(message).with_hint(hint))
}

struct Metered<'a, R> {
    decoder: R,
    worker: &'a Worker,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.worker.check_wanted()?;
        let count = self.decoder.read(buffer)?;
        let before = self.worker.unpacked.fetch_add(count as u64, Relaxed);
        self.worker.check_expansion(before + count as u64)?;
        Ok(count)
    }
}

/// The file's bytes as the stream feeds them. They also end when the download fails, and then the stream reports that
/// before anything more from this thread.
struct Download<'a> {
    queue: mpsc::Receiver<Bytes>,
    chunk: Bytes,
    worker: &'a Worker,
}

impl BufRead for Download<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.is_empty() {
            if self.queue.is_empty() {
                self.worker.flush()?;
            }
            let Some(chunk) = self.queue.blocking_recv() else { break };
            self.chunk = chunk;
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, count: usize) {
        self.worker.packed.fetch_add(count as u64, Relaxed);
        self.chunk.advance(count);
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
