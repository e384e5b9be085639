//! The data of an opened message. Its end is reported only after the integrity check and the signature have passed.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, BufRead, Read};
use std::sync::Arc;

use longshore_model::{Error, Result};
use pgp::composed::Message;
use pgp::packet::DataMode;

use crate::certificate::Key;
use crate::decrypt::unreadable;
use crate::layer::Progress;
use crate::session_key::bad_file;
use crate::verify;

pub struct Plaintext<'a> {
    file: String,
    message: Message<'a>,
    by_passphrase: bool,
    signers: Arc<[Key]>,
    progress: Progress,
    /// Whether the sender used text mode, which turns every line end into CRLF.
    is_text: bool,
    /// In text mode, whether a CR was taken from the message and not yet given out.
    holds_cr: bool,
    is_signed: bool,
    /// Taken from the message by `peek`, and not yet given out.
    peeked: VecDeque<u8>,
    /// Set at the end of the data or at a failure. The message must not be read after either.
    outcome: Option<Result<()>>,
}

impl<'a> Plaintext<'a> {
    pub(crate) fn new(
        file: &str,
        message: Message<'a>,
        by_passphrase: bool,
        signers: Arc<[Key]>,
        progress: Progress,
    ) -> Self {
        let mode = message.literal_data_header().ok().flatten().map(|header| header.mode());
        let is_text = matches!(mode, Some(DataMode::Text | DataMode::Utf8));
        Self {
            file: file.to_owned(),
            is_signed: message.is_signed(),
            peeked: VecDeque::new(),
            message,
            by_passphrase,
            signers,
            progress,
            is_text,
            holds_cr: false,
            outcome: None,
        }
    }

    pub(crate) fn is_signed(&self) -> bool {
        self.is_signed
    }

    /// The start of the data, which is still to be read.
    pub(crate) fn peek(&mut self, length: u64) -> io::Result<&[u8]> {
        let mut head = Vec::new();
        self.by_ref().take(length).read_to_end(&mut head)?;
        self.peeked = head.into();
        Ok(self.peeked.make_contiguous())
    }

    /// Copies one piece, and gives its length. The message has ended once `outcome` is set.
    fn read_piece(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.message.fill_buf()?;
        if std::mem::take(&mut self.holds_cr) && available.first() != Some(&b'\n') {
            buffer[0] = b'\r';
            return Ok(1);
        }
        if available.is_empty() {
            self.outcome = Some(self.check_end());
            return Ok(0);
        }
        let piece = &available[..available.len().min(buffer.len())];
        let cr = if self.is_text { memchr::memchr(b'\r', piece) } else { None };
        let length = cr.unwrap_or(piece.len());
        buffer[..length].copy_from_slice(&piece[..length]);
        self.holds_cr = cr.is_some();
        self.message.consume(length + usize::from(self.holds_cr));
        self.progress.note_data();
        Ok(length)
    }

    fn check_end(&self) -> Result<()> {
        if !self.progress.is_complete() {
            return Err(unreadable("its data ends before its outer layers do", self.by_passphrase));
        }
        if self.signers.is_empty() { Ok(()) } else { verify::check(&self.message, &self.signers) }
    }
}

impl Read for Plaintext<'_> {
    /// Fills the buffer, since the library gives only 8 KiB at a time.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = self.peeked.read(buffer)?;
        while self.outcome.is_none() && filled < buffer.len() {
            match self.read_piece(&mut buffer[filled..]) {
                Ok(length) => filled += length,
                Err(error) => self.outcome = Some(Err(unreadable(self.progress.cause_of(error), self.by_passphrase))),
            }
        }
        match &self.outcome {
            Some(Err(error)) => Err(self.progress.explain(&self.file, error.clone())),
            _ => Ok(filled),
        }
    }
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    bad_file(format!("is a PGP file that is damaged or cut short: {cause}"))
}
