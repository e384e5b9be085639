//! The layers of a message: its armour, encryption and compression, each read through a [`Layer`].
//!
//! The library could nest them itself, but it inflates 8 KiB at a time, turns errors into text, takes some of them for
//! the end of the input, and ignores whatever follows an armoured message. So each layer is parsed as a message of its
//! own, and all report to one [`Progress`], which says whether each was read to its end.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use longshore_model::{Error, ErrorCode};
use pgp::armor::Dearmor;
use pgp::packet::Decompressor;

const BUFFER_BYTES: usize = 128 << 10;
/// The library holds packets other than data in memory, however large. This is above several chunks of OCB.
const MAX_BYTES_WITHOUT_DATA: usize = 32 << 20;
const MAX_BYTES_AFTER_ARMOR: u64 = 1 << 20;

#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    open_layers: usize,
    bytes_without_data: usize,
    /// Kept as it is: a lost connection must not pass for a damaged file.
    input_error: Option<io::Error>,
    /// Of the first layer that failed. The library may put words of its own in its place.
    problem: Option<String>,
}

impl Progress {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The file's own bytes.
    pub fn input<'a>(&self, bytes: impl Read + Send + 'a) -> BufReader<Layer<'a>> {
        self.open(Box::new(bytes), true)
    }

    /// What is inside another layer.
    pub fn layer<'a>(&self, bytes: impl Read + Send + 'a) -> BufReader<Layer<'a>> {
        self.open(Box::new(bytes), false)
    }

    fn open<'a>(&self, bytes: Box<dyn Read + Send + 'a>, is_input: bool) -> BufReader<Layer<'a>> {
        self.state().open_layers += 1;
        BufReader::with_capacity(BUFFER_BYTES, Layer { bytes, is_input, end: None, progress: self.clone() })
    }

    pub fn note_data(&self) {
        self.state().bytes_without_data = 0;
    }

    /// Whether every layer has ended without an error, which for an encrypted one takes its integrity check.
    pub fn is_complete(&self) -> bool {
        self.state().open_layers == 0
    }

    /// What is really behind an error of the library's.
    pub fn cause_of(&self, error: io::Error) -> String {
        self.state().problem.clone().unwrap_or_else(|| error.to_string())
    }

    /// The input's error if it had one, or else `ours` with the file's name.
    pub fn explain(&self, file: &str, ours: Error) -> io::Error {
        self.state().input_error.take().unwrap_or_else(|| match ours.code {
            ErrorCode::BadFile => io::Error::other(Error { message: format!("{file} {}", ours.message), ..ours }),
            _ => io::Error::other(ours),
        })
    }
}

pub struct Layer<'a> {
    bytes: Box<dyn Read + Send + 'a>,
    is_input: bool,
    /// Once it is set, `bytes` is left alone: the library's readers may panic if they are read after an error.
    end: Option<Result<(), String>>,
    progress: Progress,
}

impl Read for Layer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(end) = &self.end {
            return end.clone().map(|()| 0).map_err(io::Error::other);
        }
        let outcome = self.bytes.read(buffer);
        let mut state = self.progress.state();
        let problem = match outcome {
            Ok(0) if !buffer.is_empty() => {
                state.open_layers -= 1;
                self.end = Some(Ok(()));
                return Ok(0);
            }
            Ok(count) if state.bytes_without_data < MAX_BYTES_WITHOUT_DATA => {
                state.bytes_without_data += count;
                return Ok(count);
            }
            Ok(_) => "it has more than 32 MiB of packets that are not data".to_owned(),
            Err(error) if self.is_input => state.input_error.insert(error).to_string(),
            Err(error) => error.to_string(),
        };
        state.problem.get_or_insert_with(|| problem.clone());
        self.end = Some(Err(problem.clone()));
        Err(io::Error::other(problem))
    }
}

impl fmt::Debug for Layer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Layer")
    }
}

/// The bytes in an armoured message. Text may follow it, but no second message, whose records would be lost.
pub struct Unarmored<R: BufRead>(Option<Dearmor<R>>);

impl<R: BufRead> Unarmored<R> {
    pub fn new(text: R) -> Self {
        Self(Some(Dearmor::new(text)))
    }
}

impl<R: BufRead> Read for Unarmored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.as_mut().map_or(Ok(0), |armor| armor.read(buffer))?;
        if let Some(armor) = self.0.take_if(|_| count == 0 && !buffer.is_empty()) {
            let (.., after) = armor.into_parts();
            let mut rest = Vec::new();
            let is_long = after.take(MAX_BYTES_AFTER_ARMOR).read_to_end(&mut rest)? as u64 == MAX_BYTES_AFTER_ARMOR;
            if is_long || memchr::memmem::find(&rest, b"BEGIN PGP").is_some() {
                return Err(io::Error::other("more follows the end of its message"));
            }
        }
        Ok(count)
    }
}

/// The bytes in a compressed packet. At their end, the packet is read to its own.
pub struct Inflated<R>(pub Decompressor<R>);

impl<R: BufRead> Read for Inflated<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            io::copy(self.0.get_mut(), &mut io::sink())?;
        }
        Ok(count)
    }
}
