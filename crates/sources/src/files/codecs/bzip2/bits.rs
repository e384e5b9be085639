//! The input as bits, the highest of each byte first.

use std::io::{self, BufRead};

use super::Input;

/// What [`peek`] loads.
const WORD_BYTES: usize = 8;

pub struct Bits<'a> {
    input: Input<'a>,
    /// From the start of the current block. Past the input's end it is padded with zeros.
    pub bytes: Vec<u8>,
    /// How many of those are the input's.
    length: usize,
    /// In bits.
    pub position: usize,
}

/// At least 57 bits from `position` on, at the top of a word.
#[inline(always)]
pub fn peek(bytes: &[u8], position: usize) -> u64 {
    let word = bytes[position / 8..].first_chunk().expect("the bytes were reserved");
    u64::from_be_bytes(*word) << (position % 8)
}

impl<'a> Bits<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Self { input, bytes: Vec::new(), length: 0, position: 0 }
    }

    /// Makes so many further bits safe to peek at. It fails if bits past the input's end have been taken.
    #[inline]
    pub fn reserve(&mut self, bits: usize) -> io::Result<()> {
        let wanted = (self.position + bits) / 8 + WORD_BYTES;
        if wanted <= self.length { Ok(()) } else { self.fill(wanted) }
    }

    #[cold]
    fn fill(&mut self, wanted: usize) -> io::Result<()> {
        /// Far more than a block of the longest codes takes. Only the steps between code lengths have no bound.
        const LONGEST_BLOCK: usize = 4 << 20;
        if wanted > LONGEST_BLOCK {
            return Err(super::damage("a block has no end"));
        }
        self.bytes.truncate(self.length);
        while self.bytes.len() < wanted {
            let more = self.input.fill_buf()?;
            let count = more.len().min(32 << 10);
            if count == 0 {
                break;
            }
            self.bytes.extend_from_slice(&more[..count]);
            self.input.consume(count);
        }
        self.length = self.bytes.len();
        self.bytes.resize(wanted.max(self.length), 0);
        self.check_end()
    }

    pub fn check_end(&self) -> io::Result<()> {
        match self.position <= 8 * self.length {
            true => Ok(()),
            false => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "bzip2: the data ends inside a stream")),
        }
    }

    /// 1 to 48 bits.
    pub fn take(&mut self, count: usize) -> io::Result<u64> {
        self.reserve(count)?;
        let bits = peek(&self.bytes, self.position) >> (64 - count);
        self.position += count;
        self.check_end().map(|()| bits)
    }

    /// Goes on to the next byte that is not zero, and tells whether there is one.
    pub fn skip_zero_bytes(&mut self) -> io::Result<bool> {
        self.position = self.position.next_multiple_of(8);
        loop {
            self.forget_past();
            self.reserve(8)?;
            let zeros = self.bytes[..self.length].iter().take_while(|&&byte| byte == 0).count();
            self.position = 8 * zeros;
            if zeros < self.length || self.length == 0 {
                return Ok(self.length > 0);
            }
        }
    }

    pub fn forget_past(&mut self) {
        self.bytes.drain(..self.position / 8);
        self.length -= self.position / 8;
        self.position %= 8;
    }

    pub fn since(&self, start: usize) -> impl Iterator<Item = u8> {
        (start..self.position).map(|position| self.bytes[position / 8] >> (7 - position % 8) & 1)
    }
}
