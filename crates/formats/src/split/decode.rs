//! Bytes to text. This comes before splitting, because the second byte of a GBK character can be `|`, `\` or `@`.

use std::collections::VecDeque;

use encoding_rs::{Decoder, DecoderResult, Encoding};

/// The text of a file from the start of its unfinished record.
pub(crate) struct Decoded {
    decoder: Decoder,
    pub text: String,
    /// Where a U+FFFD in `text` stands for invalid bytes, as opposed to one that the sender wrote.
    invalid: VecDeque<usize>,
    has_ended: bool,
}

impl Decoded {
    const PIECE_BYTES: usize = 4096;
    /// What the buffer shrinks back to after a long record.
    const USUAL_BYTES: usize = 128 << 10;

    pub fn new(encoding: &'static Encoding) -> Self {
        Self { decoder: encoding.new_decoder(), text: String::new(), invalid: VecDeque::new(), has_ended: false }
    }

    pub fn without_bom_handling(encoding: &'static Encoding) -> Self {
        Self { decoder: encoding.new_decoder_without_bom_handling(), ..Self::new(encoding) }
    }

    /// Gives `take` each line that these bytes end with a line feed, and whether it has invalid bytes. Only the
    /// unfinished line stays.
    #[inline]
    pub fn push_lines<E>(&mut self, bytes: &[u8], mut take: impl FnMut(&str, bool) -> Result<(), E>) -> Result<(), E> {
        // A slice at a time, so that the text is still in the cache when it is searched.
        for slice in bytes.chunks(16 << 10) {
            let searched = self.text.len();
            self.push(slice, false);
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &self.text.as_bytes()[searched..]).map(|at| searched + at) {
                let is_invalid = std::iter::from_fn(|| self.invalid.pop_front_if(|at| *at < end)).count() > 0;
                take(&self.text[start..end], is_invalid)?;
                start = end + 1;
            }
            self.discard(start);
        }
        Ok(())
    }

    /// It may be called again.
    pub fn finish(&mut self) {
        if !std::mem::replace(&mut self.has_ended, true) {
            self.push(&[], true);
        }
    }

    pub fn push(&mut self, mut bytes: &[u8], is_last: bool) {
        self.make_room(bytes.len());
        // Decoding straight into `text` would touch all of its spare pages again after each invalid byte.
        let mut piece = [0; Self::PIECE_BYTES];
        let piece = std::str::from_utf8_mut(&mut piece).expect("zeros are UTF-8");
        loop {
            let (result, read, written) = self.decoder.decode_to_str_without_replacement(bytes, piece, is_last);
            bytes = &bytes[read..];
            self.append(&piece[..written]);
            match result {
                DecoderResult::InputEmpty => return,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => {
                    self.invalid.push_back(self.text.len());
                    self.append("\u{fffd}");
                }
            }
        }
    }

    fn append(&mut self, text: &str) {
        self.make_room(text.len());
        self.text.push_str(text);
    }

    /// Grows by a quarter at a time, so that a long record takes little more than its own size.
    fn make_room(&mut self, bytes: usize) {
        if self.text.capacity() - self.text.len() < bytes {
            self.text.reserve_exact(bytes.max(self.text.len() / 4));
        }
    }

    /// The text from `start` up to the next invalid bytes.
    pub fn valid_from(&self, start: usize) -> &str {
        &self.text[start..self.invalid.front().copied().unwrap_or(self.text.len())]
    }

    /// Whether any bytes before `end` were invalid, not counting those already asked about.
    #[inline]
    pub fn take_invalid(&mut self, end: usize) -> bool {
        std::iter::from_fn(|| self.invalid.pop_front_if(|at| *at < end)).count() > 0
    }

    /// Forgets the first `length` bytes of the text.
    pub fn discard(&mut self, length: usize) {
        if length > 0 {
            self.take_invalid(length);
            self.invalid.iter_mut().for_each(|at| *at -= length);
            self.text.drain(..length);
            self.text.shrink_to(Self::USUAL_BYTES);
        }
    }
}
