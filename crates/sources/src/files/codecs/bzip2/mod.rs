//! bzip2, with a decoder of our own.
//!
//! The usual one undoes the sorting of a block by following one chain through a table that fits no near cache, and so
//! waits for memory at every byte. This one follows many stretches of the chain at once. On one core that is faster
//! than the usual decoder is on several, and the others are left to convert and load.

mod bits;
mod block;
mod codes;
mod runs;
#[cfg(test)]
mod tests;
mod unsort;

use std::io::{self, Read};

use longshore_model::Compression;

use self::bits::Bits;
use self::block::SortedBlock;
use self::runs::Runs;
use self::unsort::Unsorter;
use super::{Codec, Decoder, Input, Layer, Profile};

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;

pub struct Bzip2;

impl Codec for Bzip2 {
    fn profile(&self) -> Profile {
        Profile {
            description: "a bzip2 file",
            compression: Some(Compression::Bzip2),
            magic: b"BZh",
            suffixes: &[".bz2", ".tbz2"],
            working_set: 8 << 20,
        }
    }

    fn recognises(&self, head: &[u8]) -> bool {
        let [b'B', b'Z', b'h', b'1'..=b'9', block @ ..] = head else { return false };
        [BLOCK_MARK, END_MARK].iter().any(|mark| block.starts_with(&mark.to_be_bytes()[2..]))
    }

    fn decode<'a>(&self, input: Input<'a>, _: &Layer<'_>) -> io::Result<Decoder<'a>> {
        let mut streams = Streams {
            bits: Bits::new(input),
            level: 0,
            stream_checksum: 0,
            sorted: SortedBlock::default(),
            unsorter: Unsorter::default(),
            block: None,
        };
        streams.begin_stream()?;
        Ok(Box::new(streams))
    }
}

fn damage(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("bzip2: {why}"))
}

/// Streams one after another, with the zeros that tapes and block devices pad them with.
struct Streams<'a> {
    bits: Bits<'a>,
    /// The most bytes in a block, in hundreds of thousands. 0 once the last stream has ended.
    level: u8,
    stream_checksum: u32,
    sorted: SortedBlock,
    unsorter: Unsorter,
    block: Option<Block>,
}

enum Block {
    /// Its bytes are the unsorter's.
    Plain {
        runs: Runs,
        checksum: u32,
    },
    Randomised(bzip2::read::BzDecoder<io::Cursor<Vec<u8>>>),
}

impl Streams<'_> {
    fn begin_stream(&mut self) -> io::Result<()> {
        let [b'B', b'Z', b'h', level @ b'1'..=b'9'] = (self.bits.take(32)? as u32).to_be_bytes() else {
            return Err(damage("other bytes follow the compressed data"));
        };
        self.level = level - b'0';
        self.stream_checksum = 0;
        Ok(())
    }

    /// Reads the next block, or the end of a stream.
    fn advance(&mut self) -> io::Result<()> {
        self.bits.forget_past();
        let start = self.bits.position;
        let mark = self.bits.take(48)?;
        let checksum = self.bits.take(32)? as u32;
        match mark {
            BLOCK_MARK => self.stream_checksum = self.stream_checksum.rotate_left(1) ^ checksum,
            END_MARK if checksum != self.stream_checksum => return Err(damage("a stream fails its checksum")),
            END_MARK => {
                self.level = 0;
                return if self.bits.skip_zero_bytes()? { self.begin_stream() } else { Ok(()) };
            }
            _ => return Err(damage("a block does not start as one")),
        }
        let is_randomised = self.bits.take(1)? == 1;
        self.sorted.read(&mut self.bits, usize::from(self.level) * 100_000)?;
        self.block = Some(if is_randomised {
            Block::Randomised(bzip2::read::BzDecoder::new(io::Cursor::new(self.lone_stream(start, checksum))))
        } else {
            self.unsorter.unsort(&self.sorted);
            Block::Plain { runs: Runs::default(), checksum }
        });
        Ok(())
    }

    /// The block that was just read, as a stream of its own. Hadoop and Ant still randomise some blocks, as bzip2 did
    /// before 1999, and those are left to the library.
    fn lone_stream(&self, start: usize, checksum: u32) -> Vec<u8> {
        let ending = u128::from(END_MARK) << 32 | u128::from(checksum);
        let bits = self.bits.since(start).chain((0..80).rev().map(|place| (ending >> place) as u8 & 1));
        let mut stream = b"BZh9".to_vec();
        for (count, bit) in bits.enumerate() {
            stream.resize(5 + count / 8, 0);
            stream[4 + count / 8] |= bit << (7 - count % 8);
        }
        stream
    }
}

impl Read for Streams<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.level > 0 && !buffer.is_empty() {
            let count = match &mut self.block {
                Some(Block::Plain { runs, checksum }) => match runs.expand(self.unsorter.bytes(), buffer) {
                    0 if runs.checksum() != *checksum => return Err(damage("a block fails its checksum")),
                    count => count,
                },
                Some(Block::Randomised(decoder)) => decoder.read(buffer)?,
                None => 0,
            };
            if count > 0 {
                return Ok(count);
            }
            self.block = None;
            self.advance()?;
        }
        Ok(0)
    }
}
